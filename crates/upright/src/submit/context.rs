//! All that a device owns, and the life of a frame: begin, end, and clean up after.
//!
//! Memory comes back here. Dropped resources are retired whenever no frame is open, pools age once
//! a frame, and a call that runs out of memory first has everything freed that can be.

use super::delivery::Delivery;
use super::demand::Demand;
use super::lower::Counters;
use super::submitter::{self, Submitter};
use super::windows::Windows;
use crate::command::buffer::{CommandBuffer, FrameKind};
use crate::command::{Recorder, jobs};
use crate::gpu::Gpu;
use upright_core::backend::Object;
use upright_core::plan::{Contents, Op, Recording, Schedule};
use upright_core::{ErrorKind, Result, Set, Trim, error};

/// So many standalone renders and flushes age pools as one frame does. A few of them between two
/// frames then do not age out what the frames use.
const SUBMISSIONS_PER_FRAME: u32 = 16;
/// Uploads outside a frame are submitted when they pass either of these.
const STAGED_BYTES: u64 = 64 << 20;
const UPLOADS: usize = 1 << 16;
/// Retired objects may hold so many bytes before anything new has to wait for them to go.
const GARBAGE_BYTES: u64 = 64 << 20;

pub(crate) struct Context {
    pub delivery: Delivery,
    pub windows: Windows,
    /// Of the last frame or standalone render.
    pub counters: Counters,
    submitter: Submitter,
    demand: Demand,
    submissions_since_aging: u32,
    pub recorder: Recorder,
}

