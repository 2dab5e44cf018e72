//! The same program as with-upright, in wgpu.

use std::task::{Context, Poll, Waker};
use wgpu::*;

fn ready<T>(future: impl Future<Output = T>) -> T {
    let polled = std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop()));
    if let Poll::Ready(value) = polled {
        value
    } else {
        unreachable!("native wgpu answers at once")
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let adapter = ready(Instance::default().request_adapter(&Default::default()))?;
    let (device, queue) = ready(adapter.request_device(&Default::default()))?;
    let (format, size) =
        (TextureFormat::Rgba8Unorm, Extent3d { width: 64, height: 64, depth_or_array_layers: 1 });
    let target = device.create_texture(&TextureDescriptor {
        label: None,
        size,
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    let module = &device.create_shader_module(include_wgsl!("../../shaders/triangle.wgsl"));
    let (entry_point, options) = (None, PipelineCompilationOptions::default);
    let targets = &[Some(format.into())];
    let triangle = device.create_render_pipeline(&RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: VertexState { module, entry_point, compilation_options: options(), buffers: &[] },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(FragmentState {
            module,
            entry_point,
            compilation_options: options(),
            targets,
        }),
        multiview_mask: None,
        cache: None,
    });
    let usage = BufferUsages::COPY_DST | BufferUsages::MAP_READ;
    let buffer = &device.create_buffer(&BufferDescriptor {
        label: None,
        size: 64 * 256,
        usage,
        mapped_at_creation: false,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let (view, ops) = (&target.create_view(&Default::default()), Operations::default());
    let color = RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let desc = RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
    let mut pass = encoder.begin_render_pass(&desc);
    pass.set_pipeline(&triangle);
    pass.draw(0..3, 0..1);
    drop(pass);
    let layout = TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
    encoder.copy_texture_to_buffer(
        target.as_image_copy(),
        TexelCopyBufferInfo { buffer, layout },
        size,
    );
    encoder.map_buffer_on_submit(buffer, MapMode::Read, .., |_| {});
    queue.submit([encoder.finish()]);
    device.poll(PollType::wait_indefinitely())?;
    assert_eq!(buffer.get_mapped_range(..)?[32 * 256 + 128..][..4], [255, 0, 255, 255]);
    Ok(())
}
