//! Draw lists, and the secondary command buffers that they are encoded into.
//!
//! A list is replayed inline the first time that it runs, as many are never run again. After that
//! it is encoded once, with uniforms of its own, and costs one call. It keeps its commands, since a
//! pass with occlusion queries replays them inline too.

use crate::command::command_pool;
use crate::command::replay::{Encoder, Target};
use crate::device::gpu::Gpu;
use crate::resource::resources::Resources;
use crate::resource::ring::{Chunk, Ring};
use ash::vk::{self, CommandBufferUsageFlags as Usage};
use upright_core::backend::{ListDesc, ListId};
use upright_core::command::{Command, Stream};
use upright_core::{Result, Slab};

struct List {
    stream: Stream,
    has_run: bool,
    encoded: Option<vk::CommandBuffer>,
    uniforms: Vec<Chunk>,
}

#[derive(Default)]
pub(crate) struct Lists {
    all: Slab<List, ListId>,
    /// Made when the first list is encoded.
    pool: Option<vk::CommandPool>,
}

/// The open render pass that secondaries are recorded for.
#[derive(Clone, Copy)]
pub(crate) struct Within<'a> {
    pub gpu: &'a Gpu,
    pub resources: &'a Resources,
    pub pass: vk::RenderPass,
    pub target: Target,
}

impl Within<'_> {
    pub fn encode(
        &self,
        (commands, usage): (vk::CommandBuffer, Usage),
        ring: &mut Ring,
        stream: &Stream,
        draws: &[Command],
    ) -> Result<()> {
        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(self.pass);
        let info = vk::CommandBufferBeginInfo::default()
            .flags(usage | Usage::RENDER_PASS_CONTINUE)
            .inheritance_info(&inherited);
        command_pool::begin(self.gpu, commands, &info)?;
        Encoder::new(commands, self.target).replay_draws(
            self.gpu,
            self.resources,
            ring,
            stream,
            draws,
        )?;
        command_pool::end(self.gpu, commands)
    }
}

impl Lists {
    pub fn create(&mut self, desc: ListDesc) -> ListId {
        self.all.insert(List {
            stream: desc.stream,
            has_run: false,
            encoded: None,
            uniforms: Vec::new(),
        })
    }

    pub fn stream(&self, id: ListId) -> &Stream {
        &self.all[id].stream
    }

    /// Notes that a list runs, and tells whether it has run before.
    pub fn note_run(&mut self, id: ListId) -> bool {
        std::mem::replace(&mut self.all[id].has_run, true)
    }

    /// A list's secondary. By the contract, every pass that runs it is compatible with this one.
    pub fn encoded(
        &mut self,
        within: &Within<'_>,
        ring: &mut Ring,
        id: ListId,
    ) -> Result<vk::CommandBuffer> {
        let (gpu, list) = (within.gpu, &mut self.all[id]);
        if let Some(commands) = list.encoded {
            return Ok(commands);
        }
        let pool = match self.pool {
            Some(pool) => pool,
            None => *self.pool.insert(command_pool::create(gpu, Default::default())?),
        };
        let commands = command_pool::allocate(gpu, pool, vk::CommandBufferLevel::SECONDARY)?;
        let of_frame = std::mem::take(&mut ring.open);
        let encoded = within.encode(
            (commands, Usage::SIMULTANEOUS_USE),
            ring,
            &list.stream,
            &list.stream.commands,
        );
        list.uniforms = std::mem::replace(&mut ring.open, of_frame).chunks;
        list.encoded = Some(commands);
        // SAFETY: it has not been submitted.
        encoded.inspect_err(|_| unsafe { self.release(gpu, ring, id) })?;
        Ok(commands)
    }

    /// # Safety
    /// No submission uses the list's secondary.
    unsafe fn release(&mut self, gpu: &Gpu, ring: &mut Ring, id: ListId) {
        let list = &mut self.all[id];
        // SAFETY: the caller's promise, and each list's secondary comes from this pool.
        unsafe {
            if let Some((commands, pool)) = list.encoded.take().zip(self.pool) {
                gpu.device.free_command_buffers(pool, &[commands]);
            }
            ring.recycle(&mut list.uniforms);
        }
    }

    pub fn destroy(&mut self, gpu: &Gpu, ring: &mut Ring, id: ListId) {
        // SAFETY: by the contract no submission uses it.
        unsafe { self.release(gpu, ring, id) };
        self.all.remove(id);
    }

    /// Gives the pool's unused memory back to the driver.
    pub fn shrink(&mut self, gpu: &Gpu) {
        // SAFETY: only this thread uses the pool, and without lists it holds no command buffer.
        unsafe {
            match self.pool.take_if(|_| self.all.is_empty()) {
                Some(pool) => gpu.destroy(pool),
                None => self
                    .pool
                    .into_iter()
                    .for_each(|pool| gpu.device.trim_command_pool(pool, Default::default())),
            }
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu, ring: &mut Ring) {
        // SAFETY: the device is idle and about to go.
        self.all.drain().for_each(|mut list| unsafe { ring.recycle(&mut list.uniforms) });
        self.shrink(gpu);
    }
}
