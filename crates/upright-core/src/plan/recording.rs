//! A frame as the user recorded it.

use crate::backend::{BufferId, ReadId, Staged, SurfaceId};
use crate::step::{BufferRows, Region};
use crate::{DepthResolveMode, Orientation, Rect, RowOrder};
use smol_str::SmolStr;
use std::ops::Range;

crate::define_ids! {
    /// An image as the planner knows it. Memory comes later: it may be pooled, or never needed.
    pub ImageKey,
}

/// One level of one layer or face of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The image.
    pub image: ImageKey,
    /// The mip level.
    pub level: u16,
    /// The layer, face or slice.
    pub layer: u16,
}

/// Which values of an image. Depth and stencil are judged alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plane {
    /// Colour.
    Color,
    /// Depth.
    Depth,
    /// Stencil.
    Stencil,
}

/// Levels and layers that a shader reaches.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The image.
    pub image: ImageKey,
    /// The levels.
    pub levels: Range<u16>,
    /// The layers, faces or slices.
    pub layers: Range<u16>,
    /// Whether it is a storage texture that the shader may write.
    pub writes: bool,
    /// Its binding, if the shader reads it only at its own pixel, and the device has `TileReads`.
    pub own_pixel: Option<SmallSlot>,
}

/// A group and a binding, in two bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SmallSlot(pub u8, pub u8);

impl From<SmallSlot> for crate::shader::Slot {
    fn from(SmallSlot(group, binding): SmallSlot) -> Self {
        Self { group: group.into(), binding: binding.into() }
    }
}

impl Access {
    /// Whether it reaches this part.
    #[inline]
    pub fn covers(&self, part: Part) -> bool {
        self.image == part.image
            && self.levels.contains(&part.level)
            && self.layers.contains(&part.layer)
    }

    /// Every part that it reaches.
    pub fn parts(&self) -> impl Iterator<Item = Part> + use<> {
        let (image, layers) = (self.image, self.layers.clone());
        let level_parts =
            move |level| layers.clone().map(move |layer| Part { image, level, layer });
        self.levels.clone().flat_map(level_parts)
    }
}

/// What one pass asks of one attachment.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// Which values.
    pub plane: Plane,
    /// What is drawn into.
    pub part: Part,
    /// The texture that stands behind hidden samples.
    pub texture: Option<Part>,
    /// What it resolves into when this pass ends.
    pub resolve: Option<Part>,
    /// What it is cleared to; depth and stencil use the first number.
    pub clear: Option<[f64; 4]>,
    /// Whether the pass stores it.
    pub store: bool,
    /// Whether the lower levels of its [`result`](Self::result) are to be rebuilt.
    pub mipmaps: bool,
}

impl Attachment {
    /// Where the picture ends up.
    #[inline]
    pub fn result(&self) -> Part {
        self.resolve.unwrap_or(self.part)
    }
}

/// One render pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Pass {
    /// Its name.
    pub name: SmolStr,
    /// The id of its target.
    pub target: u64,
    /// The target's size.
    pub size: [u32; 2],
    /// How the target's rows lie.
    pub orientation: Orientation,
    /// How depth is resolved.
    pub depth_mode: DepthResolveMode,
    /// How many views its target has.
    pub views: u16,
    /// The colour attachments, a bit each, that are drawn into in their other colour space.
    pub reinterpreted: u8,
    /// The colour attachments, a bit each, that its first draw overwrites in full.
    pub covered: u8,
    /// Its part of [`Recording::attachments`]: for each view the colours, then any depth, then any
    /// stencil.
    pub attachments: Range<u32>,
    /// Its part of [`Recording::accesses`].
    pub accesses: Range<u32>,
    /// Its span of the command stream.
    pub commands: Range<u32>,
    /// How many draws it makes.
    pub draws: u32,
    /// What its commands do.
    pub effects: Effects,
}

bitflags::bitflags! {
    /// What the commands of a pass do, as far as planning and barriers care.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// They can change depth.
        const WRITES_DEPTH = 1;
        /// They can change stencil.
        const WRITES_STENCIL = 2;
        /// Their fragment shaders can write storage.
        const WRITES_STORAGE = 4;
        /// They sample the pass's own depth texture.
        const SAMPLES_DEPTH = 8;
        /// They run a draw list.
        const LISTS = 16;
        /// They hold an occlusion query.
        const QUERIES = 32;
/// A vertex shader reads what its fragment shader reads at its own pixel.
const LEAVES_TILE = 64;
    }
}

/// One dispatch of a compute pass, or one run of raw commands.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    /// The pass's name.
    pub name: SmolStr,
    /// Its part of [`Recording::accesses`].
    pub accesses: Range<u32>,
    /// Its span of the command stream.
    pub commands: Range<u32>,
    /// The index of the raw commands that it runs instead.
    pub raw: Option<u32>,
}

/// One side of a region copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// Bytes of a buffer. Between buffers, they are one row as long as the pitch.
    Buffer(BufferRows),
    /// Texels of an image.
    Image(ImageKey, Region),
}

