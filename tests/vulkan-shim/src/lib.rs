//! A layer over the Vulkan entry points that shows tests what reaches the driver, and plays
//! devices, windows and failures that the machine does not have.
//!
//! A call passes through `faults`, which counts it and may fail it, then through `traffic` and
//! `device`, which record it, then through `disguise`, `surface` or `tiler`, which rewrite it, and
//! then to the system's loader. The state is per thread, so tests run side by side.

/// Defines replacements for Vulkan functions, and `lookup`, which finds one by its name.
/// Each body is an unsafe block, in which `$next` is the function that it replaces.
macro_rules! hooks {
    (next = $find:path; $(
        fn $name:ident($($argument:ident: $kind:ty),* $(,)?) $(-> $result:ty)?
        = |$next:pat_param| $body:expr;
    )+) => {
        $(
            #[allow(non_snake_case)]
            unsafe extern "system" fn $name($($argument: $kind),*) $(-> $result)? {
                type This = unsafe extern "system" fn($($kind),*) $(-> $result)?;
                // SAFETY: functions of one name have one signature, and the caller has kept
                // Vulkan's rules for the arguments.
                unsafe {
                    let $next = std::mem::transmute::<vk::PFN_vkVoidFunction, Option<This>>(
                        $find(stringify!($name)),
                    )
                    .expect(stringify!($name));
                    $body
                }
            }
        )+

        pub(crate) fn lookup(name: &str) -> vk::PFN_vkVoidFunction {
            let function = match name {
                $(stringify!($name) => $name as *const (),)+
                _ => return None,
            };
            // SAFETY: it is a function, and Vulkan's callers cast it back by its name.
            unsafe { std::mem::transmute::<*const (), vk::PFN_vkVoidFunction>(function) }
        }
    };
}

mod device;
mod disguise;
mod faults;
mod surface;
mod threads;
mod tiler;
mod traffic;

pub use device::{Attachment, Command, Image, Pass};
pub use faults::{Fault, Site};
pub use surface::{MockWindow, Screen, Shown};
pub use tiler::tiler_entry;
pub use traffic::Traffic;

use ash::vk;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::{CStr, CString, c_char};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

type Allocator<'a> = *const vk::AllocationCallbacks<'a>;

/// How the device differs from the real one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Disguise {
    /// It has a lazily allocated memory type, as a tiling GPU does.
    pub lazy_memory: bool,
    /// It has Vulkan 1.1 at most.
    pub vulkan_1_1: bool,
    /// The id of its maker.
    pub vendor: Option<u32>,
    /// The id of its model.
    pub model: Option<u32>,
    /// The id of its driver.
    pub driver: Option<vk::DriverId>,
    /// It treats sRGB as plain bytes, and so resolves without decoding.
    pub ignores_srgb: bool,
    /// It draws indirectly only one draw at a time.
    pub single_indirect_draws: bool,
    /// It has only so many bytes of memory.
    pub memory_bytes: Option<u64>,
    /// It lacks these extensions.
    pub hidden_extensions: &'static [&'static CStr],
    /// It binds at most four sets, and pushes at most 128 bytes: the least that Vulkan allows.
    pub least_limits: bool,
    /// Its barriers order nothing.
    pub weak_barriers: bool,
    /// It calls its pipeline cache incomplete, however much room there is.
    pub withholds_cache: bool,
    /// Its shaders have this in place of the highest 32-bit constant, so tests can count that far.
    pub highest_constant: Option<u32>,
}

/// What the shim has seen on this thread, and what it is to do.
#[derive(Default)]
pub struct Shim {
    /// How the device differs from the real one.
    pub disguise: Disguise,
    /// The failure to come, until it has happened.
    pub fault: Option<Fault>,
    /// The function that last failed on purpose.
    pub failed: Option<&'static str>,
    /// How many objects are alive, by their kind's name in Vulkan's functions.
    pub alive: BTreeMap<&'static str, usize>,
    /// How many objects have been made.
    pub created: usize,
    /// Every image that has been made, in order.
    pub images: Vec<Image>,
    /// Which allocation each image was bound to, counted from the device's first.
    pub image_allocations: Vec<usize>,
    /// Every render pass that has been begun, in order.
    pub passes: Vec<Pass>,
    /// The passes, dispatches, indirect draws and image copies so far, with their command buffers.
    pub commands: Vec<(vk::CommandBuffer, Command)>,
    /// The stages that each barrier so far waits for, and those that it holds up.
    pub barriers: Vec<[vk::PipelineStageFlags; 2]>,
    /// The offset and size of every fill of a buffer, in order.
    pub fills: Vec<[u64; 2]>,
    /// The flags of every command pool that has been made, in order.
    pub command_pools: Vec<vk::CommandPoolCreateFlags>,
    /// The features of Vulkan 1.0 that the device was made with.
    pub features: vk::PhysicalDeviceFeatures,
    /// The size of every buffer that has been made, in order.
    pub buffer_sizes: Vec<u64>,
    /// The highest level of detail of every sampler that has been made, in order.
    pub sampler_max_lods: Vec<f32>,
    /// How many shader modules have declared the capability for multiview.
    pub multiview_shaders: usize,
    /// How many times `vkCmdResolveImage` was called.
    pub resolve_commands: usize,
    /// How many secondary command buffers were begun.
    pub secondaries_begun: usize,
    /// The bytes that a tiling GPU would have moved.
    pub traffic: Traffic,
    /// The windows' side of things.
    pub screen: Screen,
    lost: bool,
    instance: vk::Instance,
    real: HashMap<String, vk::PFN_vkVoidFunction>,
    objects: device::Objects,
    counter: traffic::Counter,
}

