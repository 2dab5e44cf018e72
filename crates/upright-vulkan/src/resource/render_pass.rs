//! Render passes, cached by what they do with each attachment.
//!
//! Their external dependencies differ only by whether they have depth. So passes of one subpass, with
//! equal formats, samples and views, are compatible whatever they load, store or resolve, and share
//! their pipelines. Each takes its attachments from their resting layouts, and leaves them there.

use crate::device::gpu::Gpu;
use crate::resource::image::attachment_layout;
use crate::resource::subpass::{self, Subpass};
use arrayvec::ArrayVec;
use ash::vk::{self, ImageLayout};
use upright_core::step::Load;
use upright_core::{DepthResolveMode, Format, MAX_COLOR_BUFFERS, Map, Result};

/// A value for each attachment of a pass. A resolve attachment follows its source.
pub(crate) type PerAttachment<T> = ArrayVec<T, { 2 * MAX_COLOR_BUFFERS + 2 }>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Color,
    Depth,
    /// Depth that is tested, and read by the shaders too.
    SampledDepth,
    ColorResolve,
    DepthResolve(DepthResolveMode),
    /// Read by a later subpass at its own pixel.
    Input,
}

impl Role {
    /// The layout of an attachment while it plays this role.
    pub fn layout(self, format: Format, rest: ImageLayout) -> ImageLayout {
        match self {
            _ if rest == ImageLayout::GENERAL => rest,
            Self::SampledDepth => rest,
            Self::Input if format.is_depth() => ImageLayout::DEPTH_STENCIL_READ_ONLY_OPTIMAL,
            Self::Input => ImageLayout::SHADER_READ_ONLY_OPTIMAL,
            _ => attachment_layout(format),
        }
    }
}

/// How colour, depth or stencil starts and ends.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Ops(u8);

impl Ops {
    const KEEP: u8 = 1;
    const CLEAR: u8 = 2;
    const STORE: u8 = 4;

    #[inline]
    pub fn new<T>(load: &Load<T>, store: bool) -> Self {
        let load = match load {
            Load::Keep => Self::KEEP,
            Load::Clear(_) => Self::CLEAR,
            Load::DontCare => 0,
        };
        Self(load | if store { Self::STORE } else { 0 })
    }

    /// Starts as this does, and ends as `later` does.
    pub fn then(self, later: Self) -> Self {
        Self(self.0 & !Self::STORE | later.0 & Self::STORE)
    }

    pub fn stores(self) -> bool {
        self.0 & Self::STORE != 0
    }

    pub fn touches_memory(self) -> bool {
        self.0 & (Self::KEEP | Self::STORE) != 0
    }

    fn load(self) -> vk::AttachmentLoadOp {
        match self.0 & !Self::STORE {
            Self::KEEP => vk::AttachmentLoadOp::LOAD,
            Self::CLEAR => vk::AttachmentLoadOp::CLEAR,
            _ => vk::AttachmentLoadOp::DONT_CARE,
        }
    }

    fn store(self, gpu: &Gpu) -> vk::AttachmentStoreOp {
        use vk::AttachmentStoreOp as Store;
        if self.stores() || gpu.workarounds.must_store { Store::STORE } else { Store::DONT_CARE }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Attachment {
    pub role: Role,
    pub format: Format,
    pub samples: u32,
    /// Whether it is part of a volume, whose other slices change layout with it.
    pub is_slice: bool,
    pub rest: ImageLayout,
    pub main: Ops,
    pub stencil: Ops,
}

impl Attachment {
    /// Without all that has no bearing on which passes are compatible.
    fn bare(role: Role, format: Format, samples: u32) -> Self {
        let (main, stencil) = Default::default();
        Self {
            role,
            format,
            samples,
            is_slice: false,
            rest: attachment_layout(format),
            main,
            stencil,
        }
    }

    fn description(&self, gpu: &Gpu) -> vk::AttachmentDescription {
        // An undefined layout drops all that shares it: depth with stencil, and every slice.
        let keeps = (self.main.0 | self.stencil.0) & Ops::KEEP != 0
            || self.is_slice
            || self.rest == ImageLayout::GENERAL;
        // A store counts as a write, though it writes back what the shaders read. To leave
        // the attachment untouched is no discard, so it also suits drivers that must store.
        let untouched = self.role == Role::SampledDepth && gpu.has_store_op_none;
        vk::AttachmentDescription::default()
            .format(gpu.formats.raw(self.format))
            .samples(vk::SampleCountFlags::from_raw(self.samples))
            .load_op(self.main.load())
            .store_op(if untouched { vk::AttachmentStoreOp::NONE } else { self.main.store(gpu) })
            .stencil_load_op(self.stencil.load())
            .stencil_store_op(self.stencil.store(gpu))
            .initial_layout(if keeps { self.rest } else { ImageLayout::UNDEFINED })
            .final_layout(self.rest)
    }
}

/// How many colour slots a subpass over such attachments has, and so each pipeline for it.
pub(crate) fn color_slots(gpu: &Gpu, formats: impl Iterator<Item = Format>, samples: u32) -> usize {
    let formats: PerAttachment<_> = formats.collect();
    match formats[..] {
        [Format::Rgba8 | Format::Bgra8]
            if samples == 1 && gpu.workarounds.pads_lone_color_attachment =>
        {
            2
        }
        _ => formats.iter().filter(|format| !format.is_depth()).count(),
    }
}

/// What one subpass does with one attachment. A resolve follows its source.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Reference {
    pub subpass: u32,
    pub attachment: u32,
    pub role: Role,
}

/// A pass of several subpasses.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct ChainDesc {
    pub attachments: Vec<Attachment>,
    /// By rising subpass.
    pub references: Vec<Reference>,
}

