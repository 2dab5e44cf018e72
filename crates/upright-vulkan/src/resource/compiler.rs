//! The threads that compile pipelines. They start as jobs come, and end when there are none.
//!
//! A job's lock is held for as long as it is being compiled. So the device's thread can look at a
//! job without waiting, do it itself if it cannot wait its turn, or call it off.

use crate::resource::pipeline_state::PipelineState;
use ash::prelude::VkResult;
use ash::vk;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use upright_core::backend::Urgency;

/// Each takes memory in the driver, and more gain little.
const MOST_THREADS: usize = 15;

enum Progress {
    Waiting(Box<PipelineState>),
    Done(VkResult<vk::Pipeline>),
    Cancelled,
}

/// One pipeline to compile. It must be finished or cancelled before its program is destroyed.
#[derive(Clone)]
pub(crate) struct Job(Arc<Mutex<Progress>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Job {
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
        let mut progress = lock(&self.0);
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
        match std::mem::replace(&mut *lock(&self.0), Progress::Cancelled) {
            Progress::Done(outcome) => Some(outcome),
            _ => None,
        }
    }
}

#[derive(Default)]
struct Queue {
    /// Those that a frame waits for, newest first, since the device's thread starts on the oldest.
    urgent: Vec<Job>,
    background: VecDeque<Job>,
    threads: usize,
}

impl Queue {
    /// With `None`, the thread that asks has been counted out. Only the last goes on to background
    /// jobs, which leaves the other cores to the program.
    fn next(&mut self) -> Option<Job> {
        let is_last = self.threads == 1;
        let job = self.urgent.pop().or_else(|| self.background.pop_front_if(|_| is_last));
        self.threads -= usize::from(job.is_none());
        job
    }
}

#[derive(Default)]
pub(crate) struct Compiler {
    queue: Arc<Mutex<Queue>>,
    threads: Vec<JoinHandle<()>>,
    /// The cores beside that of the device's thread, once a frame has needed to know.
    spare_cores: Option<usize>,
}

impl Compiler {
    /// Every job of one compiler has the same device and cache.
    pub fn start(
        &mut self,
        device: &ash::Device,
        cache: vk::PipelineCache,
        state: PipelineState,
        urgency: Urgency,
    ) -> Job {
        let job = Job(Arc::new(Mutex::new(Progress::Waiting(Box::new(state)))));
        if urgency == Urgency::Now {
            job.finish(device, cache);
            return job;
        }
        let is_urgent = urgency == Urgency::Frame;
        let spare = || thread::available_parallelism().map_or(0, |cores| cores.get() - 1);
        let most = if is_urgent { *self.spare_cores.get_or_insert_with(spare) } else { 1 };
        let mut queue = lock(&self.queue);
        if queue.threads < most.min(MOST_THREADS) {
            let (jobs, device) = (self.queue.clone(), device.clone());
            let work = move || {
                for job in std::iter::from_fn(|| lock(&jobs).next()) {
                    job.finish(&device, cache);
                }
            };
            // Joined, so that none is still in the driver's code when that is unloaded.
            self.threads.extract_if(.., |it| it.is_finished()).for_each(|it| _ = it.join());
            if let Ok(thread) = thread::Builder::new().name("upright compiler".into()).spawn(work) {
                self.threads.push(thread);
                queue.threads += 1;
            }
        }
        match queue.threads {
            // Where no thread can run, the pipeline is still made.
            0 => _ = job.finish(device, cache),
            _ if is_urgent => queue.urgent.push(job.clone()),
            _ => queue.background.push_back(job.clone()),
        }
        job
    }

    /// Waits until the threads have gone through their jobs.
    pub fn stop(&mut self) {
        // A panic there has been reported, and its job was left to this thread.
        self.threads.drain(..).for_each(|thread| _ = thread.join());
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.stop();
    }
}
