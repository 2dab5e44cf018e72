//! A [`Plan`] in words.

use super::data::{Attachment, Image, Part, Plan, Step, StepKind, Stored};
use crate::plan::{Plane, Split, Start};
use std::fmt::{self, Display, Formatter, Write, from_fn};

pub(super) fn heading(plan: &Plan, step: &Step) -> String {
    let names: Vec<_> = step.passes.iter().map(|name| quoted(name).to_string()).collect();
    let first = |images: &[usize]| {
        images.first().map_or("a buffer".into(), |index| image_name(plan, *index).to_string())
    };
    let (names, from, to) = (names.join(" + "), first(&step.reads), first(&step.writes));
    match step.kind {
        StepKind::Render => format!("render {names}, {}", counted(step.draws, "draw", "s")),
        StepKind::Dispatch => format!("dispatch {names}"),
        StepKind::Raw => format!("run the raw commands {names}"),
        StepKind::Copy => format!("copy {from} into {to}"),
        StepKind::Resolve => format!("resolve {from} into {to}"),
        StepKind::Upload => format!("upload into {to}"),
        StepKind::Readback => format!("read back {from}"),
        StepKind::Zero if step.writes.is_empty() => "clear a buffer".into(),
        StepKind::Zero => format!("zero {to}, which nothing has written"),
        StepKind::Mipmaps => format!("build the mipmaps of {to}"),
        StepKind::Present => format!("present {from}"),
    }
}

pub(super) fn details(plan: &Plan, step: &Step) -> Vec<String> {
    groups_of_details(plan, step).concat()
}

/// Lines on why it did not merge, on the images that it reaches, and on its attachments.
pub(super) fn groups_of_details(plan: &Plan, step: &Step) -> [Vec<String>; 3] {
    let mut lines = Vec::new();
    let split = Vec::from_iter(match step.split {
        Some(_) if step.on_tile => Some("stays on the tile".into()),
        split => split.map(|split| format!("not merged: {split}")),
    });
    if !step.passes.is_empty() {
        for (verb, images) in [
            ("samples", &step.reads),
            ("reads from the tile", &step.tile_reads),
            ("writes", &step.writes),
        ] {
            lines.extend(images.iter().map(|index| format!("{verb} {}", image_name(plan, *index))));
        }
    }
    [split, lines, step.attachments.iter().map(|drawn| attachment(plan, drawn)).collect()]
}

fn attachment(plan: &Plan, drawn: &Attachment) -> String {
    let plane = plane_name(drawn.plane);
    let start = match drawn.start {
        Start::Load if drawn.starts_on_tile => "carry on".into(),
        Start::Load => "load".into(),
        Start::Covered => "no load, as the first draw covers it".into(),
        Start::LoadTexture => "load from its texture".into(),
        Start::Clear(color) if drawn.plane == Plane::Color => format!("clear to {color:?}"),
        Start::Clear([value, ..]) => format!("clear to {}", value as f32),
        Start::Blank => "clear, as it holds nothing".into(),
    };
    let resolve = drawn.resolve.map(|part| {
        format!(
            "; resolve into {}{}",
            part_name(plan, part),
            if drawn.resolves_on_tile { " on the tile" } else { "" }
        )
    });
    let end = match drawn.stored {
        Stored::No => "discard".into(),
        Stored::ByPass => "store".into(),
        Stored::Needed { how, step } => {
            format!("store, as it is {} in step {step}", how.participle())
        }
    };
    format!(
        "{plane} {}: {start}{}; {end}",
        part_name(plan, drawn.part),
        resolve.unwrap_or_default()
    )
}

pub(super) fn part_name(plan: &Plan, part: Part) -> impl Display {
    from_fn(move |f| {
        image_name(plan, part.image).fmt(f)?;
        let mut chosen = [("level", part.level), ("layer", part.layer)].into_iter();
        chosen.try_for_each(|(what, n)| if n > 0 { write!(f, " {what} {n}") } else { Ok(()) })
    })
}

pub(super) fn image_name(plan: &Plan, index: usize) -> impl Display {
    let name = plan.images.get(index).map_or("", |image| &image.name);
    from_fn(move |f| write!(f, "#{index} {}", quoted(name)))
}

pub(super) fn plane_name(plane: Plane) -> &'static str {
    match plane {
        Plane::Color => "colour",
        Plane::Depth => "depth",
        Plane::Stencil => "stencil",
    }
}

impl Display for Image {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { format, size: [width, height], samples, bytes, .. } = self;
        write!(f, "{format:?} {width}x{height}")?;
        if *samples > 1 {
            write!(f, ", {samples} samples")?;
        }
        let hidden = if self.hidden { ", internal" } else { "" };
        write!(f, "{hidden}{}, {bytes} bytes", if self.local { ", frame-local" } else { "" })
    }
}

impl Display for Split {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherTarget => "it draws into another target",
            Self::Clears => "it clears",
            Self::Hook => "an on_before or on_after hook runs in between",
            Self::ChildPass => "a pass does not merge with its children",
            Self::Pass => "a pass that does not draw comes in between",
            Self::Copy => "a copy comes in between",
            Self::Resolve => "a resolve comes in between",
            Self::Readback => "a readback comes in between",
            Self::Upload => "an upload comes in between",
            Self::Resize => "a resize comes in between",
            Self::SamplesResult => "one samples what the other resolves or mipmaps",
            Self::ResolveOff => "it turns off a resolve that the one before wants",
            Self::MipmapsOff => "it turns off mipmaps that the one before wants",
            Self::DepthResolveMode => "it has another depth resolve mode",
            Self::StorageWrites => "one writes storage from its fragment shaders",
            Self::NotOptimized => "optimisations are off",
        })
    }
}

pub(super) fn counted(count: u64, noun: &str, plural: &str) -> impl Display {
    from_fn(move |f| write!(f, "{count} {noun}{}", if count == 1 { "" } else { plural }))
}

/// A name on one line. `Debug` would also escape the vowel signs of many scripts.
pub(super) fn quoted(name: &str) -> impl Display {
    from_fn(move |f| {
        f.write_char('"')?;
        for letter in name.chars() {
            let moves_text = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            if letter.is_control() || moves_text || matches!(letter, '"' | '\\') {
                letter.escape_debug().fmt(f)?;
            } else {
                f.write_char(letter)?;
            }
        }
        f.write_char('"')
    })
}
