//! The contract between upright and a graphics API.
//!
//! A backend only speaks its API. All that it is given has been validated against its
//! [`Caps`], every id is alive, and nothing is destroyed while a submission may still use it.
//! A call that fails leaves nothing behind. Once the device is lost, every call that can fail
//! returns `DeviceLost`, and destruction still works.
//!
//! The facade paces submissions and decides when objects die, so a backend blocks only in
//! [`Driver::wait`], to present, and where its API leaves no other way. An object may be destroyed
//! before the submission that would have set it up. A failed submission keeps nothing but its
//! staged bytes, so once memory has been freed the next one works.

use crate::command::Stream;
pub use crate::ids::*;
use crate::shader::{BindingKind, EntryPoint};
use crate::step::{Submission, Upload};
pub use crate::window::{Pace, SurfaceDesc};
use crate::{
    Blend, BufferUsage, Caps, ColorMask, Format, ImageDesc, Power, RasterState, Result,
    SamplerDesc, TextureKind, Trim, VertexLayout,
};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use std::{any::Any, rc::Rc, task::Waker, time::Duration};

/// A window that leaves a finished picture waiting for so long counts as hidden. A backend waits no
/// longer for it, and hardly at all until it has taken a picture again.
pub const HIDDEN_AFTER: Duration = Duration::from_millis(100);

/// A window or canvas of any windowing crate. The device keeps it alive.
pub trait Window: HasWindowHandle + HasDisplayHandle + 'static {}

impl<W: HasWindowHandle + HasDisplayHandle + 'static> Window for W {}

/// What a backend is opened with.
#[derive(Clone, Default)]
pub struct Options {
    /// Turns on the driver's validation, where it is installed, and object names. Its messages go
    /// to `log`, with the target `upright`.
    pub debug: bool,
    /// The first window, so that a device that can show it is chosen. It gets no surface yet.
    pub window: Option<Rc<dyn Window>>,
    /// What that surface will be made for.
    pub surface: SurfaceDesc,
    /// What [`Driver::pipeline_cache`] gave, perhaps on another device or driver; empty for none.
    pub pipeline_cache: Vec<u8>,
    /// The whole name of the one adapter that will do, as the backend's `adapters()` lists it.
    pub adapter: Option<String>,
    /// Which adapter is preferred otherwise.
    pub power: Power,
}

/// Levels and layers of an image, as a shader sees them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct View {
    /// The image. Of `DepthStencil`, shaders see the depth.
    pub image: ImageId,
    /// The image's own kind with all its layers, or `D2` with one: of a multisampled array, or with
    /// `SampleOtherLayer`.
    pub kind: TextureKind,
    /// That one layer; else 0.
    pub layer: u16,
    /// The level that the shader sees as 0.
    pub first_level: u8,
    /// How many levels it sees.
    pub levels: u8,
    /// Whether it is seen as its format's counterpart.
    pub reinterpreted: bool,
}

/// What fills one binding of a group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Entry {
    /// A buffer, from a byte offset, for so many bytes.
    Buffer(BufferId, u32, u32),
    /// A sampled or storage image.
    Image(View),
    /// A sampler.
    Sampler(SamplerId),
}

/// Shader stages that fit together.
#[derive(Clone, Copy, Debug)]
pub struct ProgramDesc<'a> {
    /// For debuggers.
    pub name: &'a str,
    /// A vertex shader, a vertex and a fragment shader, or a compute shader.
    pub stages: &'a [&'a EntryPoint],
    /// The layout of each group up to the last one used; `None` for a gap.
    pub groups: &'a [Option<LayoutId>],
    /// The larger of the stages' per-draw uniforms, rounded up to 16.
    pub uniform_bytes: u32,
}

impl ProgramDesc<'_> {
    /// Whether it has a [batched](crate::batch) form, for pipelines with no attributes per instance.
    pub fn has_batched_form(&self) -> bool {
        self.uniform_bytes > 0 && self.stages.iter().all(|stage| stage.can_be_batched())
    }
}

