//! Recording a submission, and following it until it has finished.

use crate::Vulkan;
use crate::barrier::{Barrier, Scope, whole};
use crate::buffer::Buffer;
use crate::copy::Held;
use crate::gpu::Gpu;
use crate::replay::Encoder;
use crate::ring::Ring;
use crate::spares::Spares;
use crate::timer::Timer;
use crate::upload::Uploads;
use ash::vk::{self, CommandBufferLevel as Level};
use upright_core::Result;
use upright_core::step::{ColorAttachment, Render, Step, Submission};

/// How many submissions can be unfinished. They take turns with this many frames, so which
/// objects a steady program needs does not depend on how far the GPU lags.
pub(crate) const FRAMES: usize = 3;
/// Staging chunks above this size are reused as soon as their submission has finished.
const LARGE_CHUNK_BYTES: usize = 2 << 20;

/// Command buffers and their memory.
#[derive(Default)]
struct Pool {
    raw: vk::CommandPool,
    /// Off-screen work, then the copies to swapchains, which alone wait for their images.
    primaries: [vk::CommandBuffer; 2],
    secondaries: Vec<vk::CommandBuffer>,
    secondaries_used: usize,
}

/// All that one submission records into, and holds until it has finished.
#[derive(Default)]
pub(crate) struct Frame {
    pool: Pool,
    fence: vk::Fence,
    /// The primary command buffer being recorded.
    pub commands: vk::CommandBuffer,
    chunks: Vec<Buffer>,
    timer: Timer,
    pub ring: Ring,
    pub barrier: Barrier,
    pub uploads: Uploads,
    /// Set during a run of copies and reads.
    pub held: Option<Held>,
    pub has_reads: bool,
}

impl Frame {
    pub fn next_secondary(&mut self, gpu: &Gpu) -> Result<vk::CommandBuffer> {
        let Pool { raw, secondaries, secondaries_used: used, .. } = &mut self.pool;
        if *used == secondaries.len() {
            secondaries.push(gpu.new_commands(*raw, Level::SECONDARY)?);
        }
        *used += 1;
        Ok(secondaries[*used - 1])
    }

    fn begin(&mut self, gpu: &Gpu, primary: usize) -> Result<()> {
        self.commands = self.pool.primaries[primary];
        let once = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        gpu.begin_commands(self.commands, &vk::CommandBufferBeginInfo::default().flags(once))
    }

    /// # Safety
    /// Its last submission has finished.
    unsafe fn reset(&mut self, gpu: &Gpu, spares: &mut Spares) -> Result<()> {
        self.chunks.drain(..).for_each(|chunk| spares.give_back(chunk));
        (self.pool.secondaries_used, self.held, self.has_reads) = (0, None, false);
        // SAFETY: the caller's promise.
        unsafe {
            self.ring.rewind(gpu);
            gpu.check(gpu.device.reset_fences(&[self.fence]), "reset a fence")?;
            gpu.check(
                gpu.device.reset_command_pool(self.pool.raw, Default::default()),
                "reset commands",
            )
        }
    }
}

#[derive(Default)]
pub(crate) struct Frames {
    /// By serial, modulo their number. One is taken out while it is recorded.
    slots: [Option<Box<Frame>>; FRAMES],
    submitted: u64,
    completed: u64,
}

impl Frames {
    pub fn make(&mut self, gpu: &Gpu) -> Result<()> {
        for slot in &mut self.slots {
            let frame = slot.insert(Box::default());
            frame.pool.raw = gpu.new_command_pool(vk::CommandPoolCreateFlags::TRANSIENT)?;
            for commands in &mut frame.pool.primaries {
                *commands = gpu.new_commands(frame.pool.raw, Level::PRIMARY)?;
            }
            // SAFETY: the default description is valid.
            let fence = unsafe { gpu.device.create_fence(&Default::default(), None) };
            frame.fence = gpu.made(fence, "make a fence")?;
        }
        Ok(())
    }

    fn slot(&mut self, serial: u64) -> &mut Option<Box<Frame>> {
        &mut self.slots[(serial % FRAMES as u64) as usize]
    }