fn create(
    gpu: &Gpu,
    attachments: &[Attachment],
    references: &[Reference],
    views: u32,
) -> Result<vk::RenderPass> {
    let subpass = |references: &[Reference]| {
        let mut subpass = Subpass::default();
        let of = |it: &Reference| &attachments[it.attachment as usize];
        for it in references {
            let layout = it.role.layout(of(it).format, of(it).rest);
            let reference = vk::AttachmentReference { attachment: it.attachment, layout };
            match it.role {
                Role::Color => subpass.colors.push((reference, None)),
                Role::ColorResolve => {
                    subpass.colors.last_mut().expect("it follows its source").1 = Some(reference)
                }
                Role::Depth | Role::SampledDepth => subpass.depth = Some(reference),
                Role::DepthResolve(mode) => subpass.depth_resolve = Some((reference, mode)),
                Role::Input => subpass.inputs.push(reference),
            }
        }
        let drawn =
            references.iter().filter(|it| !matches!(it.role, Role::ColorResolve | Role::Input));
        subpass.color_slots =
            color_slots(gpu, drawn.map(|it| of(it).format), of(&references[0]).samples);
        subpass
    };
    let subpasses: Vec<_> =
        references.chunk_by(|a, b| a.subpass == b.subpass).map(subpass).collect();
    let attachments: Vec<_> = attachments.iter().map(|it| it.description(gpu)).collect();
    gpu.made(subpass::create_pass(gpu, &attachments, &subpasses, views), "make a render pass")
}

/// Kept for the device's life: they hold no memory of images, and few kinds ever occur.
#[derive(Default)]
pub(crate) struct RenderPasses {
    /// By their attachments and views.
    single: Map<(PerAttachment<Attachment>, u32), vk::RenderPass>,
    /// Each with the one pass that stands for all that are compatible with it.
    chains: Map<ChainDesc, (vk::RenderPass, vk::RenderPass)>,
}

impl RenderPasses {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        attachments: PerAttachment<Attachment>,
        views: u32,
    ) -> Result<vk::RenderPass> {
        let key = (attachments, views);
        if let Some(&raw) = self.single.get(&key) {
            return Ok(raw);
        }
        let reference = |(attachment, it): (u32, &Attachment)| Reference {
            subpass: 0,
            attachment,
            role: it.role,
        };
        let references: Vec<_> = (0..).zip(&key.0).map(reference).collect();
        let raw = create(gpu, &key.0, &references, views)?;
        self.single.insert(key, raw);
        Ok(raw)
    }

    /// A pass that is compatible with every pass of one subpass that draws into such attachments.
    pub fn compatible(
        &mut self,
        gpu: &Gpu,
        formats: impl Iterator<Item = Format>,
        samples: u32,
        views: u32,
    ) -> Result<vk::RenderPass> {
        let role = |format: Format| if format.is_depth() { Role::Depth } else { Role::Color };
        self.get(gpu, formats.map(|it| Attachment::bare(role(it), it, samples)).collect(), views)
    }

    /// The pass, and the one that stands for all that are compatible with it.
    pub fn for_chain(
        &mut self,
        gpu: &Gpu,
        desc: &ChainDesc,
    ) -> Result<(vk::RenderPass, vk::RenderPass)> {
        if let Some(&known) = self.chains.get(desc) {
            return Ok(known);
        }
        let mut bare = desc.clone();
        bare.attachments
            .iter_mut()
            .for_each(|it| *it = Attachment::bare(it.role, it.format, it.samples));
        let compatible = if bare == *desc { None } else { Some(self.for_chain(gpu, &bare)?.0) };
        let raw = create(gpu, &desc.attachments, &desc.references, 1)?;
        Ok(*self.chains.get_or_insert_with(desc.clone(), || (raw, compatible.unwrap_or(raw))))
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        let all = self.single.drain().map(|it| it.1).chain(self.chains.drain().map(|it| it.1.0));
        // SAFETY: the device is idle and about to go.
        all.for_each(|raw| unsafe { gpu.destroy(raw) });
    }
}
