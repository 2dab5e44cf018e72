//! The hot loop: commands into a command buffer, without those that would change nothing.
//!
//! An [`Encoder`] remembers what its command buffer has bound, from one render pass to the next.
//! Whoever disturbs that state behind its back calls [`Encoder::forget`]. Lists never get here as
//! commands: `pass` cuts the spans at them.

use crate::convert;
use crate::device::gpu::Gpu;
use crate::resource::program::Interface;
use crate::resource::resources::Resources;
use crate::resource::ring::{Cursor, Ring};
use crate::turn::Turn;
use ash::vk::{self, Handle};
use upright_core::backend::{BufferId, PipelineId};
use upright_core::command::{ClearValue, Command, Stream};
use upright_core::{IndexFormat, MAX_GROUPS, MAX_VERTEX_BUFFERS, Rect, Result};

/// The size of a pass's attachments, and whether their rows are flipped.
pub(crate) type Target = ([u32; 2], bool);

/// What a recording command buffer has bound.
#[derive(Default)]
pub(crate) struct Encoder {
    commands: vk::CommandBuffer,
    /// That of the open pass.
    pub target: Target,
    /// That of the open pass; rectangles are remembered as they were before it.
    turn: Turn,
    /// The pool of the open pass's occlusion queries, and what is added to their indices.
    pub queries: (vk::QueryPool, u32),
    pipeline: Option<PipelineId>,
    interface: Interface,
    /// The groups and the ring. Neighbours that change together are bound by one call.
    sets: [vk::DescriptorSet; MAX_GROUPS + 1],
    /// A bit for each of those that the next draw or dispatch must bind first.
    due: u32,
    ring_offset: u32,
    vertices: [Option<(BufferId, u32)>; MAX_VERTEX_BUFFERS],
    indices: Option<(BufferId, IndexFormat)>,
    /// The target whose default state the next four hold, if none has been set since.
    default_for: Option<Target>,
    viewport: Option<(Rect, bool)>,
    scissor: Option<Rect>,
    stencil_reference: Option<u8>,
    blend_constant: Option<[f32; 4]>,
}

/// Stores a value, and tells whether that changed anything.
#[inline]
fn changes<T: PartialEq>(known: &mut Option<T>, value: T) -> bool {
    let differs = known.as_ref() != Some(&value);
    *known = Some(value);
    differs
}

#[inline(always)]
fn uniform_bytes(stream: &Stream, start: u32, rows: u8) -> &[u8] {
    bytemuck::cast_slice(&stream.data[start as usize..start as usize + usize::from(rows)])
}

#[inline(never)]
fn clear(gpu: &Gpu, commands: vk::CommandBuffer, turn: Turn, &(rect, value): &(Rect, ClearValue)) {
    use vk::ImageAspectFlags as Aspect;
    let (aspect_mask, color_attachment, clear_value) = match value {
        ClearValue::Color(index, color) => (Aspect::COLOR, index, convert::clear_color(color)),
        ClearValue::Depth(depth) => (Aspect::DEPTH, 0, convert::clear_depth_stencil(depth, 0)),
        ClearValue::Stencil(value) => {
            (Aspect::STENCIL, 0, convert::clear_depth_stencil(0.0, value))
        }
    };
    let attachment = vk::ClearAttachment { aspect_mask, color_attachment, clear_value };
    let rect =
        vk::ClearRect { rect: convert::rect(turn.rect(rect)), base_array_layer: 0, layer_count: 1 };
    // SAFETY: a pass is open, and by the contract has this attachment and holds the rectangle.
    unsafe { gpu.device.cmd_clear_attachments(commands, &[attachment], &[rect]) };
}

impl Encoder {
    pub fn new(commands: vk::CommandBuffer, target: Target, turn: Turn) -> Self {
        Self { commands, target, turn, ..Self::default() }
    }

    /// Carries on in a command buffer whose state is unknown.
    pub fn forget(&mut self, commands: vk::CommandBuffer) {
        *self = Self::new(commands, self.target, Turn::default());
    }

