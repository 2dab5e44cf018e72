//! Shader modules, pipeline layouts and pipelines.

use crate::gpu::Gpu;
use crate::group::{EMPTY_LAYOUT, RING_LAYOUT};
use crate::{Vulkan, convert};
use arrayvec::ArrayVec;
use ash::vk::{self, ShaderStageFlags as Stages};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use upright_core::backend::{
    ColorTarget, LayoutId, PipelineDesc, PipelineId, ProgramDesc, ProgramId,
};
use upright_core::shader::{BindingKind, EntryPoint, Stage};
use upright_core::{MAX_GROUPS, RasterState, Result, Slab, StencilFace, Topology, ensure, error};

/// How a program receives its groups and per-draw uniforms.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interface {
    pub layout: vk::PipelineLayout,
    pub push_stages: Stages,
    /// How many 16-byte rows of the uniforms go by push constants.
    pub pushed_rows: u8,
    /// How many go through the ring, for the stages that declare too many to push.
    pub spilled_rows: u8,
    pub ring_set: u8,
    pub bind_point: vk::PipelineBindPoint,
}

struct Program {
    interface: Interface,
    stages: ArrayVec<vk::PipelineShaderStageCreateInfo<'static>, 2>,
}

/// The sets, push constant rows and their stages. Equal ones share a layout, so that switching
/// between their pipelines keeps the sets bound.
type LayoutKey = (ArrayVec<LayoutId, { MAX_GROUPS + 1 }>, u8, Stages);

#[derive(Default)]
pub(crate) struct Pipelines {
    cache: vk::PipelineCache,
    layouts: FxHashMap<LayoutKey, vk::PipelineLayout>,
    programs: Slab<Program>,
    pub all: Slab<(vk::Pipeline, Interface)>,
}

impl Pipelines {
    pub fn load_cache(&mut self, gpu: &Gpu, data: &[u8]) -> Result<()> {
        // SAFETY: the physical device is the instance's.
        let properties = unsafe { gpu.instance.raw.get_physical_device_properties(gpu.physical) };
        // Drivers should ignore another's cache themselves, and not all of them do.
        let data = if is_cache_of(&properties, data) { data } else { &[] };
        let info = vk::PipelineCacheCreateInfo::default().initial_data(data);
        // SAFETY: the data is empty or this driver's own.
        let cache = unsafe { gpu.device.create_pipeline_cache(&info, None) };
        self.cache = gpu.made(cache, "make a pipeline cache")?;
        Ok(())
    }

    pub fn cache_data(&self, gpu: &Gpu) -> Result<Vec<u8>> {
        // SAFETY: the cache is this device's.
        gpu.check(unsafe { gpu.device.get_pipeline_cache_data(self.cache) }, "save its pipelines")
    }

    pub fn destroy_program(&mut self, gpu: &Gpu, id: ProgramId) {
        for stage in self.programs.remove(id.0).stages {
            // SAFETY: only the creation of pipelines uses a module.
            unsafe { gpu.destroy(stage.module) };
        }
    }

    pub fn destroy_pipeline(&mut self, gpu: &Gpu, id: PipelineId) {
        // SAFETY: by the contract no submission uses it.
        unsafe { gpu.destroy(self.all.remove(id.0).0) };
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        for id in crate::ids(&self.all) {
            self.destroy_pipeline(gpu, PipelineId(id));
        }
        for id in crate::ids(&self.programs) {
            self.destroy_program(gpu, ProgramId(id));
        }
        // SAFETY: the device is idle and about to go.
        unsafe {
            self.layouts.values().for_each(|&layout| gpu.destroy(layout));
            gpu.destroy(self.cache);
        }
    }
}

/// Whether a cache's header names this device and driver.
fn is_cache_of(device: &vk::PhysicalDeviceProperties, data: &[u8]) -> bool {
    let version = vk::PipelineCacheHeaderVersion::ONE.as_raw() as u32;
    let words = [32, version, device.vendor_id, device.device_id].map(u32::to_le_bytes);
    data.starts_with(&[words.as_flattened(), &device.pipeline_cache_uuid].concat())
}

fn uniform_bytes(stage: &EntryPoint) -> u32 {
    stage.uniforms.as_ref().map_or(0, |block| block.size.next_multiple_of(16))
}

impl Vulkan {
    fn spills(&self, stage: &EntryPoint) -> bool {
        let can = stage.spirv.as_ref().is_some_and(|spirv| spirv.spilled.is_some());
        let bytes = uniform_bytes(stage);
        bytes > self.gpu.limits.max_push_constants_size
            || can && bytes > self.gpu.quirks.best_pushed_bytes
    }

