//! All that one submission records into, and holds until it has finished.

use crate::command::command_pool::CommandPool;
use crate::command::query::QueryPool;
use crate::device::gpu::Gpu;
use crate::resource::mapped::Buffer;
use crate::resource::ring::{Chunk, Ring};
use crate::resource::staging::Staging;
use ash::vk;
use upright_core::Result;
use upright_core::backend::{GroupId, ReadId};

pub(crate) struct Frame {
    pub serial: u64,
    pub pool: CommandPool,
    /// Signalled when all of it has finished.
    pub fence: vk::Fence,
    /// For its off-screen work, where that is submitted ahead of the rest.
    pub early_fence: vk::Fence,
    pub timestamps: QueryPool,
    pub occlusion: QueryPool,
    /// Where the results of `occlusion` go.
    pub occlusion_read: Option<ReadId>,
    /// Queries that only give a pass something to do.
    pub fillers: QueryPool,
    pub staging: Vec<Buffer>,
    pub uniforms: Vec<Chunk>,
    /// The groups that were made for it alone. They are destroyed as soon as it has finished.
    pub groups: Vec<GroupId>,
    /// Whether it was in flight during a full trim, and so is not kept at its old size.
    pub is_trimmed: bool,
}

impl Frame {
    pub fn new(gpu: &Gpu) -> Result<Box<Self>> {
        let mut frame = Box::new(Self {
            serial: 0,
            pool: CommandPool::default(),
            fence: vk::Fence::null(),
            early_fence: vk::Fence::null(),
            groups: Vec::new(),
            timestamps: QueryPool::new(vk::QueryType::TIMESTAMP),
            occlusion: QueryPool::new(vk::QueryType::OCCLUSION),
            occlusion_read: None,
            fillers: QueryPool::new(vk::QueryType::OCCLUSION),
            staging: Vec::new(),
            uniforms: Vec::new(),
            is_trimmed: false,
        });
        // SAFETY: nothing has been submitted with it.
        frame.create(gpu).inspect_err(|_| unsafe { frame.destroy(gpu) })?;
        Ok(frame)
    }

    fn create(&mut self, gpu: &Gpu) -> Result<()> {
        for fence in [&mut self.fence, &mut self.early_fence] {
            // SAFETY: the default description is valid.
            *fence = gpu.made(
                unsafe { gpu.device.create_fence(&Default::default(), None) },
                "make a fence",
            )?;
        }
        self.pool.create(gpu)
    }

    /// # Safety
    /// No submission uses it.
    pub unsafe fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe {
            gpu.check(gpu.device.reset_fences(&[self.fence]), "reset a fence")?;
            self.pool.reset(gpu)
        }
    }

    /// Gives its buffers back to their pools.
    ///
    /// # Safety
    /// No submission uses it.
    pub unsafe fn release(&mut self, staging: &mut Staging, ring: &mut Ring) {
        // SAFETY: the caller's promise.
        unsafe {
            self.staging.drain(..).for_each(|chunk| staging.recycle(chunk));
            ring.recycle(&mut self.uniforms);
        }
    }

    /// # Safety
    /// No submission uses it, it has been released, and it is never used again.
    pub unsafe fn destroy(&self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe {
            self.pool.destroy(gpu);
            gpu.destroy(self.fence);
            gpu.destroy(self.early_fence);
            gpu.destroy(self.timestamps.raw);
            gpu.destroy(self.occlusion.raw);
            gpu.destroy(self.fillers.raw);
        }
    }
}
