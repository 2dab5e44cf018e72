//! Physical passes: what they load when they open and leave behind when they close.

use super::contents::{Cell, Held};
use super::merge;
use super::planner::Planner;
use super::recording::*;
use super::schedule::{Planned, Run, Slot, Start, Use};
use crate::{Result, RowOrder, ensure, push_with};

pub(super) fn plan_pass(planner: &mut Planner<'_>, pass: &Pass) -> Result<()> {
    if planner.open.is_some() {
        planner.split = merge::obstacle(planner.recording, planner.schedule, pass)
            .or((!planner.optimize).then_some(Split::NotOptimized));
        if planner.split.is_some() {
            close(planner)?;
        }
    }
    join_run(planner, pass).map_err(|error| error.within("pass", &pass.name))
}

fn join_run(planner: &mut Planner<'_>, pass: &Pass) -> Result<()> {
    let attachments = part_of(&planner.recording.attachments, &pass.attachments);
    for access in part_of(&planner.recording.accesses, &pass.accesses) {
        planner.access(access)?;
    }
    // Depth has mipmaps only where it resolves into colour.
    let may_have_mipmaps =
        |drawn: &&Attachment| drawn.plane == Plane::Color || drawn.resolve.is_some();
    for attachment in attachments.iter().filter(may_have_mipmaps) {
        planner.before_write(attachment.result(), attachment.mipmaps)?;
        if let Some(texture) = attachment.texture {
            planner.before_use(texture)?;
        }
    }
    if planner.open.is_none() {
        open_run(planner, pass, attachments)?;
    } else {
        let first = planner.schedule.slots.len() - attachments.len();
        for (slot, later) in planner.schedule.slots[first..].iter_mut().zip(attachments) {
            slot.attachment = Attachment { clear: slot.attachment.clear, ..later.clone() };
        }
    }
    *planner.open.get_or_insert_default() |= pass.effects;
    planner.schedule.members.push(planner.op);
    let last = planner.schedule.runs.len() - 1;
    planner.schedule.runs[last].members.end += 1;
    Ok(())
}

fn open_run(planner: &mut Planner<'_>, pass: &Pass, attachments: &[Attachment]) -> Result<()> {
    let first_slot = planner.schedule.slots.len() as u32;
    for (index, attachment) in attachments.iter().enumerate() {
        // Each view has the same colours. A draw leaves the alpha of `Rgb8` alone.
        let covered = pass.covered != 0
            && planner.optimize
            && attachment.plane == Plane::Color
            && pass.covered >> (index % (attachments.len() / usize::from(pass.views))) & 1 != 0
            && planner.contents[attachment.part.image].desc.format != crate::Format::Rgb8;

        let start = match attachment.clear {
            Some(value) => Start::Clear(value),
            None => load(planner, attachment, pass.orientation.row_order, covered)?,
        };
        let start = if covered { Start::Covered } else { start };
        if pass.effects.contains(Effects::SAMPLES_DEPTH) && attachment.plane == Plane::Depth {
            ensure!(
                matches!(start, Start::Load | Start::LoadTexture),
                Feedback,
                "it samples its depth texture \"{}\" and also clears it, as it was asked to or \
                 because nothing has drawn that depth; draw or clear depth in an earlier pass",
                planner.contents[attachment.texture.unwrap_or(attachment.part).image].name
            );
        }
        push_with(&mut planner.schedule.slots, || Slot {
            attachment: attachment.clone(),
            start,
            needed_by: None,
            last_needed: 0,
            starts_on_tile: false,
            ends_on_tile: false,
            dies_on_tile: false,
            resolves_on_tile: false,
        });
    }
    let first_member = planner.schedule.members.len() as u32;
    planner.schedule.runs.push(Run {
        members: first_member..first_member,
        slots: first_slot..planner.schedule.slots.len() as u32,
        split: planner.split.take().filter(|_| first_member > 0),
        inputs: 0..0,
    });
    Ok(())
}

