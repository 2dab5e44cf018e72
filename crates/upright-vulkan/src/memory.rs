//! Device memory, from gpu-allocator.

use crate::gpu::{Gpu, failure};
use ash::prelude::VkResult;
use ash::vk::{self, Handle, MemoryPropertyFlags as Flags};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationError, AllocationSizes, AllocatorDebugSettings, MemoryLocation};
use rustc_hash::FxHashMap;
use upright_core::{Result, error};

const MIB: u64 = 1 << 20;
/// Resources above this share large blocks, so that a small program reserves little and a
/// screen-sized target still needs no call to the driver's slow allocator.
const SMALL_BYTES: u64 = 2 * MIB;
/// The most that freed resources keep back for their successors.
const SPARE_BYTES: u64 = 256 * MIB;

/// Who reads and writes a piece of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Image,
    /// A transient attachment.
    Lazy(vk::Image),
    Buffer,
    /// Written by the CPU, and never read by it: staging and per-draw uniforms.
    Upload,
    Readback,
}

/// What decides whether one resource can take over another's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Need {
    size: u64,
    alignment: u64,
    types: u32,
    linear: bool,
}

pub(crate) struct Memory {
    allocation: Allocation,
    need: Need,
    purpose: Purpose,
}

impl Memory {
    fn raw(&self) -> vk::DeviceMemory {
        // SAFETY: only the allocator ever frees or maps it.
        unsafe { self.allocation.memory() }
    }

    /// Coherent, so it needs no flush. Null unless it is for uploads or readbacks.
    pub fn mapped(&self) -> *mut u8 {
        self.allocation.mapped_ptr().map_or(std::ptr::null_mut(), |start| start.as_ptr().cast())
    }
}

pub(crate) struct Heaps {
    /// For small and for large resources.
    allocators: [Allocator; 2],
    /// Whether the CPU reaches only a little of the GPU's memory, which large uploads would fill.
    has_small_window: bool,
    lazy_types: u32,
    lazy_bytes: u64,
    lazy_count: usize,
    resource_bytes: u64,
    /// Freed since the last submission, and before it. Without this, targets that are remade
    /// each frame would empty their blocks, which the allocator then gives back at once.
    spares: [FxHashMap<Need, Vec<Allocation>>; 2],
    spare_bytes: u64,
}

impl Heaps {
    pub fn new(
        instance: &ash::Instance,
        device: &ash::Device,
        physical_device: vk::PhysicalDevice,
    ) -> Result<Self> {
        let allocator = |first: u64, largest: u64| {
            let mut debug_settings = AllocatorDebugSettings::default();
            debug_settings.log_leaks_on_shutdown = false;
            Allocator::new(&AllocatorCreateDesc {
                instance: instance.clone(),
                device: device.clone(),
                physical_device,
                debug_settings,
                buffer_device_address: false,
                allocation_sizes: AllocationSizes::new(first * MIB, first * MIB)
                    .with_max_device_memblock_size(largest * MIB)
                    .with_max_host_memblock_size(largest * MIB),
            })
            .map_err(|_| error!(NoDevice, "the Vulkan physical device is null"))
        };
        // SAFETY: the physical device is the instance's.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical_device) };
        let (mut lazy_types, mut has_small_window) = (0, false);
        for (index, kind) in memory.memory_types_as_slice().iter().enumerate() {
            let lazy = kind.property_flags.contains(Flags::LAZILY_ALLOCATED);
            lazy_types |= u32::from(lazy) << index;
            has_small_window |=
                kind.property_flags.contains(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE)
                    && memory.memory_heaps[kind.heap_index as usize].size < 2048 * MIB;
        }
        Ok(Self {
            allocators: [allocator(4, 64)?, allocator(64, 256)?],
            has_small_window,
            lazy_types,
            lazy_bytes: 0,
            lazy_count: 0,
            resource_bytes: 0,
            spares: Default::default(),
            spare_bytes: 0,
        })
    }

    pub fn has_lazy_memory(&self) -> bool {
        self.lazy_types != 0
    }

    /// The bytes of live images and buffers, without staging.
    pub fn allocated_bytes(&self) -> u64 {
        self.resource_bytes
    }

    pub fn reserved_bytes(&self) -> u64 {
        self.allocators.iter().map(Allocator::capacity).sum::<u64>() - self.lazy_bytes
    }

    /// Frees what no resource took over during the last two submissions.
    pub fn age_spares(&mut self) {
        if self.spare_bytes == 0 {
            return;
        }
        for allocation in std::mem::take(&mut self.spares[1]).into_values().flatten() {
            self.spare_bytes -= allocation.size();
            self.release(allocation);
        }
        self.spares.swap(0, 1);
    }

    pub fn free_spares(&mut self) {
        self.age_spares();
        self.age_spares();
    }

    fn allocator(&mut self, size: u64) -> &mut Allocator {
        &mut self.allocators[usize::from(size > SMALL_BYTES)]
    }

