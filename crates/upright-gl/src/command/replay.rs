//! Turns the commands of one pass or compute step into GL calls.
//!
//! This is the hot path. A pipeline and its groups are applied only at a draw, which knows whether it
//! takes the batched form. A plain draw tests one byte of due work and makes one call; it neither
//! allocates nor asks GL anything. Any other draw goes to `draw.rs`, and leaves work due.

use super::batch::{self, Batches, Place};
use super::bind::Binder;
use super::clear::clear;
use super::draw::{self, Draw, Emulator, Inputs};
use super::list::Lists;
use super::multi_draw::Batch;
use crate::device::vertex_array::ARGUMENTS_SLOT;
use crate::device::{api::Api, open::Device, state::State};
use crate::resource::batched_glsl::Method;
use crate::resource::bind_group::{BindGroups, Resource};
use crate::resource::buffer::Buffers;
use crate::resource::framebuffer::{Framebuffer, FramebufferId};
use crate::resource::indices::IndexPatterns;
use crate::resource::pipeline::{Batched, Pipeline, Pipelines, due};
use crate::resource::resources::Resources;
use glow::HasContext;

use upright_core::backend::{BufferId, GroupId};
use upright_core::command::{ClearValue, Command, Item, Run, Stream};
use upright_core::{Error, IndexFormat, MAX_GROUPS, MAX_VERTEX_BUFFERS, Rect, Result, used};

/// What a submission's commands name besides resources.
#[derive(Clone, Copy)]
pub(crate) struct Named<'a> {
    pub lists: &'a Lists,
    pub queries: &'a [glow::Query],
    pub batches: &'a Batches,
}

/// What a pass draws into.
pub(crate) struct Target {
    pub framebuffer: FramebufferId,
    pub size: [u32; 2],
    pub view: u32,
}

pub(crate) struct Replay<'a> {
    api: &'a Api,
    state: &'a mut State,
    binder: Binder<'a>,
    buffers: &'a Buffers,
    groups: &'a BindGroups,
    pipelines: &'a Pipelines,
    patterns: &'a mut IndexPatterns,
    named: &'a Named<'a>,
    /// `None` for a dispatch.
    framebuffer: Option<&'a Framebuffer>,
    whole: Rect,
    /// What the commands have asked for, and the form of that which GL has.
    pipeline: Option<&'a Pipeline>,
    applied: Option<&'a Pipeline>,
    /// A bit for each group that is still to be bound.
    stale_groups: u8,
    /// Those that are still to be set.
    uniforms: Option<u32>,
    /// Where the batches of the stream in hand are.
    place: Option<&'a Place>,
    bound: [&'a [Resource]; MAX_GROUPS],
    inputs: Inputs<'a>,
    scissor: Option<Rect>,
    stencil_reference: u8,
    due: u8,
    /// Whether `wait_for_draws` has been called; once is enough for a pass.
    waited: bool,
    /// Why the first draw that could not be made could not.
    failure: Option<Error>,
}

impl<'a> Replay<'a> {
    #[inline]
    pub fn new(
        Device { api, state, .. }: &'a mut Device,
        resources: &'a mut Resources,
        named: &'a Named<'a>,
        target: Option<Target>,
    ) -> Self {
        let zeros = &resources.buffers.zeros;
        Self {
            api,
            state,
            binder: Binder { api, images: &resources.images, nearest: resources.samplers.nearest },
            buffers: &resources.buffers,
            groups: &resources.groups,
            pipelines: &resources.pipelines,
            patterns: &mut resources.index_patterns,
            named,
            framebuffer: target.as_ref().map(|it| &resources.framebuffers[it.framebuffer]),
            whole: Rect::covering(target.as_ref().map_or([0; 2], |it| it.size)),
            pipeline: None,
            applied: None,
            stale_groups: 0,
            uniforms: None,
            place: None,
            bound: [&[]; MAX_GROUPS],
            inputs: Inputs {
                vertices: [(zeros, 0); ARGUMENTS_SLOT + 1],
                indices: (zeros, IndexFormat::U16),
                view: target.map_or(0, |it| it.view),
            },
            scissor: None,
            stencil_reference: 0,
            due: 0,
            waited: false,
            failure: None,
        }
    }

    /// Runs commands from the default state.
    pub fn run(&mut self, stream: &Stream, commands: &[Command]) {
        self.run_stream(stream, commands, self.named.batches.place(None));
    }

    fn run_stream(&mut self, stream: &Stream, commands: &[Command], place: Option<&'a Place>) {
        self.reset();
        self.place = place;
        commands.iter().for_each(|&command| self.run_command(stream, command));
    }

