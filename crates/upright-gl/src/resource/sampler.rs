//! Samplers.

use crate::convert;
use crate::device::{api::Api, features::NATIVE, open::Device};
use glow::HasContext;
use upright_core::Filter::{Linear, Nearest};
use upright_core::backend::SamplerId;
use upright_core::{BorderColor, Result, SamplerDesc, Table, Wrap};

pub(crate) struct Samplers {
    all: Table<glow::Sampler, SamplerId>,
    /// For textures that are only loaded: with it, one of any format is complete.
    pub nearest: glow::Sampler,
}

impl Samplers {
    pub fn new(api: &Api) -> Result<Self> {
        let nearest = SamplerDesc {
            mag: Nearest,
            min: Nearest,
            mip: Nearest,
            wrap: [Wrap::Clamp; 3],
            border: BorderColor::default(),
            lod: [0.0, f32::MAX],
            compare: None,
            anisotropy: 1,
        };
        Ok(Self { all: Table::default(), nearest: make(api, &nearest, 1)? })
    }

    pub fn create(&mut self, device: &Device, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        make(&device.api, desc, device.caps.limits.anisotropy).map(|raw| self.all.insert(id, raw))
    }

    pub fn get(&self, id: SamplerId) -> glow::Sampler {
        self.all[id]
    }

    pub fn destroy(&mut self, device: &mut Device, id: SamplerId) {
        if let Some(raw) = self.all.remove(id) {
            device.state.delete_sampler(&device.api, raw);
        }
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        for raw in self.all.drain().chain([self.nearest]) {
            device.state.delete_sampler(&device.api, raw);
        }
    }
}

fn make(api: &Api, desc: &SamplerDesc, most_anisotropy: u32) -> Result<glow::Sampler> {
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
    if NATIVE && desc.wrap.contains(&Wrap::Border) {
        let color = convert::border_color(desc.border);
        // SAFETY: likewise, and the colour has four numbers.
        unsafe { api.gl.sampler_parameter_f32_slice(sampler, glow::TEXTURE_BORDER_COLOR, &color) }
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
