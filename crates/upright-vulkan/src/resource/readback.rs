//! The mapped memory that readbacks land in, recycled by size.

use crate::device::gpu::Gpu;
use crate::device::memory::Purpose;
use crate::resource::mapped::{Buffer, MappedPool};
use ash::vk;
use upright_core::backend::ReadId;
use upright_core::{Result, Slab, Trim, try_with_capacity};

struct Read {
    buffer: Buffer,
    length: usize,
}

pub(crate) struct Reads {
    all: Slab<Read, ReadId>,
    pool: MappedPool,
}

impl Reads {
    pub fn new() -> Self {
        Self { all: Slab::default(), pool: MappedPool::new(Purpose::Readback) }
    }

    pub fn create(&mut self, gpu: &Gpu, bytes: u32) -> Result<ReadId> {
        let length = bytes as usize;
        Ok(self.all.insert(Read { buffer: self.pool.take(gpu, length)?, length }))
    }

    /// The buffer that a copy fills from its start, and with how many bytes.
    pub fn destination(&self, id: ReadId) -> (vk::Buffer, u64) {
        (self.all[id].buffer.raw, self.all[id].length as u64)
    }

    /// Fills a read from the CPU.
    ///
    /// # Safety
    /// No submission is using it.
    pub unsafe fn fill(&self, id: ReadId, words: impl Iterator<Item = u32>) {
        let buffer = &self.all[id].buffer;
        for (index, word) in words.enumerate() {
            // SAFETY: it is mapped, and the caller promises the rest.
            unsafe { buffer.write(index * 4, &word.to_ne_bytes()) };
        }
    }

    pub fn to_vec(&self, id: ReadId) -> Result<Vec<u8>> {
        let Read { buffer, length } = &self.all[id];
        let mut bytes = try_with_capacity(*length)?;
        // SAFETY: by the contract the submission that filled it has finished.
        bytes.extend_from_slice(unsafe { buffer.bytes(*length) });
        Ok(bytes)
    }

    pub fn destroy(&mut self, id: ReadId) {
        // SAFETY: by the contract no submission uses it.
        unsafe { self.pool.put(self.all.remove(id).buffer) };
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        self.pool.trim(gpu, trim);
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.all.drain().for_each(|read| unsafe { read.buffer.destroy(gpu) });
        self.trim(gpu, Trim::All);
    }
}