    /// Fails if there was no memory for a draw's rewritten indices.
    #[inline]
    pub fn finish(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }

    #[inline(always)]
    fn run_command(&mut self, stream: &Stream, command: Command) {
        let api = self.api;
        match (command, self.pipeline) {
            (Command::Bind(index, id), _) => self.set_group(index as usize, id),
            (Command::Uniforms(start), _) => self.uniforms = Some(start),
            (Command::Run(run), Some(pipeline)) => self.draw_run(stream, run, pipeline),
            (Command::Draw { first, count, instances, first_instance }, Some(pipeline)) => {
                self.settle(stream, pipeline);
                if first_instance == 0 && self.prepare(pipeline) {
                    // SAFETY: the context is current, and the vertices lie inside their buffers.
                    unsafe { draw::arrays(api, pipeline.setup.mode, [first, count, instances]) }
                } else {
                    self.emulate(pipeline, first, count, instances, first_instance, None);
                }
            }
            (
                Command::DrawIndexed { first, count, instances, first_instance, base_vertex },
                Some(pipeline),
            ) => {
                self.settle(stream, pipeline);
                let (setup, offsets) = (&pipeline.setup, first_instance | base_vertex as u32);
                if offsets == 0 && setup.trusts_indices && self.prepare(pipeline) {
                    let format = self.inputs.indices.1;
                    // SAFETY: the context is current and robust, and the indices lie in their buffer.
                    unsafe { draw::elements(api, setup.mode, format, [first, count, instances]) }
                } else {
                    self.emulate(
                        pipeline,
                        first,
                        count,
                        instances,
                        first_instance,
                        Some(base_vertex),
                    );
                }
            }
            (Command::Pipeline(id), _) => {
                (self.pipeline, self.uniforms) = (Some(&self.pipelines[id]), None)
            }
            (Command::VertexBuffer(slot, id, offset), _) => {
                self.inputs.vertices[slot as usize % MAX_VERTEX_BUFFERS] =
                    (&self.buffers[id], offset);
                self.due |= due::VERTICES;
            }
            (Command::IndexBuffer(id, format), _) => {
                let buffer = &self.buffers[id];
                self.inputs.indices = (buffer, format);
                self.state.vertex.bind_indices(api, buffer.raw);
            }
            (Command::Scissor(rect), _) => {
                self.scissor = (rect != self.whole).then_some(rect);
                self.state.set_scissor(api, self.scissor);
            }
            _ => self.run_rare(stream, &command),
        }
    }

    #[inline(always)]
    fn set_group(&mut self, index: usize, id: GroupId) {
        self.bound[index % MAX_GROUPS] = &self.groups[id];
        self.stale_groups |= 1 << (index % MAX_GROUPS);
    }

    /// Applies a form of the pipeline, and gives it the groups and uniforms that have changed.
    #[inline(always)]
    fn settle(&mut self, stream: &Stream, form: &'a Pipeline) {
        if !self.is_applied(form) {
            self.apply(form);
        }
        while self.stale_groups != 0 {
            let index = self.stale_groups.trailing_zeros() as usize % MAX_GROUPS;
            self.stale_groups &= self.stale_groups - 1;
            if self.binder.bind(self.state, &form.program, index, self.bound[index]) {
                self.due |= due::LEVELS;
            }
        }
        let Some(start) = self.uniforms.take() else { return };
        for (location, length) in &form.program.uniforms {
            let values = stream.data[start as usize..][..*length].as_flattened();
            // SAFETY: the context is current, and the location's program is in use.
            unsafe { self.api.gl.uniform_4_u32_slice(Some(location), values) }
        }
    }

    #[inline(always)]
    fn is_applied(&self, form: &Pipeline) -> bool {
        self.applied.is_some_and(|applied| std::ptr::eq(applied, form))
    }

    #[inline]
    fn draw_run(&mut self, stream: &Stream, run: Run, pipeline: &'a Pipeline) {
        if self.place.is_some() && self.draw_batched(stream, run, pipeline).is_some() {
            return;
        }
        let (api, setup, indices) =
            (self.api, &pipeline.setup, run.indexed.then_some(self.inputs.indices.1));
        let is_trusted = !run.indexed || run.is_checked || setup.trusts_indices;
        let has_base_vertex = api.extensions.has_base_vertex();
        let mut last: Option<&Item> = None;
        for item in stream.items(run) {
            if let Some(index) = run.group.filter(|_| last.is_none_or(|it| it.group != item.group))
            {
                self.set_group(index.into(), item.group);
            }
            self.uniforms =
                Some(item.uniforms).filter(|&at| last.is_none_or(|it| it.uniforms != at));
            self.settle(stream, pipeline);
            if is_trusted && (item.base_vertex == 0 || has_base_vertex) && self.prepare(pipeline) {
                // SAFETY: the context is current, and the draw reaches no memory outside its buffers.
                unsafe { draw::item(api, setup.mode, indices, item, 1) }
            } else {
                self.emulate(
                    pipeline,
                    item.first,
                    item.count,
                    1,
                    0,
                    run.indexed.then_some(item.base_vertex),
                );
            }
            last = Some(item);
        }
    }

