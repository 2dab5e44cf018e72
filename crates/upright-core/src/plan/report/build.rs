//! From a schedule to a [`Plan`].

use super::data::{Attachment, Image, Part, Plan, Step, StepKind, Stored};
use super::sizes::{self, Reach};
use super::traffic;
use crate::Format;
use crate::plan::{
    self, Access, Contents, ImageKey, Need, Op, Place, Plane, Planned, Recording, Run, Schedule,
    Slot, Split, TransferKind, Use, part_of,
};
use std::collections::{BTreeMap, HashMap};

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
        let contents = self.contents;
        let part = |part| Some(sizes::of_part(contents, part));
        let (op, source) = match self.steps[index] {
            Planned::Run(run) => return self.run(&self.schedule.runs[run as usize], index),
            Planned::Zero(zeroed) => return self.plain(StepKind::Zero, None, part(zeroed)),
            Planned::Mipmaps(key, ref layers) => {
                let chains = Some(sizes::of_chains(contents, key, layers.len()));
                return self.plain(StepKind::Mipmaps, chains, chains);
            }
            Planned::Transfer(op, from, _) => (op, part(from)),
            Planned::Op(op) | Planned::Read(op, _) => (op, None),
        };
        let texels = |key, size| Some(sizes::of_texels(contents, key, size));
        match &self.recording.ops[op as usize] {
            Op::Dispatch(dispatch) => {
                let kind = if dispatch.raw.is_some() { StepKind::Raw } else { StepKind::Dispatch };
                let mut step = self.plain(kind, None, None);
                step.passes.push(dispatch.name.to_string());
                for access in part_of(&self.recording.accesses, &dispatch.accesses) {
                    self.add(&mut step, sizes::of_access(contents, access), access.writes);
                }
                step
            }
            Op::Transfer(transfer) => {
                let copies = transfer.kind == TransferKind::Copy;
                let kind = if copies { StepKind::Copy } else { StepKind::Resolve };
                self.plain(kind, source, part(transfer.to))
            }
            Op::CopyRegion(Place::Buffer(rows), Place::Buffer(_)) => Step {
                buffer_bytes: 2 * u64::from(rows.pitch),
                ..self.plain(StepKind::Copy, None, None)
            },
            Op::CopyRegion(from, to) => {
                let [from, to] = [from, to].map(|place| sizes::of_place(contents, place));
                let buffer_bytes = from.xor(to).map_or(0, |(_, bytes)| bytes);
                Step { buffer_bytes, ..self.plain(StepKind::Copy, from, to) }
            }
            Op::ClearBuffer(_, _, bytes) => {
                Step { buffer_bytes: (*bytes).into(), ..self.plain(StepKind::Zero, None, None) }
            }
            Op::WriteImage(key, region, _) => {
                self.plain(StepKind::Upload, None, texels(*key, region.size))
            }
            Op::ReadImage(part, rect, ..) => self.plain(
                StepKind::Readback,
                texels(part.image, [rect.width, rect.height, 1]),
                None,
            ),
            Op::ReadBuffer(..) => self.plain(StepKind::Readback, None, None),
            Op::Present(key, _) => Step {
                on_tile: plan::is_only_drawn(self.recording, self.schedule, *key),
                ..self.plain(StepKind::Present, Some(sizes::of_chains(contents, *key, 1)), None)
            },
            _ => self.plain(StepKind::Upload, None, None),
        }
    }

    fn plain(&mut self, kind: StepKind, reads: Option<Reach>, writes: Option<Reach>) -> Step {
        let mut step = Step {
            kind,
            passes: vec![],
            split: None,
            draws: 0,
            attachments: vec![],
            reads: vec![],
            read_bytes: vec![],
            writes: vec![],
            written_bytes: vec![],
            buffer_bytes: 0,
            tile_reads: vec![],
            on_tile: false,
            bytes: 0,
            savings: vec![],
        };
        reads.into_iter().for_each(|reach| self.add(&mut step, reach, false));
        writes.into_iter().for_each(|reach| self.add(&mut step, reach, true));
        step
    }

    fn add(&mut self, step: &mut Step, (image, bytes): Reach, writes: bool) {
        let (images, sizes) = match writes {
            true => (&mut step.writes, &mut step.written_bytes),
            false => (&mut step.reads, &mut step.read_bytes),
        };
        images.push(self.image(image));
        sizes.push(bytes);
    }

    fn run(&mut self, run: &Run, index: usize) -> Step {
        let mut step = Step { split: self.split(run), ..self.plain(StepKind::Render, None, None) };
        // By the index of the image, and whether it is written.
        let mut reached = BTreeMap::<(usize, bool), Access>::new();
        for op in part_of(&self.schedule.members, &run.members) {
            let pass = self.recording.pass(*op);
            step.passes.push(pass.name.to_string());
            step.draws += u64::from(pass.draws);
            for access in part_of(&self.recording.accesses, &pass.accesses) {
                let all = reached.entry((self.image(access.image), access.writes));
                sizes::widen(all.or_insert_with(|| access.clone()), access);
            }
        }
        step.tile_reads = part_of(&self.schedule.inputs, &run.inputs)
            .iter()
            .map(|input| self.image(input.part.image))
            .collect();
        for ((image, writes), access) in reached {
            if writes || !step.tile_reads.contains(&image) {
                self.add(&mut step, sizes::of_access(self.contents, &access), writes);
            }
        }
        step.on_tile = !run.inputs.is_empty();
        let slots = part_of(&self.schedule.slots, &run.slots);
        step.attachments = slots.iter().map(|slot| self.attachment(slot, index)).collect();
        step
    }

    /// Passes on two targets never merge, so what else comes between them is not the reason.
    fn split(&self, run: &Run) -> Option<Split> {
        let (split, first) = (run.split?, run.members.start as usize);
        let target = |member: usize| self.recording.pass(self.schedule.members[member]).target;
        Some(if target(first - 1) == target(first) { split } else { Split::OtherTarget })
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