impl Context {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            delivery: Delivery::default(),
            windows: Windows::default(),
            counters: Counters::default(),
            submitter: Submitter::default(),
            demand: Demand::default(),
            submissions_since_aging: 0,
            recorder: Recorder::new(gpu),
        }
    }

    pub fn begin_frame(&mut self, kind: FrameKind) {
        self.drop_frame();
        if self.recorder.gpu.shared.dropped.has_any() {
            // What was dropped to make room for this frame goes first.
            _ = self.collect();
        }
        let loaded = self.run_jobs();
        self.recorder.commands.open(kind);
        let begun = loaded.and(self.recorder.gpu.check_alive());
        if let Err(error) = begun.and_then(|()| self.windows.fit_all(&mut self.recorder)) {
            self.recorder.commands.fail(error);
        }
    }

    /// Ends the open frame, if there is one, without drawing it.
    pub fn drop_frame(&mut self) {
        if self.recorder.commands.open.is_some() {
            self.recorder.commands.error =
                Some(error!(NotSubmitted, "the frame was dropped without a submit"));
            _ = self.end_frame();
        }
    }

    pub fn end_frame(&mut self) -> Result<()> {
        self.demand.note(self.recorder.commands.used_bytes());
        let result = self
            .recorder
            .commands
            .check()
            .and_then(|()| jobs::catch_up(&mut self.recorder))
            .and_then(|()| {
                self.delivery.late_error.take().map_or(Ok(()), Err)?;
                self.windows.record_presents(&mut self.recorder);
                let encoded_lists = self.recorder.commands.usage.encoded_lists;
                self.counters = Counters { encoded_lists, ..self.submit()? };
                self.windows.note_submitted(&self.recorder);
                Ok(())
            });
        let kind = self.recorder.commands.open.take();
        if kind == Some(FrameKind::Frame) {
            let presents = if result.is_ok() { self.counters.presents } else { 0 };
            self.windows.note_shown(&mut self.recorder.gpu, presents);
        }
        let Recorder { gpu, resources, .. } = &mut self.recorder;
        if kind == Some(FrameKind::Frame) || !resources.locals.is_empty() {
            resources.end_locals(gpu);
        }

        if let Err(error) = &result {
            submitter::abandon(&mut self.recorder, error);
            if error.kind() == ErrorKind::OutOfMemory {
                self.reclaim();
            }
            // If the uploads cannot go now, they stay recorded and go with the next frame.
            _ = self.flush();
        }
        self.age(if kind == Some(FrameKind::Frame) { SUBMISSIONS_PER_FRAME } else { 1 });
        // Once the frame has been handed over, only a loss can still fail it.
        _ = self.collect();
        if let Some(panic) = self.submitter.panic.take() {
            std::panic::resume_unwind(panic);
        }
        result.and_then(|()| self.recorder.gpu.check_alive())
    }

    /// What ending the frame now would come to.
    pub fn dry_run<T>(&mut self, look: fn(&Recording, &Contents, &Schedule) -> T) -> Result<T> {
        self.recorder.commands.check()?;
        let recorded = self.recorder.commands.recording.ops.len();
        self.windows.record_presents(&mut self.recorder);
        let planned = self.submitter.dry_run(&mut self.recorder, look);
        self.recorder.commands.recording.ops.truncate(recorded);
        planned
    }

    fn submit(&mut self) -> Result<Counters> {
        self.submitter.submit(&mut self.recorder, &mut self.delivery)
    }

    /// Submits the uploads that were made outside a frame. No frame is open.
    pub fn flush(&mut self) -> Result<()> {
        let Recorder { gpu, commands, .. } = &mut self.recorder;
        if gpu.is_lost() {
            commands.recording.clear();
        } else if !commands.recording.ops.is_empty() || gpu.staged_bytes() > 0 {
            self.demand.note(commands.used_bytes());
            self.submit()?;
        }
        self.recorder.gpu.check_alive()
    }

    /// Before anything is made, filled or looked up: a program that never submits a frame must not
    /// pile things up.
    #[inline]
    pub fn prepare(&mut self) -> Result<()> {
        let Recorder { gpu, commands, resources, .. } = &self.recorder;
        gpu.check_alive()?;
        let is_due = || {
            gpu.shared.dropped.has_any()
                || !resources.images.retired().0.is_empty()
                || gpu.staged_bytes() > STAGED_BYTES
                || commands.recording.ops.len() > UPLOADS
        };
        if commands.open.is_none() && is_due() {
            self.make_room()?;
        }
        self.run_jobs()
    }

    /// Between frames, a loader's backlog is submitted in parts, so that staging stays bounded.
    #[inline]
    fn run_jobs(&mut self) -> Result<()> {
        if self.recorder.commands.open.is_some() || !jobs::has_any(&self.recorder) {
            return jobs::catch_up(&mut self.recorder);
        }
        jobs::run_queued(&mut self.recorder, STAGED_BYTES)?;
        // Only those that were waiting, as loaders may send more for ever.
        for _ in 0..self.recorder.jobs.len() {
            if self.recorder.jobs.is_empty() {
                break;
            }
            self.make_room()?;
            jobs::run_queued(&mut self.recorder, STAGED_BYTES)?;
        }
        jobs::catch_up(&mut self.recorder)
    }

    #[inline(never)]
    fn make_room(&mut self) -> Result<()> {
        self.collect()?;
        let Recorder { gpu, commands, .. } = &self.recorder;
        if gpu.staged_bytes() > STAGED_BYTES || commands.recording.ops.len() > UPLOADS {
            self.flush()?;
            self.age(1);
            self.collect()?;
        }
        if self.recorder.gpu.queued_deletion_bytes() > GARBAGE_BYTES {
            self.recorder.gpu.wait(self.recorder.gpu.submitted())?;
            self.collect()?;
        }
        Ok(())
    }

    /// Runs a call that allocates. If memory runs out, frees what it can and runs it once more.
    #[inline]
    pub fn allocating<T>(&mut self, mut call: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        let mut has_reclaimed = false;
        loop {
            match self.prepare().and_then(|()| call(self)) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && !has_reclaimed => {
                    self.reclaim()
                }
                result => return result,
            }
            has_reclaimed = true;
        }
    }

    /// Frees all that was dropped or is only pooled, as far as an open frame allows.
    #[cold]
    fn reclaim(&mut self) {
        _ = self.recorder.gpu.wait(self.recorder.gpu.submitted());
        let Recorder { gpu, resources, commands, .. } = &mut self.recorder;
        resources.images.trim(gpu, Trim::All);
        if commands.open.is_none() {
            resources.meshes.trim(gpu, Trim::All);
        }
        self.retire_dropped(true);
        _ = self.collect();
        self.recorder.gpu.trim(Trim::All);
    }

    /// Hands out what the GPU has finished, and frees what nothing can name any more.
    pub fn collect(&mut self) -> Result<()> {
        self.retire_dropped(false);
        let gpu = &mut self.recorder.gpu;
        let polled = gpu.poll();
        self.delivery.deliver(gpu);
        gpu.destroy_finished();
        polled.and(gpu.check_alive())
    }

    /// Between frames only uploads can name a retired object. Looking through them takes time, so
    /// unless it is `urgent` that waits until it frees much, or costs little for each object.
    fn retire_dropped(&mut self, urgent: bool) {
        let Recorder { gpu, resources, commands, .. } = &mut self.recorder;
        if commands.open.is_some() {
            return;
        }
        resources.end_destroyed(gpu);
        if gpu.shared.dropped.has_any() {
            resources.release_dropped(gpu);
            jobs::forget_void(&mut self.recorder);
        }
        let Recorder { gpu, resources, commands, .. } = &mut self.recorder;
        self.windows.close_unused(gpu);
        let ops = &mut commands.recording.ops;
        if !ops.is_empty() {
            let ((objects, bytes), (images, image_bytes)) =
                (gpu.pending_deletions(), resources.images.retired());
            if !urgent
                && bytes + image_bytes < GARBAGE_BYTES
                && 8 * (objects.len() + images.len()) < ops.len()
            {
                return;
            }
            let (objects, images): (Set<_>, Set<_>) =
                (objects.collect(), images.iter().copied().collect());
            ops.retain(|op| match op {
                Op::WriteBuffer(id, ..) => !objects.contains(&Object::Buffer(*id)),
                Op::WriteImage(key, ..) | Op::Mipmaps(key) | Op::Initialize(key) => {
                    !images.contains(key)
                }
                Op::Setup => false,
                _ => true,
            });
        }
        resources.images.remove_retired(gpu);
        gpu.queue_deletions();
    }

    /// Submits any uploads, waits for the GPU where the thread may block, and collects.
    pub fn drain(&mut self) -> Result<()> {
        self.prepare()?;
        if self.recorder.commands.open.is_none() {
            self.flush()?;
        }
        self.recorder.gpu.wait(self.recorder.gpu.submitted())?;
        self.collect()
    }

    /// Frees all that is only kept for reuse.
    pub fn trim(&mut self) -> Result<()> {
        self.drop_frame();
        self.trim_pools(Trim::All);
        let drained = self.drain();
        self.shrink();
        drained
    }

    fn age(&mut self, submissions: u32) {
        self.submissions_since_aging += submissions;
        if self.submissions_since_aging >= SUBMISSIONS_PER_FRAME {
            self.submissions_since_aging = 0;
            self.trim_pools(Trim::Aged);
            self.recorder.gpu.trim(Trim::Aged);
            if self.demand.has_fallen() {
                self.shrink();
            }
        }
    }

    fn trim_pools(&mut self, trim: Trim) {
        let Recorder { gpu, resources, .. } = &mut self.recorder;
        resources.trim(gpu, trim);
        self.submitter.trim(gpu, trim);
    }

    /// Gives back the scratch memory of every layer. No frame is open.
    #[cold]
    fn shrink(&mut self) {
        let Recorder { gpu, resources, commands, .. } = &mut self.recorder;
        let mut uploads = std::mem::take(&mut commands.recording.ops);
        uploads.shrink_to_fit();
        *commands = CommandBuffer::default();
        commands.recording.ops = uploads;
        resources.shrink();
        self.submitter.shrink();
        self.delivery.shrink();
        gpu.trim(Trim::All);
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // Readbacks outlive the device if their pixels can still be had.
        if self.delivery.awaits_reads() {
            let gpu = &mut self.recorder.gpu;
            _ = gpu.wait(gpu.submitted());
            self.delivery.deliver(gpu);
        }
    }
}
