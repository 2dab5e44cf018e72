//! From a schedule to the steps that a backend runs.
//!
//! Here images get their memory, late groups are found, and whatever a driver has no command for
//! (mipmaps, most depth resolves, loading hidden samples) becomes passes with built-in shaders.

mod fill;
mod indirect;
mod quad;
mod run;
mod transfer;

use crate::device::{Counters, State};
use arrayvec::ArrayVec;
use smol_str::{SmolStr, format_smolstr};
use std::ops::Range;
use upright_core::backend::{GroupId, ImageId};
use upright_core::command::Command;
use upright_core::plan::{ImageKey, Op, Part, Planned, Recording, Schedule, TransferKind, part_of};
use upright_core::step::{Step, Subimage, Upload};
use upright_core::{Format, ImageDesc, Result, TextureKind};

/// Fills the state's submission.
pub(crate) fn lower(
    state: &mut State,
    recording: &Recording,
    schedule: &Schedule,
) -> Result<Counters> {
    let submission = &mut state.submission;
    submission.steps.clear();
    submission.colors.clear();
    submission.spans.clear();
    submission.timed = state.switches.timing;
    let labelled = state.switches.timing || state.switches.markers;
    let counters = Counters::default();
    let mut lowering = Lowering {
        state,
        recording,
        schedule,
        counters,
        labelled,
        late_bind: 0,
        indirect: 0,
        scratch: ArrayVec::new(),
    };
    lowering.reserve_indirect_arguments()?;
    let mut last_uses = schedule.last_uses.iter().rev().peekable();
    for (index, step) in (0..).zip(&schedule.steps) {
        let lowered = lowering.step(step);
        lowering.return_scratch();
        lowered?;
        while let Some((_, local)) =
            last_uses.next_if(|(last, _)| *last == index && lowering.state.switches.optimize)
        {
            lowering.state.return_to_pool(*local);
        }
    }
    let dropped = recording
        .ops
        .iter()
        .zip(&schedule.dropped)
        .filter(|(op, dropped)| **dropped && matches!(op, Op::Pass(_)));
    lowering.counters.dropped_passes = dropped.count() as u32;
    lowering.present()?;
    Ok(lowering.counters)
}

struct Lowering<'a> {
    state: &'a mut State,
    recording: &'a Recording,
    schedule: &'a Schedule,
    counters: Counters,
    labelled: bool,
    /// How far the frame's late binds and indirect calls have been dealt with.
    late_bind: usize,
    indirect: usize,
    /// Borrowed from the pool for what is being lowered.
    scratch: ArrayVec<crate::device::Allocated, 4>,
}

/// One level and layer of an image that has memory.
#[derive(Clone, Copy)]
struct Surface {
    at: Subimage,
    kind: TextureKind,
    /// As stored.
    format: Format,
    size: [u32; 2],
    samples: u32,
}

impl Surface {
    fn new(image: ImageId, desc: &ImageDesc, level: u16, layer: u16) -> Self {
        let ImageDesc { kind, format, samples, .. } = *desc;
        Self {
            at: Subimage { image, level, layer, reinterpreted: false },
            kind,
            format,
            size: desc.level_size(level.into()),
            samples,
        }
    }
}

