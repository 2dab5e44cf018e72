//! Query pools, for a submission's timestamps and occlusion queries.
//!
//! The CPU fetches results once the submission has finished. The GPU never waits for one, so a
//! query that was not run cannot hang it.

use crate::device::gpu::Gpu;
use crate::resource::readback::Reads;
use ash::vk;
use upright_core::backend::ReadId;
use upright_core::{Result, try_reserve};

/// It grows to the most queries that a submission has had.
pub(crate) struct QueryPool {
    kind: vk::QueryType,
    pub raw: vk::QueryPool,
    capacity: u32,
    /// How many the submission has.
    pub count: u32,
}

impl QueryPool {
    pub fn new(kind: vk::QueryType) -> Self {
        Self { kind, raw: vk::QueryPool::null(), capacity: 0, count: 0 }
    }

    /// Readies so many queries, which may be none.
    ///
    /// # Safety
    /// The last submission that used the pool has finished.
    #[inline]
    pub unsafe fn begin(
        &mut self,
        gpu: &Gpu,
        commands: vk::CommandBuffer,
        count: u32,
    ) -> Result<()> {
        if count > self.capacity {
            let capacity = count.next_power_of_two().max(64);
            let info =
                vk::QueryPoolCreateInfo::default().query_type(self.kind).query_count(capacity);
            // SAFETY: the count is not zero.
            let raw =
                gpu.made(unsafe { gpu.device.create_query_pool(&info, None) }, "make queries")?;
            // SAFETY: the caller's promise.
            unsafe { gpu.destroy(std::mem::replace(&mut self.raw, raw)) };
            self.capacity = capacity;
        }
        if count > 0 {
            // SAFETY: the command buffer is recording outside a pass, and the pool is this large.
            unsafe { gpu.device.cmd_reset_query_pool(commands, self.raw, 0, count) };
        }
        self.count = count;
        Ok(())
    }

    /// Replaces `results` with those of a submission that has finished.
    pub fn fetch(&self, gpu: &Gpu, results: &mut Vec<u64>) -> Result<()> {
        results.clear();
        try_reserve(results, self.count as usize)?;
        results.resize(self.count as usize, 0);
        // SAFETY: the submission reset this many queries, and they are asked for as `u64`.
        let fetched = unsafe {
            gpu.device.get_query_pool_results(self.raw, 0, results, vk::QueryResultFlags::TYPE_64)
        };
        match fetched {
            // With multiview, a driver may put all samples in the first view's query, and leave
            // the others without a result. They stay zero.
            Err(vk::Result::NOT_READY) if self.kind == vk::QueryType::OCCLUSION => Ok(()),
            fetched => gpu.check(fetched, "read queries"),
        }
    }
}

/// Fills the read of a finished submission's occlusion queries.
pub(crate) fn deliver(
    gpu: &Gpu,
    pool: &QueryPool,
    reads: &Reads,
    to: ReadId,
    scratch: &mut Vec<u64>,
) -> Result<()> {
    pool.fetch(gpu, scratch)?;
    // SAFETY: by the contract the read is for these queries alone.
    unsafe { reads.fill(to, scratch.iter().map(|&samples| u32::from(samples > 0))) };
    Ok(())
}
