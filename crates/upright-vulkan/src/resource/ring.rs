//! The ring of uniform buffers, for per-draw uniforms that do not go by push constants.
//!
//! Replay writes them one after another into chunks. The frame or list that was being recorded then
//! takes those chunks, and gives them back once no submission reads them.

use crate::device::gpu::Gpu;
use crate::device::memory::Purpose;
use crate::resource::descriptor::{self, Binding, Descriptors, Set};
use crate::resource::mapped::{Buffer, IDLE_BYTES, IDLE_FRAMES};
use ash::vk::{self, ShaderStageFlags as Stages};
use upright_core::backend::LayoutId;
use upright_core::{MAX_UNIFORM_BYTES, Pool, Result, Trim};

/// Small, since every draw list keeps its own. Each further chunk is four times the last.
const FIRST_CHUNK_BYTES: usize = 2 << 10;
const MOST_CHUNK_BYTES: usize = 2 << 20;

/// A buffer with one descriptor, which a dynamic offset slides along it.
pub(crate) struct Chunk {
    buffer: Buffer,
    set: Set,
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

/// The chunks of one recording, and the room in the last of them.
#[derive(Default)]
pub(crate) struct Open {
    pub chunks: Vec<Chunk>,
    pub cursor: Cursor,
}

pub(crate) struct Ring {
    pub open: Open,
    descriptors: Descriptors,
    layout: LayoutId,
    /// By size.
    idle: Pool<usize, Chunk>,
}

impl Ring {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let binding = Binding::default()
            .descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC)
            .descriptor_count(1)
            .stage_flags(Stages::VERTEX | Stages::FRAGMENT | Stages::COMPUTE);
        let mut descriptors = Descriptors::new();
        let layout = descriptors.create_layout(gpu, vec![binding])?;
        Ok(Self {
            open: Open::default(),
            descriptors,
            layout,
            idle: Pool::new(IDLE_FRAMES, IDLE_BYTES),
        })
    }

    pub fn layout(&self) -> vk::DescriptorSetLayout {
        self.descriptors.layout(self.layout).raw
    }

    /// Copies uniforms in, and returns the set and dynamic offset that show them.
    #[inline]
    pub fn push(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<(vk::DescriptorSet, u32)> {
        let offset = match self.open.cursor.push(bytes) {
            Some(offset) => offset,
            None => self.start_chunk(gpu)?.push(bytes).expect("a draw's uniforms fit"),
        };
        Ok((self.open.cursor.set, offset))
    }

    #[cold]
    fn start_chunk(&mut self, gpu: &Gpu) -> Result<&mut Cursor> {
        let after = |last: &Chunk| (4 * last.buffer.size).min(MOST_CHUNK_BYTES);
        let size = self.open.chunks.last().map_or(FIRST_CHUNK_BYTES, after);
        let chunk = self.idle.take(&size).map_or_else(|| self.new_chunk(gpu, size), Ok)?;
        self.open.cursor = Cursor {
            set: chunk.set.raw,
            mapped: chunk.buffer.mapped,
            offset: 0,
            end: size as u32 - MAX_UNIFORM_BYTES + 1,
            mask: gpu.limits().min_uniform_buffer_offset_alignment as u32 - 1,
        };
        self.open.chunks.push(chunk);
        Ok(&mut self.open.cursor)
    }

    fn new_chunk(&mut self, gpu: &Gpu, size: usize) -> Result<Chunk> {
        let set = self.descriptors.allocate(gpu, self.layout)?;
        let buffer = Buffer::new(gpu, size, vk::BufferUsageFlags::UNIFORM_BUFFER, Purpose::Upload)
            // SAFETY: the set has just been taken.
            .inspect_err(|_| unsafe { self.descriptors.free(set) })?;
        let range = MAX_UNIFORM_BYTES.into();
        let info = [vk::DescriptorBufferInfo { buffer: buffer.raw, offset: 0, range }];
        let write = descriptor::write(set, &self.descriptors.layout(self.layout).bindings[0]);
        // SAFETY: no submission uses the set, and the buffer is for uniforms and long enough.
        unsafe { gpu.device.update_descriptor_sets(&[write.buffer_info(&info)], &[]) };
        Ok(Chunk { buffer, set })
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
            self.descriptors.free(chunk.set);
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
