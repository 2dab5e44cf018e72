//! Saving and loading the driver's compiled pipelines.

use super::device::Device;
use super::device_builder::DeviceBuilder;
use upright_core::{Backend, Result, stored};

const MAGIC: [u8; 4] = *b"UPPC";
/// Version 1: an index into `BACKENDS`, then the driver's own bytes.
const VERSION: u32 = 1;
const BACKENDS: [Backend; 2] = [Backend::Vulkan, Backend::Gl];

impl Device {
    /// The driver's compiled pipelines, to save and give to [`DeviceBuilder::pipeline_cache`].
    ///
    /// # Errors
    /// `DeviceLost` or `OutOfMemory`.
    pub fn pipeline_cache(&self) -> Result<Vec<u8>> {
        let mut payload = vec![u8::from(self.caps().backend == BACKENDS[1])];
        payload.append(&mut self.context().recorder.gpu.call(|driver| driver.pipeline_cache())?);
        Ok(stored::seal(MAGIC, VERSION, &payload))
    }
}

impl DeviceBuilder {
    /// Starts from what [`Device::pipeline_cache`] gave in an earlier run. A cache that is
    /// damaged, cut short or from another driver is ignored.
    ///
    /// # Safety
    /// Drivers trust their caches, and a checksum cannot tell a forgery: the bytes must not come
    /// from anyone who might have crafted them.
    #[allow(unsafe_code)]
    pub unsafe fn pipeline_cache(mut self, bytes: &[u8]) -> Self {
        let payload = stored::unseal(MAGIC, VERSION, bytes).ok().and_then(<[u8]>::split_first);
        self.pipeline_cache = payload.and_then(|(backend, bytes)| {
            Some((*BACKENDS.get(usize::from(*backend))?, bytes.to_vec()))
        });
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[allow(unsafe_code)]
    fn a_version_1_cache_reaches_only_its_backend_and_only_whole() {
        let fixtures: [(&[u8], &[u8]); 2] = [
            (include_bytes!("../../tests/version-1-vulkan.cache"), b"pipeline"),
            (include_bytes!("../../tests/version-1-gl.cache"), b"program"),
        ];
        let given = |bytes: &[u8]| {
            // SAFETY: no device is opened.
            let builder = unsafe { Device::builder().pipeline_cache(bytes) };
            [Backend::Vulkan, Backend::Gl]
                .map(|backend| builder.options_for(backend).pipeline_cache)
        };
        for (index, (saved, ending)) in fixtures.into_iter().enumerate() {
            let caches = given(saved);
            assert!(caches[index].ends_with(ending) && caches[1 - index].is_empty());
            for at in 0..saved.len() {
                let mut damaged = saved.to_vec();
                damaged[at] ^= 1;
                assert!([given(&damaged), given(&saved[..at])].concat().concat().is_empty());
            }
        }
    }
}
