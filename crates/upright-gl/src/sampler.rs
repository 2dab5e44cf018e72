//! Samplers.

use crate::{api::Api, convert};
use glow::HasContext;
use upright_core::Filter::{Linear, Nearest};
use upright_core::{Result, SamplerDesc, Wrap};

pub(crate) fn new(api: &Api, desc: &SamplerDesc, most_anisotropy: u32) -> Result<glow::Sampler> {
    let sampler = api.create_sampler()?;
    // SAFETY: the context is current, and the sampler was just made in it.
    let set =
        |name, value: u32| unsafe { api.gl.sampler_parameter_i32(sampler, name, value as i32) };
    // SAFETY: likewise.
    let set_float = |name, value| unsafe { api.gl.sampler_parameter_f32(sampler, name, value) };
    let min = match (desc.min, desc.mip) {
        (Nearest, Nearest) => glow::NEAREST_MIPMAP_NEAREST,
        (Nearest, Linear) => glow::NEAREST_MIPMAP_LINEAR,
        (Linear, Nearest) => glow::LINEAR_MIPMAP_NEAREST,
        (Linear, Linear) => glow::LINEAR_MIPMAP_LINEAR,
    };
    set(glow::TEXTURE_MIN_FILTER, min);
    set(glow::TEXTURE_MAG_FILTER, if desc.mag == Linear { glow::LINEAR } else { glow::NEAREST });
    let axes = [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T, glow::TEXTURE_WRAP_R];
    for (axis, wrap) in axes.into_iter().zip(desc.wrap) {
        set(axis, convert::wrap(wrap));
    }
    set_float(glow::TEXTURE_MIN_LOD, desc.lod[0]);
    set_float(glow::TEXTURE_MAX_LOD, desc.lod[1].min(1000.0));
    if let Some(compare) = desc.compare {
        set(glow::TEXTURE_COMPARE_MODE, glow::COMPARE_REF_TO_TEXTURE);
        set(glow::TEXTURE_COMPARE_FUNC, convert::compare(compare));
    }
    let anisotropy = desc.anisotropy.min(most_anisotropy);
    if anisotropy > 1 {
        set_float(glow::TEXTURE_MAX_ANISOTROPY, anisotropy as f32);
    }
    Ok(sampler)
}

/// The sampler with which a texture of any format is complete.
pub(crate) fn nearest(api: &Api) -> Result<glow::Sampler> {
    let desc = SamplerDesc {
        mag: Nearest,
        min: Nearest,
        mip: Nearest,
        wrap: [Wrap::Clamp; 3],
        lod: [0.0, f32::MAX],
        border: Default::default(),
        compare: None,
        anisotropy: 1,
    };
    new(api, &desc, 1)
}
