//! Device memory for images and buffers.
//!
//! All of it comes from gpu-allocator. Small resources share blocks of it, and the memory of a
//! larger one waits in a pool for a successor of the same size. Without that, targets that are
//! remade each frame would empty gpu-allocator's blocks, which it gives back to the driver at once.

use crate::device::blocks::{BLOCK_BYTES, Blocks, LEAST_UNIT, PIECE_BYTES, Piece};
use crate::device::error::failure;
use crate::device::physical::Physical;
use ash::vk::{self, MemoryPropertyFlags as Flags};
use gpu_allocator::vulkan::{
    Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc,
};
use gpu_allocator::{AllocationSizes, AllocatorDebugSettings, MemoryLocation};
use upright_core::{Pool, Result, Trim};

const MIB: u64 = 1 << 20;
/// Requests above this go to the allocator with large blocks, so that a small program reserves
/// little and a screen-sized target still needs no call to the driver's slow allocator.
const SMALL_BYTES: u64 = 2 * MIB;
/// The most that freed resources keep back, whether or not frames are ending.
const IDLE_BYTES: u64 = 256 * MIB;

/// Who reads and writes a piece of memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Image,
    /// An image whose memory no other may use, before or after it.
    Isolated(vk::Image),
    /// A transient attachment.
    Lazy(vk::Image),
    Buffer,
    /// Written by the CPU, and never read by it: staging and per-draw uniforms.
    Upload,
    Readback,
}

/// What decides whether one resource can take over another's memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Request {
    size: u64,
    alignment: u64,
    types: u32,
    linear: bool,
    location: MemoryLocation,
}

/// Where a resource is bound.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    pub memory: vk::DeviceMemory,
    pub offset: u64,
    /// Coherent, so it needs no flush. Only to be used for uploads and readbacks.
    pub mapped: *mut u8,
}

impl Place {
    fn within(allocation: &Allocation, offset: u64) -> Self {
        let start = allocation.mapped_ptr().map(|start| start.as_ptr().cast::<u8>());
        Self {
            // SAFETY: only the allocator ever frees or maps it.
            memory: unsafe { allocation.memory() },
            offset: allocation.offset() + offset,
            mapped: start.map_or(std::ptr::null_mut(), |it| it.wrapping_add(offset as usize)),
        }
    }
}

enum Source {
    Whole(Allocation),
    Shared(Piece),
}

/// The memory of one image or buffer.
pub(crate) struct Memory {
    pub place: Place,
    source: Source,
    request: Request,
    purpose: Purpose,
}

impl Memory {
    /// The bytes that really back it.
    pub fn committed_bytes(&self, device: &ash::Device) -> u64 {
        match self.purpose {
            // SAFETY: it is a whole allocation of a lazily allocated type.
            Purpose::Lazy(_) => unsafe { device.get_device_memory_commitment(self.place.memory) },
            _ => self.request.size,
        }
    }
}

/// One of gpu-allocator's allocators. It would keep its last block for good, however large, so it
/// is made when it is needed and dropped when it is empty.
struct Arena {
    desc: AllocatorCreateDesc,
    allocator: Option<Allocator>,
    allocations: usize,
}

/// For small and for large requests.
struct Arenas([Arena; 2]);

impl Arenas {
    fn of_size(&mut self, size: u64) -> &mut Arena {
        &mut self.0[usize::from(size > SMALL_BYTES)]
    }

    fn allocate(&mut self, request: Request, scheme: AllocationScheme) -> Result<Allocation> {
        let Request { size, alignment, types, linear, location } = request;
        let requirements = vk::MemoryRequirements { size, alignment, memory_type_bits: types };
        let desc = AllocationCreateDesc {
            name: "",
            requirements,
            location,
            linear,
            allocation_scheme: scheme,
        };
        let refusal =
            |_| failure(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY, &format!("allocate {size} bytes"));
        let arena = self.of_size(size);
        let allocator = match &mut arena.allocator {
            Some(allocator) => allocator,
            none => none.insert(Allocator::new(&arena.desc).map_err(refusal)?),
        };
        allocator.allocate(&desc).map_err(refusal).inspect(|_| arena.allocations += 1)
    }

