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

/// The uniforms of one frame or list.
#[derive(Default)]
pub(crate) struct Ring {
    chunks: Vec<Chunk>,
    /// How many chunks have been written to.
    started: usize,
    /// The next offset in the last of those.
    offset: usize,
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
        let end = self.offset + MAX_UNIFORM_BYTES as usize;
        if self.started == 0 || end > self.chunks[self.started - 1].buffer.size {
            self.start_chunk(gpu, groups)?;
        }
        let (chunk, offset) = (&self.chunks[self.started - 1], self.offset);
        // SAFETY: the chunk is mapped, and was rewound only once no submission used it.
        unsafe { chunk.buffer.write(offset, bytes) };
        let mask = gpu.limits.min_uniform_buffer_offset_alignment as usize - 1;
        self.offset = (offset + bytes.len() + mask) & !mask;
        Ok((chunk.set, offset as u32))
    }

    #[cold]
    fn start_chunk(&mut self, gpu: &Gpu, groups: &Groups) -> Result<()> {
        if self.started == self.chunks.len() {
            self.chunks.push(Chunk::new(gpu, groups, FIRST_CHUNK_BYTES << self.started.min(7))?);
        }
        (self.started, self.offset) = (self.started + 1, 0);
        Ok(())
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
        self.started = 0;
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
        self.started = 0;
    }
}