    /// Lets go of what finished submissions still hold.
    pub fn trim(&mut self, gpu: &Gpu, spares: &mut Spares) {
        // These are the next serials whose frames are free.
        for serial in self.submitted + 1..=self.completed + FRAMES as u64 {
            let Some(frame) = self.slot(serial) else { continue };
            frame.chunks.drain(..).for_each(|chunk| spares.give_back(chunk));
            let release = vk::CommandPoolResetFlags::RELEASE_RESOURCES;
            // SAFETY: its last submission has finished. If the reset fails, the memory just stays.
            unsafe {
                frame.ring.truncate(gpu, 0);
                let _ = gpu.device.reset_command_pool(frame.pool.raw, release);
            }
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu, spares: &mut Spares) {
        for frame in self.slots.iter_mut().flatten() {
            frame.chunks.drain(..).for_each(|chunk| spares.give_back(chunk));
            // SAFETY: the device is idle and about to go.
            unsafe {
                gpu.destroy(frame.pool.raw);
                gpu.destroy(frame.fence);
                gpu.destroy(frame.timer.pool);
                frame.ring.truncate(gpu, 0);
            }
        }
    }
}

impl Vulkan {
    pub(crate) fn poll(&mut self) -> Result<u64> {
        self.retire(self.frames.submitted, false)?;
        Ok(self.frames.completed)
    }

    pub(crate) fn finish(&mut self, serial: u64) -> Result<()> {
        self.retire(serial.min(self.frames.submitted), true)
    }

    fn retire(&mut self, up_to: u64, block: bool) -> Result<()> {
        let gpu = &self.gpu;
        for serial in self.frames.completed + 1..=up_to {
            let frame = self.frames.slot(serial).as_mut().expect("submitted frames are in place");
            // SAFETY: the fence was submitted with this serial.
            let finished = unsafe {
                match block {
                    true => {
                        gpu.device.wait_for_fences(&[frame.fence], true, u64::MAX).map(|()| true)
                    }
                    false => gpu.device.get_fence_status(frame.fence),
                }
            };
            if !gpu.check(finished, "wait for the GPU")? {
                break;
            }
            self.timings.collect(gpu, &frame.timer, serial);
            for chunk in frame.chunks.extract_if(.., |chunk| chunk.size > LARGE_CHUNK_BYTES) {
                self.staging.spares.give_back(chunk);
            }
            self.frames.completed = serial;
        }
        gpu.alive()
    }

    pub(crate) fn run(&mut self, submission: &Submission) -> Result<u64> {
        let serial = self.frames.submitted + 1;
        self.finish(serial.saturating_sub(FRAMES as u64))?;
        let is_idle = self.poll()? == self.frames.submitted;
        let mut frame = self.frames.slot(serial).take().expect("frames are put back");
        // The last pool's memory is still in the CPU's caches. Pools with secondaries keep their
        // turns, so that all have made theirs by the time that a program is steady.
        if let Some(last) = self.frames.slot(serial - 1)
            && is_idle
            && last.pool.secondaries_used == 0
        {
            std::mem::swap(&mut frame.pool, &mut last.pool);
        }
        let started = self.start(&mut frame, submission);
        if started.is_ok() {
            frame.chunks.append(&mut self.staging.open);
        }
        *self.frames.slot(serial) = Some(frame);
        started?;
        self.frames.submitted = serial;
        if !self.images.fresh.is_empty() || !self.buffers.fresh.is_empty() {
            self.images.fresh.clear();
            self.buffers.fresh.clear();
        }
        self.staging.spares.age(&self.gpu);
        self.read_buffers.age(&self.gpu);
        self.gpu.heaps.get_mut().age_spares();
        self.show_acquired()?;
        Ok(serial)
    }

    /// Records and submits. A failure changes nothing that the next submission relies on.
    fn start(&mut self, frame: &mut Frame, submission: &Submission) -> Result<()> {
        // SAFETY: `run` has waited for the frame's last submission.
        unsafe { frame.reset(&self.gpu, &mut self.staging.spares) }?;
        let last_work =
            submission.steps.iter().rposition(|step| !matches!(step, Step::Present(..)));
        let (work, presents) = submission.steps.split_at(last_work.map_or(0, |index| index + 1));
        self.prepare_presents(presents)?;

        frame.begin(&self.gpu, 0)?;
        let is_marker = |step: &&Step| matches!(step, Step::Begin(_) | Step::End);
        let timed = submission.timed && self.timings.are_supported();
        let stamps = if timed { work.iter().filter(is_marker).count() as u32 } else { 0 };
        frame.timer.begin(&self.gpu, frame.commands, stamps)?;
        self.record_fresh(frame);
        self.record_steps(frame, submission, work)?;
        self.gpu.end_commands(frame.commands)?;

        let presenting = self.acquire()?;
        if presenting {
            frame.begin(&self.gpu, 1)?;
            self.record_presents(frame);
            self.gpu.end_commands(frame.commands)?;
        }
        let (off_screen, on_screen) = frame.pool.primaries.split_at(1);
        let batches = [
            vk::SubmitInfo::default().command_buffers(off_screen),
            self.presents.semaphores().command_buffers(on_screen),
        ];
        let (gpu, batches) = (&self.gpu, &batches[..1 + usize::from(presenting)]);
        // SAFETY: the command buffers are complete, the fence is reset, each semaphore waited on
        // has a signal pending, and only this thread uses the queue.
        gpu.check(
            unsafe { gpu.device.queue_submit(gpu.queue, batches, frame.fence) },
            "submit a frame",
        )
    }

