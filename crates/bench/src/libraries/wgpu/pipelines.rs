//! wgpu's pipelines.

use super::device::{DEPTH_FORMAT, FORMAT, Wgpu};
use crate::scene::{self, Attribute, Blend, Depth, DepthTest, Scene, Shader};
use crate::wgsl::{Form, in_form, uniforms_group};
use std::num::NonZeroU32;
use wgpu::*;

const HALVE: Shader = Shader { name: "halve.wgsl", wgsl: include_str!("halve.wgsl") };

/// Makes a scene's pipelines, with one module for each shader.
pub struct Compiler<'a> {
    pub gpu: &'a Wgpu,
    pub scene: &'a Scene,
    /// By group.
    pub layouts: &'a [BindGroupLayout],
    /// Of the uniforms at dynamic offsets, unless they are immediates.
    pub offsets: Option<&'a BindGroupLayout>,
    pub modules: Vec<(Shader, ShaderModule)>,
}

impl Compiler<'_> {
    fn module(&mut self, desc: &scene::Pipeline) -> ShaderModule {
        if let Some((_, module)) = self.modules.iter().find(|(known, _)| *known == desc.shader) {
            return module.clone();
        }
        let plain = if self.offsets.is_some() { Form::Buffered } else { Form::Pushed };
        let mut text = in_form(desc.shader.wgsl, if desc.batched { Form::Batched } else { plain });
        if !self.gpu.has(Features::MULTIVIEW) {
            text = text.replace("view_index", "instance_index");
        }
        let source =
            ShaderModuleDescriptor { label: None, source: ShaderSource::Wgsl(text.into()) };
        let checks =
            ShaderRuntimeChecks { force_loop_bounding: false, ..ShaderRuntimeChecks::checked() };
        // SAFETY: every loop ends. upright does not bound loops either.
        let module = unsafe { self.gpu.device.create_shader_module_trusted(source, checks) };
        self.modules.push((desc.shader, module.clone()));
        module
    }

    fn layout(&self, desc: &scene::Pipeline) -> PipelineLayout {
        let mut groups = vec![None; 4];
        for &group in &desc.groups {
            groups[self.scene.groups[group].number as usize] = Some(&self.layouts[group]);
        }
        if desc.uniform_bytes > 0 {
            groups[uniforms_group(desc.shader.wgsl) as usize] = self.offsets;
        }
        while groups.pop_if(|last| last.is_none()).is_some() {}
        self.gpu.device.create_pipeline_layout(&PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups,
            immediate_size: if self.offsets.is_some() { 0 } else { desc.uniform_bytes },
        })
    }

    pub fn render(&mut self, desc: &scene::Pipeline) -> RenderPipeline {
        let (module, layout) = (&self.module(desc), self.layout(desc));
        let plain = scene::Image::target(1);
        let target = self.scene.images.get(desc.target).unwrap_or(&plain);
        let mut attributes = vec![Vec::new(); desc.streams.len()];
        for (kind, [slot, shader_location, offset]) in scene::attributes(desc.streams) {
            let format = match kind {
                Attribute::Float2 => VertexFormat::Float32x2,
                Attribute::Float3 => VertexFormat::Float32x3,
                Attribute::Unorm8x4 => VertexFormat::Unorm8x4,
                Attribute::Uint8x4 => VertexFormat::Uint8x4,
            };
            let attribute = VertexAttribute { format, offset: offset.into(), shader_location };
            attributes[slot as usize].push(attribute);
        }
        let mut buffers = Vec::new();
        for (stream, attributes) in desc.streams.iter().zip(&attributes) {
            let (array_stride, step_mode) = (scene::stride(stream).into(), VertexStepMode::Vertex);
            buffers.push(Some(VertexBufferLayout { array_stride, step_mode, attributes }));
        }
        let sum = BlendComponent { dst_factor: BlendFactor::One, ..BlendComponent::REPLACE };
        let color = [Some(ColorTargetState {
            format: FORMAT,
            blend: desc.blend.map(|blend| match blend {
                Blend::Add => BlendState { color: sum, alpha: sum },
                Blend::Premultiplied => BlendState::PREMULTIPLIED_ALPHA_BLENDING,
            }),
            write_mask: ColorWrites::from_bits_truncate(desc.mask.into()),
        })];
        let depth = DepthStencilState {
            format: DEPTH_FORMAT,
            depth_write_enabled: Some(desc.depth == DepthTest::Write),
            depth_compare: Some(match desc.depth {
                DepthTest::Off => CompareFunction::Always,
                DepthTest::Write | DepthTest::Less => CompareFunction::Less,
                DepthTest::Equal => CompareFunction::Equal,
            }),
            stencil: Default::default(),
            bias: Default::default(),
        };
        let shade = desc.shade.map(|value| ("shade", value));
        let options =
            || PipelineCompilationOptions { constants: shade.as_slice(), ..Default::default() };
        self.gpu.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: VertexState {
                module,
                entry_point: Some(desc.vertex),
                compilation_options: options(),
                buffers: &buffers,
            },
            primitive: PrimitiveState {
                cull_mode: desc.culls.then_some(Face::Back),
                ..Default::default()
            },
            depth_stencil: (target.depth != Depth::None).then_some(depth),
            multisample: MultisampleState { count: target.samples, ..Default::default() },
            fragment: desc.fragment.map(|entry| FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options: options(),
                targets: if target.depth == Depth::Only { &[] } else { &color },
            }),
            multiview_mask: view_mask(self.gpu, target.layers),
            cache: None,
        })
    }

    /// Makes a mip level from the one above.
    pub fn halve(&mut self) -> RenderPipeline {
        self.render(&scene::Pipeline::new(HALVE, &[], &[0], 0))
    }

    pub fn emit(&mut self, group: usize) -> ComputePipeline {
        let desc = scene::Pipeline::new(Shader::EMIT, &[], &[group], size_of::<[f32; 4]>());
        let (module, layout) = (&self.module(&desc), self.layout(&desc));
        self.gpu.device.create_compute_pipeline(&ComputePipelineDescriptor {
            label: None,
            layout: Some(&layout),
            module,
            entry_point: None,
            compilation_options: Default::default(),
            cache: None,
        })
    }
}

pub fn view_mask(gpu: &Wgpu, layers: u32) -> Option<NonZeroU32> {
    (layers > 1 && gpu.has(Features::MULTIVIEW)).then(|| NonZeroU32::new((1 << layers) - 1))?
}
