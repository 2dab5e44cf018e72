//! Native render passes.
//!
//! All have one subpass and the same external dependencies. So passes with equal formats and
//! samples are compatible whatever they load, store or resolve, and share their pipelines.

use crate::gpu::Gpu;
use crate::image::attachment_layout;
use crate::quirks::Quirks;
use crate::{Vulkan, convert};
use arrayvec::ArrayVec;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stages};
use rustc_hash::FxHashMap;
use upright_core::step::Load;
use upright_core::{DepthResolveMode, Format, MAX_COLOR_BUFFERS, Result};

/// A value for each attachment of a pass. A resolve attachment follows its source.
pub(crate) type PerAttachment<T> = ArrayVec<T, { 2 * MAX_COLOR_BUFFERS + 2 }>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    Color,
    Depth,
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

    fn store(self, quirks: &Quirks) -> vk::AttachmentStoreOp {
        use vk::AttachmentStoreOp as Store;
        if self.0 & Self::STORE != 0 || quirks.must_store { Store::STORE } else { Store::DONT_CARE }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Attachment {
    pub role: Role,
    pub format: vk::Format,
    pub samples: u32,
    pub rest: ImageLayout,
    pub main: Ops,
    pub stencil: Ops,
}

impl Attachment {
    fn stays_general(&self, quirks: &Quirks) -> bool {
        quirks.ignores_layouts && self.rest == ImageLayout::GENERAL
    }

    fn description(&self, quirks: &Quirks) -> vk::AttachmentDescription {
        // Depth and stencil share one layout, so keeping either forbids an undefined one.
        let keeps = (self.main.0 | self.stencil.0) & Ops::KEEP != 0 || self.stays_general(quirks);
        vk::AttachmentDescription::default()
            .format(self.format)
            .samples(vk::SampleCountFlags::from_raw(self.samples))
            .load_op(self.main.load())
            .store_op(self.main.store(quirks))
            .stencil_load_op(self.stencil.load())
            .stencil_store_op(self.stencil.store(quirks))
            .initial_layout(if keeps { self.rest } else { ImageLayout::UNDEFINED })
            .final_layout(self.rest)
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
}

const UNUSED: vk::AttachmentReference =
    vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout: ImageLayout::UNDEFINED };

impl Subpass {
    fn new(attachments: &[Attachment], quirks: &Quirks) -> Self {
        let mut this = Self::default();
        for (attachment, it) in (0..).zip(attachments) {
            this.attachments.push(it.description(quirks));
            let depth = matches!(it.role, Role::Depth | Role::DepthResolve(_));
            let layout = if it.stays_general(quirks) { it.rest } else { attachment_layout(depth) };
            let reference = vk::AttachmentReference { attachment, layout };
            match it.role {
                Role::Color => this.colors.push(reference),
                Role::ColorResolve => {
                    this.resolves.resize(this.colors.len() - 1, UNUSED);
                    this.resolves.push(reference);
                }
                Role::Depth => this.depth = Some(reference),
                Role::DepthResolve(mode) => this.depth_resolve = Some((reference, mode)),
            }
        }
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
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&self.attachments)
            .subpasses(&subpasses)
            .dependencies(&dependencies);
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
pub(crate) struct RenderPasses(FxHashMap<Box<[Attachment]>, vk::RenderPass>);

impl RenderPasses {
    pub fn get(&mut self, gpu: &Gpu, attachments: &[Attachment]) -> Result<vk::RenderPass> {
        if let Some(&raw) = self.0.get(attachments) {
            return Ok(raw);
        }
        let raw =
            gpu.made(Subpass::new(attachments, &gpu.quirks).create(gpu), "make a render pass")?;
        self.0.insert(attachments.into(), raw);
        Ok(raw)
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.0.values().for_each(|&raw| unsafe { gpu.destroy(raw) });
    }
}

impl Vulkan {
    /// A pass that is compatible with every pass over such attachments.
    pub(crate) fn compatible_pass(
        &mut self,
        colors: &[Format],
        depth: Option<Format>,
        samples: u32,
    ) -> Result<vk::RenderPass> {
        let attachment = |format: &Format| Attachment {
            role: if format.is_depth() { Role::Depth } else { Role::Color },
            format: self.formats.raw(*format),
            samples,
            rest: attachment_layout(format.is_depth()),
            main: Ops::default(),
            stencil: Ops::default(),
        };
        let attachments: Vec<_> = colors.iter().chain(&depth).map(attachment).collect();
        self.render_passes.get(&self.gpu, &attachments)
    }
}
