//! Makes the system's Vulkan device pose as a tiling GPU: it gets a lazily allocated memory type.
//!
//! Unlike the rest of the shim, this works by itself too, for any number of devices and threads,
//! and with real windows. That is how the suites' driver `tiler` runs.

use crate::{Allocator, LOADER};
use ash::vk::{self, Handle, Result as Code};
use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::sync::OnceLock;

const HOOKED: [&CStr; 6] = [
    c"vkAllocateMemory",
    c"vkCreateImage",
    c"vkGetDeviceMemoryCommitment",
    c"vkGetDeviceProcAddr",
    c"vkGetImageMemoryRequirements",
    c"vkGetPhysicalDeviceMemoryProperties",
];

/// The loader's functions of those names, which serve every instance and device.
static REAL: OnceLock<[vk::PFN_vkVoidFunction; HOOKED.len()]> = OnceLock::new();
/// The index of the added memory type: one past the real ones.
static LAZY_TYPE: OnceLock<u32> = OnceLock::new();

thread_local! {
    /// The image that this thread made last, if that is transient.
    static TRANSIENT: Cell<vk::Image> = const { Cell::new(vk::Image::null()) };
}

/// The entry points of a device that differs from the system's only in seeming to tile.
pub fn tiler_entry() -> ash::Entry {
    // SAFETY: the function implements `vkGetInstanceProcAddr`, and the loader is never unloaded.
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

pub(crate) fn is_lazy(memory_type: u32) -> bool {
    LAZY_TYPE.get() == Some(&memory_type)
}

/// # Safety
/// The instance is null or alive.
pub(crate) unsafe fn find_real(instance: vk::Instance) {
    // SAFETY: the caller's promise.
    let find = |name: &CStr| unsafe { LOADER.get_instance_proc_addr(instance, name.as_ptr()) };
    if !instance.is_null() {
        REAL.get_or_init(|| HOOKED.map(find));
    }
}

fn real(name: &str) -> vk::PFN_vkVoidFunction {
    REAL.get()?[HOOKED.iter().position(|it| it.to_str() == Ok(name))?]
}

/// # Safety
/// `name` is a C string.
unsafe fn hook(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    lookup(unsafe { CStr::from_ptr(name) }.to_str().ok()?)
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller keeps the rules of `vkGetInstanceProcAddr`.
    unsafe {
        find_real(instance);
        LOADER.get_instance_proc_addr(instance, name).map(|real| hook(name).unwrap_or(real))
    }
}

hooks! {
    next = real;

    fn vkGetDeviceProcAddr(device: vk::Device, name: *const c_char) -> vk::PFN_vkVoidFunction
    = |next| next(device, name).map(|real| hook(name).unwrap_or(real));
    fn vkGetPhysicalDeviceMemoryProperties(
        gpu: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceMemoryProperties,
    ) = |next| {
        use vk::MemoryPropertyFlags as Flags;
        next(gpu, out);
        let index = (*out).memory_type_count;
        assert_eq!(*LAZY_TYPE.get_or_init(|| index), index, "one kind of GPU at a time");
        let property_flags = Flags::DEVICE_LOCAL | Flags::LAZILY_ALLOCATED;
        (*out).memory_types[index as usize] = vk::MemoryType { property_flags, heap_index: 0 };
        (*out).memory_type_count += 1;
    };
    fn vkCreateImage(
        device: vk::Device, info: *const vk::ImageCreateInfo, host: Allocator, out: *mut vk::Image,
    ) -> Code = |next| {
        let code = next(device, info, host, out);
        let is_transient = (*info).usage.contains(vk::ImageUsageFlags::TRANSIENT_ATTACHMENT);
        TRANSIENT.set(if is_transient && code == Code::SUCCESS { *out } else { vk::Image::null() });
        code
    };
    fn vkGetImageMemoryRequirements(
        device: vk::Device, image: vk::Image, out: *mut vk::MemoryRequirements,
    ) = |next| {
        next(device, image, out);
        if let Some(index) = LAZY_TYPE.get().filter(|_| TRANSIENT.get() == image) {
            (*out).memory_type_bits |= 1 << index;
        }
    };
    fn vkAllocateMemory(
        device: vk::Device, info: *const vk::MemoryAllocateInfo, host: Allocator,
        out: *mut vk::DeviceMemory,
    ) -> Code = |next| {
        let lazy = is_lazy((*info).memory_type_index);
        next(device, &if lazy { (*info).memory_type_index(0) } else { *info }, host, out)
    };
    fn vkGetDeviceMemoryCommitment(_device: vk::Device, _memory: vk::DeviceMemory, out: *mut u64)
    = |_| *out = 0;
}
