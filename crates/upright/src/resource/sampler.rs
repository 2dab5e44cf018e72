//! Samplers.

use super::debug_as;
use crate::Device;
use crate::device::handle::{Guard, Released};
use crate::number::Number;
use std::ops::RangeInclusive;
use std::sync::Arc;
use upright_core::backend::{Object, SamplerId};
use upright_core::{Capability, Compare, Filter, Result, SamplerDesc, Wrap, ensure};

/// How a shader reads a texture.
#[derive(Clone)]
pub struct Sampler {
    pub(crate) id: SamplerId,
    pub(crate) device: u32,
    pub(crate) filters: bool,
    pub(crate) compares: bool,
    _guard: Arc<Guard>,
}

impl Sampler {
    /// Starts a sampler that interpolates texels and levels, and clamps to the edge.
    pub fn linear() -> SamplerBuilder {
        SamplerBuilder::new(Filter::Linear)
    }

    /// Starts a sampler that takes the nearest texel and level, and clamps to the edge.
    pub fn nearest() -> SamplerBuilder {
        SamplerBuilder::new(Filter::Nearest)
    }
}

debug_as!(Sampler, |sampler| sampler.id.0);

/// The options of a [`Sampler`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SamplerBuilder(pub(crate) SamplerDesc);

impl SamplerBuilder {
    fn new(filter: Filter) -> Self {
        let (wrap, lod) = ([Wrap::Clamp; 3], [0.0, 32.0]);
        Self(SamplerDesc {
            mag: filter,
            min: filter,
            mip: filter,
            wrap,
            lod,
            compare: None,
            border: Default::default(),
            anisotropy: 1,
        })
    }

    /// The filters when magnified, when minified and between levels.
    pub fn filters(self, mag: Filter, min: Filter, mip: Filter) -> Self {
        Self(SamplerDesc { mag, min, mip, ..self.0 })
    }

    /// What lies outside 0..1, along every axis.
    pub fn wrap(self, wrap: Wrap) -> Self {
        self.wrap_each(wrap, wrap, wrap)
    }

    /// What lies outside 0..1, along each axis.
    pub fn wrap_each(self, u: Wrap, v: Wrap, w: Wrap) -> Self {
        Self(SamplerDesc { wrap: [u, v, w], ..self.0 })
    }

    /// Keeps the level of detail in this range.
    pub fn lod(self, lod: RangeInclusive<f32>) -> Self {
        Self(SamplerDesc { lod: [*lod.start(), *lod.end()], ..self.0 })
    }

    /// Makes it compare a reference with stored depth, as shadow maps need.
    pub fn compare(self, compare: Compare) -> Self {
        Self(SamplerDesc { compare: Some(compare), ..self.0 })
    }

    /// Anisotropic filtering up to this ratio, or the device's highest. Every filter is linear.
    pub fn anisotropy(self, anisotropy: u32) -> Self {
        Self(SamplerDesc { anisotropy, ..self.0 })
    }

    /// Makes the sampler.
    pub fn build(self, device: &Device) -> Result<Sampler> {
        let (mut desc, state) = (self.0, &mut *device.state());
        let ([low, high], filters) = (desc.lod, [desc.mag, desc.min, desc.mip]);
        ensure!(
            0.0 <= low && low <= high,
            Invalid,
            "a sampler's range of detail is {}..={}; it must start at 0 or above, and must not \
             fall",
            Number(low.into()),
            Number(high.into())
        );
        desc.lod = desc.lod.map(|lod| lod.min(32.0));
        ensure!(desc.anisotropy > 0, Invalid, "a sampler's anisotropy cannot be 0; use 1 for none");
        if desc.anisotropy > 1 {
            device.caps().require(Capability::Anisotropy, "an anisotropic sampler")?;
            ensure!(
                filters == [Filter::Linear; 3],
                Invalid,
                "an anisotropic sampler cannot have a nearest filter; start from Sampler::linear()"
            );
            desc.anisotropy = desc.anisotropy.min(device.caps().limits.anisotropy);
        }
        state.make_room()?;
        let id = state.sampler_ids.allocate();
        let id = state.driver.create_sampler(id, &desc).map(|()| id);
        let id = state.note_loss(id)?;
        Ok(Sampler {
            id,
            device: state.shared.id,
            filters: filters.contains(&Filter::Linear),
            compares: desc.compare.is_some(),
            _guard: Arc::new(Guard::new(&state.shared, Released::Object(Object::Sampler(id)))),
        })
    }
}
