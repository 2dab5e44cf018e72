//! Physical passes: what they load when they open and leave behind when they close.

use super::contents::{Cell, Held};
use super::planner::Planner;
use super::*;
use crate::{Result, ensure};

/// The last run of the schedule, while passes may still join it.
pub(super) struct Open {
    writes_stencil: bool,
}

impl Planner<'_> {
    pub(super) fn plan_pass(&mut self, pass: &Pass) -> Result<()> {
        if self.open.is_some() {
            self.split = merge::obstacle(self.recording, self.schedule, pass)
                .or((!self.optimize).then_some(Split::NotOptimized));
            if self.split.is_some() {
                self.close_run()?;
            }
        }
        self.join_run(pass).map_err(|error| error.within("pass", &pass.name))
    }

    fn join_run(&mut self, pass: &Pass) -> Result<()> {
        let attachments = part_of(&self.recording.attachments, &pass.attachments);
        for access in part_of(&self.recording.accesses, &pass.accesses) {
            self.sample(access)?;
        }
        // Depth has mipmaps only where it resolves into colour.
        let may_have_mipmaps =
            |drawn: &&Attachment| drawn.plane == Plane::Color || drawn.resolve.is_some();
        for attachment in attachments.iter().filter(may_have_mipmaps) {
            self.before_write(attachment.result(), attachment.mipmaps)?;
            if let Some(texture) = attachment.texture {
                self.before_use(texture)?;
            }
        }
        if self.open.is_none() {
            self.open_run(pass, attachments)?;
        } else {
            let first = self.schedule.slots.len() - attachments.len();
            for (slot, later) in self.schedule.slots[first..].iter_mut().zip(attachments) {
                slot.attachment = Attachment { clear: slot.attachment.clear, ..later.clone() };
            }
        }
        self.open.get_or_insert(Open { writes_stencil: false }).writes_stencil |=
            pass.writes_stencil;
        self.schedule.members.push(self.op);
        let last = self.schedule.runs.len() - 1;
        self.schedule.runs[last].members.end += 1;
        Ok(())
    }

    fn open_run(&mut self, pass: &Pass, attachments: &[Attachment]) -> Result<()> {
        let first_slot = self.schedule.slots.len() as u32;
        for attachment in attachments {
            let start = match attachment.clear {
                Some(value) => Start::Clear(value),
                None => self.load(attachment, pass.orientation.row_order)?,
            };
            self.schedule.slots.push(Slot {
                attachment: attachment.clone(),
                start,
                needed_by: None,
            });
        }
        let first_member = self.schedule.members.len() as u32;
        self.schedule.runs.push(Run {
            members: first_member..first_member,
            slots: first_slot..self.schedule.slots.len() as u32,
            split: self.split.take().filter(|_| first_member > 0),
        });
        Ok(())
    }

    fn load(&mut self, attachment: &Attachment, row_order: RowOrder) -> Result<Start> {
        let Attachment { plane, part, texture, .. } = *attachment;
        if plane == Plane::Color {
            self.refuse_transient(part.image, "drawn into without a clear")?;
        }
        let current = texture.is_none_or(|texture| self.are_current(part, texture, plane));
        let (source, start) = if current && self.keep(part, plane, Use::Load)? {
            (part, Start::Load)
        } else if let Some(texture) = texture
            && self.keep(texture, plane, Use::Load)?
        {
            self.refuse_transient(part.image, "loaded from its texture")?;
            (texture, Start::LoadTexture)
        } else {
            return Ok(Start::Blank);
        };
        let drawn = self.contents.cell(source, plane).row_order.unwrap_or(row_order);
        ensure!(
            drawn == row_order,
            RowOrder,
            "\"{}\" was drawn {drawn:?} and this target loads it {row_order:?}; clear it, copy it, \
             or give both targets one origin",
            self.contents[source.image].name
        );
        Ok(start)
    }

    pub(super) fn close_run(&mut self) -> Result<()> {
        let Some(Open { writes_stencil }) = self.open.take() else { return Ok(()) };
        let index = self.schedule.runs.len() - 1;
        self.schedule.steps.push(Planned::Run(index as u32));
        let last = self.recording.pass(self.schedule.members[self.schedule.members.len() - 1]);
        for slot in self.schedule.runs[index].slots.clone() {
            self.leave(slot, last.orientation.row_order, writes_stencil)
                .map_err(|error| error.within("pass", &last.name))?;
        }
        Ok(())
    }

    /// Notes what one attachment and its resolve texture hold after the run.
    fn leave(&mut self, index: u32, row_order: RowOrder, writes_stencil: bool) -> Result<()> {
        let Slot { ref attachment, start, .. } = self.schedule.slots[index as usize];
        let Attachment { plane, part, texture, resolve, store, mipmaps, .. } = *attachment;
        if store {
            self.refuse_transient(part.image, "stored")?;
        }
        if resolve.is_some() && plane != Plane::Color {
            self.refuse_transient(part.image, "resolved")?;
        }
        // Stencil that nothing has touched need never be stored or loaded: it starts as 0 anyway.
        let untouched = plane == Plane::Stencil && start == Start::Blank && !writes_stencil;
        let picture = if untouched { Held::Nothing } else { Held::Picture };
        let discarded = Held::Discarded { frame: self.contents.frame, slot: index };
        let held = if store || untouched { picture } else { discarded };
        let row_order = Some(row_order);
        if let Some(resolve) = resolve {
            let to_color = self.contents[resolve.image].plane() == Plane::Color;
            self.contents.write(
                resolve,
                if to_color { Plane::Color } else { plane },
                picture,
                row_order,
            );
        }
        match texture {
            Some(texture) => {
                let stamp = self.contents.cell(texture, plane).stamp;
                self.contents.set(part, plane, Cell { held, row_order, stamp });
            }
            None => _ = self.contents.write(part, plane, held, row_order),
        }
        if mipmaps { self.mipmaps_fall_due(resolve.unwrap_or(part)) } else { Ok(()) }
    }
}
