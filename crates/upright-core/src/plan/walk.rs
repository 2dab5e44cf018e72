//! The walk over a recording, and every op in it but render passes.

use super::contents::{Contents, Held, Role};
use super::planner::Planner;
use super::recording::*;
use super::schedule::{Planned, Schedule, Start, Use};
use super::{chains, cull, lifetimes, run};
use crate::step::Region;
use crate::{Format, Result, RowOrder, used};

/// What the planner may do.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Without it, no pass is merged, joined or dropped, every load is made, and mipmaps are never
    /// put off.
    pub optimize: bool,
    /// Whether the device has `TileReads`.
    pub joins: bool,
    /// Whether sRGB samples are resolved by a shader, after their pass.
    pub resolves_srgb_apart: bool,
}

/// Plans a recording into `schedule`, and notes its effects in `contents`. Whether it succeeds or
/// not, the caller then commits them or rolls them back.
pub fn plan(
    recording: &Recording,
    contents: &mut Contents,
    schedule: &mut Schedule,
    Options { optimize, joins, resolves_srgb_apart }: Options,
) -> Result<()> {
    schedule.dropped.clear();
    schedule.inputs.clear();
    schedule.last_uses.clear();
    let has_locals = used::LOCALS.get() && recording.has_locals;
    if optimize && has_locals {
        cull::drop_unread(recording, contents, &mut schedule.dropped);
    }
    if has_locals && schedule.dropped.contains(&true) {
        // A mistake is refused whether or not anything reads its result.
        walk(recording, contents, schedule, optimize, false)?;
        contents.roll_back();
    }
    walk(recording, contents, schedule, optimize, true)?;
    if has_locals {
        lifetimes::find_last_uses(recording, contents, schedule);
    }
    if optimize && joins && recording.accesses.iter().any(|access| access.own_pixel.is_some()) {
        chains::join(recording, contents, schedule, resolves_srgb_apart);
    }
    Ok(())
}

/// Whether a planned frame only draws and resolves into an image, from nothing, before it shows it.
pub fn is_only_drawn(recording: &Recording, schedule: &Schedule, image: ImageKey) -> bool {
    let mut is_used = recording.accesses.iter().any(|access| access.image == image);
    for op in recording.ops.iter().filter(|op| !matches!(op, Op::Pass(_))) {
        lifetimes::each_image(recording, op, &mut |key| is_used |= key == image);
    }
    let is_image = |part: Option<Part>| part.is_some_and(|part| part.image == image);
    let mut writers = schedule.slots.iter().filter(|slot| slot.attachment.result().image == image);
    !is_used
        && writers
            .next()
            .is_some_and(|first| first.start != Start::Load || first.attachment.resolve.is_some())
        && !schedule
            .slots
            .iter()
            .any(|slot| slot.start == Start::LoadTexture && is_image(slot.attachment.texture))
        && !schedule
            .steps
            .iter()
            .any(|step| matches!(step, Planned::Zero(part) if part.image == image))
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
        plan_op(&mut planner, op)?;
        planner.op += 1;
    }
    planner.schedule.early_steps = planner.schedule.steps.len();
    for op in &recording.ops[early..] {
        if !drops || planner.schedule.dropped.get(planner.op as usize) != Some(&true) {
            plan_op(&mut planner, op)?;
        }
        planner.op += 1;
    }
    run::close(&mut planner)?;
    if used::MIPMAPS.get() { build_remaining_mipmaps(&mut planner) } else { Ok(()) }
}

fn plan_op(planner: &mut Planner<'_>, op: &Op) -> Result<()> {
    let is_setup = || planner.recording.ops[..planner.op as usize].last() == Some(&Op::Setup);
    if let Some(split) = separates(op).filter(|split| *split != Split::Upload || !is_setup()) {
        run::close(planner)?;
        planner.split.get_or_insert(split);
    }
    let step = match op {
        Op::Pass(pass) => return run::plan_pass(planner, pass),
        Op::Dispatch(dispatch) => {
            part_of(&planner.recording.accesses, &dispatch.accesses)
                .iter()
                .try_for_each(|access| planner.access(access))
                .map_err(|error| error.within("pass", &dispatch.name))?;
            Planned::Op(planner.op)
        }
        Op::Transfer(transfer) => return plan_transfer(planner, transfer),
        Op::WriteBuffer(..) | Op::ReadBuffer(..) | Op::ClearBuffer(..) => Planned::Op(planner.op),
        Op::CopyRegion(from, to) => {
            used::COPIES.require();
            if let Place::Image(image, region) = from {
                for part in planner.contents[*image].parts_in(*image, region) {
                    planner.read(part, Use::Copy)?;
                }
            }
            if let Place::Image(image, region) = to {
                plan_upload(planner, *image, region)?;
            }
            Planned::Op(planner.op)
        }
        Op::WriteImage(image, region, _) => {
            used::TEXTURES.require();
            plan_upload(planner, *image, region)?;
            Planned::Op(planner.op)
        }
        Op::Mipmaps(image) => {
            used::MIPMAPS.require();
            let layers = planner.contents[*image].desc.layers() as u16;
            let due = &mut planner.contents.image_mut(*image).mipmaps_due;
            due.clear();
            due.extend(0..layers);
            return planner.build_mipmaps(*image);
        }
        Op::Initialize(image) => return planner.initialize(*image),
        Op::ReadImage(part, ..) => {
            let cell = planner.read(*part, Use::Read)?;
            Planned::Read(planner.op, cell.row_order.unwrap_or(RowOrder::TopFirst))
        }
        Op::Present(image, _) => {
            planner.read(Part { image: *image, level: 0, layer: 0 }, Use::Present)?;
            Planned::Op(planner.op)
        }
        Op::Discard(image) => {
            let part = Part { image: *image, level: 0, layer: 0 };
            let held = Held::Discarded { frame: 0, slot: 0 };
            planner.contents.write(part, planner.contents[*image].plane(), held, None);
            if planner.contents[*image].desc.format.has_stencil() {
                planner.contents.write(part, Plane::Stencil, held, None);
            }
            return Ok(());
        }
        Op::Separate(_) | Op::Setup => return Ok(()),
    };
    planner.schedule.steps.push(step);
    Ok(())
}

