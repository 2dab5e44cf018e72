//! Lists the GPUs, and makes a [`Gpu`] on one of them or on a host's device.
//!
//! Both ways end in `assemble`, so an adopted device differs only in what was enabled on it.

use crate::device::debug::Labels;
use crate::device::dynamic_state::DynamicState;
use crate::device::error::failure;
use crate::device::features::Features;
use crate::device::formats::Formats;
use crate::device::gpu::{Device, Gpu};
use crate::device::instance::{API_VERSION, Extensions, Instance};
use crate::device::memory::Heaps;
use crate::device::physical::Physical;
use crate::device::workarounds::Workarounds;
use crate::device::{loader, platform};
use crate::host::{Enabled, Handles};
use ash::{ext, khr, vk};
use std::cell::RefCell;
use std::ffi::CStr;
use std::rc::Rc;
use upright_core::backend::Options;
use upright_core::{Adapter, Backend, Result, ensure, error};

/// The extensions that Vulkan 1.2 took in.
const PROMOTED: [&CStr; 5] = [
    khr::create_renderpass2::NAME,
    khr::depth_stencil_resolve::NAME,
    khr::image_format_list::NAME,
    khr::shader_float16_int8::NAME,
    ext::descriptor_indexing::NAME,
];

/// The GPUs that [`open`](crate::open) can use, best first; none if there is no Vulkan.
pub fn adapters() -> Vec<Adapter> {
    let options = Options::default();
    let list = |instance: Instance| {
        let mut all = candidates(&instance, &options)?;
        all.retain(|it| it.usable_families().next().is_some() && negotiate(&instance, it).is_ok());
        Ok(all.iter().map(|it| Adapter::new(it.name(), Backend::Vulkan, it.kind())).collect())
    };
    loader::system_instance(&options).and_then(list).unwrap_or_else(|error| {
        log::info!(target: "upright", "there are no Vulkan adapters: {error}");
        Vec::new()
    })
}

/// The GPUs that the options allow, best first.
pub(crate) fn candidates(instance: &Instance, options: &Options) -> Result<Vec<Physical>> {
    // SAFETY: the instance is alive.
    let listed = match unsafe { instance.raw.enumerate_physical_devices() } {
        // Drivers say this when they find none of their GPUs.
        Err(vk::Result::ERROR_INITIALIZATION_FAILED) => Vec::new(),
        listed => listed.map_err(|code| failure(code, "list its GPUs"))?,
    };
    // SAFETY: the instance listed it, and was made for this version.
    let describe = |raw| unsafe { Physical::new(&instance.raw, API_VERSION, raw) };
    let mut all = listed.into_iter().map(describe).collect::<Result<Vec<_>>>()?;
    if let Some(wanted) = &options.adapter {
        let names: Vec<_> = all.iter().map(Physical::name).collect();
        ensure!(
            names.contains(wanted),
            NoDevice,
            "Vulkan has no adapter {wanted:?}; choose among {names:?}"
        );
        all.retain(|it| it.name() == *wanted);
    }
    // The standard sort would add 10 KB to every program, for a handful of GPUs.
    let (mut ranked, rank) = (Vec::new(), |it: &Physical| options.power.rank(it.kind()));
    for next in all {
        ranked.insert(ranked.partition_point(|it| rank(it) <= rank(&next)), next);
    }
    Ok(ranked)
}

fn require(physical: &Physical, features: &Features) -> Result<()> {
    ensure!(
        physical.api_version >= vk::API_VERSION_1_1
            && features.core.robust_buffer_access == vk::TRUE
            && features.core.independent_blend == vk::TRUE,
        NoDevice,
        "upright needs Vulkan 1.1 with robustBufferAccess and independentBlend; use the gl backend"
    );
    ensure!(
        features.has_comparison_samplers(),
        NoDevice,
        "upright needs mutableComparisonSamplers; use the gl backend"
    );
    Ok(())
}

/// All that upright can use of what a GPU offers, if that is enough.
fn negotiate(instance: &Instance, physical: &Physical) -> Result<(Extensions, Features)> {
    let (mut extensions, offered) = (Extensions::default(), &physical.extensions);
    extensions.add(&[khr::portability_subset::NAME, ext::load_store_op_none::NAME], offered);
    extensions.add(&[ext::line_rasterization::NAME], offered);
    if !extensions.has(ext::line_rasterization::NAME) {
        extensions.add(&[khr::line_rasterization::NAME], offered);
    }
    if Workarounds::of(physical).prefers_dynamic_state {
        extensions
            .add(&[ext::extended_dynamic_state::NAME, ext::extended_dynamic_state3::NAME], offered);
    }
    if instance.extensions.has(khr::surface::NAME) {
        extensions.add(&[khr::swapchain::NAME], offered);
    }
    if physical.api_version < vk::API_VERSION_1_2 {
        extensions.add(&PROMOTED, offered);
    }
    let features = match physical.api_version >= vk::API_VERSION_1_1 {
        true => Features::offered(&instance.raw, physical, &extensions),
        false => Features::default(),
    };
    require(physical, &features).map(|()| (extensions, features))
}

