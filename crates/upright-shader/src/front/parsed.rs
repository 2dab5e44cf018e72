//! What a front end gives.

use crate::fault::Fault;
use crate::layout::Layouts;
use naga::{Span, TypeInner};
use std::collections::HashMap;

#[derive(Default)]
pub struct Parsed {
    pub module: naga::Module,
    pub layouts: Layouts,
    /// One for each time that the text was rewritten before naga parsed it.
    pub rewrites: Vec<Origins>,
    /// Each varying's location and name, where the source leaves stages to match by name.
    pub varying_names: Option<Vec<(u32, String)>>,
    /// The names that imported structs have in their own files, by those of the module.
    pub imported: HashMap<String, String>,
    /// Every input that a vertex shader declares, where the entry point's arguments do not tell.
    pub attributes: Option<Vec<Attribute>>,
}

/// An input of a vertex shader.
#[derive(Clone)]
pub struct Attribute {
    pub name: String,
    /// `None` unless it starts a location of its own.
    pub location: Option<u32>,
    /// For an array, that of its elements.
    pub ty: TypeInner,
    pub count: Option<u32>,
}

/// For a rewritten text: where each token starts, and its span in the text before.
pub type Origins = Vec<(usize, Span)>;

impl Parsed {
    /// Moves a fault from the text that naga saw to the source.
    pub fn locate(&self, mut fault: Fault) -> Fault {
        for origins in self.rewrites.iter().rev() {
            let Some(range) = fault.span.to_range() else { break };
            let origin = |at: usize| {
                let after = origins.partition_point(|&(start, _)| start <= at);
                origins.get(after.saturating_sub(1)).map_or(Span::UNDEFINED, |it| it.1)
            };
            let ends = [range.start, range.end.saturating_sub(1)];
            fault.span = Span::total_span(ends.into_iter().map(origin));
        }
        fault
    }
}
