//! Draw lists as secondary command buffers.
//!
//! A list is replayed inline the first time that it runs, as many are never run again.

use crate::Vulkan;
use crate::gpu::Gpu;
use crate::replay::Encoder;
use crate::ring::Ring;
use crate::submit::Frame;
use ash::vk::{self, CommandBufferUsageFlags as Usage, Handle};
use upright_core::backend::{ListDesc, ListId};
use upright_core::command::{Command, Stream};
use upright_core::step::{Render, Submission};
use upright_core::{Result, Slab};

struct List {
    desc: ListDesc,
    has_run: bool,
    /// Null until it has been encoded.
    commands: vk::CommandBuffer,
    ring: Ring,
}

#[derive(Default)]
pub(crate) struct Lists {
    all: Slab<List>,
    pool: vk::CommandPool,
    /// The secondaries of the open pass.
    sequence: Vec<vk::CommandBuffer>,
}

impl Lists {
    pub fn insert(&mut self, desc: ListDesc) -> ListId {
        let (commands, ring) = Default::default();
        ListId(self.all.insert(List { desc, has_run: false, commands, ring }))
    }

    pub fn stream(&self, id: ListId) -> &Stream {
        &self.all[id.0].desc.stream
    }

    /// Notes that a pass runs its lists, and tells whether any of them has run before.
    pub fn any_repeats(&mut self, submission: &Submission, render: &Render) -> bool {
        let mut repeats = false;
        for command in submission.spans(render).iter().flat_map(|span| submission.stream.span(span))
        {
            if let Command::List(id) = command {
                repeats |= std::mem::replace(&mut self.all[id.0].has_run, true);
            }
        }
        repeats
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: ListId) {
        let mut list = self.all.remove(id.0);
        // SAFETY: by the contract no submission uses it.
        unsafe { self.release(gpu, list.commands, &mut list.ring) };
    }

    /// # Safety
    /// No submission uses either.
    unsafe fn release(&self, gpu: &Gpu, commands: vk::CommandBuffer, ring: &mut Ring) {
        // SAFETY: the caller's promise, and a list's commands come from this pool.
        unsafe {
            if !commands.is_null() {
                gpu.device.free_command_buffers(self.pool, &[commands]);
            }
            ring.truncate(gpu, 0);
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        for id in crate::ids(&self.all) {
            self.destroy(gpu, ListId(id));
        }
        // SAFETY: the device is idle and about to go.
        unsafe { gpu.destroy(self.pool) };
    }
}

impl Vulkan {
    /// Fills an open pass with its lists' secondaries, and with the frame's own for other draws.
    pub(crate) fn execute_lists(
        &mut self,
        frame: &mut Frame,
        submission: &Submission,
        render: &Render,
        pass: vk::RenderPass,
    ) -> Result<()> {
        self.lists.sequence.clear();
        let (stream, target) = (&submission.stream, (render.size, render.flipped));
        for span in submission.spans(render) {
            for piece in stream.span(span).split_inclusive(|it| matches!(it, Command::List(_))) {
                let (draws, list) = match piece {
                    [draws @ .., Command::List(id)] => (draws, Some(*id)),
                    draws => (draws, None),
                };
                if !draws.is_empty() {
                    let encoder = Encoder::new(frame.next_secondary(&self.gpu)?, target);
                    self.lists.sequence.push(encoder.commands);
                    self.encode(
                        encoder,
                        pass,
                        Usage::ONE_TIME_SUBMIT,
                        &mut frame.ring,
                        stream,
                        draws,
                    )?;
                }
                if let Some(id) = list {
                    let commands = self.encoded_list(id, pass)?;
                    self.lists.sequence.push(commands);
                }
            }
        }
        // SAFETY: a pass for secondaries is open, and each was recorded for a compatible one.
        unsafe { self.gpu.device.cmd_execute_commands(frame.commands, &self.lists.sequence) };
        Ok(())
    }

    fn encoded_list(&mut self, id: ListId, pass: vk::RenderPass) -> Result<vk::CommandBuffer> {
        let List { desc, commands, .. } = &self.lists.all[id.0];
        if !commands.is_null() {
            return Ok(*commands);
        }
        if self.lists.pool.is_null() {
            self.lists.pool = self.gpu.new_command_pool(Default::default())?;
        }
        let commands = self.gpu.new_commands(self.lists.pool, vk::CommandBufferLevel::SECONDARY)?;
        let (encoder, mut ring) =
            (Encoder::new(commands, (desc.size, desc.flipped)), Ring::default());
        self.encode(
            encoder,
            pass,
            Usage::SIMULTANEOUS_USE,
            &mut ring,
            &desc.stream,
            &desc.stream.commands,
        )
        // SAFETY: neither has been submitted.
        .inspect_err(|_| unsafe { self.lists.release(&self.gpu, commands, &mut ring) })?;
        let list = &mut self.lists.all[id.0];
        (list.commands, list.ring, list.desc.stream) = (commands, ring, Stream::default());
        Ok(commands)
    }

    fn encode(
        &self,
        mut encoder: Encoder,
        pass: vk::RenderPass,
        usage: Usage,
        ring: &mut Ring,
        stream: &Stream,
        draws: &[Command],
    ) -> Result<()> {
        let inherited = vk::CommandBufferInheritanceInfo::default().render_pass(pass);
        let info = vk::CommandBufferBeginInfo::default()
            .flags(usage | Usage::RENDER_PASS_CONTINUE)
            .inheritance_info(&inherited);
        self.gpu.begin_commands(encoder.commands, &info)?;
        self.replay_draws(&mut encoder, ring, stream, draws)?;
        self.gpu.end_commands(encoder.commands)
    }
}
