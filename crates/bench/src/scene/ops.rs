//! What a frame does.

use bytemuck::{Pod, Zeroable, bytes_of};
use std::ops::Range;
use std::slice::ChunksExact;

/// A frame's writes come before its passes.
pub enum Op {
    Pass(Pass),
    /// Dispatches of emit.wgsl on a group, one workgroup for each of these uniforms.
    Compute {
        group: usize,
        uniforms: Vec<[f32; 4]>,
    },
    WriteBuffer {
        buffer: usize,
        offset: u32,
        bytes: Vec<u8>,
    },
    WriteTexels {
        image: usize,
        corner: [u32; 2],
        side: u32,
        bytes: Vec<u8>,
    },
    Copy {
        from: usize,
        to: usize,
    },
    /// Copies a square, from a corner in one texture to a corner in another.
    CopyTexels {
        from: (usize, [u32; 2]),
        to: (usize, [u32; 2]),
        side: u32,
    },
    /// Copies from an offset in one buffer to an offset in another.
    CopyBytes {
        from: (usize, u32),
        to: (usize, u32),
        bytes: u32,
    },
    /// Drops a target and makes another in its place.
    Replace {
        image: usize,
        side: u32,
    },
    Resize {
        image: usize,
        side: u32,
    },
    /// Makes textures anew, a range on each thread, and waits for the threads.
    Load(Vec<Range<usize>>),
    Read(usize),
    /// Records the scene's list afresh.
    Record,
    /// Plans the frame and drops it, so that no driver is timed.
    Plan,
}

pub struct Pass {
    pub target: usize,
    pub start: Start,
    /// Whether the next pass draws on, so that samples are stored and not yet resolved.
    pub continued: bool,
    pub draws: Draws,
}

impl Op {
    /// A pass that clears its target.
    pub fn pass(target: usize, draws: impl Into<Draws>) -> Self {
        Self::Pass(Pass {
            target,
            start: Start::Transparent,
            continued: false,
            draws: draws.into(),
        })
    }

    /// A write from the start of a buffer.
    pub fn write<T: Pod>(buffer: usize, data: &[T]) -> Self {
        Self::WriteBuffer { buffer, offset: 0, bytes: bytemuck::cast_slice(data).to_vec() }
    }

    /// How many of its draws or dispatches bring new uniforms, and how many bytes each.
    pub fn uniform_shape(&self) -> (usize, usize) {
        match self {
            Self::Pass(Pass { draws: Draws::Sprites(all), .. }) => {
                (all.len(), SpriteUniforms::BYTES)
            }
            Self::Pass(Pass { draws: Draws::Calls(all), .. }) => {
                (all.uniforms().len(), all.uniform_bytes)
            }
            Self::Compute { uniforms, .. } => (uniforms.len(), size_of::<[f32; 4]>()),
            _ => (0, 0),
        }
    }

