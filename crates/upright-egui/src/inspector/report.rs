//! What the inspector knows of the frame: its plan, as rows of a list, with GPU times.

use super::attachment::Description;
use super::times;
use upright::plan::{Plan, StepKind};
use upright::{Frame, Result};

/// A pass, in a way that holds from frame to frame: the `nth` of those with its name.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct PassName {
    pub name: String,
    pub nth: usize,
}

/// A render pass, or a step of another kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Row {
    pub step: usize,
    /// Its place among the passes that merged in its step.
    pub member: usize,
    /// What `Frame::capture` calls it, if it is a render pass.
    pub pass: Option<usize>,
}

#[derive(Default)]
pub(super) struct Report {
    pub plan: Plan,
    pub rows: Vec<Row>,
    /// For each step, averaged over some frames so that it can be read.
    pub seconds: Vec<Option<f32>>,
}

impl Report {
    /// Reads what the frame has recorded so far.
    pub fn update(&mut self, frame: &mut Frame<'_>) -> Result<()> {
        const WEIGHT: f32 = 0.1;
        let plan = frame.plan()?;
        let mut seconds = times::of_steps(&plan, &frame.timings().unwrap_or_default());
        let earlier = self.plan.steps.iter().zip(&self.seconds);
        for ((step, now), (old, before)) in plan.steps.iter().zip(&mut seconds).zip(earlier) {
            if let (Some(now), Some(before)) = (now, before)
                && (step.kind, &step.passes) == (old.kind, &old.passes)
            {
                *now = before + WEIGHT * (*now - before);
            }
        }
        let (mut rows, mut passes) = (Vec::new(), 0..);
        for (index, step) in plan.steps.iter().enumerate() {
            let is_render = step.kind == StepKind::Render;
            for member in 0..step.passes.len().max(1) {
                let pass = if is_render { passes.next() } else { None };
                rows.push(Row { step: index, member, pass });
            }
        }
        *self = Self { plan, rows, seconds };
        Ok(())
    }

    /// The row of a pass; without a name, that of the last.
    pub fn find(&self, wanted: Option<&PassName>) -> Option<Row> {
        match wanted {
            Some(PassName { name, nth }) => self.passes_named(name).nth(*nth),
            None => self.rows.iter().copied().rfind(|row| row.pass.is_some()),
        }
    }

    /// The row is that of a render pass.
    pub fn name_of(&self, row: Row) -> PassName {
        let name = self.pass_name(row);
        PassName {
            name: name.into(),
            nth: self.passes_named(name).take_while(|it| *it != row).count(),
        }
    }

    /// The row is that of a render pass.
    pub fn pass_name(&self, row: Row) -> &str {
        &self.plan.steps[row.step].passes[row.member]
    }

    pub fn attachments(&self, row: Row) -> Vec<Description> {
        let drawn = self.plan.steps[row.step].attachments.iter();
        drawn.map(|drawn| Description::new(&self.plan, drawn)).collect()
    }

    pub fn total_seconds(&self) -> Option<f32> {
        self.seconds.iter().flatten().copied().reduce(|sum, seconds| sum + seconds)
    }

    fn passes_named(&self, name: &str) -> impl Iterator<Item = Row> {
        let rows = self.rows.iter().copied();
        rows.filter(move |row| row.pass.is_some() && self.pass_name(*row) == name)
    }
}

pub(super) fn bytes_text(bytes: u64) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

pub(super) fn seconds_text(seconds: f32) -> String {
    let milliseconds = seconds * 1e3;
    format!("{milliseconds:.*} ms", if milliseconds < 100.0 { 2 } else { 0 })
}
