//! Staging buffers: the bytes that wait for upload steps.
//!
//! Bytes go one after another into the open chunks. A submission that starts takes those chunks
//! along, and gives them back to the pool when it has finished. One that fails leaves them open.

use crate::device::gpu::Gpu;
use crate::device::memory::Purpose;
use crate::resource::mapped::{Buffer, MappedPool};
use ash::vk;
use upright_core::backend::Staged;
use upright_core::{Result, Trim};

const FIRST_CHUNK_BYTES: usize = 64 << 10;
/// A chunk is larger than this only to hold one large upload.
pub(crate) const SHARED_CHUNK_BYTES: usize = 2 << 20;

pub(crate) struct Staging {
    open: Vec<Buffer>,
    /// How much of the last open chunk is taken.
    used: usize,
    pool: MappedPool,
}

impl Staging {
    pub fn new() -> Self {
        Self { open: Vec::new(), used: 0, pool: MappedPool::new(Purpose::Upload) }
    }

    /// Copies bytes in at a multiple of `alignment`, a power of two, with room for padding.
    #[inline]
    pub fn stage(&mut self, gpu: &Gpu, bytes: &[u8], alignment: usize) -> Result<Staged> {
        let mask = alignment - 1;
        let (mut offset, padded) = ((self.used + mask) & !mask, (bytes.len() + mask) & !mask);
        if self.open.last().is_none_or(|chunk| offset + padded > chunk.size) {
            self.open_chunk(gpu, padded)?;
            offset = 0;
        }
        let chunk = self.open.len() - 1;
        // SAFETY: an open chunk is mapped, and no submission has it yet.
        unsafe { self.open[chunk].write(offset, bytes) };
        self.used = offset + padded;
        Ok(Staged { chunk: chunk as u32, offset: offset as u32, length: bytes.len() as u32 })
    }

    /// Like `stage`, with zeros up to a multiple of 16 bytes.
    pub fn stage_padded(&mut self, gpu: &Gpu, bytes: &[u8]) -> Result<Staged> {
        let staged = self.stage(gpu, bytes, 16)?;
        let end = staged.offset as usize + bytes.len();
        // SAFETY: as in `stage`, which left room for the padding.
        unsafe { self.open[staged.chunk as usize].write(end, &[0; 16][..self.used - end]) };
        Ok(Staged { length: staged.length.next_multiple_of(16), ..staged })
    }

    #[cold]
    fn open_chunk(&mut self, gpu: &Gpu, bytes: usize) -> Result<()> {
        let usual = (FIRST_CHUNK_BYTES << self.open.len().min(8)).min(SHARED_CHUNK_BYTES);
        self.open.push(self.pool.take(gpu, bytes.max(usual))?);
        Ok(())
    }

    #[inline]
    pub fn chunk(&self, index: u32) -> vk::Buffer {
        self.open[index as usize].raw
    }

    /// Moves the open chunks to the submission that has just started.
    pub fn close(&mut self, chunks: &mut Vec<Buffer>) {
        chunks.append(&mut self.open);
    }

    /// # Safety
    /// The chunk's submission has finished.
    pub unsafe fn recycle(&mut self, chunk: Buffer) {
        // SAFETY: the caller's promise.
        unsafe { self.pool.put(chunk) };
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        self.pool.trim(gpu, trim);
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: no submission has an open chunk.
        self.open.drain(..).for_each(|chunk| unsafe { chunk.destroy(gpu) });
        self.trim(gpu, Trim::All);
    }
}
