//! The hot loop: commands into a command buffer, without those that would change nothing.
//!
//! An [`Encoder`] remembers what its command buffer has bound, from one render pass to the next. It
//! binds a pipeline and its groups only at a draw, which knows whether it takes the batched form.
//! Whoever disturbs that state behind its back calls [`Encoder::forget`]. Lists never get here as
//! commands: `pass` cuts the spans at them.

use crate::command::batch::{self, Calls};
use crate::convert;
use crate::device::dynamic_state::Values;
use crate::device::gpu::Gpu;
use crate::resource::batch_source::Batch;
use crate::resource::pipeline::Pipeline;
use crate::resource::program::Interface;
use crate::resource::resources::Resources;
use crate::resource::ring::Ring;
use crate::turn::Turn;
use ash::vk;
use upright_core::backend::{BufferId, PipelineId};
use upright_core::batch::Batching;
use upright_core::command::{ClearValue, Command, Run, Stream};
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
    batching: Batching,
    /// What the commands have asked for.
    wanted: Option<PipelineId>,
    groups: [vk::DescriptorSet; MAX_GROUPS],

    /// What is bound.
    pipeline: Option<PipelineId>,
    raw: vk::Pipeline,
    dynamic: Values,
    interface: Interface,
    /// The groups and the ring. Neighbours that change together are bound by one call.
    sets: [vk::DescriptorSet; MAX_GROUPS + 1],
    /// A bit for each of those that has changed and is still to be bound.
    due: u32,
    /// The uniforms that the next draw or dispatch must set first.
    uniforms: Option<u32>,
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
    pub fn new(
        commands: vk::CommandBuffer,
        target: Target,
        turn: Turn,
        batching: Batching,
    ) -> Self {
        Self { commands, target, turn, batching, ..Self::default() }
    }

    /// Carries on in a command buffer whose state is unknown.
    pub fn forget(&mut self, commands: vk::CommandBuffer) {
        *self = Self::new(commands, self.target, Turn::default(), self.batching);
    }

    #[inline(always)]
    fn set(&mut self, index: usize, set: vk::DescriptorSet) {
        self.due |= u32::from(std::mem::replace(&mut self.sets[index], set) != set) << index;
    }

    #[inline(never)]
    fn bind_pipeline(&mut self, gpu: &Gpu, Pipeline { raw, interface, dynamic, .. }: &Pipeline) {
        if std::mem::replace(&mut self.raw, *raw) != *raw {
            if interface.layout != self.interface.layout {
                (self.sets, self.due) = Default::default();
            }
            self.interface = *interface;
            // SAFETY: the command buffer is recording, and by the contract the pipeline suits it.
            unsafe { gpu.device.cmd_bind_pipeline(self.commands, interface.bind_point, *raw) };
        }
        if let Some(dynamic) = dynamic {
            // SAFETY: the command buffer is recording, and the encoder remembers what it has.
            unsafe { gpu.dynamic_state.set(self.commands, &self.dynamic, dynamic) };
            self.dynamic = *dynamic;
        }
    }

    /// Binds a pipeline, and makes those of its groups due that are not bound.
    #[inline(always)]
    fn use_pipeline(&mut self, gpu: &Gpu, resources: &Resources, id: PipelineId) {
        if changes(&mut self.pipeline, id) {
            self.bind_pipeline(gpu, resources.pipelines.get(id));
        }
        let mut groups = self.interface.groups;
        while groups != 0 {
            let index = groups.trailing_zeros() as usize % MAX_GROUPS;
            self.set(index, self.groups[index]);
            groups &= groups - 1;
        }
    }

    #[inline(always)]
    fn set_uniforms(
        &mut self,
        gpu: &Gpu,
        ring: &mut Ring,
        stream: &Stream,
        start: u32,
    ) -> Result<()> {
        let Interface { layout, push_stages, pushed_rows, spilled_rows, ring_set, .. } =
            self.interface;
        if pushed_rows > 0 {
            let bytes = uniform_bytes(stream, start, pushed_rows);
            // SAFETY: the command buffer is recording, and the layout has room for these.
            unsafe { gpu.device.cmd_push_constants(self.commands, layout, push_stages, 0, bytes) };
        }
        if spilled_rows > 0 {
            (self.sets[usize::from(ring_set)], self.ring_offset) =
                ring.push(gpu, uniform_bytes(stream, start, spilled_rows))?;
            self.due |= 1 << ring_set;
        }
        Ok(())
    }

    /// Binds all that a draw or dispatch needs that is no item.
    #[inline]
    fn prepare(
        &mut self,
        gpu: &Gpu,
        resources: &Resources,
        ring: &mut Ring,
        stream: &Stream,
    ) -> Result<()> {
        self.wanted.inspect(|&id| self.use_pipeline(gpu, resources, id));
        if let Some(start) = self.uniforms.take() {
            self.set_uniforms(gpu, ring, stream, start)?;
        }
        self.bind_due(&gpu.device);
        Ok(())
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
        resources: &mut Resources,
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
        resources: &mut Resources,
        ring: &mut Ring,
        stream: &Stream,
        span: &[Command],
    ) -> Result<()> {
        span.iter()
            .try_for_each(|&command| self.encode_command(gpu, resources, ring, stream, command))
    }

    #[inline]
    fn draw_run(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        ring: &mut Ring,
        stream: &Stream,
        run: Run,
    ) -> Result<()> {
        let (items @ [_, ..], Some(plain)) = (stream.items(run), self.wanted) else {
            return Ok(());
        };
        // The items bind their own group, so the pipeline is to leave it as it is.
        run.group.map(usize::from).inspect(|&index| self.groups[index] = self.sets[index]);
        let last = resources.variants.last_batch(plain).filter(|_| self.batching != Batching::Off);
        if let Some(survey) = self.batching.survey(items, last.is_some()) {
            let materials = run.group.map(Batch::Materials);
            let materials = materials.filter(|_| {
                last == materials
                    || survey.group_changes > 0 && self.batching.may_apply(items.len())
            });
            for batch in materials.into_iter().chain([Batch::Uniforms]) {
                let ((variants, parts), wait) =
                    (resources.variant_parts(), self.batching == Batching::Always);
                if let Some(id) = variants.batched(gpu, parts, plain, batch, wait)? {
                    self.use_pipeline(gpu, resources, id);
                    let has_materials = batch != Batch::Uniforms;
                    return self.draw_batched(gpu, resources, ring, stream, (run, has_materials));
                }
            }
        }
        self.use_pipeline(gpu, resources, plain);
        for item in items {
            if let Some(index) = run.group {
                self.set(index.into(), resources.bind_groups.set(item.group));
            }
            self.set_uniforms(gpu, ring, stream, item.uniforms)?;
            self.bind_due(&gpu.device);
            // SAFETY: the command buffer is recording, and by the contract the draw suits its state.
            unsafe { batch::draw(&gpu.device, self.commands, run.indexed, item, 0..1) };
        }
        Ok(())
    }

    /// Draws a run with the batched pipeline that is bound.
    #[inline(never)]
    fn draw_batched(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        ring: &mut Ring,
        stream: &Stream,
        (run, has_materials): (Run, bool),
    ) -> Result<()> {
        let (mut items, rows) = (stream.items(run), u32::from(self.interface.batched_rows));

        let stride = 16 * (rows + u32::from(has_materials));

        while !items.is_empty() {
            let room = ring.reserve(gpu, stride, items.len())?;
            let part = items.split_off(..room.draws).unwrap_or_default();
            self.set(self.interface.ring_set.into(), room.set);
            let mut calls = Calls::new(gpu, self.commands, run.indexed, room);
            let (mut drawn, mut written) = (0, 0);
            // SAFETY: the room is for these items, and each is drawn with its sets bound.
            unsafe {
                while let rest @ [first, ..] = &part[written..] {
                    let (mut alike, mut material) = (rest.len(), None);
                    if let Some(index) = run.group {
                        alike = rest.iter().take_while(|it| it.group == first.group).count();
                        let set = match has_materials {
                            true => {
                                let element = resources.bind_groups.material(gpu, first.group)?;
                                material = Some(element.index);
                                element.page
                            }
                            false => resources.bind_groups.set(first.group),
                        };
                        self.set(index.into(), set);
                    }
                    if self.due != 0 {
                        calls.draw(&part[drawn..written]);
                        drawn = written;
                        self.bind_due(&gpu.device);
                    }
                    calls.write(&stream.data, rows, &rest[..alike], material);
                    written += alike;
                }
                calls.draw(&part[drawn..]);
            }
            ring.batched = [ring.batched[0] + part.len() as u64, ring.batched[1] + calls.count];
        }
        Ok(())
    }

    #[inline(always)]
    fn encode_command(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        ring: &mut Ring,
        stream: &Stream,
        command: Command,
    ) -> Result<()> {
        use Command::{
            Dispatch, DispatchIndirect, Draw, DrawIndexed, DrawIndexedIndirect, DrawIndirect,
        };
        if let Draw { .. }
        | DrawIndexed { .. }
        | DrawIndirect(..)
        | DrawIndexedIndirect(..)
        | Dispatch(_)
        | DispatchIndirect(..) = command
        {
            self.prepare(gpu, resources, ring, stream)?;
        }
        let (device, commands) = (&gpu.device.raw, self.commands);
        // SAFETY: the command buffer is recording, and by the contract each command is valid in
        // the state that those before it left, which is also what the encoder remembers.
        unsafe {
            match command {
                Command::Pipeline(id) => (self.wanted, self.uniforms) = (Some(id), None),
                Command::Bind(index, id) => {
                    self.groups[index as usize] = resources.bind_groups.set(id)
                }
                Command::Uniforms(start) => self.uniforms = Some(start),

                Command::Run(run) => self.draw_run(gpu, resources, ring, stream, run)?,
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(gpu, resources, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(gpu, resources, id, format),
                Command::Draw { first, count, instances, first_instance } => {
                    device.cmd_draw(commands, count, instances, first, first_instance);
                }
                Command::DrawIndexed { first, count, instances, first_instance, base_vertex } => {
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
                    device.cmd_dispatch(commands, x, y, z);
                }
                Command::DispatchIndirect(id, offset) => {
                    device.cmd_dispatch_indirect(commands, resources.buffers[id], offset.into());
                }
                Command::Viewport(rect) => self.set_viewport(gpu, rect),
                Command::Scissor(rect) => self.set_scissor(gpu, rect),
                Command::StencilReference(value) => self.set_stencil_reference(gpu, value),
                Command::BlendConstant(value) => self.set_blend_constant(gpu, value),
                Command::Clear(index) => {
                    clear(gpu, commands, self.turn, &stream.clears[index as usize])
                }
                Command::List(_) => unreachable!("spans are cut at lists"),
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
