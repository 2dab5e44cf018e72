//! Users' own draws, in egui's order of painting.

use egui::{PaintCallback, PaintCallbackInfo};
use std::sync::Arc;
use upright::{Draw, Error, ErrorKind, Result};

type Record = dyn Fn(&mut Draw<'_>, &PaintCallbackInfo) + Send + Sync;

/// What the painter looks for in a [`PaintCallback`].
pub(super) struct Callback(pub Box<Record>);

/// A shape that runs your own draws, over the shapes before it and under those after it.
///
/// `record` draws into the painter's target, with that target's formats, samples and depth. It
/// starts with nothing bound, with `rect` as its viewport and with egui's clip as its scissor.
///
/// ```
/// use upright_egui::{callback, egui};
///
/// fn sky(ui: &mut egui::Ui, pipeline: upright::Pipeline) {
///     let (_, rect) = ui.allocate_space(egui::vec2(200.0, 100.0));
///     ui.painter().add(callback(rect, move |draw, _| draw.quad(&pipeline)));
/// }
/// ```
pub fn callback(
    rect: egui::Rect,
    record: impl Fn(&mut Draw<'_>, &PaintCallbackInfo) + Send + Sync + 'static,
) -> PaintCallback {
    PaintCallback { rect, callback: Arc::new(Callback(Box::new(record))) }
}

impl Callback {
    pub fn of(shape: &PaintCallback) -> Result<&Self> {
        shape.callback.downcast_ref().ok_or_else(|| {
            let message = "an egui paint callback was made for another painter; make it with \
                           upright_egui::callback";
            Error::new(ErrorKind::Invalid, message)
        })
    }
}
