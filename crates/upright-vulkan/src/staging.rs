//! Mapped buffers for uploads and readbacks, recycled by size.

use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::memory::Purpose;
use ash::vk::{self, BufferUsageFlags as Usage};
use std::collections::VecDeque;
use upright_core::backend::Staged;
use upright_core::{Result, ensure};

const FIRST_CHUNK_BYTES: usize = 64 << 10;
/// A spare buffer is destroyed once this many submissions have not needed it.
const SPARE_FOR: u64 = 32;

/// The index of the smallest size class that holds so many bytes, and its size. There are four
/// classes to each doubling, from 256 bytes up.
fn size_class(bytes: usize) -> (usize, usize) {
    let last = bytes.max(256) - 1;
    let shift = last.ilog2() as usize - 2;
    let quarters = (last >> shift) + 1;
    (shift * 4 + quarters - 28, quarters << shift)
}

#[derive(Default)]
pub(crate) struct Staging {
    /// The chunks of the next submission.
    pub open: Vec<Buffer>,
    /// How much of the last one is taken.
    used: usize,
    /// By size class, oldest first, with the value of `clock` when each came back.
    spares: Vec<VecDeque<(Buffer, u64)>>,
    clock: u64,
}

impl Staging {
    /// A mapped buffer of at least so many bytes.
    pub fn take(&mut self, gpu: &Gpu, bytes: usize) -> Result<Buffer> {
        let most = gpu.largest_allocation.min(1 << 31);
        ensure!(
            bytes as u64 <= most,
            Limit,
            "one upload or readback holds at most {most} bytes, not {bytes}; split it"
        );
        let (class, size) = size_class(bytes);
        match self.spares.get_mut(class).and_then(VecDeque::pop_back) {
            Some((buffer, _)) => Ok(buffer),
            None => {
                Buffer::new(gpu, size, Usage::TRANSFER_SRC | Usage::TRANSFER_DST, Purpose::Transfer)
            }
        }
    }

    /// Takes back a buffer that no submission uses.
    pub fn give_back(&mut self, buffer: Buffer) {
        let (class, _) = size_class(buffer.size);
        if self.spares.len() <= class {
            self.spares.resize_with(class + 1, VecDeque::new);
        }
        self.spares[class].push_back((buffer, self.clock));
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
        let chunk = self.take(gpu, bytes.max(FIRST_CHUNK_BYTES << self.open.len().min(5)))?;
        self.open.push(chunk);
        Ok(())
    }

    #[inline]
    pub fn chunk(&self, index: u32) -> vk::Buffer {
        self.open[index as usize].raw
    }

    /// Counts a submission, and now and then destroys the spares that have not been needed.
    pub fn age(&mut self, gpu: &Gpu) {
        self.clock += 1;
        if self.clock.is_multiple_of(8) {
            self.destroy_spares(gpu, self.clock.saturating_sub(SPARE_FOR));
        }
    }

    pub fn destroy_spares(&mut self, gpu: &Gpu, returned_before: u64) {
        for spares in &mut self.spares {
            while let Some((buffer, _)) = spares.pop_front_if(|(_, since)| *since < returned_before)
            {
                // SAFETY: no submission uses a spare.
                unsafe { buffer.destroy(gpu) };
            }
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        while let Some(chunk) = self.open.pop() {
            self.give_back(chunk);
        }
        self.destroy_spares(gpu, u64::MAX);
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn size_classes_hold_their_request_and_waste_at_most_a_quarter() {
        assert_eq!(
            [1, 256, 257, 512, 513].map(size_class),
            [(0, 256), (0, 256), (1, 320), (4, 512), (5, 640)]
        );
        for bytes in (256..1 << 31).step_by(999_983) {
            let (class, size) = size_class(bytes);
            assert!(bytes <= size && size <= bytes + bytes / 4, "{bytes} got {size}");
            assert_eq!(size_class(size), (class, size));
        }
    }
}
