//! Turns commands into GL calls. This is the hot path: it neither allocates nor asks GL anything.

use crate::buffer::{Buffer, IndexRange};
use crate::framebuffer::Framebuffer;
use crate::group::{Binder, Group, Resource};
use crate::state::{State, switch};
use crate::{Gl, NATIVE, api::Api, convert, pass, pipeline::Pipeline};
use glow::HasContext;
use std::convert::Infallible;
use upright_core::backend::BufferId;
use upright_core::command::{ClearValue, Command, Stream};
use upright_core::{IndexFormat, MAX_GROUPS, MAX_VERTEX_BUFFERS, Rect, Slab};

/// Work that waits for the next draw.
mod due {
    /// Vertex buffers, whose strides belong to the pipeline.
    pub const VERTICES: u8 = 1;
    /// A group changed the levels that a texture shows, and another may want its own back.
    pub const LEVELS: u8 = 2;
}

pub(crate) struct Replay<'a> {
    api: &'a Api,
    state: &'a mut State,
    binder: Binder<'a>,
    buffers: &'a upright_core::Table<Buffer, u32>,
    groups: &'a Slab<Group>,
    pipelines: &'a Slab<Pipeline>,
    lists: &'a Slab<Stream>,
    /// `None` for a dispatch.
    framebuffer: Option<&'a Framebuffer>,
    whole: Rect,
    pipeline: Option<&'a Pipeline>,
    bound: [&'a [Resource]; MAX_GROUPS],
    vertices: [(BufferId, u32); MAX_VERTEX_BUFFERS],
    indices: (BufferId, IndexFormat),
    scissor: Option<Rect>,
    stencil_reference: u8,
    due: u8,
    /// Whether `catch_up_with_draws` has been called; once is enough for a pass.
    caught_up: bool,
}

impl<'a> Replay<'a> {
    #[inline]
    pub fn new(gl: &'a mut Gl, framebuffer: Option<u32>, size: [u32; 2]) -> Self {
        Self {
            api: &gl.api,
            state: &mut gl.state,
            binder: Binder { api: &gl.api, images: &gl.images, nearest: gl.nearest },
            buffers: &gl.buffers,
            groups: &gl.groups,
            pipelines: &gl.pipelines,
            lists: &gl.lists,
            framebuffer: framebuffer.map(|index| &gl.framebuffers.all[index]),
            whole: Rect::covering(size),
            pipeline: None,
            bound: [&[]; MAX_GROUPS],
            vertices: [(BufferId(0), 0); MAX_VERTEX_BUFFERS],
            indices: (BufferId(0), IndexFormat::U16),
            scissor: None,
            stencil_reference: 0,
            due: 0,
            caught_up: false,
        }
    }

    /// Runs commands from the default state.
    pub fn run(&mut self, stream: &Stream, commands: &[Command]) {
        self.reset();
        for command in commands {
            let Ok(()) = command.try_each::<Infallible>(
                #[inline(always)]
                |command| {
                    self.run_command(stream, command);
                    Ok(())
                },
            );
        }
    }

