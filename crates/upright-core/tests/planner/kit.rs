//! Writing recordings by hand.

pub use upright_core::plan::report::{Plan, StepKind, Stored, describe};
pub use upright_core::plan::*;
pub use upright_core::*;

use upright_core::backend::{ReadId, Staged};
use upright_core::step::Region;

pub const SIZE: [u32; 2] = [4, 4];
pub const PLAIN: ImageDesc = ImageDesc::plain(Format::Rgba8, SIZE);
pub const MIPMAPPED: ImageDesc = ImageDesc { levels: 3, ..PLAIN };
pub const SAMPLES: ImageDesc = ImageDesc { samples: 4, ..PLAIN };
pub const STAGED: Staged = Staged { chunk: 0, offset: 0, length: 4 };

/// A pass, before it is recorded.
#[derive(Clone)]
pub struct Draft {
    pub name: &'static str,
    pub attachments: Vec<Attachment>,
    /// Each with whether it is read only at the pixel's own position.
    pub samples: Vec<(Part, bool)>,
    pub covered: u8,
    pub origin: Origin,
    pub depth_mode: DepthResolveMode,
    pub writes_stencil: bool,
}

pub fn attachment(plane: Plane, part: Part, store: bool) -> Attachment {
    Attachment { plane, part, texture: None, resolve: None, clear: None, store, mipmaps: false }
}

/// A pass that loads and stores one colour buffer.
pub fn on(part: Part) -> Draft {
    Draft {
        name: "pass",
        attachments: vec![attachment(Plane::Color, part, true)],
        samples: Vec::new(),
        covered: 0,
        origin: Origin::Top,
        depth_mode: DepthResolveMode::Min,
        writes_stencil: false,
    }
}

/// A pass whose hidden samples are resolved into a texture, and discarded.
pub fn resolving(samples: Part, texture: Part) -> Draft {
    on(samples)
        .discards()
        .color(|color| (color.texture, color.resolve) = (Some(texture), Some(texture)))
}

impl Draft {
    pub fn color(mut self, change: impl FnOnce(&mut Attachment)) -> Self {
        change(&mut self.attachments[0]);
        self
    }

    pub fn clears(self) -> Self {
        self.color(|color| color.clear = Some([0.5; 4]))
    }

    pub fn discards(self) -> Self {
        self.color(|color| color.store = false)
    }

    pub fn mipmaps(self) -> Self {
        self.color(|color| color.mipmaps = true)
    }

    pub fn unresolved(self) -> Self {
        self.color(|color| (color.resolve, color.store) = (None, true))
    }

    pub fn sampling(mut self, part: Part) -> Self {
        self.samples.push((part, false));
        self
    }

    pub fn fetching(mut self, part: Part) -> Self {
        self.samples.push((part, true));
        self
    }

    pub fn with(mut self, plane: Plane, part: Part) -> Self {
        self.attachments.push(attachment(plane, part, false));
        self
    }

    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }
}

/// The images of a device, and the frame in hand.
#[derive(Default)]
pub struct Frames {
    contents: Contents,
    pub recording: Recording,
    pub schedule: Schedule,
    pub unoptimized: bool,
    pub joins: bool,
}

impl Frames {
    pub fn image(&mut self, name: &str, desc: ImageDesc, role: Role, local: bool) -> Part {
        self.recording.has_locals |= local;
        Part { image: self.contents.insert(desc, name.into(), role, local), level: 0, layer: 0 }
    }

    pub fn texture(&mut self, desc: ImageDesc) -> Part {
        self.image("texture", desc, Role::Texture, false)
    }

    pub fn hidden(&mut self, desc: ImageDesc) -> Part {
        self.image("hidden", desc, Role::Hidden, false)
    }

    pub fn local(&mut self, desc: ImageDesc) -> Part {
        self.image("local", desc, Role::Texture, true)
    }

