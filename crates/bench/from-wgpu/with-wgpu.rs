// Open a device.
mod data;

use bytemuck::cast_slice;
use data::*;
use pollster::block_on;
use std::error::Error;
use wgpu::{util::*, *};

fn main() -> Result<(), Box<dyn Error>> {
    let instance = Instance::default();
    let adapter = block_on(
        instance.request_adapter(&Default::default()),
    )?;
    let (device, queue) = block_on(
        adapter.request_device(&Default::default()),
    )?;

    // Make the target.
    let srgb = TextureFormat::Rgba8UnormSrgb;
    let depth_format = TextureFormat::Depth32Float;
    let describe = |side, format, samples, usage| {
        TextureDescriptor {
            label: None,
            size: Extent3d {
                width: side,
                height: side,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: samples,
            dimension: TextureDimension::D2,
            format,
            usage,
            view_formats: &[],
            texture_binding_view_dimension: None,
        }
    };
    let drawn = TextureUsages::RENDER_ATTACHMENT;
    let copied = drawn | TextureUsages::COPY_SRC;
    let [samples, depth, target] = [
        describe(SIDE, srgb, 4, drawn),
        describe(SIDE, depth_format, 4, drawn),
        describe(SIDE, srgb, 1, copied),
    ]
    .map(|it| device.create_texture(&it));
    let view = |texture: &Texture| {
        texture.create_view(&Default::default())
    };

    // Upload the data.
    let buffer = |contents: &[u8], usage| {
        device.create_buffer_init(&BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let vertices = buffer(
        cast_slice(&VERTICES),
        BufferUsages::VERTEX,
    );
    let indices =
        buffer(cast_slice(&INDICES), BufferUsages::INDEX);
    let transform = buffer(
        cast_slice(&TRANSFORM),
        BufferUsages::UNIFORM,
    );
    let sampled = TextureUsages::TEXTURE_BINDING;
    let colors = device.create_texture_with_data(
        &queue,
        &describe(2, srgb, 1, sampled),
        Default::default(),
        cast_slice(&TEXELS),
    );
    let nearest =
        device.create_sampler(&Default::default());

    // Build the pipeline.
    let module = &device.create_shader_module(
        include_wgsl!("cards.wgsl"),
    );
    let layout = VertexBufferLayout {
        array_stride: 20,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![
            0 => Float32x3, 1 => Float32x2
        ],
    };
    let descriptor = RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(layout)],
        },
        primitive: Default::default(),
        depth_stencil: Some(DepthStencilState {
            format: depth_format,
            depth_write_enabled: Some(true),
            depth_compare: Some(CompareFunction::Less),
            stencil: Default::default(),
            bias: Default::default(),
        }),
        multisample: MultisampleState {
            count: 4,
            ..Default::default()
        },
        fragment: Some(FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(srgb.into())],
        }),
        multiview_mask: None,
        cache: None,
    };
    let pipeline =
        device.create_render_pipeline(&descriptor);

    // Group the resources.
    let colors = view(&colors);
    let entries = [
        (0, transform.as_entire_binding()),
        (1, BindingResource::TextureView(&colors)),
        (2, BindingResource::Sampler(&nearest)),
    ]
    .map(|(binding, resource)| BindGroupEntry {
        binding,
        resource,
    });
    let bindings =
        device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &entries,
        });

    // Draw.
    let mut encoder = device
        .create_command_encoder(&Default::default());
    let color = RenderPassColorAttachment {
        view: &view(&samples),
        depth_slice: None,
        resolve_target: Some(&view(&target)),
        ops: Operations {
            load: LoadOp::Clear(Color::WHITE),
            store: StoreOp::Discard,
        },
    };
    let depth = RenderPassDepthStencilAttachment {
        view: &view(&depth),
        depth_ops: Some(Operations {
            load: LoadOp::Clear(1.0),
            store: StoreOp::Discard,
        }),
        stencil_ops: None,
    };
    let mut pass = encoder.begin_render_pass(
        &RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(depth),
            ..Default::default()
        },
    );
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &bindings, &[]);
    pass.set_vertex_buffer(0, vertices.slice(..));
    pass.set_index_buffer(
        indices.slice(..),
        IndexFormat::Uint16,
    );
    pass.draw_indexed(0..12, 0, 0..1);
    drop(pass);

    // Submit, and read the picture back.
    let usage =
        BufferUsages::COPY_DST | BufferUsages::MAP_READ;
    let buffer =
        &device.create_buffer(&BufferDescriptor {
            label: None,
            size: u64::from(SIDE * SIDE * 4),
            usage,
            mapped_at_creation: false,
        });
    let layout = TexelCopyBufferLayout {
        bytes_per_row: Some(SIDE * 4),
        ..Default::default()
    };
    encoder.copy_texture_to_buffer(
        target.as_image_copy(),
        TexelCopyBufferInfo { buffer, layout },
        target.size(),
    );
    queue.submit([encoder.finish()]);
    buffer.map_async(MapMode::Read, .., |_| {});
    device.poll(PollType::wait_indefinitely())?;
    Ok(save(&buffer.get_mapped_range(..)?)?)
}
