//! From a recording to the driver: plan, lower, submit; or abandon.

use super::State;
use super::state::FRAME_TICKS;
use crate::{limits, lower};
use std::mem::take;
use upright_core::{Error, Result, error, plan};

/// The CPU runs at most this far ahead of the GPU.
const FRAMES_IN_FLIGHT: usize = 2;
const SUBMISSIONS_IN_FLIGHT: u64 = 64;

impl State {
    pub fn begin_frame(&mut self, standalone: bool) {
        if self.frame.is_open {
            self.drop_frame();
        }
        self.frame.open(standalone);
        self.frame.error = self.lost.clone();
        if let Err(error) = self.fit_screens() {
            self.frame.fail(error);
        }
    }

    pub fn drop_frame(&mut self) {
        self.frame.error = Some(error!(NotSubmitted, "the frame was dropped without a submit"));
        _ = self.end_frame();
    }

    pub fn end_frame(&mut self) -> Result<()> {
        let result = self.frame.check().and_then(|()| {
            if !self.frame.standalone {
                self.record_presents();
            }
            self.execute()
        });
        self.finish_screens(result.is_ok());
        if let Err(error) = &result {
            self.abandon(error);
        }
        self.frame.is_open = false;
        self.end_locals();
        self.clock += if self.frame.standalone { 1 } else { FRAME_TICKS };
        let before = |frames: u32| self.clock.saturating_sub(u64::from(frames) * FRAME_TICKS);
        self.evict(before(limits::POOL_FRAMES), before(limits::CACHE_FRAMES));
        // Once the frame has been handed over, only a loss can still fail it.
        _ = self.keep_pace();
        _ = self.collect();
        self.driver.trim(upright_core::Trim::Aged);
        result.and_then(|()| self.check_alive())
    }

    /// Submits uploads that were made outside a frame.
    pub fn flush(&mut self) -> Result<()> {
        if self.recording.ops.is_empty() && self.staged_bytes == 0 {
            return Ok(());
        }
        let earlier = self.submitted;
        let is_large = self.staged_bytes > 16 << 20;
        self.execute()?;
        // Staging memory is bounded only if large uploads do not run far ahead.
        self.wait_if_possible(earlier.saturating_sub(if is_large {
            1
        } else {
            SUBMISSIONS_IN_FLIGHT
        }))
    }

    fn execute(&mut self) -> Result<()> {
        let (recording, mut schedule) = (take(&mut self.recording), take(&mut self.schedule));
        let result =
            plan::plan(&recording, &mut self.contents, &mut schedule, self.switches.optimize)
                .and_then(|()| lower::lower(self, &recording, &schedule))
                .and_then(|counters| {
                    if !self.submission.steps.is_empty() || self.staged_bytes > 0 {
                        let serial = self.driver.submit(&self.submission)?;
                        self.note_submission(serial);
                        self.timings.note_submitted(&self.submission, self.submitted);
                    }
                    Ok(counters)
                });
        for (_, local) in &schedule.last_uses {
            self.return_to_pool(*local);
        }
        (self.recording, self.schedule) = (recording, schedule);
        self.submission.stream.clear();
        self.frame.clear_commands();
        let counters = self.note_loss(result).inspect_err(|_| self.contents.roll_back())?;
        self.contents.commit();
        self.recording.clear();
        self.staged_bytes = 0;
        self.reads.note_submitted(self.submitted);
        if self.frame.is_open && self.frame.error.is_none() {
            self.counters = counters;
        }
        Ok(())
    }

    fn abandon(&mut self, error: &Error) {
        self.frame.fail(error.clone());
        self.reads.fail_unsubmitted(error, &mut self.dying);
        self.recording.abandon();
        self.submission.stream.clear();
        self.frame.clear_commands();
        if self.lost.is_none() {
            // If the uploads cannot go now, they stay recorded and go with the next frame.
            _ = self.flush();
        }
        if self.lost.is_some() {
            self.recording.clear();
        }
    }

    fn keep_pace(&mut self) -> Result<()> {
        let mut serial = self.submitted.saturating_sub(SUBMISSIONS_IN_FLIGHT);
        if !self.frame.standalone {
            self.frames_in_flight.push_back(self.submitted);
            if self.frames_in_flight.len() > FRAMES_IN_FLIGHT {
                serial = serial.max(self.frames_in_flight.pop_front().unwrap_or(0));
            }
        }
        self.wait_if_possible(serial)
    }
}
