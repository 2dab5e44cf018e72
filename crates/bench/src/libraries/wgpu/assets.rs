//! A scene's resources in wgpu, and the passes that use them.

use super::device::{FORMAT, Style, Wgpu};
use super::pipelines::{Compiler, view_mask};
use super::resources::{Surface, buffer, group_layout, index_format};
use crate::scene::{self, Call, Calls, Depth, Draws, Op, Resource, Scene, Sprite, SpriteUniforms};
use crate::wgsl::uniforms_group;
use bytemuck::bytes_of;
use wgpu::util::RenderEncoder;
use wgpu::*;

/// The buffer behind dynamic offsets.
pub struct Uniforms {
    pub buffer: Buffer,
    pub alignment: usize,
    group: BindGroup,
}

struct Mesh {
    vertices: Buffer,
    indices: Buffer,
    format: IndexFormat,
    count: u32,
}

/// How far a frame has come.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    /// Of the next uniforms.
    pub offset: u32,
    pub queries: u32,
    /// Where passes write their times, if they do, and how many are written.
    pub timers: Option<(&'a QuerySet, u32)>,
}

pub struct Assets<'a> {
    gpu: &'a Wgpu,
    scene: &'a Scene,
    pub images: Vec<Surface>,
    pub buffers: Vec<Buffer>,
    meshes: Vec<Mesh>,
    layouts: Vec<BindGroupLayout>,
    /// Each with its number.
    pub groups: Vec<(u32, BindGroup)>,
    nearest: Sampler,
    comparison: Sampler,
    /// Each with the group of its uniforms.
    pipelines: Vec<(RenderPipeline, u32)>,
    /// With a group for each level of the image that has mipmaps.
    halve: Option<(RenderPipeline, Vec<BindGroup>)>,
    emit: Option<ComputePipeline>,
    pub uniforms: Option<Uniforms>,
    pub queries: Option<QuerySet>,
    bundle: Option<RenderBundle>,
}

fn uniforms(gpu: &Wgpu, scene: &Scene) -> Option<(BindGroupLayout, Uniforms)> {
    let bytes = u64::from(scene.most_uniform_bytes());
    let size = BufferSize::new(bytes).filter(|_| gpu.style != Style::Immediates)?;
    let alignment = gpu.device.limits().min_uniform_buffer_offset_alignment as usize;
    let recorded = scene.recorded.len() * SpriteUniforms::BYTES.next_multiple_of(alignment);
    let span = scene.most(|ops| scene::uniform_span(ops, alignment)).max(recorded);
    let buffer = gpu.buffer(span as u64 + bytes, BufferUsages::UNIFORM);
    let mut stages = ShaderStages::VERTEX_FRAGMENT;
    stages.set(ShaderStages::COMPUTE, scene.computes());
    let (ty, size) = (BufferBindingType::Uniform, Some(size));
    let binding = BindingType::Buffer { ty, has_dynamic_offset: true, min_binding_size: size };
    let layout = gpu.layout(&[(stages, binding)]);
    let range = BindingResource::Buffer(BufferBinding { buffer: &buffer, offset: 0, size });
    let group = gpu.group(&layout, [range]);
    Some((layout, Uniforms { buffer, alignment, group }))
}

impl<'a> Assets<'a> {
    pub fn new(gpu: &'a Wgpu, scene: &'a Scene) -> Self {
        let images: Vec<_> = scene.images.iter().map(|image| Surface::new(gpu, image)).collect();
        let buffers: Vec<_> = scene.buffers.iter().map(|desc| buffer(gpu, desc)).collect();
        let layouts: Vec<_> = scene.groups.iter().map(|it| group_layout(gpu, scene, it)).collect();
        let (offsets, uniforms) = uniforms(gpu, scene).unzip();
        let (offsets, modules) = (offsets.as_ref(), Vec::new());
        let mut compiler = Compiler { gpu, scene, layouts: &layouts, offsets, modules };
        let sampler = |address_mode, filter, compare| {
            gpu.device.create_sampler(&SamplerDescriptor {
                address_mode_u: address_mode,
                address_mode_v: address_mode,
                mag_filter: filter,
                min_filter: filter,
                compare,
                ..Default::default()
            })
        };
        let halve = scene.images.iter().position(|image| image.mipmaps).map(|image| {
            let linear = sampler(AddressMode::ClampToEdge, FilterMode::Linear, None);
            let entries =
                |it| [BindingResource::TextureView(it), BindingResource::Sampler(&linear)];
            let levels = images[image].parts.iter().map(|it| gpu.group(&layouts[0], entries(it)));
            (compiler.halve(), levels.collect())
        });
        let emit = scene.frames[0].iter().find_map(|op| match *op {
            Op::Compute { group, .. } => Some(compiler.emit(group)),
            _ => None,
        });
        let pipeline = |it: &scene::Pipeline| (compiler.render(it), uniforms_group(it.shader.wgsl));
        let mesh = |mesh: &scene::Mesh| Mesh {
            vertices: buffers[mesh.vertices].clone(),
            indices: buffers[mesh.indices].clone(),
            format: index_format(&scene.buffers[mesh.indices]),
            count: mesh.count,
        };
        let count = scene.most(scene::queries) as u32;
        let queries = QuerySetDescriptor { label: None, ty: QueryType::Occlusion, count };
        let mut assets = Self {
            gpu,
            scene,
            pipelines: scene.pipelines.iter().map(pipeline).collect(),
            meshes: scene.meshes.iter().map(mesh).collect(),
            groups: Vec::new(),
            nearest: sampler(AddressMode::Repeat, FilterMode::Nearest, None),
            comparison: sampler(
                AddressMode::ClampToEdge,
                FilterMode::Nearest,
                Some(CompareFunction::Less),
            ),
            queries: (count > 0).then(|| gpu.device.create_query_set(&queries)),
            bundle: None,
            images,
            buffers,
            layouts,
            halve,
            emit,
            uniforms,
        };
        let group =
            |group: usize| (scene.groups[group].number, assets.group(group, &assets.images, 0));
        assets.groups = (0..scene.groups.len()).map(group).collect();
        if !scene.recorded.is_empty() {
            assets.record();
        }
        assets
    }

