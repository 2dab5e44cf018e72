//! Raw Vulkan's render passes, layouts and pipelines.

use super::device::Owner;
use crate::player::Result;
use crate::scene::{self, Attribute, Blend, Depth, DepthTest, Scene, Shader};
use crate::wgsl::{Form, uniforms_group};
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stage};
use std::ffi::CString;

pub const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
pub const DEPTH_FORMAT: vk::Format = vk::Format::D32_SFLOAT;
const MODULES: &[(&str, Form, &[u32])] = include!(concat!(env!("OUT_DIR"), "/spirv.rs"));

/// Clears its target and leaves it ready to sample, so that a frame needs no barrier call.
pub fn render_pass(owner: &Owner<'_>, depth: Depth) -> Result<vk::RenderPass> {
    use vk::{AttachmentLoadOp as Load, AttachmentStoreOp as Store};
    let (mut attachments, mut subpass) = (Vec::new(), vk::SubpassDescription::default());
    let (mut stages, mut writes, mut reads) = (Stage::empty(), Access::empty(), Access::empty());
    let mut attach = |format, load, store| {
        let described = vk::AttachmentDescription::default()
            .format(format)
            .samples(vk::SampleCountFlags::TYPE_1)
            .load_op(load)
            .store_op(store)
            .initial_layout(ImageLayout::GENERAL)
            .final_layout(ImageLayout::GENERAL);
        attachments.push(described);
        [vk::AttachmentReference {
            attachment: attachments.len() as u32 - 1,
            layout: ImageLayout::GENERAL,
        }]
    };
    let (colors, tested);
    if depth != Depth::Only {
        colors = attach(FORMAT, Load::CLEAR, Store::STORE);
        subpass = subpass.color_attachments(&colors);
        stages |= Stage::COLOR_ATTACHMENT_OUTPUT;
        (writes, reads) = (Access::COLOR_ATTACHMENT_WRITE, Access::COLOR_ATTACHMENT_READ);
    }
    if depth != Depth::None {
        let load = if matches!(depth, Depth::Of(_)) { Load::LOAD } else { Load::CLEAR };
        let store = if depth == Depth::Only { Store::STORE } else { Store::DONT_CARE };
        tested = attach(DEPTH_FORMAT, load, store);
        subpass = subpass.depth_stencil_attachment(&tested[0]);
        stages |= Stage::EARLY_FRAGMENT_TESTS | Stage::LATE_FRAGMENT_TESTS;
        writes |= Access::DEPTH_STENCIL_ATTACHMENT_WRITE;
        reads |= Access::DEPTH_STENCIL_ATTACHMENT_READ;
    }
    let before = vk::SubpassDependency::default()
        .src_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(Stage::FRAGMENT_SHADER | stages)
        .src_access_mask(writes)
        .dst_stage_mask(stages)
        .dst_access_mask(writes | reads);
    let after = vk::SubpassDependency::default()
        .dst_subpass(vk::SUBPASS_EXTERNAL)
        .src_stage_mask(stages)
        .src_access_mask(writes)
        .dst_stage_mask(Stage::FRAGMENT_SHADER)
        .dst_access_mask(Access::SHADER_READ);
    let (subpasses, dependencies) = ([subpass], [before, after]);
    let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
    // SAFETY: the description is valid.
    owner.keep(unsafe {
        owner.gpu.device.create_render_pass(&info.dependencies(&dependencies), None)
    })
}

/// The stages that read a shader's per-draw uniforms, or for any scene but sprites, that might.
pub fn uniform_stages(scene: &Scene) -> vk::ShaderStageFlags {
    match scene.pipelines.iter().all(|pipeline| pipeline.shader == Shader::SPRITE) {
        true => vk::ShaderStageFlags::VERTEX,
        false => vk::ShaderStageFlags::VERTEX | vk::ShaderStageFlags::FRAGMENT,
    }
}

#[derive(Clone, Copy, Default)]
pub struct Pipeline {
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub uniforms_group: u32,
}

/// What a scene's pipelines are made for.
pub struct Compiler<'a> {
    pub owner: &'a Owner<'a>,
    pub scene: &'a Scene,
    /// By group.
    pub layouts: &'a [vk::DescriptorSetLayout],
    pub empty: vk::DescriptorSetLayout,
    /// Of the uniforms at dynamic offsets, unless they are pushed.
    pub offsets: Option<vk::DescriptorSetLayout>,
}

