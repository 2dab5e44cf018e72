//! Records a render pass: its settings and target become what the planner is asked for.

use super::encoder::{Encoder, Shape, Span};
use super::jobs;
use super::recorder::Recorder;
use super::ticket::Ticket;
use super::transfer;
use crate::handle::target::{Aspects, Attached, Purpose, RenderTarget};
use smol_str::SmolStr;
use std::ops::Range;
use std::rc::Rc;
use upright_core::command::Command;
use upright_core::plan::{Access, Attachment, Effects, Op, Pass, Plane, Role, part_of};
use upright_core::{Capability, Error, MAX_COLOR_BUFFERS, Result, ensure, push_with, used};

/// What a pass does with one attachment.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ops {
    pub clear: Option<[f64; 4]>,
    /// `None` for the default.
    pub store: Option<bool>,
    pub resolve: bool,
    pub mipmaps: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct PassOps {
    pub colors: [Ops; MAX_COLOR_BUFFERS],
    pub depth: Ops,
    pub stencil: Ops,
}

impl PassOps {
    pub const DEFAULT: Self = {
        let ops = Ops { clear: None, store: None, resolve: true, mipmaps: true };
        Self { colors: [ops; MAX_COLOR_BUFFERS], depth: ops, stencil: ops }
    };
}

/// Records a pass's attachments; `None` if its target is a back buffer that is not visible.
#[inline]
pub(crate) fn begin(
    recorder: &mut Recorder,
    target: &RenderTarget,
    ops: &PassOps,
) -> Result<Option<Shape>> {
    target.check_usable(recorder.gpu.shared.id)?;
    if !target.is_visible() {
        return Ok(None);
    }
    recorder.commands.check_room_for_op()?;
    let (size, first) = (target.size(), recorder.commands.recording.attachments.len());
    for (color, ops) in target.0.colors.iter().zip(&ops.colors) {
        attach(recorder, target, size, color, Plane::Color, ops)?;
    }
    if let Some(depth) = &target.0.depth {
        attach_depth(recorder, target, size, depth, ops)?;
    }
    let attachments = &mut recorder.commands.recording.attachments;
    if target.0.kind.views > 1 {
        add_views(attachments, first, target.0.kind.views);
    }
    Ok(Some(Shape {
        signature: Some(target.0.signature),
        size,
        orientation: target.0.kind.orientation,
        attachments: first as u32..attachments.len() as u32,
    }))
}

/// Repeats the attachments from `first` on, a layer further for each view.
fn add_views(attachments: &mut Vec<Attachment>, first: usize, views: u16) {
    used::MULTIVIEW.require();
    let per_view = attachments.len() - first;
    for index in first..first + per_view * usize::from(views - 1) {
        let mut next = attachments[index].clone();
        next.texture
            .iter_mut()
            .chain(&mut next.resolve)
            .chain([&mut next.part])
            .for_each(|part| part.layer += 1);
        attachments.push(next);
    }
}

#[inline(never)]
fn attach_depth(
    recorder: &mut Recorder,
    target: &RenderTarget,
    size: [u32; 2],
    depth: &Attached,
    ops: &PassOps,
) -> Result<()> {
    let stencil = target.stencil().then_some((Plane::Stencil, &ops.stencil));
    for (plane, ops) in [(Plane::Depth, &ops.depth)].into_iter().chain(stencil) {
        attach(recorder, target, size, depth, plane, ops)?;
    }
    Ok(())
}

#[inline(always)]
fn attach(
    recorder: &mut Recorder,
    target: &RenderTarget,
    size: [u32; 2],
    attached: &Attached,
    plane: Plane,
    ops: &Ops,
) -> Result<()> {
    let part_of = |texture| recorder.part(target, texture, size);
    let part = recorder.part(target, attached.drawn(), size)?;
    let is_hidden = attached.hidden.is_some();
    let texture = attached.buffer.as_ref().filter(|_| is_hidden).map(part_of).transpose()?;
    let explicit =
        attached.resolve.as_ref().filter(|_| plane != Plane::Stencil).map(part_of).transpose()?;
    let resolve = explicit.or(texture.filter(|_| target.auto_resolve())).filter(|_| ops.resolve);
    // A host may read or write its image at any time, so that is never discarded.
    let store = attached.drawn().inner.role == Role::Foreign
        || ops.store.unwrap_or(match plane {
            Plane::Color => resolve.is_none(),
            Plane::Depth => !is_hidden || (texture.is_some() && resolve.is_none()),
            Plane::Stencil => false,
        });
    let mipmaps = ops.mipmaps
        && plane != Plane::Stencil
        && recorder.rebuilds_mipmaps(target, resolve.unwrap_or(part));
    push_with(&mut recorder.commands.recording.attachments, || Attachment {
        plane,
        part,
        texture,
        resolve,
        clear: ops.clear,
        store,
        mipmaps,
    });
    Ok(())
}

