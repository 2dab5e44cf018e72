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
    /// Whether it was given an ES context, in place of making its own.
    pub is_external: bool,
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("only WebGPU makes it wait"),
    }
}

fn instance(backends: Backends) -> Instance {
    Instance::new(InstanceDescriptor {
        backends,
        flags: InstanceFlags::DISCARD_HAL_LABELS,
        ..InstanceDescriptor::new_without_display_handle()
    })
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
        Self::open_for(backends, style, None)
    }

    /// WebGL2 needs a canvas.
    pub fn open_for(
        backends: Backends,
        style: Style,
        canvas: Option<SurfaceTarget<'_>>,
    ) -> Result<Self> {
        let instance = instance(backends);
        let surface = canvas.map(|canvas| instance.create_surface(canvas)).transpose()?;
        let adapter = ready(instance.request_adapter(&RequestAdapterOptions {
            power_preference: PowerPreference::HighPerformance,
            compatible_surface: surface.as_ref(),
            ..Default::default()
        }))?;
        Self::on(&adapter, style)
    }

    /// On an ES context like upright's; see [`Self::misbinds`].
    #[cfg(not(target_arch = "wasm32"))]
    pub fn open_es(style: Style) -> Result<Self> {
        let loader = crate::libraries::raw_gl::robust_context()?;
        // SAFETY: the context is current for the rest of the process, and no scene that is played
        // on it starts a thread.
        let adapter = unsafe {
            let exposed = hal::gles::Adapter::new_external(loader, Default::default());
            instance(Backends::empty()).create_adapter_from_hal(exposed.ok_or("wgpu refuses ES")?)
        };
        Ok(Self { is_external: true, ..Self::on(&adapter, style)? })
    }

    /// wgpu 31 asks for OpenGL 3.3, and NVIDIA gives just that. It then neither writes bindings
    /// into GLSL nor sets them, so that every texture and block is read from unit 0.
    pub fn misbinds(&self) -> bool {
        let info = self.device.adapter_info();
        info.backend == Backend::Gl && info.driver_info.starts_with("3.3")
    }

    fn on(adapter: &Adapter, style: Style) -> Result<Self> {
        let mut wanted = Features::TIMESTAMP_QUERY;
        // Its native GL backend may offer multiview, but attaches no views.
        wanted.set(
            Features::MULTIVIEW | Features::INDIRECT_FIRST_INSTANCE,
            adapter.get_info().backend != Backend::Gl,
        );
        wanted.set(Features::IMMEDIATES, style == Style::Immediates);
        let (device, queue) = ready(adapter.request_device(&DeviceDescriptor {
            required_features: wanted & adapter.features(),
            required_limits: adapter.limits(),
            ..Default::default()
        }))?;
        Ok(Self { device, queue, style, is_external: false })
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
