//! One physical pass, with what must come just before and after it.
//!
//! A multiview pass is one render step where the driver draws several views at once, and else a
//! step for each view, over the same commands. The steps of a chain follow each other directly, so
//! all that any of them needs is done before the first.

use super::lowering::Lowering;
use super::subresource::Subresource;
use super::{spans, transfer};
use arrayvec::ArrayVec;
use smol_str::SmolStr;
use std::ops::Range;
use upright_core::command::ClearColor;
use upright_core::plan::{Effects, Pass, Plane, Run, Slot, Start, part_of};
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Render, Step, TileInput};
use upright_core::{Capability, Format, MAX_COLOR_BUFFERS, Result, push_with, used};

/// Resolves that a shader does after the pass, from and to.
type ShaderResolves = ArrayVec<(Subresource, Subresource), { MAX_COLOR_BUFFERS + 1 }>;

/// Lowers the first of these runs, with any that are joined to it.
pub(super) fn run(cx: &mut Lowering<'_>, runs: &[Run]) -> Result<()> {
    let (recording, schedule, run) = (cx.recording, cx.schedule, &runs[0]);
    if !run.inputs.is_empty() {
        return Ok(());
    }
    let runs = &runs[..1 + runs[1..].iter().take_while(|run| !run.inputs.is_empty()).count()];
    let last = &runs[runs.len() - 1];
    cx.begin(|_| {
        let members = part_of(&schedule.members, &(run.members.start..last.members.end));
        SmolStr::from(
            members.iter().map(|op| &*recording.pass(*op).name).collect::<Vec<_>>().join(" + "),
        )
    });
    let slots = part_of(&schedule.slots, &(run.slots.start..last.slots.end));
    if Capability::TileReads.is_possible() && runs.len() > 1 {
        chain(cx, runs, slots)?;
    } else {
        let (first, commands) = prepare(cx, run)?;
        if first.views > 1 {
            multiview(cx, first, slots, &commands)?;
        } else {
            load_textures(cx, slots)?;
            render(cx, first, slots, &commands, 0..1)?;
        }
    }
    if cx.gpu.switches.poisons() {
        let is_last = |(index, slot): &(usize, &Slot)| {
            !slots[index + 1..]
                .iter()
                .any(|it| it.starts_on_tile && it.attachment.part == slot.attachment.part)
        };
        slots
            .iter()
            .enumerate()
            .filter(is_last)
            .for_each(|(_, slot)| poison_if_discarded(cx, slot));
    }
    cx.end();
    Ok(())
}

#[cold]
fn chain(cx: &mut Lowering<'_>, runs: &[Run], slots: &[Slot]) -> Result<()> {
    let schedule = cx.schedule;
    // Each image gets the memory that its most demanding use needs, before any step names it.
    for slot in slots.iter().filter(|slot| outlasts(slot)) {
        cx.subresource(slot.attachment.part)?;
    }
    for slot in slots {
        let resolve = slot.attachment.resolve.map(|part| (part, slot.resolves_on_tile));
        for (part, dies) in resolve.into_iter().chain([(slot.attachment.part, slot.dies_on_tile)]) {
            if dies {
                cx.resources.images.keep_on_tile(cx.gpu, part.image)?;
            }
            cx.image(part.image, false)?;
        }
    }
    let prepared = runs.iter().map(|run| prepare(cx, run)).collect::<Result<ArrayVec<_, 8>>>()?;
    load_textures(cx, part_of(&schedule.slots, &runs[0].slots))?;
    for (run, (pass, mut commands)) in runs.iter().zip(prepared) {
        let first = cx.submission.inputs.len() as u32;
        for input in part_of(&schedule.inputs, &run.inputs) {
            let source = cx.subresource(input.part)?.at;
            cx.submission.inputs.push(TileInput { slot: input.slot, source });
        }
        commands.inputs = first..cx.submission.inputs.len() as u32;
        render(cx, pass, part_of(&schedule.slots, &run.slots), &commands, 0..1)?;
    }
    cx.counters.joined_passes += runs.len() as u32 - 1;
    Ok(())
}

