//! The queue: starts submissions, numbers them, and follows them until they have finished.
//!
//! It never waits by itself; the facade sets the pace. Each submission takes a [`Frame`] from a
//! pool. A submission that fails, or panics, leaves its frame in `recording`, and discarding that
//! undoes it: only staged bytes, and new resources' claim to be set up, carry over to the next.

use crate::command::frame::Frame;
use crate::command::list::Lists;
use crate::command::query;
use crate::command::start::{Scratch, Start};
use crate::command::timer::Timings;
use crate::device::gpu::Gpu;
use crate::resource::mapped::IDLE_FRAMES;
use crate::resource::pipeline_state::Variation;
use crate::resource::resources::Resources;
use crate::resource::ring::Ring;
use crate::resource::staging::SHARED_CHUNK_BYTES;

use crate::window::surface::Surfaces;

use std::collections::VecDeque;
use upright_core::step::Submission;
use upright_core::{Pool, Result, Trim};

/// A finished frame is recycled only this many submissions later, by when the facade's pace has
/// let it finish anyway. So what a steady program needs does not depend on how far the GPU lags.
const RECYCLED_AFTER: u64 = 3;

pub(crate) struct Queue {
    pub lists: Lists,
    pub ring: Ring,
    pub timings: Timings,
    recording: Option<Box<Frame>>,
    /// Those that have not been recycled, by rising serial.
    submitted: VecDeque<Box<Frame>>,
    idle: Pool<(), Box<Frame>>,
    last_serial: u64,
    completed: u64,
    serial_at_trim: u64,
    scratch: Scratch,
    query_results: Vec<u64>,
}

impl Queue {
    fn new(ring: Ring) -> Self {
        Self {
            lists: Lists::default(),
            ring,
            timings: Timings::default(),
            recording: None,
            submitted: VecDeque::new(),
            idle: Pool::new(IDLE_FRAMES, 0),
            last_serial: 0,
            completed: 0,
            serial_at_trim: 0,
            scratch: Scratch::default(),
            query_results: Vec::new(),
        }
    }

    /// Blocks until the submission `wait_for` has finished, which 0 has, looks at the later ones,
    /// and returns the serial up to which all have.
    pub fn retire(&mut self, gpu: &Gpu, resources: &mut Resources, wait_for: u64) -> Result<u64> {
        let unfinished = (self.last_serial - self.completed) as usize;
        for frame in self.submitted.range_mut(self.submitted.len() - unfinished..) {
            // SAFETY: the fence was submitted with this frame.
            let finished = unsafe {
                match frame.serial <= wait_for {
                    true => {
                        gpu.device.wait_for_fences(&[frame.fence], true, u64::MAX).map(|()| true)
                    }
                    false => gpu.device.get_fence_status(frame.fence),
                }
            };
            if !gpu.check(finished, "wait for the GPU")? {
                break;
            }
            let results = &mut self.query_results;
            if let Some(read) = frame.occlusion_read {
                query::deliver(gpu, &frame.occlusion, &resources.reads, read, results)?;
            }
            if frame.timestamps.count > 0 {
                self.timings.collect(gpu, &frame.timestamps, frame.serial, results);
            }
            frame.groups.drain(..).for_each(|id| resources.bind_groups.destroy(id));
            // Large staging buffers are too dear to keep three sets of.
            for chunk in frame.staging.extract_if(.., |chunk| chunk.size > SHARED_CHUNK_BYTES) {
                // SAFETY: its submission has finished.
                unsafe { resources.staging.recycle(chunk) };
            }
            self.completed = frame.serial;
        }
        gpu.usable().map(|_| self.completed)
    }

    /// Recycles the frames up to a serial, if they have finished.
    fn recycle(&mut self, gpu: &Gpu, resources: &mut Resources, up_to: u64) {
        let up_to = up_to.min(self.completed);
        while let Some(mut frame) = self.submitted.pop_front_if(|frame| frame.serial <= up_to) {
            // SAFETY: its submission has finished.
            unsafe {
                frame.release(&mut resources.staging, &mut self.ring);
                if frame.is_trimmed { frame.destroy(gpu) } else { self.idle.put((), frame, 0) }
            }
        }
    }

