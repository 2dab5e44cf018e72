//! What a frame comes to, as plain data: see [`Frame::plan`].

pub use upright_core::plan::report::{Attachment, Image, Part, Plan, Step, StepKind, Stored};
pub use upright_core::plan::{Plane, Split, Start, Use};

use crate::Frame;
use upright_core::Result;
use upright_core::plan::{Schedule, plan};

impl Frame<'_> {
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
    pub fn plan(&mut self) -> Result<Plan> {
        let state = &mut *self.state();
        state.frame.check()?;
        let recorded = state.recording.ops.len();
        if !state.frame.standalone {
            state.record_presents();
        }
        let mut schedule = Schedule::default();
        let planned =
            plan(&state.recording, &mut state.contents, &mut schedule, state.switches.optimize)
                .map(|()| Plan::new(&state.recording, &state.contents, &schedule));
        state.contents.roll_back();
        state.recording.ops.truncate(recorded);
        planned
    }
}
