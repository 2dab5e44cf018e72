//! The hot loop: commands into a command buffer, without those that would change nothing.

use crate::pipeline::Interface;
use crate::ring::{Cursor, Ring};
use crate::{Vulkan, convert};
use ash::vk::{self, Handle};
use upright_core::backend::{BufferId, PipelineId};
use upright_core::command::{ClearValue, Command, Stream};
use upright_core::{IndexFormat, MAX_GROUPS, MAX_VERTEX_BUFFERS, Rect, Result};

/// What a recording command buffer has bound. State lasts from one render pass to the next.
#[derive(Default)]
pub(crate) struct Encoder {
    pub commands: vk::CommandBuffer,
    /// The size and flip of the open pass.
    pub target: ([u32; 2], bool),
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
    default_for: Option<([u32; 2], bool)>,
    viewport: Option<(Rect, bool)>,
    scissor: Option<Rect>,
    stencil_reference: Option<u8>,
    blend_constant: Option<[f32; 4]>,
}

impl Encoder {
    pub fn new(commands: vk::CommandBuffer, target: ([u32; 2], bool)) -> Self {
        Self { commands, target, ..Self::default() }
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

/// Vulkan's clip y points down, so the backend's own row order takes a negative height.
fn viewport(rect: Rect, flipped: bool, [lowest, highest]: [f32; 2]) -> vk::Viewport {
    let (width, height) = (rect.width as f32, rect.height as f32);
    // One that starts beyond the device's bounds is moved to their edge: still off the target.
    let place = |start: i32, length: f32| (start as f32).min(highest - length).max(lowest);
    let (x, top) = (place(rect.x, width), place(rect.y, height));
    let (y, height) = if flipped { (top, height) } else { (top + height, -height) };
    vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 }
}

impl Vulkan {
    /// Replays a span of a render pass, from the default state.
    #[inline]
    pub(crate) fn replay_draws(
        &self,
        encoder: &mut Encoder,
        ring: &mut Ring,
        stream: &Stream,
        span: &[Command],
    ) -> Result<()> {
        self.default_state(encoder);
        self.replay(encoder, ring, stream, span)
    }

    #[inline]
    fn default_state(&self, encoder: &mut Encoder) {
        if encoder.default_for == Some(encoder.target) {
            return;
        }
        let whole = Rect::covering(encoder.target.0);
        self.set_viewport(encoder, whole);
        self.set_scissor(encoder, whole);
        self.set_stencil_reference(encoder, 0);
        self.set_blend_constant(encoder, [0.0; 4]);
        encoder.default_for = Some(encoder.target);
    }

    pub(crate) fn replay(
        &self,
        encoder: &mut Encoder,
        ring: &mut Ring,
        stream: &Stream,
        mut span: &[Command],
    ) -> Result<()> {
        while let Some(command) = span.split_off_first() {
            command.try_each(
                #[inline(always)]
                |command| self.encode_command(encoder, ring, stream, command),
            )?;
            let Interface { pushed_rows, spilled_rows, .. } = encoder.interface;
            if pushed_rows == 0
                && spilled_rows > 0
                && !span.is_empty()
                && matches!(
                    command,
                    Command::Item { .. } | Command::Draw { .. } | Command::DrawIndexed { .. }
                )
            {
                span = self.replay_ring_items(encoder, &mut ring.cursor, stream, span);
            }
        }
        Ok(())
    }

