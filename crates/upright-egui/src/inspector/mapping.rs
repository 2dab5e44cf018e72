//! The passes of `inspector.wgsl`, which turn a captured attachment into colours and numbers.

use super::attachment::{Description, Kind};
use crate::shaders::INSPECTOR;
use upright::{
    Device, Draw, Format, Frame, Pipeline, Readback, RenderPass, RenderTarget, Result, RowOrder,
    Texture,
};

/// `CELLS` in the shader.
const CELLS: u32 = 16;

/// How an attachment's values become colours.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Mapping {
    /// `None` for red, green and blue together.
    pub channel: Option<u32>,
    /// Whether the range of values is stretched from black to white; `None` for the default.
    pub fit: Option<bool>,
    /// The exposure, in stops.
    pub stops: f32,
}

impl Mapping {
    pub fn fits(&self, attachment: &Description) -> bool {
        self.fit.unwrap_or(attachment.is_fitted_by_default())
    }
}

/// One attachment, as the shaders see it.
pub(super) struct Job<'a> {
    pub capture: RenderTarget,
    pub attachment: &'a Description,
    pub mapping: Mapping,
    pub range: Option<RenderTarget>,
}

pub(super) struct Shaders {
    picture: Pipeline,
    range_of_cell: Pipeline,
    range_of_all: Pipeline,
    probe: Pipeline,
    /// For the bindings that a job does not use: floats, unsigned and signed integers.
    blanks: [Texture; 3],
}

impl Shaders {
    pub fn new(device: &Device) -> Result<Self> {
        let shader = INSPECTOR.load(device)?;
        let quad = |entry| Pipeline::quad(&shader).fragment_entry(entry).build(device);
        let blank =
            |format| Texture::sized(1, 1).format(format).name("inspector blank").build(device);
        Ok(Self {
            picture: quad("picture")?,
            range_of_cell: quad("range_of_cell")?,
            range_of_all: quad("range_of_all")?,
            probe: quad("probe")?,
            blanks: [blank(Format::R8)?, blank(Format::R8Uint)?, blank(Format::R8Sint)?],
        })
    }

    /// One pixel with the lowest and the highest value.
    pub fn find_range(&self, frame: &mut Frame<'_>, job: &Job<'_>) -> Result<RenderTarget> {
        let cells = numbers_target(frame, CELLS, Format::Rg32Uint)?;
        frame.run(&pass_on(&cells), |draw| {
            self.bind(draw, job, egui::Rect::ZERO, [0; 2]);
            draw.quad(&self.range_of_cell);
        });
        let range = numbers_target(frame, 1, Format::Rg32Uint)?;
        frame.run(&pass_on(&range), |draw| {
            draw.set(0, 3, &cells);
            draw.quad(&self.range_of_all);
        });
        Ok(range)
    }

    pub fn draw_picture(
        &self,
        frame: &mut Frame<'_>,
        job: &Job<'_>,
        target: &RenderTarget,
        pixels: [u32; 2],
        area: egui::Rect,
    ) -> Result<()> {
        let [width, height] = pixels.map(|side| side.clamp(1, frame.caps().limits.texture_size));
        target.resize(frame, width, height)?;
        frame.run(&pass_on(target), |draw| {
            self.bind(draw, job, area, [0; 2]);
            draw.quad(&self.picture);
        });
        Ok(())
    }

    pub fn probe(&self, frame: &mut Frame<'_>, job: &Job<'_>, texel: [u32; 2]) -> Result<Readback> {
        let value = numbers_target(frame, 1, Format::Rgba32Uint)?;
        frame.run(&pass_on(&value), |draw| {
            self.bind(draw, job, egui::Rect::ZERO, texel);
            draw.quad(&self.probe);
        });
        Ok(frame.read(&value))
    }

    fn bind(&self, draw: &mut Draw<'_>, job: &Job<'_>, area: egui::Rect, texel: [u32; 2]) {
        let Job { capture, attachment, mapping, range } = job;
        for (binding, blank) in (0..).zip(&self.blanks) {
            draw.set(0, binding, blank);
        }
        let binding = match attachment.kind() {
            Kind::Encoded | Kind::Srgb | Kind::Float | Kind::Stencil => 0,
            Kind::Depth | Kind::Uint => 1,
            Kind::Sint => 2,
        };
        draw.set(0, binding, capture);
        match range {
            Some(range) => draw.set(0, 3, range),
            None => draw.set(0, 3, &self.blanks[1]),
        }
        let (corner, extent) = ([area.min.x, area.min.y], [area.width(), area.height()]);
        // The fields of the shader's `Job`, two at a time.
        draw.uniforms(&[
            corner.map(f32::to_bits),
            extent.map(f32::to_bits),
            attachment.size,
            texel,
            [attachment.kind() as u32, attachment.format.channels()],
            [mapping.channel.unwrap_or(4), (capture.row_order() == RowOrder::BottomFirst).into()],
            [range.is_some().into(), mapping.stops.exp2().to_bits()],
        ]);
    }
}

/// Every device can draw into integers, and not every one into floats.
fn numbers_target(frame: &mut Frame<'_>, side: u32, format: Format) -> Result<RenderTarget> {
    frame.local(RenderTarget::sized(side, side).format(format).depth(false).name("inspector"))
}

fn pass_on(target: &RenderTarget) -> RenderPass {
    RenderPass::new(target).named("inspector")
}
