//! From a schedule to a [`Plan`].

use super::data::{Attachment, Image, Part, Plan, Step, StepKind, Stored};
use super::traffic;
use crate::plan::{
    self, Access, Contents, ImageKey, Need, Op, Plane, Planned, Recording, Run, Schedule, Slot,
    TransferKind, Use, part_of,
};
use crate::{Format, ImageDesc};
use std::collections::HashMap;
use std::ops::Range;

/// A planned recording as plain data.
pub fn describe(recording: &Recording, contents: &Contents, schedule: &Schedule) -> Plan {
    let mut builder = Builder {
        recording,
        contents,
        schedule,
        // Whether an early upload is a step at all is up to the backend.
        steps: &schedule.steps[schedule.early_steps..],
        images: Vec::new(),
        indices: HashMap::new(),
        step_of_op: vec![0; recording.ops.len()],
    };
    for (index, step) in builder.steps.iter().enumerate() {
        let ops = match step {
            Planned::Run(run) => part_of(&schedule.members, &schedule.runs[*run as usize].members),
            Planned::Op(op) | Planned::Transfer(op, ..) | Planned::Read(op, _) => &[*op],
            Planned::Zero(_) | Planned::Mipmaps(..) => &[],
        };
        ops.iter().for_each(|op| builder.step_of_op[*op as usize] = index);
    }
    let steps = (0..builder.steps.len()).map(|index| builder.step(index)).collect();
    let dropped = recording.ops.iter().zip(&schedule.dropped).filter_map(|step| match step {
        (Op::Pass(pass), true) => Some(pass.name.to_string()),
        _ => None,
    });
    let mut plan = Plan { steps, images: builder.images, dropped: dropped.collect() };
    for index in 0..plan.steps.len() {
        plan.steps[index].bytes = traffic::estimate(&plan, &plan.steps[index]);
        plan.steps[index].savings = traffic::savings(&plan, index);
    }
    plan
}

struct Builder<'a> {
    recording: &'a Recording,
    contents: &'a Contents,
    schedule: &'a Schedule,
    steps: &'a [Planned],
    images: Vec<Image>,
    indices: HashMap<ImageKey, usize>,
    step_of_op: Vec<usize>,
}