thread_local! {
    static SHIM: RefCell<Arc<Mutex<Shim>>> = RefCell::default();
}

static LOADER: LazyLock<ash::Entry> = LazyLock::new(|| {
    // SAFETY: the library of this name is the system's Vulkan loader.
    unsafe { ash::Entry::load() }.expect("these tests need a Vulkan loader")
});

/// Reads or changes this thread's shim.
pub fn with<T>(action: impl FnOnce(&mut Shim) -> T) -> T {
    SHIM.with_borrow(|shim| action(&mut shim.lock().unwrap_or_else(PoisonError::into_inner)))
}

/// The entry points of a fresh shim. Any earlier one on this thread must be out of use.
pub fn entry(disguise: Disguise) -> ash::Entry {
    SHIM.set(Arc::new(Mutex::new(Shim { disguise, ..Shim::default() })));
    // SAFETY: the function implements `vkGetInstanceProcAddr`, and the loader is never unloaded.
    unsafe { ash::Entry::from_static_fn(ash::StaticFn { get_instance_proc_addr }) }
}

/// The loader's function, which serves every device of the newest instance.
fn real(name: &str) -> vk::PFN_vkVoidFunction {
    with(|shim| {
        if let Some(&function) = shim.real.get(name) {
            return function;
        }
        let c_name = CString::new(name).expect("a function's name");
        // SAFETY: the instance is null or alive.
        let function = unsafe { LOADER.get_instance_proc_addr(shim.instance, c_name.as_ptr()) };
        shim.real.insert(name.into(), function);
        function
    })
}

type Layer = fn(&str) -> vk::PFN_vkVoidFunction;

/// From the program down to the driver.
const LAYERS: [Layer; 6] =
    [faults::lookup, traffic::lookup, device::lookup, disguise::lookup, surface::lookup, |name| {
        tiler::lookup(name).filter(|_| with(|shim| shim.disguise.lazy_memory))
    }];

/// The function that a hook of the layer with this index replaces.
fn below<const LAYER: usize>(name: &str) -> vk::PFN_vkVoidFunction {
    LAYERS[LAYER + 1..].iter().find_map(|layer| layer(name)).or_else(|| real(name))
}

/// # Safety
/// `name` is a C string.
unsafe fn hook(name: *const c_char) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller's promise.
    let name = unsafe { CStr::from_ptr(name) }.to_str().ok()?;
    threads::lookup(name).or_else(|| LAYERS.iter().find_map(|layer| layer(name)))
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    // SAFETY: the caller keeps the rules of `vkGetInstanceProcAddr`.
    unsafe {
        tiler::find_real(instance);
        LOADER.get_instance_proc_addr(instance, name).map(|real| hook(name).unwrap_or(real))
    }
}

/// A Vulkan array as a slice.
///
/// # Safety
/// `items` is null, or points to `count` of them.
unsafe fn slice<'a, T>(items: *const T, count: u32) -> &'a [T] {
    // SAFETY: the caller's promise.
    if items.is_null() { &[] } else { unsafe { std::slice::from_raw_parts(items, count as usize) } }
}

/// Answers a call that lists things: with their number, or with them.
///
/// # Safety
/// The pointers are those of such a call.
unsafe fn list<T: Copy>(items: &[T], count: *mut u32, out: *mut T) -> vk::Result {
    // SAFETY: the caller's promise; `out` has room for `*count` items.
    unsafe {
        let given = if out.is_null() { items.len() } else { items.len().min(*count as usize) };
        if !out.is_null() {
            out.copy_from_nonoverlapping(items.as_ptr(), given);
        }
        *count = given as u32;
        if given < items.len() { vk::Result::INCOMPLETE } else { vk::Result::SUCCESS }
    }
}