/// A family that draws, dispatches and, if there is a window, shows it.
fn queue_family(instance: &Instance, physical: &Physical, options: &Options) -> Result<u32> {
    let refusal = |task| error!(NoDevice, "it cannot {task}; use the gl backend");
    let mut families = physical.usable_families();
    let Some(window) = options.window.as_deref() else {
        return families.next().ok_or_else(|| refusal("draw"));
    };
    let surface = platform::create_surface(instance, window)?;
    let found = families.find_map(|family| {
        let shows = platform::can_present(instance, physical.raw, family, surface);
        shows.map(|shows| shows.then_some(family)).transpose()
    });
    // SAFETY: it was made above and has no swapchain.
    unsafe { instance.surfaces.destroy_surface(surface, None) };
    found.unwrap_or_else(|| Err(refusal("draw to this window")))
}

/// Makes a device on one of the instance's [`candidates`].
pub(crate) fn open(instance: Rc<Instance>, physical: Physical, options: &Options) -> Result<Gpu> {
    let (extensions, features) = negotiate(&instance, &physical)?;
    let family = queue_family(&instance, &physical, options)?;
    let names = extensions.pointers();
    let queues =
        [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let made = features.with_chain(&physical, &extensions, |chain| {
        let info = vk::DeviceCreateInfo::default()
            .queue_create_infos(&queues)
            .enabled_extension_names(&names)
            .push_next(chain);
        // SAFETY: every feature and extension is offered, and all that `info` points to is alive.
        unsafe { instance.raw.create_device(physical.raw, &info, None) }
    });
    let device = Device { raw: made.map_err(|code| failure(code, "make a device"))?, owned: true };
    // SAFETY: the device was made with this queue.
    let queue = unsafe { device.get_device_queue(family, 0) };
    assemble(instance, physical, device, (family, queue), features, &extensions)
}

/// Wraps a host's device.
///
/// # Safety
/// The handles belong together, were made as `enabled` and `features` say, and outlive the result.
pub(crate) unsafe fn adopt(
    handles: Handles,
    enabled: &Enabled<'_>,
    features: Features,
    options: &Options,
) -> Result<Gpu> {
    let Handles { entry, instance, physical_device, device, queue_family, queue } = handles;
    // SAFETY: the caller's promise.
    let physical = unsafe { Physical::new(&instance, enabled.api_version, physical_device) }?;
    require(&physical, &features)?;
    ensure!(
        physical.usable_families().any(|family| family == queue_family),
        NoDevice,
        "queue family {queue_family} lacks graphics or compute; give a queue that has both"
    );
    let extensions = || Extensions(enabled.extensions.to_vec());
    let mut instance = Instance::borrowed(entry, instance, extensions());
    instance.collect_messages(options.debug)?;
    let device = Device { raw: device, owned: false };
    assemble(Rc::new(instance), physical, device, (queue_family, queue), features, &extensions())
}

/// On failure the arguments drop last to first, so the device goes before its instance.
fn assemble(
    instance: Rc<Instance>,
    physical: Physical,
    device: Device,
    (family, queue): (u32, vk::Queue),
    features: Features,
    extensions: &Extensions,
) -> Result<Gpu> {
    let is_1_2 = physical.api_version >= vk::API_VERSION_1_2;
    let create_render_pass2 = if is_1_2 {
        Some(device.fp_v1_2().create_render_pass2)
    } else {
        let api = || khr::create_renderpass2::Device::new(&instance.raw, &device);
        extensions.has(khr::depth_stencil_resolve::NAME).then(|| api().fp().create_render_pass2_khr)
    };
    let workarounds = Workarounds::of(&physical);
    let heaps = Heaps::new(&instance.raw, &device, &physical);
    Ok(Gpu {
        formats: Formats::new(&instance.raw, &physical, &features)?,
        tiles: heaps.has_lazy_memory(),
        heaps: RefCell::new(heaps),
        dynamic_state: DynamicState::new(&instance.raw, &device, &features, &workarounds),
        workarounds,
        swapchains: (extensions.has(khr::swapchain::NAME))
            .then(|| khr::swapchain::Device::new(&instance.raw, &device)),
        labels: instance.debug.as_ref().map(|_| Labels::new(&instance.raw, &device)),
        create_render_pass2,
        has_format_lists: is_1_2 || extensions.has(khr::image_format_list::NAME),
        has_store_op_none: physical.api_version >= vk::API_VERSION_1_3
            || extensions.has(ext::load_store_op_none::NAME),
        health: Default::default(),
        device,
        instance,
        physical,
        queue,
        family,
        features,
    })
}
