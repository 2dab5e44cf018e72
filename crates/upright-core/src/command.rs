//! The command stream: small, already checked, plain data.

use crate::ids::{BufferId, GroupId, ListId, PipelineId};
use crate::{IndexFormat, Rect, Result, Scalar, ensure};
use std::ops::Range;

/// One command. Rectangles count stored rows.
///
/// A span of commands starts in the default state: nothing bound, a full viewport and scissor,
/// and a stencil reference and blend constant of zero. So does what follows a `List`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Command {
    /// Switches pipeline. Before the next draw come a `Bind` for each of its groups and its
    /// `Uniforms`. Vertex and index buffers and dynamic state carry over.
    Pipeline(PipelineId),
    /// Binds a group that was made for the pipeline's layout at this index.
    Bind(u32, GroupId),
    /// The pipeline's per-draw uniforms start at this index of [`Stream::data`].
    Uniforms(u32),
    /// Binds a buffer, from a byte offset inside it, to a vertex buffer slot.
    VertexBuffer(u32, BufferId, u32),
    /// Binds a whole buffer as the indices.
    IndexBuffer(BufferId, IndexFormat),
    /// Sets the viewport. It is not empty, and may reach outside the target.
    Viewport(Rect),
    /// Sets the scissor. It lies inside the target, and may be empty.
    Scissor(Rect),
    /// Sets the stencil reference of both faces.
    StencilReference(u8),
    /// Sets the blend constant, within 0..1.
    BlendConstant([f32; 4]),
    /// Clears part of an attachment, whatever the masks and scissor, and changes no state. The
    /// index is into [`Stream::clears`].
    Clear(u32),
    /// Draws vertices that lie inside their buffers.
    Draw {
        /// The first vertex.
        first: u32,
        /// How many; not zero.
        count: u32,
        /// How many instances; not zero.
        instances: u32,
        /// The first instance, which the shader's instance index counts from.
        first_instance: u32,
    },
    /// Draws indices that lie inside their buffer. Their values are unchecked.
    DrawIndexed {
        /// The first index.
        first: u32,
        /// How many; not zero.
        count: u32,
        /// How many instances; not zero.
        instances: u32,
        /// The first instance, which the shader's instance index counts from.
        first_instance: u32,
        /// Added to each index but a strip's restart, also in the shader's vertex index.
        base_vertex: i32,
    },
    /// What most draws come to. Afterwards the uniforms and the run's group are unset.
    Run(Run),
    /// So many of `Draw`, with tightly packed arguments from a buffer at a byte offset. They have
    /// been clamped, and without `IndirectFirstInstance` their first instance is 0.
    DrawIndirect(BufferId, u32, u32),
    /// So many of `DrawIndexed`, likewise.
    DrawIndexedIndirect(BufferId, u32, u32),
    /// Starts the occlusion query of this index in its submission. It ends in its span, queries
    /// do not nest, and a list may run inside one but holds none. With several views at once, the
    /// next indices are the other views', and all count towards the result.
    BeginQuery(u32),
    /// Ends it.
    EndQuery(u32),
    /// Runs a list that was made for this pass's formats, size and flip.
    List(ListId),
    /// Runs workgroups; no count is zero.
    Dispatch([u32; 3]),
    /// `Dispatch`, with clamped counts from a buffer at a byte offset.
    DispatchIndirect(BufferId, u32),
}

/// Draws of one instance each, between which only the uniforms, one group and the range of vertices
/// or indices change. [`Stream::items`] gives them; there may be none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    /// Its number in its stream.
    pub index: u32,
    /// The index that each item's group is bound at. No pass writes the textures of those groups.
    pub group: Option<u8>,
    /// Whether it draws indices.
    pub indexed: bool,
    /// Whether those are known to name vertices inside their buffers, and to restart no strip.
    pub is_checked: bool,
}

/// One draw of a [`Run`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item {
    /// Where its uniforms start in [`Stream::data`], if its pipeline has any; never before those of
    /// an earlier item that has.
    pub uniforms: u32,
    /// Means nothing, and never changes, unless the run has a group.
    pub group: GroupId,
    /// The first vertex or index.
    pub first: u32,
    /// How many; not zero.
    pub count: u32,
    /// As in [`Command::DrawIndexed`]; 0 without indices.
    pub base_vertex: i32,
}

impl Item {
    /// Whether both draw the same vertices, so that they can be instances of one draw.
    #[inline(always)]
    pub fn has_vertices_of(&self, other: &Self) -> bool {
        (self.first, self.count, self.base_vertex) == (other.first, other.count, other.base_vertex)
    }
}

/// A clear colour in the attachment's own kind of number. Floats are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClearColor {
    /// For float and normalised formats.
    Float([f32; 4]),
    /// For unsigned integer formats.
    Uint([u32; 4]),
    /// For signed integer formats.
    Sint([i32; 4]),
}

