//! Samplers.

use crate::{Vulkan, convert};
use ash::vk;
use upright_core::backend::SamplerId;
use upright_core::{Result, SamplerDesc, ensure};

impl Vulkan {
    pub(crate) fn new_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        let most = self.gpu.limits.max_sampler_allocation_count;
        ensure!(
            id.0 < most,
            Limit,
            "this GPU holds at most {most} samplers; share them or drop some"
        );
        let [u, v, w] = desc.wrap.map(convert::address_mode);
        let anisotropy = desc.anisotropy.min(self.caps.limits.anisotropy);
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(convert::filter(desc.mag))
            .min_filter(convert::filter(desc.min))
            .mipmap_mode(convert::mipmap_mode(desc.mip))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .anisotropy_enable(anisotropy > 1)
            .max_anisotropy(anisotropy as f32)
            .compare_enable(desc.compare.is_some())
            .compare_op(convert::compare(desc.compare.unwrap_or_default()))
            .min_lod(desc.lod[0])
            .max_lod(desc.lod[1]);
        // SAFETY: the contract orders the levels of detail, and anisotropy is within the limit.
        let sampler = unsafe { self.gpu.device.create_sampler(&info, None) };
        self.samplers.insert(id.0, self.gpu.made(sampler, "make a sampler")?);
        Ok(())
    }
}
