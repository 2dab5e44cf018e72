//! A scene's resources in upright, and the draws that use them.

use crate::player::Result;
use crate::scene::{self, Call, Calls, DepthTest, Draws, Group, Image, Role, Scene, Sprite, Start};
use bytemuck::pod_collect_to_vec;
use upright::{
    Bindings, Blend, Buffer, BufferUsage, Color, ColorMask, Compare, Cull, Depth, Device, Draw,
    DrawList, Factory, Format, Mesh, Pipeline, Readback, Rect, RenderPass, RenderTarget, Sampler,
    Shader, Texture, VertexFormat, Wrap,
};

pub enum Surface {
    Texture(Texture),
    /// With the pass on it, and how that starts.
    Target(RenderTarget, Box<RenderPass>, Start),
}

pub fn texture(device: &impl Factory, image: &Image) -> upright::Result<Texture> {
    let pixels = image.pixels.as_deref().unwrap_or_default();
    Texture::sized(image.side, image.side).data(pixels).build(device)
}

pub fn clear_color(start: Start) -> Option<Color> {
    start.clear().map(|value| Color::from([value; 4]))
}

impl Surface {
    pub fn new(device: &Device, image: &Image, earlier: &[Self]) -> Result<Self> {
        if image.pixels.is_some() {
            return Ok(Self::Texture(texture(device, image)?));
        }
        let (side, depth) = (image.side, image.depth);
        let sized =
            || RenderTarget::sized(side, side).samples(image.samples).mipmaps(image.mipmaps);
        let target = match depth {
            scene::Depth::None if image.layers > 1 => {
                let array = Texture::sized(side, side).array(image.layers).build(device)?;
                let target = RenderTarget::builder().color_buffer(&array).depth(false);
                target.views(0..image.layers).build(device)?
            }
            scene::Depth::None => sized().depth(false).build(device)?,
            scene::Depth::Own => sized().build(device)?,
            scene::Depth::Of(other) => {
                sized().depth_buffer(earlier[other].texture()).build(device)?
            }
            scene::Depth::Only => {
                let map = Texture::sized(side, side).format(Format::Depth32F).build(device)?;
                RenderTarget::builder().depth_buffer(&map).build(device)?
            }
        };
        let mut pass = RenderPass::new(&target);
        match depth {
            scene::Depth::None => {}
            scene::Depth::Of(_) => pass.set_store_depth(false),
            scene::Depth::Only | scene::Depth::Own => pass.set_clear_depth(1.0)?,
        }
        Ok(Self::Target(target, Box::new(pass), Start::Keep))
    }

    pub fn texture(&self) -> &Texture {
        match self {
            Self::Texture(texture) => texture,
            Self::Target(target, ..) => {
                target.color_texture().or(target.depth_buffer()).expect("it has an attachment")
            }
        }
    }

    pub fn target(&self) -> &RenderTarget {
        let Self::Target(target, ..) = self else { unreachable!("it is a texture") };
        target
    }

    pub fn pass(&mut self, start: Start) -> Result<&RenderPass> {
        let Self::Target(target, pass, current) = self else { unreachable!("it is a texture") };
        if std::mem::replace(current, start) != start && target.color_buffer_count() > 0 {
            pass.set_clear_color(clear_color(start))?;
        }
        Ok(pass)
    }
}

fn buffer(device: &Device, buffer: &scene::Buffer) -> upright::Result<Buffer> {
    let bytes = &buffer.bytes[..];
    match buffer.role {
        Role::Vertices { .. } => Buffer::vertices(bytes).build(device),
        Role::Indices { width: 2 } => {
            Buffer::indices(&pod_collect_to_vec::<_, u16>(bytes)).build(device)
        }
        Role::Indices { .. } => Buffer::indices(&pod_collect_to_vec::<_, u32>(bytes)).build(device),
        Role::Uniform => {
            let made = Buffer::zeroed(BufferUsage::UNIFORM, bytes.len() as u32).build(device)?;
            made.write(device, 0, bytes).map(|()| made)
        }
        Role::Storage => Buffer::storage(bytes).build(device),
        Role::Emitted => Buffer::storage(bytes).also(BufferUsage::VERTEX).build(device),
        Role::Arguments => Buffer::storage(bytes).also(BufferUsage::INDIRECT).build(device),
    }
}

fn pipeline(device: &Device, shader: &Shader, desc: &scene::Pipeline) -> upright::Result<Pipeline> {
    let mut builder = Pipeline::builder(shader)
        .vertex_entry(desc.vertex)
        .color_mask(ColorMask::from_bits_truncate(desc.mask))
        .cull(if desc.culls { Cull::Back } else { Cull::None })
        .depth(match desc.depth {
            DepthTest::Off => Depth::OFF,
            DepthTest::Write => Depth::write(Compare::Less),
            DepthTest::Less => Depth::test(Compare::Less),
            DepthTest::Equal => Depth::test(Compare::Equal),
        })
        .blend(desc.blend.map(|blend| match blend {
            scene::Blend::Add => Blend::ADD,
            scene::Blend::Premultiplied => Blend::PREMULTIPLIED,
        }));
    for stream in desc.streams {
        let format = |attribute: &_| match attribute {
            scene::Attribute::Float2 => VertexFormat::Float2,
            scene::Attribute::Float3 => VertexFormat::Float3,
            scene::Attribute::Unorm8x4 => VertexFormat::Unorm8x4,
            scene::Attribute::Uint8x4 => VertexFormat::Uint8x4,
        };
        builder = builder.vertices(&stream.iter().map(format).collect::<Vec<_>>());
    }
    if let Some(shade) = desc.shade {
        builder = builder.constant("shade", shade);
    }
    match desc.fragment {
        Some(entry) => builder.fragment_entry(entry).build(device),
        None => builder.no_fragment().build(device),
    }
}

