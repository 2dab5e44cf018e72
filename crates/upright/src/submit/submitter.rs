//! Plans what has been recorded, lowers it and gives it to the driver: all of it, or nothing.

use super::delivery::Delivery;
use super::lower::{self, Counters, Internals};
use crate::command::Recorder;
use crate::command::buffer::FrameKind;
use crate::command::ticket::{PendingRead, Receiver};
use crate::gpu::Gpu;
use std::any::Any;
use std::mem::{swap, take};
use std::panic::{AssertUnwindSafe, catch_unwind};
use upright_core::backend::Object;
use upright_core::plan::{Contents, Options, Recording, Schedule, plan};
use upright_core::step::Submission;
use upright_core::{Capability, Error, Result, Trim, used};

#[derive(Default)]
pub(super) struct Submitter {
    schedule: Schedule,
    submission: Submission,
    internals: Internals,
    /// Of a user's raw commands. It goes on once their frame has been abandoned.
    pub panic: Option<Box<dyn Any + Send>>,
}

impl Submitter {
    /// Leaves the recording as it was if it fails.
    pub fn submit(&mut self, recorder: &mut Recorder, delivery: &mut Delivery) -> Result<Counters> {
        let recording = take(&mut recorder.commands.recording);
        swap(&mut self.submission.stream, &mut recorder.commands.stream);
        let result = if !used::HOSTS.get() || recorder.commands.raw.is_empty() {
            self.run(recorder, &recording)
        } else {
            catch_unwind(AssertUnwindSafe(|| self.run(recorder, &recording))).unwrap_or_else(
                |panic| {
                    self.panic = Some(panic);
                    Err(upright_core::error!(Invalid, "the closure of raw commands panicked"))
                },
            )
        };
        swap(&mut self.submission.stream, &mut recorder.commands.stream);
        self.submission.raw.clear();

        let Recorder { gpu, resources, commands, .. } = recorder;
        self.schedule.last_uses.iter().for_each(|(_, local)| resources.images.end_loan(*local));
        commands.recording = recording;
        commands.clear_commands();
        let counters = result.inspect_err(|_| {
            resources.images.contents.roll_back();
            resources.meshes.trim(gpu, Trim::All);
        })?;
        resources.images.contents.commit();
        commands.recording.clear();
        delivery.note_submitted(gpu.submitted(), &self.submission, &mut commands.reads);
        Ok(counters)
    }

    fn run(&mut self, recorder: &mut Recorder, recording: &Recording) -> Result<Counters> {
        let Recorder { gpu, resources, commands, .. } = recorder;
        plan(recording, &mut resources.images.contents, &mut self.schedule, options(gpu))?;
        self.submission.queries = None;
        if let Some(count) = commands.queries.last().map(|(_, indices)| indices.end) {
            used::QUERIES.require();
            let id = gpu.call(|driver| driver.create_read(4 * count))?;
            commands
                .reads
                .push(PendingRead { id, receiver: Receiver::Queries(take(&mut commands.queries)) });
            self.submission.queries = Some((count, id));
        }
        let counters = lower::lower(
            recorder,
            &mut self.internals,
            recording,
            &self.schedule,
            &mut self.submission,
        )?;
        recorder.resources.pipelines.finish_awaited(&mut recorder.gpu, None)?;
        recorder.gpu.submit(&self.submission, recorder.commands.open == Some(FrameKind::Frame))?;
        Ok(counters)
    }

    /// Plans, shows the result to `look`, and takes the plan back.
    pub fn dry_run<T>(
        &mut self,
        recorder: &mut Recorder,
        look: fn(&Recording, &Contents, &Schedule) -> T,
    ) -> Result<T> {
        recorder.resources.pipelines.finish_awaited(&mut recorder.gpu, None)?;
        let (recording, contents) =
            (&recorder.commands.recording, &mut recorder.resources.images.contents);
        let planned = plan(recording, contents, &mut self.schedule, options(&recorder.gpu));
        let planned = planned.map(|()| look(recording, contents, &self.schedule));
        contents.roll_back();
        planned
    }

    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.internals.trim(gpu, trim);
    }

    pub fn shrink(&mut self) {
        (self.schedule, self.submission) = Default::default();
    }
}

fn options(gpu: &Gpu) -> Options {
    Options {
        optimize: gpu.switches.optimizes(),
        joins: gpu.caps().has(Capability::TileReads),
        resolves_srgb_apart: gpu.caps().native.resolves_encoded_srgb,
    }
}

/// Fails a frame's readbacks and queries, and forgets all of it but its uploads.
pub(super) fn abandon(recorder: &mut Recorder, error: &Error) {
    let Recorder { gpu, commands, resources, .. } = recorder;
    resources.meshes.forget_requests();
    resources.pipelines.forget_awaited(gpu);
    if used::READBACKS.get() {
        let queries = Receiver::Queries(take(&mut commands.queries));
        for receiver in commands.reads.iter().map(|read| &read.receiver).chain([&queries]) {
            receiver
                .tickets()
                .for_each(|ticket| _ = ticket.outcome.replace(Some(Err(error.clone()))));
        }
        commands.reads.drain(..).for_each(|read| gpu.destroy(Object::Read(read.id)));
    }
    commands.recording.abandon();
    commands.clear_commands();
}
