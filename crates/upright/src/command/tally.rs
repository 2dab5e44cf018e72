//! Counts a pass's draws against the frame's limit.

use crate::handle::list::too_many_draws;
use crate::limits::DRAWS_PER_FRAME;
use upright_core::Result;

/// A plain draw only decrements `left`, and the other counts are worked out from that.
pub(super) struct Tally {
    pub left: u32,
    left_at_start: u32,
    /// What has been counted since then, less the draw calls among it.
    not_calls: u32,
    /// The same, less the draws that were really made.
    not_draws: u32,
}

impl Tally {
    #[inline]
    pub fn new(in_frame: u32) -> Self {
        let left = DRAWS_PER_FRAME - in_frame;
        Self { left, left_at_start: left, not_calls: 0, not_draws: 0 }
    }

    /// Counts `total`, of which so many are draw calls and real draws.
    #[inline]
    pub fn count(&mut self, total: u32, calls: u32, draws: u32) -> Result<()> {
        self.left = self.left.checked_sub(total).ok_or_else(too_many_draws)?;
        self.not_calls += total - calls;
        self.not_draws += total - draws;
        Ok(())
    }

    #[inline]
    pub fn in_frame(&self) -> u32 {
        DRAWS_PER_FRAME - self.left
    }

    pub fn calls(&self) -> u32 {
        self.left_at_start - self.left - self.not_calls
    }

    #[inline]
    pub fn draws(&self) -> u32 {
        self.left_at_start - self.left - self.not_draws
    }
}
