//! Draws, checked against what is bound.

use super::{Recorder, STATE, UNIFORMS, too_many_draws};
use crate::Buffer;
use crate::record::IndirectCall;
use std::ops::Range;
use upright_core::backend::{BufferId, GroupId};
use upright_core::command::Command;
use upright_core::{BufferUsage, Error, Result, ensure, error};

impl Recorder<'_> {
    #[inline(always)]
    pub fn draw(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        if self.dirty != 0 && !self.prepare_item() {
            return self.draw_in_parts(elements, instances, indexed);
        }
        let is_item = self.fresh.uniforms
            && instances == 1
            && self.is_drawable(&elements, 1, indexed)
            && self.draws_left > 0;
        if !is_item {
            return self.draw_in_parts(elements, instances, indexed);
        }
        self.draws_left -= 1;
        let (bind, group) = (std::mem::take(&mut self.fresh).bind, self.fresh_group);
        let (first, count) = (elements.start, elements.end - elements.start);
        self.push(Command::Item { bind, group, uniforms: self.uniforms_at, indexed, first, count });
    }

    /// Emits changed state, and tells whether that leaves nothing dirty that matters.
    #[inline(always)]
    fn prepare_item(&mut self) -> bool {
        (self.dirty & STATE == 0 || self.prepare_state())
            && self.dirty & (self.needs | UNIFORMS) == 0
    }

    #[inline(always)]
    pub fn shortcut(&self, group: usize) -> Option<GroupId> {
        let shortcut = self.state.groups.shortcuts.get(self.groups[group] as usize)?;
        (shortcut.key == self.keys[group]).then_some(shortcut.group)
    }

    /// Whether there is something to draw, and what is bound holds it.
    #[inline(always)]
    fn is_drawable(&self, elements: &Range<u32>, instances: u32, indexed: bool) -> bool {
        let most = if indexed { self.most_indices } else { self.most_vertices };
        elements.start < elements.end
            && elements.end <= most
            && instances.wrapping_sub(1) < self.most_instances
    }

    #[inline(never)]
    fn draw_in_parts(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        if !self.prepare() {
            return;
        }
        let (first, count) = (elements.start, elements.end.wrapping_sub(elements.start));
        if !self.is_drawable(&elements, instances, indexed) {
            return self.refuse_draw(elements, instances, indexed);
        }
        if let Err(error) = self.count_draws(1) {
            return self.fail(error);
        }
        self.recorded.draws += 1;
        self.push(if indexed {
            Command::DrawIndexed { first, count, instances, first_instance: 0, base_vertex: 0 }
        } else {
            Command::Draw { first, count, instances, first_instance: 0 }
        });
    }

    #[inline]
    pub fn count_draws(&mut self, draws: u32) -> Result<()> {
        self.draws_left = self.draws_left.checked_sub(draws).ok_or_else(too_many_draws)?;
        self.draws_left_but_items -= draws;
        Ok(())
    }

    /// Nothing to draw is no error.
    #[cold]
    fn refuse_draw(&mut self, elements: Range<u32>, instances: u32, indexed: bool) {
        let (what, most) =
            if indexed { ("indices", self.most_indices) } else { ("vertices", self.most_vertices) };
        if indexed && self.indices.is_none() {
            self.fail(no_index_buffer());
        } else if elements.start > elements.end || elements.end > most {
            self.fail(error!(
                OutOfRange,
                "{what} {elements:?} are drawn, and what is bound has 0..{most}"
            ));
        } else if instances > self.most_instances {
            self.fail(error!(
                OutOfRange,
                "{instances} instances are drawn, and what is bound has {}", self.most_instances
            ));
        } else {
            // State was emitted for it, so it counts against the limit.
            let counted = self.count_draws(1);
            self.attempt(counted);
        }
    }

    pub fn draw_indirect(&mut self, buffer: &Buffer, offset: u32, indexed: bool) -> Result<()> {
        if !self.prepare() {
            return Ok(());
        }
        if indexed && self.indices.is_none() {
            return Err(no_index_buffer());
        }
        self.count_draws(1)?;
        self.recorded.draws += 1;
        match indexed {
            true => self.push_indirect(
                |buffer, offset| Command::DrawIndexedIndirect(buffer, offset, 1),
                buffer,
                offset,
                5,
                self.most_indices,
            ),
            false => self.push_indirect(
                |buffer, offset| Command::DrawIndirect(buffer, offset, 1),
                buffer,
                offset,
                4,
                self.most_vertices,
            ),
        }
    }

    pub fn push_indirect(
        &mut self,
        command: fn(BufferId, u32) -> Command,
        buffer: &Buffer,
        offset: u32,
        words: u32,
        most: u32,
    ) -> Result<()> {
        buffer.check_usage(self.device, BufferUsage::INDIRECT)?;
        buffer.check_range(offset, (words * 4).into())?;
        ensure!(
            offset.is_multiple_of(4),
            OutOfRange,
            "indirect arguments start at a multiple of 4, not at {offset}"
        );
        let position = self.state.submission.stream.position();
        self.state.frame.indirect.push(IndirectCall {
            command: position,
            buffer: buffer.id,
            offset,
            words,
            most,
            most_instances: self.most_instances,
        });
        self.push(command(buffer.id, offset));
        Ok(())
    }
}

fn no_index_buffer() -> Error {
    error!(MissingBinding, "no index buffer is bound; call index_buffer(..)")
}
