//! Showing a texture.

use crate::Result;
use upright::{Device, Draw, Pipeline, Sampler, SamplerBuilder, TexturePart, include_shader};

/// Stretches a texture over the viewport.
pub struct Viewer {
    pipeline: Pipeline,
    sampler: Sampler,
}

impl Viewer {
    /// One that reads through this sampler.
    pub fn new(device: &Device, sampler: SamplerBuilder) -> Result<Self> {
        let pipeline = Pipeline::quad(&include_shader!("show.wgsl")?).build(device)?;
        Ok(Self { pipeline, sampler: sampler.build(device)? })
    }

    /// Draws a texture, or a target's picture.
    pub fn show<'a>(&self, draw: &mut Draw, picture: impl Into<TexturePart<'a>>) {
        draw.set_named("picture", picture.into());
        draw.set_named("filtering", &self.sampler);
        draw.quad(&self.pipeline);
    }
}