    /// Binds the sets that are due, each run of neighbours by one call.
    #[inline(always)]
    fn bind_due(&mut self, device: &ash::Device) {
        while self.due != 0 {
            let first = self.due.trailing_zeros();
            let carried = self.due + (1 << first);
            let (run, it) = (first..carried.trailing_zeros(), &self.interface);
            self.due &= carried;
            let has_ring = it.spilled_rows > 0 && run.contains(&it.ring_set.into());
            let sets = &self.sets[first as usize..run.end as usize];
            self.bind(device, first, sets, &[self.ring_offset][..has_ring.into()]);
        }
    }

    #[inline(always)]
    fn bind(&self, device: &ash::Device, first: u32, sets: &[vk::DescriptorSet], offsets: &[u32]) {
        let Interface { bind_point, layout, .. } = self.interface;
        // SAFETY: the command buffer is recording, and by the contract the sets suit the layout.
        unsafe {
            device.cmd_bind_descriptor_sets(self.commands, bind_point, layout, first, sets, offsets)
        };
    }

    /// Replays a span of a render pass, from the default state.
    #[inline]
    pub fn replay_draws(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        ring: &mut Ring,
        stream: &Stream,
        span: &[Command],
    ) -> Result<()> {
        if self.default_for != Some(self.target) {
            self.set_default_state(gpu);
        }
        self.replay(gpu, resources, ring, stream, span)
    }

    fn set_default_state(&mut self, gpu: &Gpu) {
        let whole = Rect::covering(self.target.0);
        self.set_viewport(gpu, whole);
        self.set_scissor(gpu, whole);
        self.set_stencil_reference(gpu, 0);
        self.set_blend_constant(gpu, [0.0; 4]);
        self.default_for = Some(self.target);
    }

    pub fn replay(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        ring: &mut Ring,
        stream: &Stream,
        mut span: &[Command],
    ) -> Result<()> {
        while let Some(command) = span.split_off_first() {
            command.try_each(
                #[inline(always)]
                |command| self.encode_command(gpu, resources, ring, stream, command),
            )?;
            let has_drawn = matches!(
                command,
                Command::Item { .. } | Command::Draw { .. } | Command::DrawIndexed { .. }
            );
            if has_drawn && !span.is_empty() {
                let cursor = &mut ring.open.cursor;
                span = match (self.interface.pushed_rows, self.interface.spilled_rows) {
                    (0, 1..) => self.replay_ring_items(gpu, resources, cursor, stream, span),
                    (1.., 0) => self.replay_pushed_items(gpu, resources, stream, span),
                    _ => span,
                };
            }
        }
        Ok(())
    }