impl Compiler<'_> {
    /// Every layout has the same push constants, so that a new pipeline disturbs no set.
    fn layout(&self, desc: &scene::Pipeline, uniforms_group: u32) -> Result<vk::PipelineLayout> {
        let mut sets = vec![self.empty; uniforms_group as usize + usize::from(desc.batched)];
        for &group in &desc.groups {
            sets[self.scene.groups[group].number as usize] = self.layouts[group];
        }
        sets.extend(self.offsets.filter(|_| desc.uniform_bytes > 0));
        let (stage_flags, size) = (uniform_stages(self.scene), self.scene.most_uniform_bytes());
        let pushed = (self.offsets.is_none() && size > 0).then_some(vk::PushConstantRange {
            stage_flags,
            offset: 0,
            size,
        });
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&sets);
        let info = info.push_constant_ranges(pushed.as_slice());
        // SAFETY: the set layouts are this device's.
        self.owner.keep(unsafe { self.owner.gpu.device.create_pipeline_layout(&info, None) })
    }

    pub fn pipeline(
        &self,
        desc: &scene::Pipeline,
        render_pass: vk::RenderPass,
    ) -> Result<Pipeline> {
        let (device, uniforms_group) = (&self.owner.gpu.device, uniforms_group(desc.shader.wgsl));
        let plain = if self.offsets.is_some() { Form::Buffered } else { Form::Pushed };
        let wanted = (desc.shader.name, if desc.batched { Form::Batched } else { plain });
        let found = MODULES.iter().find(|&&(name, form, _)| (name, form) == wanted);
        let info = vk::ShaderModuleCreateInfo::default().code(found.ok_or("it is not compiled")?.2);
        // SAFETY: the build script validated the module.
        let module = self.owner.keep(unsafe { device.create_shader_module(&info, None) })?;
        let names = [CString::new(desc.vertex)?, CString::new(desc.fragment.unwrap_or_default())?];
        let stage = vk::PipelineShaderStageCreateInfo::default().module(module);
        let stages = [
            stage.stage(vk::ShaderStageFlags::VERTEX).name(&names[0]),
            stage.stage(vk::ShaderStageFlags::FRAGMENT).name(&names[1]),
        ];

        let stream = |(binding, stream): (u32, &&[Attribute])| {
            vk::VertexInputBindingDescription::default()
                .binding(binding)
                .stride(scene::stride(stream))
        };
        let attribute = |(kind, [binding, location, offset]): (_, [u32; 3])| {
            let format = match kind {
                Attribute::Float2 => vk::Format::R32G32_SFLOAT,
                Attribute::Float3 => vk::Format::R32G32B32_SFLOAT,
                Attribute::Unorm8x4 => vk::Format::R8G8B8A8_UNORM,
                Attribute::Uint8x4 => vk::Format::R8G8B8A8_UINT,
            };
            vk::VertexInputAttributeDescription { location, binding, format, offset }
        };
        let streams: Vec<_> = (0..).zip(desc.streams).map(stream).collect();
        let attributes: Vec<_> = scene::attributes(desc.streams).map(attribute).collect();
        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&streams)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let cull = if desc.culls { vk::CullModeFlags::BACK } else { vk::CullModeFlags::NONE };
        let raster =
            vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0).cull_mode(cull);
        let samples = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let equal = desc.depth == DepthTest::Equal;
        let depth = vk::PipelineDepthStencilStateCreateInfo::default()
            .depth_test_enable(desc.depth != DepthTest::Off)
            .depth_write_enable(desc.depth == DepthTest::Write)
            .depth_compare_op(if equal { vk::CompareOp::EQUAL } else { vk::CompareOp::LESS });
        let kept = match desc.blend {
            Some(Blend::Premultiplied) => vk::BlendFactor::ONE_MINUS_SRC_ALPHA,
            _ => vk::BlendFactor::ONE,
        };
        let colors = [vk::PipelineColorBlendAttachmentState::default()
            .blend_enable(desc.blend.is_some())
            .src_color_blend_factor(vk::BlendFactor::ONE)
            .src_alpha_blend_factor(vk::BlendFactor::ONE)
            .dst_color_blend_factor(kept)
            .dst_alpha_blend_factor(kept)
            .color_write_mask(vk::ColorComponentFlags::from_raw(desc.mask.into()))];
        let has_color = self.scene.images[desc.target].depth != Depth::Only;
        let blend = vk::PipelineColorBlendStateCreateInfo::default()
            .attachments(&colors[..has_color.into()]);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default()
            .dynamic_states(&[vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR]);
        let layout = self.layout(desc, uniforms_group)?;
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages[..=desc.fragment.is_some().into()])
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&raster)
            .multisample_state(&samples)
            .depth_stencil_state(&depth)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(layout)
            .render_pass(render_pass);
        // SAFETY: the layout and the pass match the shaders.
        let made =
            unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) };
        let pipeline = self.owner.keep(made.map(|all| all[0]).map_err(|(_, error)| error))?;
        Ok(Pipeline { pipeline, layout, uniforms_group })
    }
}