    #[inline(always)]
    fn run_command(&mut self, stream: &Stream, command: Command) {
        let (api, gl) = (self.api, &*self.api.gl);
        match (command, self.pipeline) {
            (Command::Bind(index, id), Some(pipeline)) => {
                let (index, group) = (index as usize % MAX_GROUPS, &*self.groups[id.0]);
                self.bound[index] = group;
                if self.binder.bind(self.state, &pipeline.program.places[index], group) {
                    self.due |= due::LEVELS;
                }
            }
            (Command::Uniforms(start), Some(pipeline)) => {
                for (location, length) in &pipeline.program.uniforms {
                    let values = stream.data[start as usize..][..*length].as_flattened();
                    // SAFETY: the context is current, and the location's program is in use.
                    unsafe { gl.uniform_4_u32_slice(Some(location), values) }
                }
            }
            (Command::Draw { first, count, instances, .. }, Some(pipeline)) => {
                self.prepare_draw(pipeline);
                let (mode, first, count) = (pipeline.mode, first as i32, count as i32);
                // SAFETY: the context is current, and the vertices lie inside their buffers.
                unsafe {
                    match instances {
                        1 => gl.draw_arrays(mode, first, count),
                        _ => gl.draw_arrays_instanced(mode, first, count, instances as i32),
                    }
                }
            }
            (Command::DrawIndexed { first, count, instances, .. }, Some(pipeline)) => {
                if api.features.checks_indices() || NATIVE && !api.features.fixed_restart {
                    self.draw_indexed_with_care(pipeline, first, count, instances);
                } else {
                    self.draw_indexed(pipeline, first, count, instances);
                }
            }
            (Command::Pipeline(id), _) => {
                self.pipeline = Some(&self.pipelines[id.0]);
                self.apply_pipeline();
            }
            (Command::VertexBuffer(slot, id, offset), _) => {
                self.vertices[slot as usize % MAX_VERTEX_BUFFERS] = (id, offset);
                self.due |= due::VERTICES;
            }
            (Command::IndexBuffer(id, format), _) => {
                self.indices = (id, format);
                self.state.vertex.bind_indices(api, self.buffers[id.0].raw);
            }
            _ => self.run_rare(stream, &command),
        }
    }

    #[inline(never)]
    fn run_rare(&mut self, stream: &Stream, command: &Command) {
        let api = self.api;
        match *command {
            Command::Viewport(rect) => self.state.set_viewport(api, rect),
            Command::Scissor(rect) => {
                self.scissor = (rect != self.whole).then_some(rect);
                self.state.set_scissor(api, self.scissor);
            }
            Command::StencilReference(reference) => {
                self.stencil_reference = reference;
                if let Some(stencil) = self.pipeline.and_then(|pipeline| pipeline.raster.stencil) {
                    self.state.set_stencil(api, stencil, reference);
                }
            }
            Command::BlendConstant(color) => self.state.set_blend_constant(api, color),
            Command::Clear(index) => self.clear(stream.clears[index as usize]),
            Command::List(id) => {
                let list = &self.lists[id.0];
                self.run(list, &list.commands);
                self.reset();
            }
            _ if api.features.es31() => self.run_compute_command(command),
            _ => {}
        }
    }

    /// Dispatches and indirect draws, which are offered only where access is robust.
    fn run_compute_command(&mut self, command: &Command) {
        let Some(pipeline) = self.pipeline else { return };
        if self.framebuffer.is_none() {
            for (places, group) in pipeline.program.places.iter().zip(self.bound) {
                self.binder.show_storage_levels(self.state, places, group);
            }
            self.due |= due::LEVELS;
        }
        self.prepare_draw(pipeline);
        let gl = &self.api.gl;
        // SAFETY: the context is current and robust, and the arguments, which lie inside their
        // live buffer, have been clamped.
        unsafe {
            let bind = |target, id: BufferId| gl.bind_buffer(target, Some(self.buffers[id.0].raw));
            match *command {
                Command::Dispatch([x, y, z]) => gl.dispatch_compute(x, y, z),
                Command::DispatchIndirect(id, offset) => {
                    bind(glow::DISPATCH_INDIRECT_BUFFER, id);
                    gl.dispatch_compute_indirect(offset as i32);
                }
                Command::DrawIndirect(id, offset, _) => {
                    bind(glow::DRAW_INDIRECT_BUFFER, id);
                    gl.draw_arrays_indirect_offset(pipeline.mode, offset as i32);
                }
                Command::DrawIndexedIndirect(id, offset, _) => {
                    bind(glow::DRAW_INDIRECT_BUFFER, id);
                    let kind = convert::index_type(self.indices.1);
                    gl.draw_elements_indirect_offset(pipeline.mode, kind, offset as i32);
                }
                _ => {}
            }
        }
    }

    #[inline]
    fn reset(&mut self) {
        (self.pipeline, self.scissor, self.stencil_reference) = (None, None, 0);
        if self.framebuffer.is_some() {
            self.state.set_viewport(self.api, self.whole);
            self.state.set_scissor(self.api, None);
            self.state.set_blend_constant(self.api, [0.0; 4]);
        }
    }

