//! Runs a submission's steps, and tells when the GPU has finished them.

use crate::{Gl, NATIVE, api::Api, replay::Replay};
use glow::HasContext;
use std::collections::VecDeque;
use upright_core::Result;
use upright_core::step::{Step, Submission};

#[derive(Default)]
pub(crate) struct Queue {
    /// One for each submission after `completed`.
    fences: VecDeque<glow::Fence>,
    completed: u64,
    /// The framebuffer of each render step of the submission in hand.
    targets: Vec<u32>,
}

impl Queue {
    pub fn next_serial(&self) -> u64 {
        self.completed + self.fences.len() as u64 + 1
    }

    pub fn delete_all(&mut self, api: &Api) {
        if api.check_alive().is_ok() {
            // SAFETY: the context is current, as it is not lost, and it made the fences.
            self.fences.drain(..).for_each(|fence| unsafe { api.gl.delete_sync(fence) });
        }
    }
}

impl Gl {
    pub(crate) fn run(&mut self, submission: &Submission) -> Result<u64> {
        self.prepare(submission)?;
        let serial = self.queue.next_serial();
        // Some steps have run by now, so the only failure left to report is a loss.
        let fence = self.execute(submission, serial).map_err(|_| self.api.lose())?;
        self.queue.fences.push_back(fence);
        self.staging.clear();
        if NATIVE {
            self.age_transit(serial);
        }
        Ok(serial)
    }

    /// Does what can fail, before anything runs.
    fn prepare(&mut self, submission: &Submission) -> Result<()> {
        self.queue.targets.clear();
        let mut timers = 0;
        for step in &submission.steps {
            match *step {
                Step::Render(ref render) => {
                    let target = self.prepare_pass(submission, render)?;
                    self.queue.targets.push(target);
                }
                Step::ReadImage(from, _, read) => self.prepare_image_read(from, read)?,
                Step::ReadBuffer(from, _, read) => self.prepare_buffer_read(from, read)?,
                Step::Begin(_) => timers += 1,
                _ => {}
            }
        }
        if submission.timed {
            self.timers.reserve(&self.api, timers, self.queue.completed)?;
        }
        Ok(())
    }

    fn execute(&mut self, submission: &Submission, serial: u64) -> Result<glow::Fence> {
        self.sync_mirrors(submission, true)?;
        let (mut steps, mut passes) = (submission.steps.iter(), 0);
        while let Some(step) = steps.next() {
            self.state.release_program_if_watched(&self.api);
            match *step {
                Step::Render(ref render) => {
                    self.run_pass(submission, render, self.queue.targets[passes])?;
                    passes += 1;
                }
                Step::Compute(ref span) => {
                    // Shader stores are ordered against neither earlier reads nor later ones.
                    self.barrier();
                    let stream = &submission.stream;
                    Replay::new(self, None, [0; 2]).run(stream, stream.span(span));
                    if !matches!(steps.as_slice(), [Step::Compute(_), ..]) {
                        self.barrier();
                    }
                }
                Step::Upload(ref to, staged) => {
                    let joined = self.upload(to, staged, steps.as_slice());
                    steps = steps.as_slice()[joined..].iter();
                }
                Step::Copy { from, to, flip } => self.copy(from, to, flip)?,
                Step::ReadImage(from, rect, read) => self.read_image(from, rect, read)?,
                Step::ReadBuffer(from, offset, read) => self.read_buffer(from, offset, read),
                Step::Present(surface, image) => self.present(surface, image)?,
                Step::Begin(ref name) => {
                    self.api.push_marker(name);
                    if submission.timed {
                        self.timers.begin(&self.api, serial);
                    }
                }
                Step::CopyRegion(_) | Step::ClearBuffer(..) | Step::Raw(_) => {
                    unreachable!("nothing records it yet")
                }
                Step::End => {
                    if submission.timed {
                        self.timers.end(&self.api);
                    }
                    self.api.pop_marker();
                }
            }
        }
        self.sync_mirrors(submission, false)?;
        // SAFETY: the context is current.
        let fence = unsafe {
            let fence = self.api.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0);
            self.api.gl.flush();
            fence.ok()
        };
        #[cfg(not(target_arch = "wasm32"))]
        let fence = fence.filter(|fence| !fence.0.is_null());
        fence.ok_or_else(|| self.api.lose())
    }

    fn barrier(&self) {
        if self.api.features.es31() {
            // SAFETY: the context is current and has compute shaders.
            unsafe { self.api.gl.memory_barrier(glow::ALL_BARRIER_BITS) }
        }
    }

    pub(crate) fn poll(&mut self) -> Result<u64> {
        if NATIVE && self.queue.fences.is_empty() {
            return self.api.check_alive().map(|()| self.queue.completed);
        }
        self.reach()?;
        let before = self.queue.completed;
        while let Some(&fence) = self.queue.fences.front()
            // SAFETY: the context is current, and it made the fence.
            && unsafe { self.api.gl.get_sync_status(fence) } == glow::SIGNALED
            // A browser may learn of a timer's result after the fence that follows it.
            && (NATIVE || self.timers.ready(&self.api, self.queue.completed + 1))
        {
            self.retire();
        }
        // A reset signals every fence.
        if self.queue.completed != before {
            self.api.check_reset()?;
        }
        Ok(self.queue.completed)
    }

    pub(crate) fn block(&mut self, serial: u64) -> Result<()> {
        const SECOND: i32 = 1_000_000_000;
        self.reach()?;
        while NATIVE
            && self.queue.completed < serial
            && let Some(&fence) = self.queue.fences.front()
        {
            let flush = glow::SYNC_FLUSH_COMMANDS_BIT;
            // SAFETY: the context is current, and it made the fence.
            match unsafe { self.api.gl.client_wait_sync(fence, flush, SECOND) } {
                glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED => self.retire(),
                glow::TIMEOUT_EXPIRED => {}
                _ => return Err(self.api.lose()),
            }
            self.api.check_reset()?;
        }
        Ok(())
    }

    fn retire(&mut self) {
        if let Some(fence) = self.queue.fences.pop_front() {
            self.queue.completed += 1;
            // SAFETY: the context is current, and it made the fence.
            unsafe { self.api.gl.delete_sync(fence) }
        }
    }
}
