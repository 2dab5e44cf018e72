//! All that the driver needs to compile a pipeline, as plain data that another thread can take.
//!
//! The handles in it belong to a program, which outlives its pipelines, and to a render pass, which
//! lives as long as the device.

use crate::convert;
use crate::device::dynamic_state::{RASTER_STATES, Raster, Values};
use crate::device::gpu::Gpu;
use crate::resource::batch_source::Batch;
use crate::resource::program::Program;
use crate::resource::render_pass::color_slots;
use crate::turn::Turn;
use arrayvec::ArrayVec;
use ash::prelude::VkResult;
use ash::vk::{self, Handle, LineRasterizationModeEXT as LineMode, ShaderStageFlags as Stages};
use std::mem::take;
use upright_core::backend::{ColorTarget, PipelineDesc};
use upright_core::shader::{Slot, Spirv};
use upright_core::step::MAX_TILE_INPUTS;
use upright_core::{
    ColorMask, MAX_COLOR_BUFFERS, RasterState, StencilFace, Topology, VertexLayout,
};

/// How a variant differs from its pipeline. The default is not at all.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Variation {
    /// A pass that is compatible with those that it draws in; null for the pipeline's own.
    pub pass: vk::RenderPass,
    pub subpass: u32,
    /// The bindings of the subpass's input attachments, in order.
    pub inputs: [Option<Slot>; MAX_TILE_INPUTS],
    pub turn: Turn,
    /// Added to the view index.
    pub first_view: u32,
    pub batch: Option<Batch>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct PipelineState {
    layout: vk::PipelineLayout,
    modules: ArrayVec<(Stages, vk::ShaderModule), 2>,
    /// `None` for compute.
    graphics: Option<Graphics>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Graphics {
    render_pass: vk::RenderPass,
    vertex_buffers: Vec<VertexLayout>,
    raster: RasterState,
    line_mode: Option<LineMode>,
    colors: ArrayVec<ColorTarget, MAX_COLOR_BUFFERS>,
    /// At least as many as there are colours.
    color_slots: usize,
    /// Whether commands set what is in [`Raster`].
    has_dynamic_raster: bool,
    has_dynamic_masks: bool,
    samples: u32,
    subpass: u32,
    /// The specialisation constants, each an id and its value. A shader has only some of them.
    constants: Vec<[u32; 2]>,
}

impl PipelineState {
    pub fn compute(program: &Program) -> Self {
        Self { layout: program.interface.layout, modules: program.modules.clone(), graphics: None }
    }

    pub fn graphics(
        gpu: &Gpu,
        program: &Program,
        desc: &PipelineDesc<'_>,
        render_pass: vk::RenderPass,
    ) -> Self {
        let formats = desc.colors.iter().map(|color| color.format).chain(desc.depth);
        let graphics = Graphics {
            render_pass,
            vertex_buffers: desc.vertex_buffers.to_vec(),
            raster: desc.raster,
            line_mode: line_mode(gpu, desc),
            colors: desc.colors.iter().copied().collect(),
            color_slots: color_slots(gpu, formats, desc.samples),
            has_dynamic_raster: false,
            has_dynamic_masks: false,
            samples: desc.samples,
            subpass: 0,
            constants: vec![
                [Spirv::FLIPPED, desc.flipped.into()],
                [
                    Spirv::POINT_COORD_AT_CORNER,
                    (desc.samples > 1 && gpu.workarounds.point_coord_at_corner).into(),
                ],
                [
                    Spirv::DEPTH_AT_FIRST_SAMPLE,
                    (desc.samples > 1 && gpu.workarounds.depth_at_first_sample).into(),
                ],
            ],
        };
        Self { graphics: Some(graphics), ..Self::compute(program) }
    }

    pub fn has_attributes_per_instance(&self) -> bool {
        let mut layouts = self.graphics.iter().flat_map(|it| &it.vertex_buffers);
        layouts.any(|it| it.per_instance && !it.attributes.is_empty())
    }

    /// Takes out what commands will set, so that states which differ only in that are equal. `None` for compute.
    pub fn take_dynamic(&mut self, gpu: &Gpu) -> Option<Values> {
        let (it, mut values) = (self.graphics.as_mut()?, Values::default());
        it.has_dynamic_raster = gpu.dynamic_state.has_raster();
        it.has_dynamic_masks = gpu.dynamic_state.has_masks() && it.color_slots > 0;
        if it.has_dynamic_raster {
            let RasterState { cull, front_face, depth, .. } = &mut it.raster;
            values.raster =
                Some(Raster { cull: take(cull), front_face: take(front_face), depth: take(depth) });
        }
        if it.has_dynamic_masks {
            let mut masks = [ColorMask::empty(); MAX_COLOR_BUFFERS];
            for (mask, color) in masks.iter_mut().zip(&mut it.colors) {
                *mask = color.mask;
                // An empty one may stand for an output that the shader lacks, which validation looks for.
                color.mask = if mask.is_empty() { *mask } else { ColorMask::all() };
            }
            values.masks = Some((masks, it.color_slots as u8));
        }
        Some(values)
    }

    /// The state of a variant, whose program is this one's or one made from it.
    pub fn varied(&self, program: &Program, variation: &Variation) -> Self {
        let mut graphics = self.graphics.clone();
        if let Some(it) = &mut graphics {
            if !variation.pass.is_null() {
                (it.render_pass, it.subpass) = (variation.pass, variation.subpass);
            }
            it.constants.extend([
                [Spirv::FIRST_VIEW, variation.first_view],
                [Spirv::TURNS, variation.turn.quarters],
                [Spirv::WIDTH, variation.turn.picture[0]],
                [Spirv::HEIGHT, variation.turn.picture[1]],
            ]);
        }
        Self { graphics, ..Self::compute(program) }
    }

    /// # Safety
    /// The device and the cache are those of its program, which is still alive.
    pub unsafe fn compile(
        &self,
        device: &ash::Device,
        cache: vk::PipelineCache,
    ) -> VkResult<vk::Pipeline> {
        let values = self.graphics.as_ref().map_or(&[][..], |it| &it.constants);
        let entry = |(index, &[constant_id, _]): (u32, &[u32; 2])| vk::SpecializationMapEntry {
            constant_id,
            offset: 8 * index + 4,
            size: 4,
        };
        let entries: Vec<_> = (0..).zip(values).map(entry).collect();
        let constants = vk::SpecializationInfo::default()
            .map_entries(&entries)
            .data(bytemuck::cast_slice(values));
        let stage = |&(stage, module): &(Stages, vk::ShaderModule)| {
            let info = vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module);
            let info = info.name(c"main");
            if values.is_empty() { info } else { info.specialization_info(&constants) }
        };
        let stages: ArrayVec<_, 2> = self.modules.iter().map(stage).collect();
        // SAFETY: by the contract the shaders are within the limits, and fit each other, the
        // vertices and the attachments.
        let made = unsafe {
            match &self.graphics {
                Some(graphics) => graphics.with_info(|info| {
                    let info = info.stages(&stages).layout(self.layout);
                    device.create_graphics_pipelines(cache, &[info], None)
                }),
                None => {
                    let info = vk::ComputePipelineCreateInfo::default().stage(stages[0]);
                    device.create_compute_pipelines(cache, &[info.layout(self.layout)], None)
                }
            }
        };
        made.map(|pipelines| pipelines[0]).map_err(|(_, code)| code)
    }
}

