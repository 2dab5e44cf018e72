//! Render passes, cached by what they do with each attachment.
//!
//! All have one subpass and the same external dependencies. So passes with equal formats, samples
//! and views are compatible whatever they load, store or resolve, and share their pipelines. Each
//! takes its attachments from their resting layouts, and leaves them there.

use crate::convert;
use crate::device::gpu::Gpu;
use crate::resource::image::attachment_layout;
use arrayvec::ArrayVec;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stages};
use rustc_hash::FxHashMap;
use upright_core::backend::PipelineDesc;
use upright_core::step::Load;
use upright_core::{DepthResolveMode, Format, MAX_COLOR_BUFFERS, Result};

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

    fn load(self) -> vk::AttachmentLoadOp {
        match self.0 & !Self::STORE {
            Self::KEEP => vk::AttachmentLoadOp::LOAD,
            Self::CLEAR => vk::AttachmentLoadOp::CLEAR,
            _ => vk::AttachmentLoadOp::DONT_CARE,
        }
    }

    fn store(self, gpu: &Gpu) -> vk::AttachmentStoreOp {
        use vk::AttachmentStoreOp as Store;
        if self.0 & Self::STORE != 0 || gpu.workarounds.must_store {
            Store::STORE
        } else {
            Store::DONT_CARE
        }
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
    /// Its layout during the pass.
    fn layout(&self) -> ImageLayout {
        let stays = self.rest == ImageLayout::GENERAL || self.role == Role::SampledDepth;
        if stays { self.rest } else { attachment_layout(self.format) }
    }

    fn description(&self, gpu: &Gpu) -> vk::AttachmentDescription {
        // An undefined layout drops all that shares it: depth with stencil, and every slice.
        let keeps = (self.main.0 | self.stencil.0) & Ops::KEEP != 0
            || self.is_slice
            || self.rest == ImageLayout::GENERAL;
        // A store counts as a write, though it writes back what the shaders read. To leave
        // the attachment untouched is no discard, so it also suits drivers that must store.
        let untouched =
            self.role == Role::SampledDepth && gpu.has_store_op_none;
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

/// Into the pass from earlier attachments and shaders, and out of it to later ones. Transfers have
/// barriers of their own on both sides.
fn dependencies() -> [vk::SubpassDependency; 2] {
    let attachments = Stages::EARLY_FRAGMENT_TESTS
        | Stages::LATE_FRAGMENT_TESTS
        | Stages::COLOR_ATTACHMENT_OUTPUT;
    let shaders = Stages::VERTEX_SHADER | Stages::FRAGMENT_SHADER;
    let writes = Access::COLOR_ATTACHMENT_WRITE | Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
    let reads = Access::COLOR_ATTACHMENT_READ | Access::DEPTH_STENCIL_ATTACHMENT_READ;
    let both = vk::SubpassDependency::default().src_access_mask(writes);
    [
        both.src_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(attachments | shaders)
            .dst_stage_mask(attachments)
            .dst_access_mask(reads | writes),
        both.dst_subpass(vk::SUBPASS_EXTERNAL)
            .src_stage_mask(attachments)
            .dst_stage_mask(shaders)
            .dst_access_mask(Access::SHADER_READ),
    ]
}

/// The one subpass and its attachments.
#[derive(Default)]
struct Subpass {
    attachments: Vec<vk::AttachmentDescription>,
    colors: Vec<vk::AttachmentReference>,
    resolves: Vec<vk::AttachmentReference>,
    depth: Option<vk::AttachmentReference>,
    depth_resolve: Option<(vk::AttachmentReference, DepthResolveMode)>,
    /// A bit for each view; none without multiview.
    view_mask: u32,
}

const UNUSED: vk::AttachmentReference =
    vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout: ImageLayout::UNDEFINED };

impl Subpass {
    fn new(gpu: &Gpu, attachments: &[Attachment], views: u32) -> Self {
        let view_mask = if views > 1 { u32::MAX >> (32 - views) } else { 0 };
        let mut this = Self { view_mask, ..Self::default() };
        for (attachment, it) in (0..).zip(attachments) {
            this.attachments.push(it.description(gpu));
            let reference = vk::AttachmentReference { attachment, layout: it.layout() };
            match it.role {
                Role::Color => this.colors.push(reference),
                Role::ColorResolve => {
                    this.resolves.resize(this.colors.len() - 1, UNUSED);
                    this.resolves.push(reference);
                }
                Role::Depth | Role::SampledDepth => this.depth = Some(reference),
                Role::DepthResolve(mode) => this.depth_resolve = Some((reference, mode)),
            }
        }
        let drawn = attachments.iter().filter(|it| it.role != Role::ColorResolve);
        let samples = attachments.first().map_or(1, |it| it.samples);
        this.colors.resize(color_slots(gpu, drawn.map(|it| it.format), samples), UNUSED);
        if !this.resolves.is_empty() {
            this.resolves.resize(this.colors.len(), UNUSED);
        }
        this
    }

    fn create(&self, gpu: &Gpu) -> VkResult<vk::RenderPass> {
        if let (Some((resolve, mode)), Some(create)) = (self.depth_resolve, gpu.create_render_pass2)
        {
            return self.create_with_depth_resolve(gpu, create, resolve, mode);
        }
        let mut subpass = vk::SubpassDescription::default().color_attachments(&self.colors);
        if !self.resolves.is_empty() {
            subpass = subpass.resolve_attachments(&self.resolves);
        }
        if let Some(depth) = &self.depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        let (subpasses, dependencies) = ([subpass], dependencies());
        let mut info = vk::RenderPassCreateInfo::default()
            .attachments(&self.attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let masks = [self.view_mask];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
        if self.view_mask != 0 {
            info = info.push_next(&mut multiview);
        }
        // SAFETY: by the contract the formats and samples are supported and fit together.
        unsafe { gpu.device.create_render_pass(&info, None) }
    }

    /// The same pass in the structures of Vulkan 1.2, which alone can resolve depth.
    fn create_with_depth_resolve(
        &self,
        gpu: &Gpu,
        create: vk::PFN_vkCreateRenderPass2,
        resolve: vk::AttachmentReference,
        mode: DepthResolveMode,
    ) -> VkResult<vk::RenderPass> {
        macro_rules! newer {
            ($kind:ident { $($field:ident),+ }) => {
                |old| vk::$kind { $($field: old.$field,)+ ..Default::default() }
            };
        }
        let reference: fn(&vk::AttachmentReference) -> _ =
            newer!(AttachmentReference2 { attachment, layout });
        let attachment: fn(&vk::AttachmentDescription) -> _ = newer!(AttachmentDescription2 {
            format,
            samples,
            load_op,
            store_op,
            stencil_load_op,
            stencil_store_op,
            initial_layout,
            final_layout
        });
        let dependency: fn(vk::SubpassDependency) -> _ = newer!(SubpassDependency2 {
            src_subpass,
            dst_subpass,
            src_stage_mask,
            dst_stage_mask,
            src_access_mask,
            dst_access_mask
        });
        let attachments: Vec<_> = self.attachments.iter().map(attachment).collect();
        let [colors, resolves]: [Vec<_>; 2] =
            [&self.colors, &self.resolves].map(|old| old.iter().map(reference).collect());
        let (depth, resolve) = (reference(&self.depth.unwrap_or(UNUSED)), reference(&resolve));
        let mut depth_resolve = vk::SubpassDescriptionDepthStencilResolve::default()
            .depth_resolve_mode(convert::resolve_mode(mode))
            .stencil_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO)
            .depth_stencil_resolve_attachment(&resolve);
        let mut subpass = vk::SubpassDescription2::default()
            .view_mask(self.view_mask)
            .color_attachments(&colors)
            .depth_stencil_attachment(&depth)
            .push_next(&mut depth_resolve);
        if !resolves.is_empty() {
            subpass = subpass.resolve_attachments(&resolves);
        }
        let (subpasses, dependencies) = ([subpass], dependencies().map(dependency));
        let info = vk::RenderPassCreateInfo2::default()
            .attachments(&attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
        let mut raw = vk::RenderPass::null();
        // SAFETY: the function is this device's, and by the contract the mode is a native one.
        unsafe { create(gpu.device.handle(), &info, std::ptr::null(), &mut raw) }
            .result_with_success(raw)
    }
}

/// Kept for the device's life: they hold no memory of images, and few kinds ever occur.
#[derive(Default)]
pub(crate) struct RenderPasses(FxHashMap<(PerAttachment<Attachment>, u32), vk::RenderPass>);

impl RenderPasses {
    pub fn get(
        &mut self,
        gpu: &Gpu,
        attachments: PerAttachment<Attachment>,
        views: u32,
    ) -> Result<vk::RenderPass> {
        let key = (attachments, views);
        if let Some(&raw) = self.0.get(&key) {
            return Ok(raw);
        }
        let raw = gpu.made(Subpass::new(gpu, &key.0, views).create(gpu), "make a render pass")?;
        self.0.insert(key, raw);
        Ok(raw)
    }

    /// A pass that is compatible with every pass that the pipeline may draw in.
    pub fn for_pipeline(&mut self, gpu: &Gpu, desc: &PipelineDesc<'_>) -> Result<vk::RenderPass> {
        let attachment = |format: Format| Attachment {
            role: if format.is_depth() { Role::Depth } else { Role::Color },
            format,
            samples: desc.samples,
            is_slice: false,
            rest: attachment_layout(format),
            main: Ops::default(),
            stencil: Ops::default(),
        };
        let formats = desc.colors.iter().map(|color| color.format).chain(desc.depth);
        self.get(gpu, formats.map(attachment).collect(), desc.views)
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.0.drain().for_each(|(_, raw)| unsafe { gpu.destroy(raw) });
    }
}
