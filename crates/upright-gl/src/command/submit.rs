//! Runs a submission's steps, and tells when the GPU has finished them.
//!
//! GL runs each call as it is made, so a submission cannot be taken back. `prepare` therefore makes
//! the framebuffers, reads and queries first, and may fail. What fails later is kept by `Api`, and
//! fails the submission's reads and the next submission.

use super::batch::Batches;
use super::chain::{self, Chain, Chains};
use super::copy::Copier;
use super::fence::Fences;
use super::list::{Commands, Lists};
use super::pass::{self, Frame, Pass};
use super::query::Queries;
use super::read::{self, Reader};
use super::replay::{Named, Replay};
use super::timer::Timers;
use super::{blit, raw, upload};
use crate::device::debug::printable;
use crate::device::{api::Api, features::NATIVE, open::Device};
use crate::resource::framebuffer::FramebufferId;
use crate::resource::glsl::{Place, Role};
use crate::resource::{resources::Resources, staging::Staging};
use crate::window::windows::Windows;
use glow::HasContext;
use upright_core::backend::Staged;
use upright_core::command::Command;
use upright_core::step::{Step, Submission, Upload};
use upright_core::{Result, Trim, used};

#[derive(Default)]
pub(crate) struct Queue {
    pub staging: Staging,
    pub lists: Lists,
    pub timers: Timers,
    pub fences: Fences,
    queries: Queries,
    reader: Reader,
    chains: Chains,
    pub batches: Batches,
    /// The framebuffer of each pass of the submission in hand.
    targets: Vec<FramebufferId>,
}

impl Queue {
    /// Does what can fail, before anything runs.
    pub fn prepare(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        submission: &Submission,
    ) -> Result<()> {
        device.api.take_failure()?;
        self.targets.clear();
        self.chains.clear();
        self.batches.prepare(device, resources, &self.lists, submission)?;
        let (mut steps, mut timers) = (submission.steps.iter(), 0);
        while let Some(step) = steps.next() {
            match *step {
                Step::Render(ref render) if starts_chain(submission, &steps) => {
                    let chain = Chain::take(submission, render, &mut steps);
                    self.chains.prepare(device, resources, &self.lists, chain, &mut self.targets)?
                }
                Step::Render(ref render) => self.targets.push(pass::prepare(
                    device,
                    resources,
                    Pass::of(submission, render),
                    Commands { submission, lists: &self.lists, render },
                )?),
                Step::ReadImage(from, rect, id) => {
                    used::READBACKS.require();
                    self.reader.prepare_image(device, resources, (from, rect), id)?
                }
                Step::ReadBuffer(from, _, id) => {
                    used::READBACKS.require();
                    read::prepare_buffer(device, resources, from, id)?
                }
                Step::Begin(_) => timers += 1,
                _ => {}
            }
        }
        if let Some((count, _)) = submission.queries {
            used::QUERIES.require();
            self.queries.reserve(&device.api, count)?;
        }
        if submission.timed {
            used::TIMERS.require();
            self.timers.reserve(device, resources, timers, self.fences.completed())?;
        }
        Ok(())
    }