impl Graphics {
    /// Lends out the description of all but the shaders and their layout.
    fn with_info<T>(&self, call: impl FnOnce(vk::GraphicsPipelineCreateInfo<'_>) -> T) -> T {
        let raster = &self.raster;
        let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
        for (binding, layout) in (0..).zip(&self.vertex_buffers) {
            if layout.attributes.is_empty() {
                continue;
            }
            use vk::VertexInputRate as Rate;
            let input_rate = if layout.per_instance { Rate::INSTANCE } else { Rate::VERTEX };
            bindings.push(vk::VertexInputBindingDescription {
                binding,
                stride: layout.stride,
                input_rate,
            });
            attributes.extend(layout.attributes.iter().map(|it| {
                vk::VertexInputAttributeDescription {
                    location: it.location,
                    binding,
                    format: convert::vertex_format(it.format),
                    offset: it.offset,
                }
            }));
        }

        let vertices = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
            .topology(convert::topology(raster.topology))
            .primitive_restart_enable(matches!(
                raster.topology,
                Topology::LineStrip | Topology::TriangleStrip
            ));
        let viewport =
            vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
        let (mut rasterization, mut lines) = (rasterization(raster), LineState::default());
        if let Some(mode) = self.line_mode {
            lines.line_rasterization_mode = mode;
            rasterization = rasterization.push_next(&mut lines);
        }
        let sample_mask = [raster.only_sample.map_or(u32::MAX, |sample| 1 << sample)];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(self.samples))
            .sample_mask(&sample_mask)
            // GL ignores it with one sample, where Vulkan would turn it into an alpha test.
            .alpha_to_coverage_enable(raster.alpha_to_coverage && self.samples > 1);
        let depth_stencil = depth_stencil(raster);
        let mut blends: Vec<_> = self.colors.iter().map(blend).collect();
        blends.resize(self.color_slots, Default::default());
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let mut states = vec![
            vk::DynamicState::VIEWPORT,
            vk::DynamicState::SCISSOR,
            vk::DynamicState::STENCIL_REFERENCE,
            vk::DynamicState::BLEND_CONSTANTS,
        ];
        if self.has_dynamic_raster {
            states.extend(RASTER_STATES);
        }
        if self.has_dynamic_masks {
            states.push(vk::DynamicState::COLOR_WRITE_MASK_EXT);
        }
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&states);
        let info = vk::GraphicsPipelineCreateInfo::default()
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .render_pass(self.render_pass)
            .subpass(self.subpass);
        call(info)
    }
}

