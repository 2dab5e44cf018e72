//! wgpu's device, and short ways to make things with it.

use crate::player::Result;
use std::task::{Context, Poll, Waker};
use wgpu::*;

pub const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// How bytes get to the GPU.
#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Uniforms as immediates; buffer writes through the queue.
    Immediates,
    /// Uniforms at dynamic offsets, written once a frame; all writes through the queue.
    Offsets,
    /// The same, with buffer writes through a staging belt.
    Belt,
}

pub struct Wgpu {
    pub device: Device,
    pub queue: Queue,
    pub style: Style,
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("only WebGPU makes it wait"),
    }
}

pub fn square(side: u32) -> Extent3d {
    Extent3d { width: side, height: side, depth_or_array_layers: 1 }
}

pub fn rows(side: u32) -> TexelCopyBufferLayout {
    TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * side), rows_per_image: Some(side) }
}

pub fn texels_at(texture: &Texture, [x, y]: [u32; 2]) -> TexelCopyTextureInfo<'_> {
    TexelCopyTextureInfo { origin: Origin3d { x, y, z: 0 }, ..texture.as_image_copy() }
}

impl Wgpu {
    pub fn open(backends: Backends, style: Style) -> Result<Self> {
        let instance = Instance::new(InstanceDescriptor {
            backends,
            flags: InstanceFlags::DISCARD_HAL_LABELS,
            ..InstanceDescriptor::new_without_display_handle()
        });
        let adapter = ready(instance.request_adapter(&RequestAdapterOptions {
            power_preference: PowerPreference::HighPerformance,
            ..Default::default()
        }))?;
        let mut wanted = Features::TIMESTAMP_QUERY;
        // Its native GL backend may offer multiview, but attaches no views.
        wanted
            .set(Features::MULTIVIEW | Features::INDIRECT_FIRST_INSTANCE, backends != Backends::GL);
        wanted.set(Features::IMMEDIATES, style == Style::Immediates);
        let (device, queue) = ready(adapter.request_device(&DeviceDescriptor {
            required_features: wanted & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        }))?;
        Ok(Self { device, queue, style })
    }

    pub fn has(&self, features: Features) -> bool {
        self.device.features().contains(features)
    }

    pub fn buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        let desc = BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&desc)
    }

    pub fn group<'a>(
        &self,
        layout: &BindGroupLayout,
        resources: impl IntoIterator<Item = BindingResource<'a>>,
    ) -> BindGroup {
        let entry = |(binding, resource)| BindGroupEntry { binding, resource };
        let entries: &Vec<_> = &(0..).zip(resources).map(entry).collect();
        self.device.create_bind_group(&BindGroupDescriptor { label: None, layout, entries })
    }

    pub fn layout(&self, types: &[(ShaderStages, BindingType)]) -> BindGroupLayout {
        let entry = |(binding, &(visibility, ty))| BindGroupLayoutEntry {
            binding,
            visibility,
            ty,
            count: None,
        };
        let entries: &Vec<_> = &(0..).zip(types).map(entry).collect();
        self.device.create_bind_group_layout(&BindGroupLayoutDescriptor { label: None, entries })
    }
}
