//! wgpu, with its validation layers off and every view, group and bundle made ahead of time.

use super::{Library, MESH_WGSL, Player, SPRITE_WGSL};
use crate::Result;
use crate::scene::{self, Draws, Image, MeshDraw, Op, PIPELINE_MASKS, Scene, Sprite};
use bytemuck::{bytes_of, cast_slice};
use std::task::{Context, Poll, Waker};
use wgpu::util::{BufferInitDescriptor, DeviceExt, RenderEncoder, StagingBelt};
use wgpu::*;

mod resources;
use resources::{Pipelines, Surface};

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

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
    device: Device,
    queue: Queue,
    style: Style,
}

fn ready<T>(future: impl Future<Output = T>) -> T {
    match std::pin::pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(value) => value,
        Poll::Pending => unreachable!("native wgpu answers at once"),
    }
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
        let immediates = style == Style::Immediates;
        let (device, queue) = ready(adapter.request_device(&DeviceDescriptor {
            required_features: if immediates { Features::IMMEDIATES } else { Features::empty() },
            required_limits: adapter.limits(),
            ..Default::default()
        }))?;
        Ok(Self { device, queue, style })
    }

    fn buffer(&self, size: u64, usage: BufferUsages) -> Buffer {
        let usage = usage | BufferUsages::COPY_DST;
        let desc = BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
        self.device.create_buffer(&desc)
    }

    fn filled(&self, contents: &[u8], usage: BufferUsages) -> Buffer {
        self.device.create_buffer_init(&BufferInitDescriptor { label: None, contents, usage })
    }

    fn write_texels(&self, texture: &Texture, [x, y]: [u32; 2], side: u32, bytes: &[u8]) {
        let origin = Origin3d { x, y, z: 0 };
        let to = TexelCopyTextureInfo { origin, ..texture.as_image_copy() };
        self.queue.write_texture(to, bytes, rows(side), square(side));
    }
}

fn square(side: u32) -> Extent3d {
    Extent3d { width: side, height: side, depth_or_array_layers: 1 }
}

fn rows(side: u32) -> TexelCopyBufferLayout {
    TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(4 * side), rows_per_image: None }
}

/// The buffer behind dynamic offsets.
struct Uniforms {
    buffer: Buffer,
    group: BindGroup,
    stride: u32,
}

struct Loaded<'a> {
    gpu: &'a Wgpu,
    pipelines: Pipelines,
    images: Vec<Surface>,
    /// Vertices, indices and how many of those.
    meshes: Vec<(Buffer, Buffer, u32)>,
    uniforms: Option<Uniforms>,
    recorded: &'a [Sprite],
    bundle: Option<RenderBundle>,
    belt: StagingBelt,
    readback: Buffer,
    reading: bool,
}

impl Library for Wgpu {
    fn device_name(&self) -> String {
        self.device.adapter_info().name
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        let limits = self.device.limits();
        let bytes = match scene.meshes.is_empty() {
            true => size_of::<scene::SpriteUniforms>() as u32,
            false => size_of::<scene::MeshUniforms>() as u32,
        };
        if self.style == Style::Immediates && bytes > limits.max_immediate_size {
            return Ok(None);
        }
        let pipelines = Pipelines::new(self, scene, bytes);
        let uniforms = pipelines.offsets_layout.as_ref().map(|layout| {
            let stride = bytes.next_multiple_of(limits.min_uniform_buffer_offset_alignment);
            let count = scene::draw_count(&scene.frames[0]).max(scene.recorded.len()).max(1);
            let buffer = self.buffer(count as u64 * u64::from(stride), BufferUsages::UNIFORM);
            let size = BufferSize::new(bytes.into());
            let range = BindingResource::Buffer(BufferBinding { buffer: &buffer, offset: 0, size });
            Uniforms { group: self.group(layout, [range]), buffer, stride }
        });
        let mesh = |mesh: &scene::Mesh| {
            let usage = BufferUsages::VERTEX | BufferUsages::COPY_DST;
            let indices = self.filled(cast_slice(&mesh.indices), BufferUsages::INDEX);
            (self.filled(cast_slice(&mesh.vertices), usage), indices, mesh.indices.len() as u32)
        };
        let side = scene.output.map_or(1, |output| u64::from(scene.images[output].side));
        let mut loaded = Loaded {
            gpu: self,
            images: scene.images.iter().map(|image| pipelines.surface(self, image)).collect(),
            meshes: scene.meshes.iter().map(mesh).collect(),
            pipelines,
            uniforms,
            recorded: &scene.recorded,
            bundle: None,
            belt: StagingBelt::new(self.device.clone(), 1 << 20),
            readback: self.buffer(4 * side * side, BufferUsages::MAP_READ),
            reading: false,
        };
        loaded.bundle = (!scene.recorded.is_empty()).then(|| loaded.record());
        Ok(Some(Box::new(loaded)))
    }
}

