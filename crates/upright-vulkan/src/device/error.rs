//! Vulkan's result codes as upright's errors.

use ash::vk;
use upright_core::{Error, error};

/// The error for a call that returned `code` when asked to `attempt` something.
#[cold]
pub(crate) fn failure(code: vk::Result, attempt: &str) -> Error {
    use vk::Result as Code;
    match code {
        Code::ERROR_DEVICE_LOST => error!(DeviceLost, "the Vulkan device was lost; make a new one"),
        Code::ERROR_OUT_OF_HOST_MEMORY
        | Code::ERROR_OUT_OF_DEVICE_MEMORY
        | Code::ERROR_OUT_OF_POOL_MEMORY
        | Code::ERROR_FRAGMENTED_POOL
        | Code::ERROR_TOO_MANY_OBJECTS
        | Code::ERROR_MEMORY_MAP_FAILED => error!(
            OutOfMemory,
            "Vulkan has no memory to {attempt} ({code:?}); free some resources or use smaller ones"
        ),
        Code::ERROR_SURFACE_LOST_KHR | Code::ERROR_NATIVE_WINDOW_IN_USE_KHR => error!(
            Surface,
            "Vulkan cannot {attempt} ({code:?}); the window must be open and drawn to by nothing \
             else"
        ),
        _ => error!(Driver, "the Vulkan driver refused to {attempt} ({code:?})"),
    }
}