    /// Makes a group, whose images are among these, which start at the scene's `first`.
    pub fn group(&self, group: usize, images: &[Surface], first: usize) -> BindGroup {
        let resource = |resource: &Resource| match *resource {
            Resource::Image(image) => BindingResource::TextureView(&images[image - first].whole),
            Resource::Buffer(buffer) => self.buffers[buffer].as_entire_binding(),
            Resource::Nearest => BindingResource::Sampler(&self.nearest),
            Resource::Comparison => BindingResource::Sampler(&self.comparison),
        };
        self.gpu
            .group(&self.layouts[group], self.scene.groups[group].resources.iter().map(resource))
    }

    pub fn record(&mut self) {
        let sprites = &self.scene.recorded;
        if let Some(Uniforms { buffer, alignment, .. }) = &self.uniforms {
            let mut bytes = Vec::with_capacity(buffer.size() as usize);
            for sprite in sprites {
                bytes.extend(bytes_of(&sprite.uniforms));
                bytes.resize(bytes.len().next_multiple_of(*alignment), 0);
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
        self.bundle = Some(bundle.finish(&Default::default()));
    }

    /// The group and the offset of the next uniforms, unless they are immediates.
    #[inline]
    fn next_offset(&self, bytes: &[u8], at: &mut u32) -> Option<(&BindGroup, [u32; 1])> {
        let Uniforms { group, alignment, .. } = self.uniforms.as_ref()?;
        let next = *at + ((bytes.len() + alignment - 1) & !(alignment - 1)) as u32;
        Some((group, [std::mem::replace(at, next)]))
    }

    fn sprites<'b>(&'b self, to: &mut impl RenderEncoder<'b>, sprites: &[Sprite], at: &mut u32) {
        to.set_pipeline(&self.pipelines[0].0);
        for sprite in sprites {
            to.set_bind_group(0, Some(&self.groups[sprite.image].1), &[]);
            match self.next_offset(bytes_of(&sprite.uniforms), at) {
                Some((group, offset)) => to.set_bind_group(1, Some(group), &offset),
                None => to.set_immediates(0, bytes_of(&sprite.uniforms)),
            }
            to.draw(0..3, 0..1);
        }
    }

    /// Without multiview, the instance of a mesh stands in for its view.
    fn calls(&self, to: &mut RenderPass<'_>, all: &Calls, view: u32, cursor: &mut Cursor<'_>) {
        let (mut uniforms, mut uniforms_group) = (all.uniforms(), 0);
        let draw_mesh = |to: &mut RenderPass<'_>, mesh: usize| {
            let Mesh { vertices, indices, format, count } = &self.meshes[mesh];
            to.set_vertex_buffer(0, vertices.slice(..));
            to.set_index_buffer(indices.slice(..), *format);
            to.draw_indexed(0..*count, 0, view..view + 1);
        };
        for call in &all.calls {
            if let Some(bytes) = call.uniforms(&mut uniforms) {
                match self.next_offset(bytes, &mut cursor.offset) {
                    Some((group, offset)) => to.set_bind_group(uniforms_group, group, &offset),
                    None => to.set_immediates(0, bytes),
                }
            }
            match *call {
                Call::Pipeline(pipeline) => {
                    to.set_pipeline(&self.pipelines[pipeline].0);
                    uniforms_group = self.pipelines[pipeline].1;
                }
                Call::Bind(group) => {
                    to.set_bind_group(self.groups[group].0, &self.groups[group].1, &[])
                }
                Call::Vertices { slot, buffer } => {
                    to.set_vertex_buffer(slot, self.buffers[buffer].slice(..));
                }
                Call::Indices(buffer) => {
                    let format = index_format(&self.scene.buffers[buffer]);
                    to.set_index_buffer(self.buffers[buffer].slice(..), format);
                }
                Call::Viewport(area) => {
                    let [x, y, width, height] = area.map(f32::from);
                    to.set_viewport(x, y, width, height, 0.0, 1.0);
                }
                Call::Scissor(area) => {
                    let [x, y, width, height] = area.map(u32::from);
                    to.set_scissor_rect(x, y, width, height);
                }
                Call::Triangles(instances) => to.draw(0..3, 0..instances),
                Call::Mesh(mesh) => draw_mesh(to, mesh),
                Call::Queried(mesh) => {
                    to.begin_occlusion_query(cursor.queries);
                    draw_mesh(to, mesh);
                    to.end_occlusion_query();
                    cursor.queries += 1;
                }
                Call::Indexed(part) => {
                    to.draw_indexed(
                        part.indices(),
                        part.base_vertex,
                        part.instance..part.instance + 1,
                    );
                }
                Call::Indirect { buffer, offset, count } => {
                    to.multi_draw_indexed_indirect(&self.buffers[buffer], offset.into(), count);
                }
            }
        }
    }