impl Loaded<'_> {
    fn record(&self) -> RenderBundle {
        let sprites = self.recorded;
        if let Some(Uniforms { buffer, stride, .. }) = &self.uniforms {
            let mut bytes = Vec::with_capacity(sprites.len() * *stride as usize);
            for sprite in sprites {
                bytes.extend(bytes_of(&sprite.uniforms));
                bytes.resize(bytes.len().next_multiple_of(*stride as usize), 0);
            }
            self.gpu.queue.write_buffer(buffer, 0, &bytes);
        }
        let mut bundle =
            self.gpu.device.create_render_bundle_encoder(&RenderBundleEncoderDescriptor {
                color_formats: &[Some(FORMAT)],
                sample_count: 1,
                ..Default::default()
            });
        self.sprites(&mut bundle, sprites, &mut 0);
        bundle.finish(&Default::default())
    }

    /// Writes the frame's uniforms straight into staging memory.
    fn write_uniforms(&mut self, encoder: &mut CommandEncoder, ops: &[Op]) {
        let Some(Uniforms { buffer, stride, .. }) = &self.uniforms else { return };
        let total = scene::draw_count(ops) as u64 * u64::from(*stride);
        let Some(size) = BufferSize::new(total) else { return };
        let fill = |mut staged: WriteOnly<'_, [u8]>| {
            let mut at = 0;
            for pass in scene::passes(ops) {
                pass.draws.each_uniforms(|bytes| {
                    staged.slice(at..at + bytes.len()).copy_from_slice(bytes);
                    at += *stride as usize;
                });
            }
        };
        if self.gpu.style == Style::Belt {
            fill(self.belt.write_buffer(encoder, buffer, 0, size).slice(..));
        } else if let Some(mut staged) = self.gpu.queue.write_buffer_with(buffer, 0, size) {
            fill(staged.slice(..));
        }
    }

    #[inline]
    fn set_uniforms<'a>(&'a self, to: &mut impl RenderEncoder<'a>, bytes: &[u8], at: &mut u32) {
        match &self.uniforms {
            None => to.set_immediates(0, bytes),
            Some(uniforms) => {
                to.set_bind_group(1, Some(&uniforms.group), &[*at]);
                *at += uniforms.stride;
            }
        }
    }

    fn sprites<'a>(&'a self, to: &mut impl RenderEncoder<'a>, sprites: &[Sprite], at: &mut u32) {
        to.set_pipeline(&self.pipelines.scene[0]);
        for sprite in sprites {
            to.set_bind_group(0, Some(&self.images[sprite.image].group), &[]);
            self.set_uniforms(to, bytes_of(&sprite.uniforms), at);
            to.draw(0..3, 0..1);
        }
    }

    fn meshes<'a>(&'a self, to: &mut RenderPass<'a>, draws: &[MeshDraw], at: &mut u32) {
        for draw in draws {
            if let Some(pipeline) = draw.pipeline {
                to.set_pipeline(&self.pipelines.scene[pipeline]);
            }
            if let Some(image) = draw.image {
                to.set_bind_group(0, &self.images[image].group, &[]);
            }
            let (vertices, indices, count) = &self.meshes[draw.mesh];
            self.set_uniforms(to, bytes_of(&draw.uniforms), at);
            to.set_vertex_buffer(0, vertices.slice(..));
            to.set_index_buffer(indices.slice(..), IndexFormat::Uint32);
            to.draw_indexed(0..*count, 0, 0..1);
        }
    }

    fn pass(&self, encoder: &mut CommandEncoder, pass: &scene::Pass, at: &mut u32) {
        let target = &self.images[pass.target];
        let grey = |value: f64| LoadOp::Clear(Color { r: value, g: value, b: value, a: value });
        let load = pass.start.clear().map(f64::from).map_or(LoadOp::Load, grey);
        let mut to = match &target.samples {
            Some(samples) if pass.continued => begin(encoder, samples, None, load),
            Some(samples) => begin(encoder, samples, Some(&target.view), load),
            None => begin(encoder, &target.view, None, load),
        };
        match &pass.draws {
            Draws::Sprites(sprites) => self.sprites(&mut to, sprites, at),
            Draws::Meshes(draws) => self.meshes(&mut to, draws, at),
            Draws::Recorded => to.execute_bundles(&self.bundle),
        }
        drop(to);
        if let Some(shrink) = &self.pipelines.shrink {
            for (above, level) in &target.chain {
                let mut to = begin(encoder, level, None, grey(0.0));
                to.set_pipeline(shrink);
                to.set_bind_group(0, above, &[]);
                to.draw(0..3, 0..1);
            }
        }
    }
}

fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    view: &TextureView,
    resolve_target: Option<&TextureView>,
    load: LoadOp<Color>,
) -> RenderPass<'a> {
    let store = if resolve_target.is_some() { StoreOp::Discard } else { StoreOp::Store };
    let ops = Operations { load, store };
    let color = RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops };
    let desc = RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
    encoder.begin_render_pass(&desc)
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        let gpu = self.gpu;
        if ops.is_empty() {
            gpu.queue.submit([]);
            return Ok(());
        }
        let mut encoder = gpu.device.create_command_encoder(&Default::default());
        self.write_uniforms(&mut encoder, ops);
        let mut offset = 0;
        for op in ops {
            match *op {
                Op::Pass(ref pass) => self.pass(&mut encoder, pass, &mut offset),
                Op::WriteVertices { mesh, offset, ref bytes } => {
                    let (buffer, offset) = (&self.meshes[mesh].0, offset.into());
                    match BufferSize::new(bytes.len() as u64) {
                        Some(size) if gpu.style == Style::Belt => self
                            .belt
                            .write_buffer(&mut encoder, buffer, offset, size)
                            .copy_from_slice(bytes),
                        _ => gpu.queue.write_buffer(buffer, offset, bytes),
                    }
                }
                Op::WriteTexels { image, corner, side, ref bytes } => {
                    gpu.write_texels(&self.images[image].texture, corner, side, bytes);
                }
                Op::Copy { from, to } => {
                    let [from, to] = [from, to].map(|image| &self.images[image].texture);
                    let size = from.size();
                    encoder.copy_texture_to_texture(from.as_image_copy(), to.as_image_copy(), size);
                }
                Op::Replace { image, side } | Op::Resize { image, side } => {
                    self.images[image] = self.pipelines.surface(gpu, &Image::target(side));
                }
                Op::Record => self.bundle = Some(self.record()),
                Op::Plan => return super::unplayed(),
                Op::Read(image) => {
                    let from = &self.images[image].texture;
                    let to =
                        TexelCopyBufferInfo { buffer: &self.readback, layout: rows(from.width()) };
                    encoder.copy_texture_to_buffer(from.as_image_copy(), to, from.size());
                    encoder.map_buffer_on_submit(&self.readback, MapMode::Read, .., |_| {});
                    self.reading = true;
                }
            }
        }
        if gpu.style == Style::Belt {
            self.belt.finish_and_recall_on_submit(&encoder);
        }
        gpu.queue.submit([encoder.finish()]);
        Ok(())
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        self.gpu.device.poll(PollType::wait_indefinitely())?;
        if !std::mem::take(&mut self.reading) {
            return Ok(None);
        }
        let bytes = self.readback.get_mapped_range(..)?.to_vec();
        self.readback.unmap();
        Ok(Some(bytes))
    }

    fn gpu_bytes(&self) -> Option<u64> {
        Some(self.gpu.device.generate_allocator_report()?.total_allocated_bytes)
    }
}