    fn release(&mut self, allocation: Allocation) {
        let freed = self.allocator(allocation.size()).free(allocation);
        debug_assert!(freed.is_ok(), "each allocation goes back to its own allocator");
    }

    fn take_spare(&mut self, need: Need) -> Option<Allocation> {
        let spare = self.spares.iter_mut().rev().find_map(|spares| spares.get_mut(&need)?.pop())?;
        self.spare_bytes -= need.size;
        Some(spare)
    }

    fn reserve(&mut self, need: Need, purpose: Purpose) -> Result<Allocation, AllocationError> {
        let Need { size, alignment, types, linear } = need;
        let (location, allocation_scheme) = match purpose {
            Purpose::Lazy(image) => {
                (MemoryLocation::GpuOnly, AllocationScheme::DedicatedImage(image))
            }
            Purpose::Upload if size <= SMALL_BYTES || !self.has_small_window => {
                (MemoryLocation::CpuToGpu, AllocationScheme::GpuAllocatorManaged)
            }
            Purpose::Upload | Purpose::Readback => {
                (MemoryLocation::GpuToCpu, AllocationScheme::GpuAllocatorManaged)
            }
            _ => (MemoryLocation::GpuOnly, AllocationScheme::GpuAllocatorManaged),
        };
        let requirements = vk::MemoryRequirements { size, alignment, memory_type_bits: types };
        let desc =
            AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        self.allocator(size).allocate(&desc)
    }
}

impl Gpu {
    /// Allocates and binds the memory of a new image or buffer, and destroys that on failure.
    ///
    /// # Safety
    /// `object` came from [`Gpu::made`], and nothing has used it.
    pub unsafe fn back<T: Handle>(
        &self,
        object: T,
        asked: vk::MemoryRequirements,
        purpose: Purpose,
        bind: impl FnOnce(vk::DeviceMemory, u64) -> VkResult<()>,
    ) -> Result<Memory> {
        let (error, memory) = match self.allocate(asked, purpose) {
            Ok(memory) => match bind(memory.raw(), memory.allocation.offset()) {
                Ok(()) => return Ok(memory),
                Err(code) => (self.failed(code, "bind memory"), Some(memory)),
            },
            Err(error) => (error, None),
        };
        // SAFETY: the caller's promise.
        unsafe { self.destroy(object) };
        if let Some(memory) = memory {
            self.free(memory);
        }
        Err(error)
    }

    fn allocate(&self, asked: vk::MemoryRequirements, mut purpose: Purpose) -> Result<Memory> {
        let heaps = &mut *self.heaps.borrow_mut();
        let mut types = asked.memory_type_bits & !heaps.lazy_types;
        if let Purpose::Lazy(_) = purpose {
            // Each takes one of the driver's few allocations; half are left for blocks.
            let room = self.limits.max_memory_allocation_count as usize / 2;
            match asked.memory_type_bits & heaps.lazy_types {
                lazy if lazy != 0 && heaps.lazy_count < room => types = lazy,
                _ => purpose = Purpose::Image,
            }
        }
        let linear = !matches!(purpose, Purpose::Image | Purpose::Lazy(_));
        let need = Need { size: asked.size, alignment: asked.alignment, types, linear };
        let resource = matches!(purpose, Purpose::Image | Purpose::Buffer);
        let spare = if resource { heaps.take_spare(need) } else { None };
        let mut result = spare.map_or_else(|| heaps.reserve(need, purpose), Ok);
        if result.is_err() && heaps.spare_bytes > 0 {
            heaps.free_spares();
            result = heaps.reserve(need, purpose);
        }
        let allocation = result.map_err(|_| {
            let attempt = format!("allocate {} bytes", need.size);
            failure(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, &attempt)
        })?;
        if resource {
            heaps.resource_bytes += need.size;
        } else if let Purpose::Lazy(_) = purpose {
            heaps.lazy_bytes += need.size;
            heaps.lazy_count += 1;
        }
        Ok(Memory { allocation, need, purpose })
    }

    /// Frees memory whose image or buffer has been destroyed.
    pub fn free(&self, Memory { allocation, need, purpose }: Memory) {
        let heaps = &mut *self.heaps.borrow_mut();
        match purpose {
            Purpose::Image | Purpose::Buffer => {
                heaps.resource_bytes -= need.size;
                if heaps.spare_bytes + need.size <= SPARE_BYTES {
                    heaps.spare_bytes += need.size;
                    return heaps.spares[0].entry(need).or_default().push(allocation);
                }
            }
            Purpose::Lazy(_) => {
                heaps.lazy_bytes -= need.size;
                heaps.lazy_count -= 1;
            }
            Purpose::Upload | Purpose::Readback => {}
        }
        heaps.release(allocation);
    }

    /// The bytes that really back a piece of memory.
    pub fn committed_bytes(&self, memory: &Memory) -> u64 {
        match memory.purpose {
            // SAFETY: it is a whole allocation of a lazily allocated type.
            Purpose::Lazy(_) => unsafe { self.device.get_device_memory_commitment(memory.raw()) },
            _ => memory.need.size,
        }
    }
}