    pub fn pass(&self, encoder: &mut CommandEncoder, pass: &scene::Pass, cursor: &mut Cursor<'_>) {
        let (image, target) = (&self.scene.images[pass.target], &self.images[pass.target]);
        let grey = |value: f64| LoadOp::Clear(Color { r: value, g: value, b: value, a: value });
        let load = pass.start.clear().map(f64::from).map_or(LoadOp::Load, grey);
        let depth = |view, load, store| RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(Operations { load, store }),
            stencil_ops: None,
        };
        let own = |view| depth(view, LoadOp::Clear(1.0), StoreOp::Discard);
        let (views, start) =
            (if image.mipmaps { 1 } else { target.parts.len().max(1) }, cursor.offset);
        for number in 0..views {
            let view = target.parts.get(number).unwrap_or(&target.whole);
            let color = [match &target.samples {
                Some(samples) => attach(samples, (!pass.continued).then_some(view), load),
                None => attach(view, None, load),
            }];
            let mut to = encoder.begin_render_pass(&RenderPassDescriptor {
                label: None,
                color_attachments: if image.depth == Depth::Only { &[] } else { &color },
                depth_stencil_attachment: match image.depth {
                    Depth::None | Depth::Own => target.own_depth.as_ref().map(own),
                    Depth::Only => Some(depth(view, LoadOp::Clear(1.0), StoreOp::Store)),
                    Depth::Of(it) => {
                        Some(depth(&self.images[it].whole, LoadOp::Load, StoreOp::Discard))
                    }
                },
                timestamp_writes: cursor.timers.as_mut().map(|(query_set, written)| {
                    *written += 2;
                    RenderPassTimestampWrites {
                        query_set,
                        beginning_of_pass_write_index: Some(*written - 2),
                        end_of_pass_write_index: Some(*written - 1),
                    }
                }),
                occlusion_query_set: self.queries.as_ref(),
                multiview_mask: view_mask(self.gpu, image.layers),
            });
            cursor.offset = start;
            match &pass.draws {
                Draws::Sprites(sprites) => self.sprites(&mut to, sprites, &mut cursor.offset),
                Draws::Calls(all) => self.calls(&mut to, all, number as u32, cursor),
                Draws::Recorded => to.execute_bundles(&self.bundle),
            }
        }
        if let Some((halve, levels)) = self.halve.as_ref().filter(|_| image.mipmaps) {
            for (above, level) in levels.iter().zip(&target.parts[1..]) {
                let color_attachments = &[attach(level, None, grey(0.0))];
                let desc = RenderPassDescriptor { color_attachments, ..Default::default() };
                let mut to = encoder.begin_render_pass(&desc);
                to.set_pipeline(halve);
                to.set_bind_group(0, above, &[]);
                to.draw(0..3, 0..1);
            }
        }
    }

    pub fn compute(
        &self,
        encoder: &mut CommandEncoder,
        group: usize,
        rows: &[[f32; 4]],
        at: &mut u32,
    ) {
        let mut to = encoder.begin_compute_pass(&Default::default());
        self.emit.iter().for_each(|emit| to.set_pipeline(emit));
        to.set_bind_group(0, &self.groups[group].1, &[]);
        for row in rows {
            match self.next_offset(bytes_of(row), at) {
                Some((group, offset)) => to.set_bind_group(1, group, &offset),
                None => to.set_immediates(0, bytes_of(row)),
            }
            to.dispatch_workgroups(1, 1, 1);
        }
    }
}

fn attach<'a>(
    view: &'a TextureView,
    resolve_target: Option<&'a TextureView>,
    load: LoadOp<Color>,
) -> Option<RenderPassColorAttachment<'a>> {
    let store = if resolve_target.is_some() { StoreOp::Discard } else { StoreOp::Store };
    let ops = Operations { load, store };
    Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
}
