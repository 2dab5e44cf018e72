//! Records one render step as one render pass.
//!
//! Its draws go inline, unless it runs a list that has run before. Vulkan does not mix inline draws
//! with secondaries, so the draws between its lists then get secondaries of the frame's own.

use crate::command::barrier::Recorder;
use crate::command::command_pool::CommandPool;
use crate::command::list::{Lists, Within};
use crate::command::replay::Encoder;
use crate::convert;
use crate::resource::framebuffer::Layers;
use crate::resource::render_pass::{Ops, PerAttachment, Role};
use crate::resource::resources::Resources;
use crate::resource::ring::Ring;
use ash::vk::{self, SubpassContents as Contents};
use upright_core::backend::ListId;
use upright_core::command::Command;
use upright_core::step::{ColorAttachment, Load, Render, Submission};
use upright_core::{Rect, Result};

/// All that recording a submission borrows.
pub(crate) struct Recording<'a> {
    pub submission: &'a Submission,
    pub serial: u64,
    pub recorder: Recorder<'a>,
    pub encoder: Encoder,
    pub pool: &'a mut CommandPool,
    pub occlusion: vk::QueryPool,
    pub resources: &'a mut Resources,
    pub ring: &'a mut Ring,
    pub lists: &'a mut Lists,
    /// Scratch for the secondaries of the open pass.
    pub secondaries: &'a mut Vec<vk::CommandBuffer>,
}

fn cleared<T: Copy>(load: &Load<T>) -> Option<T> {
    if let Load::Clear(value) = load { Some(*value) } else { None }
}

