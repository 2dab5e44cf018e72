//! A frame being recorded.

use super::recorder::{Recorder, Shape};
use crate::device::State;
use crate::resource::{BoundSet, Wanted};
use crate::target::Purpose;
use crate::{Compute, Device, Draw, RenderPass, RenderTarget, RenderTargetBuilder};
use std::ops::{Deref, Range};
use upright_core::backend::BufferId;
use upright_core::plan::{Op, Split};
use upright_core::{Capability, Error, MAX_GROUPS, Result, ensure};

/// The work of one frame, in order. Nothing reaches the GPU until [`submit`](Self::submit), which
/// returns the first error that recording met.
///
/// A frame that fails or is dropped draws nothing and fails its readbacks; its uploads and resizes
/// stand. It derefs to its [`Device`], so `&frame` serves wherever `&Device` is asked for.
#[must_use = "a frame draws nothing until it is submitted"]
pub struct Frame<'d> {
    device: &'d mut Device,
    submitted: bool,
}

impl<'d> Frame<'d> {
    pub(crate) fn begin(device: &'d mut Device, standalone: bool) -> Self {
        device.state().begin_frame(standalone);
        Self { device, submitted: false }
    }

    /// Records a render pass. `record` runs now, unless the frame has failed or the target is a
    /// back buffer that is not visible.
    pub fn run(&mut self, pass: &RenderPass, record: impl FnOnce(&mut Draw<'_>)) {
        let mut record = Some(record);
        self.run_once(pass, &mut |draw| record.take().map_or((), |record| record(draw)));
    }

    pub(crate) fn run_once(&mut self, pass: &RenderPass, record: &mut dyn FnMut(&mut Draw<'_>)) {
        self.record(|state| pass.record(state, record).map_err(|error| pass.named(error)));
    }

    /// Records a compute pass. Each dispatch sees all that was written before it. It needs
    /// [`Capability::Compute`].
    pub fn compute(&mut self, name: &str, record: impl FnOnce(&mut Compute<'_>)) {
        self.record(|state| {
            state
                .caps
                .require(Capability::Compute, "a compute pass")
                .and_then(|()| {
                    state.push_op(Op::Separate(Split::Pass))?;
                    let shape = Shape::of_dispatch(state);
                    let mut compute =
                        Compute::new(Recorder::new(state, shape), crate::name::recurring(name));
                    record(&mut compute);
                    compute.finish()
                })
                .map_err(|error| error.within("pass", name))
        });
    }

    /// Makes a target that ends with this frame.
    ///
    /// It takes memory from a pool only from its first use to its last, so targets that are not
    /// in use together share it. A pass whose only outputs are local and unread is dropped.
    pub fn local(&mut self, target: RenderTargetBuilder<'_>) -> Result<RenderTarget> {
        let state = &mut *self.state();
        ensure!(
            state.locals.count() < crate::limits::PASSES_PER_FRAME as usize,
            Limit,
            "a frame has at most {} local targets; split it",
            crate::limits::PASSES_PER_FRAME
        );
        state.recording.has_locals = true;
        target.build_in(state, Purpose::Local)
    }

    /// Plans the frame, sends it to the GPU and shows the back buffers that it drew into.
    pub fn submit(mut self) -> Result<()> {
        self.submitted = true;
        self.state().end_frame()
    }

    /// Records something unless the frame has failed, and keeps its error.
    #[inline]
    pub(crate) fn record(&mut self, record: impl FnOnce(&mut State) -> Result<()>) {
        let state = &mut *self.state();
        if let Err(error) = state.frame.check() {
            return state.frame.fail(error);
        }
        state.notice_destruction();
        state.frame.recording = true;
        let recorded = record(state);
        state.frame.recording = false;
        if let Err(error) = recorded {
            state.frame.fail(error);
        }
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
        if !self.submitted {
            self.state().drop_frame();
        }
    }
}

impl std::fmt::Debug for Frame<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Frame").field(&self.device).finish()
    }
}

/// Resources whose group is found at submit.
pub(crate) struct LateGroup {
    pub layout: u32,
    /// Its part of [`OpenFrame::wanted`].
    pub entries: Range<u32>,
}

/// An indirect draw or dispatch, whose arguments are clamped before its pass.
#[derive(Clone, Copy)]
pub(crate) struct IndirectCall {
    pub command: u32,
    pub buffer: BufferId,
    pub offset: u32,
    pub words: u32,
    /// Workgroups per axis, vertices or indices.
    pub most: u32,
    pub most_instances: u32,
}

/// The device's side of the frame being recorded. It is reused from frame to frame.
#[derive(Default)]
pub(crate) struct OpenFrame {
    pub is_open: bool,
    /// A standalone render or readback, which presents nothing.
    pub standalone: bool,
    pub error: Option<Error>,
    /// Left on by a closure that panics.
    recording: bool,
    pub draws: u32,
    pub uploaded_bytes: u64,
    pub read_bytes: u64,
    /// The last `Rgb8` upload since a frame began, as it is stored.
    pub with_alpha: Vec<[u8; 4]>,
    pub late: Vec<LateGroup>,
    pub wanted: Vec<Wanted>,
    /// Each `Bind` command that waits for a late group, with that group.
    pub late_binds: Vec<(u32, u32)>,
    pub indirect: Vec<IndirectCall>,
    /// What the open pass has set one by one, by group.
    pub loose: [BoundSet; MAX_GROUPS],
}

impl OpenFrame {
    pub fn open(&mut self, standalone: bool) {
        (self.is_open, self.standalone, self.recording) = (true, standalone, false);
        (self.draws, self.uploaded_bytes, self.read_bytes) = (0, 0, 0);
        if !standalone {
            // Its memory is kept for as long as every frame uses it.
            if self.with_alpha.is_empty() {
                self.with_alpha = Vec::new();
            }
            self.with_alpha.clear();
        }
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        ensure!(
            !self.recording,
            Invalid,
            "a pass's closure panicked, so the frame is incomplete; record a new one"
        );
        Ok(())
    }

    pub fn clear_commands(&mut self) {
        self.late.clear();
        self.wanted.clear();
        self.late_binds.clear();
        self.indirect.clear();
    }
}