impl Lowering<'_> {
    fn step(&mut self, step: &Planned) -> Result<()> {
        let ops = &self.recording.ops;
        match *step {
            Planned::Run(run) => self.run(&self.schedule.runs[run as usize]),
            Planned::Zero(part) => self.zero(part),
            Planned::Mipmaps(image, ref layers) => {
                self.counters.mipmap_chains += 1;
                self.begin_on("mipmaps of", image);
                self.mipmaps(image, part_of(&self.schedule.layers, layers))?;
                self.end();
                Ok(())
            }
            Planned::Transfer(op, from, stencil) => {
                let Op::Transfer(transfer) = &ops[op as usize] else {
                    unreachable!("planned as a transfer")
                };
                let is_copy = transfer.kind == TransferKind::Copy;
                *if is_copy { &mut self.counters.copies } else { &mut self.counters.resolves } += 1;
                self.begin_on(
                    if is_copy { "copy into" } else { "resolve into" },
                    transfer.to.image,
                );
                let (from, to) = (self.surface(from)?, self.surface(transfer.to)?);
                self.transfer(from, to, transfer.flip, transfer.depth_mode, stencil)?;
                self.end();
                Ok(())
            }
            Planned::Read(op, row_order) => {
                let Op::ReadImage(part, rect, mode, id) = ops[op as usize] else {
                    unreachable!("planned as a read")
                };
                self.state.reads.set_row_order(self.counters.readbacks as usize, row_order);
                self.counters.readbacks += 1;
                let readable = self.readable(part, mode)?;
                self.push(Step::ReadImage(readable.at, rect, id));
                Ok(())
            }
            Planned::Op(op) => self.op(&ops[op as usize]),
        }
    }

    fn op(&mut self, op: &Op) -> Result<()> {
        match *op {
            Op::Dispatch(ref dispatch) => {
                self.counters.dispatches += 1;
                self.begin(|_| dispatch.name.clone());
                self.finish_commands(&dispatch.commands)?;
                self.push(Step::Compute(dispatch.commands.clone()));
                self.end();
            }
            Op::WriteBuffer(buffer, offset, staged) => {
                self.push(Step::Upload(Upload::Buffer(buffer, offset), staged))
            }
            Op::WriteImage(image, region, staged) => {
                let image = self.image(image, true)?.0;
                self.push(Step::Upload(Upload::Image(image, region), staged));
            }
            Op::ReadBuffer(buffer, offset, id) => {
                self.counters.readbacks += 1;
                self.push(Step::ReadBuffer(buffer, offset, id));
            }
            _ => {}
        }
        Ok(())
    }

    /// Presents come last, whatever was planned after them.
    fn present(&mut self) -> Result<()> {
        let ops = &self.recording.ops;
        let tail = ops
            .iter()
            .rev()
            .take_while(|op| matches!(op, Op::Present(..) | Op::Discard(_)))
            .count();
        let shown = || {
            ops[ops.len() - tail..].iter().filter_map(|op| {
                if let Op::Present(image, surface) = op { Some((*image, *surface)) } else { None }
            })
        };
        for (image, _) in shown() {
            self.image(image, true)?;
        }
        for (image, surface) in shown() {
            let image = self.image(image, true)?.0;
            self.counters.presents += 1;
            self.push(Step::Present(surface, image));
        }
        Ok(())
    }

    #[inline]
    fn push(&mut self, step: Step) {
        self.state.submission.steps.push(step);
    }

    #[inline]
    fn begin(&mut self, label: impl FnOnce(&Self) -> SmolStr) {
        if self.labelled {
            self.push(Step::Begin(label(self)));
        }
    }

    fn begin_on(&mut self, what: &str, image: ImageKey) {
        self.begin(|this| format_smolstr!("{what} {}", this.state.contents[image].name));
    }

    #[inline]
    fn end(&mut self) {
        if self.labelled {
            self.push(Step::End);
        }
    }

    /// An image's memory, which must `outlast` a physical pass or need not.
    #[inline]
    fn image(&mut self, key: ImageKey, outlast: bool) -> Result<(ImageId, ImageDesc)> {
        let memory = self.state.memory_of(key, outlast)?;
        let (id, desc) = (memory.id, memory.desc);
        if std::mem::take(&mut memory.fresh) && self.state.switches.poison {
            self.poison_image(id, &desc);
        }
        Ok((id, desc))
    }

    #[inline]
    fn surface_for(&mut self, part: Part, outlast: bool) -> Result<Surface> {
        let (id, desc) = self.image(part.image, outlast)?;
        Ok(Surface::new(id, &desc, part.level, part.layer))
    }

    #[inline]
    fn surface(&mut self, part: Part) -> Result<Surface> {
        self.surface_for(part, true)
    }

    /// A single-sampled image for the time being.
    fn scratch(&mut self, format: Format, size: [u32; 2]) -> Result<Surface> {
        let memory = self.state.borrow_from_pool(ImageDesc::plain(format, size))?;
        self.scratch.push(memory);
        if self.state.switches.poison {
            self.poison_image(memory.id, &memory.desc);
        }
        Ok(Surface::new(memory.id, &memory.desc, 0, 0))
    }

    #[inline]
    fn return_scratch(&mut self) {
        while let Some(memory) = self.scratch.pop() {
            self.state.memory.give_back(memory, self.state.clock);
        }
    }

    /// Fills in what a span's commands left open. Spans come in the order of their recording.
    #[inline]
    fn finish_commands(&mut self, span: &Range<u32>) -> Result<()> {
        if self.late_bind < self.state.frame.late_binds.len() {
            self.find_late_groups(span)?;
        }
        self.clamp_indirect_arguments(span)
    }

    fn find_late_groups(&mut self, span: &Range<u32>) -> Result<()> {
        let mut last = None;
        while let Some(&(command, late)) =
            self.state.frame.late_binds.get(self.late_bind).filter(|bind| bind.0 < span.end)
        {
            self.late_bind += 1;
            if command < span.start {
                continue;
            }
            let id = match last {
                Some((known, id)) if known == late => id,
                _ => self.late_group(late)?,
            };
            last = Some((late, id));
            if let Command::Bind(_, group) =
                &mut self.state.submission.stream.commands[command as usize]
            {
                *group = id;
            }
        }
        Ok(())
    }

    fn late_group(&mut self, late: u32) -> Result<GroupId> {
        let late = &self.state.frame.late[late as usize];
        let (layout, wanted) = (late.layout, late.entries.clone());
        let mut entries = ArrayVec::<_, 128>::new();
        for index in wanted {
            entries.push(
                self.state.frame.wanted[index as usize]
                    .entry(|key| Ok(self.image(key, true)?.0))?,
            );
        }
        self.state.groups.cached(&mut *self.state.driver, layout, &entries, self.state.clock)
    }
}