/// A pass's commands as runs of draws, each with the list that follows it.
fn pieces<'a>(
    submission: &'a Submission,
    render: &Render,
) -> impl Iterator<Item = (&'a [Command], Option<ListId>)> + use<'a> {
    let spans = submission.spans(render).iter().map(|span| submission.stream.span(span));
    let pieces = spans.flat_map(|span| span.split_inclusive(|it| matches!(it, Command::List(_))));
    pieces.map(|piece| match piece {
        [draws @ .., Command::List(id)] => (draws, Some(*id)),
        draws => (draws, None),
    })
}

impl Recording<'_> {
    /// `colors` takes the place of the step's own.
    pub fn pass(&mut self, render: &Render, colors: &[ColorAttachment]) -> Result<()> {
        let (gpu, submission) = (self.recorder.gpu, self.submission);
        match render.writes_storage {
            true => self.recorder.full_barrier(),
            false => self.recorder.end_transfers(),
        }
        // A query could not span the secondaries of a pass.
        let has_secondaries =
            render.has_lists && !render.has_queries && self.any_list_repeats(render);
        let contents =
            if has_secondaries { Contents::SECONDARY_COMMAND_BUFFERS } else { Contents::INLINE };
        let views = render.views.end - render.views.start;
        let pass = self.begin(render, colors, views, contents)?;
        self.encoder.target = (render.size, render.flipped);
        if views > 1 {
            // A pass with several views starts with all state undefined.
            self.encoder.forget(self.recorder.commands);
        }
        if render.has_queries {
            self.encoder.queries = (self.occlusion, render.views.start);
        }
        if has_secondaries {
            self.execute_secondaries(render, pass)?;
        } else if render.has_lists {
            self.replay_with_lists(render)?;
        } else {
            let stream = &submission.stream;
            for span in submission.spans(render) {
                self.encoder.replay_draws(
                    gpu,
                    self.resources,
                    self.ring,
                    stream,
                    stream.span(span),
                )?;
            }
        }
        // SAFETY: the pass was begun above, and has one subpass.
        unsafe { gpu.device.cmd_end_render_pass(self.recorder.commands) };
        if render.writes_storage {
            self.recorder.full_barrier();
        }
        Ok(())
    }

    #[inline(always)]
    fn begin(
        &mut self,
        render: &Render,
        colors: &[ColorAttachment],
        views: u32,
        contents: Contents,
    ) -> Result<vk::RenderPass> {
        let (mut uses, mut layers, mut clears) =
            (PerAttachment::new(), PerAttachment::new(), PerAttachment::new());
        // Values past the last clear are left out.
        let mut clear_count = 0;
        let mut attach = |role, subimage, main, stencil, clear: Option<vk::ClearValue>| {
            uses.push((role, main, stencil));
            layers.push(Layers::new(subimage, views));
            clears.push(clear.unwrap_or_default());
            if clear.is_some() {
                clear_count = clears.len();
            }
        };
        let (unused, resolved) = (Ops::default(), Ops::new(&Load::<()>::DontCare, true));
        for color in colors {
            let clear = cleared(&color.load).map(convert::clear_color);
            attach(Role::Color, color.target, Ops::new(&color.load, color.store), unused, clear);
            if let Some(resolve) = color.resolve {
                attach(Role::ColorResolve, resolve, resolved, unused, None);
            }
        }
        if let Some(it) = &render.depth {
            let clear = match (cleared(&it.depth_load), cleared(&it.stencil_load)) {
                (None, None) => None,
                (depth, stencil) => {
                    Some(convert::clear_depth_stencil(depth.unwrap_or(0.0), stencil.unwrap_or(0)))
                }
            };
            let role = if it.sampled { Role::SampledDepth } else { Role::Depth };
            let depth = Ops::new(&it.depth_load, it.depth_store);
            attach(role, it.target, depth, Ops::new(&it.stencil_load, it.stencil_store), clear);
            if let Some((resolve, mode)) = it.resolve {
                attach(Role::DepthResolve(mode), resolve, resolved, resolved, None);
            }
        }
        let (gpu, Resources { framebuffers, images, render_passes, .. }) =
            (self.recorder.gpu, &mut *self.resources);
        let (pass, framebuffer) = match framebuffers.find(&layers, &uses) {
            Some(known) => known,
            None => framebuffers.add(gpu, (images, render_passes), &layers, &uses, render.size)?,
        };
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(convert::rect(Rect::covering(render.size)))
            .clear_values(&clears[..clear_count]);
        // SAFETY: the command buffer is recording outside a pass, the framebuffer was made for a
        // compatible pass, and every image is in its resting layout.
        unsafe { gpu.device.cmd_begin_render_pass(self.recorder.commands, &info, contents) };
        Ok(pass)
    }

    #[inline(never)]
    fn any_list_repeats(&mut self, render: &Render) -> bool {
        let lists = pieces(self.submission, render).filter_map(|(_, list)| list);
        lists.fold(false, |repeats, id| repeats | self.lists.note_run(id))
    }

    #[inline(never)]
    fn replay_with_lists(&mut self, render: &Render) -> Result<()> {
        let (gpu, stream) = (self.recorder.gpu, &self.submission.stream);
        for (draws, list) in pieces(self.submission, render) {
            self.encoder.replay_draws(gpu, self.resources, self.ring, stream, draws)?;
            if let Some(list) = list.map(|id| self.lists.stream(id)) {
                self.encoder.replay_draws(gpu, self.resources, self.ring, list, &list.commands)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn execute_secondaries(&mut self, render: &Render, pass: vk::RenderPass) -> Result<()> {
        let (gpu, target) = (self.recorder.gpu, self.encoder.target);
        let within = Within { gpu, resources: self.resources, pass, target };
        self.secondaries.clear();
        for (draws, list) in pieces(self.submission, render) {
            if !draws.is_empty() {
                let once =
                    (self.pool.next_secondary(gpu)?, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
                within.encode(once, self.ring, &self.submission.stream, draws)?;
                self.secondaries.push(once.0);
            }
            if let Some(id) = list {
                self.secondaries.push(self.lists.encoded(&within, self.ring, id)?);
            }
        }
        // SAFETY: a pass for secondaries is open, and each was recorded for a compatible one.
        unsafe { gpu.device.cmd_execute_commands(self.recorder.commands, self.secondaries) };
        // Secondaries leave all state undefined.
        self.encoder.forget(self.recorder.commands);
        Ok(())
    }
}
