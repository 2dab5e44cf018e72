//! The Vulkan instance, with its layers and extensions.
//!
//! Each device shares it through an `Rc`, so it is destroyed after them and their surfaces.

use crate::device::debug::Debug;
use crate::device::error::failure;
use ash::prelude::VkResult;
use ash::{ext, khr, vk};
use raw_window_handle::RawDisplayHandle;
use std::ffi::{CStr, c_char};
use upright_core::backend::Options;
use upright_core::{Result, ensure, error};

const VALIDATION: &CStr = c"VK_LAYER_KHRONOS_validation";
/// The newest version whose features are used.
pub(crate) const API_VERSION: u32 = vk::API_VERSION_1_3;

/// All are enabled where they exist, so that a headless device can be given a window later.
const SURFACES: [&CStr; 7] = [
    khr::surface::NAME,
    ext::swapchain_colorspace::NAME,
    khr::xlib_surface::NAME,
    khr::xcb_surface::NAME,
    khr::win32_surface::NAME,
    khr::android_surface::NAME,
    ext::metal_surface::NAME,
];

pub(crate) fn offers(offered: &[vk::ExtensionProperties], name: &CStr) -> bool {
    offered.iter().any(|offer| offer.extension_name_as_c_str() == Ok(name))
}

/// The names of some extensions.
#[derive(Default)]
pub(crate) struct Extensions(pub Vec<&'static CStr>);

impl Extensions {
    /// Enables those of `wanted` that are `offered`.
    pub fn add(&mut self, wanted: &[&'static CStr], offered: &[vk::ExtensionProperties]) {
        self.0.extend(wanted.iter().filter(|name| offers(offered, name)));
    }

    pub fn has(&self, name: &CStr) -> bool {
        self.0.contains(&name)
    }

    pub fn pointers(&self) -> Vec<*const c_char> {
        self.0.iter().map(|name| name.as_ptr()).collect()
    }
}

pub(crate) struct Instance {
    pub entry: ash::Entry,
    pub raw: ash::Instance,
    pub extensions: Extensions,
    /// Callable only if `extensions` has `VK_KHR_surface`.
    pub surfaces: khr::surface::Instance,
    pub debug: Option<Debug>,
    pub validated: bool,
    /// Whether dropping this destroys the instance.
    pub owned: bool,
}

impl Instance {
    /// Wraps an instance that the host destroys.
    pub fn borrowed(entry: ash::Entry, raw: ash::Instance, extensions: Extensions) -> Self {
        let surfaces = khr::surface::Instance::new(&entry, &raw);
        Self { entry, raw, extensions, surfaces, debug: None, validated: false, owned: false }
    }

    /// # Safety
    /// The entry's functions are those of a Vulkan implementation.
    pub unsafe fn new(entry: ash::Entry, options: &Options) -> Result<Self> {
        // SAFETY: the caller's promise.
        let version = unsafe { entry.try_enumerate_instance_version() };
        ensure!(
            version.is_ok_and(|version| version >= Some(vk::API_VERSION_1_1)),
            NoDevice,
            "the Vulkan loader is older than version 1.1; update the graphics driver"
        );
        // SAFETY: the caller's promise.
        let created = unsafe { create(&entry, options) };
        let (raw, extensions, validated) = created.map_err(|code| match code {
            vk::Result::ERROR_INCOMPATIBLE_DRIVER => {
                error!(NoDevice, "no Vulkan driver is installed; install the one for your GPU")
            }
            code => failure(code, "make an instance"),
        })?;
        let mut instance = Self::borrowed(entry, raw, extensions);
        (instance.owned, instance.validated) = (true, validated);
        instance.collect_messages(options.debug)?;
        Ok(instance)
    }

    pub fn collect_messages(&mut self, debug: bool) -> Result<()> {
        if debug && self.extensions.has(ext::debug_utils::NAME) {
            self.debug = Some(Debug::new(&self.entry, &self.raw)?);
        }
        Ok(())
    }
}

/// With the Wayland extension on, Mesa looks for a compositor, and prints an error on a machine
/// that cannot have one.
fn may_meet_wayland(options: &Options) -> bool {
    let display = options.window.as_ref().and_then(|window| window.display_handle().ok());
    display.is_some_and(|display| matches!(display.as_raw(), RawDisplayHandle::Wayland(_)))
        || ["XDG_RUNTIME_DIR", "WAYLAND_DISPLAY"]
            .iter()
            .any(|name| std::env::var_os(name).is_some())
}

/// Also returns the enabled extensions, and whether validation is on.
unsafe fn create(
    entry: &ash::Entry,
    options: &Options,
) -> VkResult<(ash::Instance, Extensions, bool)> {
    let debug = options.debug;
    // SAFETY: the entry is valid, by the promise of `Instance::new`'s caller.
    let offered = |layer| unsafe { entry.enumerate_instance_extension_properties(layer) };
    let mut extensions = Extensions::default();
    let mut all = offered(None)?;
    // SAFETY: as above.
    let layers = || unsafe { entry.enumerate_instance_layer_properties() };
    let validated =
        debug && layers()?.iter().any(|layer| layer.layer_name_as_c_str() == Ok(VALIDATION));
    if validated {
        all.extend(offered(Some(VALIDATION))?);
    }
    extensions.add(&SURFACES, &all);
    if may_meet_wayland(options) {
        extensions.add(&[khr::wayland_surface::NAME], &all);
    }
    extensions.add(&[khr::portability_enumeration::NAME], &all);
    if debug {
        extensions.add(&[ext::debug_utils::NAME], &all);
    }
    // A loader that is older than this extension refuses it, and the layer does not need it on.
    let has_settings = validated && offers(&all, ext::layer_settings::NAME);
    if validated && !has_settings {
        extensions.add(&[ext::validation_features::NAME], &all);
    }

    let application =
        vk::ApplicationInfo::default().engine_name(c"upright").api_version(API_VERSION);
    let (layers, names) = ([VALIDATION.as_ptr()], extensions.pointers());
    let mut info = vk::InstanceCreateInfo::default()
        .application_info(&application)
        .enabled_layer_names(&layers[..usize::from(validated)])
        .enabled_extension_names(&names);
    if extensions.has(khr::portability_enumeration::NAME) {
        info.flags = vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    let on = vk::TRUE;
    let switches = [c"validate_sync", c"syncval_shader_accesses_heuristic"].map(|name| {
        let setting = vk::LayerSettingEXT::default().layer_name(VALIDATION).setting_name(name);
        let (ty, p_values) = (vk::LayerSettingTypeEXT::BOOL32, (&raw const on).cast());
        vk::LayerSettingEXT { ty, value_count: 1, p_values, ..setting }
    });
    let mut settings = vk::LayerSettingsCreateInfoEXT::default().settings(&switches);
    let mut features = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    if has_settings {
        info = info.push_next(&mut settings);
    } else if extensions.has(ext::validation_features::NAME) {
        info = info.push_next(&mut features);
    }
    // SAFETY: every layer and extension is offered, and all that `info` points to is alive.
    let instance = unsafe { entry.create_instance(&info, None) }?;
    Ok((instance, extensions, validated))
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.debug = None;
        if self.owned {
            // SAFETY: each device holds this instance until it is destroyed, with its surfaces.
            unsafe { self.raw.destroy_instance(None) };
        }
    }
}
