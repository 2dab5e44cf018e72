//! Choosing a GPU and making its device.

use crate::gpu::{Device, Gpu, failure};
use crate::instance::{API_VERSION, Extensions, Instance};
use crate::{Vulkan, caps, debug, memory, surface, timer};
use ash::{khr, vk};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use upright_core::backend::Options;
use upright_core::{Result, ensure, error};

/// Opens the best GPU that the system's Vulkan loader offers.
pub fn open(options: &Options) -> Result<Vulkan> {
    // Never unloaded: drivers leave threads and exit handlers behind.
    static ENTRY: OnceLock<Option<ash::Entry>> = OnceLock::new();
    // SAFETY: the library of this name is the system's Vulkan loader.
    let entry = ENTRY.get_or_init(|| unsafe { ash::Entry::load() }.ok()).clone();
    let entry = entry.ok_or_else(|| {
        error!(NoDevice, "the Vulkan loader is not installed; install your GPU's Vulkan driver")
    })?;
    // SAFETY: the entry is the loader's.
    let mut instance = unsafe { Instance::new(entry, options) }?;
    // The loader unloads the drivers with the last instance, and NVIDIA's can be loaded only a few
    // dozen times in one process. So the first instance is never destroyed.
    static ONE_IS_KEPT: AtomicBool = AtomicBool::new(false);
    instance.owned = ONE_IS_KEPT.swap(true, Ordering::Relaxed);
    best_device(instance, options)
}

/// A logical device and what it was made with.
pub(crate) struct Opened {
    pub device: Device,
    pub instance: Rc<Instance>,
    pub physical: vk::PhysicalDevice,
    pub family: u32,
    pub queue: vk::Queue,
    /// The lower of the instance's and the device's.
    pub api_version: u32,
    pub features: vk::PhysicalDeviceFeatures,
    pub extensions: Extensions,
}

/// Tries the GPUs from best to worst, and reports why the best failed if all do.
pub(crate) fn best_device(instance: Instance, options: &Options) -> Result<Vulkan> {
    use vk::PhysicalDeviceType as Type;
    let instance = Rc::new(instance);
    // SAFETY: the instance is alive.
    let all = match unsafe { instance.raw.enumerate_physical_devices() } {
        // Drivers say this when they find none of their GPUs.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        all => all.map_err(|code| failure(code, "list its GPUs"))?,
    };
    let mut first_error = None;
    for kind in
        [Type::DISCRETE_GPU, Type::INTEGRATED_GPU, Type::VIRTUAL_GPU, Type::OTHER, Type::CPU]
    {
        for &physical in &all {
            // SAFETY: the instance listed it.
            let properties = unsafe { instance.raw.get_physical_device_properties(physical) };
            if properties.device_type != kind {
                continue;
            }
            let opened = open_device(&instance, physical, properties.api_version, options);
            match opened.and_then(|opened| Vulkan::new(opened, options)) {
                Ok(vulkan) => return Ok(vulkan),
                Err(error) => {
                    first_error.get_or_insert(error.within("GPU", &caps::device_name(&properties)))
                }
            };
        }
    }
    Err(first_error.unwrap_or_else(|| {
        error!(NoDevice, "Vulkan finds no GPU; install the Vulkan driver for yours")
    }))
}

pub(crate) fn require(api_version: u32, features: &vk::PhysicalDeviceFeatures) -> Result<()> {
    ensure!(
        api_version >= vk::API_VERSION_1_1
            && features.robust_buffer_access == vk::TRUE
            && features.independent_blend == vk::TRUE,
        NoDevice,
        "upright needs Vulkan 1.1 with robustBufferAccess and independentBlend; use the gl backend"
    );
    Ok(())
}

/// A family that draws, dispatches and, if there is a window, shows it.
fn queue_family(
    instance: &Instance,
    physical: vk::PhysicalDevice,
    options: &Options,
) -> Result<u32> {
    let window = options.window.as_deref();
    let surface = window.map(|window| surface::create(instance, window)).transpose()?;
    // SAFETY: the instance listed the physical device.
    let families = unsafe { instance.raw.get_physical_device_queue_family_properties(physical) };
    let family = (0..).zip(&families).find(|&(index, family)| {
        family.queue_flags.contains(vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE)
            && surface
                .is_none_or(|surface| surface::is_supported(instance, physical, index, surface))
    });
    if let Some(surface) = surface {
        // SAFETY: it was made above and has no swapchain.
        unsafe { instance.surfaces.destroy_surface(surface, None) };
    }
    let task = if window.is_some() { "draw to this window" } else { "draw" };
    let (index, _) =
        family.ok_or_else(|| error!(NoDevice, "it cannot {task}; use the gl backend"))?;
    Ok(index)
}

