//! The sampler handle.

use crate::debug::debug_as;
use crate::gpu::{DeviceId, DropGuard, Dropped, Shared};
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::backend::SamplerId;
use upright_core::{BorderColor, Filter, SamplerDesc, Wrap};

/// How a shader reads a texture.
///
/// ```
/// # use upright::*;
/// # let device = Device::headless()?;
/// let tiled = Sampler::linear().wrap(Wrap::Repeat).build(&device)?;
/// let shadow = Sampler::linear().compare(Compare::LessEqual).build(&device)?;
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone)]
pub struct Sampler {
    pub(crate) traits: SamplerTraits,
    pub(crate) device: DeviceId,
    rest: Arc<(SmolStr, DropGuard)>,
}

/// A sampler with all that decides which shaders and textures it suits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SamplerTraits {
    pub id: SamplerId,
    pub filters: bool,
    pub compares: bool,
    pub has_border: bool,
}

impl Sampler {
    pub(crate) fn new(
        shared: &Arc<Shared>,
        id: SamplerId,
        desc: &SamplerDesc,
        name: SmolStr,
    ) -> Self {
        let traits = SamplerTraits {
            id,
            filters: [desc.mag, desc.min, desc.mip].contains(&Filter::Linear),
            compares: desc.compare.is_some(),
            has_border: desc.wrap.contains(&Wrap::Border),
        };
        let rest = Arc::new((name, DropGuard::new(shared, Dropped::Sampler(id))));
        Self { traits, device: shared.id, rest }
    }

    /// Its name in errors.
    pub fn name(&self) -> &str {
        &self.rest.0
    }
}

debug_as!(Sampler, |sampler| sampler.name());

/// One filter throughout, clamped to the edge.
pub(crate) fn plain(filter: Filter) -> SamplerDesc {
    SamplerDesc {
        mag: filter,
        min: filter,
        mip: filter,
        wrap: [Wrap::Clamp; 3],
        border: BorderColor::Transparent,
        lod: [0.0, 32.0],
        compare: None,
        anisotropy: 1,
    }
}