fn plan_upload(planner: &mut Planner<'_>, image: ImageKey, region: &Region) -> Result<()> {
    for part in planner.contents[image].parts_in(image, region) {
        planner.before_write(part, false)?;
        if !planner.contents[image].is_filled_by(region) {
            planner.keep_or_zero(part)?;
        }
    }
    planner.contents.upload(image, region);
    Ok(())
}

fn plan_transfer(planner: &mut Planner<'_>, transfer: &Transfer) -> Result<()> {
    if !used::DEPTH_TEXTURES.get() {
        used::COPIES.require();
    }
    let Transfer { kind, mut from, texture, to, .. } = *transfer;
    let format = |part: Part| planner.contents[part.image].desc.format;
    if format(to) == Format::R8 && format(from).has_stencil() {
        // Stencil that nothing has touched is 0, as the unwritten copy is.
        if planner.keep(from, Plane::Stencil, Use::Copy)? {
            planner.contents.write(to, Plane::Color, Held::Picture, Some(transfer.row_order));
            planner.schedule.steps.push(Planned::Transfer(planner.op, from, true));
        }
        return Ok(());
    }
    if let Some(texture) = texture
        && !planner.are_current(from, texture, Plane::Depth)
    {
        from = texture;
    }
    let (from_plane, to_plane) =
        (planner.contents[from.image].plane(), planner.contents[to.image].plane());
    let hidden = kind == TransferKind::ResolveHidden;
    if hidden && planner.contents[from.image].role != Role::Transient {
        planner.before_use(to)?;
        let unwritten =
            matches!(planner.contents.cell(from, from_plane).held, Held::Nothing | Held::Zeros);
        if unwritten || !planner.are_current(from, to, from_plane) {
            return Ok(());
        }
    }
    planner.refuse_transient(to.image, "copied into")?;
    planner.read(from, if kind == TransferKind::Copy { Use::Copy } else { Use::Resolve })?;
    planner.before_write(to, transfer.mipmaps)?;
    let row_order = Some(transfer.row_order);
    let mut stencil = false;
    if hidden && planner.contents[to.image].desc.format.has_stencil() {
        stencil = planner.keep(from, Plane::Stencil, Use::Resolve)?;
        // Resolved stencil lasts as long as its samples do, and no longer.
        let held =
            if stencil { planner.contents.cell(from, Plane::Stencil).held } else { Held::Nothing };
        let stamp = planner.contents.write(to, Plane::Stencil, held, row_order);
        planner.restamp(from, Plane::Stencil, stamp);
    }
    let stamp = planner.contents.write(to, to_plane, Held::Picture, row_order);
    if hidden {
        planner.restamp(from, from_plane, stamp);
    }
    planner.schedule.steps.push(Planned::Transfer(planner.op, from, stencil));
    if transfer.mipmaps { planner.mipmaps_fall_due(to) } else { Ok(()) }
}

/// At the frame's end. Nothing can read a frame-local image after it.
fn build_remaining_mipmaps(planner: &mut Planner<'_>) -> Result<()> {
    let recording = planner.recording;
    let drawn = recording.attachments.iter().filter(|drawn| drawn.mipmaps).map(Attachment::result);
    let copied = recording.ops.iter().filter_map(|op| match op {
        Op::Transfer(transfer) if transfer.mipmaps => Some(transfer.to),
        _ => None,
    });
    for Part { image, .. } in drawn.chain(copied) {
        if planner.contents[image].local {
            planner.contents.image_mut(image).mipmaps_due.clear();
        }
        planner.build_mipmaps(image)?;
    }
    Ok(())
}

/// Why an op keeps the passes around it apart, if it does.
fn separates(op: &Op) -> Option<Split> {
    Some(match op {
        Op::Pass(_) | Op::Initialize(_) | Op::Setup => return None,
        Op::Dispatch(_) | Op::Present(..) | Op::Discard(_) => Split::Pass,
        Op::Transfer(Transfer { kind: TransferKind::Copy, .. })
        | Op::CopyRegion(..)
        | Op::ClearBuffer(..) => Split::Copy,
        Op::Transfer(_) => Split::Resolve,
        Op::WriteBuffer(..) | Op::WriteImage(..) | Op::Mipmaps(_) => Split::Upload,
        Op::ReadImage(..) | Op::ReadBuffer(..) => Split::Readback,
        Op::Separate(split) => *split,
    })
}
