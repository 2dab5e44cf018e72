//! A device on a window or canvas.

use crate::kit::*;
use crate::pane::{Pane, pause};
use std::time::Duration;

/// A picture shows some time after its frame is submitted.
const LOOKS: u32 = 100;
const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

pub struct Screen {
    pub cx: Context,
    pub pane: Pane,
    pub size: [u32; 2],
}

impl Screen {
    pub fn open(cx: &Context, size: [u32; 2]) -> Outcome<Self> {
        Self::on(cx, Pane::open(0, size)?, size, BackBufferOptions::default())
    }

    pub fn on(
        cx: &Context,
        pane: Pane,
        size: [u32; 2],
        options: BackBufferOptions,
    ) -> Outcome<Self> {
        Ok(Self::try_on(cx, pane, size, options)?)
    }

    pub fn try_on(
        cx: &Context,
        pane: Pane,
        size: [u32; 2],
        options: BackBufferOptions,
    ) -> Result<Self> {
        let [width, height] = size;
        let cx =
            cx.another(|b| b.window(pane.window()).size(width, height).back_buffer(options))?;
        Ok(Self { cx, pane, size })
    }

    pub fn resize(&mut self, size: [u32; 2]) -> Outcome {
        self.size = size;
        self.pane.resize(size);
        Ok(self.cx.back_buffer().resize(&self.cx, size[0], size[1])?)
    }

    /// Presents a frame of one pass, and returns the back buffer as that frame read it.
    pub async fn present(
        &mut self,
        clear: impl Ink,
        record: impl FnOnce(&Paint, &mut Draw<'_>),
    ) -> Outcome<Pixels> {
        let (back_buffer, paint) = (self.cx.back_buffer(), Paint::new(&self.cx, self.size)?);
        let mut frame = self.cx.frame();
        frame.run(&clearing(&back_buffer, clear)?, |draw| record(&paint, draw));
        let picture = frame.read(&back_buffer);
        frame.submit()?;
        Ok(picture.await?)
    }

    /// Presents frames until the device gives this answer about one.
    pub async fn present_until_shown_is(&mut self, wanted: bool, clear: Rgba) -> Outcome {
        for _ in 0..LOOKS {
            self.present(clear, |_, _| {}).await?;
            if self.cx.was_shown(&self.cx.back_buffer())? == wanted {
                return Ok(());
            }
            pause(BETWEEN_LOOKS).await;
        }
        Err(Stop::fail(format_args!("was_shown never became {wanted}")))
    }

    /// Presents a frame of one pass, and expects this picture of its readback and of the screen.
    pub async fn expect_frame(
        &mut self,
        clear: impl Ink,
        record: impl FnOnce(&Paint, &mut Draw<'_>),
        expected: &[Rgba],
    ) -> Outcome {
        self.present(clear, record).await?.expect(expected)?;
        self.expect_shown(expected).await
    }

    pub async fn expect_quadrants(&mut self) -> Outcome {
        self.expect_frame(BLACK, Paint::quadrants, &quadrants(self.size)).await
    }

    pub async fn expect_shown(&self, expected: &[Rgba]) -> Outcome {
        expect_shown(&self.pane, self.size, expected).await
    }
}

/// Waits for a pane to show exactly this picture.
pub async fn expect_shown(pane: &Pane, size: [u32; 2], expected: &[Rgba]) -> Outcome {
    expect_shown_near(pane, size, expected, 0.0).await
}

pub async fn expect_shown_near(
    pane: &Pane,
    size: [u32; 2],
    expected: &[Rgba],
    tolerance: f64,
) -> Outcome {
    for _ in 1..LOOKS {
        if compare(size[0], &pane.screenshot(size).await?, expected, tolerance).is_ok() {
            return Ok(());
        }
        pause(BETWEEN_LOOKS).await;
    }
    let shown = pane.screenshot(size).await?;
    compare(size[0], &shown, expected, tolerance).map_err(|stop| stop.during("on screen"))
}

/// A picture of one colour, but for a rectangle of another.
pub fn rect_on(
    size: [u32; 2],
    [x, y, width, height]: [u32; 4],
    ink: Rgba,
    rest: Rgba,
) -> Vec<Rgba> {
    let inside = |column, row| (x..x + width).contains(&column) && (y..y + height).contains(&row);
    tabulate(size, |column, row| if inside(column, row) { ink } else { rest })
}
