//! Switches for testing upright itself. They exist only with the `testing` feature.

use super::device::Device;
use super::frame::Frame;
use upright_core::Result;

#[doc(hidden)]
pub struct Diagnostics<'a>(&'a Device);

#[doc(hidden)]
impl Device {
    pub fn diagnostics(&self) -> Diagnostics<'_> {
        Diagnostics(self)
    }
}

#[doc(hidden)]
impl Frame<'_> {
    /// Plans without describing the result, so that the benchmark can time the planner alone.
    pub fn count_planned_steps(&mut self) -> Result<usize> {
        self.context().dry_run(|_, _, schedule| schedule.steps.len())
    }
}

impl Diagnostics<'_> {
    /// The driver's validation messages and errors since the last call.
    pub fn take_messages(&self) -> Vec<String> {
        self.0.context().recorder.gpu.call(|driver| Ok(driver.take_messages())).unwrap_or_default()
    }

    /// Fills every new, recycled and discarded attachment with garbage, as a real GPU may.
    pub fn set_poison(&self, on: bool) {
        self.0.context().recorder.gpu.switches.poison = on;
    }

    /// Breaks the library on purpose: no pass stores what it drew.
    pub fn set_drop_stores(&self, on: bool) {
        self.0.context().recorder.gpu.switches.drop_stores = on;
    }

    /// Whether runs of draws are batched.
    pub fn set_batching(&self, batching: upright_core::batch::Batching) {
        self.0.context().recorder.gpu.switches.batching = batching;
    }

    /// How many draws have been batched since the last call, and how many driver calls made them.
    pub fn take_batched(&self) -> [u64; 2] {
        self.0.context().recorder.gpu.call(|driver| Ok(driver.take_batched())).unwrap_or_default()
    }

    /// Off: no merging, dropping, deferred mipmaps, inferred memoryless attachments or sharing.
    pub fn set_optimize(&self, on: bool) {
        self.0.context().recorder.gpu.switches.unoptimized = !on;
    }
}