type LineState<'a> = vk::PipelineRasterizationLineStateCreateInfoEXT<'a>;

/// How GL draws lines, if this pipeline draws any and the driver can be told: by Bresenham's rule
/// with one sample, and as rectangles with several. Left to itself, a Vulkan driver draws
/// rectangles or parallelograms with any number.
fn line_mode(gpu: &Gpu, desc: &PipelineDesc<'_>) -> Option<LineMode> {
    let draws_lines = match desc.raster.topology {
        Topology::Points => false,
        Topology::Lines | Topology::LineStrip => true,
        Topology::Triangles | Topology::TriangleStrip => desc.raster.wireframe,
    };
    let (mode, has) = match desc.samples {
        1 => (LineMode::BRESENHAM, gpu.features.bresenham_lines),
        _ => (LineMode::RECTANGULAR, gpu.features.rectangular_lines),
    };
    (draws_lines && has).then_some(mode)
}

fn rasterization<'a>(raster: &RasterState) -> vk::PipelineRasterizationStateCreateInfo<'a> {
    let [constant, slope] = raster.depth_bias;
    let triangles = matches!(raster.topology, Topology::Triangles | Topology::TriangleStrip);
    vk::PipelineRasterizationStateCreateInfo::default()
        .depth_clamp_enable(raster.depth_clamp)
        .polygon_mode(if raster.wireframe { vk::PolygonMode::LINE } else { vk::PolygonMode::FILL })
        .cull_mode(convert::cull(raster.cull))
        .front_face(convert::front_face(raster.front_face))
        .depth_bias_enable(triangles && raster.depth_bias != [0.0; 2])
        .depth_bias_constant_factor(constant)
        .depth_bias_slope_factor(slope)
        .line_width(1.0)
}

fn depth_stencil(raster: &RasterState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let stencil = raster.stencil.unwrap_or_default();
    let face = |face: StencilFace| vk::StencilOpState {
        fail_op: convert::stencil_op(face.fail),
        pass_op: convert::stencil_op(face.pass),
        depth_fail_op: convert::stencil_op(face.depth_fail),
        compare_op: convert::compare(face.compare),
        compare_mask: stencil.read_mask.into(),
        write_mask: stencil.write_mask.into(),
        reference: 0,
    };
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(raster.depth != upright_core::Depth::OFF)
        .depth_write_enable(raster.depth.write)
        .depth_compare_op(convert::compare(raster.depth.compare))
        .stencil_test_enable(raster.stencil.is_some())
        .front(face(stencil.front))
        .back(face(stencil.back))
}

fn blend(target: &ColorTarget) -> vk::PipelineColorBlendAttachmentState {
    let mask = convert::color_mask(target.mask);
    let state = vk::PipelineColorBlendAttachmentState::default().color_write_mask(mask);
    let Some(blend) = target.blend else { return state };
    state
        .blend_enable(true)
        .src_color_blend_factor(convert::blend_factor(blend.color.src))
        .dst_color_blend_factor(convert::blend_factor(blend.color.dst))
        .color_blend_op(convert::blend_op(blend.color.op))
        .src_alpha_blend_factor(convert::blend_factor(blend.alpha.src))
        .dst_alpha_blend_factor(convert::blend_factor(blend.alpha.dst))
        .alpha_blend_op(convert::blend_op(blend.alpha.op))
}
