//! The walk over a recording, and everything in it but render passes.

use super::contents::{Cell, Held};
use super::*;
use crate::step::Region;
use crate::{Result, bail, ensure};

/// Plans a recording into `schedule`, and notes its effects in `contents`. Whether it succeeds or
/// not, the caller then commits them or rolls them back.
///
/// Without `optimize`, no pass is merged or dropped and mipmaps are never put off.
pub fn plan(
    recording: &Recording,
    contents: &mut Contents,
    schedule: &mut Schedule,
    optimize: bool,
) -> Result<()> {
    schedule.dropped.clear();
    schedule.last_uses.clear();
    if optimize && recording.has_locals {
        cull::drop_unread(recording, contents, &mut schedule.dropped);
    }
    if schedule.dropped.contains(&true) {
        // A mistake is refused whether or not anything reads its result.
        walk(recording, contents, schedule, optimize, false)?;
        contents.roll_back();
    }
    walk(recording, contents, schedule, optimize, true)?;
    if recording.has_locals {
        lifetimes::find_last_uses(recording, contents, schedule);
    }
    Ok(())
}

fn walk(
    recording: &Recording,
    contents: &mut Contents,
    schedule: &mut Schedule,
    optimize: bool,
    drops: bool,
) -> Result<()> {
    schedule.steps.clear();
    schedule.runs.clear();
    schedule.slots.clear();
    schedule.members.clear();
    schedule.layers.clear();
    contents.frame += 1;
    let mut planner =
        Planner { recording, contents, schedule, optimize, op: 0, open: None, split: None };
    let early = recording.ops.iter().take_while(|op| op.outlives_failure()).count();
    for op in &recording.ops[..early] {
        planner.plan_op(op)?;
        planner.op += 1;
    }
    planner.schedule.early_steps = planner.schedule.steps.len();
    for op in &recording.ops[early..] {
        if !drops || planner.schedule.dropped.get(planner.op as usize) != Some(&true) {
            planner.plan_op(op)?;
        }
        planner.op += 1;
    }
    planner.close_run()?;
    planner.build_remaining_mipmaps()
}

pub(super) struct Planner<'a> {
    pub recording: &'a Recording,
    pub contents: &'a mut Contents,
    pub schedule: &'a mut Schedule,
    pub optimize: bool,
    /// The index of the op in hand.
    pub op: u32,
    /// The run that later passes may still join. Its step is pushed when it closes, so what its
    /// members need done first lands before it.
    pub open: Option<run::Open>,
    /// What closed the last run.
    pub split: Option<Split>,
}

