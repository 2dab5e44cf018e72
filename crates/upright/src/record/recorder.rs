//! Checks draws and turns them into commands. This is the hot path.
//!
//! Setters only note what changed. A draw looks at the dirty bits: changed bindings and uniforms
//! cost a compare each, and anything else goes through [`Recorder::emit_state`].

use super::IndirectCall;
use super::color::check_depth;
use crate::device::State;
use crate::number::Number;
use crate::resource::NO_LAYOUT;
use crate::{Buffer, Color, Pipeline, limits};
use std::ops::Range;
use upright_core::backend::{BufferId, GroupId};
use upright_core::command::{ClearColor, ClearValue, Command};
use upright_core::{
    BufferUsage, Error, Format, IndexFormat, MAX_GROUPS, MAX_UNIFORM_BYTES, MAX_VERTEX_BUFFERS,
    Orientation, Origin, Rect, Result, bail, ensure, error,
};

pub(super) const GROUPS: u32 = (1 << MAX_GROUPS) - 1;
const UNIFORMS: u32 = 1 << 4;
const PIPELINE: u32 = 1 << 5;
const VERTICES: u32 = 1 << 6;
const INDICES: u32 = 1 << 7;
const RECTANGLES: u32 = 1 << 8;
const REFERENCE: u32 = 1 << 9;
const CONSTANT: u32 = 1 << 10;
const STATE: u32 = PIPELINE | VERTICES | INDICES | RECTANGLES | REFERENCE | CONSTANT;
pub(super) const NONE: u32 = u32::MAX;
/// GL counts in signed integers.
const MOST_ELEMENTS: u32 = i32::MAX as u32;

/// What is being drawn into.
#[derive(Clone)]
pub(super) struct Shape {
    pub signature: u32,
    pub size: [u32; 2],
    pub orientation: Orientation,
    /// Its part of the recording's attachments.
    pub attachments: Range<u32>,
}

impl Shape {
    pub fn of_dispatch(state: &State) -> Self {
        let orientation = Orientation::new(Origin::Native, state.caps.native_row_order());
        Self { signature: 0, size: [1, 1], orientation, attachments: 0..0 }
    }
}

/// What a span of commands came to.
pub(super) struct Recorded {
    pub commands: Range<u32>,
    pub accesses: Range<u32>,
    pub draws: u32,
    pub writes_stencil: bool,
    pub has_lists: bool,
}

#[derive(Clone, Copy, PartialEq)]
struct VertexSource {
    buffer: BufferId,
    offset: u32,
    /// From the offset to the buffer's end.
    bytes: u32,
}

pub(super) struct Recorder<'a> {
    pub state: &'a mut State,
    pub device: u32,
    pub shape: Shape,
    pub error: Option<Error>,
    pub recorded: Recorded,
    pub dirty: u32,
    /// The dirty bits that the pipeline cares about.
    needs: u32,
    pub pipeline: u32,
    /// By group: the slot of its bindings, [`NONE`], or `LOOSE`.
    pub groups: [u32; MAX_GROUPS],
    /// By group: the key of a shortcut that suits the pipeline.
    pub keys: [u64; MAX_GROUPS],
    /// Whether a rule that spans groups may apply, so that no shortcut is taken.
    pub careful: bool,
    uniforms_at: u32,
    uniforms_length: u32,
    uniforms_needed: u32,
    vertices: [Option<VertexSource>; MAX_VERTEX_BUFFERS],
    /// The slots that changed since they were last emitted.
    stale_vertices: u32,
    most_vertices: u32,
    most_instances: u32,
    indices: Option<(BufferId, IndexFormat)>,
    most_indices: u32,
    viewport: Rect,
    scissor: Rect,
    reference: u8,
    constant: [f32; 4],
}