    #[inline(never)]
    fn apply_pipeline(&mut self) {
        let Some(pipeline) = self.pipeline else { return };
        if pipeline.program.reads_textures_early && !std::mem::replace(&mut self.caught_up, true) {
            self.api.catch_up_with_draws();
        }
        let Some(framebuffer) = self.framebuffer else {
            return self.state.use_program(self.api, pipeline.program.raw);
        };
        pipeline.apply(self.api, self.state, self.stencil_reference);
        framebuffer.draw_to(self.api, self.state, pipeline.draw_buffers);
        if !pipeline.attributes.is_empty() {
            self.due |= due::VERTICES;
        }
    }

    #[inline(always)]
    fn prepare_draw(&mut self, pipeline: &Pipeline) {
        if self.due != 0 {
            self.do_what_is_due(pipeline);
        }
    }

    #[inline(never)]
    fn do_what_is_due(&mut self, pipeline: &Pipeline) {
        if self.due & due::VERTICES != 0 {
            self.state.vertex.bind_buffers(self.api, |slot| {
                let (id, offset) = self.vertices[slot];
                (self.buffers[id.0].raw, offset)
            });
        }
        if self.due & due::LEVELS != 0 {
            for (places, group) in pipeline.program.places.iter().zip(self.bound) {
                self.binder.bind(self.state, places, group);
            }
        }
        self.due = 0;
    }

    fn clear(&mut self, (rect, value): (Rect, ClearValue)) {
        let Some(framebuffer) = self.framebuffer else { return };
        let draw_buffers = if let ClearValue::Color(index, _) = value { 1 << index } else { 0 };
        self.state.set_scissor(self.api, Some(rect));
        pass::clear(self.api, self.state, framebuffer, draw_buffers, value);
        self.state.set_scissor(self.api, self.scissor);
        self.apply_pipeline();
    }

    /// The context is robust, or else the indices fit.
    #[inline(always)]
    fn draw_indexed(&mut self, pipeline: &Pipeline, first: u32, count: u32, instances: u32) {
        self.prepare_draw(pipeline);
        let (gl, mode, format) = (&self.api.gl, pipeline.mode, self.indices.1);
        let (kind, at) = (convert::index_type(format), (first * format.bytes()) as i32);
        // SAFETY: the context is current, the indices lie inside the bound buffer, and their values
        // reach no memory outside the vertex buffers.
        unsafe {
            match instances {
                1 => gl.draw_elements(mode, count as i32, kind, at),
                _ => gl.draw_elements_instanced(mode, count as i32, kind, at, instances as i32),
            }
        }
    }

    /// For contexts that lack robust access or a fixed restart index.
    #[inline(never)]
    fn draw_indexed_with_care(
        &mut self,
        pipeline: &Pipeline,
        first: u32,
        count: u32,
        instances: u32,
    ) {
        let api = self.api;
        if api.features.checks_indices() && !self.indices_fit(pipeline, first, count) {
            return;
        }
        // Old desktop GL may restart draws that have no indices too, so it is on for this one alone.
        if pipeline.restarts && !api.features.fixed_restart {
            api.extensions.set_restart_index(u32::MAX >> (32 - 8 * self.indices.1.bytes()));
            self.state.set_switches(api, switch::RESTART, switch::RESTART);
        }
        self.draw_indexed(pipeline, first, count, instances);
        self.state.set_switches(api, switch::RESTART, 0);
    }

    /// Whether every vertex that these indices name lies inside its buffer.
    fn indices_fit(&self, pipeline: &Pipeline, first: u32, count: u32) -> bool {
        let (id, format) = self.indices;
        let Some(copy) = &self.buffers[id.0].copy else { return false };
        let largest = copy.largest(IndexRange { format, first, count, restart: pipeline.restarts });
        pipeline.attributes.iter().filter(|attribute| !attribute.per_instance).all(|attribute| {
            let (id, start) = self.vertices[usize::from(attribute.slot)];
            let within = u32::from(attribute.offset) + attribute.format.bytes();
            let last = u64::from(start) + u64::from(largest) * u64::from(attribute.stride);
            last + u64::from(within) <= u64::from(self.buffers[id.0].size)
        })
    }
}
