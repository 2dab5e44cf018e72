//! Making a sampler.

use super::device::Device;
use crate::handle::sampler::{self, Sampler};
use crate::name::UNTITLED;
use smol_str::SmolStr;
use std::ops::RangeInclusive;
use upright_core::{
    BorderColor, Capability, Compare, Filter, Number, Result, SamplerDesc, Wrap, ensure,
};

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

/// The options of a [`Sampler`].
#[derive(Clone, Debug)]
#[must_use]
pub struct SamplerBuilder {
    desc: SamplerDesc,
    border: Option<BorderColor>,
    has_wrap: bool,
    name: SmolStr,
}

impl SamplerBuilder {
    fn new(filter: Filter) -> Self {
        Self { desc: sampler::plain(filter), border: None, has_wrap: false, name: UNTITLED }
    }

    /// The filters when magnified, when minified and between levels.
    pub fn filters(self, mag: Filter, min: Filter, mip: Filter) -> Self {
        Self { desc: SamplerDesc { mag, min, mip, ..self.desc }, ..self }
    }

    /// What lies outside 0..1, along every axis.
    pub fn wrap(self, wrap: Wrap) -> Self {
        self.wrap_each(wrap, wrap, wrap)
    }

    /// What lies outside 0..1, along each axis.
    pub fn wrap_each(self, u: Wrap, v: Wrap, w: Wrap) -> Self {
        Self { desc: SamplerDesc { wrap: [u, v, w], ..self.desc }, has_wrap: true, ..self }
    }

    /// Gives this colour outside 0..1, along every axis unless a wrap was chosen. It needs
    /// [`Capability::BorderColors`].
    pub fn border(self, color: BorderColor) -> Self {
        let wrap = if self.has_wrap { self.desc.wrap } else { [Wrap::Border; 3] };
        Self { desc: SamplerDesc { wrap, ..self.desc }, border: Some(color), ..self }
    }

    /// Keeps the level of detail in this range.
    pub fn lod(self, lod: RangeInclusive<f32>) -> Self {
        Self { desc: SamplerDesc { lod: [*lod.start(), *lod.end()], ..self.desc }, ..self }
    }

    /// Makes it compare a reference with stored depth, as shadow maps need.
    pub fn compare(self, compare: Compare) -> Self {
        Self { desc: SamplerDesc { compare: Some(compare), ..self.desc }, ..self }
    }

    /// Anisotropic filtering up to this ratio, or the device's highest. Every filter is linear.
    pub fn anisotropy(self, anisotropy: u32) -> Self {
        Self { desc: SamplerDesc { anisotropy, ..self.desc }, ..self }
    }

    /// The name in errors.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Makes the sampler.
    ///
    /// # Errors
    /// `Invalid` if its options conflict, and `Unsupported` for anisotropy or a border that the
    /// device lacks.
    pub fn build(self, device: &Device) -> Result<Sampler> {
        self.make(device).map_err(|error| error.within("sampler", &self.name))
    }

    fn make(&self, device: &Device) -> Result<Sampler> {
        let mut desc = SamplerDesc { border: self.border.unwrap_or_default(), ..self.desc };
        if desc.wrap.contains(&Wrap::Border) {
            device.caps().require(Capability::BorderColors, "a sampler with a border")?;
        } else {
            ensure!(
                self.border.is_none(),
                Invalid,
                "a sampler has a border colour, and no axis with Wrap::Border; leave wrap(..) out"
            );
        }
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
        let id =
            device.context().allocating(|context| context.recorder.gpu.create_sampler(&desc))?;
        Ok(Sampler::new(&device.shared, id, &desc, self.name.clone()))
    }
}
