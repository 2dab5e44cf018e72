//! The driver, and the timeline of its submissions.
//!
//! Every driver call that can fail goes through [`Gpu::call`], so a lost device is noticed once and
//! stays lost. Objects are destroyed here alone, through the deferred deletion queue.

use super::deletion::DeletionQueue;
use super::open_lock::OpenLock;
use super::pacer::Pacer;
use super::shared::{Shared, lock};
use super::switches::Switches;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use upright_core::backend::{BufferId, Driver, Entry, ImageId, Object, SamplerId, Staged};
use upright_core::step::{Submission, Upload};
use upright_core::{
    BufferUsage, Capability, Caps, Error, ErrorKind, ImageDesc, Result, SamplerDesc, Trim,
};

pub(crate) struct Gpu {
    driver: Box<dyn Driver>,
    pub shared: Arc<Shared>,
    pub switches: Switches,
    lost: Option<Error>,
    submitted: u64,
    completed: u64,
    /// Bytes given to the driver since the last submission.
    staged_bytes: u64,
    pacer: Pacer,
    deletions: DeletionQueue,
    /// How often each image, buffer and sampler id has been freed.
    generations: [Vec<u32>; 3],
    /// Held while the driver is dropped, so it is declared after that.
    closing: Option<OpenLock>,
}

impl Gpu {
    pub fn new(driver: Box<dyn Driver>, shared: Arc<Shared>, switches: Switches) -> Self {
        Self {
            driver,
            shared,
            switches,
            lost: None,
            submitted: 0,
            completed: 0,
            staged_bytes: 0,
            pacer: Pacer::default(),
            deletions: DeletionQueue::default(),
            generations: Default::default(),
            closing: None,
        }
    }

    /// What users may do. Built-in passes may do all that [`driver`](Self::driver) reports.
    #[inline]
    pub fn caps(&self) -> &Caps {
        &self.shared.caps
    }

    pub fn driver(&self) -> &dyn Driver {
        &*self.driver
    }