    fn free(&mut self, allocation: Allocation) {
        let arena = self.of_size(allocation.size());
        arena.allocations -= 1;
        let freed = arena.allocator.as_mut().is_some_and(|it| it.free(allocation).is_ok());
        debug_assert!(freed, "each allocation goes back to its own allocator");
    }

    fn drop_empty(&mut self) {
        for arena in &mut self.0 {
            arena.allocator.take_if(|_| arena.allocations == 0);
        }
    }
}

pub(crate) struct Heaps {
    arenas: Arenas,
    /// By the request that their own memory came from.
    blocks: Blocks<Request>,
    idle: Pool<Request, Allocation>,
    idle_bytes: u64,
    /// Whether the CPU reaches only a little of the GPU's memory, which large uploads would fill.
    has_small_window: bool,
    lazy_types: u32,
    lazy_bytes: u64,
    /// How many more lazy images there may be. Each takes one of the driver's few allocations.
    lazy_room: u32,
    resource_bytes: u64,
}

impl Heaps {
    pub fn new(instance: &ash::Instance, device: &ash::Device, physical: &Physical) -> Self {
        let arena = |first: u64, largest: u64| {
            let mut debug_settings = AllocatorDebugSettings::default();
            debug_settings.log_leaks_on_shutdown = false;
            let desc = AllocatorCreateDesc {
                instance: instance.clone(),
                device: device.clone(),
                physical_device: physical.raw,
                debug_settings,
                buffer_device_address: false,
                allocation_sizes: AllocationSizes::new(first * MIB, first * MIB)
                    .with_max_device_memblock_size(largest * MIB)
                    .with_max_host_memblock_size(largest * MIB),
            };
            Arena { desc, allocator: None, allocations: 0 }
        };
        // SAFETY: the physical device is the instance's.
        let memory = unsafe { instance.get_physical_device_memory_properties(physical.raw) };
        let (mut lazy_types, mut has_small_window) = (0, false);
        for (index, kind) in memory.memory_types_as_slice().iter().enumerate() {
            let lazy = kind.property_flags.contains(Flags::LAZILY_ALLOCATED);
            lazy_types |= u32::from(lazy) << index;
            has_small_window |=
                kind.property_flags.contains(Flags::DEVICE_LOCAL | Flags::HOST_VISIBLE)
                    && memory.memory_heaps[kind.heap_index as usize].size < 2048 * MIB;
        }
        Self {
            arenas: Arenas([arena(4, 64), arena(64, 256)]),
            blocks: Blocks::new(),
            idle: Pool::new(2, IDLE_BYTES),
            idle_bytes: 0,
            has_small_window,
            lazy_types,
            lazy_bytes: 0,
            lazy_room: physical.properties.limits.max_memory_allocation_count / 2,
            resource_bytes: 0,
        }
    }

    pub fn has_lazy_memory(&self) -> bool {
        self.lazy_types != 0
    }

    /// The bytes of live images and buffers, without staging.
    pub fn allocated_bytes(&self) -> u64 {
        self.resource_bytes
    }

    pub fn reserved_bytes(&self) -> u64 {
        let allocators = self.arenas.0.iter().filter_map(|arena| arena.allocator.as_ref());
        allocators.map(Allocator::capacity).sum::<u64>() - self.lazy_bytes
    }

