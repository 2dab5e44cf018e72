//! The three frames, written as a user would. All give the same picture.

use crate::SIZE;
use upright::{
    BackBufferOptions, Color, Compare, Depth, Device, DeviceBuilder, Draw, Format, Frame, Pipeline,
    RenderPass, RenderTarget, Result, Shader, Topology,
};

/// Which frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Four samples with depth, in three passes that merge.
    Forward,
    /// The same in `Rgba16F`, then a tone map.
    ToneMapped,
    /// Three colour buffers and depth, lighting into `Rgba16F`, then a tone map.
    Deferred,
}

impl Kind {
    /// All three.
    pub const ALL: [Self; 3] = [Self::Forward, Self::ToneMapped, Self::Deferred];

    /// Its name in the table.
    pub fn name(self) -> &'static str {
        match self {
            Self::Forward => "forward",
            Self::ToneMapped => "tone-mapped",
            Self::Deferred => "deferred",
        }
    }

    /// The window's samples.
    pub fn samples(self) -> u32 {
        if self == Self::Forward { 4 } else { 1 }
    }

    /// A device for it, which still needs a window.
    pub fn device(self) -> DeviceBuilder {
        let samples = self.samples();
        let options = BackBufferOptions { samples, ..BackBufferOptions::default() };
        Device::builder().size(SIZE[0], SIZE[1]).back_buffer(options)
    }
}

/// Panics unless the texels, in RGBA and top row first, are the frames' picture: red, green and
/// blue bands down the left half, and black on the right.
pub fn assert_picture(texels: &[[u8; 4]]) {
    let [width, height] = SIZE.map(|side| side as usize);
    assert_eq!(texels.len(), width * height);
    for (y, row) in texels.chunks(width).enumerate().step_by(37) {
        let band =
            std::array::from_fn(
                |channel| if [3 * y / height, 3].contains(&channel) { 255 } else { 0 },
            );
        let found = [0, width / 2 - 1, width / 2, width - 1].map(|x| row[x]);
        assert_eq!(found, [band, band, [0, 0, 0, 255], [0, 0, 0, 255]], "row {y}");
    }
}

/// The pipelines of all three frames.
pub struct Renderer {
    shade: Pipeline,
    fill: Pipeline,
    light: Pipeline,
    tone_map: Pipeline,
}

fn clearing(target: &RenderTarget) -> Result<RenderPass> {
    let mut pass = RenderPass::new(target);
    pass.set_clear_color(Color::BLACK)?;
    pass.set_clear_depth(1.0)?;
    Ok(pass)
}

fn band(draw: &mut Draw<'_>, pipeline: &Pipeline, index: usize) {
    let mut uniforms = [0.0, 0.0, 0.0, 1.0, index as f32, 0.0, 0.0, 0.0];
    uniforms[index] = 1.0;
    draw.pipeline(pipeline);
    draw.uniforms(&uniforms);
    draw.draw(0..4);
}

impl Renderer {
    /// Builds the pipelines.
    pub fn new(device: &Device) -> Result<Self> {
        let shader = Shader::compile("frames.wgsl", include_str!("frames.wgsl"))?;
        let solid = |entry| {
            let options = Pipeline::builder(&shader).fragment_entry(entry);
            options
                .topology(Topology::TriangleStrip)
                .depth(Depth::write(Compare::Less))
                .build(device)
        };
        let quad = |entry| Pipeline::quad(&shader).fragment_entry(entry).build(device);
        Ok(Self {
            shade: solid("shade")?,
            fill: solid("fill")?,
            light: quad("light")?,
            tone_map: quad("tone_map")?,
        })
    }

    /// Draws one frame into the back buffer, and shows it.
    pub fn draw(&self, device: &mut Device, kind: Kind) -> Result<()> {
        let window = device.back_buffer();
        self.draw_into(device, &window, kind)
    }

    /// Draws one frame into a target that is like the back buffer.
    pub fn draw_into(&self, device: &mut Device, window: &RenderTarget, kind: Kind) -> Result<()> {
        let mut frame = device.frame();
        let sized = || RenderTarget::sized(SIZE[0], SIZE[1]);
        let hdr = match kind {
            Kind::Forward => {
                self.forward(&mut frame, window)?;
                return frame.submit();
            }
            Kind::ToneMapped => {
                let hdr = frame.local(sized().format(Format::Rgba16F).samples(4))?;
                self.forward(&mut frame, &hdr)?;
                hdr
            }
            Kind::Deferred => {
                let hdr = frame.local(sized().format(Format::Rgba16F).depth(false))?;
                self.deferred(&mut frame, &hdr)?;
                hdr
            }
        };
        frame.run(&RenderPass::new(window), |draw| {
            draw.set(0, 0, &hdr);
            draw.quad(&self.tone_map);
        });
        frame.submit()
    }

    fn forward(&self, frame: &mut Frame<'_>, target: &RenderTarget) -> Result<()> {
        let passes = [clearing(target)?, RenderPass::new(target), RenderPass::new(target)];
        for (index, pass) in passes.iter().enumerate() {
            frame.run(pass, |draw| band(draw, &self.shade, index));
        }
        Ok(())
    }

    fn deferred(&self, frame: &mut Frame<'_>, target: &RenderTarget) -> Result<()> {
        let mut buffer =
            |format| frame.local(RenderTarget::sized(SIZE[0], SIZE[1]).format(format).depth(false));
        let buffers =
            [buffer(Format::Rgba8Srgb)?, buffer(Format::Rgb10A2)?, buffer(Format::Rgba8)?];
        let colors = buffers.iter().filter_map(RenderTarget::color_texture);
        let surfaces =
            frame.local(RenderTarget::builder().color_buffers(colors).depth_texture(true))?;
        frame.run(&clearing(&surfaces)?, |draw| {
            (0..3).for_each(|index| band(draw, &self.fill, index))
        });
        frame.run(&RenderPass::new(target), |draw| {
            (0..).zip(&buffers).for_each(|(binding, buffer)| draw.set(0, binding, buffer));
            draw.set(0, 3, surfaces.depth_buffer().expect("it has a depth texture"));
            draw.quad(&self.light);
        });
        Ok(())
    }
}
