//! What the planner makes of a recording: steps in order, with each attachment's load and store.

use super::recording::{Attachment, ImageKey, Part, Split};
use crate::RowOrder;
use std::ops::Range;

/// What a frame comes to. It is reused from frame to frame.
#[derive(Debug, Default)]
pub struct Schedule {
    /// What to do, in order.
    pub steps: Vec<Planned>,
    /// How many of the first steps come from uploads that precede all other work.
    pub early_steps: usize,
    /// The physical passes.
    pub runs: Vec<Run>,
    /// The runs' attachments.
    pub slots: Vec<Slot>,
    /// The runs' passes, as indices of `Recording::ops`.
    pub members: Vec<u32>,
    /// What joined runs read on the tile.
    pub inputs: Vec<Input>,
    /// The layers of the mipmap steps.
    pub layers: Vec<u16>,
    /// For each op, whether it was dropped as unread. Empty if nothing is frame-local.
    pub dropped: Vec<bool>,
    /// Each frame-local image with the last step that uses it, from the frame's end backwards.
    pub last_uses: Vec<(u32, ImageKey)>,
}

/// One step of a [`Schedule`].
#[derive(Clone, Debug, PartialEq)]
pub enum Planned {
    /// The physical pass at this index of [`Schedule::runs`].
    Run(u32),
    /// The dispatch, upload, buffer readback or present at this index of `Recording::ops`.
    Op(u32),
    /// The copy or resolve at this index, its source, and whether stencil is resolved too.
    Transfer(u32, Part, bool),
    /// The image readback at this index, and the order in which its rows were drawn.
    Read(u32, RowOrder),
    /// Fills with zeros what is read before it is written. Stencil is left alone.
    Zero(Part),
    /// Rebuilds the lower levels of an image, for its part of [`Schedule::layers`].
    Mipmaps(ImageKey, Range<u32>),
}

/// Adjacent passes that share one physical pass.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    /// Its part of [`Schedule::members`].
    pub members: Range<u32>,
    /// Its part of [`Schedule::slots`]: the colours, then any depth, then any stencil.
    pub slots: Range<u32>,
    /// Why it is not part of the run before it; `None` for the first.
    pub split: Option<Split>,
    /// Its part of [`Schedule::inputs`]. If that is not empty, it is joined to the run before it.
    pub inputs: Range<u32>,
}

/// An attachment of an earlier run of a chain, with the binding that reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Input {
    /// The binding.
    pub slot: crate::shader::Slot,
    /// What it reads.
    pub part: Part,
}

/// One attachment of a [`Run`].
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// The first pass's clear, and the last pass's store, resolve and mipmaps.
    pub attachment: Attachment,
    /// How it starts.
    pub start: Start,
    /// Later work that has it stored although the last pass did not ask for that.
    pub needed_by: Option<Need>,
    /// The index of the last op that needs it so, or 0.
    pub last_needed: u32,
    /// Whether it loads what an earlier run of its chain has left on the tile.
    pub starts_on_tile: bool,
    /// Whether only its chain needs it, so that it is not stored after all.
    pub ends_on_tile: bool,
    /// Whether it is frame-local and nothing uses it after its chain, so that it needs no memory.
    pub dies_on_tile: bool,
    /// The same for what it resolves into.
    pub resolves_on_tile: bool,
}

impl Slot {
    /// Whether it is kept when the run ends.
    #[inline]
    pub fn is_stored(&self) -> bool {
        (self.attachment.store || self.needed_by.is_some()) && !self.ends_on_tile
    }
}

/// How an attachment starts a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// With what was stored.
    Load,
    /// Hidden samples, with what their texture holds.
    LoadTexture,
    /// With the pass's clear value.
    Clear([f64; 4]),
    /// Cleared to colour 0, depth 1 or stencil 0, as there was nothing to load.
    Blank,
    /// With anything, as the first draw overwrites all of it.
    Covered,
}

/// A use of stored contents.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need {
    /// The index of the op that uses them; one past the last for the frame's end.
    pub op: u32,
    /// How.
    pub how: Use,
}

/// How stored contents are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Use {
    /// A pass draws over them, or an upload or dispatch writes part of them.
    Load,
    /// A shader reads them.
    Sample,
    /// They are copied.
    Copy,
    /// They are resolved.
    Resolve,
    /// They are read back.
    Read,
    /// Mipmaps are built from them.
    Mipmaps,
    /// They are shown.
    Present,
}

impl Use {
    /// The use as a verb in the passive: "sampled".
    pub fn participle(self) -> &'static str {
        match self {
            Self::Load => "loaded",
            Self::Sample => "sampled",
            Self::Copy => "copied",
            Self::Resolve => "resolved",
            Self::Read => "read back",
            Self::Mipmaps => "mipmapped",
            Self::Present => "presented",
        }
    }
}
