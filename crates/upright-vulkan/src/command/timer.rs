//! GPU time between markers: a timestamp at each, kept as durations until the facade asks.

use crate::command::query::QueryPool;
use crate::device::gpu::Gpu;
use ash::vk;
use std::collections::VecDeque;

/// Durations that nobody asks for are dropped after this many submissions.
const KEPT_FOR: u64 = 64;

/// Marks when all earlier work ends, so that neighbouring timers never count the same time. An
/// untimed submission has no queries, and gets no mark.
pub(crate) fn stamp(gpu: &Gpu, commands: vk::CommandBuffer, pool: &QueryPool, written: &mut u32) {
    if *written < pool.count {
        let stage = vk::PipelineStageFlags::BOTTOM_OF_PIPE;
        // SAFETY: the command buffer is recording, and this query was reset and is unused.
        unsafe { gpu.device.cmd_write_timestamp(commands, stage, pool.raw, *written) };
        *written += 1;
    }
}

/// The nanoseconds of finished submissions' timers, each beside its serial, oldest first.
#[derive(Default)]
pub(crate) struct Timings(VecDeque<(u64, u64)>);

impl Timings {
    /// Reads the timestamps of a submission that has just finished. If that fails it has none.
    pub fn collect(&mut self, gpu: &Gpu, pool: &QueryPool, serial: u64, ticks: &mut Vec<u64>) {
        self.forget_before(serial.saturating_sub(KEPT_FOR));
        if let Err(error) = pool.fetch(gpu, ticks) {
            return log::warn!(target: "upright", "a frame has no timings: {error}");
        }
        let valid = u64::MAX >> (64 - gpu.physical.timestamp_bits(gpu.family).clamp(1, 64));
        let period = f64::from(gpu.limits().timestamp_period);
        for [start, end] in ticks.as_chunks().0 {
            self.0.push_back((serial, ((end.wrapping_sub(*start) & valid) as f64 * period) as u64));
        }
    }

    fn forget_before(&mut self, serial: u64) {
        while self.0.pop_front_if(|(of, _)| *of < serial).is_some() {}
    }

    pub fn take(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.forget_before(serial);
        let before = nanoseconds.len();
        while let Some((_, duration)) = self.0.pop_front_if(|(of, _)| *of == serial) {
            nanoseconds.push(duration);
        }
        nanoseconds.len() > before
    }

    pub fn shrink(&mut self) {
        self.0.shrink_to_fit();
    }
}