    /// Passes with one first attachment and one origin have one target.
    pub fn pass(&mut self, draft: Draft) -> &mut Self {
        let Recording { attachments, accesses, .. } = &mut self.recording;
        let starts = [attachments.len() as u32, accesses.len() as u32];
        let Part { image, level, layer } = draft.attachments[0].part;
        attachments.extend(draft.attachments);
        accesses.extend((0..).zip(&draft.samples).map(
            |(binding, &(Part { image, level, layer }, fetches))| Access {
                image,
                levels: level..level + 1,
                layers: layer..layer + 1,
                writes: false,
                own_pixel: fetches.then_some(SmallSlot(0, binding)),
            },
        ));
        let target = [image.0, level.into(), layer.into(), draft.origin as u32];
        let pass = Pass {
            name: draft.name.into(),
            target: target.into_iter().fold(0, |id, digit| id << 8 | u64::from(digit)),
            size: SIZE,
            orientation: Orientation::new(draft.origin, RowOrder::TopFirst),
            depth_mode: draft.depth_mode,
            attachments: starts[0]..attachments.len() as u32,
            accesses: starts[1]..accesses.len() as u32,
            commands: 0..0,
            draws: 1,
            views: 1,
            reinterpreted: 0,
            covered: draft.covered,
            effects: if draft.writes_stencil { Effects::WRITES_STENCIL } else { Effects::empty() },
        };
        self.op(Op::Pass(pass))
    }

    pub fn op(&mut self, op: Op) -> &mut Self {
        self.recording.ops.push(op);
        self
    }

    /// Plans the frame and, as a device does, commits it or takes it back.
    pub fn submit(&mut self) -> Result<Plan> {
        let Self { contents, recording, schedule, unoptimized, joins } = self;
        let options =
            Options { optimize: !*unoptimized, joins: *joins, resolves_srgb_apart: false };
        let planned = plan(recording, contents, schedule, options)
            .map(|()| describe(recording, contents, schedule));
        if planned.is_ok() {
            contents.commit()
        } else {
            contents.roll_back()
        }
        recording.clear();
        planned
    }

    pub fn plan(&mut self) -> Plan {
        self.submit().expect("a valid frame")
    }

    pub fn refusal(&mut self) -> ErrorKind {
        self.submit().expect_err("an invalid frame").kind()
    }
}

pub fn transfer(kind: TransferKind, from: Part, to: Part) -> Op {
    let (row_order, depth_mode) = (RowOrder::TopFirst, DepthResolveMode::Min);
    Op::Transfer(Transfer {
        kind,
        from,
        texture: None,
        to,
        flip: false,
        row_order,
        depth_mode,
        mipmaps: false,
    })
}

pub fn copy(from: Part, to: Part) -> Op {
    transfer(TransferKind::Copy, from, to)
}

pub fn read(part: Part) -> Op {
    Op::ReadImage(part, Rect::new(0, 0, 1, 1), DepthResolveMode::Min, ReadId(0))
}

/// Of one texel.
pub fn upload(part: Part) -> Op {
    let offset = [0, 0, part.layer.into()];
    Op::WriteImage(part.image, Region { level: part.level.into(), offset, size: [1; 3] }, STAGED)
}

pub fn kinds(plan: &Plan) -> Vec<StepKind> {
    plan.steps.iter().map(|step| step.kind).collect()
}

pub fn splits(plan: &Plan) -> Vec<Split> {
    plan.physical_passes().filter_map(|step| step.split).collect()
}

/// How each physical pass starts its first attachment.
pub fn starts(plan: &Plan) -> Vec<Start> {
    plan.physical_passes().map(|step| step.attachments[0].start).collect()
}

/// What becomes of each attachment of the first physical pass.
pub fn first_stores(plan: &Plan) -> Vec<Stored> {
    let first = plan.physical_passes().next().expect("a pass");
    first.attachments.iter().map(|drawn| drawn.stored).collect()
}
