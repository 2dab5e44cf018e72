//! A frame with a little of everything: a shadow map, a 4x HDR pass with a list and large
//! uniforms, an upload, mipmaps, timers and a readback.

use crate::kit::*;
use std::sync::LazyLock;
use upright::{
    Buffer, Compare, Depth, Device, DrawList, Format, Pipeline, Readback, RenderPass, RenderTarget,
    Result, Sampler, Shader, Texture,
};

static LIT: LazyLock<Shader> = LazyLock::new(|| {
    compile(
        "struct Light { colors: array<vec4f, 32> }
        var<immediate> light: Light;
        @group(0) @binding(0) var shadow: texture_depth_2d;
        @group(0) @binding(1) var compare: sampler_comparison;
        @group(0) @binding(2) var albedo: texture_2d<f32>;
        @group(0) @binding(3) var<uniform> tint: vec4f;
        @fragment fn lit(@location(0) uv: vec2f) -> @location(0) vec4f {
            let seen = textureSampleCompareLevel(shadow, compare, uv, 0.5);
            return seen * light.colors[31] * tint * textureLoad(albedo, vec2u(0), 0);
        }",
    )
});

static AVERAGE: LazyLock<Shader> = LazyLock::new(|| {
    compile(
        "@group(0) @binding(0) var hdr: texture_2d<f32>;
        @fragment fn average() -> @location(0) vec4f {
            return vec4f(textureLoad(hdr, vec2u(0), 2).rgb, 1.0);
        }",
    )
});

/// A light of 2 x (0.8, 0.4, 0.4) x (1, 1, 0), a quarter of which is not in shadow.
const PICTURE: Texel = [102, 51, 0, 255];

pub struct Scene {
    targets: [RenderTarget; 3],
    caster: Pipeline,
    lighting: DrawList,
    average: Pipeline,
    tint: Buffer,
}

impl Scene {
    pub fn new(device: &Device) -> Result<Self> {
        let shadow = RenderTarget::depth_only(4, 4).build(device)?;
        let hdr = RenderTarget::sized(4, 4).format(Format::Rgba16F).samples(4).mipmaps(true);
        let (hdr, output) = (hdr.build(device)?, RenderTarget::sized(1, 1).build(device)?);
        let albedo = Texture::sized(1, 1).data(&[255u8, 255, 0, 255]).build(device)?;
        let compare = Sampler::nearest().compare(Compare::Less).build(device)?;
        let tint = Buffer::uniform(&[0.0f32; 4]).build(device)?;
        let lit = Pipeline::quad(&LIT).build(device)?;
        let lighting = DrawList::record(|draw| {
            draw.pipeline(&lit);
            draw.set(0, 0, shadow.depth_buffer().expect("a depth texture"));
            draw.set(0, 1, &compare);
            draw.set(0, 2, &albedo);
            draw.set(0, 3, &tint);
            draw.uniforms(&[[2.0f32; 4]; 32]);
            draw.draw(0..3);
        });
        Ok(Self {
            targets: [shadow, hdr, output],
            caster: painter().no_fragment().depth(Depth::write(Compare::Less)).build(device)?,
            lighting,
            average: Pipeline::quad(&AVERAGE).build(device)?,
            tint,
        })
    }

    pub fn submit(&self, device: &mut Device) -> Result<Readback> {
        let [shadow, hdr, output] = &self.targets;
        let mut casting = RenderPass::new(shadow);
        casting.set_clear_depth(1.0)?;
        device.set_timing(true);
        let mut frame = device.frame();
        self.tint.write(&frame, 0, &[0.8f32, 0.4, 0.4, 1.0])?;
        frame.run(&casting, |draw| paint(draw, &self.caster, [0.0, 0.0, 0.75, 1.0], BLACK, 0.25));
        frame.run(&clearing(hdr)?, |draw| draw.list(&self.lighting));
        frame.run(&clearing(output)?, |draw| {
            draw.set(0, 0, hdr);
            draw.quad(&self.average);
        });
        let picture = frame.read(output);
        frame.submit()?;
        Ok(picture)
    }

    /// Draws it, and checks the picture.
    pub fn check(&self, device: &mut Device) -> Result<()> {
        assert_eq!(self.submit(device)?.wait()?.bytes(), PICTURE);
        Ok(())
    }
}
