//! wgpu's images, buffers and bind group layouts.

use super::device::{DEPTH_FORMAT, FORMAT, Wgpu, rows, square};
use crate::scene::{self, Depth, Group, Image, Resource, Role, Scene};
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::*;

/// An image with the views that passes and groups need of it.
pub struct Surface {
    pub texture: Texture,
    pub whole: TextureView,
    /// What a pass draws into, if not the whole: each mip level, or each layer without multiview.
    pub parts: Vec<TextureView>,
    pub samples: Option<TextureView>,
    pub own_depth: Option<TextureView>,
}

impl Surface {
    pub fn new(gpu: &Wgpu, image: &Image) -> Self {
        let size = Extent3d { depth_or_array_layers: image.layers, ..square(image.side) };
        let create = |format, mip_level_count, sample_count, usage| {
            gpu.device.create_texture(&TextureDescriptor {
                label: None,
                size,
                mip_level_count,
                sample_count,
                dimension: TextureDimension::D2,
                format,
                usage,
                view_formats: &[],
                texture_binding_view_dimension: (image.layers > 1)
                    .then_some(TextureViewDimension::D2Array),
            })
        };
        let hidden = |format| {
            let texture = create(format, 1, image.samples, TextureUsages::RENDER_ATTACHMENT);
            texture.create_view(&Default::default())
        };
        let has_color = image.depth != Depth::Only;
        let mut usage = TextureUsages::TEXTURE_BINDING;
        usage.set(TextureUsages::COPY_SRC | TextureUsages::COPY_DST, has_color);
        usage.set(TextureUsages::RENDER_ATTACHMENT, image.pixels.is_none());
        let levels = if image.mipmaps { image.side.ilog2() + 1 } else { 1 };
        let texture = create(if has_color { FORMAT } else { DEPTH_FORMAT }, levels, 1, usage);
        if let Some(pixels) = &image.pixels {
            gpu.queue.write_texture(texture.as_image_copy(), pixels, rows(image.side), size);
        }
        let part = |base_mip_level, base_array_layer| {
            texture.create_view(&TextureViewDescriptor {
                dimension: Some(TextureViewDimension::D2),
                base_mip_level,
                mip_level_count: Some(1),
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            })
        };
        let parts = if image.mipmaps {
            (0..levels).map(|level| part(level, 0)).collect()
        } else if image.layers > 1 && image.pixels.is_none() && !gpu.has(Features::MULTIVIEW) {
            (0..image.layers).map(|layer| part(0, layer)).collect()
        } else {
            Vec::new()
        };
        Self {
            whole: texture.create_view(&Default::default()),
            parts,
            samples: (image.samples > 1).then(|| hidden(FORMAT)),
            own_depth: (image.depth == Depth::Own).then(|| hidden(DEPTH_FORMAT)),
            texture,
        }
    }
}

pub fn buffer(gpu: &Wgpu, buffer: &scene::Buffer) -> Buffer {
    let usage = match buffer.role {
        Role::Vertices { .. } => BufferUsages::VERTEX | BufferUsages::COPY_SRC,
        Role::Indices { .. } => BufferUsages::INDEX,
        Role::Uniform => BufferUsages::UNIFORM,
        Role::Storage => BufferUsages::STORAGE,
        Role::Emitted => BufferUsages::STORAGE | BufferUsages::VERTEX,
        Role::Arguments => BufferUsages::INDIRECT,
    };
    let (contents, usage) = (&buffer.bytes, usage | BufferUsages::COPY_DST);
    gpu.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
}

pub fn index_format(buffer: &scene::Buffer) -> IndexFormat {
    if buffer.role == (Role::Indices { width: 2 }) {
        IndexFormat::Uint16
    } else {
        IndexFormat::Uint32
    }
}

/// With its least size, so that no draw has to check it.
fn buffer_binding(buffer: &scene::Buffer) -> (ShaderStages, BindingType) {
    let (stages, ty) = match buffer.role {
        Role::Uniform => (ShaderStages::VERTEX_FRAGMENT, BufferBindingType::Uniform),
        Role::Emitted => (ShaderStages::COMPUTE, BufferBindingType::Storage { read_only: false }),
        _ => (ShaderStages::VERTEX_FRAGMENT, BufferBindingType::Storage { read_only: true }),
    };
    let size = if buffer.role == Role::Uniform { buffer.bytes.len() } else { 0 };
    let min_binding_size = BufferSize::new(size as u64);
    (stages, BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size })
}

/// wgpu shares equal ones.
pub fn group_layout(gpu: &Wgpu, scene: &Scene, group: &Group) -> BindGroupLayout {
    let binding = |resource: &Resource| {
        let ty = match *resource {
            Resource::Buffer(buffer) => return buffer_binding(&scene.buffers[buffer]),
            Resource::Nearest => BindingType::Sampler(SamplerBindingType::Filtering),
            Resource::Comparison => BindingType::Sampler(SamplerBindingType::Comparison),
            Resource::Image(image) => BindingType::Texture {
                sample_type: match scene.images[image].depth {
                    Depth::Only => TextureSampleType::Depth,
                    _ => TextureSampleType::Float { filterable: true },
                },
                view_dimension: match scene.images[image].layers {
                    1 => TextureViewDimension::D2,
                    _ => TextureViewDimension::D2Array,
                },
                multisampled: false,
            },
        };
        (ShaderStages::FRAGMENT, ty)
    };
    gpu.layout(&group.resources.iter().map(binding).collect::<Vec<_>>())
}