/// What draws use.
pub struct Assets {
    pub pipelines: Vec<Pipeline>,
    pub bindings: Vec<Bindings>,
    pub buffers: Vec<Buffer>,
    meshes: Vec<Mesh>,
    /// By image, if sprites set them one by one.
    textures: Vec<Texture>,
    nearest: Sampler,
    comparison: Sampler,
    pub recorded: Option<DrawList>,
    /// The frame's occlusion queries.
    pub seen: Vec<Readback<bool>>,
    /// Which of the two frames the pass objects draw.
    pub turn: usize,
}

impl Assets {
    pub fn new(device: &Device, scene: &Scene, images: &[Surface]) -> Result<Self> {
        let mut pipelines = Vec::new();
        for alike in scene.pipelines.chunk_by(|a, b| a.shader == b.shader) {
            let shader = alike[0].shader.compiled()?;
            for desc in alike {
                pipelines.push(pipeline(device, &shader, desc)?);
            }
        }
        let buffers = scene.buffers.iter().map(|desc| buffer(device, desc));
        let buffers = buffers.collect::<upright::Result<Vec<_>>>()?;
        let mesh = |mesh: &scene::Mesh| Mesh {
            vertices: buffers[mesh.vertices].clone(),
            indices: buffers[mesh.indices].clone(),
        };
        let loose = if scene.idiom == scene::Idiom::Set { images } else { &[] };
        let mut assets = Self {
            pipelines,
            bindings: Vec::new(),
            meshes: scene.meshes.iter().map(mesh).collect(),
            buffers,
            textures: loose.iter().map(|image| image.texture().clone()).collect(),
            nearest: Sampler::nearest().wrap(Wrap::Repeat).build(device)?,
            comparison: Sampler::nearest().compare(Compare::Less).build(device)?,
            recorded: None,
            seen: Vec::new(),
            turn: 0,
        };
        let groups = scene.groups.iter().map(|group| assets.group(device, group, images));
        assets.bindings = groups.collect::<upright::Result<_>>()?;
        if !scene.recorded.is_empty() {
            assets.record(scene);
        }
        Ok(assets)
    }

    pub fn group(
        &self,
        device: &Device,
        group: &Group,
        images: &[Surface],
    ) -> upright::Result<Bindings> {
        let mut builder = Bindings::group(group.number);
        for (binding, resource) in (0..).zip(&group.resources) {
            builder = match *resource {
                scene::Resource::Image(image) => builder.set(binding, images[image].texture()),
                scene::Resource::Buffer(buffer) => builder.set(binding, &self.buffers[buffer]),
                scene::Resource::Nearest => builder.set(binding, &self.nearest),
                scene::Resource::Comparison => builder.set(binding, &self.comparison),
            };
        }
        builder.build(device)
    }

    pub fn record(&mut self, scene: &Scene) {
        self.recorded = Some(DrawList::record(|draw| self.sprites(draw, &scene.recorded)));
    }

    pub fn draw(&mut self, draw: &mut Draw<'_>, draws: &Draws) {
        match draws {
            Draws::Sprites(sprites) if self.textures.is_empty() => self.sprites(draw, sprites),
            Draws::Sprites(sprites) => self.loose_sprites(draw, sprites),
            Draws::Calls(calls) => self.calls(draw, calls),
            Draws::Recorded => self.recorded.iter().for_each(|list| draw.list(list)),
        }
    }

    fn sprites(&self, draw: &mut Draw<'_>, sprites: &[Sprite]) {
        draw.pipeline(&self.pipelines[0]);
        for sprite in sprites {
            draw.bind(&self.bindings[sprite.image]);
            draw.uniforms(&sprite.uniforms);
            draw.draw(0..3);
        }
    }

    fn loose_sprites(&self, draw: &mut Draw<'_>, sprites: &[Sprite]) {
        draw.pipeline(&self.pipelines[0]);
        draw.set(0, 1, &self.nearest);
        for sprite in sprites {
            draw.set(0, 0, &self.textures[sprite.image]);
            draw.uniforms(&sprite.uniforms);
            draw.draw(0..3);
        }
    }

    fn calls(&mut self, draw: &mut Draw<'_>, all: &Calls) {
        let rect = |[x, y, w, h]: [u16; 4]| Rect::new(x.into(), y.into(), w.into(), h.into());
        let mut uniforms = all.uniforms();
        for call in &all.calls {
            if let Some(bytes) = call.uniforms(&mut uniforms) {
                draw.uniform_bytes(bytes);
            }
            match *call {
                Call::Pipeline(pipeline) => draw.pipeline(&self.pipelines[pipeline]),
                Call::Bind(group) => draw.bind(&self.bindings[group]),
                Call::Vertices { slot, buffer } => draw.vertex_buffer(slot, &self.buffers[buffer]),
                Call::Indices(buffer) => draw.index_buffer(&self.buffers[buffer]),
                Call::Viewport(area) => draw.viewport(rect(area)),
                Call::Scissor(area) => draw.scissor(rect(area)),
                Call::Triangles(instances) => draw.draw_instanced(0..3, instances),
                Call::Mesh(mesh) => draw.mesh(&self.meshes[mesh]),
                Call::Queried(mesh) => {
                    self.seen.push(draw.occlusion_query(|draw| draw.mesh(&self.meshes[mesh])));
                }
                Call::Indexed(part) if part.base_vertex == 0 => draw.draw_indexed(part.indices()),
                Call::Indexed(part) => {
                    draw.draw_indexed_range(part.indices(), part.base_vertex, 0..1)
                }
                Call::Indirect { buffer, offset, count } => {
                    draw.draw_indexed_indirect_many(&self.buffers[buffer], offset, count);
                }
            }
        }
    }
}