    /// `None` if the run is to be drawn one by one.
    #[inline(never)]
    fn draw_batched(&mut self, stream: &Stream, run: Run, plain: &'a Pipeline) -> Option<()> {
        let (Batched::Ready(form, pipeline), api) = (&plain.batched, self.api) else { return None };
        let (items, place, Batches { batching, buffer, counts, .. }) =
            (stream.items(run), self.place?, self.named.batches);
        let (mut number, buffer) =
            (place.number(stream.runs[run.index as usize])?, buffer.as_ref()?);
        let method = form.scheme.method;
        let fits = batch::pays(*batching, items, true, method)
            && (api.extensions.has_base_vertex() || items.iter().all(|it| it.base_vertex == 0))
            && (!run.indexed || run.is_checked || plain.setup.trusts_indices || {
                self.due |= due::PLAIN;
                self.emulator(plain).trusts(items)
            });
        fits.then_some(())?;
        if let Method::Indirect(_) = method {
            self.inputs.vertices[ARGUMENTS_SLOT] = (buffer, place.arguments);
            self.due |= due::VERTICES;
            // SAFETY: the context is current and has indirect draws, and the buffer is alive.
            unsafe { api.gl.bind_buffer(glow::DRAW_INDIRECT_BUFFER, Some(buffer.raw)) };
        }
        let indices = run.indexed.then_some(self.inputs.indices.1);
        let batch = Batch { api, pipeline, form: *form, buffer, place, indices, counts };
        for part in items.chunk_by(|a, b| a.group == b.group) {
            run.group.inspect(|&index| self.set_group(index.into(), part[0].group));
            self.settle(stream, pipeline);
            self.prepare(pipeline);
            // SAFETY: the context is current, and all that the method needs has just been seen to.
            unsafe { batch.draw(self.state, number, part) };
            number += part.len() as u32;
        }
        self.inputs.vertices[ARGUMENTS_SLOT] = (&self.buffers.zeros, 0);
        Some(())
    }

    #[inline(never)]
    fn run_rare(&mut self, stream: &Stream, command: &Command) {
        let api = self.api;
        match *command {
            Command::Viewport(rect) => self.state.set_viewport(api, rect),
            Command::StencilReference(reference) => {
                self.stencil_reference = reference;
                if let Some(stencil) = self.applied.and_then(|it| it.setup.raster.stencil) {
                    self.state.set_stencil(api, stencil, reference);
                }
            }
            Command::BlendConstant(color) => self.state.set_blend_constant(api, color),
            Command::Clear(index) => self.clear(stream.clears[index as usize]),
            Command::List(id) => {
                used::LISTS.require();
                let (list, place) = (&self.named.lists[id], self.place);
                self.run_stream(list, &list.commands, self.named.batches.place(Some(id)));
                self.run_stream(stream, &[], place);
            }
            Command::BeginQuery(index) => {
                used::QUERIES.require();
                let query = self.named.queries[(index + self.inputs.view) as usize];
                // SAFETY: the context is current and made the query, and no other is running.
                unsafe { api.gl.begin_query(glow::ANY_SAMPLES_PASSED, query) }
            }
            // SAFETY: the context is current, and a query is running.
            Command::EndQuery(_) => unsafe { api.gl.end_query(glow::ANY_SAMPLES_PASSED) },
            _ if !api.features.es31() => {}
            _ => {
                self.pipeline.inspect(|pipeline| self.settle(stream, pipeline));
                match *command {
                    Command::DrawIndirect(id, at, count) => {
                        self.draw_indirect(id, at, count, false)
                    }
                    Command::DrawIndexedIndirect(id, at, count) => {
                        self.draw_indirect(id, at, count, true)
                    }
                    _ => self.dispatch(command),
                }
            }
        }
    }

    fn dispatch(&mut self, command: &Command) {
        let (Some(pipeline), gl) = (self.pipeline, &self.api.gl) else { return };
        self.settle_levels(pipeline);
        // SAFETY: the context is current and has compute shaders, and any arguments lie inside their
        // live buffer and have been clamped.
        unsafe {
            match *command {
                Command::Dispatch([x, y, z]) => gl.dispatch_compute(x, y, z),
                Command::DispatchIndirect(id, offset) => {
                    gl.bind_buffer(glow::DISPATCH_INDIRECT_BUFFER, Some(self.buffers[id].raw));
                    gl.dispatch_compute_indirect(offset as i32);
                }
                _ => {}
            }
        }
    }

