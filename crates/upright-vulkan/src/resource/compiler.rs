//! The thread that compiles pipelines in the background. It starts with the first of them.
//!
//! A job's lock is held for as long as it is being compiled. So the device's thread can look at a
//! job without waiting, do it itself if it cannot wait its turn, or call it off.

use crate::resource::pipeline_state::PipelineState;
use ash::prelude::VkResult;
use ash::vk;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::JoinHandle;

enum Progress {
    Waiting(Box<PipelineState>),
    Done(VkResult<vk::Pipeline>),
    Cancelled,
}

/// One pipeline to compile. It must be finished or cancelled before its program is destroyed.
#[derive(Clone)]
pub(crate) struct Job(Arc<Mutex<Progress>>);

impl Job {
    fn lock(&self) -> MutexGuard<'_, Progress> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The outcome, if there is one yet.
    pub fn poll(&self) -> Option<VkResult<vk::Pipeline>> {
        match *self.0.try_lock().ok()? {
            Progress::Done(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// The outcome, after compiling it here if nobody has begun to. `None` if it was cancelled.
    pub fn finish(
        &self,
        device: &ash::Device,
        cache: vk::PipelineCache,
    ) -> Option<VkResult<vk::Pipeline>> {
        let mut progress = self.lock();
        let outcome = match &*progress {
            // SAFETY: a job that is waiting has not been cancelled, so its program is alive.
            Progress::Waiting(state) => unsafe { state.compile(device, cache) },
            Progress::Done(outcome) => *outcome,
            Progress::Cancelled => return None,
        };
        *progress = Progress::Done(outcome);
        Some(outcome)
    }

    /// Calls it off, and gives the outcome if it is too late for that.
    pub fn cancel(&self) -> Option<VkResult<vk::Pipeline>> {
        match std::mem::replace(&mut *self.lock(), Progress::Cancelled) {
            Progress::Done(outcome) => Some(outcome),
            _ => None,
        }
    }
}

/// The jobs in their order; `None` ends the thread. A channel would add 30 KB to every program.
#[derive(Default)]
struct Queue(Mutex<VecDeque<Option<Job>>>, Condvar);

impl Queue {
    fn push(&self, job: Option<Job>) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push_back(job);
        self.1.notify_one();
    }

    fn wait(&self) -> Option<Job> {
        self.1.wait_while(self.0.lock().ok()?, |jobs| jobs.is_empty()).ok()?.pop_front()?
    }
}

#[derive(Default)]
pub(crate) struct Compiler(Option<(Arc<Queue>, JoinHandle<()>)>);

impl Compiler {
    /// Every job of one compiler has the same device and cache.
    pub fn start(
        &mut self,
        device: &ash::Device,
        cache: vk::PipelineCache,
        state: PipelineState,
    ) -> Job {
        if self.0.is_none() {
            let queue = Arc::<Queue>::default();
            let (jobs, device) = (queue.clone(), device.clone());
            let work = move || {
                while let Some(job) = jobs.wait() {
                    job.finish(&device, cache);
                }
            };
            let thread = std::thread::Builder::new().name("upright compiler".into()).spawn(work);
            self.0 = thread.ok().map(|thread| (queue, thread));
        }
        let job = Job(Arc::new(Mutex::new(Progress::Waiting(Box::new(state)))));
        match &self.0 {
            Some((queue, thread)) if !thread.is_finished() => queue.push(Some(job.clone())),
            // Where no thread can run, the pipeline is still made.
            _ => _ = job.finish(device, cache),
        }
        job
    }

    /// Ends the thread, once it has gone through its jobs.
    pub fn stop(&mut self) {
        if let Some((queue, thread)) = self.0.take() {
            queue.push(None);
            // A panic there has been reported, and its job was left to this thread.
            _ = thread.join();
        }
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.stop();
    }
}
