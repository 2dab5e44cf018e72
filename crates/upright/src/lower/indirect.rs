//! Indirect arguments are on the GPU, where no check of ours sees them, so a shader clamps them.

use super::Lowering;
use crate::builtin::{Builtin, File, Writes};
use crate::record::IndirectCall;
use std::ops::Range;
use upright_core::backend::{Entry, Object};
use upright_core::command::Command;
use upright_core::step::Step;
use upright_core::{BufferUsage, Result};

/// The room that each call's arguments get.
const WORDS: u32 = 5;

impl Lowering<'_> {
    pub(super) fn reserve_indirect_arguments(&mut self) -> Result<()> {
        let state = &mut *self.state;
        let needed = state.frame.indirect.len() as u32 * WORDS * 4;
        if needed > state.clamped_arguments.map_or(0, |(_, size)| size) {
            let size = needed.next_power_of_two();
            let buffer = state.buffer_ids.allocate();
            state.driver.create_buffer(
                buffer,
                size,
                BufferUsage::STORAGE | BufferUsage::INDIRECT,
                &[],
                "indirect arguments",
            )?;
            state.has_new_objects = true;
            state.dying.extend(
                state.clamped_arguments.replace((buffer, size)).map(|(old, _)| Object::Buffer(old)),
            );
        }
        Ok(())
    }

    /// Clamps the arguments of a span's indirect calls, and points the calls at the result.
    #[inline]
    pub(super) fn clamp_indirect_arguments(&mut self, span: &Range<u32>) -> Result<()> {
        while let Some(&call) =
            self.state.frame.indirect.get(self.indirect).filter(|call| call.command < span.end)
        {
            if call.command >= span.start {
                self.clamp(call, self.indirect as u32 * WORDS)?;
            }
            self.indirect += 1;
        }
        Ok(())
    }

    fn clamp(&mut self, call: IndirectCall, destination: u32) -> Result<()> {
        let (clamped, size) = self.state.clamped_arguments.expect("reserved for every call");
        let start = call.offset - call.offset % self.state.caps.limits.binding_alignment.max(16);
        let sources = [
            Entry::Buffer(call.buffer, start, call.offset - start + call.words * 4),
            Entry::Buffer(clamped, 0, size),
        ];
        // Dispatches, draws and indexed draws have 3, 4 and 5 words, and are 0, 1 and 2 there.
        let job = [
            call.words - 3,
            (call.offset - start) / 4,
            destination,
            call.most,
            call.most_instances,
        ];
        let first = self.state.submission.stream.position();
        self.call_builtin(
            Builtin::new(File::Indirect, "clamp_arguments", Writes::Color),
            0,
            &sources,
            &job,
            Command::Dispatch([1; 3]),
        )?;
        self.push(Step::Compute(first..self.state.submission.stream.position()));
        if let Command::DrawIndirect(buffer, offset, _)
        | Command::DrawIndexedIndirect(buffer, offset, _)
        | Command::DispatchIndirect(buffer, offset) =
            &mut self.state.submission.stream.commands[call.command as usize]
        {
            (*buffer, *offset) = (clamped, destination * 4);
        }
        Ok(())
    }
}