impl Planner<'_> {
    fn plan_op(&mut self, op: &Op) -> Result<()> {
        if let Some(split) = separates(op) {
            self.close_run()?;
            self.split.get_or_insert(split);
        }
        let step = match op {
            Op::Pass(pass) => return self.plan_pass(pass),
            Op::Dispatch(dispatch) => {
                self.plan_dispatch(dispatch)
                    .map_err(|error| error.within("pass", &dispatch.name))?;
                Planned::Op(self.op)
            }
            Op::Transfer(transfer) => return self.plan_transfer(transfer),
            Op::WriteBuffer(..) | Op::ReadBuffer(..) => Planned::Op(self.op),
            Op::WriteImage(image, region, _) => {
                self.plan_upload(*image, region)?;
                Planned::Op(self.op)
            }
            Op::Mipmaps(image) => {
                let layers = self.contents[*image].desc.layers() as u16;
                let due = &mut self.contents.image_mut(*image).mipmaps_due;
                due.clear();
                due.extend(0..layers);
                return self.build_mipmaps(*image);
            }
            Op::Settle(image) => return self.settle(*image),
            Op::ReadImage(part, ..) => {
                let cell = self.read(*part, Use::Read)?;
                Planned::Read(self.op, cell.row_order.unwrap_or(RowOrder::TopFirst))
            }
            Op::Present(image, _) => {
                self.read(Part { image: *image, level: 0, layer: 0 }, Use::Present)?;
                Planned::Op(self.op)
            }
            Op::Discard(image) => {
                let part = Part { image: *image, level: 0, layer: 0 };
                let held = Held::Discarded { frame: 0, slot: 0 };
                self.contents.write(part, self.contents[*image].plane(), held, None);
                if self.contents[*image].desc.format.has_stencil() {
                    self.contents.write(part, Plane::Stencil, held, None);
                }
                return Ok(());
            }
            Op::Separate(_) => return Ok(()),
        };
        self.schedule.steps.push(step);
        Ok(())
    }

    fn plan_dispatch(&mut self, dispatch: &Dispatch) -> Result<()> {
        for access in part_of(&self.recording.accesses, &dispatch.accesses) {
            if !access.writes {
                self.sample(access)?;
                continue;
            }
            for part in access.parts() {
                self.before_write(part, false)?;
                let row_order = self.keep_or_zero(part)?.row_order;
                self.contents.write(part, Plane::Color, Held::Picture, row_order);
            }
        }
        Ok(())
    }

    fn plan_upload(&mut self, image: ImageKey, region: &Region) -> Result<()> {
        for part in self.contents[image].parts_in(image, region) {
            self.before_write(part, false)?;
            if !self.contents[image].is_filled_by(region) {
                self.keep_or_zero(part)?;
            }
        }
        self.contents.upload(image, region);
        Ok(())
    }

    fn plan_transfer(&mut self, transfer: &Transfer) -> Result<()> {
        let Transfer { kind, mut from, texture, to, .. } = *transfer;
        if let Some(texture) = texture
            && !self.are_current(from, texture, Plane::Depth)
        {
            from = texture;
        }
        let (from_plane, to_plane) =
            (self.contents[from.image].plane(), self.contents[to.image].plane());
        let hidden = kind == TransferKind::ResolveHidden;
        if hidden && self.contents[from.image].role != Role::Transient {
            self.before_use(to)?;
            let unwritten =
                matches!(self.contents.cell(from, from_plane).held, Held::Nothing | Held::Zeros);
            if unwritten || !self.are_current(from, to, from_plane) {
                return Ok(());
            }
        }
        self.refuse_transient(to.image, "copied into")?;
        self.read(from, if kind == TransferKind::Copy { Use::Copy } else { Use::Resolve })?;
        self.before_write(to, transfer.mipmaps)?;
        let row_order = Some(transfer.row_order);
        let mut stencil = false;
        if hidden && self.contents[to.image].desc.format.has_stencil() {
            stencil = self.keep(from, Plane::Stencil, Use::Resolve)?;
            let held = if stencil { Held::Picture } else { Held::Nothing };
            let stamp = self.contents.write(to, Plane::Stencil, held, row_order);
            self.restamp(from, Plane::Stencil, stamp);
        }
        let stamp = self.contents.write(to, to_plane, Held::Picture, row_order);
        if hidden {
            self.restamp(from, from_plane, stamp);
        }
        self.schedule.steps.push(Planned::Transfer(self.op, from, stencil));
        if transfer.mipmaps { self.mipmaps_fall_due(to) } else { Ok(()) }
    }

    /// Whether nothing has written a texture since its hidden samples were drawn.
    #[inline]
    pub fn are_current(&self, samples: Part, texture: Part, plane: Plane) -> bool {
        self.contents.cell(samples, plane).stamp == self.contents.cell(texture, plane).stamp
    }

    fn restamp(&mut self, part: Part, plane: Plane, stamp: u64) {
        let cell = self.contents.cell(part, plane);
        self.contents.set(part, plane, Cell { stamp, ..cell });
    }

    fn settle(&mut self, image: ImageKey) -> Result<()> {
        let desc = self.contents[image].desc;
        let (levels, layers) = (0..desc.levels as u16, 0..desc.layers() as u16);
        for part in (Access { image, levels, layers, writes: false }).parts() {
            self.keep_or_zero(part)?;
        }
        Ok(())
    }

    /// Whether a part holds a picture, having its last writer in this frame store it if need be.
    pub fn keep(&mut self, part: Part, plane: Plane, how: Use) -> Result<bool> {
        match self.contents.cell(part, plane).held {
            Held::Picture => Ok(true),
            Held::Discarded { frame, slot } if frame == self.contents.frame => {
                self.refuse_transient(part.image, "needed after its physical pass")?;
                self.schedule.slots[slot as usize]
                    .needed_by
                    .get_or_insert(Need { op: self.op, how });
                Ok(true)
            }
            _ => Ok(false),
        }
    }

    pub fn refuse_transient(&self, image: ImageKey, done: &str) -> Result<()> {
        let Image { role, name, .. } = &self.contents[image];
        ensure!(
            *role != Role::Transient,
            Transient,
            "\"{name}\" is transient, so it cannot be {done}; keep it within one physical pass \
             that clears it, or build the target without the transient option"
        );
        Ok(())
    }

    /// Before a write of some texels: the others keep their picture, or else become zero.
    fn keep_or_zero(&mut self, part: Part) -> Result<Cell> {
        let plane = self.contents[part.image].plane();
        let mut cell = self.contents.cell(part, plane);
        if cell.held != Held::Zeros && !self.keep(part, plane, Use::Load)? {
            cell = Cell { held: Held::Zeros, row_order: None, ..cell };
            self.contents.set(part, plane, cell);
            self.schedule.steps.push(Planned::Zero(part));
        }
        Ok(cell)
    }

    fn read(&mut self, part: Part, how: Use) -> Result<Cell> {
        self.refuse_transient(part.image, how.participle())?;
        self.before_use(part)?;
        let plane = self.contents[part.image].plane();
        let cell = self.contents.cell(part, plane);
        if matches!(cell.held, Held::Discarded { .. }) && !self.keep(part, plane, how)? {
            bail!(
                Discarded,
                "level {} of \"{}\" cannot be {}: an earlier frame, standalone render or present \
                 discarded it; use it in the frame that draws it, or, unless it is a back buffer, \
                 have that pass store it",
                part.level,
                self.contents[part.image].name,
                how.participle()
            );
        }
        self.keep_or_zero(part)
    }

    pub fn sample(&mut self, access: &Access) -> Result<()> {
        if access.levels.end > 1 {
            self.build_mipmaps(access.image)?;
        }
        if !self.contents.is_settled(access.image) {
            for part in access.parts() {
                self.read(part, Use::Sample)?;
            }
        }
        Ok(())
    }

    /// Builds the mipmaps that were put off, if this is one of them.
    #[inline]
    pub fn before_use(&mut self, part: Part) -> Result<()> {
        if part.level > 0 { self.build_mipmaps(part.image) } else { Ok(()) }
    }

    /// Builds the mipmaps that were put off, if this write would change what they come to.
    #[inline]
    pub fn before_write(&mut self, part: Part, rebuilds_mipmaps: bool) -> Result<()> {
        if !rebuilds_mipmaps && self.contents[part.image].mipmaps_due.contains(&part.layer) {
            self.build_mipmaps(part.image)?;
        }
        Ok(())
    }

    pub fn mipmaps_fall_due(&mut self, part: Part) -> Result<()> {
        let due = &mut self.contents.image_mut(part.image).mipmaps_due;
        if !due.contains(&part.layer) {
            due.push(part.layer);
        }
        if self.optimize { Ok(()) } else { self.build_mipmaps(part.image) }
    }

    fn build_mipmaps(&mut self, image: ImageKey) -> Result<()> {
        if self.contents[image].mipmaps_due.is_empty() {
            return Ok(());
        }
        let first = self.schedule.layers.len();
        self.schedule.layers.append(&mut self.contents.image_mut(image).mipmaps_due);
        let layers = first..self.schedule.layers.len();
        for index in layers.clone() {
            let top = Part { image, level: 0, layer: self.schedule.layers[index] };
            // An upload's mipmaps must not fail, so a discarded top level counts as zero.
            self.keep(top, Plane::Color, Use::Mipmaps)?;
            let row_order = self.keep_or_zero(top)?.row_order;
            for level in 1..self.contents[image].desc.levels as u16 {
                self.contents.write(Part { level, ..top }, Plane::Color, Held::Picture, row_order);
            }
        }
        self.schedule.steps.push(Planned::Mipmaps(image, layers.start as u32..layers.end as u32));
        Ok(())
    }

    /// At the frame's end. Nothing can read a frame-local image after it.
    fn build_remaining_mipmaps(&mut self) -> Result<()> {
        let recording = self.recording;
        let drawn =
            recording.attachments.iter().filter(|drawn| drawn.mipmaps).map(Attachment::result);
        let copied = recording.ops.iter().filter_map(|op| match op {
            Op::Transfer(transfer) if transfer.mipmaps => Some(transfer.to),
            _ => None,
        });
        for Part { image, .. } in drawn.chain(copied) {
            if self.contents[image].local {
                self.contents.image_mut(image).mipmaps_due.clear();
            }
            self.build_mipmaps(image)?;
        }
        Ok(())
    }
}

/// Why an op keeps the passes around it apart, if it does.
fn separates(op: &Op) -> Option<Split> {
    Some(match op {
        Op::Pass(_) | Op::Settle(_) => return None,
        Op::Dispatch(_) | Op::Present(..) | Op::Discard(_) => Split::Pass,
        Op::Transfer(Transfer { kind: TransferKind::Copy, .. }) => Split::Copy,
        Op::Transfer(_) => Split::Resolve,
        Op::WriteBuffer(..) | Op::WriteImage(..) | Op::Mipmaps(_) => Split::Upload,
        Op::ReadImage(..) | Op::ReadBuffer(..) => Split::Readback,
        Op::Separate(split) => *split,
    })
}