/// What is `covered` is refused for the same reasons as any other, but has nothing stored for it.
fn load(
    planner: &mut Planner<'_>,
    attachment: &Attachment,
    row_order: RowOrder,
    covered: bool,
) -> Result<Start> {
    let Attachment { plane, part, texture, .. } = *attachment;
    if plane == Plane::Color {
        planner.refuse_transient(part.image, "drawn into without a clear")?;
    }
    let current = texture.is_none_or(|texture| planner.are_current(part, texture, plane));
    let keep = |planner: &mut Planner<'_>, part| {
        if covered {
            Ok(planner.has_picture(part, plane))
        } else {
            planner.keep(part, plane, Use::Load)
        }
    };
    let (source, start) = if current && keep(planner, part)? {
        (part, Start::Load)
    } else if let Some(texture) = texture
            // Discarded stencil is gone, with samples or without.
            && !(current && plane == Plane::Stencil)
            && keep(planner, texture)?
    {
        planner.refuse_transient(part.image, "loaded from its texture")?;
        (texture, Start::LoadTexture)
    } else {
        return Ok(Start::Blank);
    };
    let drawn = planner.contents.cell(source, plane).row_order.unwrap_or(row_order);
    ensure!(
        drawn == row_order,
        RowOrder,
        "\"{}\" was drawn {drawn:?} and this target loads it {row_order:?}; clear it, copy it, \
             or give both targets one origin",
        planner.contents[source.image].name
    );
    Ok(start)
}

pub(super) fn close(planner: &mut Planner<'_>) -> Result<()> {
    let Some(effects) = planner.open.take() else { return Ok(()) };
    let writes_stencil = effects.contains(Effects::WRITES_STENCIL);
    let index = planner.schedule.runs.len() - 1;
    planner.schedule.steps.push(Planned::Run(index as u32));
    let last = planner.recording.pass(planner.schedule.members[planner.schedule.members.len() - 1]);
    for slot in planner.schedule.runs[index].slots.clone() {
        leave(planner, slot, last.orientation.row_order, writes_stencil)
            .map_err(|error| error.within("pass", &last.name))?;
    }
    Ok(())
}

/// Notes what one attachment and its resolve texture hold after the run.
fn leave(
    planner: &mut Planner<'_>,
    index: u32,
    row_order: RowOrder,
    writes_stencil: bool,
) -> Result<()> {
    let Slot { ref attachment, start, .. } = planner.schedule.slots[index as usize];
    let Attachment { plane, part, texture, resolve, store, mipmaps, .. } = *attachment;
    if store {
        planner.refuse_transient(part.image, "stored")?;
    }
    if resolve.is_some() && plane != Plane::Color {
        planner.refuse_transient(part.image, "resolved")?;
    }
    // Stencil that nothing has touched need never be stored or loaded: it starts as 0 anyway.
    let untouched = plane == Plane::Stencil && start == Start::Blank && !writes_stencil;
    let picture = if untouched { Held::Nothing } else { Held::Picture };
    let discarded = Held::Discarded { frame: planner.contents.frame, slot: index };
    let held = if store || untouched { picture } else { discarded };
    let row_order = Some(row_order);
    if let Some(resolve) = resolve {
        let to_color = planner.contents[resolve.image].plane() == Plane::Color;
        planner.contents.write(
            resolve,
            if to_color { Plane::Color } else { plane },
            // Resolved stencil lasts as long as its samples do, and no longer.
            if plane == Plane::Stencil { held } else { picture },
            row_order,
        );
    }
    match texture {
        Some(texture) => {
            let stamp = planner.contents.cell(texture, plane).stamp;
            planner.contents.set(part, plane, Cell { held, row_order, stamp });
        }
        None => _ = planner.contents.write(part, plane, held, row_order),
    }
    if mipmaps { planner.mipmaps_fall_due(resolve.unwrap_or(part)) } else { Ok(()) }
}
