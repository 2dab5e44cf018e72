//! The ring of uniform buffers, for per-draw uniforms that do not go by push constants.
//!
//! Replay writes them one after another into chunks, and so the arrays and arguments of batches.
//! The frame or list that was being recorded then
//! takes those chunks, and gives them back once no submission reads them.

use crate::device::gpu::Gpu;
use crate::device::memory::Purpose;
use crate::resource::descriptor::{self, Binding, Descriptors, Set};
use crate::resource::mapped::{Buffer, IDLE_BYTES, IDLE_FRAMES};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType, ShaderStageFlags as Stages};
use upright_core::backend::LayoutId;
use upright_core::{MAX_UNIFORM_BYTES, Pool, Result, Trim};

/// Small, since every draw list keeps its own. Each further chunk is four times the last.
const FIRST_CHUNK_BYTES: usize = 2 << 10;
const MOST_CHUNK_BYTES: usize = 2 << 20;

/// The bytes of one indirect draw's arguments, with or without indices.
pub(crate) const ARGUMENT_BYTES: u32 = 20;

/// A buffer with one descriptor that a dynamic offset slides along it, and one of it all as storage.
pub(crate) struct Chunk {
    buffer: Buffer,
    sets: [Set; 2],
}

/// The room that is left in a chunk.
#[derive(Default)]
pub(crate) struct Cursor {
    pub set: vk::DescriptorSet,
    mapped: *mut u8,
    offset: u32,
    /// The descriptor's range fits in the chunk from any offset below this.
    end: u32,
    /// The alignment of offsets, less one.
    mask: u32,
}

impl Cursor {
    /// Copies uniforms in if there is room, and returns the dynamic offset that shows them.
    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) -> Option<u32> {
        let offset = self.offset;
        if offset >= self.end || bytes.len() > MAX_UNIFORM_BYTES as usize {
            return None;
        }
        self.offset = (offset + bytes.len() as u32 + self.mask) & !self.mask;
        // SAFETY: the bytes fit in the chunk, which is mapped. A cursor never outlives the
        // recording that its chunk was taken for.
        unsafe {
            self.mapped.add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        Some(offset)
    }
}

/// Room in a chunk for the uniforms of so many draws, and for their arguments.
pub(crate) struct Room {
    pub draws: usize,
    /// Shows all of the chunk as storage.
    pub set: vk::DescriptorSet,
    /// The first draw's index in the array that this shows, and where its uniforms go.
    pub first: u32,
    pub uniforms: *mut [u32; 4],
    pub buffer: vk::Buffer,
    /// Where the arguments go, in the buffer and in memory.
    pub offset: u32,
    pub arguments: *mut [u32; 5],
}

/// The chunks of one recording, and the room in the last of them.
#[derive(Default)]
pub(crate) struct Open {
    pub chunks: Vec<Chunk>,
    pub cursor: Cursor,
}

pub(crate) struct Ring {
    pub open: Open,
    /// Counts the draws of batches, and the calls that made them.
    pub batched: [u64; 2],
    descriptors: Descriptors,
    layouts: [LayoutId; 2],
    /// By size.
    idle: Pool<usize, Chunk>,
}