/// How a pipeline writes one colour attachment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ColorTarget {
    /// The attachment's format.
    pub format: Format,
    /// `None` replaces, and is all that integer formats get.
    pub blend: Option<Blend>,
    /// Empty where the shader has no output.
    pub mask: ColorMask,
}

/// A program with all its state. Without `IndependentBlend`, the colours whose mask is not empty
/// have equal masks, and those of them that are not integers have equal blends.
#[derive(Clone, Copy, Debug)]
pub struct PipelineDesc<'a> {
    /// For debuggers.
    pub name: &'a str,
    /// The shaders.
    pub program: ProgramId,
    /// By slot; only the attributes that the shader reads.
    pub vertex_buffers: &'a [VertexLayout],
    /// With the driver's winding, and with depth and stencil off where the target has none.
    pub raster: RasterState,
    /// By attachment.
    pub colors: &'a [ColorTarget],
    /// The depth attachment's format.
    pub depth: Option<Format>,
    /// The attachments' samples.
    pub samples: u32,
    /// Whether rows are stored against the backend's own order.
    pub flipped: bool,
    /// How many views its render steps draw at once; 1 without `Native::multiview`.
    pub views: u32,
    /// When it is needed.
    pub urgency: Urgency,
}

/// When a pipeline is needed. Unless that is now, [`Driver::is_pipeline_ready`] must follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Urgency {
    /// It is compiled before the call returns.
    Now,
    /// The open frame will wait for it, so it may take every core.
    Frame,
    /// Frames go on without it meanwhile.
    Background,
}

/// Commands for passes of one shape. None of them is a `List` or is indirect.
#[derive(Clone, Debug)]
pub struct ListDesc {
    /// One span.
    pub stream: Stream,
    /// The colour attachments' formats.
    pub colors: Vec<Format>,
    /// The depth attachment's format.
    pub depth: Option<Format>,
    /// The attachments' samples.
    pub samples: u32,
    /// The attachments' size.
    pub size: [u32; 2],
    /// Whether rows are stored against the backend's own order.
    pub flipped: bool,
    /// How many views its render steps draw at once; 1 without `Native::multiview`.
    pub views: u32,
}

/// What the driver holds for a device, counted where its API is called.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DriverUsage {
    /// How many objects of each of the API's kinds are alive.
    pub objects: Vec<(&'static str, usize)>,
    /// How many objects have ever been made.
    pub objects_created: u64,
    /// Bytes that the allocator has handed to images and buffers; `None` on GL, which does not tell.
    pub allocated_bytes: Option<u64>,
    /// Bytes that the allocator has taken from the driver, staging included; `None` on GL.
    pub reserved_bytes: Option<u64>,
}

/// One graphics API. Names are users' text: they may hold anything, NUL too.
pub trait Driver: Any {
    /// What the device can do.
    fn caps(&self) -> &Caps;