    /// Goes on from a draw whose uniforms were pushed, for as long as only uniforms, buffers and one
    /// group at a time change.
    #[inline(never)]
    fn replay_pushed_items<'a>(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        stream: &Stream,
        mut span: &'a [Command],
    ) -> &'a [Command] {
        let (device, commands) = (&gpu.device.raw, self.commands);
        let Interface { layout, push_stages, pushed_rows, .. } = self.interface;
        while let [command, rest @ ..] = span {
            match *command {
                Command::Item { bind, group, uniforms, indexed, first, count } => {
                    if let Some(index) = bind {
                        let set = resources.bind_groups.set(group);
                        if std::mem::replace(&mut self.sets[usize::from(index)], set) != set {
                            self.bind(device, index.into(), &[set], &[]);
                        }
                    }
                    let bytes = uniform_bytes(stream, uniforms, pushed_rows);
                    // SAFETY: as in `encode_command`.
                    unsafe { device.cmd_push_constants(commands, layout, push_stages, 0, bytes) };
                    draw_item(device, commands, indexed, first, count);
                }
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(gpu, resources, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(gpu, resources, id, format),
                _ => break,
            }
            span = rest;
        }
        span
    }

    /// Goes on from a draw whose uniforms took the ring, for as long as only uniforms, buffers and
    /// the ring's neighbour change. That is most draws, and takes half the instructions here.
    #[inline(never)]
    fn replay_ring_items<'a>(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        ring: &mut Cursor,
        stream: &Stream,
        mut span: &'a [Command],
    ) -> &'a [Command] {
        let (device, commands) = (&gpu.device.raw, self.commands);
        let (ring_set, rows) = (u32::from(self.interface.ring_set), self.interface.spilled_rows);
        // Before set 0 comes no set, and this is then no item's index.
        let neighbour = ring_set.wrapping_sub(1);
        let mut sets = [vk::DescriptorSet::null(), ring.set];
        while let [command, rest @ ..] = span {
            match *command {
                Command::Item { bind, group, uniforms, indexed, first, count } => {
                    if bind.is_some_and(|index| u32::from(index) != neighbour) {
                        break;
                    }
                    let Some(offset) = ring.push(uniform_bytes(stream, uniforms, rows)) else {
                        break;
                    };
                    if bind.is_some() {
                        sets[0] = resources.bind_groups.set(group);
                        self.bind(device, neighbour, &sets, &[offset]);
                    } else {
                        self.bind(device, ring_set, &sets[1..], &[offset]);
                    }
                    draw_item(device, commands, indexed, first, count);
                }
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(gpu, resources, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(gpu, resources, id, format),
                _ => break,
            }
            span = rest;
        }
        if !sets[0].is_null() {
            self.sets[neighbour as usize] = sets[0];
        }
        span
    }

    #[inline(always)]
    fn encode_command(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        ring: &mut Ring,
        stream: &Stream,
        command: Command,
    ) -> Result<()> {
        let (device, commands) = (&gpu.device.raw, self.commands);
        // SAFETY: the command buffer is recording, and by the contract each command is valid in
        // the state that those before it left, which is also what the encoder remembers.
        unsafe {
            match command {
                Command::Pipeline(id) => {
                    if changes(&mut self.pipeline, id) {
                        let (raw, interface) = resources.pipelines.get(id);
                        if interface.layout != self.interface.layout {
                            (self.sets, self.due) = Default::default();
                        }
                        self.interface = interface;
                        device.cmd_bind_pipeline(commands, interface.bind_point, raw);
                    }
                }
                Command::Bind(index, id) => {
                    let set = resources.bind_groups.set(id);
                    let changed = std::mem::replace(&mut self.sets[index as usize], set) != set;
                    self.due |= u32::from(changed) << index;
                }
                Command::Uniforms(start) => {
                    let rows = |count| uniform_bytes(stream, start, count);
                    let it = &self.interface;
                    if it.pushed_rows > 0 {
                        device.cmd_push_constants(
                            commands,
                            it.layout,
                            it.push_stages,
                            0,
                            rows(it.pushed_rows),
                        );
                    }
                    if it.spilled_rows > 0 {
                        (self.sets[usize::from(it.ring_set)], self.ring_offset) =
                            ring.push(gpu, rows(it.spilled_rows))?;
                        self.due |= 1 << it.ring_set;
                    }
                }
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(gpu, resources, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(gpu, resources, id, format),
                Command::Draw { first, count, instances, first_instance } => {
                    self.bind_due(device);
                    device.cmd_draw(commands, count, instances, first, first_instance);
                }
                Command::DrawIndexed { first, count, instances, first_instance, base_vertex } => {
                    self.bind_due(device);
                    device.cmd_draw_indexed(
                        commands,
                        count,
                        instances,
                        first,
                        base_vertex,
                        first_instance,
                    );
                }
                Command::DrawIndirect(id, offset, count) => {
                    self.draw_indirect(gpu, (resources.buffers[id], offset), count, false);
                }
                Command::DrawIndexedIndirect(id, offset, count) => {
                    self.draw_indirect(gpu, (resources.buffers[id], offset), count, true);
                }
                Command::BeginQuery(index) => {
                    let (pool, first) = self.queries;
                    device.cmd_begin_query(commands, pool, first + index, Default::default());
                }
                Command::EndQuery(index) => {
                    device.cmd_end_query(commands, self.queries.0, self.queries.1 + index);
                }
                Command::Dispatch([x, y, z]) => {
                    self.bind_due(device);
                    device.cmd_dispatch(commands, x, y, z);
                }
                Command::DispatchIndirect(id, offset) => {
                    self.bind_due(device);
                    device.cmd_dispatch_indirect(commands, resources.buffers[id], offset.into());
                }
                Command::Viewport(rect) => self.set_viewport(gpu, rect),
                Command::Scissor(rect) => self.set_scissor(gpu, rect),
                Command::StencilReference(value) => self.set_stencil_reference(gpu, value),
                Command::BlendConstant(value) => self.set_blend_constant(gpu, value),
                Command::Clear(index) => {
                    clear(gpu, commands, self.turn, &stream.clears[index as usize])
                }
                Command::Item { .. } | Command::List(_) => unreachable!("they come in parts"),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn set_vertices(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        slot: u32,
        id: BufferId,
        offset: u32,
    ) {
        if changes(&mut self.vertices[slot as usize], (id, offset)) {
            let (buffers, offsets) = ([resources.buffers[id]], [offset.into()]);
            // SAFETY: the command buffer is recording; by the contract the offset is in the buffer.
            unsafe { gpu.device.cmd_bind_vertex_buffers(self.commands, slot, &buffers, &offsets) };
        }
    }

    #[inline(always)]
    fn set_indices(&mut self, gpu: &Gpu, resources: &Resources, id: BufferId, format: IndexFormat) {
        if changes(&mut self.indices, (id, format)) {
            let (buffer, kind) = (resources.buffers[id], convert::index_type(format));
            // SAFETY: the command buffer is recording; by the contract the buffer is for indices.
            unsafe { gpu.device.cmd_bind_index_buffer(self.commands, buffer, 0, kind) };
        }
    }

    #[inline]
    fn set_viewport(&mut self, gpu: &Gpu, rect: Rect) {
        let flipped = self.target.1;
        if changes(&mut self.viewport, (rect, flipped)) {
            self.default_for = None;
            let viewport = convert::viewport(
                self.turn.rect(rect),
                flipped,
                gpu.limits().viewport_bounds_range,
            );
            // SAFETY: the command buffer is recording; the contract bounds the size.
            unsafe { gpu.device.cmd_set_viewport(self.commands, 0, &[viewport]) };
        }
    }

    #[inline]
    fn set_scissor(&mut self, gpu: &Gpu, rect: Rect) {
        if changes(&mut self.scissor, rect) {
            self.default_for = None;
            // SAFETY: the command buffer is recording; by the contract this is inside the target.
            unsafe {
                gpu.device.cmd_set_scissor(self.commands, 0, &[convert::rect(self.turn.rect(rect))])
            };
        }
    }

    #[inline]
    fn set_stencil_reference(&mut self, gpu: &Gpu, value: u8) {
        if changes(&mut self.stencil_reference, value) {
            self.default_for = None;
            let faces = vk::StencilFaceFlags::FRONT_AND_BACK;
            // SAFETY: the command buffer is recording.
            unsafe { gpu.device.cmd_set_stencil_reference(self.commands, faces, value.into()) };
        }
    }

    #[inline]
    fn set_blend_constant(&mut self, gpu: &Gpu, value: [f32; 4]) {
        if changes(&mut self.blend_constant, value) {
            self.default_for = None;
            // SAFETY: the command buffer is recording.
            unsafe { gpu.device.cmd_set_blend_constants(self.commands, &value) };
        }
    }

    /// As many draws to a call as the device takes, which may be one.
    #[inline(never)]
    fn draw_indirect(
        &mut self,
        gpu: &Gpu,
        (buffer, offset): (vk::Buffer, u32),
        count: u32,
        indexed: bool,
    ) {
        self.bind_due(&gpu.device);
        let (draw, stride) = match indexed {
            true => (
                gpu.device.fp_v1_0().cmd_draw_indexed_indirect,
                size_of::<vk::DrawIndexedIndirectCommand>(),
            ),
            false => (gpu.device.fp_v1_0().cmd_draw_indirect, size_of::<vk::DrawIndirectCommand>()),
        };
        let many = gpu.features.core.multi_draw_indirect == vk::TRUE;
        let most = if many { gpu.limits().max_draw_indirect_count } else { 1 };
        for first in (0..count).step_by(most as usize) {
            let start = u64::from(offset) + u64::from(first) * stride as u64;
            // SAFETY: a pass is open; by the contract the buffer holds so many clamped arguments.
            unsafe { draw(self.commands, buffer, start, most.min(count - first), stride as u32) };
        }
    }
}

#[inline(always)]
fn draw_item(device: &ash::Device, to: vk::CommandBuffer, indexed: bool, first: u32, count: u32) {
    // SAFETY: the command buffer is recording, and by the contract the draw suits its state.
    unsafe {
        match indexed {
            true => device.cmd_draw_indexed(to, count, 1, first, 0, 0),
            false => device.cmd_draw(to, count, 1, first, 0),
        }
    }
}
