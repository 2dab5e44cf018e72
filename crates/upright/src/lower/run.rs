//! One physical pass, with what must come just before and after it.

use super::{Lowering, Surface};
use arrayvec::ArrayVec;
use smol_str::SmolStr;
use upright_core::command::ClearColor;
use upright_core::plan::{Plane, Run, Slot, Start, part_of};
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Render, Step};
use upright_core::{DepthResolveMode, Format, MAX_COLOR_BUFFERS, Result};

/// Resolves that a shader does after the pass.
type Later = ArrayVec<(Surface, Surface), { MAX_COLOR_BUFFERS + 1 }>;

impl Lowering<'_> {
    pub(super) fn run(&mut self, run: &Run) -> Result<()> {
        let (recording, schedule) = (self.recording, self.schedule);
        let passes = part_of(&schedule.members, &run.members).iter().map(|op| recording.pass(*op));
        let (first, slots) = (
            recording.pass(schedule.members[run.members.start as usize]),
            part_of(&schedule.slots, &run.slots),
        );
        self.begin(|_| {
            SmolStr::from(passes.clone().map(|pass| &*pass.name).collect::<Vec<_>>().join(" + "))
        });
        for pass in passes.clone() {
            self.finish_commands(&pass.commands)?;
        }
        for slot in slots.iter().filter(|slot| slot.start == Start::LoadTexture) {
            self.load_from_texture(&slot.attachment, slots)?;
        }
        let (color_slots, depth_slots) =
            slots.split_at(slots.partition_point(|slot| slot.attachment.plane == Plane::Color));
        let (mut colors, mut later) = (ArrayVec::<_, MAX_COLOR_BUFFERS>::new(), Later::new());
        for slot in color_slots {
            colors.push(self.color_attachment(slot, &mut later)?);
        }
        let depth = match depth_slots {
            [] => None,
            [depth, stencil @ ..] => {
                Some(self.depth_attachment(depth, stencil.first(), first.depth_mode, &mut later)?)
            }
        };
        let submission = &mut self.state.submission;
        let (first_color, first_span, mut has_lists) =
            (submission.colors.len() as u32, submission.spans.len() as u32, false);
        submission.colors.extend_from_slice(&colors);
        for pass in passes {
            submission.spans.extend(Some(pass.commands.clone()).filter(|span| !span.is_empty()));
            has_lists |= pass.has_lists;
            self.counters.passes += 1;
            self.counters.draws += u64::from(pass.draws);
        }
        self.counters.physical_passes += 1;
        submission.steps.push(Step::Render(Render {
            size: first.size,
            flipped: first.orientation.flipped,
            colors: first_color..submission.colors.len() as u32,
            depth,
            spans: first_span..submission.spans.len() as u32,
            has_lists,
            has_queries: false,
            writes_storage: false,
            views: 0..1,
        }));
        for &(from, to) in &later {
            self.resolve_by_shader(from, to, false, first.depth_mode)?;
        }
        if self.state.switches.poison {
            slots.iter().for_each(|slot| self.poison_if_discarded(slot));
        }
        self.end();
        Ok(())
    }

    pub(super) fn stores(&self, slot: &Slot) -> bool {
        slot.is_stored() && !self.state.switches.drop_stores
    }

    fn color_attachment(&mut self, slot: &Slot, later: &mut Later) -> Result<ColorAttachment> {
        let attachment = &slot.attachment;
        let resolve = attachment.resolve.map(|part| self.surface(part)).transpose()?;
        let by_shader = resolve.filter(|to| self.resolves_color_by_shader(to.format));
        let target = self.surface_for(attachment.part, outlasts(slot) || by_shader.is_some())?;
        later.extend(by_shader.map(|to| (target, to)));
        self.counters.resolves += u32::from(resolve.is_some());
        let blank = || {
            [
                0.0,
                0.0,
                0.0,
                f64::from(self.state.contents[attachment.part.image].desc.format == Format::Rgb8),
            ]
        };
        Ok(ColorAttachment {
            target: target.at,
            load: load(slot, blank, |channels| ClearColor::new(target.format.scalar(), channels)),
            store: self.stores(slot) || by_shader.is_some(),
            resolve: resolve.filter(|_| by_shader.is_none()).map(|to| to.at),
        })
    }

    fn depth_attachment(
        &mut self,
        depth: &Slot,
        stencil: Option<&Slot>,
        mode: DepthResolveMode,
        later: &mut Later,
    ) -> Result<DepthAttachment> {
        let resolve = depth.attachment.resolve.map(|part| self.surface(part)).transpose()?;
        let (native, by_shader) = resolve.map_or((None, false), |to| {
            self.depth_resolve_means(to.format, mode, stencil.is_some())
        });
        let outlast = outlasts(depth) || stencil.is_some_and(outlasts) || by_shader;
        let target = self.surface_for(depth.attachment.part, outlast)?;
        later.extend(resolve.filter(|_| by_shader).map(|to| (target, to)));
        self.counters.resolves += u32::from(resolve.is_some());
        Ok(DepthAttachment {
            target: target.at,
            depth_load: load(depth, || [1.0; 4], |value| value[0] as f32),
            depth_store: self.stores(depth) || by_shader,
            stencil_load: stencil
                .map_or(Load::DontCare, |slot| load(slot, || [0.0; 4], |value| value[0] as u8)),
            stencil_store: stencil.is_some_and(|slot| self.stores(slot)),
            resolve: resolve.map(|to| to.at).zip(native),
            sampled: false,
        })
    }
}

/// Whether an attachment holds something before its physical pass or after it.
fn outlasts(slot: &Slot) -> bool {
    slot.is_stored() || matches!(slot.start, Start::Load | Start::LoadTexture)
}

fn load<T>(
    slot: &Slot,
    blank: impl FnOnce() -> [f64; 4],
    convert: impl FnOnce([f64; 4]) -> T,
) -> Load<T> {
    match slot.start {
        Start::Load | Start::LoadTexture => Load::Keep,
        Start::Clear(value) => Load::Clear(convert(value)),
        Start::Blank => Load::Clear(convert(blank())),
    }
}