/// Records the pass itself, after its draws.
#[inline]
pub(crate) fn end(
    encoder: &mut Encoder<'_>,
    target: &RenderTarget,
    name: &SmolStr,
    blame: &dyn Fn(Error) -> Error,
) -> Result<()> {
    encoder.forget_names();
    let Span { commands, accesses, draws, effects } = encoder.finish()?;
    let (recorder, Shape { size, orientation, attachments, .. }) =
        (&mut *encoder.recorder, &encoder.shape);
    recorder.resources.pipelines.end_pass(blame);
    jobs::catch_up(recorder)?;
    let resolves_later = effects.contains(Effects::SAMPLES_DEPTH)
        && make_depth_read_only(recorder, attachments, effects)?;
    if Capability::FragmentStorageWrites.is_possible() && effects.contains(Effects::WRITES_STORAGE)
    {
        check_storage_feedback(recorder, &accesses, false)?;
    }
    if target.0.purpose == Purpose::BackBuffer {
        recorder.commands.note_back_buffer_drawn(target.id());
    }
    let covered = recorder.resources.pipelines.covered_by(&recorder.commands.stream, &commands);
    push_with(&mut recorder.commands.recording.ops, || {
        Op::Pass(Pass {
            name: name.clone(),
            target: target.id().0,
            size: *size,
            orientation: *orientation,
            depth_mode: target.depth_mode(),
            views: target.0.kind.views,
            reinterpreted: target.0.reinterpreted,
            covered,
            attachments: attachments.clone(),
            accesses,
            commands,
            draws,
            effects,
        })
    });
    if resolves_later { transfer::resolve(recorder, target, Aspects::DEPTH) } else { Ok(()) }
}

/// A pass that samples its depth texture leaves that as it is, so it resolves nothing into it.
/// Tells whether it changes stencil samples, which must then be resolved after it.
fn make_depth_read_only(
    recorder: &mut Recorder,
    attachments: &Range<u32>,
    effects: Effects,
) -> Result<bool> {
    used::DEPTH_TEXTURES.require();
    let mut resolves_later = false;
    let attachments = &mut recorder.commands.recording.attachments[attachments.start as usize..];
    for attachment in attachments.iter_mut().filter(|attachment| attachment.plane != Plane::Color) {
        ensure!(
            !effects.contains(Effects::WRITES_DEPTH),
            Feedback,
            "it samples its depth texture \"{}\", and one of its draws writes or clears depth; use \
             Depth::test throughout, or write depth in another pass",
            recorder.resources.images.contents[attachment.texture.unwrap_or(attachment.part).image]
                .name
        );
        let is_put_off = attachment.resolve.take_if(|_| attachment.texture.is_some()).is_some();
        let is_written = effects.contains(Effects::WRITES_STENCIL) || attachment.clear.is_some();
        resolves_later |= is_put_off && is_written && attachment.plane == Plane::Stencil;
    }
    Ok(resolves_later)
}

/// Nothing orders the draws of a pass, or the invocations of a dispatch, so what they write as a
/// storage texture must not be reached otherwise. The draws of a pass may each bind it for storage.
pub(super) fn check_storage_feedback(
    recorder: &Recorder,
    accesses: &Range<u32>,
    is_dispatch: bool,
) -> Result<()> {
    let accesses = part_of(&recorder.commands.recording.accesses, accesses);

    for (index, written) in accesses.iter().enumerate().filter(|(_, access)| access.writes) {
        if accesses[..index].contains(written) {
            continue;
        }
        let overlaps = |other: &Access| {
            let meet = |a: &Range<u16>, b: &Range<u16>| a.start < b.end && b.start < a.end;
            other.image == written.image
                && meet(&other.levels, &written.levels)
                && meet(&other.layers, &written.layers)
        };
        let mut others = accesses[..index].iter().chain(&accesses[index + 1..]);
        ensure!(
            !others.any(|other| (is_dispatch || !other.writes) && overlaps(other)),
            Feedback,
            "level {} of texture \"{}\" is written, and bound a second time; bind it once",
            written.levels.start,
            recorder.resources.images.contents[written.image].name
        );
    }
    Ok(())
}

/// Starts an occlusion query, and returns its index.
pub(crate) fn begin_query(encoder: &mut Encoder<'_>, ticket: &Rc<Ticket>) -> Result<u32> {
    let Recorder { commands, resources, .. } = &mut *encoder.recorder;
    let views = encoder.shape.signature.map_or(1, |id| resources.pipelines.signature(id).views);
    let first = commands.queries.last().map_or(0, |(_, indices)| indices.end);
    let (end, most) = (first + u32::from(views), crate::limits::QUERIES_PER_FRAME);
    ensure!(end <= most, Limit, "a frame holds at most {most} occlusion queries; split it");
    commands.queries.push((ticket.clone(), first..end));
    encoder.effects |= Effects::QUERIES;
    encoder.push(Command::BeginQuery(first));
    Ok(first)
}

pub(crate) fn end_query(encoder: &mut Encoder<'_>, index: u32) {
    encoder.push(Command::EndQuery(index));
}