    /// An image with undefined contents. No step reads what no step has written.
    fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId>;
    /// A buffer of `size` bytes, not zero, that starts with `contents` and goes on with zeros, as
    /// far as `size` rounded up to 16. The facade chooses its id, small and not in use, so that other
    /// threads can name a buffer before it is made.
    fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()>;
    /// A sampler. Its id is chosen as a buffer's is.
    fn create_sampler(&mut self, id: SamplerId, desc: &SamplerDesc) -> Result<()>;
    /// A layout for compute, or else for both drawing stages, by rising binding. Each binding
    /// has its number, its kind and its count of elements.
    fn create_layout(
        &mut self,
        bindings: &[(u32, BindingKind, u32)],
        compute: bool,
    ) -> Result<LayoutId>;
    /// A group, with an entry for each binding of its layout, in order; for an array, each element.
    fn create_group(&mut self, layout: LayoutId, entries: &[Entry]) -> Result<GroupId>;
    /// A program.
    fn create_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId>;
    /// A pipeline that draws.
    fn create_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId>;
    /// A pipeline that dispatches.
    fn create_compute_pipeline(
        &mut self,
        program: ProgramId,
        name: &str,
        urgency: Urgency,
    ) -> Result<PipelineId>;
    /// Whether a pipeline that was not needed at once has been compiled, or the error of that. It
    /// may be asked again after an error. No submission or list names it before this has said yes.
    /// With `wait`, it blocks until then.
    fn is_pipeline_ready(&mut self, id: PipelineId, wait: bool) -> Result<bool>;
    /// A list. Submissions in flight together may each run it many times.
    fn create_list(&mut self, desc: ListDesc) -> Result<ListId>;
    /// Room for a readback of so many tightly packed bytes, not zero.
    fn create_read(&mut self, bytes: u32) -> Result<ReadId>;
    /// A surface, which keeps its window alive. It may be destroyed while submissions are in flight.
    fn create_surface(&mut self, window: Rc<dyn Window>, desc: SurfaceDesc) -> Result<SurfaceId>;
    /// Frees an object now, with whatever was cached for it.
    fn destroy(&mut self, object: Object);
    /// Frees staging and other memory that is only kept for reuse. `Trim::Aged` comes once a frame.
    /// `Trim::All` also comes when frames have become much smaller, with submissions in flight:
    /// scratch vectors shrink then, and what is in flight is not recycled at its old size.
    fn trim(&mut self, trim: Trim);
    /// Readies a surface and returns the size that it really has, which may be zero. Called at
    /// the start of every frame, so it is cheap when nothing has changed.
    fn fit_surface(&mut self, id: SurfaceId, wanted: [u32; 2], pace: Pace) -> Result<[u32; 2]>;
    /// Whether a picture has gone to a surface since this was last asked, with no sign that its
    /// window is hidden.
    fn take_shown(&mut self, id: SurfaceId) -> bool;
    /// Takes a copy of bytes, at least one, for an upload step. If `may_write_now`, no step still
    /// to be submitted comes before it: the backend may do the upload at once and return `None`.
    fn stage(&mut self, to: &Upload, bytes: &[u8], may_write_now: bool) -> Result<Option<Staged>>;
    /// Starts a submission and returns its serial, counted from 1. On failure nothing of it runs,
    /// or the device is lost.
    fn submit(&mut self, submission: &Submission) -> Result<u64>;
    /// The serial up to which submissions have finished. It never blocks.
    fn completed(&mut self) -> Result<u64>;
    /// Blocks until a submission has finished. Needs `BlockingWait`.
    fn wait(&mut self, serial: u64) -> Result<()>;
    /// The bytes of a read whose submission has finished.
    fn read(&mut self, id: ReadId) -> Result<Vec<u8>>;
    /// Appends the nanoseconds of each timer of a timed submission that has finished. Returns
    /// false if they are not to be had. Asked at most once, and only for rising serials.
    fn timings(&mut self, serial: u64, nanoseconds: &mut Vec<u64>) -> bool;
    /// Wakes a task when `completed` is worth asking again.
    fn wake_soon(&self, waker: &Waker) {
        crate::wake::wake_soon(waker);
    }
    /// The bytes that the allocator holds for an image, where the API tells.
    fn image_bytes(&self, id: ImageId) -> Option<u64>;
    /// What the driver holds.
    fn usage(&self) -> DriverUsage;
    /// How many draws have been batched since the last call, and how many of the API's calls made them.
    fn take_batched(&mut self) -> [u64; 2];
    /// The driver's compiled pipelines, for [`Options::pipeline_cache`]; empty if it gives none.
    fn pipeline_cache(&mut self) -> Result<Vec<u8>>;
    /// The validation messages and API errors since the last call, with [`Options::debug`].
    fn take_messages(&mut self) -> Vec<String>;
}
