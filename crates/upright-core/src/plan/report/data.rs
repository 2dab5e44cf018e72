//! The types of a plan.

use crate::Format;
use crate::plan::{Plane, Split, Start, Use};

/// What a frame does, in order. It displays as text, and is equal on devices of equal
/// capabilities.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Plan {
    /// The steps, without the uploads that precede all other work.
    pub steps: Vec<Step>,
    /// The images that they use, in the order of first use.
    pub images: Vec<Image>,
    /// The passes that are left out, as their only outputs are frame-local and unread.
    pub dropped: Vec<String>,
}

/// One step of a [`Plan`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What it is.
    pub kind: StepKind,
    /// The names of the passes merged in a physical pass, or of a dispatch's pass.
    pub passes: Vec<String>,
    /// Why a physical pass is not part of the one before it.
    pub split: Option<Split>,
    /// A physical pass's draws.
    pub draws: u64,
    /// A physical pass's colours, then any depth, then any stencil.
    pub attachments: Vec<Attachment>,
    /// What else it reads, as indices of [`Plan::images`]. Of sampled textures, only those that
    /// the GPU may write are sure to be listed.
    pub reads: Vec<usize>,
    /// For each of `reads`, the bytes of the levels, layers or texels that it can reach.
    pub read_bytes: Vec<u64>,
    /// What else it writes, as indices of [`Plan::images`].
    pub writes: Vec<usize>,
    /// The same for each of `writes`.
    pub written_bytes: Vec<u64>,
    /// What a copy or clear reads and writes of buffers.
    pub buffer_bytes: u64,
    /// What a physical pass reads from the tile, as indices of [`Plan::images`]. These are not
    /// among its `reads`.
    pub tile_reads: Vec<usize>,
    /// Whether a physical pass stays on the tile with the one before it. For a present, whether
    /// the frame can be drawn straight into the window.
    pub on_tile: bool,
    /// The memory traffic that it is estimated to cost on a tiling GPU: all of each level
    /// that it loads, stores, resolves into or samples, and all that it copies.
    pub bytes: u64,
    /// What would save some of that.
    pub savings: Vec<Saving>,
}

/// Traffic that a change to the frame would save.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Saving {
    /// About how much.
    pub bytes: u64,
    /// Why it is moved, and what to change.
    pub advice: String,
}

/// A [`Step`] in words; see [`Plan::explain`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// What it is, in one line.
    pub heading: String,
    /// Why it did not merge, how each attachment starts and ends, and what else it reaches.
    pub details: Vec<String>,
    /// What its [`bytes`](Step::bytes) are made of: each amount, with what moves it.
    pub traffic: Vec<(u64, String)>,
}

/// What a [`Step`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum StepKind {
    /// A physical pass.
    Render,
    /// A dispatch.
    Dispatch,
    /// A user's own driver calls.
    Raw,
    /// A copy or grab.
    Copy,
    /// A resolve on demand.
    Resolve,
    /// An upload into a texture, or into a buffer if it writes no image.
    Upload,
    /// A readback of a texture, or of a buffer if it reads no image.
    Readback,
    /// Zeros for what is read before it is written, or for a buffer if it writes no image.
    Zero,
    /// One texture's mipmaps are built.
    Mipmaps,
    /// A back buffer is sent to its window.
    Present,
}

/// One attachment of a physical pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Attachment {
    /// Colour, depth or stencil.
    pub plane: Plane,
    /// What is drawn into.
    pub part: Part,
    /// How it starts.
    pub start: Start,
    /// Whether it is kept, and why.
    pub stored: Stored,
    /// What it is resolved into.
    pub resolve: Option<Part>,
    /// Whether what it loads is still on the tile.
    pub starts_on_tile: bool,
    /// Whether what it is resolved into stays on the tile, and is not stored.
    pub resolves_on_tile: bool,
    /// The texture that stands behind hidden samples.
    pub texture: Option<Part>,
    /// Texels x bytes x samples: what a load or a store of it moves.
    pub bytes: u64,
}

/// Whether an attachment is kept when its physical pass ends, and why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stored {
    /// It is discarded.
    No,
    /// The pass stores it, by default or as it was set to.
    ByPass,
    /// Later work in the frame needs it.
    Needed {
        /// How it is used.
        how: Use,
        /// The index of the step that uses it.
        step: usize,
    },
}

/// One level of one layer or face.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// An index of [`Plan::images`].
    pub image: usize,
    /// The mip level.
    pub level: u32,
    /// The layer or face.
    pub layer: u32,
}

/// A texture, hidden samples or internal depth.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Image {
    /// The texture's name, or that of the target that made it.
    pub name: String,
    /// Its format.
    pub format: Format,
    /// The width and height of level 0.
    pub size: [u32; 2],
    /// Its samples.
    pub samples: u32,
    /// Whether it is hidden samples or internal depth.
    pub hidden: bool,
    /// Whether it is frame-local.
    pub local: bool,
    /// Texels x bytes x samples over all levels and layers, with 24+8 bits for `DepthStencil`.
    pub bytes: u64,
}
