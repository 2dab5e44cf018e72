//! A frame as the user recorded it.

use super::{ImageKey, Split};
use crate::backend::{BufferId, ReadId, Staged, SurfaceId};
use crate::step::Region;
use crate::{DepthResolveMode, Orientation, Rect, RowOrder};
use smol_str::SmolStr;
use std::ops::Range;

/// One level of one layer or face of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// The image.
    pub image: ImageKey,
    /// The mip level.
    pub level: u16,
    /// The layer or face.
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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// The image.
    pub image: ImageKey,
    /// The levels.
    pub levels: Range<u16>,
    /// The layers or faces.
    pub layers: Range<u16>,
    /// Whether it is a storage texture that the shader may write.
    pub writes: bool,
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
    /// Its part of [`Recording::attachments`]: the colours, then any depth, then any stencil.
    pub attachments: Range<u32>,
    /// Its part of [`Recording::accesses`].
    pub accesses: Range<u32>,
    /// Its span of the command stream.
    pub commands: Range<u32>,
    /// How many draws it makes.
    pub draws: u32,
    /// Whether any of its commands can change stencil.
    pub writes_stencil: bool,
    /// Whether it runs a draw list.
    pub has_lists: bool,
}

/// One dispatch of a compute pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Dispatch {
    /// The pass's name.
    pub name: SmolStr,
    /// Its part of [`Recording::accesses`].
    pub accesses: Range<u32>,
    /// Its span of the command stream.
    pub commands: Range<u32>,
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

/// One thing that the user asked for.
#[derive(Clone, Debug, PartialEq)]
pub enum Op {
    /// A render pass.
    Pass(Pass),
    /// A dispatch.
    Dispatch(Dispatch),
    /// A copy or resolve.
    Transfer(Transfer),
    /// An upload into a buffer, from a byte offset.
    WriteBuffer(BufferId, u32, Staged),
    /// An upload into an image.
    WriteImage(ImageKey, Region, Staged),
    /// Rebuilds every layer's lower levels now.
    Mipmaps(ImageKey),
    /// Makes all of an image readable, for readers that are not recorded.
    Settle(ImageKey),
    /// A readback of colour or depth.
    ReadImage(Part, Rect, DepthResolveMode, ReadId),
    /// A readback of a buffer, from a byte offset.
    ReadBuffer(BufferId, u32, ReadId),
    /// Shows an image.
    Present(ImageKey, SurfaceId),
    /// Ends the contents of a back buffer's image.
    Discard(ImageKey),
    /// Keeps the passes on either side apart.
    Separate(Split),
}

impl Op {
    /// Whether it still happens when its frame fails.
    pub fn outlives_failure(&self) -> bool {
        matches!(
            self,
            Self::WriteBuffer(..) | Self::WriteImage(..) | Self::Mipmaps(_) | Self::Settle(_)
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
