//! GPU time between markers.

use crate::gpu::Gpu;
use ash::vk;
use std::collections::VecDeque;
use upright_core::Result;

/// Durations that nobody asks for are dropped after this many submissions.
const KEPT_FOR: u64 = 64;

/// The timestamps of one submission.
#[derive(Default)]
pub(crate) struct Timer {
    pub pool: vk::QueryPool,
    capacity: u32,
    planned: u32,
    written: u32,
}

impl Timer {
    /// Readies so many timestamps, which may be none. The last submission's must have finished.
    pub fn begin(&mut self, gpu: &Gpu, commands: vk::CommandBuffer, count: u32) -> Result<()> {
        (self.planned, self.written) = (0, 0);
        if count > self.capacity {
            let capacity = count.next_power_of_two().max(64);
            let info = vk::QueryPoolCreateInfo::default()
                .query_type(vk::QueryType::TIMESTAMP)
                .query_count(capacity);
            // SAFETY: the count is not zero.
            let pool =
                gpu.made(unsafe { gpu.device.create_query_pool(&info, None) }, "make timers")?;
            // SAFETY: the only submission that used the old pool has finished.
            unsafe { gpu.destroy(std::mem::replace(&mut self.pool, pool)) };
            self.capacity = capacity;
        }
        if count > 0 {
            // SAFETY: the command buffer is recording outside a pass, and the pool is this large.
            unsafe { gpu.device.cmd_reset_query_pool(commands, self.pool, 0, count) };
        }
        self.planned = count;
        Ok(())
    }

    /// Marks when all earlier work ends, so that neighbouring timers never count the same time.
    pub fn stamp(&mut self, gpu: &Gpu, commands: vk::CommandBuffer) {
        if self.written < self.planned {
            let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
            // SAFETY: the command buffer is recording, and this query was reset and is unused.
            unsafe { gpu.device.cmd_write_timestamp(commands, stage, self.pool, self.written) };
            self.written += 1;
        }
    }
}

/// The durations of finished submissions, until they are asked for.
pub(crate) struct Timings {
    valid_bits: u64,
    nanoseconds_per_tick: f64,
    ticks: Vec<u64>,
    /// Serials, rising, and nanoseconds.
    finished: VecDeque<(u64, u64)>,
}

impl Timings {
    pub fn new(bits: u32, period: f32) -> Self {
        Self {
            valid_bits: u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0),
            nanoseconds_per_tick: period.into(),
            ticks: Vec::new(),
            finished: VecDeque::new(),
        }
    }

    pub fn are_supported(&self) -> bool {
        self.valid_bits != 0
    }

    /// Reads the timestamps of a submission that has just finished. If that fails it has none.
    pub fn collect(&mut self, gpu: &Gpu, timer: &Timer, serial: u64) {
        if timer.written == 0 {
            return;
        }
        self.forget_before(serial.saturating_sub(KEPT_FOR));
        self.ticks.resize(timer.written as usize, 0);
        let flags = vk::QueryResultFlags::TYPE_64;
        // SAFETY: the submission wrote this many queries, and they are asked for as `u64`.
        let result =
            unsafe { gpu.device.get_query_pool_results(timer.pool, 0, &mut self.ticks, flags) };
        if gpu.check(result, "read timers").is_ok() {
            for [start, end] in self.ticks.as_chunks().0 {
                let ticks = end.wrapping_sub(*start) & self.valid_bits;
                self.finished
                    .push_back((serial, (ticks as f64 * self.nanoseconds_per_tick) as u64));
            }
        }
    }

    fn forget_before(&mut self, serial: u64) {
        while self.finished.pop_front_if(|(of, _)| *of < serial).is_some() {}
    }

    pub fn take(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.forget_before(serial);
        let before = nanoseconds.len();
        while let Some((_, duration)) = self.finished.pop_front_if(|(of, _)| *of == serial) {
            nanoseconds.push(duration);
        }
        nanoseconds.len() > before
    }
}