/// Counts a run, finishes its commands, and returns them with its first pass.
#[inline(always)]
fn prepare<'a>(cx: &mut Lowering<'a>, run: &Run) -> Result<(&'a Pass, Commands)> {
    let (recording, schedule) = (cx.recording, cx.schedule);
    let passes = part_of(&schedule.members, &run.members).iter().map(|op| recording.pass(*op));
    let first = recording.pass(schedule.members[run.members.start as usize]);
    let (mut effects, mut end) = (Effects::empty(), 0);
    let first_span = cx.submission.spans.len() as u32;
    for pass in passes.clone() {
        if !pass.commands.is_empty() {
            cx.submission.spans.push(pass.commands.clone());
        }
        (effects, end) = (effects | pass.effects, pass.commands.end);
        cx.counters.passes += 1;
        cx.counters.draws += u64::from(pass.draws);
    }
    cx.counters.physical_passes += 1;
    let commands =
        Commands { spans: first_span..cx.submission.spans.len() as u32, effects, inputs: 0..0 };
    spans::bind(cx, passes.map(|pass| &pass.commands))?;
    spans::clamp(cx, &(first.commands.start..end))?;

    Ok((first, commands))
}

/// What a physical pass runs.
struct Commands {
    spans: Range<u32>,
    effects: Effects,
    inputs: Range<u32>,
}

#[inline(always)]
fn load_textures(cx: &mut Lowering<'_>, slots: &[Slot]) -> Result<()> {
    for slot in slots.iter().filter(|slot| slot.start == Start::LoadTexture) {
        transfer::load_from_texture(cx, &slot.attachment, slots)?;
    }
    Ok(())
}

#[cold]
fn multiview(
    cx: &mut Lowering<'_>,
    pass: &Pass,
    slots: &[Slot],
    commands: &Commands,
) -> Result<()> {
    used::MULTIVIEW.require();
    let views = slots.chunks(slots.len() / usize::from(pass.views));
    // The views share their images, so if one needs real memory, all get that before any is drawn.
    for slot in slots.iter().filter(|slot| outlasts(slot)) {
        cx.image(slot.attachment.part.image, true)?;
    }
    views.clone().try_for_each(|view| load_textures(cx, view))?;
    if !cx.gpu.caps().native.multiview {
        return (0..)
            .zip(views)
            .try_for_each(|(index, view)| render(cx, pass, view, commands, index..index + 1));
    }
    // One step loads and stores all views alike, so those that start blank are cleared beforehand.
    let mut joint: ArrayVec<Slot, { MAX_COLOR_BUFFERS + 2 }> =
        views.clone().flatten().take(slots.len() / views.len()).cloned().collect();
    for (index, joint) in joint.iter_mut().enumerate() {
        let layers = views.clone().map(|view| &view[index]);
        joint.needed_by = layers.clone().find_map(|slot| slot.needed_by);
        if layers.clone().any(|slot| matches!(slot.start, Start::Load | Start::LoadTexture)) {
            joint.start = Start::Load;
            for blank in layers.filter(|slot| slot.start == Start::Blank) {
                let (target, plane) =
                    (cx.subresource(blank.attachment.part)?, blank.attachment.plane);
                let depth = if plane == Plane::Depth { Load::Clear(1.0) } else { Load::Keep };
                let stencil = if plane == Plane::Stencil { Load::Clear(0) } else { Load::Keep };
                cx.clear(target, blank_color(cx, blank), depth, stencil);
            }
        }
    }
    render(cx, pass, &joint, commands, 0..pass.views.into())
}

/// `slots` are those of the first of these views.
fn render(
    cx: &mut Lowering<'_>,
    pass: &Pass,
    slots: &[Slot],
    commands: &Commands,
    views: Range<u32>,
) -> Result<()> {
    let (mut colors, mut later) = (ArrayVec::<_, MAX_COLOR_BUFFERS>::new(), ShaderResolves::new());
    let mut depth = None;
    for (index, slot) in slots.iter().enumerate() {
        if slot.attachment.plane != Plane::Color {
            depth = Some(depth_attachment(cx, pass, slot, slots.get(index + 1), &mut later)?);
            break;
        }
        colors.push(color_attachment(cx, slot, pass.reinterpreted >> index & 1 != 0, &mut later)?);
    }
    let (submission, layers) = (&mut *cx.submission, views.len() as u16);
    let first_color = submission.colors.len() as u32;
    submission.colors.extend_from_slice(&colors);
    push_with(&mut submission.steps, || {
        Step::Render(Render {
            size: pass.size,
            flipped: pass.orientation.flipped,
            colors: first_color..submission.colors.len() as u32,
            depth,
            spans: commands.spans.clone(),
            has_lists: commands.effects.contains(Effects::LISTS),
            has_queries: commands.effects.contains(Effects::QUERIES),
            writes_storage: commands.effects.contains(Effects::WRITES_STORAGE),
            views,
            inputs: commands.inputs.clone(),
        })
    });
    for (from, to) in &mut later {
        for _ in 0..layers {
            transfer::resolve_by_shader(cx, *from, *to, false, pass.depth_mode)?;
            (from.at.layer, to.at.layer) = (from.at.layer + 1, to.at.layer + 1);
        }
    }
    Ok(())
}

