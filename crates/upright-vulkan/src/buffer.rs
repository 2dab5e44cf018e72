//! Buffers: the users' in device memory, and the backend's own mapped ones.

use crate::Vulkan;
use crate::gpu::Gpu;
use crate::memory::{Memory, Purpose};
use ash::vk::{self, BufferUsageFlags as Usage};
use rustc_hash::FxHashMap;
use std::ops::Index;
use upright_core::backend::{BufferId, Staged};
use upright_core::{BufferUsage, Result, Table};

/// A buffer with its memory.
pub(crate) struct Buffer {
    pub raw: vk::Buffer,
    pub size: usize,
    /// Null unless it is for uploads or readbacks.
    pub mapped: *mut u8,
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
            gpu.back(
                raw,
                gpu.device.get_buffer_memory_requirements(raw),
                purpose,
                |memory, offset| gpu.device.bind_buffer_memory(raw, memory, offset),
            )
        }?;
        Ok(Self { raw, size, mapped: memory.mapped(), memory: Box::new(memory) })
    }

    /// # Safety
    /// It is for uploads, and no submission is using these bytes.
    #[inline]
    pub unsafe fn write(&self, offset: usize, bytes: &[u8]) {
        assert!(offset <= self.size && bytes.len() <= self.size - offset);
        // SAFETY: the range was checked, is mapped, and cannot overlap a Rust slice.
        unsafe { self.mapped.add(offset).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    }

    /// # Safety
    /// It is for readbacks, and a finished submission wrote its first `length` bytes.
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

#[derive(Default)]
pub(crate) struct Buffers {
    all: Table<Buffer, u32>,
    /// Those that the next submission must first fill, with what comes before their zeros.
    pub fresh: FxHashMap<u32, Option<Staged>>,
}

impl Index<BufferId> for Buffers {
    type Output = vk::Buffer;

    #[inline]
    fn index(&self, id: BufferId) -> &vk::Buffer {
        &self.all[id.0].raw
    }
}

impl Buffers {
    pub fn destroy(&mut self, gpu: &Gpu, id: BufferId) {
        self.fresh.remove(&id.0);
        // SAFETY: by the contract no submission uses it.
        unsafe { self.all.remove(id.0).expect("alive").destroy(gpu) };
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        for id in self.all.iter().map(|it| it.0).collect::<Vec<_>>() {
            self.destroy(gpu, BufferId(id));
        }
    }
}

impl Vulkan {
    pub(crate) fn new_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        let mut flags = Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        for (ours, theirs) in [
            (BufferUsage::VERTEX, Usage::VERTEX_BUFFER),
            (BufferUsage::INDEX, Usage::INDEX_BUFFER),
            (BufferUsage::UNIFORM, Usage::UNIFORM_BUFFER),
            (BufferUsage::STORAGE, Usage::STORAGE_BUFFER),
            (BufferUsage::INDIRECT, Usage::INDIRECT_BUFFER),
        ] {
            if usage.contains(ours) {
                flags |= theirs;
            }
        }
        let size = (size as usize).next_multiple_of(16);
        let buffer = Buffer::new(&self.gpu, size, flags, Purpose::Buffer)?;
        self.gpu.name(buffer.raw, name);
        self.buffers.all.insert(id.0, buffer);
        let staged = (!contents.is_empty()).then(|| self.staging.stage_padded(&self.gpu, contents));
        let staged = staged.transpose().inspect_err(|_| self.buffers.destroy(&self.gpu, id))?;
        self.buffers.fresh.insert(id.0, staged);
        Ok(())
    }

    /// Gives new buffers their contents. The caller's barrier makes those visible.
    pub(crate) fn fill_fresh_buffers(&self, commands: vk::CommandBuffer) {
        let device = &self.gpu.device;
        for (&id, staged) in &self.buffers.fresh {
            let buffer = &self.buffers.all[id];
            let size = staged.map_or(0, |staged| staged.length.into());
            // SAFETY: the command buffer is recording outside a pass. Contents are padded to 16
            // bytes, as the buffer is, so both ranges are aligned and inside it.
            unsafe {
                if let Some(staged) = staged {
                    let region =
                        vk::BufferCopy { src_offset: staged.offset.into(), dst_offset: 0, size };
                    device.cmd_copy_buffer(
                        commands,
                        self.staging.chunk(staged.chunk),
                        buffer.raw,
                        &[region],
                    );
                }
                if size < buffer.size as u64 {
                    device.cmd_fill_buffer(
                        commands,
                        buffer.raw,
                        size,
                        buffer.size as u64 - size,
                        0,
                    );
                }
            }
        }
    }
}
