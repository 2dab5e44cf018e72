//! The driver's cache of compiled pipelines, which a program can save and give back.

use crate::device::gpu::Gpu;
use ash::vk;
use upright_core::Result;

/// Starts a cache from what [`data`] gave, perhaps on another device or driver.
pub(crate) fn create(gpu: &Gpu, data: &[u8]) -> Result<vk::PipelineCache> {
    // Drivers should ignore another's cache themselves, and not all of them do.
    let data = if is_cache_of(&gpu.physical.properties, data) { data } else { &[] };
    let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
    // SAFETY: the data is empty or this driver's own.
    gpu.made(unsafe { gpu.device.create_pipeline_cache(&info, None) }, "make a pipeline cache")
}

pub(crate) fn data(gpu: &Gpu, cache: vk::PipelineCache) -> Result<Vec<u8>> {
    // SAFETY: the cache is this device's, and Vulkan locks it against the compiler's thread.
    gpu.check(unsafe { gpu.device.get_pipeline_cache_data(cache) }, "save its pipelines")
}

/// Whether a cache's header names this device and driver.
fn is_cache_of(device: &vk::PhysicalDeviceProperties, data: &[u8]) -> bool {
    let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
    let words = [32, version, device.vendor_id, device.device_id].map(u32::to_le_bytes);
    data.starts_with(&[words.as_flattened(), &device.pipeline_cache_uuid].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_belongs_to_the_driver_that_its_header_names() {
        let device = vk::PhysicalDeviceProperties::default().vendor_id(0x10de).device_id(2);
        let device = device.pipeline_cache_uuid([7; 16]);
        let mut cache = vec![32, 0, 0, 0, 1, 0, 0, 0, 0xde, 0x10, 0, 0, 2, 0, 0, 0];
        cache.resize(40, 7);
        assert!(is_cache_of(&device, &cache));
        for at in 0..32 {
            let mut other = cache.clone();
            other[at] ^= 1;
            assert!(!is_cache_of(&device, &other) && !is_cache_of(&device, &cache[..at]));
        }
    }
}