impl Place {
    /// Its image, unless it is in a buffer.
    pub fn image(&self) -> Option<ImageKey> {
        match self {
            Self::Buffer(_) => None,
            Self::Image(image, _) => Some(*image),
        }
    }
}

/// Why a whole part moves into another of its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransferKind {
    /// A copy or grab.
    Copy,
    /// A resolve of a multisampled texture.
    Resolve,
    /// A resolve of hidden samples into their texture, unless that is the newer.
    ResolveHidden,
}

/// A copy or resolve of colour or depth. The images' formats and samples decide the means.
/// From a format with stencil into a new `R8` image, it copies the stencil.
#[derive(Clone, Debug, PartialEq)]
pub struct Transfer {
    /// Why.
    pub kind: TransferKind,
    /// The source.
    pub from: Part,
    /// The depth texture behind a source of hidden samples. It is copied if it is the newer.
    pub texture: Option<Part>,
    /// The destination.
    pub to: Part,
    /// Whether rows are reversed.
    pub flip: bool,
    /// The destination's row order.
    pub row_order: RowOrder,
    /// How depth samples are combined.
    pub depth_mode: DepthResolveMode,
    /// Whether the destination's lower levels are to be rebuilt.
    pub mipmaps: bool,
}

/// Why two neighbouring passes did not merge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// They draw into different targets.
    OtherTarget,
    /// The later one clears.
    Clears,
    /// An `on_before` or `on_after` hook runs between them.
    Hook,
    /// One of them has a child pass on that side.
    ChildPass,
    /// A pass without a target, or a dispatch, runs between them.
    Pass,
    /// A copy comes between them.
    Copy,
    /// A resolve comes between them.
    Resolve,
    /// A readback comes between them.
    Readback,
    /// An upload comes between them.
    Upload,
    /// A resize comes between them.
    Resize,
    /// One samples what the other resolves or mipmaps.
    SamplesResult,
    /// The later one turns off a resolve that is wanted.
    ResolveOff,
    /// The later one turns off mipmaps that are wanted.
    MipmapsOff,
    /// Their depth resolve modes differ.
    DepthResolveMode,
    /// One of them writes storage from its fragment shaders.
    StorageWrites,
    /// Optimisations are switched off.
    NotOptimized,
}

/// One thing that the user asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A render pass.
    Pass(Pass),
    /// A dispatch.
    Dispatch(Dispatch),
    /// A copy or resolve.
    Transfer(Transfer),
    /// A copy from one region to another.
    CopyRegion(Place, Place),
    /// Zeros a buffer from a byte offset, for so many bytes.
    ClearBuffer(BufferId, u32, u32),
    /// An upload into a buffer, from a byte offset.
    WriteBuffer(BufferId, u32, Staged),
    /// An upload into an image.
    WriteImage(ImageKey, Region, Staged),
    /// Rebuilds every layer's lower levels now.
    Mipmaps(ImageKey),
    /// Makes all of an image readable, for readers that are not recorded.
    Initialize(ImageKey),
    /// A readback of colour or depth.
    ReadImage(Part, Rect, DepthResolveMode, ReadId),
    /// A readback of a buffer, from a byte offset.
    ReadBuffer(BufferId, u32, ReadId),
    /// Shows an image.
    Present(ImageKey, SurfaceId),
    /// Ends the contents of a back buffer's image.
    Discard(ImageKey),
    /// The next op fills a texture that nothing has used yet, so it keeps no passes apart.
    Setup,
    /// Keeps the passes on either side apart.
    Separate(Split),
}

impl Op {
    /// Whether it still happens when its frame fails.
    pub fn outlives_failure(&self) -> bool {
        matches!(
            self,
            Self::WriteBuffer(..)
                | Self::WriteImage(..)
                | Self::Mipmaps(_)
                | Self::Initialize(_)
                | Self::Setup
        )
    }
}

/// All that was asked for since the last submission. It is reused from frame to frame.
#[derive(Debug, Default)]
pub struct Recording {
    /// In order.
    pub ops: Vec<Op>,
    /// The passes' attachments.
    pub attachments: Vec<Attachment>,
    /// What passes and dispatches reach of images that the GPU writes.
    pub accesses: Vec<Access>,
    /// Whether any image in it is frame-local.
    pub has_locals: bool,
}

impl Recording {
    /// Forgets all but what outlives a failed frame.
    pub fn abandon(&mut self) {
        self.ops.retain(Op::outlives_failure);
        self.attachments.clear();
        self.accesses.clear();
    }

    /// Empties it and keeps its memory.
    pub fn clear(&mut self) {
        self.ops.clear();
        self.has_locals = false;
        self.abandon();
    }

    /// The pass at an index that [`Schedule::members`](super::Schedule::members) gives.
    #[inline]
    pub fn pass(&self, op: u32) -> &Pass {
        match &self.ops[op as usize] {
            Op::Pass(pass) => pass,
            _ => unreachable!("runs hold only passes"),
        }
    }
}

/// The part of a list that a range of the planner's names.
#[inline]
pub fn part_of<'a, T>(list: &'a [T], range: &Range<u32>) -> &'a [T] {
    &list[range.start as usize..range.end as usize]
}