    fn interface(&mut self, desc: &ProgramDesc<'_>) -> Result<Interface> {
        let mut interface = Interface::default();
        for stage in desc.stages {
            let (rows, flag) = ((uniform_bytes(stage) / 16) as u8, convert::stage(stage.stage));
            if flag == Stages::COMPUTE {
                interface.bind_point = vk::PipelineBindPoint::COMPUTE;
            }
            if self.spills(stage) {
                interface.spilled_rows = interface.spilled_rows.max(rows);
            } else if rows > 0 {
                interface.pushed_rows = interface.pushed_rows.max(rows);
                interface.push_stages |= flag;
            }
        }
        let mut sets: ArrayVec<_, _> =
            desc.groups.iter().map(|id| id.unwrap_or(EMPTY_LAYOUT)).collect();
        if interface.spilled_rows > 0 {
            let gap = desc.groups.iter().position(Option::is_none);
            interface.ring_set = gap.unwrap_or(sets.len()) as u8;
            match gap {
                Some(gap) => sets[gap] = RING_LAYOUT,
                None => sets.push(RING_LAYOUT),
            }
            let limits = &self.gpu.limits;
            ensure!(
                sets.len() as u32 <= limits.max_bound_descriptor_sets,
                Limit,
                "on this GPU, {} bytes of per-draw uniforms need a group of their own, and all {} \
                 are in use; leave one free, or keep them to {} bytes",
                desc.uniform_bytes,
                desc.groups.len(),
                limits.max_push_constants_size,
            );
        }
        interface.layout =
            self.pipeline_layout((sets, interface.pushed_rows, interface.push_stages))?;
        Ok(interface)
    }

