//! A finished frame, as a backend receives it.

use crate::batch::Batching;
use crate::command::{ClearColor, Stream};
use crate::ids::{BufferId, ImageId, ReadId, Staged, SurfaceId};
use crate::shader::Slot;
use crate::{DepthResolveMode, Rect};
use smol_str::SmolStr;
use std::{any::Any, cell::Cell, ops::Range};

/// One level of one layer, face or slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Subimage {
    /// The image.
    pub image: ImageId,
    /// The mip level.
    pub level: u16,
    /// The layer, face or slice; of a cube array, 6 x the cube + the face.
    pub layer: u16,
    /// Whether it is attached, or resolved into, as its format's counterpart. All but render steps
    /// move bytes, and ignore this.
    pub reinterpreted: bool,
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
    /// Whether that is kept after the chain. It is always so outside one.
    pub store_resolve: bool,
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
    /// Whether the pass's shaders also sample it. Then depth is loaded, stored, and neither written
    /// nor resolved; stencil may be cleared and written. Where the API forbids this, the backend
    /// attaches a copy.
    pub sampled: bool,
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
    /// Whether one of its commands is a `BeginQuery`.
    pub has_queries: bool,
    /// Whether its fragment shaders may write storage, which later steps must see.
    pub writes_storage: bool,
    /// The view indices that it draws: `0..1` unless its target is multiview. With
    /// `Native::multiview` it is `0..n`, into n layers from each subimage's own on. Without, it is
    /// one index, and steps share their spans. A query then counts as the index of its command
    /// plus the view's.
    pub views: Range<u32>,
    /// Its part of [`Submission::inputs`]. If that is not empty, it is joined to the render step
    /// just before it; see [`TileInput`].
    pub inputs: Range<u32>,
}

/// An attachment of an earlier render step that a later one reads at its own pixel. Needs
/// `TileReads`.
///
/// A *chain* is a render step and the joined ones that follow it, with no other step between them.
/// They have one size and flip, one view, and no queries, storage writes, depth resolves or sampled
/// depth attachment. No step of a chain samples what any of them attaches, but through its inputs,
/// of which it has at most [`MAX_TILE_INPUTS`] and none that it attaches itself. A subimage that
/// several steps attach is loaded by the later ones. A step resolves at most one attachment, into
/// level 0 of a 2D image.
///
/// In a chain, `store` says whether an attachment is kept after the whole chain, and the last step
/// that attaches it decides. Later steps of the chain see it either way. A backend may run the
/// steps apart, and then keeps what they need.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TileInput {
    /// The binding. Every binding of the step's pipelines that is read `at_own_pixel` is among its
    /// inputs. The bind group has a view of the subimage there too.
    pub slot: Slot,
    /// A single-sampled colour or depth attachment, or a resolve target, of an earlier step of the
    /// chain. It is not reinterpreted, nor a host's, and no vertex shader reads its binding.
    pub source: Subimage,
}

/// The most inputs of a joined render step. Every Vulkan device has so many input attachments.
pub const MAX_TILE_INPUTS: usize = 4;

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

/// Texels in a buffer: rows of blocks, then layers or slices, with no gap between those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferRows {
    /// The buffer.
    pub buffer: BufferId,
    /// Where the first row starts; a multiple of 4 and of the format's block bytes.
    pub offset: u32,
    /// Bytes from one row to the next; a multiple of the block bytes, and at least a row. What
    /// lies between rows is left alone, and the buffer may end with the last row's last texel.
    pub pitch: u32,
}

/// A copy of bytes, bit for bit, that does not overlap itself. Images are single-sampled colour.
/// A source's format is a `copy_source`, and two images have equal or counterpart formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionCopy {
    /// From a buffer and offset, to another or the same, so many bytes. Nothing need be aligned.
    Buffer((BufferId, u32), (BufferId, u32), u32),
    /// From a buffer into an image.
    BufferToImage(BufferRows, ImageId, Region),
    /// From an image into a buffer.
    ImageToBuffer(ImageId, Region, BufferRows),
    /// Between regions of one size. The images may be of different kinds, or be one, even in one
    /// subimage.
    Image((ImageId, Region), (ImageId, Region)),
}

/// A user's own driver calls.
pub struct RawCommands {
    /// The images that they use, which they find, and leave, as a host does between submissions.
    pub images: Vec<ImageId>,
    /// The buffers that they use.
    pub buffers: Vec<BufferId>,
    /// Makes the calls. It is given the backend's own `RawPass`, which has those objects in order.
    pub record: Cell<Option<RawRecorder>>,
}

/// See [`RawCommands::record`].
pub type RawRecorder = Box<dyn FnOnce(&dyn Any)>;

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
    /// Copies part of a buffer or image.
    CopyRegion(RegionCopy),
    /// Zeros a buffer from a byte offset, for so many bytes. Both are multiples of 4.
    ClearBuffer(BufferId, u32, u32),
    /// Runs [`Submission::raw`] at this index, outside any pass, fenced off from the steps around.
    Raw(u32),
    /// Fills a read with tightly packed rows of a single-sampled, renderable colour subimage.
    ReadImage(Subimage, Rect, ReadId),
    /// Fills a read with a buffer's bytes from an offset.
    ReadBuffer(BufferId, u32, ReadId),
    /// Shows an `Rgba8` or `Rgba8Srgb` image, top row first, with its bytes unchanged and opaque.
    /// These steps come last. One whose surface is not ready is skipped, without an error.
    ///
    /// With the flag, nothing needs the image itself: it is only the colour attachment or resolve
    /// target of this submission's render steps, the first of which does not load it. The backend
    /// may then draw into the window in its place.
    Present(SurfaceId, ImageId, bool),
    /// Opens a debugger marker, and a timer if the submission is timed. They do not nest.
    Begin(SmolStr),
    /// Closes them.
    End,
}

/// All that one frame asks of a backend.
#[derive(Default)]
pub struct Submission {
    /// What to do, in order.
    pub steps: Vec<Step>,
    /// The colour attachments of the render steps.
    pub colors: Vec<ColorAttachment>,
    /// The render steps' spans of `stream`.
    pub spans: Vec<Range<u32>>,
    /// The joined render steps' inputs.
    pub inputs: Vec<TileInput>,
    /// The commands.
    pub stream: Stream,
    /// Whether to time each `Begin`..`End`.
    pub timed: bool,
    /// Whether to batch runs of draws.
    pub batching: Batching,
    /// The raw steps' commands.
    pub raw: Vec<RawCommands>,
    /// How many occlusion queries it has, and a read that gets a `u32` for each: not 0 if a sample
    /// passed. Every one of them is run. The submission is complete only once they are known.
    pub queries: Option<(u32, ReadId)>,
}

impl Submission {
    /// The colour attachments of a render step.
    #[inline]
    pub fn colors(&self, render: &Render) -> &[ColorAttachment] {
        &self.colors[render.colors.start as usize..render.colors.end as usize]
    }

    /// The inputs of a render step.
    #[inline]
    pub fn inputs(&self, render: &Render) -> &[TileInput] {
        &self.inputs[render.inputs.start as usize..render.inputs.end as usize]
    }

    /// The command spans of a render step.
    #[inline]
    pub fn spans(&self, render: &Render) -> &[Range<u32>] {
        &self.spans[render.spans.start as usize..render.spans.end as usize]
    }
}
