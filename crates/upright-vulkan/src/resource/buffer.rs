//! The users' buffers, in device memory.
//!
//! Small ones share memory, but each is a Vulkan buffer of its own. So robust access keeps an index
//! out of its neighbours, and a host can be lent the handle. The next submission fills a new one.

use crate::device::gpu::Gpu;
use crate::device::memory::Purpose;
use crate::resource::mapped::Buffer;
use crate::resource::staging::Staging;
use ash::vk::{self, BufferUsageFlags as Usage};
use std::ops::Index;
use upright_core::backend::{BufferId, Staged};
use upright_core::{BufferUsage, Map, Result, Table};

#[derive(Default)]
pub(crate) struct Buffers {
    all: Table<Buffer, BufferId>,
    /// Those that no submission has filled yet, with what comes before their zeros.
    fresh: Map<BufferId, Option<Staged>>,
}

impl Index<BufferId> for Buffers {
    type Output = vk::Buffer;

    #[inline]
    fn index(&self, id: BufferId) -> &vk::Buffer {
        &self.all[id].raw
    }
}

fn usage_flags(usage: BufferUsage) -> Usage {
    let pairs = [
        (BufferUsage::VERTEX, Usage::VERTEX_BUFFER),
        (BufferUsage::INDEX, Usage::INDEX_BUFFER),
        (BufferUsage::UNIFORM, Usage::UNIFORM_BUFFER),
        (BufferUsage::STORAGE, Usage::STORAGE_BUFFER),
        (BufferUsage::INDIRECT, Usage::INDIRECT_BUFFER),
    ];
    let wanted = pairs.into_iter().filter(|(ours, _)| usage.contains(*ours));
    wanted.fold(Usage::TRANSFER_SRC | Usage::TRANSFER_DST, |flags, (_, theirs)| flags | theirs)
}

impl Buffers {
    pub fn create(
        &mut self,
        gpu: &Gpu,
        staging: &mut Staging,
        (id, size, usage): (BufferId, u32, BufferUsage),
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        let padding =
            usize::from(usage.contains(BufferUsage::VERTEX)) * gpu.workarounds.vertex_padding;
        let size = (size as usize).next_multiple_of(16) + padding;
        let buffer = Buffer::new(gpu, size, usage_flags(usage), Purpose::Buffer)?;
        gpu.name(buffer.raw, name);
        self.all.insert(id, buffer);
        let staged = (!contents.is_empty()).then(|| staging.stage_padded(gpu, contents));
        let staged = staged.transpose().inspect_err(|_| self.destroy(gpu, id))?;
        self.fresh.insert(id, staged);
        Ok(())
    }

    /// The stages of drawing that may use a buffer.
    pub fn draw_stages(&self, id: BufferId) -> vk::PipelineStageFlags {
        self.all[id].draw_stages
    }

    /// The buffers to fill, each with its size and its staged start. Both are multiples of 16.
    pub fn fresh(&self) -> impl ExactSizeIterator<Item = (vk::Buffer, u64, Option<Staged>)> {
        self.fresh.iter().map(|(&id, &staged)| (self.all[id].raw, self.all[id].size as u64, staged))
    }

    /// Notes that a submission which fills them has started.
    pub fn clear_fresh(&mut self) {
        self.fresh.clear();
        self.fresh.shrink_to(1024);
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: BufferId) {
        self.fresh.remove(&id);
        if let Some(buffer) = self.all.remove(id) {
            // SAFETY: by the contract no submission uses it.
            unsafe { buffer.destroy(gpu) };
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.all.drain().for_each(|buffer| unsafe { buffer.destroy(gpu) });
    }
}
