//! Keeps the CPU from running far ahead of the GPU, which bounds latency and the memory in flight.

use std::collections::VecDeque;

const FRAMES: usize = 2;
/// Standalone renders, readbacks and uploads count here, with the frames.
const SUBMISSIONS: usize = 16;
const STAGED_BYTES: u64 = 128 << 20;

#[derive(Default)]
pub(super) struct Pacer {
    /// Oldest first.
    in_flight: VecDeque<InFlight>,
}

struct InFlight {
    serial: u64,
    is_frame: bool,
    staged_bytes: u64,
}

impl Pacer {
    /// Counts a submission, and returns the one to wait for if too much is now in flight.
    pub fn push(&mut self, serial: u64, is_frame: bool, staged_bytes: u64) -> Option<u64> {
        self.in_flight.push_back(InFlight { serial, is_frame, staged_bytes });
        let (mut frames, mut bytes) = (0, 0);
        let allowed = self.in_flight.iter().rev().take(SUBMISSIONS).take_while(|submission| {
            frames += usize::from(submission.is_frame);
            bytes += submission.staged_bytes;
            submission.serial == serial || (frames <= FRAMES && bytes <= STAGED_BYTES)
        });
        let surplus = self.in_flight.len() - allowed.count();
        (0..surplus).filter_map(|_| self.in_flight.pop_front()).last().map(|it| it.serial)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(is_frame: bool, bytes: u64, count: u64) -> Vec<Option<u64>> {
        let mut pacer = Pacer::default();
        (1..=count).map(|serial| pacer.push(serial, is_frame, bytes)).collect()
    }

    #[test]
    fn frames_submissions_and_staged_bytes_are_each_bounded() {
        assert_eq!(waits(true, 0, 4), [None, None, Some(1), Some(2)]);
        assert_eq!(waits(false, 0, 17)[15..], [None, Some(1)]);
        assert_eq!(waits(false, 200 << 20, 3), [None, Some(1), Some(2)]);
    }
}