fn open_device(
    instance: &Rc<Instance>,
    physical: vk::PhysicalDevice,
    api_version: u32,
    options: &Options,
) -> Result<Opened> {
    // SAFETY: the instance listed the physical device.
    let (has, offered) = unsafe {
        let has = instance.raw.get_physical_device_features(physical);
        (has, instance.raw.enumerate_device_extension_properties(physical))
    };
    require(api_version, &has)?;
    let offered = offered.map_err(|code| failure(code, "list its extensions"))?;
    let family = queue_family(instance, physical, options)?;
    let features = vk::PhysicalDeviceFeatures {
        robust_buffer_access: vk::TRUE,
        independent_blend: vk::TRUE,
        full_draw_index_uint32: has.full_draw_index_uint32,
        sample_rate_shading: has.sample_rate_shading,
        sampler_anisotropy: has.sampler_anisotropy,
        texture_compression_bc: has.texture_compression_bc,
        texture_compression_etc2: has.texture_compression_etc2,
        shader_storage_image_extended_formats: has.shader_storage_image_extended_formats,
        ..Default::default()
    };
    let mut extensions = Extensions::default();
    extensions.add(&[khr::portability_subset::NAME], &offered);
    if instance.extensions.has(khr::surface::NAME) {
        extensions.add(&[khr::swapchain::NAME], &offered);
    }
    if api_version < vk::API_VERSION_1_2 {
        extensions
            .add(&[khr::create_renderpass2::NAME, khr::depth_stencil_resolve::NAME], &offered);
    }

    let names = extensions.pointers();
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let mut info = vk::DeviceCreateInfo::default()
        .queue_create_infos(&queues)
        .enabled_extension_names(&names)
        .enabled_features(&features);
    // On a layered implementation, parts of core Vulkan are features that must be asked for.
    let mut subset = vk::PhysicalDevicePortabilitySubsetFeaturesKHR::default();
    if extensions.has(khr::portability_subset::NAME) {
        let mut query = vk::PhysicalDeviceFeatures2::default().push_next(&mut subset);
        // SAFETY: the device has Vulkan 1.1 and this extension.
        unsafe { instance.raw.get_physical_device_features2(physical, &mut query) };
        ensure!(
            subset.mutable_comparison_samplers == vk::TRUE,
            NoDevice,
            "upright needs mutableComparisonSamplers; use the gl backend"
        );
        info = info.push_next(&mut subset);
    }
    // SAFETY: every feature and extension is offered, and all that `info` points to is alive.
    let raw = unsafe { instance.raw.create_device(physical, &info, None) }
        .map_err(|code| failure(code, "make a device"))?;
    // SAFETY: the device was made with this queue.
    let queue = unsafe { raw.get_device_queue(family, 0) };
    Ok(Opened {
        device: Device { raw, owned: true },
        instance: instance.clone(),
        physical,
        family,
        queue,
        api_version: api_version.min(API_VERSION),
        features,
        extensions,
    })
}

impl Vulkan {
    pub(crate) fn new(opened: Opened, options: &Options) -> Result<Self> {
        let (instance, device) = (&opened.instance.raw, &opened.device.raw);
        let heaps = memory::Heaps::new(instance, device, opened.physical)?;
        let create_render_pass2 = if opened.api_version >= vk::API_VERSION_1_2 {
            Some(device.fp_v1_2().create_render_pass2)
        } else {
            let api = khr::create_renderpass2::Device::new(instance, device);
            let resolves = opened.extensions.has(khr::depth_stencil_resolve::NAME);
            resolves.then_some(api.fp().create_render_pass2_khr)
        };
        let survey = caps::Survey::new(&opened, create_render_pass2.is_some());
        let (caps, formats) = survey.caps(heaps.has_lazy_memory());
        let timings = timer::Timings::new(survey.timestamp_bits, survey.limits().timestamp_period);
        let gpu = Gpu {
            heaps: RefCell::new(heaps),
            physical: opened.physical,
            queue: opened.queue,
            family: opened.family,
            limits: *survey.limits(),
            largest_allocation: survey.largest_allocation,
            sample_shading: opened.features.sample_rate_shading == vk::TRUE,
            quirks: survey.quirks,
            swapchains: (opened.extensions.has(khr::swapchain::NAME))
                .then(|| khr::swapchain::Device::new(instance, device)),
            labels: opened.instance.debug.as_ref().map(|_| debug::Labels::new(instance, device)),
            create_render_pass2,
            health: Default::default(),
            device: opened.device,
            instance: opened.instance,
        };
        let mut vulkan = Self {
            caps,
            formats,
            images: Default::default(),
            buffers: Default::default(),
            samplers: Default::default(),
            groups: Default::default(),
            pipelines: Default::default(),
            render_passes: Default::default(),
            framebuffers: Default::default(),
            lists: Default::default(),
            reads: Default::default(),
            read_buffers: Default::default(),
            surfaces: Default::default(),
            presents: Default::default(),
            staging: Default::default(),
            frames: Default::default(),
            timings,
            gpu,
        };
        // From here on, dropping `vulkan` destroys whatever has been made.
        vulkan.pipelines.load_cache(&vulkan.gpu, &options.pipeline_cache)?;
        vulkan.groups.make_fixed_layouts(&vulkan.gpu)?;
        vulkan.frames.make(&vulkan.gpu)?;
        Ok(vulkan)
    }
}
