//! A frame being recorded.

use super::compute::Compute;
use super::device::Device;
use super::draw::Draw;
use super::readback::Readback;
use super::render_pass::RenderPass;
use super::target_assembly::assemble;
use super::target_builder::RenderTargetBuilder;
use crate::command::buffer::FrameKind;
use crate::command::copy::{self, CopyPart};
use crate::command::encoder::{Encoder, Shape};
use crate::command::ticket::Ticket;
use crate::command::{Recorder, jobs, pass, readback};
use crate::handle::buffer::BufferPart;
use crate::handle::pixels::Pixels;
use crate::handle::target::{Purpose, RenderTarget};
use crate::handle::texture_part::TexturePart;
use crate::limits;
use std::ops::Deref;
use std::rc::Rc;
use upright_core::plan::report::{Plan, describe};
use upright_core::plan::{Op, Split};
use upright_core::{Capability, Result, bail, ensure, used};

/// The work of one frame, in order. Nothing reaches the GPU until [`submit`](Self::submit), which
/// returns the first error that recording met.
///
/// A frame that fails or is dropped draws nothing and fails its readbacks; its uploads and resizes
/// stand. It derefs to its [`Device`], so `&frame` serves wherever `&Device` is asked for.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// let pass = RenderPass::new(&device.back_buffer());
/// let mut frame = device.frame();
/// frame.run(&pass, |draw| draw.clear_color(Color::BLUE));
/// frame.submit()?;
/// # Ok::<(), Error>(())
/// ```
#[must_use = "a frame draws nothing until it is submitted"]
pub struct Frame<'d> {
    device: &'d mut Device,
}

impl Device {
    /// Starts a frame. It derefs to the device, so resources can be made and written meanwhile.
    pub fn frame(&mut self) -> Frame<'_> {
        Frame::begin(self, FrameKind::Frame)
    }

    /// Reads a texture or target back, outside any frame. See [`Frame::read`].
    pub fn read<'a>(&mut self, part: impl Into<TexturePart<'a>>) -> Readback {
        let mut frame = Frame::begin(self, FrameKind::Standalone);
        let readback = frame.read(part);
        // The readback carries any error.
        _ = frame.submit();
        readback
    }
}

impl RenderPass {
    /// Runs this pass alone, now: no resize, no merging, and no store but its own. A back buffer
    /// that it draws into is shown with the next frame.
    ///
    /// # Errors
    /// As for [`Frame::submit`].
    pub fn render(&self, device: &mut Device, record: impl FnOnce(&mut Draw<'_>)) -> Result<()> {
        let mut frame = Frame::begin(device, FrameKind::Standalone);
        frame.run(self, record);
        frame.submit()
    }
}

impl<'d> Frame<'d> {
    pub(crate) fn begin(device: &'d mut Device, kind: FrameKind) -> Self {
        device.context().begin_frame(kind);
        Self { device }
    }

    /// Records a render pass. `record` runs now, unless the frame has failed or the target is a
    /// back buffer that is not visible.
    pub fn run(&mut self, pass: &RenderPass, record: impl FnOnce(&mut Draw<'_>)) {
        let mut record = Some(record);
        self.run_once(pass, &mut |draw| record.take().map_or((), |record| record(draw)));
    }

    pub(crate) fn run_once(&mut self, settings: &RenderPass, draws: &mut dyn FnMut(&mut Draw<'_>)) {
        let context = &self.device.context;
        let mut run = |recorder: &mut Recorder| {
            let target = settings.live_target()?;
            let Some(shape) = pass::begin(recorder, &target, &settings.ops)? else { return Ok(()) };
            let mut draw = Draw::in_pass(Encoder::new(recorder, shape), context);
            draws(&mut draw);
            let Some(encoder) = draw.encoder() else { return Ok(()) };
            pass::end(encoder, &target, settings.label(), &|error| settings.blame(error))
        };
        self.record(|recorder| run(recorder).map_err(|error| settings.blame(error)));
    }

    /// Records a compute pass. Each dispatch sees all that was written before it. It needs
    /// [`Capability::Compute`].
    pub fn compute(&mut self, name: &str, record: impl FnOnce(&mut Compute<'_>)) {
        let run = |recorder: &mut Recorder| {
            recorder.gpu.caps().require(Capability::Compute, "a compute pass")?;
            recorder.commands.push(Op::Separate(Split::Pass))?;
            let mut compute = Compute::new(
                Encoder::new(recorder, Shape::of_dispatch()),
                crate::name::recurring(name),
            );
            record(&mut compute);
            compute.finish()
        };
        self.record(|recorder| run(recorder).map_err(|error| error.within("pass", name)));
    }

    /// Copies bytes, unchanged, from a region of a texture or buffer into one of either kind.
    ///
    /// Two textures have equal extents, and formats that differ at most in their colour space. In a
    /// buffer, rows are tightly packed unless it has a [`row_pitch`](BufferPart::row_pitch). Rows
    /// are stored rows, and as after an upload, no mipmaps are rebuilt. Depth goes into a buffer as
    /// `f32`, and into a texture only as a whole level.
    ///
    /// ```
    /// # use upright::*;
    /// # let mut device = Device::headless()?;
    /// let glyph = Texture::sized(8, 8).data(&[[255u8; 4]; 64]).build(&device)?;
    /// let atlas = Texture::sized(256, 256).build(&device)?;
    /// let mut frame = device.frame();
    /// frame.copy(&glyph, atlas.rect(Rect::new(16, 0, 8, 8)));
    /// frame.submit()?;
    /// # Ok::<(), Error>(())
    /// ```
    pub fn copy<'a>(&mut self, from: impl Into<CopyPart<'a>>, to: impl Into<CopyPart<'a>>) {
        used::COPIES.mark();
        let (from, to) = (from.into(), to.into());
        self.record(|recorder| copy::copy(recorder, &from, &to));
    }

    /// Zeros a buffer, or a range of it that starts and ends at multiples of 4.
    pub fn clear_buffer<'a>(&mut self, part: impl Into<BufferPart<'a>>) {
        used::COPIES.mark();
        let part = part.into();
        self.record(|recorder| copy::clear_buffer(recorder, &part));
    }

    /// Reads a texture or target back as it is at this point of the frame, resolved.
    ///
    /// Without a level, layer or rectangle, that is all of level 0 of the first layer, or of what
    /// the target draws into: `frame.read(texture.level(2).layer(1).rect(rect))`.
    pub fn read<'a>(&mut self, part: impl Into<TexturePart<'a>>) -> Readback {
        let part = part.into();
        self.issue(
            |pixels| pixels,
            |recorder, ticket| readback::read_texture(recorder, &part, ticket),
        )
    }

