//! Looking at what draws and textures give.

use super::{BLACK, Outcome, clearing, shader};
use std::fmt::Debug;
use upright::{
    Compare, Device, Draw, Format, Origin, Pipeline, Pixels, Rect, RenderTarget,
    RenderTargetBuilder, Result, Sampler, TexturePart,
};

/// Every origin.
pub const ORIGINS: [Origin; 3] = [Origin::Top, Origin::Bottom, Origin::Native];

/// Every comparison, and whether it passes a new value below, at and above the stored one.
pub const COMPARISONS: [(Compare, [bool; 3]); 8] = [
    (Compare::Never, [false; 3]),
    (Compare::Less, [true, false, false]),
    (Compare::Equal, [false, true, false]),
    (Compare::LessEqual, [true, true, false]),
    (Compare::Greater, [false, false, true]),
    (Compare::NotEqual, [true, false, true]),
    (Compare::GreaterEqual, [false, true, true]),
    (Compare::Always, [true; 3]),
];

/// Some calls inside a pass, as a table's entry.
pub type Calls<'a> = &'a dyn Fn(&mut Draw<'_>);

/// Says which round of a loop failed.
pub trait Round<T> {
    /// `picture.expect(..).round((origin, samples))?`
    fn round(self, round: impl Debug) -> Outcome<T>;
}

impl<T> Round<T> for Outcome<T> {
    fn round(self, round: impl Debug) -> Self {
        self.map_err(|stop| stop.during(format_args!("{round:?}")))
    }
}

/// Clears a target to black, draws into it and reads it back, in one frame.
pub async fn picture(
    device: &mut Device,
    target: &RenderTarget,
    record: impl FnOnce(&mut Draw<'_>),
) -> Result<Pixels> {
    let mut frame = device.frame();
    frame.run(&clearing(target, BLACK)?, record);
    let picture = frame.read(target);
    frame.submit()?;
    picture.await
}

/// The [`picture`] of a WGSL fragment shader on a new target, with what `bind` sets.
pub async fn shade(
    device: &mut Device,
    target: RenderTargetBuilder<'_>,
    wgsl: &str,
    bind: impl FnOnce(&mut Draw<'_>),
) -> Result<Pixels> {
    let (target, quad) = (target.build(device)?, Pipeline::quad(&shader(wgsl)?).build(device)?);
    picture(device, &target, |draw| {
        bind(draw);
        draw.quad(&quad);
    })
    .await
}

/// A fragment shader that samples bindings 0 and 1 of group 0 at `uv`.
pub const BLIT: &str = "
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

@fragment fn blit(@location(0) uv: vec2f) -> @location(0) vec4f {
    return textureSample(image, filtering, uv);
}
";

/// Stretches a texture over the viewport.
pub struct Blit {
    /// [`BLIT`] as a quad.
    pub pipeline: Pipeline,
    /// At first it takes the nearest texel.
    pub sampler: Sampler,
}

impl Blit {
    /// Makes its pipeline and sampler.
    pub fn new(device: &Device) -> Result<Self> {
        let pipeline = Pipeline::quad(&shader(BLIT)?).name("blit").build(device)?;
        Ok(Self { pipeline, sampler: Sampler::nearest().build(device)? })
    }

    /// Draws row 0 at the picture's top.
    pub fn draw<'a>(&self, draw: &mut Draw<'_>, source: impl Into<TexturePart<'a>>) {
        draw.set(0, 0, source.into());
        draw.set(0, 1, &self.sampler);
        draw.quad(&self.pipeline);
    }
}

/// Works out a WGSL expression of `image`, `filtering` and `at: vec4f` at several points.
pub struct Probe(Pipeline);

impl Probe {
    /// `image` has the type `texture_{kind}`, and the expression gives one number or four.
    pub fn new(device: &Device, kind: &str, expression: &str) -> Result<Self> {
        let sampler = if expression.contains("Compare") { "sampler_comparison" } else { "sampler" };
        let source = format!(
            "@group(0) @binding(0) var image: texture_{kind};
            @group(0) @binding(1) var filtering: {sampler};
            var<immediate> at: vec4f;
            @fragment fn probe() -> @location(0) vec4f {{ return vec4f({expression}); }}"
        );
        Pipeline::quad(&shader(&source)?).name("probe").build(device).map(Self)
    }

    /// A row with an `[f32; 4]` for each point.
    pub async fn at<'a>(
        &self,
        device: &mut Device,
        image: impl Into<TexturePart<'a>>,
        filtering: &Sampler,
        points: &[[f32; 4]],
    ) -> Result<Pixels> {
        let row = RenderTarget::sized(points.len() as u32, 1).format(Format::Rgba32F);
        picture(device, &row.depth(false).build(device)?, |draw| {
            draw.set(0, 0, image.into());
            draw.set(0, 1, filtering);
            for (x, point) in (0..).zip(points) {
                draw.viewport(Rect::new(x, 0, 1, 1));
                draw.uniforms(point);
                draw.quad(&self.0);
            }
        })
        .await
    }
}