    /// Brings new images into their resting layouts, and fills new buffers.
    fn record_fresh(&self, frame: &mut Frame) {
        if self.images.fresh.is_empty() && self.buffers.fresh.is_empty() {
            return;
        }
        for &id in &self.images.fresh {
            let image = &self.images.all[id];
            let layouts = [vk::ImageLayout::UNDEFINED, image.rest];
            frame.barrier.transition_range(image.raw, whole(image.all_aspects()), layouts);
        }
        self.fill_fresh_buffers(frame.commands);
        frame.barrier.record(&self.gpu, frame.commands, Scope::TRANSFER, Scope::LATER);
    }

    fn record_steps(
        &mut self,
        frame: &mut Frame,
        submission: &Submission,
        mut steps: &[Step],
    ) -> Result<()> {
        let mut encoder = Encoder::new(frame.commands, Default::default());
        let mut after_dispatch = false;
        while let Some(step) = steps.first() {
            let mut taken = 1;
            match step {
                Step::Render(render) => {
                    self.end_transfers(frame);
                    if self.gpu.quirks.misplaced_resolves.is_some() {
                        self.record_render_with_detours(frame, &mut encoder, submission, render)?;
                    } else {
                        self.record_render(
                            frame,
                            &mut encoder,
                            submission,
                            render,
                            submission.colors(render),
                        )?;
                    }
                    after_dispatch = false;
                }
                Step::Compute(span) => {
                    self.end_transfers(frame);
                    // Every step but a render pass ends with a barrier to all that follows.
                    if !std::mem::replace(&mut after_dispatch, true) {
                        frame.barrier.record(
                            &self.gpu,
                            frame.commands,
                            Scope::EARLIER,
                            Scope::LATER,
                        );
                    }
                    let stream = &submission.stream;
                    self.replay(&mut encoder, &mut frame.ring, stream, stream.span(span))?;
                    frame.barrier.record(&self.gpu, frame.commands, Scope::EARLIER, Scope::LATER);
                }
                Step::Upload(..) => {
                    self.end_transfers(frame);
                    taken = self.record_uploads(frame, steps);
                }
                &Step::Copy { from, to, flip } => self.record_copy(frame, from, to, flip),
                &Step::ReadImage(from, rect, to) => self.record_image_read(frame, from, rect, to),
                &Step::ReadBuffer(from, offset, to) => {
                    self.record_buffer_read(frame, from, offset, to)
                }
                Step::Begin(name) => {
                    self.gpu.begin_marker(frame.commands, name);
                    frame.timer.stamp(&self.gpu, frame.commands);
                }
                Step::End => {
                    frame.timer.stamp(&self.gpu, frame.commands);
                    self.gpu.end_marker(frame.commands);
                }
                Step::CopyRegion(_) | Step::ClearBuffer(..) | Step::Raw(_) => {
                    unreachable!("nothing plans them")
                }
                Step::Present(..) => unreachable!("presents come last"),
            }
            steps = &steps[taken..];
        }
        self.end_transfers(frame);
        if frame.has_reads {
            frame.barrier.record(&self.gpu, frame.commands, Scope::TRANSFER, Scope::HOST);
        }
        Ok(())
    }

    pub(crate) fn record_render(
        &mut self,
        frame: &mut Frame,
        encoder: &mut Encoder,
        submission: &Submission,
        render: &Render,
        colors: &[ColorAttachment],
    ) -> Result<()> {
        use vk::SubpassContents as Contents;
        let secondaries = render.has_lists && self.lists.any_repeats(submission, render);
        let contents =
            if secondaries { Contents::SECONDARY_COMMAND_BUFFERS } else { Contents::INLINE };
        let pass = self.begin_pass(frame.commands, render, colors, contents)?;
        encoder.target = (render.size, render.flipped);
        if secondaries {
            self.execute_lists(frame, submission, render, pass)?;
            // Secondaries leave all state undefined.
            *encoder = Encoder::new(frame.commands, encoder.target);
        } else {
            let stream = &submission.stream;
            for span in submission.spans(render) {
                self.replay_draws(encoder, &mut frame.ring, stream, stream.span(span))?;
            }
        }
        // SAFETY: the pass was begun above, and has one subpass.
        unsafe { self.gpu.device.cmd_end_render_pass(frame.commands) };
        Ok(())
    }
}