    /// Runs the steps of a submission that has been prepared. Fails only if the context is lost.
    pub fn execute(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        windows: &mut Windows,
        submission: &Submission,
    ) -> Result<()> {
        let named =
            Named { lists: &self.lists, queries: &self.queries.current, batches: &self.batches };
        let (serial, mut targets) = (self.fences.next_serial(), self.targets.iter());
        let frame = Frame { submission, serial, named };
        let (mut steps, mut is_marked) = (submission.steps.iter(), false);
        let mut follows_dispatch = false;
        while let Some(step) = steps.next() {
            if device.api.workarounds.unbind_program_between_steps {
                device.state.use_no_program(&device.api);
            }
            let mut done = Ok(());
            match *step {
                Step::Render(ref render) if starts_chain(submission, &steps) => {
                    let chain = Chain::take(submission, render, &mut steps);
                    done = self.chains.run(device, resources, &frame, chain, &mut targets);
                }
                Step::Render(ref render) => {
                    let target = *targets.next().expect("a prepared pass");
                    fence_off_stores(&device.api, resources, render.writes_storage);
                    done = pass::run(
                        device,
                        resources,
                        serial,
                        (
                            Pass::of(submission, render),
                            Commands { submission, lists: named.lists, render },
                        ),
                        target,
                        |device, resources| pass::draw(device, resources, &frame, render, target),
                    );
                    fence_off_stores(&device.api, resources, render.writes_storage);
                }
                Step::Compute(_) if !NATIVE => {}
                Step::Compute(ref span) => {
                    fence_off_stores(&device.api, resources, !follows_dispatch);
                    let stream = &submission.stream;
                    Replay::new(device, resources, &named, None).run(stream, stream.span(span));
                    follows_dispatch = matches!(steps.as_slice(), [Step::Compute(_), ..]);
                    match steps.as_slice() {
                        [Step::Compute(next), ..] => {
                            await_stores(&device.api, resources, stream.span(next))
                        }
                        _ => fence_off_stores(&device.api, resources, true),
                    }
                }
                Step::Upload(ref to, staged) => {
                    let staged = join_uploads(to, staged, &mut steps);
                    done = upload::write(device, resources, to, self.staging.get(staged));
                }
                Step::Copy { from, to, flip } => {
                    done = blit::copy_subimage(device, resources, [from, to], flip)
                }
                Step::CopyRegion(copy) => {
                    done = Copier { device, resources, reader: &mut self.reader }.run(copy)
                }
                Step::ClearBuffer(id, offset, length) => {
                    used::COPIES.require();
                    upload::zero_buffer(device, resources, id, offset, length)
                }
                Step::Raw(index) => {
                    used::HOSTS.require();
                    fence_off_stores(&device.api, resources, true);
                    let outcome = raw::run(device, resources, &submission.raw[index as usize])?;
                    fence_off_stores(&device.api, resources, true);
                    if let Err(panic) = outcome {
                        if is_marked {
                            end_marker(&device.api, &self.timers, submission);
                        }
                        self.timers.abandon(serial);
                        std::panic::resume_unwind(panic);
                    }
                }
                Step::ReadImage(from, rect, id) => {
                    used::READBACKS.require();
                    done = read::image(device, resources, from, rect, id)
                }
                Step::ReadBuffer(from, offset, id) => {
                    used::READBACKS.require();
                    read::buffer(device, resources, from, offset, id)
                }
                Step::Present(surface, image, _) => {
                    let serials = [serial, self.fences.completed()];
                    done = windows.present(device, resources, surface, image, serials)
                }
                Step::Begin(ref name) => {
                    if NATIVE {
                        device.api.extensions.push_marker(&printable(name));
                    }
                    if submission.timed {
                        used::TIMERS.require();
                        self.timers.begin(device, resources, serial);
                    }
                    is_marked = true;
                }
                Step::End => {
                    end_marker(&device.api, &self.timers, submission);
                    is_marked = false;
                }
            }
            if let Err(error) = done {
                device.api.keep_failure(error)?;
            }
        }
        Ok(())
    }

    /// Ends a submission that has been executed, and returns its serial.
    pub fn finish(
        &mut self,
        api: &Api,
        resources: &mut Resources,
        submission: &Submission,
    ) -> Result<u64> {
        let serial = self.fences.next_serial();
        self.fences.push(api)?;
        self.staging.clear();
        if let Some((_, read)) = submission.queries {
            used::QUERIES.require();
            self.queries.submitted(serial, read);
        }
        api.collect_errors_if_cheap();
        if used::READBACKS.get()
            && let Some(error) = api.failure()
        {
            let reads = submission.steps.iter().filter_map(|step| match *step {
                Step::ReadImage(.., id) | Step::ReadBuffer(.., id) => Some(id),
                _ => None,
            });
            for id in reads.chain(submission.queries.map(|(_, id)| id)) {
                resources.reads[id].outcome = Some(Err(error.clone()));
            }
        }
        Ok(serial)
    }

