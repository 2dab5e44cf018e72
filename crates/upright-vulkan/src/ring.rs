//! Room for per-draw uniforms that do not go by push constants.

use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::group::Groups;
use crate::memory::Purpose;
use ash::vk;
use upright_core::{MAX_UNIFORM_BYTES, Result};

const FIRST_CHUNK_BYTES: usize = 16 << 10;
/// A ring gives up its last chunk after this many rounds that did not reach it.
const IDLE_ROUNDS: u32 = 16;

/// A buffer with one descriptor, which a dynamic offset slides along it.
struct Chunk {
    buffer: Buffer,
    pool: vk::DescriptorPool,
    set: vk::DescriptorSet,
}

impl Chunk {
    fn new(gpu: &Gpu, groups: &Groups, size: usize) -> Result<Self> {
        let buffer = Buffer::new(gpu, size, vk::BufferUsageFlags::UNIFORM_BUFFER, Purpose::Upload)?;
        match groups.ring_set(gpu, buffer.raw, MAX_UNIFORM_BYTES.into()) {
            Ok((pool, set)) => Ok(Self { buffer, pool, set }),
            Err(error) => {
                // SAFETY: it was just made.
                unsafe { buffer.destroy(gpu) };
                Err(error)
            }
        }
    }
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
        // SAFETY: the bytes fit in the chunk, which is mapped. A ring forgets its cursor before it
        // reuses or destroys a chunk.
        unsafe {
            self.mapped.add(offset as usize).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len())
        };
        Some(offset)
    }
}

/// The uniforms of one frame or list.
#[derive(Default)]
pub(crate) struct Ring {
    chunks: Vec<Chunk>,
    /// How many chunks have been written to.
    started: usize,
    /// In the last of those.
    pub cursor: Cursor,
    idle_rounds: u32,
}

impl Ring {
    /// Copies uniforms in, and returns the set and dynamic offset that show them.
    #[inline]
    pub fn push(
        &mut self,
        gpu: &Gpu,
        groups: &Groups,
        bytes: &[u8],
    ) -> Result<(vk::DescriptorSet, u32)> {
        let offset = match self.cursor.push(bytes) {
            Some(offset) => offset,
            None => self.start_chunk(gpu, groups)?.push(bytes).expect("a draw's uniforms fit"),
        };
        Ok((self.cursor.set, offset))
    }

    #[cold]
    fn start_chunk(&mut self, gpu: &Gpu, groups: &Groups) -> Result<&mut Cursor> {
        if self.started == self.chunks.len() {
            self.chunks.push(Chunk::new(gpu, groups, FIRST_CHUNK_BYTES << self.started.min(7))?);
        }
        let Chunk { ref buffer, set, .. } = self.chunks[self.started];
        self.started += 1;
        self.cursor = Cursor {
            set,
            mapped: buffer.mapped,
            offset: 0,
            end: buffer.size as u32 - MAX_UNIFORM_BYTES + 1,
            mask: gpu.limits.min_uniform_buffer_offset_alignment as u32 - 1,
        };
        Ok(&mut self.cursor)
    }

    /// Starts again from the first chunk.
    ///
    /// # Safety
    /// No submission uses the ring.
    pub unsafe fn rewind(&mut self, gpu: &Gpu) {
        self.idle_rounds = if self.started < self.chunks.len() { self.idle_rounds + 1 } else { 0 };
        if self.idle_rounds > IDLE_ROUNDS {
            // SAFETY: the caller's promise.
            unsafe { self.truncate(gpu, self.chunks.len() - 1) };
        }
        (self.started, self.cursor) = Default::default();
    }

    /// Destroys all but the first `kept` chunks.
    ///
    /// # Safety
    /// No submission uses the ring.
    pub unsafe fn truncate(&mut self, gpu: &Gpu, kept: usize) {
        for chunk in self.chunks.drain(kept..) {
            // SAFETY: the caller's promise.
            unsafe {
                gpu.destroy(chunk.pool);
                chunk.buffer.destroy(gpu);
            }
        }
        (self.started, self.cursor) = Default::default();
    }
}
