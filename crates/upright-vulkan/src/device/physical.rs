//! What a GPU says of itself, asked once, before any device is made on it.

use crate::convert;
use crate::device::error::failure;
use crate::device::instance::offers;
use ash::{khr, vk};
use upright_core::{AdapterKind, DepthResolveMode, Result};

pub(crate) struct Physical {
    pub raw: vk::PhysicalDevice,
    pub properties: vk::PhysicalDeviceProperties,
    /// The lower of the instance's version and the GPU's.
    pub api_version: u32,
    pub extensions: Vec<vk::ExtensionProperties>,
    pub families: Vec<vk::QueueFamilyProperties>,
    /// Zero if the driver does not tell.
    pub driver: vk::DriverId,
    pub largest_allocation: u64,
    pub most_views: u32,
    /// Those that work together with the resolve of stencil.
    pub depth_resolve_modes: Vec<DepthResolveMode>,
}

impl Physical {
    /// # Safety
    /// `raw` is of this instance, which was made for `instance_version`.
    pub unsafe fn new(
        instance: &ash::Instance,
        instance_version: u32,
        raw: vk::PhysicalDevice,
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let (properties, extensions, families) = unsafe {
            (
                instance.get_physical_device_properties(raw),
                instance.enumerate_device_extension_properties(raw),
                instance.get_physical_device_queue_family_properties(raw),
            )
        };
        let extensions = extensions.map_err(|code| failure(code, "list its extensions"))?;
        let api_version = instance_version.min(properties.api_version);
        let has = |name| api_version >= vk::API_VERSION_1_2 || offers(&extensions, name);

        let mut memory = vk::PhysicalDeviceMaintenance3Properties::default();
        let mut views = vk::PhysicalDeviceMultiviewProperties::default();
        let mut driver = vk::PhysicalDeviceDriverProperties::default();
        let mut resolve = vk::PhysicalDeviceDepthStencilResolveProperties::default();
        let mut query =
            vk::PhysicalDeviceProperties2::default().push_next(&mut memory).push_next(&mut views);
        if has(khr::driver_properties::NAME) {
            query = query.push_next(&mut driver);
        }
        if has(khr::depth_stencil_resolve::NAME) {
            query = query.push_next(&mut resolve);
        }
        if api_version >= vk::API_VERSION_1_1 {
            // SAFETY: the GPU has the version or the extension of each structure in the chain.
            unsafe { instance.get_physical_device_properties2(raw, &mut query) };
        }
        // Stencil always resolves by sample 0, so any other mode must be allowed to differ from it.
        let is_native = |&mode: &DepthResolveMode| {
            resolve.supported_depth_resolve_modes.contains(convert::resolve_mode(mode))
                && (mode == DepthResolveMode::Sample0 || resolve.independent_resolve == vk::TRUE)
        };
        let modes = [DepthResolveMode::Min, DepthResolveMode::Max, DepthResolveMode::Sample0];
        Ok(Self {
            raw,
            properties,
            api_version,
            extensions,
            families,
            driver: driver.driver_id,
            largest_allocation: memory.max_memory_allocation_size,
            // Without the feature there may be no count. Views are then drawn one by one.
            most_views: views.max_multiview_view_count.max(6),
            depth_resolve_modes: modes.into_iter().filter(is_native).collect(),
        })
    }

    pub fn name(&self) -> String {
        self.properties.device_name_as_c_str().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn kind(&self) -> AdapterKind {
        match self.properties.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => AdapterKind::Discrete,
            vk::PhysicalDeviceType::INTEGRATED_GPU => AdapterKind::Integrated,
            vk::PhysicalDeviceType::CPU => AdapterKind::Software,
            _ => AdapterKind::Other,
        }
    }

    /// The queue families that both draw and dispatch.
    pub fn usable_families(&self) -> impl Iterator<Item = u32> {
        let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
        let families = (0..).zip(&self.families);
        families.filter(move |(_, it)| it.queue_flags.contains(needed)).map(|(index, _)| index)
    }

    pub fn timestamp_bits(&self, family: u32) -> u32 {
        self.families[family as usize].timestamp_valid_bits
    }
}
