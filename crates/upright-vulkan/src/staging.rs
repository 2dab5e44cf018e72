//! The bytes that wait for upload steps.

use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::memory::Purpose;
use crate::spares::Spares;
use ash::vk;
use upright_core::Result;
use upright_core::backend::Staged;

const FIRST_CHUNK_BYTES: usize = 64 << 10;
#[derive(Default)]
pub(crate) struct Staging {
    /// The chunks of the next submission.
    pub open: Vec<Buffer>,
    /// How much of the last one is taken.
    used: usize,
    pub spares: Spares,
}

impl Staging {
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
        let bytes = bytes.max(FIRST_CHUNK_BYTES << self.open.len().min(5));
        self.open.push(self.spares.take(gpu, bytes, Purpose::Upload)?);
        Ok(())
    }

    #[inline]
    pub fn chunk(&self, index: u32) -> vk::Buffer {
        self.open[index as usize].raw
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        while let Some(chunk) = self.open.pop() {
            self.spares.give_back(chunk);
        }
        self.spares.destroy_all(gpu);
    }
}