impl Builder<'_> {
    fn step(&mut self, index: usize) -> Step {
        let (op, source) = match self.steps[index] {
            Planned::Run(run) => return self.run(&self.schedule.runs[run as usize], index),
            Planned::Zero(part) => return self.plain(StepKind::Zero, None, Some(part.image)),
            Planned::Mipmaps(key, _) => return self.plain(StepKind::Mipmaps, Some(key), Some(key)),
            Planned::Transfer(op, from, _) => (op, Some(from.image)),
            Planned::Op(op) | Planned::Read(op, _) => (op, None),
        };
        match &self.recording.ops[op as usize] {
            Op::Dispatch(dispatch) => {
                let kind = if dispatch.raw.is_some() { StepKind::Raw } else { StepKind::Dispatch };
                let mut step = self.plain(kind, None, None);
                step.passes.push(dispatch.name.to_string());
                self.add_accesses(&mut step, &dispatch.accesses);
                step
            }
            Op::Transfer(transfer) => {
                let copies = transfer.kind == TransferKind::Copy;
                let kind = if copies { StepKind::Copy } else { StepKind::Resolve };
                self.plain(kind, source, Some(transfer.to.image))
            }
            Op::CopyRegion(from, to) => self.plain(StepKind::Copy, from.image(), to.image()),
            Op::ClearBuffer(..) => self.plain(StepKind::Zero, None, None),
            Op::WriteImage(key, ..) => self.plain(StepKind::Upload, None, Some(*key)),
            Op::ReadImage(part, ..) => self.plain(StepKind::Readback, Some(part.image), None),
            Op::ReadBuffer(..) => self.plain(StepKind::Readback, None, None),
            Op::Present(key, _) => Step {
                on_tile: plan::is_only_drawn(self.recording, self.schedule, *key),
                ..self.plain(StepKind::Present, Some(*key), None)
            },
            _ => self.plain(StepKind::Upload, None, None),
        }
    }

    fn plain(&mut self, kind: StepKind, reads: Option<ImageKey>, writes: Option<ImageKey>) -> Step {
        let [reads, writes] =
            [reads, writes].map(|key| Vec::from_iter(key.map(|key| self.image(key))));
        Step {
            kind,
            passes: vec![],
            split: None,
            draws: 0,
            attachments: vec![],
            reads,
            sampled_bytes: vec![],
            writes,
            tile_reads: vec![],
            on_tile: false,
            bytes: 0,
            savings: vec![],
        }
    }

    fn run(&mut self, run: &Run, index: usize) -> Step {
        let mut step = Step { split: run.split, ..self.plain(StepKind::Render, None, None) };
        for op in part_of(&self.schedule.members, &run.members) {
            let pass = self.recording.pass(*op);
            step.passes.push(pass.name.to_string());
            step.draws += u64::from(pass.draws);
            self.add_accesses(&mut step, &pass.accesses);
        }
        step.reads.sort_unstable();
        step.reads.dedup();
        step.tile_reads = part_of(&self.schedule.inputs, &run.inputs)
            .iter()
            .map(|input| self.image(input.part.image))
            .collect();
        step.reads.retain(|image| !step.tile_reads.contains(image));
        step.sampled_bytes = self.sampled_bytes(run, &step.reads);
        step.on_tile = !run.inputs.is_empty();
        let slots = part_of(&self.schedule.slots, &run.slots);
        step.attachments = slots.iter().map(|slot| self.attachment(slot, index)).collect();
        step
    }

    /// Several ranges of one image count as the range around them.
    fn sampled_bytes(&self, run: &Run, reads: &[usize]) -> Vec<u64> {
        let passes = part_of(&self.schedule.members, &run.members).iter();
        let accesses = passes
            .flat_map(|op| part_of(&self.recording.accesses, &self.recording.pass(*op).accesses));
        let mut reached = HashMap::<usize, Access>::new();
        for access in accesses.filter(|access| !access.writes) {
            let around = |a: &Range<u16>, b: &Range<u16>| a.start.min(b.start)..a.end.max(b.end);
            let all = reached.entry(self.indices[&access.image]).or_insert_with(|| access.clone());
            all.levels = around(&all.levels, &access.levels);
            all.layers = around(&all.layers, &access.layers);
        }
        let bytes = |Access { image, levels, layers, .. }: &Access| {
            let desc = self.contents[*image].desc;
            let first = u32::from(levels.start);
            let depth = desc.level_depth(first).min(layers.len() as u32);
            ImageDesc { size: desc.level_size(first), depth, levels: levels.len() as u32, ..desc }
                .bytes(false)
        };
        reads.iter().map(|image| bytes(&reached[image])).collect()
    }

    fn add_accesses(&mut self, step: &mut Step, accesses: &Range<u32>) {
        for Access { image, writes, .. } in part_of(&self.recording.accesses, accesses) {
            if *writes { &mut step.writes } else { &mut step.reads }.push(self.image(*image));
        }
    }

    fn attachment(&mut self, slot: &Slot, step: usize) -> Attachment {
        let plan::Attachment { plane, part, texture, resolve, store, .. } = slot.attachment;
        let desc = self.contents[part.image].desc;
        let [width, height] = desc.level_size(part.level.into()).map(u64::from);
        let texel = match plane {
            Plane::Stencil => 1,
            _ if desc.format == Format::DepthStencil => 3,
            _ if desc.format == Format::Depth32FStencil => 4,
            _ => desc.format.stored().block_bytes(),
        };
        let stored = match slot.needed_by {
            _ if slot.ends_on_tile => Stored::No,
            _ if store => Stored::ByPass,
            Some(need) => Stored::Needed { how: need.how, step: self.user(need, part.image, step) },
            None => Stored::No,
        };
        Attachment {
            plane,
            part: self.part(part),
            start: slot.start,
            starts_on_tile: slot.starts_on_tile,
            resolves_on_tile: slot.resolves_on_tile,
            stored,
            resolve: resolve.map(|part| self.part(part)),
            texture: texture.map(|part| self.part(part)),
            bytes: width * height * u64::from(texel * desc.samples),
        }
    }

    /// The step that uses what an earlier one stores.
    fn user(&self, need: Need, image: ImageKey, earlier: usize) -> usize {
        let builds = |step: &Planned| matches!(step, Planned::Mipmaps(key, _) if *key == image);
        let chain = || self.steps[earlier..].iter().position(builds);
        match need.how {
            Use::Mipmaps => earlier + chain().unwrap_or(0),
            _ => self.step_of_op.get(need.op as usize).map_or(earlier, |step| earlier.max(*step)),
        }
    }

    fn part(&mut self, plan::Part { image, level, layer }: plan::Part) -> Part {
        Part { image: self.image(image), level: level.into(), layer: layer.into() }
    }

    fn image(&mut self, key: ImageKey) -> usize {
        *self.indices.entry(key).or_insert_with(|| {
            let image = &self.contents[key];
            // A nameless target's images go by its id, which differs from device to device.
            let id = image.name.strip_prefix("render-target-");
            let nameless = id.is_some_and(|id| id.parse::<u64>().is_ok());
            self.images.push(Image {
                name: if nameless { "Untitled".into() } else { image.name.to_string() },
                format: image.desc.format,
                size: image.desc.size,
                samples: image.desc.samples,
                hidden: image.is_hidden(),
                local: image.local,
                bytes: image.desc.bytes(false),
            });
            self.images.len() - 1
        })
    }
}
