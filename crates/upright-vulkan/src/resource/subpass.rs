//! Makes a render pass of its subpasses, with the dependencies that order it.
//!
//! A pass waits for earlier attachments and shaders only at its own attachments, and later passes
//! wait for it only at their fragment shaders. So a pass's vertices can be shaded while the one
//! before it is still being drawn. A pass that reads images per vertex gets a barrier instead.

use crate::convert;
use crate::device::gpu::Gpu;
use ash::prelude::VkResult;
use ash::vk::{self, AccessFlags as Access, AttachmentReference, PipelineStageFlags as Stages};
use upright_core::DepthResolveMode;

const UNUSED: AttachmentReference =
    AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout: vk::ImageLayout::UNDEFINED };

const ATTACHMENT_STAGES: Stages = Stages::from_raw(
    Stages::EARLY_FRAGMENT_TESTS.as_raw()
        | Stages::LATE_FRAGMENT_TESTS.as_raw()
        | Stages::COLOR_ATTACHMENT_OUTPUT.as_raw(),
);

/// The stages of drawing that wait for what is written to an image. The vertex shader is not among
/// them: a pass that reads images there waits by itself.
pub(crate) const IMAGE_STAGES: Stages =
    Stages::from_raw(ATTACHMENT_STAGES.as_raw() | Stages::FRAGMENT_SHADER.as_raw());

#[derive(Default)]
pub(crate) struct Subpass {
    /// Each with what it resolves into.
    pub colors: Vec<(AttachmentReference, Option<AttachmentReference>)>,
    /// At least as many as there are colours.
    pub color_slots: usize,
    pub depth: Option<AttachmentReference>,
    /// Only in a pass of one subpass.
    pub depth_resolve: Option<(AttachmentReference, DepthResolveMode)>,
    pub inputs: Vec<AttachmentReference>,
}

impl Subpass {
    fn uses(&self, attachment: u32) -> bool {
        let colors = self.colors.iter().flat_map(|(color, resolve)| resolve.iter().chain([color]));
        colors.chain(&self.depth).chain(&self.inputs).any(|it| it.attachment == attachment)
    }

    /// Its colours, and their resolves unless there is none.
    fn slots(&self) -> [Vec<AttachmentReference>; 2] {
        let slots = (0..self.color_slots)
            .map(|index| self.colors.get(index).copied().unwrap_or((UNUSED, None)));
        let resolves = self.colors.iter().any(|it| it.1.is_some());
        [
            slots.clone().map(|it| it.0).collect(),
            slots.filter(|_| resolves).map(|it| it.1.unwrap_or(UNUSED)).collect(),
        ]
    }
}

fn dependencies(subpasses: &[Subpass]) -> Vec<vk::SubpassDependency> {
    let (mut writes, mut reads) = (Access::COLOR_ATTACHMENT_WRITE, Access::COLOR_ATTACHMENT_READ);
    let mut attachment_stages = Stages::COLOR_ATTACHMENT_OUTPUT;
    if subpasses.iter().any(|it| it.depth.is_some()) {
        writes |= Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
        reads |= Access::DEPTH_STENCIL_ATTACHMENT_READ;
        attachment_stages = ATTACHMENT_STAGES;
    }
    let stages = attachment_stages | Stages::FRAGMENT_SHADER;
    let any = vk::SubpassDependency::default().src_stage_mask(stages).src_access_mask(writes);
    let into = any
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .dst_stage_mask(attachment_stages)
        .dst_access_mask(reads | writes);
    let out = any
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .dst_stage_mask(Stages::FRAGMENT_SHADER)
        .dst_access_mask(Access::SHADER_READ);
    let within = any
        .dst_stage_mask(stages)
        .dst_access_mask(reads | writes | Access::INPUT_ATTACHMENT_READ)
        .dependency_flags(vk::DependencyFlags::BY_REGION);
    let of = |subpass| {
        let earlier =
            (0..subpass).map(move |earlier| within.src_subpass(earlier).dst_subpass(subpass));
        earlier.chain([into.dst_subpass(subpass), out.src_subpass(subpass)])
    };
    (0..subpasses.len() as u32).flat_map(of).collect()
}