    /// Goes on from a draw whose uniforms took the ring, for as long as only uniforms, buffers and
    /// the ring's neighbour change. That is most draws, and takes half the instructions here.
    #[inline(never)]
    fn replay_ring_items<'a>(
        &self,
        encoder: &mut Encoder,
        ring: &mut Cursor,
        stream: &Stream,
        mut span: &'a [Command],
    ) -> &'a [Command] {
        let (device, commands) = (&self.gpu.device.raw, encoder.commands);
        let (ring_set, rows) =
            (u32::from(encoder.interface.ring_set), encoder.interface.spilled_rows);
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
                        sets[0] = self.groups.set(group);
                        encoder.bind(device, neighbour, &sets, &[offset]);
                    } else {
                        encoder.bind(device, ring_set, &sets[1..], &[offset]);
                    }
                    // SAFETY: as in `encode_command`.
                    unsafe {
                        match indexed {
                            true => device.cmd_draw_indexed(commands, count, 1, first, 0, 0),
                            false => device.cmd_draw(commands, count, 1, first, 0),
                        }
                    }
                }
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(encoder, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(encoder, id, format),
                _ => break,
            }
            span = rest;
        }
        if !sets[0].is_null() {
            encoder.sets[neighbour as usize] = sets[0];
        }
        span
    }

    #[inline(always)]
    fn encode_command(
        &self,
        encoder: &mut Encoder,
        ring: &mut Ring,
        stream: &Stream,
        command: Command,
    ) -> Result<()> {
        let (device, commands) = (&self.gpu.device.raw, encoder.commands);
        // SAFETY: the command buffer is recording, and by the contract each command is valid in
        // the state that those before it left, which is also what `encoder` remembers.
        unsafe {
            match command {
                Command::Pipeline(id) => {
                    if changes(&mut encoder.pipeline, id) {
                        let (raw, interface) = self.pipelines.all[id.0];
                        if interface.layout != encoder.interface.layout {
                            (encoder.sets, encoder.due) = Default::default();
                        }
                        encoder.interface = interface;
                        device.cmd_bind_pipeline(commands, interface.bind_point, raw);
                    }
                }
                Command::Bind(index, id) => {
                    let set = self.groups.set(id);
                    let changed = std::mem::replace(&mut encoder.sets[index as usize], set) != set;
                    encoder.due |= u32::from(changed) << index;
                }
                Command::Uniforms(start) => {
                    let rows = |count| uniform_bytes(stream, start, count);
                    let it = &encoder.interface;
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
                        (encoder.sets[usize::from(it.ring_set)], encoder.ring_offset) =
                            ring.push(&self.gpu, &self.groups, rows(it.spilled_rows))?;
                        encoder.due |= 1 << it.ring_set;
                    }
                }
                Command::VertexBuffer(slot, id, offset) => {
                    self.set_vertices(encoder, slot, id, offset)
                }
                Command::IndexBuffer(id, format) => self.set_indices(encoder, id, format),
                Command::Draw { first, count, instances, .. } => {
                    encoder.bind_due(device);
                    device.cmd_draw(commands, count, instances, first, 0);
                }
                Command::DrawIndexed { first, count, instances, .. } => {
                    encoder.bind_due(device);
                    device.cmd_draw_indexed(commands, count, instances, first, 0, 0);
                }
                Command::DrawIndirect(id, offset, _) => {
                    encoder.bind_due(device);
                    device.cmd_draw_indirect(commands, self.buffers[id], offset.into(), 1, 0);
                }
                Command::DrawIndexedIndirect(id, offset, _) => {
                    encoder.bind_due(device);
                    device.cmd_draw_indexed_indirect(
                        commands,
                        self.buffers[id],
                        offset.into(),
                        1,
                        0,
                    );
                }
                Command::Dispatch([x, y, z]) => {
                    encoder.bind_due(device);
                    device.cmd_dispatch(commands, x, y, z);
                }
                Command::DispatchIndirect(id, offset) => {
                    encoder.bind_due(device);
                    device.cmd_dispatch_indirect(commands, self.buffers[id], offset.into());
                }
                Command::Viewport(rect) => self.set_viewport(encoder, rect),
                Command::Scissor(rect) => self.set_scissor(encoder, rect),
                Command::StencilReference(value) => self.set_stencil_reference(encoder, value),
                Command::BlendConstant(value) => self.set_blend_constant(encoder, value),
                Command::Clear(index) => self.clear(commands, &stream.clears[index as usize]),
                Command::List(id) => {
                    let list = self.lists.stream(id);
                    self.replay_draws(encoder, ring, list, &list.commands)?;
                    self.default_state(encoder);
                }
                Command::BeginQuery(_) | Command::EndQuery(_) => {
                    unreachable!("nothing records them")
                }
                Command::Item { .. } => unreachable!("it comes in parts"),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn set_vertices(&self, encoder: &mut Encoder, slot: u32, id: BufferId, offset: u32) {
        if changes(&mut encoder.vertices[slot as usize], (id, offset)) {
            let (buffers, offsets) = ([self.buffers[id]], [offset.into()]);
            // SAFETY: the command buffer is recording; by the contract the offset is in the buffer.
            unsafe {
                self.gpu.device.cmd_bind_vertex_buffers(encoder.commands, slot, &buffers, &offsets)
            };
        }
    }

    #[inline(always)]
    fn set_indices(&self, encoder: &mut Encoder, id: BufferId, format: IndexFormat) {
        if changes(&mut encoder.indices, (id, format)) {
            let (buffer, kind) = (self.buffers[id], convert::index_type(format));
            // SAFETY: the command buffer is recording; by the contract the buffer is for indices.
            unsafe { self.gpu.device.cmd_bind_index_buffer(encoder.commands, buffer, 0, kind) };
        }
    }

    #[inline]
    fn set_viewport(&self, encoder: &mut Encoder, rect: Rect) {
        let flipped = encoder.target.1;
        if changes(&mut encoder.viewport, (rect, flipped)) {
            encoder.default_for = None;
            let viewport = viewport(rect, flipped, self.gpu.limits.viewport_bounds_range);
            // SAFETY: the command buffer is recording; the contract bounds the size.
            unsafe { self.gpu.device.cmd_set_viewport(encoder.commands, 0, &[viewport]) };
        }
    }

    #[inline]
    fn set_scissor(&self, encoder: &mut Encoder, rect: Rect) {
        if changes(&mut encoder.scissor, rect) {
            encoder.default_for = None;
            // SAFETY: the command buffer is recording; by the contract this is inside the target.
            unsafe { self.gpu.device.cmd_set_scissor(encoder.commands, 0, &[convert::rect(rect)]) };
        }
    }

    #[inline]
    fn set_stencil_reference(&self, encoder: &mut Encoder, value: u8) {
        if changes(&mut encoder.stencil_reference, value) {
            encoder.default_for = None;
            let faces = vk::StencilFaceFlags::FRONT_AND_BACK;
            // SAFETY: the command buffer is recording.
            unsafe {
                self.gpu.device.cmd_set_stencil_reference(encoder.commands, faces, value.into())
            };
        }
    }

    #[inline]
    fn set_blend_constant(&self, encoder: &mut Encoder, value: [f32; 4]) {
        if changes(&mut encoder.blend_constant, value) {
            encoder.default_for = None;
            // SAFETY: the command buffer is recording.
            unsafe { self.gpu.device.cmd_set_blend_constants(encoder.commands, &value) };
        }
    }

    #[inline(never)]
    fn clear(&self, commands: vk::CommandBuffer, &(rect, value): &(Rect, ClearValue)) {
        use vk::ImageAspectFlags as Aspect;
        let (aspect_mask, color_attachment, clear_value) = match value {
            ClearValue::Color(index, color) => (Aspect::COLOR, index, convert::clear_color(color)),
            ClearValue::Depth(depth) => (Aspect::DEPTH, 0, convert::clear_depth_stencil(depth, 0)),
            ClearValue::Stencil(value) => {
                (Aspect::STENCIL, 0, convert::clear_depth_stencil(0.0, value))
            }
        };
        let attachment = vk::ClearAttachment { aspect_mask, color_attachment, clear_value };
        let rect = vk::ClearRect { rect: convert::rect(rect), base_array_layer: 0, layer_count: 1 };
        // SAFETY: a pass is open, and by the contract has this attachment and holds the rectangle.
        unsafe { self.gpu.device.cmd_clear_attachments(commands, &[attachment], &[rect]) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(rect: Rect, flipped: bool) -> [f32; 4] {
        let it = viewport(rect, flipped, [-8192.0, 8191.0]);
        [it.x, it.y, it.width, it.height]
    }

    #[test]
    fn a_viewport_covers_the_same_rows_either_way_up() {
        assert_eq!(placed(Rect::new(5, 1, 2, 3), false), [5.0, 4.0, 2.0, -3.0]);
        assert_eq!(placed(Rect::new(5, 1, 2, 3), true), [5.0, 1.0, 2.0, 3.0]);
    }

    #[test]
    fn a_far_viewport_stays_within_the_devices_bounds() {
        let far = Rect::new(i32::MAX, i32::MIN, 100, 100);
        assert_eq!(placed(far, true), [8091.0, -8192.0, 100.0, 100.0]);
    }
}