    pub fn completed(&mut self, device: &mut Device, resources: &mut Resources) -> Result<u64> {
        let before = self.fences.completed();
        if NATIVE && self.fences.is_idle() {
            return device.api.check_alive().map(|()| before);
        }
        device.make_current()?;
        let (api, mut next) = (&device.api, before + 1);
        while self.fences.next_is_signalled(api)
            // A browser may learn of a query's result after the fence that follows it.
            && (NATIVE || !used::TIMERS.get() || self.timers.ready(api, next))
            && (!used::QUERIES.get() || self.queries.collect(api, &mut resources.reads, next, false))
        {
            self.fences.retire(api);
            next += 1;
        }
        if self.fences.completed() != before {
            api.check_reset()?;
        }
        Ok(self.fences.completed())
    }

    pub fn wait(&mut self, api: &Api, resources: &mut Resources, serial: u64) -> Result<()> {
        while NATIVE && self.fences.completed() < serial && !self.fences.is_idle() {
            self.fences.wait_for_next(api)?;
            self.queries.collect(api, &mut resources.reads, self.fences.completed() + 1, true);
            self.fences.retire(api);
        }
        Ok(())
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.staging.trim(trim);
        self.batches.trim(device, trim);
        if used::QUERIES.get() {
            self.queries.trim(device, trim);
        }
        if used::TIMERS.get() {
            self.timers.trim(device, trim);
        }
        if trim == Trim::All {
            (self.targets, self.chains) = Default::default();
        }
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.batches.trim(device, Trim::All);
        if used::QUERIES.get() {
            self.queries.destroy_all(device);
        }
        if used::TIMERS.get() {
            self.timers.destroy_all(device);
        }
        while !self.fences.is_idle() {
            self.fences.retire(&device.api);
        }
    }
}

/// Whether the render step before these has others joined to it.
#[inline]
fn starts_chain(submission: &Submission, next: &std::slice::Iter<'_, Step>) -> bool {
    NATIVE && !submission.inputs.is_empty() && next.as_slice().first().is_some_and(chain::is_joined)
}

/// Shaders' stores are ordered against neither earlier reads nor later ones.
#[inline]
fn fence_off_stores(api: &Api, resources: &mut Resources, stores: bool) {
    if stores && api.features.es31() {
        resources.buffers.storage_writes += 1;
        // SAFETY: the context is current and has this call.
        unsafe { api.gl.memory_barrier(glow::ALL_BARRIER_BITS) }
    }
}

/// Between two dispatches, only the ways in which the second reaches memory have to wait.
fn await_stores(api: &Api, resources: &Resources, dispatch: &[Command]) {
    let bit = |place: &Place| match place.role {
        Role::UniformBlock => glow::UNIFORM_BARRIER_BIT,
        Role::Sampled | Role::Loaded => glow::TEXTURE_FETCH_BARRIER_BIT,
        Role::StorageTexture { .. } => glow::SHADER_IMAGE_ACCESS_BARRIER_BIT,
        Role::StorageBlock | Role::Sampler | Role::Count => 0,
    };
    let bits =
        dispatch.iter().fold(glow::SHADER_STORAGE_BARRIER_BIT, |bits, command| match *command {
            Command::Pipeline(id) => resources.pipelines[id]
                .program
                .places
                .iter()
                .flatten()
                .fold(bits, |bits, it| bits | bit(it)),
            Command::DispatchIndirect(..) => bits | glow::COMMAND_BARRIER_BIT,
            _ => bits,
        });
    // SAFETY: the context is current, and has this call since it dispatches.
    unsafe { api.gl.memory_barrier(bits) }
}

#[inline]
fn end_marker(api: &Api, timers: &Timers, submission: &Submission) {
    if submission.timed {
        used::TIMERS.require();
        timers.end(api);
    }
    api.extensions.pop_marker();
}

/// Takes the next steps too, for as long as they go on where this upload ends.
fn join_uploads(to: &Upload, mut staged: Staged, steps: &mut std::slice::Iter<'_, Step>) -> Staged {
    while let Upload::Buffer(buffer, offset) = *to
        && let [Step::Upload(next, more), ..] = steps.as_slice()
        && *next == Upload::Buffer(buffer, offset + staged.length)
        && (more.chunk, more.offset) == (staged.chunk, staged.offset + staged.length)
    {
        staged.length += more.length;
        steps.next();
    }
    staged
}