impl ClearColor {
    /// Converts channels that the kind of number can hold.
    #[inline]
    pub fn new(scalar: Scalar, channels: [f64; 4]) -> Self {
        match scalar {
            Scalar::Float => Self::Float(channels.map(|value| value as f32)),
            Scalar::Uint => Self::Uint(channels.map(|value| value as u32)),
            Scalar::Sint => Self::Sint(channels.map(|value| value as i32)),
        }
    }
}

/// What a [`Command::Clear`] writes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClearValue {
    /// The colour attachment at this index.
    Color(u32, ClearColor),
    /// The depth.
    Depth(f32),
    /// The stencil.
    Stencil(u8),
}

/// Commands with the data that they point to. It is reused from frame to frame.
#[derive(Clone, Debug, Default)]
pub struct Stream {
    /// The commands.
    pub commands: Vec<Command>,
    /// The draws of all its runs, in order.
    pub items: Vec<Item>,
    /// The first item of each run.
    pub runs: Vec<u32>,
    /// Per-draw uniforms, each padded with zeros to 16 bytes.
    pub data: Vec<[u32; 4]>,
    /// Clears, each of a rectangle that is inside the target and not empty.
    pub clears: Vec<(Rect, ClearValue)>,
    /// Whether the host had no memory for something, so that the stream must not be run.
    pub is_incomplete: bool,
}

impl Stream {
    /// The commands of a span.
    #[inline]
    pub fn span(&self, span: &Range<u32>) -> &[Command] {
        &self.commands[span.start as usize..span.end as usize]
    }

    /// The draws of a run.
    #[inline]
    pub fn items(&self, run: Run) -> &[Item] {
        let end = self.runs.get(run.index as usize + 1).map_or(self.items.len(), |&it| it as usize);
        &self.items[self.runs[run.index as usize] as usize..end]
    }

    /// The index that the next command gets.
    #[inline]
    pub fn position(&self) -> u32 {
        self.commands.len() as u32
    }

    /// Appends a command. [`check`](Self::check) tells later whether there was memory for it.
    #[inline(always)]
    pub fn push(&mut self, command: Command) {
        push(&mut self.commands, command, &mut self.is_incomplete);
    }

    /// Appends a `Run`, likewise, and gives it its index.
    #[inline]
    pub fn push_run(&mut self, run: Run) {
        self.push(Command::Run(Run { index: self.runs.len() as u32, ..run }));
        push(&mut self.runs, self.items.len() as u32, &mut self.is_incomplete);
    }

    /// Appends a draw to the last command, which is a `Run`.
    #[inline(always)]
    pub fn push_item(&mut self, item: Item) {
        push(&mut self.items, item, &mut self.is_incomplete);
    }

    /// Appends a `Clear`, likewise.
    pub fn push_clear(&mut self, rect: Rect, value: ClearValue) {
        self.push(Command::Clear(self.clears.len() as u32));
        push(&mut self.clears, (rect, value), &mut self.is_incomplete);
    }

    /// Appends per-draw uniforms, likewise, and returns their index.
    #[inline]
    pub fn push_uniforms(&mut self, bytes: &[u8]) -> u32 {
        let start = self.data.len() as u32;
        let rows = bytes.len().div_ceil(16);
        while rows > self.data.capacity() - self.data.len() {
            if !grow(&mut self.data, rows, &mut self.is_incomplete) {
                return start;
            }
        }
        let (whole, rest) = bytes.as_chunks::<16>();
        match bytemuck::try_cast_slice(whole) {
            Ok(aligned) => self.data.extend_from_slice(aligned),
            Err(_) => self.push_unaligned(whole),
        }
        if !rest.is_empty() {
            let mut padded = [0; 16];
            padded[..rest.len()].copy_from_slice(rest);
            self.data.push(bytemuck::cast(padded));
        }
        start
    }

    #[cold]
    fn push_unaligned(&mut self, rows: &[[u8; 16]]) {
        self.data.extend(rows.iter().map(|&row| bytemuck::cast::<_, [u32; 4]>(row)));
    }

    /// Fails with `OutOfMemory` unless it holds all that was pushed.
    #[inline]
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.is_incomplete,
            OutOfMemory,
            "the host has no memory for more commands; drop something, or split the frame"
        );
        Ok(())
    }

    /// Empties it and keeps its memory.
    pub fn clear(&mut self) {
        self.commands.clear();
        self.items.clear();
        self.runs.clear();
        self.data.clear();
        self.clears.clear();
        self.is_incomplete = false;
    }
}

#[inline(always)]
fn push<T>(vector: &mut Vec<T>, item: T, has_failed: &mut bool) {
    // A loop, so that the compiler sees room on every way to the push, and tests for it once.
    while vector.len() == vector.capacity() {
        if !grow(vector, 1, has_failed) {
            return;
        }
    }
    vector.push(item);
}

#[cold]
#[inline(never)]
fn grow<T>(vector: &mut Vec<T>, more: usize, has_failed: &mut bool) -> bool {
    *has_failed = *has_failed || vector.try_reserve(more).is_err();
    !*has_failed
}
