//! What users ask of a [`Plan`]: its totals, its text and its graph.

use super::data::{Attachment, Explanation, Plan, Step, StepKind, Stored};
use super::text::{counted, details, groups_of_details, heading, image_name, quoted};
use crate::plan::Start;
use std::fmt::{self, Display, Formatter};

impl Plan {
    /// The steps that are physical passes.
    pub fn physical_passes(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().filter(|step| step.kind == StepKind::Render)
    }

    /// The bytes that physical passes load.
    pub fn loaded_bytes(&self) -> u64 {
        self.bytes_where(|drawn| {
            matches!(drawn.start, Start::Load | Start::LoadTexture) && !drawn.starts_on_tile
        })
    }

    /// The bytes that physical passes store, without what they resolve.
    pub fn stored_bytes(&self) -> u64 {
        self.bytes_where(|drawn| drawn.stored != Stored::No)
    }

    /// The memory traffic that the frame is estimated to cost on a tiling GPU; see [`Step::bytes`].
    pub fn estimated_bytes(&self) -> u64 {
        self.steps.iter().map(|step| step.bytes).sum()
    }

    /// The step at this index in words, for tools that lay a plan out themselves.
    pub fn explain(&self, index: usize) -> Option<Explanation> {
        let step = self.steps.get(index)?;
        let [split, images, attachments] = groups_of_details(self, step);
        Some(Explanation {
            heading: heading(self, step),
            details: [split, attachments, images].concat(),
            traffic: super::traffic::reasons(self, step),
        })
    }

    /// The plan in Graphviz's DOT language. Steps are boxes, and each arrow carries an image
    /// from a step that wrote it to a step that uses it.
    pub fn graphviz(&self) -> String {
        super::graphviz::graphviz(self)
    }

    fn bytes_where(&self, counts: fn(&&Attachment) -> bool) -> u64 {
        let attachments = self.steps.iter().flat_map(|step| &step.attachments);
        attachments.filter(counts).map(|drawn| drawn.bytes).sum()
    }
}

impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, step) in self.steps.iter().enumerate() {
            writeln!(f, "{index:>3} {}", heading(self, step))?;
            for line in details(self, step) {
                writeln!(f, "      {line}")?;
            }
        }
        for name in &self.dropped {
            writeln!(f, "dropped {}: nothing reads what it draws", quoted(name))?;
        }
        for (index, image) in self.images.iter().enumerate() {
            writeln!(f, "{}: {image}", image_name(self, index))?;
        }
        writeln!(f, "about {} bytes of traffic on a tiling GPU:", self.estimated_bytes())?;
        for (index, step) in self.steps.iter().enumerate().filter(|(_, step)| step.bytes > 0) {
            writeln!(f, "{index:>3} moves {}", step.bytes)?;
            for saving in &step.savings {
                writeln!(f, "      to save {}: {}", saving.bytes, saving.advice)?;
            }
        }
        write!(
            f,
            "{} in {}; {} bytes loaded, {} stored",
            counted(
                self.physical_passes().map(|step| step.passes.len() as u64).sum(),
                "pass",
                "es"
            ),
            counted(self.physical_passes().count() as u64, "physical pass", "es"),
            self.loaded_bytes(),
            self.stored_bytes()
        )
    }
}