pub(crate) fn create_pass(
    gpu: &Gpu,
    attachments: &[vk::AttachmentDescription],
    subpasses: &[Subpass],
    views: u32,
) -> VkResult<vk::RenderPass> {
    let view_mask = if views > 1 { u32::MAX >> (32 - views) } else { 0 };
    if let ([only @ Subpass { depth_resolve: Some(resolve), .. }], Some(create)) =
        (subpasses, gpu.create_render_pass2)
    {
        return create_with_depth_resolve((gpu, create), attachments, only, *resolve, view_mask);
    }
    // What a subpass leaves alone is lost, unless it is named as preserved.
    let lists = |(index, subpass): (usize, &Subpass)| {
        let is_used = |some: &[Subpass], attachment| some.iter().any(|it| it.uses(attachment));
        let passes_by = |&it: &u32| {
            is_used(&subpasses[..index], it)
                && !subpass.uses(it)
                && is_used(&subpasses[index..], it)
        };
        (subpass.slots(), (0..attachments.len() as u32).filter(passes_by).collect::<Vec<_>>())
    };
    let lists: Vec<_> = subpasses.iter().enumerate().map(lists).collect();
    let mut descriptions = Vec::new();
    for (subpass, ([colors, resolves], preserved)) in subpasses.iter().zip(&lists) {
        let mut it = vk::SubpassDescription::default().color_attachments(colors);
        it = it.input_attachments(&subpass.inputs).preserve_attachments(preserved);
        if !resolves.is_empty() {
            it = it.resolve_attachments(resolves);
        }
        descriptions
            .push(subpass.depth.as_ref().map_or(it, |depth| it.depth_stencil_attachment(depth)));
    }
    let (dependencies, masks) = (dependencies(subpasses), [view_mask]);
    let mut info = vk::RenderPassCreateInfo::default()
        .attachments(attachments)
        .subpasses(&descriptions)
        .dependencies(&dependencies);
    let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
    if view_mask != 0 {
        info = info.push_next(&mut multiview);
    }
    // SAFETY: by the contract the formats and samples are supported and fit together.
    unsafe { gpu.device.create_render_pass(&info, None) }
}

/// A pass in the structures of Vulkan 1.2, which alone can resolve depth.
fn create_with_depth_resolve(
    (gpu, create): (&Gpu, vk::PFN_vkCreateRenderPass2),
    attachments: &[vk::AttachmentDescription],
    subpass: &Subpass,
    (resolve, mode): (AttachmentReference, DepthResolveMode),
    view_mask: u32,
) -> VkResult<vk::RenderPass> {
    macro_rules! newer {
        ($kind:ident { $($field:ident),+ }) => {
            |old| vk::$kind { $($field: old.$field,)+ ..Default::default() }
        };
    }
    let reference: fn(&AttachmentReference) -> _ =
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
    let dependency: fn(&vk::SubpassDependency) -> _ = newer!(SubpassDependency2 {
        src_subpass,
        dst_subpass,
        src_stage_mask,
        dst_stage_mask,
        src_access_mask,
        dst_access_mask
    });
    let attachments: Vec<_> = attachments.iter().map(attachment).collect();
    let dependencies: Vec<_> =
        dependencies(std::slice::from_ref(subpass)).iter().map(dependency).collect();
    let [colors, resolves]: [Vec<_>; 2] =
        subpass.slots().map(|old| old.iter().map(reference).collect());
    let (depth, resolve) = (reference(&subpass.depth.unwrap_or(UNUSED)), reference(&resolve));
    let mut depth_resolve = vk::SubpassDescriptionDepthStencilResolve::default()
        .depth_resolve_mode(convert::resolve_mode(mode))
        .stencil_resolve_mode(vk::ResolveModeFlags::SAMPLE_ZERO)
        .depth_stencil_resolve_attachment(&resolve);
    let mut subpass = vk::SubpassDescription2::default()
        .view_mask(view_mask)
        .color_attachments(&colors)
        .depth_stencil_attachment(&depth)
        .push_next(&mut depth_resolve);
    if !resolves.is_empty() {
        subpass = subpass.resolve_attachments(&resolves);
    }
    let subpasses = [subpass];
    let info = vk::RenderPassCreateInfo2::default()
        .attachments(&attachments)
        .subpasses(&subpasses)
        .dependencies(&dependencies);
    let mut raw = vk::RenderPass::null();
    // SAFETY: the function is this device's, and by the contract the mode is a native one.
    unsafe { create(gpu.device.handle(), &info, std::ptr::null(), &mut raw) }
        .result_with_success(raw)
}