    /// Reads a target's depth back, internal depth too, as `f32`.
    pub fn read_depth(&mut self, target: &RenderTarget) -> Readback {
        let read = |recorder: &mut Recorder, ticket: &Rc<Ticket>| {
            target.check_usable(recorder.gpu.shared.id)?;
            let Some(depth) = &target.0.depth else {
                bail!(Invalid, "target \"{}\" has no depth to read", target.name())
            };
            let texture = depth.buffer.as_ref().unwrap_or_else(|| depth.drawn());
            readback::read_texture(
                recorder,
                &TexturePart::of_target(target, 0, Some(texture)),
                ticket,
            )
        };
        self.issue(|pixels| pixels, read)
    }

    /// Reads a buffer, or a range of it, back as it is at this point of the frame.
    pub fn read_buffer<'a>(&mut self, part: impl Into<BufferPart<'a>>) -> Readback<Vec<u8>> {
        let part = part.into();
        self.issue(Pixels::into_bytes, |recorder, ticket| {
            readback::read_buffer(recorder, &part, ticket)
        })
    }

    /// Makes a target that ends with this frame.
    ///
    /// It takes memory from a pool only from its first use to its last, so targets that are not
    /// in use together share it. A pass whose only outputs are local and unread is dropped.
    ///
    /// # Errors
    /// As for [`RenderTargetBuilder::build`].
    pub fn local(&mut self, target: RenderTargetBuilder<'_>) -> Result<RenderTarget> {
        used::LOCALS.mark();
        let (recorder, most) = (&mut self.context().recorder, limits::PASSES_PER_FRAME);
        ensure!(
            recorder.resources.locals.count() < most as usize,
            Limit,
            "a frame has at most {most} local targets; split it"
        );
        jobs::catch_up(recorder)?;
        recorder.commands.recording.has_locals = true;
        assemble(&target, recorder, Purpose::Local)
    }

    /// What submitting the frame now would do, or the error that it would meet. Nothing changes.
    ///
    /// ```
    /// # use upright::*;
    /// # let mut device = Device::headless()?;
    /// let target = RenderTarget::sized(64, 64).samples(4).build(&device)?;
    /// let layer = RenderPass::new(&target);
    /// let mut frame = device.frame();
    /// frame.run(&layer, |_draw| {});
    /// frame.run(&layer, |_draw| {});
    /// let plan = frame.plan()?;
    /// assert_eq!(plan.physical_passes().count(), 1);
    /// println!("{plan}");
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// The first that recording or planning has met.
    pub fn plan(&mut self) -> Result<Plan> {
        self.context().dry_run(describe)
    }

    /// Plans the frame, sends it to the GPU and shows the back buffers that it drew into.
    ///
    /// # Errors
    /// The first misuse in the frame, with its pass and draw; `OutOfMemory`; or `DeviceLost`.
    /// Nothing is drawn then.
    pub fn submit(self) -> Result<()> {
        self.context().end_frame()
    }

    /// Records something unless the frame has failed, and keeps its error.
    #[inline]
    pub(crate) fn record(&self, record: impl FnOnce(&mut Recorder) -> Result<()>) {
        let recorder = &mut self.context().recorder;
        let recorded =
            recorder.commands.check().and_then(|()| jobs::catch_up(recorder)).and_then(|()| {
                recorder.commands.in_closure = true;
                let recorded = record(recorder);
                recorder.commands.in_closure = false;
                recorded
            });
        if let Err(error) = recorded {
            recorder.commands.fail(error);
        }
    }

    fn issue<T>(
        &mut self,
        finish: fn(Pixels) -> T,
        record: impl FnOnce(&mut Recorder, &Rc<Ticket>) -> Result<()>,
    ) -> Readback<T> {
        let readback = Readback::new(Rc::downgrade(&self.device.context), finish);
        self.record(|recorder| record(recorder, &readback.ticket));
        if let Some(error) = &self.context().recorder.commands.error {
            readback.fail(error.clone());
        }
        readback
    }
}

impl Deref for Frame<'_> {
    type Target = Device;

    fn deref(&self) -> &Device {
        self.device
    }
}

impl Drop for Frame<'_> {
    fn drop(&mut self) {
        self.context().drop_frame();
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Frame").field(&self.device).finish()
    }
}