#[inline]
fn stores(cx: &Lowering<'_>, slot: &Slot) -> bool {
    slot.is_stored() && !cx.gpu.switches.drops_stores()
}

fn blank_color(cx: &Lowering<'_>, slot: &Slot) -> [f64; 4] {
    [0.0, 0.0, 0.0, f64::from(cx.format_of(slot.attachment.part.image) == Format::Rgb8)]
}

#[inline]
fn color_attachment(
    cx: &mut Lowering<'_>,
    slot: &Slot,
    reinterpreted: bool,
    later: &mut ShaderResolves,
) -> Result<ColorAttachment> {
    let (part, resolve) = (slot.attachment.part, slot.attachment.resolve);
    let by_shader =
        resolve.is_some() && transfer::resolves_color_by_shader(cx, cx.format_of(part.image));
    let mut target = cx.attachment(part, outlasts(slot) || by_shader)?;
    if reinterpreted {
        target = target.reinterpreted();
    }
    let mut native = None;
    if let Some(resolve) = resolve {
        let to = cx.subresource(resolve)?.seen_by(&target);
        cx.counters.resolves += 1;
        if by_shader { later.push((target, to)) } else { native = Some(to.at) }
    }
    Ok(ColorAttachment {
        target: target.at,
        load: load(
            slot,
            || blank_color(cx, slot),
            |channels| ClearColor::new(target.format.scalar(), channels),
        ),
        store: stores(cx, slot) || by_shader,
        resolve: native,
        store_resolve: !slot.resolves_on_tile,
    })
}

#[inline(never)]
fn depth_attachment(
    cx: &mut Lowering<'_>,
    pass: &Pass,
    depth: &Slot,
    stencil: Option<&Slot>,
    later: &mut ShaderResolves,
) -> Result<DepthAttachment> {
    let resolve = depth.attachment.resolve.map(|part| cx.subresource(part)).transpose()?;
    let (native, by_shader) = resolve.map_or((None, false), |to| {
        transfer::depth_resolve_means(cx, to.format, pass.depth_mode, stencil.is_some())
    });
    let outlast = outlasts(depth) || stencil.is_some_and(outlasts) || by_shader;
    let target = cx.attachment(depth.attachment.part, outlast)?;
    later.extend(resolve.filter(|_| by_shader).map(|to| (target, to)));
    cx.counters.resolves += u32::from(resolve.is_some());
    // With hidden samples, shaders see the texture, which is not attached.
    let sampled =
        pass.effects.contains(Effects::SAMPLES_DEPTH) && depth.attachment.texture.is_none();
    Ok(DepthAttachment {
        target: target.at,
        depth_load: load(depth, || [1.0; 4], |value| value[0] as f32),
        depth_store: stores(cx, depth) || by_shader || sampled,
        stencil_load: stencil
            .map_or(Load::DontCare, |slot| load(slot, || [0.0; 4], |value| value[0] as u8)),
        stencil_store: stencil.is_some_and(|slot| stores(cx, slot)),
        resolve: resolve.map(|to| to.at).zip(native),
        sampled,
    })
}

#[cold]
fn poison_if_discarded(cx: &mut Lowering<'_>, slot: &Slot) {
    let (part, plane) = (slot.attachment.part, slot.attachment.plane);
    if let Some(memory) = cx.resources.images.allocated(part.image)
        && !memory.is_memoryless()
        && !stores(cx, slot)
    {
        let target = Subresource::new(memory.id, &memory.desc, part.level, part.layer);
        cx.poison(target, [plane == Plane::Depth, plane == Plane::Stencil]);
    }
}

/// Whether an attachment holds something before its physical pass or after it.
fn outlasts(slot: &Slot) -> bool {
    slot.is_stored()
        || matches!(slot.start, Start::Load | Start::LoadTexture) && !slot.starts_on_tile
}

fn load<T>(
    slot: &Slot,
    blank: impl FnOnce() -> [f64; 4],
    convert: impl FnOnce([f64; 4]) -> T,
) -> Load<T> {
    match slot.start {
        Start::Load | Start::LoadTexture => Load::Keep,
        Start::Covered => Load::DontCare,
        Start::Clear(value) => Load::Clear(convert(value)),
        Start::Blank => Load::Clear(convert(blank())),
    }
}