    pub fn allocate(
        &mut self,
        asked: vk::MemoryRequirements,
        mut purpose: Purpose,
    ) -> Result<Memory> {
        let mut types = asked.memory_type_bits & !self.lazy_types;
        if let Purpose::Lazy(_) = purpose {
            match asked.memory_type_bits & self.lazy_types {
                lazy if lazy != 0 && self.lazy_room > 0 => types = lazy,
                _ => purpose = Purpose::Image,
            }
        }
        let location = match purpose {
            Purpose::Upload if asked.size <= SMALL_BYTES || !self.has_small_window => {
                MemoryLocation::CpuToGpu
            }
            Purpose::Upload | Purpose::Readback => MemoryLocation::GpuToCpu,
            _ => MemoryLocation::GpuOnly,
        };
        let linear = !matches!(purpose, Purpose::Image | Purpose::Isolated(_) | Purpose::Lazy(_));
        let request =
            Request { size: asked.size, alignment: asked.alignment, types, linear, location };
        let (place, source) = match purpose {
            Purpose::Isolated(image) | Purpose::Lazy(image) => {
                whole(self.reserve(request, AllocationScheme::DedicatedImage(image))?)
            }
            _ if asked.size.max(asked.alignment) <= PIECE_BYTES => self.share(request)?,
            _ => match self.idle.take(&request) {
                Some(allocation) => {
                    self.idle_bytes -= allocation.size();
                    whole(allocation)
                }
                None => whole(self.reserve(request, AllocationScheme::GpuAllocatorManaged)?),
            },
        };
        match purpose {
            Purpose::Image | Purpose::Isolated(_) | Purpose::Buffer => {
                self.resource_bytes += request.size
            }
            Purpose::Lazy(_) => {
                self.lazy_bytes += request.size;
                self.lazy_room -= 1;
            }
            Purpose::Upload | Purpose::Readback => {}
        }
        Ok(Memory { place, source, request, purpose })
    }

    fn share(&mut self, request: Request) -> Result<(Place, Source)> {
        let unit = request.alignment.max(LEAST_UNIT);
        let class = Request { size: BLOCK_BYTES, alignment: unit, ..request };
        loop {
            let found = self.blocks.allocate(class, request.size.div_ceil(unit) as u32);
            if let Some((piece, block, first)) = found {
                return Ok((Place::within(block, first * unit), Source::Shared(piece)));
            }
            let block = self.reserve(class, AllocationScheme::GpuAllocatorManaged)?;
            self.blocks.add(class, unit, block);
        }
    }

    /// Asks gpu-allocator, and if it has nothing, again after giving back all that is idle.
    fn reserve(&mut self, request: Request, scheme: AllocationScheme) -> Result<Allocation> {
        self.arenas.allocate(request, scheme).or_else(|_| {
            self.trim(Trim::All);
            self.arenas.allocate(request, scheme)
        })
    }

    /// Frees memory whose image or buffer has been destroyed.
    pub fn free(&mut self, Memory { source, request, purpose, .. }: Memory) {
        // Mapped buffers have pools of their own, which they have already aged out of.
        let mut keep = false;
        match purpose {
            Purpose::Image | Purpose::Buffer => {
                self.resource_bytes -= request.size;
                keep = self.idle_bytes + request.size <= IDLE_BYTES;
            }
            Purpose::Isolated(_) => self.resource_bytes -= request.size,
            Purpose::Lazy(_) => {
                self.lazy_bytes -= request.size;
                self.lazy_room += 1;
            }
            Purpose::Upload | Purpose::Readback => {}
        }
        match source {
            Source::Shared(piece) => self.blocks.free(piece),
            Source::Whole(allocation) if keep => {
                self.idle_bytes += allocation.size();
                self.idle.put(request, allocation, request.size);
            }
            Source::Whole(allocation) => self.arenas.free(allocation),
        }
    }

    pub fn trim(&mut self, trim: Trim) {
        self.blocks.trim(trim, |block| self.arenas.free(block));
        self.idle.trim(trim, |allocation| {
            self.idle_bytes -= allocation.size();
            self.arenas.free(allocation);
        });
        self.arenas.drop_empty();
    }
}

fn whole(allocation: Allocation) -> (Place, Source) {
    (Place::within(&allocation, 0), Source::Whole(allocation))
}
