//! Records one render step as one render pass.
//!
//! Its draws go inline, unless it runs a list that has run before. Vulkan does not mix inline draws
//! with secondaries, so the draws between its lists then get secondaries of the frame's own.

use crate::command::adapt::{Adaptation, Adapter};
use crate::command::barrier::{Recorder, Scope};
use crate::command::command_pool::CommandPool;
use crate::command::list::{self, Lists, Within};
use crate::command::query::QueryPool;
use crate::command::replay::Encoder;
use crate::convert;
use crate::resource::framebuffer::{Layers, Use};
use crate::resource::pipeline_state::Variation;
use crate::resource::program::Traits;
use crate::resource::render_pass::{Ops, PerAttachment, Role};
use crate::resource::resources::Resources;
use crate::resource::ring::Ring;
use crate::resource::subpass::IMAGE_STAGES;
use ash::vk::{self, SubpassContents as Contents};
use upright_core::backend::ListId;
use upright_core::command::Command;
use upright_core::step::{ColorAttachment, Load, Render, Subimage, Submission};
use upright_core::{Rect, Result};

/// All that recording a submission borrows.
pub(crate) struct Recording<'a> {
    pub submission: &'a Submission,
    pub serial: u64,
    pub recorder: Recorder<'a>,
    pub encoder: Encoder,
    pub pool: &'a mut CommandPool,
    pub occlusion: vk::QueryPool,
    pub fillers: &'a mut QueryPool,
    pub resources: &'a mut Resources,
    pub ring: &'a mut Ring,
    pub lists: &'a mut Lists,
    /// Scratch for the secondaries of the open pass.
    pub secondaries: &'a mut Vec<vk::CommandBuffer>,
    /// Scratch for the attachments of a chain, each with what takes its place.
    pub exchanged: &'a mut Vec<(Subimage, Subimage)>,
    pub adapter: &'a mut Adapter,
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

/// Those of all the pipelines that a render step draws with.
pub(crate) fn traits(
    submission: &Submission,
    resources: &Resources,
    lists: &Lists,
    render: &Render,
) -> Traits {
    pieces(submission, render).fold(Traits::default(), |all, (draws, list)| {
        all.or(list::traits_of(resources, draws))
            .or(list.map(|id| lists.traits(id)).unwrap_or_default())
    })
}

/// Gives what a step does with each of its attachments, and any value that it clears it to.
#[inline(always)]
pub(crate) fn for_each_attachment(
    render: &Render,
    colors: &[ColorAttachment],
    mut attach: impl FnMut(Use, Subimage, Option<vk::ClearValue>),
) {
    let (unused, overwritten) = (Ops::default(), |store| Ops::new(&Load::<()>::DontCare, store));
    for color in colors {
        let clear = cleared(&color.load).map(convert::clear_color);
        attach((Role::Color, Ops::new(&color.load, color.store), unused), color.target, clear);
        if let Some(resolve) = color.resolve {
            attach((Role::ColorResolve, overwritten(color.store_resolve), unused), resolve, None);
        }
    }
    let Some(it) = &render.depth else { return };
    let clear = match (cleared(&it.depth_load), cleared(&it.stencil_load)) {
        (None, None) => None,
        (depth, stencil) => {
            Some(convert::clear_depth_stencil(depth.unwrap_or(0.0), stencil.unwrap_or(0)))
        }
    };
    let role = if it.sampled { Role::SampledDepth } else { Role::Depth };
    let depth = Ops::new(&it.depth_load, it.depth_store);
    attach((role, depth, Ops::new(&it.stencil_load, it.stencil_store)), it.target, clear);
    if let Some((resolve, mode)) = it.resolve {
        attach((Role::DepthResolve(mode), overwritten(true), overwritten(true)), resolve, None);
    }
}