impl Ring {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let binding = |kind, stages| {
            vec![Binding::default().descriptor_type(kind).descriptor_count(1).stage_flags(stages)]
        };
        let (mut descriptors, stages) = (Descriptors::new(), Stages::VERTEX | Stages::FRAGMENT);
        let sliding = binding(DescriptorType::UNIFORM_BUFFER_DYNAMIC, stages | Stages::COMPUTE);
        let sliding = descriptors.create_layout(gpu, sliding)?;
        let whole = descriptors.create_layout(gpu, binding(DescriptorType::STORAGE_BUFFER, stages));
        let layouts = [sliding, whole.inspect_err(|_| descriptors.destroy_all(gpu))?];
        let idle = Pool::new(IDLE_FRAMES, IDLE_BYTES);
        Ok(Self { open: Open::default(), batched: [0; 2], descriptors, layouts, idle })
    }

    /// That of one draw's uniforms, and that of a batch's.
    pub fn layouts(&self) -> [vk::DescriptorSetLayout; 2] {
        self.layouts.map(|id| self.descriptors.layout(id).raw)
    }

    /// Room for as many of a batch's draws as fit in one chunk; at least one.
    #[inline]
    pub fn reserve(&mut self, gpu: &Gpu, stride: u32, mut draws: usize) -> Result<Room> {
        let each = (stride + ARGUMENT_BYTES) as usize;
        let size = |open: &Open| open.chunks.last().map_or(0, |it| it.buffer.size);
        let mut first = self.open.cursor.offset.div_ceil(stride);
        let mut left = size(&self.open).saturating_sub((first * stride) as usize);
        if left < draws.min(64) * each {
            self.start_chunk(gpu, draws * each)?;
            (first, left) = (0, size(&self.open));
        }
        if left < draws * each {
            draws = left / each;
        }
        let start = first * stride;
        let (cursor, offset) = (&mut self.open.cursor, start + draws as u32 * stride);
        cursor.offset = (offset + draws as u32 * ARGUMENT_BYTES + cursor.mask) & !cursor.mask;
        let chunk = self.open.chunks.last().expect("one has been started");
        Ok(Room {
            draws,
            set: chunk.sets[1].raw,
            first,
            uniforms: cursor.mapped.wrapping_add(start as usize).cast(),
            buffer: chunk.buffer.raw,
            offset,
            arguments: cursor.mapped.wrapping_add(offset as usize).cast(),
        })
    }

    /// Copies uniforms in, and returns the set and dynamic offset that show them.
    #[inline]
    pub fn push(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<(vk::DescriptorSet, u32)> {
        let offset = match self.open.cursor.push(bytes) {
            Some(offset) => offset,
            None => self.start_chunk(gpu, 0)?.push(bytes).expect("a draw's uniforms fit"),
        };
        Ok((self.open.cursor.set, offset))
    }

    #[cold]
    fn start_chunk(&mut self, gpu: &Gpu, wanted: usize) -> Result<&mut Cursor> {
        let mut size = self.open.chunks.last().map_or(FIRST_CHUNK_BYTES, |it| 4 * it.buffer.size);
        while size < wanted.min(MOST_CHUNK_BYTES) {
            size *= 4;
        }
        let size = size.min(MOST_CHUNK_BYTES);
        let chunk = self.idle.take(&size).map_or_else(|| self.new_chunk(gpu, size), Ok)?;
        self.open.cursor = Cursor {
            set: chunk.sets[0].raw,
            mapped: chunk.buffer.mapped,
            offset: 0,
            end: size as u32 - MAX_UNIFORM_BYTES + 1,
            mask: gpu.limits().min_uniform_buffer_offset_alignment as u32 - 1,
        };
        self.open.chunks.push(chunk);
        Ok(&mut self.open.cursor)
    }

    fn new_chunk(&mut self, gpu: &Gpu, size: usize) -> Result<Chunk> {
        let usage = Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER | Usage::INDIRECT_BUFFER;
        let buffer = Buffer::new(gpu, size, usage, Purpose::Upload)?;
        let sets = match self.layouts.map(|layout| self.descriptors.allocate(gpu, layout)) {
            [Ok(sliding), Ok(whole)] => [sliding, whole],
            // SAFETY: all these have just been made.
            [Err(error), other] | [other, Err(error)] => unsafe {
                other.into_iter().for_each(|set| self.descriptors.free(set));
                buffer.destroy(gpu);
                return Err(error);
            },
        };
        for (index, range) in [MAX_UNIFORM_BYTES.into(), size as u64].into_iter().enumerate() {
            let info = [vk::DescriptorBufferInfo { buffer: buffer.raw, offset: 0, range }];
            let binding = &self.descriptors.layout(self.layouts[index]).bindings[0];
            let write = descriptor::write(sets[index], binding).buffer_info(&info);
            // SAFETY: no submission uses the set, and the buffer has its usage and is long enough.
            unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
        }
        Ok(Chunk { buffer, sets })
    }

    /// Ends a recording, and moves its chunks to their keeper.
    pub fn close(&mut self, chunks: &mut Vec<Chunk>) {
        self.open.cursor = Cursor::default();
        chunks.append(&mut self.open.chunks);
    }

    /// # Safety
    /// No submission uses the chunks.
    pub unsafe fn recycle(&mut self, chunks: &mut Vec<Chunk>) {
        for chunk in chunks.drain(..) {
            let size = chunk.buffer.size;
            self.idle.put(size, chunk, size as u64);
        }
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        // SAFETY: the promise of `recycle`'s caller.
        self.idle.trim(trim, |chunk| unsafe {
            chunk.sets.into_iter().for_each(|set| self.descriptors.free(set));
            chunk.buffer.destroy(gpu);
        });
        self.descriptors.trim(gpu, trim);
    }

    /// Every chunk must have come back.
    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.trim(gpu, Trim::All);
        self.descriptors.destroy_all(gpu);
    }
}
