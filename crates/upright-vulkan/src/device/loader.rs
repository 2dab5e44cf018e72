//! Finds the system's Vulkan library, once for the process, and makes instances from it.

use crate::device::instance::Instance;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use upright_core::backend::Options;
use upright_core::{Result, error};

/// Where to look after the loader's usual name. Apple's systems come without Vulkan, so a program
/// often brings MoltenVK alone, which works without a loader.
const OTHER_LIBRARIES: &[&str] = if cfg!(target_vendor = "apple") {
    &[
        "libvulkan.1.dylib",
        "/usr/local/lib/libvulkan.1.dylib",
        "libMoltenVK.dylib",
        "@executable_path/../Frameworks/libMoltenVK.dylib",
        "@executable_path/Frameworks/MoltenVK.framework/MoltenVK",
        "/opt/homebrew/lib/libMoltenVK.dylib",
        "/usr/local/lib/libMoltenVK.dylib",
    ]
} else {
    &[]
};

/// # Safety
/// Each library that exists implements Vulkan.
unsafe fn load_first(libraries: &[&str]) -> Option<ash::Entry> {
    // SAFETY: the caller's promise.
    libraries.iter().find_map(|library| unsafe { ash::Entry::load_from(library) }.ok())
}

pub(crate) fn system_instance(options: &Options) -> Result<Instance> {
    // Never unloaded: drivers leave threads and exit handlers behind.
    static ENTRY: OnceLock<Option<ash::Entry>> = OnceLock::new();
    // SAFETY: the libraries of these names are the system's Vulkan loader or driver.
    let load = || unsafe { ash::Entry::load().ok().or_else(|| load_first(OTHER_LIBRARIES)) };
    let entry = ENTRY.get_or_init(load).clone().ok_or_else(|| {
        error!(NoDevice, "the Vulkan loader is not installed; install your GPU's Vulkan driver")
    })?;
    // SAFETY: the entry is that library's.
    let mut instance = unsafe { Instance::new(entry, options) }?;
    // The loader unloads the drivers with the last instance, and NVIDIA's can be loaded only a few
    // dozen times in one process. So the first instance is never destroyed.
    static ONE_IS_KEPT: AtomicBool = AtomicBool::new(false);
    instance.owned = ONE_IS_KEPT.swap(true, Ordering::Relaxed);
    Ok(instance)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::load_first;

    #[test]
    fn the_search_passes_over_libraries_that_are_missing_or_are_not_vulkan() {
        let others = ["libupright-no-such-library.so", "libc.so.6"];
        // SAFETY: the C library is loaded already, and is refused for lack of Vulkan's functions.
        unsafe {
            assert!(load_first(&others).is_none());
            assert!(load_first(&[others[0], others[1], "libvulkan.so.1"]).is_some());
        }
    }
}