impl Recording<'_> {
    /// `colors` takes the place of the step's own. Without a variation, its pipelines fit as they are.
    pub fn pass(
        &mut self,
        render: &Render,
        colors: &[ColorAttachment],
        variation: Option<&Variation>,
    ) -> Result<()> {
        let (gpu, submission) = (self.recorder.gpu, self.submission);
        let views = render.views.end - render.views.start;
        let (mut uses, mut layers, mut clears) =
            (PerAttachment::new(), PerAttachment::new(), PerAttachment::new());
        // Values past the last clear are left out.
        let mut clear_count = 0;
        for_each_attachment(
            render,
            colors,
            #[inline(always)]
            |usage, at, clear| {
                uses.push(usage);
                layers.push(Layers::new(at, views));
                clears.push(clear.unwrap_or_default());
                if clear.is_some() {
                    clear_count = clears.len();
                }
            },
        );
        let size = variation.map_or(render.size, |it| it.turn.size(render.size));
        let Resources { framebuffers, images, render_passes, .. } = &mut *self.resources;
        let (pass, framebuffer) = match framebuffers.find(&layers, &uses) {
            Some(known) => known,
            None => framebuffers.add(gpu, (images, render_passes), &layers, &uses, size)?,
        };
        self.await_inputs(render);
        // A query could not span the secondaries of a pass.
        let has_secondaries =
            render.has_lists && !render.has_queries && self.any_list_repeats(render);
        let contents =
            if has_secondaries { Contents::SECONDARY_COMMAND_BUFFERS } else { Contents::INLINE };
        let is_idle = gpu.workarounds.skips_idle_resolves && self.ready_filler(render, &uses)?;
        self.begin(pass, framebuffer, size, &clears[..clear_count], contents);
        if is_idle {
            // SAFETY: the pass is open and inline, no query is running, and this one has been reset.
            unsafe {
                let (commands, pool) = (self.recorder.commands, self.fillers.raw);
                gpu.device.cmd_begin_query(commands, pool, 0, Default::default());
                gpu.device.cmd_end_query(commands, pool, 0);
            }
        }
        // With several views, a pass starts with all state undefined.
        if render.has_lists | render.has_queries | (views > 1) | variation.is_some() {
            let adaptation = Adaptation {
                variation: variation.copied().unwrap_or_default(),
                ..Default::default()
            };
            match has_secondaries {
                true => self.execute_secondaries(render, pass, &adaptation)?,
                false => self.replay_inline(render, &adaptation)?,
            }
        } else {
            let stream = &submission.stream;
            self.encoder.target = (render.size, render.flipped);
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
        self.end();
        if render.writes_storage {
            self.recorder.full_barrier();
        }
        Ok(())
    }

    /// Tells whether a step resolves and draws nothing, and if so resets a query for it to run.
    #[inline(never)]
    fn ready_filler(&mut self, render: &Render, uses: &[Use]) -> Result<bool> {
        let resolves = |it: &Use| matches!(it.0, Role::ColorResolve | Role::DepthResolve(_));
        let draws = |it: &Command| {
            matches!(it, Command::Run(_) | Command::Draw { .. } | Command::DrawIndexed { .. })
        };
        let is_idle = uses.iter().any(resolves)
            && !render.has_lists
            && !pieces(self.submission, render).flat_map(|it| it.0).any(draws);
        if is_idle {
            let (gpu, views) = (self.recorder.gpu, render.views.end - render.views.start);
            // SAFETY: the frame's last submission has finished. A pool starts with room for any
            // number of views, so none that this submission has used is replaced.
            unsafe { self.fillers.begin(gpu, self.recorder.commands, views) }?;
        }
        Ok(is_idle)
    }

    /// Records what a step must wait for beyond the dependencies of its render pass.
    #[inline]
    pub fn await_inputs(&mut self, render: &Render) {
        if render.writes_storage {
            return self.recorder.full_barrier();
        }
        self.recorder.end_transfers();
        if self.resources.variants.any_reads_images_per_vertex()
            && traits(self.submission, self.resources, self.lists, render).reads_images_per_vertex
        {
            self.recorder.barrier(Scope::earlier(IMAGE_STAGES), Scope::VERTEX_READS);
        }
    }

    #[inline(always)]
    pub fn begin(
        &self,
        pass: vk::RenderPass,
        framebuffer: vk::Framebuffer,
        size: [u32; 2],
        clears: &[vk::ClearValue],
        contents: Contents,
    ) {
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(convert::rect(Rect::covering(size)))
            .clear_values(clears);
        // SAFETY: the command buffer is recording outside a pass, the framebuffer was made for a
        // compatible pass, and every image is in its resting layout.
        unsafe {
            self.recorder.gpu.device.cmd_begin_render_pass(self.recorder.commands, &info, contents)
        };
    }

    #[inline(always)]
    pub fn end(&self) {
        // SAFETY: a pass is open, and in its last subpass.
        unsafe { self.recorder.gpu.device.cmd_end_render_pass(self.recorder.commands) };
    }

    #[inline(never)]
    fn any_list_repeats(&mut self, render: &Render) -> bool {
        let lists = pieces(self.submission, render).filter_map(|(_, list)| list);
        lists.fold(false, |repeats, id| repeats | self.lists.note_run(id))
    }

    /// Replays a step and its lists into the open subpass, and trusts no state before or after.
    #[inline(never)]
    pub fn replay_inline(&mut self, render: &Render, to: &Adaptation) -> Result<()> {
        let (gpu, commands, stream) =
            (self.recorder.gpu, self.recorder.commands, &self.submission.stream);
        let (target, batching) = ((render.size, render.flipped), self.submission.batching);
        let mut encoder = Encoder::new(commands, target, to.variation.turn, batching);
        encoder.queries = (self.occlusion, render.views.start);
        self.encoder.forget(commands);
        for (draws, list) in pieces(self.submission, render) {
            let list = list.map(|id| self.lists.stream(id)).map(|it| (it, &it.commands[..]));
            for (stream, draws) in [(stream, draws)].into_iter().chain(list) {
                let draws = self.adapter.adapt(gpu, self.resources, to, draws)?;
                encoder.replay_draws(gpu, self.resources, self.ring, stream, draws)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn execute_secondaries(
        &mut self,
        render: &Render,
        pass: vk::RenderPass,
        adaptation: &Adaptation,
    ) -> Result<()> {
        let (gpu, target) = (self.recorder.gpu, (render.size, render.flipped));
        let mut within = Within {
            gpu,
            resources: self.resources,
            adapter: self.adapter,
            adaptation,
            pass,
            target,
            batching: self.submission.batching,
        };
        self.secondaries.clear();
        for (draws, list) in pieces(self.submission, render) {
            if !draws.is_empty() {
                let once =
                    (self.pool.next_secondary(gpu)?, vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
                within.encode(once, self.ring, &self.submission.stream, draws)?;
                self.secondaries.push(once.0);
            }
            if let Some(id) = list {
                self.secondaries.push(self.lists.encoded(&mut within, self.ring, id)?);
            }
        }
        // SAFETY: a pass for secondaries is open, and each was recorded for a compatible one.
        unsafe { gpu.device.cmd_execute_commands(self.recorder.commands, self.secondaries) };
        // Secondaries leave all state undefined.
        self.encoder.forget(self.recorder.commands);
        Ok(())
    }
}
