//! The driver's cache of compiled pipelines, which a program can save and give back.

use crate::device::gpu::Gpu;
use ash::vk;
use upright_core::{Result, try_with_capacity};

/// Starts a cache from what [`data`] gave, perhaps on another device or driver.
pub(crate) fn create(gpu: &Gpu, data: &[u8]) -> Result<vk::PipelineCache> {
    // Drivers should ignore another's cache themselves, and not all of them do.
    let data = if is_cache_of(&gpu.physical.properties, data) { data } else { &[] };
    let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
    // SAFETY: the data is empty or this driver's own.
    gpu.made(unsafe { gpu.device.create_pipeline_cache(&info, None) }, "make a pipeline cache")
}

/// Empty if the driver never gives all of it.
pub(crate) fn data(gpu: &Gpu, cache: vk::PipelineCache) -> Result<Vec<u8>> {
    let ask = |size: &mut usize, into: *mut u8| {
        let (get, device) = (gpu.device.fp_v1_0().get_pipeline_cache_data, gpu.device.handle());
        // SAFETY: the cache is this device's, and Vulkan locks it against the compiler's threads.
        // `into` is null, or has room for `size` bytes.
        match unsafe { get(device, cache, size, into.cast()) } {
            vk::Result::INCOMPLETE => Ok(false),
            code => gpu.check(code.result(), "save its pipelines").map(|()| true),
        }
    };
    // The cache can grow between the two calls. PowerVR's and Xclipse's drivers are reported to
    // call it incomplete every time (crbug.com/437807243), on which ash would loop for ever.
    for _ in 0..4 {
        let mut size = 0;
        ask(&mut size, std::ptr::null_mut())?;
        let mut data = try_with_capacity(size)?;
        data.resize(size, 0);
        if ask(&mut size, data.as_mut_ptr())? {
            data.truncate(size);
            return Ok(data);
        }
    }
    log::warn!(target: "upright", "the driver gives only part of its pipeline cache, so none is saved");
    Ok(Vec::new())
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
