//! Records one submission into its frame, and hands it to the queue.
//!
//! What writes a swapchain's image is a batch of its own, which alone waits for that image. If the
//! window has none to give at once, the batch before it is submitted first, so that the GPU works
//! while the CPU waits. That is only done where the second batch leaves nothing but the picture:
//! should it then fail, the submission has still done all that the facade counts on, and the window
//! reports the error with its next frame.

use crate::command::adapt::Adapter;
use crate::command::barrier::{Recorder, Transitions};
use crate::command::frame::Frame;
use crate::command::list::Lists;
use crate::command::pass::Recording;
use crate::command::replay::Encoder;
use crate::command::{command_pool, on_screen, steps, upload};
use crate::device::gpu::Gpu;
use crate::resource::resources::Resources;
use crate::resource::ring::Ring;
use crate::window::present::Presents;
use crate::window::surface::Surfaces;
use ash::vk;
use upright_core::Result;
use upright_core::step::{Step, Subimage, Submission};

/// Kept from one submission to the next, mostly for its memory alone.
#[derive(Default)]
pub(crate) struct Scratch {
    transitions: Transitions,
    steps: steps::Scratch,
    secondaries: Vec<vk::CommandBuffer>,
    exchanged: Vec<(Subimage, Subimage)>,
    pub adapter: Adapter,
    /// To be shown once the submission has started.
    pub presents: Presents,
}

/// All that starting a submission borrows.
pub(crate) struct Start<'a> {
    pub gpu: &'a Gpu,
    pub submission: &'a Submission,
    /// It is new, or its last submission has finished.
    pub frame: &'a mut Frame,
    pub resources: &'a mut Resources,
    pub surfaces: &'a mut Surfaces,
    pub ring: &'a mut Ring,
    pub lists: &'a mut Lists,
    /// The serial up to which submissions have finished.
    pub completed: u64,
}

/// # Safety
/// The command buffers are complete, the fence is reset, and each semaphore waited on has a signal
/// pending.
unsafe fn submit(gpu: &Gpu, batches: &[vk::SubmitInfo<'_>], fence: vk::Fence) -> Result<()> {
    // SAFETY: the caller's promise, and only this thread uses the queue.
    gpu.check(unsafe { gpu.device.queue_submit(gpu.queue, batches, fence) }, "submit a frame")
}

/// Opens a frame's first command buffer, and readies its queries.
fn begin(gpu: &Gpu, frame: &mut Frame, submission: &Submission) -> Result<vk::CommandBuffer> {
    let is_marker = |step: &&Step| matches!(step, Step::Begin(_) | Step::End);
    let timed = submission.timed && gpu.physical.timestamp_bits(gpu.family) > 0;
    let stamps = if timed { submission.steps.iter().filter(is_marker).count() as u32 } else { 0 };
    let queries = submission.queries.filter(|(count, _)| *count > 0);
    frame.occlusion_read = queries.map(|(_, read)| read);
    // SAFETY: no submission uses the frame.
    unsafe {
        frame.reset(gpu)?;
        let commands = frame.pool.begin_primary(gpu)?;
        frame.timestamps.begin(gpu, commands, stamps)?;
        frame.occlusion.begin(gpu, commands, queries.map_or(0, |(count, _)| count))?;
        Ok(commands)
    }
}

impl Start<'_> {
    /// On failure, nothing has been submitted.
    pub fn run(self, scratch: &mut Scratch) -> Result<()> {
        let Self { gpu, submission, frame, resources, surfaces, ring, lists, completed } = self;
        let Scratch { transitions, steps: step_scratch, secondaries, exchanged, adapter, presents } =
            scratch;
        let last_work = submission.steps.iter().rposition(|it| !matches!(it, Step::Present(..)));
        let work = last_work.map_or(0, |index| index + 1);
        let split = on_screen::plan(gpu, (resources, lists, surfaces), submission, work, presents)?;
        let (off_screen, on_screen) = submission.steps[..work].split_at(split);

        let (commands, mut stamps) = (begin(gpu, frame, submission)?, 0);
        let mut recording = Recording {
            submission,
            serial: frame.serial,
            recorder: Recorder::new(gpu, commands, transitions),
            encoder: Encoder::new(
                commands,
                Default::default(),
                Default::default(),
                submission.batching,
            ),
            pool: &mut frame.pool,
            occlusion: frame.occlusion.raw,
            fillers: &mut frame.fillers,
            resources,
            ring,
            lists,
            secondaries,
            exchanged,
            adapter,
        };
        upload::initialize_fresh(&mut recording.recorder, recording.resources);
        steps::record(
            &mut recording,
            step_scratch,
            (&frame.timestamps, &mut stamps),
            &[],
            off_screen,
        )?;
        command_pool::end(gpu, recording.recorder.commands)?;
        let first_batch = recording.pool.primaries().len();
        let batch = vk::SubmitInfo::default().command_buffers(recording.pool.primaries());
        if presents.all().is_empty() {
            // SAFETY: `begin` has reset the fence.
            return unsafe { submit(gpu, &[batch], frame.fence) };
        }

        let is_early = !off_screen.is_empty()
            && on_screen::are_only_shown(submission, on_screen, presents)
            && !presents.acquire(gpu, surfaces, completed, false)?;
        if is_early {
            // SAFETY: the fence's last submission has finished, and it is reset first.
            unsafe {
                gpu.check(gpu.device.reset_fences(&[frame.early_fence]), "reset a fence")?;
                submit(gpu, &[batch], frame.early_fence)?;
            }
        }
        let mut finish = || {
            presents.acquire(gpu, surfaces, completed, true)?;
            recording.recorder.commands = recording.pool.begin_primary(gpu)?;
            recording.encoder.forget(recording.recorder.commands);
            steps::record(
                &mut recording,
                step_scratch,
                (&frame.timestamps, &mut stamps),
                presents.all(),
                on_screen,
            )?;
            on_screen::copy_back_buffers(&mut recording, presents.all())?;
            recording.recorder.end_transfers();
            command_pool::end(gpu, recording.recorder.commands)?;
            let (first, second) = recording.pool.primaries().split_at(first_batch);
            let batches = [
                vk::SubmitInfo::default().command_buffers(first),
                presents.semaphores().command_buffers(second),
            ];
            // SAFETY: `begin` has reset the fence, and acquiring signals each semaphore.
            unsafe { submit(gpu, &batches[usize::from(is_early)..], frame.fence) }
        };
        match finish() {
            Err(error) if is_early => {
                presents.fail(surfaces, &error);
                recording.resources.intermediates.release(frame.serial);
                std::mem::swap(&mut frame.fence, &mut frame.early_fence);
                frame.timestamps.count = 0;
                Ok(())
            }
            outcome => outcome,
        }
    }
}
