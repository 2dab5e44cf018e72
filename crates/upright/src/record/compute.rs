//! The calls that users make inside a compute pass.

use super::recorder::Recorder;
use crate::{Bindings, Buffer, ComputePipeline, Resource};
use bytemuck::NoUninit;
use smol_str::SmolStr;
use upright_core::command::Command;
use upright_core::plan::{Dispatch, Op, part_of};
use upright_core::{Result, ensure};

/// Records dispatches; see [`Frame::compute`](crate::Frame::compute). What is set stays set, and
/// the first misuse fails the frame.
pub struct Compute<'a> {
    recorder: Recorder<'a>,
    name: SmolStr,
}

impl<'a> Compute<'a> {
    pub(super) fn new(mut recorder: Recorder<'a>, name: SmolStr) -> Self {
        recorder.careful = true;
        Self { recorder, name }
    }

    pub(super) fn finish(self) -> Result<()> {
        self.recorder.error.map_or(Ok(()), Err)
    }

    /// Sets the pipeline.
    pub fn pipeline(&mut self, pipeline: &ComputePipeline) {
        self.recorder.set_pipeline(&pipeline.0);
    }

    /// Sets all the resources of a group.
    pub fn bind(&mut self, bindings: &Bindings) {
        self.recorder.bind(bindings);
    }

    /// Sets one resource of a group. A storage texture is bound by one level, 0 by default.
    pub fn set<'r>(&mut self, group: u32, binding: u32, resource: impl Into<Resource<'r>>) {
        let set = self.recorder.set(group, binding, &resource.into());
        self.recorder.attempt(set);
    }

    /// Sets the per-dispatch uniforms; see [`Draw::uniforms`](crate::Draw::uniforms).
    pub fn uniforms<T: NoUninit>(&mut self, value: &T) {
        self.recorder.attempt(crate::number::refuse_f64::<T>());
        self.recorder.set_uniforms(bytemuck::bytes_of(value));
    }

    /// Runs so many workgroups.
    pub fn dispatch(&mut self, x: u32, y: u32, z: u32) {
        let most = self.recorder.state.caps.limits.workgroups;
        self.run(|recorder| {
            ensure!(
                x.max(y).max(z) <= most,
                Limit,
                "{x}x{y}x{z} workgroups are over this device's {most} per axis"
            );
            let any = x.min(y).min(z) > 0;
            if any {
                recorder.push(Command::Dispatch([x, y, z]));
            }
            Ok(any)
        });
    }

    /// Runs the workgroups that three `u32` in a buffer count, or none if they pass the limit.
    pub fn dispatch_indirect(&mut self, arguments: &Buffer, offset: u32) {
        let most = self.recorder.state.caps.limits.workgroups;
        self.run(|recorder| {
            recorder
                .push_indirect(Command::DispatchIndirect, arguments, offset, 3, most)
                .map(|()| true)
        });
    }

    /// `push` adds the dispatch, and tells whether there is one.
    fn run(&mut self, push: impl FnOnce(&mut Recorder<'a>) -> Result<bool>) {
        if self.recorder.prepare() {
            let ran = push(&mut self.recorder).and_then(|any| self.end_dispatch(any));
            self.recorder.attempt(ran);
        }
    }

    fn end_dispatch(&mut self, any: bool) -> Result<()> {
        let recorded = self.recorder.end_span()?;
        self.recorder.forget_pipeline_state();
        let state = &mut *self.recorder.state;
        let accesses = part_of(&state.recording.accesses, &recorded.accesses);
        for (index, written) in accesses.iter().enumerate().filter(|(_, access)| access.writes) {
            let mut others = accesses[..index].iter().chain(&accesses[index + 1..]);
            ensure!(
                !others.any(|other| written.parts().any(|part| other.covers(part))),
                Feedback,
                "level {} of texture \"{}\" is written, and bound a second time; bind it once",
                written.levels.start,
                state.contents[written.image].name
            );
        }
        let dispatch = Dispatch {
            name: self.name.clone(),
            accesses: recorded.accesses,
            commands: recorded.commands,
        };
        state.push_op(if any {
            Op::Dispatch(dispatch)
        } else {
            Op::Separate(upright_core::plan::Split::Pass)
        })
    }
}

impl std::fmt::Debug for Compute<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Compute").field(&self.name).finish()
    }
}
