//! The shader, the target and the pass.

use std::path::PathBuf;
use upright::ShaderCompiler;
use upright::{Device, Format, Origin, Pipeline, Pixels, RenderPass, RenderTarget};
use upright_examples::{Launch, Result};

const FORMATS: &[(&str, Format)] = &[
    ("rgba8", Format::Rgba8),
    ("rgba8-srgb", Format::Rgba8Srgb),
    ("r8", Format::R8),
    ("rgba16f", Format::Rgba16F),
    ("rgba32f", Format::Rgba32F),
    ("r32uint", Format::R32Uint),
];
const ORIGINS: &[(&str, Origin)] =
    &[("top", Origin::Top), ("bottom", Origin::Bottom), ("native", Origin::Native)];

/// What the command line asks for.
#[derive(Clone)]
pub struct Job {
    pub file: PathBuf,
    size: [u32; 2],
    format: Format,
    origin: Origin,
    samples: u32,
    mip: u32,
}

impl Job {
    pub fn new(launch: &Launch) -> Result<Self> {
        let arguments = &launch.arguments;
        let number = |name| arguments.value(name, "a whole number", |text| text.parse().ok());
        let file = arguments.path("FILE").ok_or("name a shader: a .wgsl, .frag or .spv file")?;
        let job = Self {
            file: file.to_owned(),
            size: launch.size,
            format: arguments.choice("--format", FORMATS)?.unwrap_or(Format::Rgba8),
            origin: arguments.choice("--origin", ORIGINS)?.unwrap_or(Origin::Top),
            samples: number("--samples")?.unwrap_or(1),
            mip: number("--mip")?.unwrap_or(0),
        };
        let ([width, height], mip) = (job.size, job.mip);
        let last = width.max(height).ilog2();
        if mip > last {
            return Err(format!("--mip cannot be {mip}; {width}x{height} has 0 to {last}").into());
        }
        if job.format.is_integer() && (mip > 0 || job.samples > 1) {
            return Err("r32uint cannot be averaged, so it takes no --mip or --samples".into());
        }
        Ok(job)
    }

    /// Refuses a size, format or sample count that the device does not have.
    pub fn target(&self, device: &Device) -> Result<RenderTarget> {
        let target = RenderTarget::sized(self.size[0], self.size[1]).name("picture").depth(false);
        let target = target.format(self.format).origin(self.origin).samples(self.samples);
        Ok(target.mipmaps(self.mip > 0).build(device)?)
    }

    pub fn run(&self, device: &mut Device, compiler: &ShaderCompiler) -> Result<Pixels> {
        let target = self.target(device)?;
        let shader = compiler.compile_file(&self.file)?;
        let pipeline = Pipeline::quad(&shader).build(device)?;
        if !shader.writes_color(0) {
            return Err(format!("{} has no output at location 0", self.file.display()).into());
        }
        let mut pass = RenderPass::new(&target);
        pass.set_name("shade");

        let mut frame = device.frame();
        frame.run(&pass, |draw| draw.quad(&pipeline));
        let pixels = frame.read(target.color(0).level(self.mip));
        frame.submit()?;
        Ok(pixels.wait()?)
    }
}
