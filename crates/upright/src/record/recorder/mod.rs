//! Checks draws and turns them into commands. This is the hot path.
//!
//! Most draws bring only uniforms of the same size as before, and one group that has a shortcut.
//! Setters check those at once, and the draw is one command. Any other change sets a dirty bit,
//! and the draw then goes through `emit.rs`.

mod draws;
mod dynamic_state;
mod emit;

use crate::device::State;
use crate::{Buffer, Pipeline, limits};
use std::ops::Range;
use upright_core::backend::{BufferId, GroupId};
use upright_core::command::Command;
use upright_core::{
    BufferUsage, Error, IndexFormat, MAX_GROUPS, MAX_UNIFORM_BYTES, MAX_VERTEX_BUFFERS,
    Orientation, Origin, Rect, Result, error,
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
    element: u32,
}

/// What has been set and checked since the last draw, with no dirty bit.
#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub(super) struct Fresh {
    /// The index that [`Recorder::fresh_group`] is to be bound at.
    pub bind: Option<u8>,
    uniforms: bool,
}

pub(super) struct Recorder<'a> {
    pub state: &'a mut State,
    pub device: u32,
    pub shape: Shape,
    pub error: Option<Error>,
    pub recorded: Recorded,
    pub dirty: u32,
    pub fresh: Fresh,
    pub fresh_group: GroupId,
    /// How many more draws the frame may have.
    draws_left: u32,
    /// The same, but for the items that [`Self::recorded`] does not count yet.
    draws_left_but_items: u32,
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
        let draws_left = limits::DRAWS_PER_FRAME - state.frame.draws;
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
            fresh: Fresh::default(),
            fresh_group: GroupId(0),
            draws_left,
            draws_left_but_items: draws_left,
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
        ended.draws +=
            std::mem::replace(&mut self.draws_left_but_items, self.draws_left) - self.draws_left;
        self.state.frame.draws = limits::DRAWS_PER_FRAME - self.draws_left;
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
        (self.uniforms_at, self.fresh.uniforms) = (stream.push_uniforms(bytes), true);
        if self.uniforms_length != bytes.len() as u32 {
            self.uniforms_length = bytes.len() as u32;
            self.dirty |= UNIFORMS;
        }
    }

    #[inline]
    pub fn set_vertex_buffer(&mut self, slot: u32, buffer: &Buffer, offset: u32) {
        let fits = (slot as usize) < MAX_VERTEX_BUFFERS
            && offset < buffer.size
            && offset.is_multiple_of(4);
        if !fits || buffer.device != self.device || !buffer.usage.contains(BufferUsage::VERTEX) {
            return self.refuse_vertex_buffer(slot, buffer, offset);
        }
        let source = Some(VertexSource {
            buffer: buffer.id,
            offset,
            bytes: buffer.size - offset,
            element: buffer.element,
        });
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
        "{bytes} bytes of uniforms pass the {MAX_UNIFORM_BYTES} of a draw or the {} of a frame; \
         use a buffer",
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
