//! Samplers, and the driver's limit on their number.

use crate::convert;
use crate::device::gpu::Gpu;
use ash::vk;
use upright_core::backend::SamplerId;
use upright_core::{Result, SamplerDesc, Table, ensure};

/// No image has a level above this.
const LAST_LEVEL: f32 = 31.0;

#[derive(Default)]
pub(crate) struct Samplers {
    all: Table<vk::Sampler, SamplerId>,
    count: u32,
}

impl Samplers {
    pub fn create(&mut self, gpu: &Gpu, id: SamplerId, desc: &SamplerDesc) -> Result<()> {
        let most = gpu.limits().max_sampler_allocation_count;
        ensure!(
            self.count < most,
            Limit,
            "this GPU holds at most {most} samplers; share them or drop some"
        );
        let [u, v, w] = desc.wrap.map(convert::address_mode);
        let anisotropy = (desc.anisotropy as f32).min(gpu.limits().max_sampler_anisotropy);
        let is_anisotropic = anisotropy > 1.0 && gpu.features.core.sampler_anisotropy == vk::TRUE;
        // Mali samples faster when it is told that nothing clamps the level.
        let max_lod = if desc.lod[1] >= LAST_LEVEL { vk::LOD_CLAMP_NONE } else { desc.lod[1] };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(convert::filter(desc.mag))
            .min_filter(convert::filter(desc.min))
            .mipmap_mode(convert::mipmap_mode(desc.mip))
            .address_mode_u(u)
            .address_mode_v(v)
            .address_mode_w(w)
            .border_color(convert::border_color(desc.border))
            .anisotropy_enable(is_anisotropic)
            .max_anisotropy(anisotropy)
            .compare_enable(desc.compare.is_some())
            .compare_op(convert::compare(desc.compare.unwrap_or_default()))
            .min_lod(desc.lod[0].min(max_lod))
            .max_lod(max_lod);
        // SAFETY: the levels of detail are in order, and anisotropy is within the limit.
        let sampler = unsafe { gpu.device.create_sampler(&info, None) };
        self.all.insert(id, gpu.made(sampler, "make a sampler")?);
        self.count += 1;
        Ok(())
    }

    pub fn raw(&self, id: SamplerId) -> vk::Sampler {
        self.all[id]
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: SamplerId) {
        if let Some(sampler) = self.all.remove(id) {
            self.count -= 1;
            // SAFETY: by the contract no submission uses it.
            unsafe { gpu.destroy(sampler) };
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.all.drain().for_each(|sampler| unsafe { gpu.destroy(sampler) });
    }
}
