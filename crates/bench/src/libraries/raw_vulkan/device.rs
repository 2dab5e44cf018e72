//! The Vulkan device, which lasts as long as the process, and the owner of a scene's objects.

use crate::player::Result;
use crate::wgsl::Form;
use ash::vk::{self, Handle, MemoryPropertyFlags as Memory, ObjectType};
use std::cell::{Cell, RefCell};

pub struct RawVulkan {
    pub name: String,
    pub device: ash::Device,
    pub queue: vk::Queue,
    pub family: u32,
    pub limits: vk::PhysicalDeviceLimits,
    /// How per-draw uniforms are passed.
    pub form: Form,
    memory: vk::PhysicalDeviceMemoryProperties,
    _loader: ash::Entry,
}

impl RawVulkan {
    pub fn open(form: Form) -> Result<Self> {
        // SAFETY: the system's loader is trusted, and each call gets this device's live handles.
        unsafe {
            let loader = ash::Entry::load()?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_1);
            let info = vk::InstanceCreateInfo::default().application_info(&application);
            let instance = loader.create_instance(&info, None)?;
            let rank = |&gpu: &_| match instance.get_physical_device_properties(gpu).device_type {
                vk::PhysicalDeviceType::DISCRETE_GPU => 0,
                vk::PhysicalDeviceType::CPU => 2,
                _ => 1,
            };
            let gpus = instance.enumerate_physical_devices()?;
            let gpu = gpus.into_iter().min_by_key(rank).ok_or("Vulkan has no device")?;
            let properties = instance.get_physical_device_properties(gpu);
            let families = instance.get_physical_device_queue_family_properties(gpu);
            let draws =
                |f: &vk::QueueFamilyProperties| f.queue_flags.contains(vk::QueueFlags::GRAPHICS);
            let family = families.iter().position(draws).ok_or("no queue draws")? as u32;
            let queue = vk::DeviceQueueCreateInfo::default().queue_family_index(family);
            let queues = [queue.queue_priorities(&[1.0])];
            let features = vk::PhysicalDeviceFeatures::default()
                .robust_buffer_access(true)
                .multi_draw_indirect(true)
                .draw_indirect_first_instance(true);
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(gpu, &info.enabled_features(&features), None)?;
            Ok(Self {
                name: properties.device_name_as_c_str()?.to_string_lossy().into(),
                queue: device.get_device_queue(family, 0),
                device,
                family,
                limits: properties.limits,
                form,
                memory: instance.get_physical_device_memory_properties(gpu),
                _loader: loader,
            })
        }
    }
}

/// A buffer in coherent, mapped memory.
pub struct Mapped {
    pub buffer: vk::Buffer,
    pub bytes: *mut u8,
    pub size: usize,
}

impl Mapped {
    /// # Safety
    /// The GPU is not using those bytes.
    #[inline]
    pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset + bytes.len() <= self.size);
        // SAFETY: the range is mapped, and the caller has it alone.
        unsafe { self.bytes.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
    }
}

/// Destroys what it was given to keep, once the device is idle.
pub struct Owner<'a> {
    pub gpu: &'a RawVulkan,
    pub allocated: Cell<u64>,
    objects: RefCell<Vec<(ObjectType, u64)>>,
}

impl<'a> Owner<'a> {
    pub fn new(gpu: &'a RawVulkan) -> Self {
        Self { gpu, allocated: Cell::new(0), objects: RefCell::default() }
    }

    pub fn keep<T: Handle + Copy>(&self, made: ash::prelude::VkResult<T>) -> Result<T> {
        self.objects.borrow_mut().push((T::TYPE, made?.as_raw()));
        Ok(made?)
    }

    /// Memory with the first of these flags that the device has.
    pub fn allocate(
        &self,
        needs: vk::MemoryRequirements,
        flags: &[Memory],
    ) -> Result<vk::DeviceMemory> {
        let find = |&flags: &Memory| {
            (0..).zip(self.gpu.memory.memory_types_as_slice()).find(|(index, kind)| {
                needs.memory_type_bits >> index & 1 == 1 && kind.property_flags.contains(flags)
            })
        };
        let (index, _) = flags.iter().find_map(find).ok_or("no memory type suits")?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size);
        self.allocated.set(self.allocated.get() + needs.size);
        // SAFETY: the memory type is this device's.
        self.keep(unsafe { self.gpu.device.allocate_memory(&info.memory_type_index(index), None) })
    }

    pub fn mapped(
        &self,
        size: usize,
        usage: vk::BufferUsageFlags,
        preferred: Memory,
    ) -> Result<Mapped> {
        let (device, visible) = (&self.gpu.device, Memory::HOST_VISIBLE | Memory::HOST_COHERENT);
        let info = vk::BufferCreateInfo::default().size(size.max(1) as u64).usage(usage);
        // SAFETY: the memory is new, and made to suit the buffer.
        unsafe {
            let buffer = self.keep(device.create_buffer(&info, None))?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let memory = self.allocate(needs, &[visible | preferred, visible])?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let bytes = device.map_memory(memory, 0, needs.size, Default::default())?.cast();
            Ok(Mapped { buffer, bytes, size })
        }
    }
}

impl Drop for Owner<'_> {
    fn drop(&mut self) {
        let device = &self.gpu.device;
        macro_rules! destroy {
            ($($kind:ident $call:ident,)+) => {
                for (kind, raw) in self.objects.take().into_iter().rev() {
                    match kind {
                        $(ObjectType::$kind => device.$call(Handle::from_raw(raw), None),)+
                        _ => unreachable!("no {kind:?} is kept"),
                    }
                }
            };
        }
        // SAFETY: the device is idle, or lost, and these objects are this scene's alone.
        unsafe {
            _ = device.device_wait_idle();
            destroy! {
                BUFFER destroy_buffer,
                COMMAND_POOL destroy_command_pool,
                DESCRIPTOR_POOL destroy_descriptor_pool,
                DESCRIPTOR_SET_LAYOUT destroy_descriptor_set_layout,
                DEVICE_MEMORY free_memory,
                FENCE destroy_fence,
                FRAMEBUFFER destroy_framebuffer,
                IMAGE destroy_image,
                IMAGE_VIEW destroy_image_view,
                PIPELINE destroy_pipeline,
                PIPELINE_LAYOUT destroy_pipeline_layout,
                QUERY_POOL destroy_query_pool,
                RENDER_PASS destroy_render_pass,
                SAMPLER destroy_sampler,
                SHADER_MODULE destroy_shader_module,
            }
        }
    }
}
