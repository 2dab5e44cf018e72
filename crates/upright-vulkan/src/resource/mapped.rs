//! A buffer with its memory, and the pool of those that the CPU writes or reads.
//!
//! Sizes are rounded up to a few classes, so that a recycled buffer is likely to fit.

use crate::device::gpu::Gpu;
use crate::device::memory::{Memory, Purpose};
use ash::vk::{self, BufferUsageFlags as Usage, PipelineStageFlags as Stages};
use upright_core::{Pool, Result, Trim, ensure};

/// For how many frames an unused buffer, descriptor pool or command pool is kept.
pub(crate) const IDLE_FRAMES: u32 = 32;
/// The bytes that a pool of buffers keeps beyond what the last frame used.
pub(crate) const IDLE_BYTES: u64 = 64 << 20;

pub(crate) struct Buffer {
    pub raw: vk::Buffer,
    pub size: usize,
    /// Only to be used if it is for uploads or readbacks.
    pub mapped: *mut u8,
    /// The stages of drawing that may use it.
    pub draw_stages: Stages,
    /// Boxed to keep the tables that replay reads dense.
    memory: Box<Memory>,
}

impl Buffer {
    pub fn new(gpu: &Gpu, size: usize, usage: Usage, purpose: Purpose) -> Result<Self> {
        let info = vk::BufferCreateInfo::default().size(size as u64).usage(usage);
        // SAFETY: neither the size nor the usage is zero.
        let raw = gpu.made(unsafe { gpu.device.create_buffer(&info, None) }, "make a buffer")?;
        // SAFETY: the buffer was just made, and nothing has used it.
        let memory = unsafe {
            let asked = gpu.device.get_buffer_memory_requirements(raw);
            gpu.bind_memory(raw, asked, purpose, |memory, offset| {
                gpu.device.bind_buffer_memory(raw, memory, offset)
            })
        }?;
        Ok(Self {
            raw,
            size,
            draw_stages: draw_stages(usage),
            mapped: memory.place.mapped,
            memory: Box::new(memory),
        })
    }

    /// # Safety
    /// It is mapped, and no submission is using these bytes.
    #[inline]
    pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset <= self.size && bytes.len() <= self.size - offset);
        // SAFETY: the range was checked, is mapped, and cannot overlap a Rust slice.
        unsafe { self.mapped.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// # Safety
    /// It is mapped, its first `length` bytes have been written, and no submission is using them.
    pub unsafe fn bytes(&self, length: usize) -> &[u8] {
        assert!(length <= self.size);
        // SAFETY: the range was checked, and the caller promises that it is mapped and written.
        unsafe { std::slice::from_raw_parts(self.mapped, length) }
    }

    /// # Safety
    /// No submission is using it.
    pub unsafe fn destroy(self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe { gpu.destroy(self.raw) };
        gpu.free(*self.memory);
    }
}

fn draw_stages(usage: Usage) -> Stages {
    let pairs = [
        (Usage::INDIRECT_BUFFER, Stages::DRAW_INDIRECT),
        (Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER, Stages::VERTEX_INPUT),
        (
            Usage::UNIFORM_BUFFER | Usage::STORAGE_BUFFER,
            Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER,
        ),
    ];
    let used = pairs.into_iter().filter(|(uses, _)| usage.intersects(*uses));
    used.fold(Stages::empty(), |all, (_, stages)| all | stages)
}

/// The smallest class that holds so many bytes. There are four to each doubling, from 256 up.
fn size_class(bytes: usize) -> usize {
    let bytes = bytes.max(256);
    bytes.next_multiple_of(1 << (bytes.ilog2() - 2))
}

/// Mapped buffers of one purpose that no submission uses, by size.
pub(crate) struct MappedPool {
    purpose: Purpose,
    idle: Pool<usize, Buffer>,
    idle_bytes: u64,
}

impl MappedPool {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, idle: Pool::new(IDLE_FRAMES, IDLE_BYTES), idle_bytes: 0 }
    }

    /// A buffer of at least so many bytes.
    pub fn take(&mut self, gpu: &Gpu, bytes: usize) -> Result<Buffer> {
        let most = gpu.physical.largest_allocation.min(1 << 31);
        ensure!(
            bytes as u64 <= most,
            Limit,
            "one upload or readback holds at most {most} bytes, not {bytes}; split it"
        );
        let size = size_class(bytes).min(most as usize);
        if let Some(buffer) = self.idle.take(&size) {
            self.idle_bytes -= size as u64;
            return Ok(buffer);
        }
        // A loader can pass through many large sizes without ever ending a frame.
        if self.idle_bytes > 4 * IDLE_BYTES {
            self.trim(gpu, Trim::All);
        }
        Buffer::new(gpu, size, Usage::TRANSFER_SRC | Usage::TRANSFER_DST, self.purpose)
    }

    /// # Safety
    /// No submission is using the buffer.
    pub unsafe fn put(&mut self, buffer: Buffer) {
        let size = buffer.size;
        self.idle_bytes += size as u64;
        self.idle.put(size, buffer, size as u64);
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        self.idle.trim(trim, |buffer| {
            self.idle_bytes -= buffer.size as u64;
            // SAFETY: the promise of `put`'s caller.
            unsafe { buffer.destroy(gpu) };
        });
    }
}

#[cfg(test)]
mod tests {
    use super::size_class;

    #[test]
    fn size_classes_hold_their_request_and_waste_at_most_a_quarter() {
        assert_eq!([1, 256, 257, 512, 513].map(size_class), [256, 256, 320, 512, 640]);
        for bytes in (256..1 << 31).step_by(999_983) {
            let size = size_class(bytes);
            assert!(bytes <= size && size <= bytes + bytes / 4, "{bytes} got {size}");
            assert_eq!(size_class(size), size);
        }
    }
}