    #[inline]
    pub fn check_alive(&self) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)
    }

    #[inline]
    pub fn is_lost(&self) -> bool {
        self.lost.is_some()
    }

    #[inline]
    pub fn call<T>(&mut self, call: impl FnOnce(&mut dyn Driver) -> Result<T>) -> Result<T> {
        call(&mut *self.driver).inspect_err(|error| self.note_error(error))
    }

    #[cold]
    fn note_error(&mut self, error: &Error) {
        if error.kind() == ErrorKind::DeviceLost {
            self.lost.get_or_insert_with(|| error.clone());
            self.shared.is_gone.store(true, Relaxed);
        }
    }

    pub fn create_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        self.deletions.has_new_objects = true;
        self.call(|driver| driver.create_image(desc, name))
    }

    pub fn create_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        self.call(|driver| driver.create_buffer(id, size, usage, contents, name))?;
        self.deletions.has_new_objects = true;
        // Even with no contents it needs a submission, which zeros it.
        self.staged_bytes += contents.len().max(1) as u64;
        Ok(())
    }

    pub fn create_sampler(&mut self, desc: &SamplerDesc) -> Result<SamplerId> {
        let id = lock(&self.shared.ids).samplers.allocate();
        let made = self.call(|driver| driver.create_sampler(id, desc));
        made.map(|()| id).inspect_err(|_| lock(&self.shared.ids).samplers.free(id))
    }

    /// `None` if the driver has written the bytes already.
    #[inline]
    pub fn stage(
        &mut self,
        to: &Upload,
        bytes: &[u8],
        may_write_now: bool,
    ) -> Result<Option<Staged>> {
        let staged = self.call(|driver| driver.stage(to, bytes, may_write_now))?;
        self.staged_bytes += staged.map_or(0, |_| bytes.len() as u64);
        Ok(staged)
    }

    #[inline]
    pub fn staged_bytes(&self) -> u64 {
        self.staged_bytes
    }

    /// Submits unless there is nothing to do, then waits if too much is in flight.
    pub fn submit(&mut self, submission: &Submission, is_frame: bool) -> Result<()> {
        if submission.steps.is_empty() && self.staged_bytes == 0 {
            return Ok(());
        }
        self.submitted = self.call(|driver| driver.submit(submission))?;
        self.deletions.note_submission(self.submitted);
        let staged_bytes = std::mem::take(&mut self.staged_bytes);
        if let Some(serial) = self.pacer.push(self.submitted, is_frame, staged_bytes) {
            // The work has been handed over, so only a loss matters, and that is remembered.
            _ = self.wait(serial);
        }
        Ok(())
    }

    /// The serial of the last submission.
    pub fn submitted(&self) -> u64 {
        self.submitted
    }

    /// The serial up to which submissions are known to be over, as all are on a lost device.
    #[inline]
    pub fn finished(&self) -> u64 {
        if self.is_lost() { u64::MAX } else { self.completed }
    }

    /// Asks the driver how far it has come.
    pub fn poll(&mut self) -> Result<()> {
        if self.finished() < self.submitted {
            self.completed = self.call(|driver| driver.completed())?;
        }
        Ok(())
    }

    /// Blocks until a submission has finished, where the thread may block.
    pub fn wait(&mut self, serial: u64) -> Result<()> {
        if serial > self.completed && self.driver.caps().has(Capability::BlockingWait) {
            self.check_alive()?;
            self.call(|driver| driver.wait(serial))?;
            self.completed = serial;
        }
        Ok(())
    }

    /// Destroys an object that holds so many bytes, once nothing can use it.
    pub fn retire(&mut self, object: Object, bytes: u64) {
        self.deletions.retire(object, bytes);
    }

    /// The retired objects that recorded commands may still name, and their bytes.
    pub fn pending_deletions(&self) -> (impl ExactSizeIterator<Item = Object>, u64) {
        (self.deletions.pending(), self.deletions.pending_bytes)
    }

    /// The bytes of retired objects that wait for the GPU alone.
    #[inline]
    pub fn queued_deletion_bytes(&self) -> u64 {
        self.deletions.queued_bytes
    }

    /// No recorded command names a retired object any more.
    #[inline]
    pub fn queue_deletions(&mut self) {
        self.deletions.queue_pending(self.submitted);
    }

    #[inline]
    pub fn destroy_finished(&mut self) {
        while let Some(object) = self.deletions.pop_finished(self.finished()) {
            self.destroy(object);
        }
    }

    /// Destroys an object that no submission uses.
    pub fn destroy(&mut self, object: Object) {
        self.driver.destroy(object);
        match object {
            Object::Buffer(id) => lock(&self.shared.ids).buffers.free(id),
            Object::Sampler(id) => lock(&self.shared.ids).samplers.free(id),
            _ => {}
        }
        if let Some((kind, index)) = generation_index(object) {
            let generations = &mut self.generations[kind];
            generations.resize(generations.len().max(index + 1), 0);
            generations[index] = generations[index].wrapping_add(1);
        }
    }

    /// A number for the object behind an entry that differs from that of any earlier object with
    /// its id.
    #[inline]
    pub fn identity(&self, entry: &Entry) -> u64 {
        let object = match *entry {
            Entry::Image(view) => Object::Image(view.image),
            Entry::Buffer(id, ..) => Object::Buffer(id),
            Entry::Sampler(id) => Object::Sampler(id),
        };
        let (kind, index) = generation_index(object).unwrap_or_default();
        u64::from(self.generations[kind].get(index).copied().unwrap_or(0)) << 32 | index as u64
    }

    pub fn trim(&mut self, trim: Trim) {
        self.driver.trim(trim);
        if trim == Trim::All {
            self.deletions.shrink();
        }
    }
}

#[inline]
fn generation_index(object: Object) -> Option<(usize, usize)> {
    match object {
        Object::Image(id) => Some((0, id.0 as usize)),
        Object::Buffer(id) => Some((1, id.0 as usize)),
        Object::Sampler(id) => Some((2, id.0 as usize)),
        _ => None,
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        self.shared.is_gone.store(true, Relaxed);
        self.closing = Some(OpenLock::take());
    }
}
