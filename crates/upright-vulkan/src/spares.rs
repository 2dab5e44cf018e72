//! Mapped buffers of one purpose, recycled by size.

use crate::buffer::Buffer;
use crate::gpu::Gpu;
use crate::memory::Purpose;
use ash::vk::BufferUsageFlags as Usage;
use std::collections::VecDeque;
use upright_core::{Result, ensure};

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
pub(crate) struct Spares {
    /// By size class, oldest first, with the value of `clock` when each came back.
    classes: Vec<VecDeque<(Buffer, u64)>>,
    clock: u64,
}

impl Spares {
    /// A mapped buffer of at least so many bytes.
    pub fn take(&mut self, gpu: &Gpu, bytes: usize, purpose: Purpose) -> Result<Buffer> {
        let most = gpu.largest_allocation.min(1 << 31);
        ensure!(
            bytes as u64 <= most,
            Limit,
            "one upload or readback holds at most {most} bytes, not {bytes}; split it"
        );
        let (class, size) = size_class(bytes);
        match self.classes.get_mut(class).and_then(VecDeque::pop_back) {
            Some((buffer, _)) => Ok(buffer),
            None => Buffer::new(gpu, size, Usage::TRANSFER_SRC | Usage::TRANSFER_DST, purpose),
        }
    }

    /// Takes back a buffer that no submission uses.
    pub fn give_back(&mut self, buffer: Buffer) {
        let (class, _) = size_class(buffer.size);
        if self.classes.len() <= class {
            self.classes.resize_with(class + 1, VecDeque::new);
        }
        self.classes[class].push_back((buffer, self.clock));
    }

    /// Counts a submission, and now and then destroys the spares that have not been needed.
    pub fn age(&mut self, gpu: &Gpu) {
        self.clock += 1;
        if self.clock.is_multiple_of(8) {
            self.destroy_older(gpu, self.clock.saturating_sub(SPARE_FOR));
        }
    }

    fn destroy_older(&mut self, gpu: &Gpu, returned_before: u64) {
        for spares in &mut self.classes {
            while let Some((buffer, _)) = spares.pop_front_if(|(_, since)| *since < returned_before)
            {
                // SAFETY: no submission uses a spare.
                unsafe { buffer.destroy(gpu) };
            }
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.destroy_older(gpu, u64::MAX);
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