    fn pipeline_layout(&mut self, key: LayoutKey) -> Result<vk::PipelineLayout> {
        if let Some(&layout) = self.pipelines.layouts.get(&key) {
            return Ok(layout);
        }
        let (sets, rows, stage_flags) = (&key.0, key.1, key.2);
        let sets: Vec<_> = sets.iter().map(|&id| self.groups.layout(id)).collect();
        let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size: u32::from(rows) * 16 }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(&ranges[..usize::from(rows > 0)]);
        // SAFETY: the number of sets and the push constants are within the device's limits.
        let layout = unsafe { self.gpu.device.create_pipeline_layout(&info, None) };
        let layout = self.gpu.made(layout, "make a pipeline layout")?;
        self.pipelines.layouts.insert(key, layout);
        Ok(layout)
    }

    fn new_module(&self, stage: &EntryPoint, ring_set: u8) -> Result<vk::ShaderModule> {
        let name = &stage.name;
        let missing =
            || error!(Shader, "\"{name}\" has no code for Vulkan; compile it with SPIR-V");
        let spirv = stage.spirv.as_ref().ok_or_else(missing)?;
        ensure!(
            !spirv.per_sample || self.gpu.sample_shading,
            Shader,
            "\"{name}\" runs per sample, which this GPU cannot do; interpolate per pixel"
        );
        let storage =
            stage.bindings.iter().filter(|it| matches!(it.kind, BindingKind::Storage { .. }));
        let most = self.gpu.limits.max_fragment_combined_output_resources;
        ensure!(
            stage.stage != Stage::Fragment
                || storage.count() + stage.outputs.len() <= most as usize,
            Limit,
            "\"{name}\" has more outputs and storage buffers together than this GPU's {most}; use \
             fewer"
        );
        let mut words = Cow::from(&spirv.words);
        if self.spills(stage) {
            let spilled = spirv.spilled.as_ref().ok_or_else(missing)?;
            words = spilled.words.clone().into();
            *words.to_mut().get_mut(spilled.set_word as usize).ok_or_else(missing)? =
                ring_set.into();
        }
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        // SAFETY: by the contract this is valid SPIR-V for Vulkan 1.1, and its one feature is on.
        let module = unsafe { self.gpu.device.create_shader_module(&info, None) };
        self.gpu.made(module, "load a shader")
    }

    pub(crate) fn new_program(&mut self, desc: &ProgramDesc<'_>) -> Result<ProgramId> {
        let interface = self.interface(desc)?;
        let id = ProgramId(
            self.pipelines.programs.insert(Program { interface, stages: ArrayVec::new() }),
        );
        for stage in desc.stages {
            let module = self.new_module(stage, interface.ring_set);
            let module = module.inspect_err(|_| self.pipelines.destroy_program(&self.gpu, id))?;
            self.gpu.name(module, desc.name);
            let info = vk::PipelineShaderStageCreateInfo::default().module(module).name(c"main");
            self.pipelines.programs[id.0].stages.push(info.stage(convert::stage(stage.stage)));
        }
        Ok(id)
    }

    pub(crate) fn new_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        let formats: Vec<_> = desc.colors.iter().map(|color| color.format).collect();
        let render_pass = self.compatible_pass(&formats, desc.depth, desc.samples)?;
        let (mut bindings, mut attributes) = (Vec::new(), Vec::new());
        for (binding, layout) in (0..).zip(desc.vertex_buffers) {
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
        let raster = &desc.raster;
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
        let rasterization = rasterization(raster);
        let sample_mask = [raster.only_sample.map_or(u32::MAX, |sample| 1 << sample)];
        let multisample = vk::PipelineMultisampleStateCreateInfo::default()
            .rasterization_samples(vk::SampleCountFlags::from_raw(desc.samples))
            .sample_mask(&sample_mask)
            // GL ignores it with one sample, where Vulkan would turn it into an alpha test.
            .alpha_to_coverage_enable(raster.alpha_to_coverage && desc.samples > 1);
        let depth_stencil = depth_stencil(raster);
        let blends: Vec<_> = desc.colors.iter().map(blend).collect();
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&blends);
        let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&[
            vk::DynamicState::VIEWPORT,
            vk::DynamicState::SCISSOR,
            vk::DynamicState::STENCIL_REFERENCE,
            vk::DynamicState::BLEND_CONSTANTS,
        ]);
        let program = &self.pipelines.programs[desc.program.0];
        let info = vk::GraphicsPipelineCreateInfo::default()
            .stages(&program.stages)
            .vertex_input_state(&vertices)
            .input_assembly_state(&assembly)
            .viewport_state(&viewport)
            .rasterization_state(&rasterization)
            .multisample_state(&multisample)
            .depth_stencil_state(&depth_stencil)
            .color_blend_state(&blend)
            .dynamic_state(&dynamic)
            .layout(program.interface.layout)
            .render_pass(render_pass);
        // SAFETY: by the contract the shaders fit each other, the vertices and the attachments.
        let made = unsafe {
            self.gpu.device.create_graphics_pipelines(self.pipelines.cache, &[info], None)
        };
        self.keep_pipeline(made, desc.program, desc.name)
    }

    pub(crate) fn new_compute_pipeline(&mut self, id: ProgramId, name: &str) -> Result<PipelineId> {
        let program = &self.pipelines.programs[id.0];
        let info = vk::ComputePipelineCreateInfo::default()
            .stage(program.stages[0])
            .layout(program.interface.layout);
        // SAFETY: by the contract the program is one compute shader within the limits.
        let made = unsafe {
            self.gpu.device.create_compute_pipelines(self.pipelines.cache, &[info], None)
        };
        self.keep_pipeline(made, id, name)
    }

    fn keep_pipeline(
        &mut self,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
        program: ProgramId,
        name: &str,
    ) -> Result<PipelineId> {
        let made = made.map(|pipelines| pipelines[0]).map_err(|(_, code)| code);
        let raw = self.gpu.made(made, "build a pipeline")?;
        self.gpu.name(raw, name);
        let interface = self.pipelines.programs[program.0].interface;
        Ok(PipelineId(self.pipelines.all.insert((raw, interface))))
    }
}

fn rasterization(raster: &RasterState) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let [constant, slope] = raster.depth_bias;
    let triangles = matches!(raster.topology, Topology::Triangles | Topology::TriangleStrip);
    vk::PipelineRasterizationStateCreateInfo::default()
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
    let mask = vk::ColorComponentFlags::from_raw(target.mask.bits().into());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_belongs_to_the_driver_that_its_header_names() {
        let device = vk::PhysicalDeviceProperties::default().vendor_id(0x10de).device_id(2);
        let device = device.pipeline_cache_uuid([7; 16]);
        let mut cache = vec![32, 0, 0, 0, 1, 0, 0, 0, 0xde, 0x10, 0, 0, 2, 0, 0, 0];
        cache.resize(40, 7);
        assert!(is_cache_of(&device, &cache));
        for at in 0..32 {
            let mut other = cache.clone();
            other[at] ^= 1;
            assert!(!is_cache_of(&device, &other) && !is_cache_of(&device, &cache[..at]));
        }
    }
}
