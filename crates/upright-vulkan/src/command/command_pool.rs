//! A pool of command buffers that are recorded once and reset together.

use crate::device::gpu::Gpu;
use ash::vk::{self, CommandBufferLevel as Level, CommandBufferUsageFlags as Usage};
use upright_core::Result;

fn create(gpu: &Gpu, flags: vk::CommandPoolCreateFlags) -> Result<vk::CommandPool> {
    let info = vk::CommandPoolCreateInfo::default().flags(flags).queue_family_index(gpu.family);
    // SAFETY: the device has a queue of this family.
    gpu.made(unsafe { gpu.device.create_command_pool(&info, None) }, "make a command pool")
}

/// A pool whose command buffers outlast frames, and are freed one by one.
pub(crate) fn create_lasting(gpu: &Gpu) -> Result<vk::CommandPool> {
    match gpu.workarounds.frees_only_resettable_commands {
        true => create(gpu, vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER),
        false => create(gpu, vk::CommandPoolCreateFlags::empty()),
    }
}

pub(crate) fn allocate(
    gpu: &Gpu,
    pool: vk::CommandPool,
    level: Level,
) -> Result<vk::CommandBuffer> {
    let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).level(level);
    // SAFETY: the pool is this device's, and only this thread uses it.
    let result = unsafe { gpu.device.allocate_command_buffers(&info.command_buffer_count(1)) };
    gpu.made(result.map(|buffers| buffers[0]), "make a command buffer")
}

/// Starts recording into a command buffer that is new, or whose pool has been reset.
pub(crate) fn begin(
    gpu: &Gpu,
    commands: vk::CommandBuffer,
    info: &vk::CommandBufferBeginInfo<'_>,
) -> Result<()> {
    // SAFETY: it is in the initial state, and only this thread uses its pool.
    gpu.check(unsafe { gpu.device.begin_command_buffer(commands, info) }, "record commands")
}

pub(crate) fn end(gpu: &Gpu, commands: vk::CommandBuffer) -> Result<()> {
    // SAFETY: it is recording, and every pass and query that it began has ended.
    gpu.check(unsafe { gpu.device.end_command_buffer(commands) }, "record commands")
}

/// The command buffers of one level.
#[derive(Default)]
struct Buffers {
    all: Vec<vk::CommandBuffer>,
    used: usize,
}

impl Buffers {
    fn next(
        &mut self,
        gpu: &Gpu,
        pool: vk::CommandPool,
        level: Level,
    ) -> Result<vk::CommandBuffer> {
        if self.used == self.all.len() {
            self.all.push(allocate(gpu, pool, level)?);
        }
        self.used += 1;
        Ok(self.all[self.used - 1])
    }
}

#[derive(Default)]
pub(crate) struct CommandPool {
    raw: vk::CommandPool,
    primaries: Buffers,
    secondaries: Buffers,
}

impl CommandPool {
    /// Makes the pool, with the two primaries that most frames need: to draw, and to present.
    pub fn create(&mut self, gpu: &Gpu) -> Result<()> {
        self.raw = create(gpu, vk::CommandPoolCreateFlags::TRANSIENT)?;
        (0..2).try_for_each(|_| self.primaries.next(gpu, self.raw, Level::PRIMARY).map(drop))
    }

    /// # Safety
    /// No submission uses its command buffers.
    pub unsafe fn reset(&mut self, gpu: &Gpu) -> Result<()> {
        (self.primaries.used, self.secondaries.used) = (0, 0);
        // SAFETY: the caller's promise.
        let reset = unsafe { gpu.device.reset_command_pool(self.raw, Default::default()) };
        gpu.check(reset, "reset commands")
    }

    pub fn begin_primary(&mut self, gpu: &Gpu) -> Result<vk::CommandBuffer> {
        let commands = self.primaries.next(gpu, self.raw, Level::PRIMARY)?;
        let info = vk::CommandBufferBeginInfo::default().flags(Usage::ONE_TIME_SUBMIT);
        begin(gpu, commands, &info).map(|()| commands)
    }

    pub fn next_secondary(&mut self, gpu: &Gpu) -> Result<vk::CommandBuffer> {
        self.secondaries.next(gpu, self.raw, Level::SECONDARY)
    }

    /// Those begun since the last reset, in order.
    pub fn primaries(&self) -> &[vk::CommandBuffer] {
        &self.primaries.all[..self.primaries.used]
    }

    pub fn uses_secondaries(&self) -> bool {
        self.secondaries.used > 0
    }

    /// # Safety
    /// No submission uses its command buffers.
    pub unsafe fn destroy(&self, gpu: &Gpu) {
        // SAFETY: the caller's promise.
        unsafe { gpu.destroy(self.raw) };
    }
}