    /// Visits those uniforms.
    pub fn each_uniforms(&self, mut visit: impl FnMut(&[u8])) {
        match self {
            Self::Pass(Pass { draws: Draws::Sprites(all), .. }) => {
                all.iter().for_each(|sprite| visit(bytes_of(&sprite.uniforms)));
            }
            Self::Pass(Pass { draws: Draws::Calls(all), .. }) => all.uniforms().for_each(visit),
            Self::Compute { uniforms, .. } => uniforms.iter().for_each(|it| visit(bytes_of(it))),
            _ => {}
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Start {
    Transparent,
    White,
    Keep,
}

impl Start {
    /// The value of every channel, if it clears.
    pub fn clear(self) -> Option<f32> {
        match self {
            Self::Transparent => Some(0.0),
            Self::White => Some(1.0),
            Self::Keep => None,
        }
    }
}

#[derive(Clone)]
pub enum Draws {
    Sprites(Vec<Sprite>),
    Calls(Calls),
    Recorded,
}

/// A draw of sprite.wgsl.
#[derive(Clone)]
pub struct Sprite {
    pub image: usize,
    pub uniforms: SpriteUniforms,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SpriteUniforms {
    pub place: [f32; 4],
    pub uv: [f32; 4],
    pub add: [f32; 4],
    pub level: [f32; 4],
}

impl SpriteUniforms {
    pub const BYTES: usize = size_of::<Self>();

    /// A right triangle at a corner of a target, with one texel of its source to a pixel.
    pub fn triangle([x, y]: [u32; 2], legs: f32, target_side: u32, source_side: u32) -> Self {
        let (pixel, texel) = (2.0 / target_side as f32, 1.0 / source_side as f32);
        Self {
            place: [x as f32 * pixel - 1.0, 1.0 - y as f32 * pixel, legs * pixel, -legs * pixel],
            uv: [0.0, 0.0, legs * texel, legs * texel],
            ..Self::zeroed()
        }
    }

    /// A triangle over all of a target.
    pub fn cover(target_side: u32, source_side: u32) -> Self {
        Self::triangle([0, 0], 2.0 * target_side as f32, target_side, source_side)
    }
}

/// The calls of a pass, as an engine makes them once it has left out those that change nothing.
#[derive(Clone, Default)]
pub struct Calls {
    pub calls: Vec<Call>,
    /// Each draw takes the next so many bytes of `packed`, if that is not 0.
    pub uniform_bytes: usize,
    pub packed: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Call {
    Pipeline(usize),
    Bind(usize),
    Vertices {
        slot: u32,
        buffer: usize,
    },
    Indices(usize),
    /// Left, top, width and height.
    Viewport([u16; 4]),
    Scissor([u16; 4]),
    /// Draws three vertices, so many times.
    Triangles(u32),
    /// Sets a mesh's buffers and draws it.
    Mesh(usize),
    /// The same, in an occlusion query.
    Queried(usize),
    Indexed(Part),
    Indirect {
        buffer: usize,
        offset: u32,
        count: u32,
    },
}

impl Call {
    /// The next uniforms, if this is a draw.
    #[inline]
    pub fn uniforms<'a>(&self, all: &mut ChunksExact<'a, u8>) -> Option<&'a [u8]> {
        use Call::*;
        let draws =
            matches!(self, Triangles(_) | Mesh(_) | Queried(_) | Indexed(_) | Indirect { .. });
        if draws { all.next() } else { None }
    }
}

/// Some indices, drawn once. It is laid out as the arguments of an indirect draw.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Part {
    pub count: u32,
    instances: u32,
    pub first: u32,
    pub base_vertex: i32,
    pub instance: u32,
}

impl Part {
    pub const BYTES: u32 = size_of::<Self>() as u32;

    pub fn new(first: u32, count: u32, base_vertex: u32) -> Self {
        Self { count, instances: 1, first, base_vertex: base_vertex as i32, instance: 0 }
    }

    pub fn indices(self) -> Range<u32> {
        self.first..self.first + self.count
    }
}

impl Calls {
    pub fn draw<T: Pod>(&mut self, call: Call, uniforms: &T) {
        self.calls.push(call);
        self.uniform_bytes = size_of::<T>();
        self.packed.extend(bytes_of(uniforms));
    }

    /// The uniforms of each draw.
    pub fn uniforms(&self) -> ChunksExact<'_, u8> {
        self.packed.chunks_exact(self.uniform_bytes.max(1))
    }
}

impl From<Calls> for Draws {
    fn from(calls: Calls) -> Self {
        Self::Calls(calls)
    }
}

/// The passes among some operations.
pub fn passes(ops: &[Op]) -> impl Iterator<Item = &Pass> {
    ops.iter().filter_map(|op| if let Op::Pass(pass) = op { Some(pass) } else { None })
}

/// The calls among some operations.
pub fn calls(ops: &[Op]) -> impl Iterator<Item = Call> {
    passes(ops).flat_map(|pass| match &pass.draws {
        Draws::Calls(all) => all.calls.iter().copied(),
        _ => [].iter().copied(),
    })
}

/// How many occlusion queries some operations make.
pub fn queries(ops: &[Op]) -> usize {
    calls(ops).filter(|call| matches!(call, Call::Queried(_))).count()
}

/// The bytes that some operations' uniforms take, with each at a multiple of `alignment`.
pub fn uniform_span(ops: &[Op], alignment: usize) -> usize {
    let span = |(count, bytes): (usize, usize)| count * bytes.next_multiple_of(alignment);
    ops.iter().map(Op::uniform_shape).map(span).sum()
}
