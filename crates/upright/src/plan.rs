//! What a frame comes to, as plain data: see [`Frame::plan`].

pub use upright_core::plan::report::{Attachment, Image, Part, Plan, Step, StepKind, Stored};
pub use upright_core::plan::{Plane, Split, Start, Use};

use crate::Frame;
use crate::device::State;
use upright_core::Result;
use upright_core::plan::{Contents, Recording, Schedule, plan};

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
        self.dry_run(Plan::new)
    }

    /// Plans without describing the result, so that the benchmark can time the planner alone.
    #[doc(hidden)]
    pub fn count_planned_steps(&mut self) -> Result<usize> {
        self.dry_run(|_, _, schedule| schedule.steps.len())
    }

    fn dry_run<T>(&mut self, look: fn(&Recording, &Contents, &Schedule) -> T) -> Result<T> {
        let state = &mut *self.state();
        state.frame.check()?;
        let recorded = state.recording.ops.len();
        if !state.frame.standalone {
            state.record_presents();
        }
        let State { recording, contents, schedule, switches, .. } = state;
        let planned = plan(recording, contents, schedule, switches.optimize)
            .map(|()| look(recording, contents, schedule));
        contents.roll_back();
        recording.ops.truncate(recorded);
        planned
    }
}
