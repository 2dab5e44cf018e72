//! Raw Vulkan's frames in flight, and a frame's operations.

use super::assets::{Assets, SLOTS};
use super::device::{Mapped, Owner, RawVulkan};
use super::recorder::Recorder;
use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{self, Op, Scene};
use crate::wgsl::Form;
use ash::vk::{self, PipelineStageFlags as Stage};

/// What one frame records into.
#[derive(Clone, Copy, Default)]
struct Slot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    is_pending: bool,
}

struct Loaded<'a> {
    owner: Owner<'a>,
    scene: &'a Scene,
    assets: Assets,
    /// For uploads and readbacks.
    host: Mapped,
    slots: [Slot; SLOTS],
    /// The next frame's slot. It is idle.
    slot: usize,
    read_bytes: Option<usize>,
}

impl Library for RawVulkan {
    fn device_name(&self) -> String {
        self.name.clone()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        if self.form == Form::Pushed
            && scene.most_uniform_bytes() > self.limits.max_push_constants_size
        {
            return Ok(None);
        }
        let (owner, device, mut slots) = (Owner::new(self), &self.device, [Slot::default(); SLOTS]);
        for slot in &mut slots {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let one = vk::CommandBufferAllocateInfo::default().command_buffer_count(1);
            // SAFETY: the descriptions are valid.
            unsafe {
                slot.pool = owner.keep(device.create_command_pool(&info, None))?;
                slot.commands = device.allocate_command_buffers(&one.command_pool(slot.pool))?[0];
                slot.fence = owner.keep(device.create_fence(&Default::default(), None))?;
            }
        }
        let bytes =
            scene.images.iter().map(|it| (4 * it.side * it.side * it.layers) as usize).sum();
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let (host, assets) =
            (owner.mapped(bytes, usage, Default::default())?, Assets::new(&owner, scene)?);
        let mut loaded = Loaded { owner, scene, assets, host, slots, slot: 0, read_bytes: None };
        let (recorder, mut staged) = (loaded.begin()?, 0);
        for (index, surface) in loaded.assets.images.iter().enumerate() {
            let pixels = scene.images.get(index).and_then(|image| image.pixels.as_deref());
            recorder.initialize(surface, &loaded.host, pixels.map(|pixels| (pixels, staged)));
            staged += pixels.map_or(0, <[u8]>::len);
        }
        loaded.end()?;
        loaded.finish()?;
        Ok(Some(Box::new(loaded)))
    }
}

impl Loaded<'_> {
    fn begin(&self) -> Result<Recorder<'_>> {
        let (device, Slot { pool, commands, is_pending, .. }) =
            (&self.owner.gpu.device, self.slots[self.slot]);
        assert!(!is_pending);
        let flags = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: the slot is idle.
        unsafe {
            device.reset_command_pool(pool, Default::default())?;
            device.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().flags(flags),
            )?;
        }
        Ok(Recorder::new(device, self.scene, &self.assets, commands, self.slot))
    }

    fn end(&mut self) -> Result<()> {
        let (gpu, slot) = (self.owner.gpu, &mut self.slots[self.slot]);
        let info = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&slot.commands));
        // SAFETY: the command buffer is recording, outside a pass, and the fence is unsignalled.
        unsafe {
            gpu.device.end_command_buffer(slot.commands)?;
            gpu.device.queue_submit(gpu.queue, &[info], slot.fence)?;
        }
        (slot.is_pending, self.slot) = (true, (self.slot + 1) % SLOTS);
        Ok(())
    }

    fn wait(&mut self, slot: usize) -> Result<()> {
        let (device, slot) = (&self.owner.gpu.device, &mut self.slots[slot]);
        if std::mem::take(&mut slot.is_pending) {
            // SAFETY: the fence has been submitted.
            unsafe {
                device.wait_for_fences(&[slot.fence], true, u64::MAX)?;
                device.reset_fences(&[slot.fence])?;
            }
        }
        Ok(())
    }

    /// With timers, which are reset here, each pass writes two.
    fn play(&mut self, ops: &[Op], timers: Option<(vk::QueryPool, u32)>) -> Result<()> {
        let (mut recorder, mut read_bytes, mut written) = (self.begin()?, None, 0..);
        let (device, assets, slot) = (&self.owner.gpu.device, &self.assets, self.slot);
        let commands = self.slots[slot].commands;
        let mut stamp = || {
            if let (Some((pool, count)), Some(query)) = (timers, written.next()) {
                // SAFETY: the command buffer is recording, outside a pass, and the pool is idle.
                unsafe {
                    (query == 0).then(|| device.cmd_reset_query_pool(commands, pool, 0, count));
                    device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, pool, query);
                }
            }
        };
        for op in ops {
            match *op {
                Op::Pass(ref pass) => {
                    stamp();
                    recorder.pass(pass)?;
                    stamp();
                }
                // SAFETY: a buffer that frames write has a part for this slot, which is idle.
                Op::WriteBuffer { buffer, offset: 0, ref bytes } => unsafe {
                    assets.arena.write(assets.offsets[buffer][slot] as usize, bytes);
                },
                Op::Read(image) => {
                    read_bytes = Some(recorder.download(&assets.images[image], &self.host))
                }
                _ => return unplayed(),
            }
        }
        self.read_bytes = read_bytes;
        self.end()
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        self.play(ops, None)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        (0..SLOTS).try_for_each(|slot| self.wait(slot))?;
        self.slot = 0;
        // SAFETY: the copy is done, so the coherent buffer holds the bytes.
        let read = |bytes| unsafe { std::slice::from_raw_parts(self.host.bytes, bytes).to_vec() };
        Ok(self.read_bytes.take().map(read))
    }

    fn pace(&mut self) -> Result<bool> {
        self.wait(self.slot).map(|()| true)
    }

    fn gpu_time(&mut self, ops: &[Op]) -> Result<Option<f64>> {
        let (gpu, mut times) = (self.owner.gpu, vec![0u64; 2 * scene::passes(ops).count()]);
        let (owner, count) = (Owner::new(gpu), times.len() as u32);
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        // SAFETY: the description is valid.
        let pool =
            owner.keep(unsafe { gpu.device.create_query_pool(&info.query_count(count), None) })?;
        self.play(ops, Some((pool, count)))?;
        self.finish()?;
        // SAFETY: every query has been written.
        unsafe {
            gpu.device.get_query_pool_results(pool, 0, &mut times, vk::QueryResultFlags::TYPE_64)
        }?;
        let ticks: u64 = times.chunks(2).map(|pass| pass[1].saturating_sub(pass[0])).sum();
        Ok(Some(ticks as f64 * f64::from(gpu.limits.timestamp_period) / 1e3))
    }

    fn gpu_bytes(&self) -> Option<u64> {
        Some(self.owner.allocated.get() - self.host.size as u64)
    }
}