    #[inline(always)]
    fn reset(&mut self) {
        (self.pipeline, self.applied, self.scissor, self.stencil_reference) = (None, None, None, 0);
        if self.framebuffer.is_some() {
            self.state.set_viewport(self.api, self.whole);
            self.state.set_scissor(self.api, None);
            self.state.set_blend_constant(self.api, [0.0; 4]);
        }
    }

    #[inline(never)]
    fn apply(&mut self, pipeline: &'a Pipeline) {
        (self.applied, self.stale_groups) = (Some(pipeline), pipeline.program.groups);
        if pipeline.setup.reads_textures_early && !std::mem::replace(&mut self.waited, true) {
            self.api.wait_for_draws();
        }
        let Some(framebuffer) = self.framebuffer else {
            return self.state.use_program(self.api, pipeline.program.raw);
        };
        pipeline.apply(self.api, self.state, self.stencil_reference);
        framebuffer.draw_to(self.api, self.state, pipeline.setup.draw_buffers);
        self.due = self.due & !due::EMULATION | pipeline.due;
    }

    /// Gets ready for a plain draw, and tells whether the pipeline allows one.
    #[inline(always)]
    fn prepare(&mut self, pipeline: &Pipeline) -> bool {
        self.due == 0 || self.do_what_is_due(pipeline)
    }

    #[inline(never)]
    fn do_what_is_due(&mut self, pipeline: &Pipeline) -> bool {
        if self.due != due::VERTICES && !self.do_what_is_rarely_due(pipeline) {
            return false;
        }
        self.due = 0;
        self.state.vertex.bind_buffers(self.api, |attribute| {
            let (buffer, offset) = self.inputs.vertices[usize::from(attribute.slot)];
            (buffer.raw, offset)
        });
        true
    }

    #[inline(never)]
    fn do_what_is_rarely_due(&mut self, pipeline: &Pipeline) -> bool {
        if self.due & due::EMULATION != 0 {
            return false;
        }
        self.settle_levels(pipeline);
        if self.due & due::PLAIN != 0 {
            draw::set_draw_values(self.api, pipeline, &Draw::default(), 0, self.inputs.view);
            if self.inputs.indices.0.holds_indices() {
                self.state.vertex.bind_indices(self.api, self.inputs.indices.0.raw);
            }
        }
        true
    }

    fn settle_levels(&mut self, pipeline: &Pipeline) {
        if self.due & due::LEVELS != 0 {
            self.due &= !due::LEVELS;
            self.binder.settle_levels(self.state, &pipeline.program, self.bound);
        }
    }

    #[inline(never)]
    fn emulate(
        &mut self,
        pipeline: &Pipeline,
        first: u32,
        count: u32,
        instances: u32,
        first_instance: u32,
        base_vertex: Option<i32>,
    ) {
        let draw = Draw { first, count, instances, first_instance, base_vertex, index: 0 };
        self.with_emulator(pipeline, |emulator| emulator.draw(&draw));
    }

    fn draw_indirect(&mut self, id: BufferId, offset: u32, count: u32, indexed: bool) {
        let (Some(pipeline), arguments) = (self.pipeline, (&self.buffers[id], offset)) else {
            return;
        };
        self.with_emulator(pipeline, |emulator| emulator.draw_indirect(arguments, count, indexed));
    }

    fn with_emulator(
        &mut self,
        pipeline: &Pipeline,
        draw: impl FnOnce(&mut Emulator<'_>) -> Result<()>,
    ) {
        self.settle_levels(pipeline);
        self.due |= due::PLAIN;
        if let Err(error) = draw(&mut self.emulator(pipeline)) {
            self.failure.get_or_insert(error);
        }
    }

    fn emulator<'b>(&'b mut self, pipeline: &'b Pipeline) -> Emulator<'b> {
        Emulator {
            api: self.api,
            state: self.state,
            pipeline,
            inputs: &self.inputs,
            patterns: self.patterns,
            storage_writes: self.buffers.storage_writes,
        }
    }

    fn clear(&mut self, (rect, value): (Rect, ClearValue)) {
        let Some(framebuffer) = self.framebuffer else { return };
        self.state.set_scissor(self.api, Some(rect));
        clear(self.api, self.state, framebuffer, value);
        self.state.set_scissor(self.api, self.scissor);
        self.applied = None;
    }
}
