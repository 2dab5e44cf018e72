//! A finished frame, as a backend receives it.

use crate::backend::{BufferId, ImageId, ReadId, Staged, SurfaceId};
use crate::command::{ClearColor, Stream};
use crate::{DepthResolveMode, Rect};
use smol_str::SmolStr;
use std::ops::Range;

/// One level of one layer or face.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subimage {
    /// The image.
    pub image: ImageId,
    /// The mip level.
    pub level: u16,
    /// The layer or face.
    pub layer: u16,
}

/// How an attachment starts a physical pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Load<T> {
    /// With what was stored.
    Keep,
    /// With this value everywhere.
    Clear(T),
    /// With anything: the pass overwrites it all.
    DontCare,
}

/// A colour attachment of a [`Render`] step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColorAttachment {
    /// What is drawn into.
    pub target: Subimage,
    /// How it starts.
    pub load: Load<ClearColor>,
    /// Whether it is kept afterwards.
    pub store: bool,
    /// What receives the average of its samples.
    pub resolve: Option<Subimage>,
}

/// The depth and stencil attachment of a [`Render`] step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DepthAttachment {
    /// What is drawn into.
    pub target: Subimage,
    /// How depth starts.
    pub depth_load: Load<f32>,
    /// Whether depth is kept.
    pub depth_store: bool,
    /// How stencil starts; `DontCare` if the format has none.
    pub stencil_load: Load<u8>,
    /// Whether stencil is kept; false if the format has none.
    pub stencil_store: bool,
    /// An image of the same format that receives depth and any stencil (its sample 0). The mode is
    /// one of the native ones, or `Sample0` to mean whichever sample the driver picks.
    pub resolve: Option<(Subimage, DepthResolveMode)>,
}

/// One physical pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Render {
    /// The size of every attachment.
    pub size: [u32; 2],
    /// Whether rows are stored against the backend's own order.
    pub flipped: bool,
    /// Its part of [`Submission::colors`].
    pub colors: Range<u32>,
    /// Its depth and stencil.
    pub depth: Option<DepthAttachment>,
    /// Its part of [`Submission::spans`]; empty if it only clears or resolves.
    pub spans: Range<u32>,
    /// Whether one of its commands is a `List`.
    pub has_lists: bool,
}

/// A box of texels in one level. `z` counts layers, faces or slices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    /// The mip level.
    pub level: u32,
    /// The first x, y and z.
    pub offset: [u32; 3],
    /// The extent in texels. Compressed blocks at a level's edge may be partial.
    pub size: [u32; 3],
}

/// Where tightly packed bytes from the CPU go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upload {
    /// Into a buffer, from a byte offset. Neither offset nor length need be aligned.
    Buffer(BufferId, u32),
    /// Into a single-sampled colour image.
    Image(ImageId, Region),
}

/// One piece of GPU work. Each sees all that the steps and submissions before it wrote.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Runs a physical pass.
    Render(Render),
    /// Runs a span of commands that ends with its only dispatch.
    Compute(Range<u32>),
    /// Writes staged bytes.
    Upload(Upload, Staged),
    /// Copies between single-sampled subimages of one format and size, bit for bit. Of a depth
    /// image it copies depth and leaves stencil alone.
    Copy {
        /// The source.
        from: Subimage,
        /// The destination; never the same subimage, though it may be in the same image.
        to: Subimage,
        /// Whether the rows are reversed.
        flip: bool,
    },
    /// Fills a read with tightly packed rows of a single-sampled, renderable colour subimage.
    ReadImage(Subimage, Rect, ReadId),
    /// Fills a read with a buffer's bytes from an offset.
    ReadBuffer(BufferId, u32, ReadId),
    /// Shows an `Rgba8` or `Rgba8Srgb` image, top row first, with its bytes unchanged and opaque.
    /// These steps come last. One whose surface is not ready is skipped, without an error.
    Present(SurfaceId, ImageId),
    /// Opens a debugger marker, and a timer if the submission is timed. They do not nest.
    Begin(SmolStr),
    /// Closes them.
    End,
}

/// All that one frame asks of a backend.
#[derive(Clone, Debug, Default)]
pub struct Submission {
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// The colour attachments of the render steps.
    pub colors: Vec<ColorAttachment>,
    /// The render steps' spans of `stream`.
    pub spans: Vec<Range<u32>>,
    /// The commands.
    pub stream: Stream,
    /// Whether to time each `Begin`..`End`.
    pub timed: bool,
}

impl Submission {
    /// The colour attachments of a render step.
    #[inline]
    pub fn colors(&self, render: &Render) -> &[ColorAttachment] {
        &self.colors[render.colors.start as usize..render.colors.end as usize]
    }

    /// The command spans of a render step.
    #[inline]
    pub fn spans(&self, render: &Render) -> &[Range<u32>] {
        &self.spans[render.spans.start as usize..render.spans.end as usize]
    }
}
