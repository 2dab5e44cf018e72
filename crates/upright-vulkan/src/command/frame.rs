//! All that one submission records into, and holds until it has finished.

use crate::command::command_pool::CommandPool;
use crate::command::query::QueryPool;
use crate::device::gpu::Gpu;
use crate::resource::mapped::Buffer;
use crate::resource::ring::{Chunk, Ring};
use crate::resource::staging::Staging;
use ash::vk;
use upright_core::Result;
use upright_core::backend::ReadId;

pub(crate) struct Frame {
    pub serial: u64,
    pub pool: CommandPool,
    pub fence: vk::Fence,
    pub timestamps: QueryPool,
    pub occlusion: QueryPool,
    /// Where the results of `occlusion` go.
    pub occlusion_read: Option<ReadId>,
    pub staging: Vec<Buffer>,
    pub uniforms: Vec<Chunk>,
    /// Whether it was in flight during a full trim, and so is not kept at its old size.
    pub is_trimmed: bool,
}

impl Frame {
    pub fn new(gpu: &Gpu) -> Result<Box<Self>> {
        // SAFETY: the default description is valid.
        let fence = unsafe { gpu.device.create_fence(&Default::default(), None) };
        let mut frame = Box::new(Self {
            serial: 0,
            pool: CommandPool::default(),
            fence: gpu.made(fence, "make a fence")?,
            timestamps: QueryPool::new(vk::QueryType::TIMESTAMP),
            occlusion: QueryPool::new(vk::QueryType::OCCLUSION),
            occlusion_read: None,
            staging: Vec::new(),
            uniforms: Vec::new(),
            is_trimmed: false,
        });
        // SAFETY: nothing has been submitted with it.
        frame.pool.create(gpu).inspect_err(|_| unsafe { frame.destroy(gpu) })?;
        Ok(frame)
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
            gpu.destroy(self.timestamps.raw);
            gpu.destroy(self.occlusion.raw);
        }
    }
}