    /// Undoes a submission that did not start, if there is one.
    pub fn discard(&mut self, gpu: &Gpu, resources: &mut Resources) {
        let Some(mut frame) = self.recording.take() else { return };
        self.ring.close(&mut frame.uniforms);
        resources.intermediates.release(self.last_serial);
        self.scratch.adapter.groups.drain(..).for_each(|id| resources.bind_groups.destroy(id));
        // SAFETY: it was never submitted.
        unsafe {
            frame.release(&mut resources.staging, &mut self.ring);
            frame.destroy(gpu);
        }
    }

    pub fn submit(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        surfaces: &mut Surfaces,
        submission: &Submission,
    ) -> Result<u64> {
        self.discard(gpu, resources);
        let serial = self.last_serial + 1;
        self.retire(gpu, resources, 0)?;
        self.recycle(gpu, resources, serial.saturating_sub(RECYCLED_AFTER));
        let mut frame = self.idle.take(&()).map_or_else(|| Frame::new(gpu), Ok)?;
        frame.serial = serial;
        // The last frame's command memory is still in the CPU's caches. Pools with secondaries stay
        // with their frames, so that each has made all of its own by the time a program is steady.
        if let Some(last) = self.submitted.back_mut()
            && last.serial == self.completed
            && !last.pool.uses_secondaries()
            && !last.is_trimmed
        {
            std::mem::swap(&mut frame.pool, &mut last.pool);
        }
        let start = Start {
            gpu,
            submission,
            resources,
            surfaces,
            frame: self.recording.insert(frame),
            ring: &mut self.ring,
            lists: &mut self.lists,
            completed: self.completed,
        };
        start.run(&mut self.scratch).inspect_err(|_| self.discard(gpu, resources))?;

        let mut frame = self.recording.take().expect("it was put there above");
        resources.staging.close(&mut frame.staging);
        frame.groups.append(&mut self.scratch.adapter.groups);
        self.ring.close(&mut frame.uniforms);
        resources.images.clear_fresh();
        resources.buffers.clear_fresh();
        self.submitted.push_back(frame);
        self.last_serial = serial;
        self.scratch.presents.show(gpu, surfaces, serial).map(|()| serial)
    }

    /// Destroys what was made for turned pictures of other sizes, since each size needs its own.
    pub fn evict_other_turns(
        &mut self,
        gpu: &Gpu,
        resources: &mut Resources,
        picture: [u32; 2],
    ) -> Result<()> {
        self.discard(gpu, resources);
        self.retire(gpu, resources, self.last_serial)?;
        let is_stale = |it: &Variation| it.turn.quarters != 0 && it.turn.picture != picture;
        // SAFETY: every submission has finished.
        unsafe { self.lists.evict(gpu, &mut self.ring, is_stale) };
        let (variants, parts) = resources.variant_parts();
        variants.evict(gpu, parts, is_stale);
        Ok(())
    }

    /// Trims its own pools, and then the resources' pools, which its frames give buffers back to.
    pub fn trim(&mut self, gpu: &Gpu, resources: &mut Resources, trim: Trim) {
        self.discard(gpu, resources);
        // Frames that submit nothing must not keep the last ones that did alive.
        let is_resting =
            std::mem::replace(&mut self.serial_at_trim, self.last_serial) == self.last_serial;
        if trim == Trim::All || is_resting {
            self.recycle(gpu, resources, u64::MAX);
        }
        if trim == Trim::All {
            self.submitted.iter_mut().for_each(|frame| frame.is_trimmed = true);
            (self.scratch, self.query_results) = Default::default();
            self.timings.shrink();
            self.lists.shrink(gpu);
        }
        // SAFETY: an idle frame has finished and been released.
        self.idle.trim(trim, |frame| unsafe { frame.destroy(gpu) });
        self.ring.trim(gpu, trim);
        resources.trim(gpu, trim, self.completed);
    }

    /// Waits for the GPU, and destroys all its own objects and all the resources.
    pub fn destroy_all(&mut self, gpu: &Gpu, resources: &mut Resources) {
        gpu.wait_idle();
        self.completed = self.last_serial;
        self.lists.destroy_all(gpu, &mut self.ring);
        self.trim(gpu, resources, Trim::All);
        resources.destroy_all(gpu);
        self.ring.destroy_all(gpu);
    }
}

/// A queue with the resources that it works on.
pub(crate) fn create(gpu: &Gpu) -> Result<(Queue, Resources)> {
    let mut ring = Ring::new(gpu)?;
    let resources = Resources::new(gpu, ring.layouts());
    let resources = resources.inspect_err(|_| ring.destroy_all(gpu))?;
    Ok((Queue::new(ring), resources))
}
