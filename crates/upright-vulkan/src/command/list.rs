//! Draw lists, and the secondary command buffers that they are encoded into.
//!
//! A list is replayed inline the first time that it runs, as many are never run again. After that
//! it is encoded once, with uniforms of its own, and costs one call. It keeps its commands, since a
//! pass with occlusion queries, or a chain, replays them inline too, and a pass that needs variants of
//! its pipelines gets a secondary of its own.

use crate::command::adapt::{Adaptation, Adapter};
use crate::command::command_pool;
use crate::command::replay::{Encoder, Target};
use crate::device::gpu::Gpu;
use crate::resource::pipeline_state::Variation;
use crate::resource::program::Traits;
use crate::resource::resources::Resources;
use crate::resource::ring::{Chunk, Ring};
use ash::vk::{self, CommandBufferUsageFlags as Usage};
use upright_core::backend::{ListDesc, ListId};
use upright_core::batch::Batching;
use upright_core::command::{Command, Stream};
use upright_core::{Result, Slab};

struct Encoded {
    variation: Variation,
    commands: vk::CommandBuffer,
    uniforms: Vec<Chunk>,
}

struct List {
    stream: Stream,
    traits: Traits,
    has_run: bool,
    encoded: Vec<Encoded>,
}

/// Those of all the pipelines that some commands switch to.
pub(crate) fn traits_of(resources: &Resources, commands: &[Command]) -> Traits {
    commands.iter().fold(Traits::default(), |all, command| match *command {
        Command::Pipeline(id) => all.or(resources.variants.traits(id)),
        _ => all,
    })
}

#[derive(Default)]
pub(crate) struct Lists {
    all: Slab<List, ListId>,
    /// Made when the first list is encoded.
    pool: Option<vk::CommandPool>,
}

/// The open render pass that secondaries are recorded for.
pub(crate) struct Within<'a> {
    pub gpu: &'a Gpu,
    pub resources: &'a mut Resources,
    pub adapter: &'a mut Adapter,
    pub adaptation: &'a Adaptation,
    pub pass: vk::RenderPass,
    pub target: Target,
    pub batching: Batching,
}

impl Within<'_> {
    pub fn encode(
        &mut self,
        (commands, usage): (vk::CommandBuffer, Usage),
        ring: &mut Ring,
        stream: &Stream,
        draws: &[Command],
    ) -> Result<()> {
        let draws = self.adapter.adapt(self.gpu, self.resources, self.adaptation, draws)?;
        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(self.pass);
        let info = vk::CommandBufferBeginInfo::default()
            .flags(usage | Usage::RENDER_PASS_CONTINUE)
            .inheritance_info(&inherited);
        command_pool::begin(self.gpu, commands, &info)?;
        let mut encoder =
            Encoder::new(commands, self.target, self.adaptation.variation.turn, self.batching);
        encoder.replay_draws(self.gpu, self.resources, ring, stream, draws)?;
        command_pool::end(self.gpu, commands)
    }
}

impl Lists {
    pub fn create(&mut self, resources: &Resources, desc: ListDesc) -> ListId {
        let traits = traits_of(resources, &desc.stream.commands);
        self.all.insert(List { stream: desc.stream, traits, has_run: false, encoded: Vec::new() })
    }

    pub fn stream(&self, id: ListId) -> &Stream {
        &self.all[id].stream
    }

    pub fn traits(&self, id: ListId) -> Traits {
        self.all[id].traits
    }

    /// Notes that a list runs, and tells whether it has run before.
    pub fn note_run(&mut self, id: ListId) -> bool {
        std::mem::replace(&mut self.all[id].has_run, true)
    }

    /// A list's secondary. By the contract, all passes of one variation that run it are compatible.
    pub fn encoded(
        &mut self,
        within: &mut Within<'_>,
        ring: &mut Ring,
        id: ListId,
    ) -> Result<vk::CommandBuffer> {
        let (gpu, variation, list) = (within.gpu, within.adaptation.variation, &mut self.all[id]);
        if let Some(known) = list.encoded.iter().find(|it| it.variation == variation) {
            return Ok(known.commands);
        }
        let pool = match self.pool {
            Some(pool) => pool,
            None => *self.pool.insert(command_pool::create_lasting(gpu)?),
        };
        let commands = command_pool::allocate(gpu, pool, vk::CommandBufferLevel::SECONDARY)?;
        let of_frame = std::mem::take(&mut ring.open);
        let outcome = within.encode(
            (commands, Usage::SIMULTANEOUS_USE),
            ring,
            &list.stream,
            &list.stream.commands,
        );
        let encoded = Encoded {
            variation,
            commands,
            uniforms: std::mem::replace(&mut ring.open, of_frame).chunks,
        };
        match outcome {
            Ok(()) => list.encoded.push(encoded),
            // SAFETY: it has not been submitted.
            Err(_) => unsafe { self.release(gpu, ring, encoded) },
        }
        outcome.map(|()| commands)
    }

    /// # Safety
    /// No submission uses it.
    unsafe fn release(&self, gpu: &Gpu, ring: &mut Ring, mut encoded: Encoded) {
        // SAFETY: the caller's promise, and each list's secondary comes from this pool.
        unsafe {
            self.pool.inspect(|&pool| gpu.device.free_command_buffers(pool, &[encoded.commands]));
            ring.recycle(&mut encoded.uniforms);
        }
    }

    pub fn destroy(&mut self, gpu: &Gpu, ring: &mut Ring, id: ListId) {
        // SAFETY: by the contract no submission uses it.
        self.all
            .remove(id)
            .encoded
            .into_iter()
            .for_each(|it| unsafe { self.release(gpu, ring, it) });
    }

    /// Frees some secondaries of every list.
    ///
    /// # Safety
    /// No submission uses them.
    pub unsafe fn evict(
        &mut self,
        gpu: &Gpu,
        ring: &mut Ring,
        is_stale: impl Fn(&Variation) -> bool,
    ) {
        let stale = self
            .all
            .values_mut()
            .flat_map(|list| list.encoded.extract_if(.., |it| is_stale(&it.variation)));
        for encoded in stale.collect::<Vec<_>>() {
            // SAFETY: the caller's promise.
            unsafe { self.release(gpu, ring, encoded) };
        }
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
        self.all
            .drain()
            .flat_map(|list| list.encoded)
            .for_each(|mut it| unsafe { ring.recycle(&mut it.uniforms) });
        self.shrink(gpu);
    }
}
