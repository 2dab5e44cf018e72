//! The deferred deletion queue.
//!
//! An object passes two gates. It is *pending* while commands that are recorded, but not yet
//! submitted, may name it. It is then *queued* until the GPU finishes the last submission so far.

use std::collections::VecDeque;
use upright_core::backend::Object;

#[derive(Default)]
pub(super) struct DeletionQueue {
    /// Each with the bytes that it holds.
    pending: Vec<(Object, u64)>,
    /// The same, each freed once the GPU finishes the submission beside it.
    queued: VecDeque<(u64, Object, u64)>,
    pub pending_bytes: u64,
    pub queued_bytes: u64,
    /// Whether images or buffers were made since the last submission. The next may set them up.
    pub has_new_objects: bool,
    /// How many objects at the end of the queue were queued while there were new ones.
    queued_while_new: usize,
}

impl DeletionQueue {
    pub fn retire(&mut self, object: Object, bytes: u64) {
        self.pending.push((object, bytes));
        self.pending_bytes += bytes;
    }

    pub fn pending(&self) -> impl ExactSizeIterator<Item = Object> {
        self.pending.iter().map(|(object, _)| *object)
    }

    #[inline]
    pub fn queue_pending(&mut self, serial: u64) {
        if self.pending.is_empty() {
            return;
        }
        self.queued_while_new += if self.has_new_objects { self.pending.len() } else { 0 };
        for (object, bytes) in self.pending.drain(..) {
            self.queued.push_back((serial, object, bytes));
        }
        self.queued_bytes += std::mem::take(&mut self.pending_bytes);
    }

    /// New objects that are still queued may have been set up by this submission.
    pub fn note_submission(&mut self, serial: u64) {
        let new = std::mem::take(&mut self.queued_while_new);
        self.queued.iter_mut().rev().take(new).for_each(|(waits_for, ..)| *waits_for = serial);
        self.has_new_objects = false;
    }

    #[inline]
    pub fn pop_finished(&mut self, finished: u64) -> Option<Object> {
        let (_, object, bytes) = self.queued.pop_front_if(|(serial, ..)| *serial <= finished)?;
        self.queued_bytes -= bytes;
        Some(object)
    }

    pub fn shrink(&mut self) {
        self.pending.shrink_to_fit();
        self.queued.shrink_to_fit();
    }
}
