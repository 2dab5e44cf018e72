//! Drawing one picture on a target of each origin, with one sample and with four.

use super::{BLACK, ExpectPixels, ORIGINS, Outcome, Rgba, Round, Stop, clearing};
use std::panic::Location;
use upright::{Device, Draw, Pixels, RenderTarget, RenderTargetBuilder, Result, RowOrder};

/// Six targets that should all show the same picture.
///
/// The four samples lie 1/8, 3/8, 5/8 and 7/8 across a pixel and down it. So an upright edge on a
/// quarter of a pixel covers as many quarters of them, however a row order mirrors the pattern.
pub struct Sweep {
    /// The single-sampled ones come first.
    pub targets: Vec<RenderTarget>,
}

impl Sweep {
    /// Makes `Rgba8` targets of this size.
    pub fn new(device: &Device, [width, height]: [u32; 2]) -> Result<Self> {
        Self::of(device, RenderTarget::sized(width, height))
    }

    /// Makes targets with these options.
    pub fn of(device: &Device, options: RenderTargetBuilder<'_>) -> Result<Self> {
        let kinds = [1, 4].into_iter().flat_map(|samples| ORIGINS.map(|origin| (samples, origin)));
        let build =
            |(samples, origin)| options.clone().samples(samples).origin(origin).build(device);
        Ok(Self { targets: kinds.map(build).collect::<Result<_>>()? })
    }

    /// Clears each to black and draws into it, all in one frame, and gives the upright pictures.
    pub async fn pictures(
        &self,
        device: &mut Device,
        record: impl Fn(&mut Draw<'_>),
    ) -> Result<Vec<(&RenderTarget, Pixels)>> {
        let (mut frame, mut readbacks, mut pictures) = (device.frame(), Vec::new(), Vec::new());
        for target in &self.targets {
            frame.run(&clearing(target, BLACK)?, &record);
            readbacks.push((target, frame.read(target)));
        }
        frame.submit()?;
        for (target, readback) in readbacks {
            pictures.push((target, readback.await?.upright()));
        }
        Ok(pictures)
    }

    /// Expects each target's upright picture to be what a function gives for it, to one step.
    #[track_caller]
    pub fn expect(
        &self,
        device: &mut Device,
        record: impl Fn(&mut Draw<'_>),
        expected: impl Fn(&RenderTarget) -> Vec<Rgba>,
    ) -> impl Future<Output = Outcome> {
        let caller = Location::caller();
        async move {
            let pictures = self.pictures(device, record).await.map_err(Stop::from);
            let check = |(target, picture): (&RenderTarget, Pixels)| {
                picture.expect_near(&expected(target), 1.0).round(kind_of(target))
            };
            let checked = pictures.and_then(|pictures| pictures.into_iter().try_for_each(check));
            checked.map_err(|stop| stop.during(caller))
        }
    }
}

/// A target's origin and samples, to say which round failed.
pub fn kind_of(target: &RenderTarget) -> impl std::fmt::Debug + use<> {
    (target.origin(), target.samples())
}

/// Where a target stores a row of the picture.
pub fn stored_row(target: &RenderTarget, y: u32) -> u32 {
    if target.row_order() == RowOrder::TopFirst { y } else { target.height() - 1 - y }
}

/// The clip position of a point given in pixels from the top left of a picture of this size.
pub fn clip([width, height]: [u32; 2], [x, y]: [f32; 2], depth: f32) -> [f32; 4] {
    [x * 2.0 / width as f32 - 1.0, 1.0 - y * 2.0 / height as f32, depth, 1.0]
}

/// Whether SwiftShader rasterises, as it does in a browser without a GPU.
pub fn is_swiftshader(device: &Device) -> bool {
    device.caps().device_name.contains("SwiftShader")
}

/// Other browsers add their name to the version.
pub fn is_firefox(device: &Device) -> bool {
    device.caps().driver == "WebGL 2.0"
}

/// An opaque grey.
pub const fn gray(value: u8) -> Rgba {
    [value, value, value, 255]
}
