//! wgpu's pipelines and images.

use super::*;

const SHRINK_WGSL: &str = include_str!("halve.wgsl");

pub struct Pipelines {
    image_layout: BindGroupLayout,
    pub offsets_layout: Option<BindGroupLayout>,
    nearest: Sampler,
    /// The sprite pipeline, or the mesh pipelines.
    pub scene: Vec<RenderPipeline>,
    /// Makes a mip level from the one above.
    pub shrink: Option<RenderPipeline>,
}

/// An image with all that draws need of it.
pub struct Surface {
    pub texture: Texture,
    /// Level 0.
    pub view: TextureView,
    pub group: BindGroup,
    pub samples: Option<TextureView>,
    /// For each further level, the level above to sample and the level to draw into.
    pub chain: Vec<(BindGroup, TextureView)>,
}

impl Wgpu {
    pub(super) fn group<const N: usize>(
        &self,
        layout: &BindGroupLayout,
        resources: [BindingResource<'_>; N],
    ) -> BindGroup {
        let mut entries = resources.map(|resource| BindGroupEntry { binding: 0, resource });
        (0..).zip(&mut entries).for_each(|(binding, entry)| entry.binding = binding);
        self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        })
    }

    fn layout(&self, visibility: ShaderStages, types: &[BindingType]) -> BindGroupLayout {
        let entry = |(binding, &ty)| BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries: Vec<_> = (0..).zip(types).map(entry).collect();
        let desc = BindGroupLayoutDescriptor { label: None, entries: &entries };
        self.device.create_bind_group_layout(&desc)
    }

    /// A pipeline for each write mask.
    fn pipelines(
        &self,
        source: &str,
        layout: &PipelineLayoutDescriptor<'_>,
        buffers: &[Option<VertexBufferLayout<'_>>],
        samples: u32,
        masks: &[u8],
    ) -> Vec<RenderPipeline> {
        let source = ShaderSource::Wgsl(source.into());
        let module =
            &self.device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        let layout = self.device.create_pipeline_layout(layout);
        let pipeline = |&mask: &u8| {
            let write_mask = ColorWrites::from_bits_truncate(mask.into());
            let targets = &[Some(ColorTargetState { write_mask, ..FORMAT.into() })];
            let (entry_point, options) = (None, PipelineCompilationOptions::default);
            self.device.create_render_pipeline(&RenderPipelineDescriptor {
                label: None,
                layout: Some(&layout),
                vertex: VertexState {
                    module,
                    entry_point,
                    compilation_options: options(),
                    buffers,
                },
                primitive: Default::default(),
                depth_stencil: None,
                multisample: MultisampleState { count: samples, ..Default::default() },
                fragment: Some(FragmentState {
                    module,
                    entry_point,
                    compilation_options: options(),
                    targets,
                }),
                multiview_mask: None,
                cache: None,
            })
        };
        masks.iter().map(pipeline).collect()
    }
}

impl Pipelines {
    pub fn new(gpu: &Wgpu, scene: &Scene, uniform_bytes: u32) -> Self {
        let texture = BindingType::Texture {
            sample_type: TextureSampleType::Float { filterable: true },
            view_dimension: TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = BindingType::Sampler(SamplerBindingType::Filtering);
        let image_layout = gpu.layout(ShaderStages::FRAGMENT, &[texture, sampler]);
        let mut layout = PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &[Some(&image_layout)],
            immediate_size: 0,
        };
        let shrink = (scene.images.iter().any(|image| image.mipmaps))
            .then(|| gpu.pipelines(SHRINK_WGSL, &layout, &[], 1, &PIPELINE_MASKS[..1]).remove(0));

        let vertices = [Some(VertexBufferLayout {
            array_stride: 16,
            step_mode: VertexStepMode::Vertex,
            attributes: &vertex_attr_array![0 => Float32x2, 1 => Float32x2],
        })];
        let (source, stages, buffers, masks) = match scene.meshes.is_empty() {
            true => (SPRITE_WGSL, ShaderStages::VERTEX, &[][..], &PIPELINE_MASKS[..1]),
            false => (MESH_WGSL, ShaderStages::VERTEX_FRAGMENT, &vertices[..], &PIPELINE_MASKS[..]),
        };
        let offsets = BindingType::Buffer {
            ty: BufferBindingType::Uniform,
            has_dynamic_offset: true,
            min_binding_size: BufferSize::new(uniform_bytes.into()),
        };
        let offsets_layout =
            (gpu.style != Style::Immediates).then(|| gpu.layout(stages, &[offsets]));
        let both = [Some(&image_layout), offsets_layout.as_ref()];
        let source = if offsets_layout.is_some() {
            layout.bind_group_layouts = &both;
            &source.replace("var<immediate>", "@group(1) @binding(0) var<uniform>")
        } else {
            layout.immediate_size = uniform_bytes;
            source
        };
        let samples = scene.images.first().map_or(1, |output| output.samples);
        Self {
            scene: gpu.pipelines(source, &layout, buffers, samples, masks),
            nearest: gpu.device.create_sampler(&SamplerDescriptor {
                address_mode_u: AddressMode::Repeat,
                address_mode_v: AddressMode::Repeat,
                ..Default::default()
            }),
            image_layout,
            offsets_layout,
            shrink,
        }
    }

    pub fn surface(&self, gpu: &Wgpu, image: &Image) -> Surface {
        let create = |mip_level_count, sample_count, usage| {
            gpu.device.create_texture(&TextureDescriptor {
                label: None,
                size: square(image.side),
                mip_level_count,
                sample_count,
                dimension: TextureDimension::D2,
                format: FORMAT,
                usage,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        };
        let mut usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        if image.pixels.is_none() {
            usage |= TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        }
        let levels = if image.mipmaps { image.side.ilog2() + 1 } else { 1 };
        let texture = create(levels, 1, usage);
        if let Some(pixels) = &image.pixels {
            gpu.write_texels(&texture, [0, 0], image.side, pixels);
        }
        let group = |view: &TextureView, sampler: &Sampler| {
            let entries = [BindingResource::TextureView(view), BindingResource::Sampler(sampler)];
            gpu.group(&self.image_layout, entries)
        };
        let level = |base_mip_level| {
            let mip_level_count = Some(1);
            let desc =
                TextureViewDescriptor { base_mip_level, mip_level_count, ..Default::default() };
            texture.create_view(&desc)
        };
        let link = |below| {
            let linear = gpu.device.create_sampler(&SamplerDescriptor {
                mag_filter: FilterMode::Linear,
                min_filter: FilterMode::Linear,
                ..Default::default()
            });
            (group(&level(below - 1), &linear), level(below))
        };
        let whole = texture.create_view(&Default::default());
        let samples = (image.samples > 1).then(|| {
            let samples = create(1, image.samples, TextureUsages::RENDER_ATTACHMENT);
            samples.create_view(&Default::default())
        });
        Surface {
            group: group(&whole, &self.nearest),
            view: if image.mipmaps { level(0) } else { whole },
            chain: (1..levels).map(link).collect(),
            samples,
            texture,
        }
    }
}