impl<'a> Recorder<'a> {
    pub fn new(state: &'a mut State, shape: Shape) -> Self {
        state.groups.forget_pass();
        let (command, access) =
            (state.submission.stream.position(), state.recording.accesses.len() as u32);
        let whole = Rect::covering(shape.size);
        Self {
            device: state.shared.id,
            state,
            shape,
            error: None,
            recorded: Recorded {
                commands: command..command,
                accesses: access..access,
                draws: 0,
                writes_stencil: false,
                has_lists: false,
            },
            dirty: PIPELINE,
            needs: STATE,
            pipeline: NONE,
            groups: [NONE; MAX_GROUPS],
            keys: [0; MAX_GROUPS],
            careful: false,
            uniforms_at: 0,
            uniforms_length: 0,
            uniforms_needed: 0,
            vertices: [None; MAX_VERTEX_BUFFERS],
            stale_vertices: 0,
            most_vertices: 0,
            most_instances: 0,
            indices: None,
            most_indices: 0,
            viewport: whole,
            scissor: whole,
            reference: 0,
            constant: [0.0; 4],
        }
    }

    /// Ends the span; the next starts in the default state.
    pub fn end_span(&mut self) -> Result<Recorded> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        let (command, access) =
            (self.state.submission.stream.position(), self.state.recording.accesses.len() as u32);
        let next = Recorded {
            commands: command..command,
            accesses: access..access,
            draws: 0,
            writes_stencil: false,
            has_lists: false,
        };
        let mut ended = std::mem::replace(&mut self.recorded, next);
        (ended.commands.end, ended.accesses.end) = (command, access);
        Ok(ended)
    }

    /// After the driver's state has gone back to the default.
    pub fn emit_everything_again(&mut self) {
        (self.dirty, self.stale_vertices) = (u32::MAX, u32::MAX);
    }

    /// Forgets all that was set.
    pub fn reset(&mut self) {
        (self.pipeline, self.groups, self.uniforms_length) = (NONE, [NONE; MAX_GROUPS], 0);
        (self.vertices, self.indices, self.most_indices) = ([None; MAX_VERTEX_BUFFERS], None, 0);
        [self.viewport, self.scissor] = [Rect::covering(self.shape.size); 2];
        (self.reference, self.constant) = (0, [0.0; 4]);
        self.emit_everything_again();
    }

    /// Keeps the first error. Every later draw then takes the slow path, which refuses it.
    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
        self.dirty |= PIPELINE;
    }

    #[inline]
    pub fn attempt(&mut self, result: Result<()>) {
        if let Err(error) = result {
            self.fail(error);
        }
    }

    #[inline]
    pub fn push(&mut self, command: Command) {
        self.state.submission.stream.commands.push(command);
    }

    #[inline]
    pub fn set_pipeline(&mut self, pipeline: &Pipeline) {
        if pipeline.device != self.device {
            self.attempt(pipeline.check_device(self.device));
        } else if pipeline.slot != self.pipeline {
            self.pipeline = pipeline.slot;
            self.dirty |= PIPELINE;
        }
    }

    #[inline]
    pub fn set_uniforms(&mut self, bytes: &[u8]) {
        let stream = &mut self.state.submission.stream;
        if !uniforms_fit(bytes.len(), stream.data.len()) {
            return self.fail(too_many_uniforms(bytes.len()));
        }
        (self.uniforms_at, self.uniforms_length) =
            (stream.push_uniforms(bytes), bytes.len() as u32);
        self.dirty |= UNIFORMS;
    }

    #[inline]
    pub fn set_vertex_buffer(&mut self, slot: u32, buffer: &Buffer, offset: u32) {
        let fits = (slot as usize) < MAX_VERTEX_BUFFERS
            && offset < buffer.size
            && offset.is_multiple_of(4);
        if !fits || buffer.device != self.device || !buffer.usage.contains(BufferUsage::VERTEX) {
            return self.refuse_vertex_buffer(slot, buffer, offset);
        }
        let source = Some(VertexSource { buffer: buffer.id, offset, bytes: buffer.size - offset });
        if std::mem::replace(&mut self.vertices[slot as usize], source) != source {
            self.stale_vertices |= 1 << slot;
            self.dirty |= VERTICES;
        }
    }

    #[cold]
    fn refuse_vertex_buffer(&mut self, slot: u32, buffer: &Buffer, offset: u32) {
        self.attempt(buffer.check_usage(self.device, BufferUsage::VERTEX));
        self.fail(error!(
            OutOfRange,
            "buffer \"{}\" cannot be bound to vertex slot {slot} from byte {offset}; slots are \
             0..{MAX_VERTEX_BUFFERS}, and offsets are multiples of 4 below its {} bytes",
            buffer.name(),
            buffer.size
        ));
    }

    #[inline]
    pub fn set_index_buffer(&mut self, buffer: &Buffer) {
        if buffer.device != self.device || !buffer.usage.contains(BufferUsage::INDEX) {
            return self.attempt(buffer.check_usage(self.device, BufferUsage::INDEX));
        }
        let indices = Some((buffer.id, buffer.index_format));
        if std::mem::replace(&mut self.indices, indices) != indices {
            self.most_indices = buffer.size / buffer.index_format.bytes();
            self.dirty |= INDICES;
        }
    }

    /// `None` is the whole target.
    pub fn set_viewport(&mut self, rect: Option<Rect>) {
        let whole = Rect::covering(self.shape.size);
        let (rect, most) = (rect.unwrap_or(whole), self.state.caps.limits.texture_size);
        if rect.width.max(rect.height) > most {
            return self.fail(error!(
                OutOfRange,
                "the viewport {rect:?} is larger than this device's {most} pixels"
            ));
        }
        // Drivers also limit how far away it lies, which one that touches the target cannot pass.
        self.viewport =
            self.stored(if rect.intersect(whole).is_empty() { Rect::default() } else { rect });
        self.dirty |= RECTANGLES;
    }

    /// `None` is the whole target.
    pub fn set_scissor(&mut self, rect: Option<Rect>) {
        let whole = Rect::covering(self.shape.size);
        self.scissor = self.stored(rect.map_or(whole, |rect| rect.intersect(whole)));
        self.dirty |= RECTANGLES;
    }

    pub fn set_stencil_reference(&mut self, reference: u8) {
        self.reference = reference;
        self.dirty |= REFERENCE;
    }

    pub fn set_blend_constant(&mut self, color: Color) {
        self.constant = [color.r, color.g, color.b, color.a].map(|value| value as f32);
        self.dirty |= CONSTANT;
        if let Some(value) = self.constant.into_iter().find(|value| !(0.0..=1.0).contains(value)) {
            self.fail(error!(
                Invalid,
                "the blend constant's {} is outside 0..=1",
                Number(value.into())
            ));
        }
    }

    fn stored(&self, rect: Rect) -> Rect {
        self.shape.orientation.stored(rect, self.shape.size[1])
    }

    pub fn clear(
        &mut self,
        color: Option<Color>,
        depth: Option<f32>,
        stencil: Option<u8>,
    ) -> Result<()> {
        self.count_draws(1)?;
        let signature = self.state.pipelines.signatures[self.shape.signature as usize].clone();
        let rect = self.viewport.intersect(Rect::covering(self.shape.size));
        let stream = &mut self.state.submission.stream;
        let mut push = |value| {
            if !rect.is_empty() {
                stream.commands.push(Command::Clear(stream.clears.len() as u32));
                stream.clears.push((rect, value));
            }
        };
        if let Some(color) = color {
            for (index, format) in (0..).zip(&signature.colors) {
                push(ClearValue::Color(
                    index,
                    ClearColor::new(format.scalar(), color.checked(*format)?),
                ));
            }
        }
        depth.map(check_depth).transpose()?;
        if let (Some(depth), Some(_)) = (depth, signature.depth) {
            push(ClearValue::Depth(depth));
        }
        if let (Some(stencil), true) = (stencil, signature.depth.is_some_and(Format::has_stencil)) {
            push(ClearValue::Stencil(stencil));
            self.recorded.writes_stencil = true;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn draw(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        if self.dirty & STATE != 0 && !self.prepare_state() {
            return;
        }
        let Some(item) = self.as_item(&elements, indexed).filter(|_| instances == 1) else {
            return self.draw_in_parts(elements, instances, indexed);
        };
        self.dirty = 0;
        self.state.frame.draws += 1;
        self.recorded.draws += 1;
        self.push(item);
    }

    /// One instance as one command, if all is in order and it brings new uniforms and at most one
    /// group, which has a shortcut.
    #[inline(always)]
    fn as_item(&self, elements: &Range<u32>, indexed: bool) -> Option<Command> {
        let dirty = self.dirty & self.needs;
        let groups = dirty & GROUPS;
        if dirty & UNIFORMS == 0
            || groups & groups.wrapping_sub(1) != 0
            || !self.uniforms_suit()
            || !self.is_drawable(elements, 1, indexed)
            || self.state.frame.draws >= limits::DRAWS_PER_FRAME
        {
            return None;
        }
        let index = groups.trailing_zeros() as usize % MAX_GROUPS;
        let (bind, group) = match groups {
            0 => (None, GroupId(0)),
            _ => (Some(index as u8), self.shortcut(index)?),
        };
        let (first, count) = (elements.start, elements.end - elements.start);
        Some(Command::Item { bind, group, uniforms: self.uniforms_at, indexed, first, count })
    }

    #[inline(always)]
    fn shortcut(&self, group: usize) -> Option<GroupId> {
        let shortcut = self.state.groups.shortcuts.get(self.groups[group] as usize)?;
        (shortcut.key == self.keys[group]).then_some(shortcut.group)
    }

    /// Up to the next multiple of 16, a surplus is taken for padding.
    #[inline(always)]
    fn uniforms_suit(&self) -> bool {
        (self.uniforms_needed..=(self.uniforms_needed + 15) & !15).contains(&self.uniforms_length)
    }

    /// Whether there is something to draw, and what is bound holds it.
    #[inline(always)]
    fn is_drawable(&self, elements: &Range<u32>, instances: u32, indexed: bool) -> bool {
        let most = if indexed { self.most_indices } else { self.most_vertices };
        elements.start < elements.end
            && elements.end <= most
            && instances.wrapping_sub(1) < self.most_instances
    }

    #[inline(never)]
    fn draw_in_parts(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        if !self.emit_bindings() {
            return;
        }
        let (first, count) = (elements.start, elements.end.wrapping_sub(elements.start));
        if !self.is_drawable(&elements, instances, indexed) {
            return self.refuse_draw(elements, instances, indexed);
        }
        if let Err(error) = self.count_draws(1) {
            return self.fail(error);
        }
        self.recorded.draws += 1;
        self.push(if indexed {
            Command::DrawIndexed { first, count, instances }
        } else {
            Command::Draw { first, count, instances }
        });
    }

    #[inline]
    pub fn count_draws(&mut self, draws: u32) -> Result<()> {
        self.state.frame.draws += draws;
        if self.state.frame.draws > limits::DRAWS_PER_FRAME {
            self.state.frame.draws = limits::DRAWS_PER_FRAME;
            return Err(too_many_draws());
        }
        Ok(())
    }

    /// Nothing to draw is no error.
    #[cold]
    fn refuse_draw(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        let (what, most) =
            if indexed { ("indices", self.most_indices) } else { ("vertices", self.most_vertices) };
        if indexed && self.indices.is_none() {
            self.fail(no_index_buffer());
        } else if elements.start > elements.end || elements.end > most {
            self.fail(error!(
                OutOfRange,
                "{what} {elements:?} are drawn, and what is bound has 0..{most}"
            ));
        } else if instances > self.most_instances {
            self.fail(error!(
                OutOfRange,
                "{instances} instances are drawn, and what is bound has {}", self.most_instances
            ));
        } else {
            // State was emitted for it, so it counts against the limit.
            let counted = self.count_draws(1);
            self.attempt(counted);
        }
    }

    pub fn draw_indirect(&mut self, buffer: &Buffer, offset: u32, indexed: bool) -> Result<()> {
        if !self.prepare() {
            return Ok(());
        }
        if indexed && self.indices.is_none() {
            return Err(no_index_buffer());
        }
        self.count_draws(1)?;
        self.recorded.draws += 1;
        match indexed {
            true => self.push_indirect(
                Command::DrawIndexedIndirect,
                buffer,
                offset,
                5,
                self.most_indices,
            ),
            false => {
                self.push_indirect(Command::DrawIndirect, buffer, offset, 4, self.most_vertices)
            }
        }
    }

    pub fn push_indirect(
        &mut self,
        command: fn(BufferId, u32) -> Command,
        buffer: &Buffer,
        offset: u32,
        words: u32,
        most: u32,
    ) -> Result<()> {
        buffer.check_usage(self.device, BufferUsage::INDIRECT)?;
        buffer.check_range(offset, (words * 4).into())?;
        ensure!(
            offset.is_multiple_of(4),
            OutOfRange,
            "indirect arguments start at a multiple of 4, not at {offset}"
        );
        let position = self.state.submission.stream.position();
        self.state.frame.indirect.push(IndirectCall {
            command: position,
            buffer: buffer.id,
            offset,
            words,
            most,
            most_instances: self.most_instances,
        });
        self.push(command(buffer.id, offset));
        Ok(())
    }

    /// Emits what has changed; false if a draw cannot follow.
    #[inline(always)]
    pub fn prepare(&mut self) -> bool {
        (self.dirty & STATE == 0 || self.prepare_state()) && self.emit_bindings()
    }

    #[inline(always)]
    fn emit_bindings(&mut self) -> bool {
        let dirty = std::mem::take(&mut self.dirty) & self.needs;
        let mut groups = dirty & GROUPS;
        while groups != 0 {
            let group = groups.trailing_zeros() as usize % MAX_GROUPS;
            groups &= groups - 1;
            match self.shortcut(group) {
                Some(id) => self.push(Command::Bind(group as u32, id)),
                None if self.bind_slowly(group) => {}
                None => return false,
            }
        }
        if dirty & UNIFORMS != 0 {
            if !self.uniforms_suit() {
                self.refuse_uniforms();
                return false;
            }
            self.push(Command::Uniforms(self.uniforms_at));
        }
        true
    }

    #[cold]
    fn refuse_uniforms(&mut self) {
        let (given, needed) = (self.uniforms_length, self.uniforms_needed);
        let error = match given {
            0 => error!(
                MissingBinding,
                "{needed} bytes of uniforms are needed; give them with uniforms(..)"
            ),
            _ => error!(Binding, "{given} bytes of uniforms were given, and {needed} are needed"),
        };
        self.fail(self.in_pipeline(error));
    }

    pub fn in_pipeline(&self, error: Error) -> Error {
        error.within("pipeline", &self.state.pipelines.slots[self.pipeline].key.name)
    }

    #[inline(never)]
    fn prepare_state(&mut self) -> bool {
        if self.error.is_none() {
            let emitted = self.emit_state();
            self.attempt(emitted);
        }
        self.error.is_none()
    }

    #[inline]
    fn emit_state(&mut self) -> Result<()> {
        if self.dirty & PIPELINE != 0 {
            self.emit_pipeline()?;
        }
        if self.dirty & VERTICES != 0 {
            self.emit_vertex_buffers()?;
        }
        if let (Some((buffer, format)), true) = (self.indices, self.dirty & INDICES != 0) {
            self.push(Command::IndexBuffer(buffer, format));
        }
        if self.dirty & RECTANGLES != 0 {
            if !self.viewport.is_empty() {
                self.push(Command::Viewport(self.viewport));
            }
            // GL lets points and lines spill over the viewport's edge.
            self.push(Command::Scissor(self.scissor.intersect(self.viewport)));
        }
        if self.dirty & REFERENCE != 0 {
            self.push(Command::StencilReference(self.reference));
        }
        if self.dirty & CONSTANT != 0 {
            self.push(Command::BlendConstant(self.constant));
        }
        Ok(())
    }

    fn emit_pipeline(&mut self) -> Result<()> {
        ensure!(
            self.pipeline != NONE,
            MissingBinding,
            "no pipeline is set; call pipeline(..) first"
        );
        let id = self.state.pipeline_variant(self.pipeline, self.shape.signature)?;
        self.push(Command::Pipeline(id));
        let pipeline = &self.state.pipelines.slots[self.pipeline];
        self.uniforms_needed = pipeline.uniform_size;
        self.needs = if pipeline.uniform_size > 0 { UNIFORMS } else { 0 };
        for (group, layout) in pipeline.layouts.iter().enumerate() {
            self.needs |= u32::from(*layout != NO_LAYOUT) << group;
        }
        self.recorded.writes_stencil |= pipeline.key.raster.stencil.is_some();
        self.careful |= !pipeline.split_pairs.is_empty();
        self.choose_keys();
        self.dirty |= GROUPS | UNIFORMS | VERTICES;
        Ok(())
    }

    fn emit_vertex_buffers(&mut self) -> Result<()> {
        (self.most_vertices, self.most_instances) = (MOST_ELEMENTS, MOST_ELEMENTS);
        let pipeline = &self.state.pipelines.slots[self.pipeline];
        for need in &pipeline.vertex_needs {
            let Some(VertexSource { buffer, offset, bytes }) = self.vertices[need.slot] else {
                bail!(
                    MissingBinding,
                    "pipeline \"{}\": nothing is bound to vertex slot {}; call vertex_buffer(..)",
                    pipeline.key.name,
                    need.slot
                );
            };
            let elements =
                bytes.checked_sub(need.extent).map_or(0, |spare| spare / need.stride + 1);
            let most =
                if need.per_instance { &mut self.most_instances } else { &mut self.most_vertices };
            *most = elements.min(*most);
            if self.stale_vertices & 1 << need.slot != 0 {
                self.stale_vertices &= !(1 << need.slot);
                self.state.submission.stream.commands.push(Command::VertexBuffer(
                    need.slot as u32,
                    buffer,
                    offset,
                ));
            }
        }
        Ok(())
    }

    /// The next dispatch is a span of its own.
    pub fn forget_pipeline_state(&mut self) {
        self.dirty |= PIPELINE;
        self.state.groups.forget_pass();
    }
}

#[inline]
pub(super) fn uniforms_fit(bytes: usize, chunks_so_far: usize) -> bool {
    bytes <= MAX_UNIFORM_BYTES as usize
        && chunks_so_far < limits::UNIFORM_BYTES_PER_FRAME as usize / 16
}

#[cold]
pub(super) fn too_many_uniforms(bytes: usize) -> Error {
    error!(
        Limit,
        "{bytes} bytes of uniforms pass the {MAX_UNIFORM_BYTES} of a draw or the {} of a frame; use a buffer",
        limits::UNIFORM_BYTES_PER_FRAME
    )
}

#[cold]
pub(super) fn too_many_draws() -> Error {
    error!(
        Limit,
        "a frame or list holds at most {} draws; split it, or draw instances",
        limits::DRAWS_PER_FRAME
    )
}

fn no_index_buffer() -> Error {
    error!(MissingBinding, "no index buffer is bound; call index_buffer(..)")
}
