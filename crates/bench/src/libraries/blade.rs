//! blade-graphics on Vulkan. It checks nothing and does not turn on robust buffer access.

use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{self, Call, Draws, Image, Op, Scene, Start};
use blade_graphics::*;
use bytemuck::{Pod, pod_read_unaligned};

const FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;

/// blade reserves 4 KiB of descriptor pool a draw in each command buffer: 1 GiB for 100,000.
const MOST_DRAWS: usize = 10_000;

type MeshUniforms = [[f32; 16]; 4];

pub struct Blade(Context);

impl Blade {
    pub fn open() -> Result<Self> {
        // SAFETY: the system's Vulkan loader is trusted, and `Loaded` destroys only idle objects.
        Ok(Self(unsafe { Context::init(ContextDesc::default()) }?))
    }
}

/// All that a draw binds, as one group: blade writes a descriptor set for each bind.
struct Bound<U> {
    image: TextureView,
    taps: Sampler,
    uniforms: U,
}

impl<U: Pod> ShaderData for Bound<U> {
    fn layout() -> ShaderDataLayout {
        let uniforms = ShaderBinding::Plain { size: size_of::<U>() as u32 };
        let (image, taps) = (ShaderBinding::Texture, ShaderBinding::Sampler);
        ShaderDataLayout {
            bindings: vec![("image", image), ("taps", taps), ("uniforms", uniforms)],
        }
    }

    fn fill(&self, mut context: PipelineContext) {
        self.image.bind_to(&mut context, 0);
        self.taps.bind_to(&mut context, 1);
        self.uniforms.bind_to(&mut context, 2);
    }
}

struct Surface {
    texture: Texture,
    view: TextureView,
    samples: Option<TextureView>,
    side: u32,
}

struct Loaded<'a> {
    gpu: &'a Context,
    encoder: CommandEncoder,
    pipelines: Vec<RenderPipeline>,
    taps: Sampler,
    images: Vec<Surface>,
    /// Vertices, indices and how many of those.
    meshes: Vec<(Buffer, Buffer, u32)>,
    readback: Buffer,
    submitted: Option<SyncPoint>,
    read_bytes: Option<usize>,
    buffers: Vec<Buffer>,
    textures: Vec<(Texture, TextureView)>,
}

fn square(side: u32) -> Extent {
    Extent { width: side, height: side, depth: 1 }
}

fn pipelines(gpu: &Context, scene: &Scene) -> Vec<RenderPipeline> {
    let attribute = |offset| VertexAttribute { offset, format: VertexFormat::F32Vec2 };
    let attributes = vec![("point", attribute(0)), ("texel", attribute(8))];
    let layout = &VertexLayout { attributes, stride: 16 };
    let fetch = [VertexFetchState { layout, instanced: false }];
    let (shader, data, vertex_fetches) = match scene.meshes.is_empty() {
        true => (scene::Shader::SPRITE, Bound::<scene::SpriteUniforms>::layout(), &[][..]),
        false => (scene::Shader::MESH, Bound::<MeshUniforms>::layout(), &fetch[..]),
    };
    // blade binds resources and attributes by name.
    let source = (shader.wgsl.replace("var<immediate>", "var<uniform>"))
        .replace("@group(0) @binding(0) ", "")
        .replace("@group(0) @binding(1) ", "")
        .replace("@location(0) point", "point")
        .replace("@location(1) texel", "texel");
    let shader = gpu.create_shader(ShaderDesc { source: &source, naga_module: None });
    let sample_count = scene.images.first().map_or(1, |output| output.samples);
    let pipeline = |desc: &scene::Pipeline| {
        let write_mask = ColorWrites::from_bits_truncate(desc.mask.into());
        gpu.create_render_pipeline(RenderPipelineDesc {
            name: "",
            data_layouts: &[&data],
            vertex: shader.at("vertex"),
            vertex_fetches,
            primitive: PrimitiveState::default(),
            depth_stencil: None,
            fragment: Some(shader.at("fragment")),
            color_targets: &[ColorTargetState { write_mask, ..FORMAT.into() }],
            multisample_state: MultisampleState { sample_count, ..Default::default() },
        })
    };
    scene.pipelines.iter().map(pipeline).collect()
}

impl Library for Blade {
    fn device_name(&self) -> String {
        self.0.device_information().device_name.clone()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        if scene.frames[0].iter().any(|op| op.uniform_shape().0 > MOST_DRAWS) {
            return Ok(None);
        }
        let gpu = &self.0;
        let side = scene.output.map_or(1, |output| u64::from(scene.images[output].side));
        let (size, memory) = (4 * side * side, Memory::Download);
        let readback = gpu.create_buffer(BufferDesc { name: "", size, memory });
        let address_modes = [AddressMode::Repeat; 3];
        let encoder = CommandEncoderDesc { name: "", buffer_count: 2, manual_barriers: false };
        let mut loaded = Loaded {
            gpu,
            encoder: gpu.create_command_encoder(encoder),
            pipelines: pipelines(gpu, scene),
            taps: gpu.create_sampler(SamplerDesc { address_modes, ..Default::default() }),
            images: Vec::new(),
            meshes: Vec::new(),
            readback,
            submitted: None,
            read_bytes: None,
            buffers: vec![readback],
            textures: Vec::new(),
        };
        loaded.encoder.start();
        loaded.images = scene.images.iter().map(|image| loaded.surface(image)).collect();
        for mesh in &scene.meshes {
            let vertices = loaded.buffer(&scene.buffers[mesh.vertices].bytes, Memory::Shared);
            let indices = loaded.buffer(&scene.buffers[mesh.indices].bytes, Memory::Shared);
            loaded.meshes.push((vertices, indices, mesh.count));
        }
        loaded.submitted = Some(gpu.submit(&mut loaded.encoder));
        loaded.finish()?;
        Ok(Some(Box::new(loaded)))
    }
}

impl Loaded<'_> {
    fn buffer(&mut self, bytes: &[u8], memory: Memory) -> Buffer {
        let size = bytes.len() as u64;
        let buffer = self.gpu.create_buffer(BufferDesc { name: "", size, memory });
        // SAFETY: the new buffer is mapped, is that long, and no command uses it yet.
        unsafe { buffer.data().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        self.buffers.push(buffer);
        buffer
    }

    fn texture(
        &mut self,
        side: u32,
        sample_count: u32,
        usage: TextureUsage,
    ) -> (Texture, TextureView) {
        let texture = self.gpu.create_texture(TextureDesc {
            name: "",
            format: FORMAT,
            size: square(side),
            array_layer_count: 1,
            mip_level_count: 1,
            sample_count,
            dimension: TextureDimension::D2,
            usage,
            external: None,
        });
        let (dimension, subresources) = (ViewDimension::D2, &Default::default());
        let desc = TextureViewDesc { name: "", format: FORMAT, dimension, subresources };
        let view = self.gpu.create_texture_view(texture, desc);
        self.encoder.init_texture(texture);
        self.textures.push((texture, view));
        (texture, view)
    }

    fn surface(&mut self, image: &Image) -> Surface {
        let (side, target) = (image.side, TextureUsage::TARGET);
        let mut usage = TextureUsage::RESOURCE | TextureUsage::COPY;
        usage.set(target, image.pixels.is_none());
        let (texture, view) = self.texture(side, 1, usage);
        if let Some(pixels) = &image.pixels {
            let staged = self.buffer(pixels, Memory::Upload);
            let mut transfer = self.encoder.transfer("");
            transfer.copy_buffer_to_texture(staged.into(), 4 * side, texture.into(), square(side));
        }
        let samples = (image.samples > 1).then(|| self.texture(side, image.samples, target).1);
        Surface { texture, view, samples, side }
    }

    fn pass(&mut self, pass: &scene::Pass) -> Result<()> {
        let (target, taps) = (&self.images[pass.target], self.taps);
        let init_op = match pass.start {
            Start::Transparent => InitOp::Clear(TextureColor::TransparentBlack),
            Start::White => InitOp::Clear(TextureColor::White),
            Start::Keep => InitOp::Load,
        };
        let resolves = target.samples.is_some() && !pass.continued;
        let finish_op = if resolves { FinishOp::ResolveTo(target.view) } else { FinishOp::Store };
        let color =
            RenderTarget { view: target.samples.unwrap_or(target.view), init_op, finish_op };
        let mut open =
            self.encoder.render("", RenderTargetSet { colors: &[color], depth_stencil: None });
        match &pass.draws {
            Draws::Sprites(sprites) => {
                let mut to = open.with(&self.pipelines[0]);
                for sprite in sprites {
                    let image = self.images[sprite.image].view;
                    to.bind(0, &Bound { image, taps, uniforms: sprite.uniforms });
                    to.draw(0, 3, 0, 1);
                }
            }
            Draws::Calls(all) => {
                let (mut image, mut each) = (target.view, all.uniforms());
                for run in all.calls.chunk_by(|_, next| !matches!(next, Call::Pipeline(_))) {
                    let Call::Pipeline(pipeline) = run[0] else { return unplayed() };
                    let mut to = open.with(&self.pipelines[pipeline]);
                    for call in &run[1..] {
                        match (*call, call.uniforms(&mut each)) {
                            (Call::Bind(group), _) => image = self.images[group].view,
                            (Call::Mesh(mesh), Some(bytes)) => {
                                let (vertices, indices, count) = self.meshes[mesh];
                                let uniforms: MeshUniforms = pod_read_unaligned(bytes);
                                to.bind(0, &Bound { image, taps, uniforms });
                                to.bind_vertex(0, vertices.into());
                                to.draw_indexed(indices.into(), IndexType::U32, count, 0, 0, 1);
                            }
                            _ => return unplayed(),
                        }
                    }
                }
            }
            Draws::Recorded => return unplayed(),
        }
        Ok(())
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        self.encoder.start();
        for op in ops {
            match *op {
                Op::Pass(ref pass) => self.pass(pass)?,
                Op::Copy { from, to } => {
                    let size = square(self.images[from].side);
                    let [from, to] = [from, to].map(|image| self.images[image].texture.into());
                    self.encoder.transfer("").copy_texture_to_texture(from, to, size);
                }
                Op::Read(image) => {
                    let Surface { texture, side, .. } = self.images[image];
                    let (from, to) = (texture.into(), self.readback.into());
                    let mut transfer = self.encoder.transfer("");
                    transfer.copy_texture_to_buffer(from, to, 4 * side, square(side));
                    self.read_bytes = Some((4 * side * side) as usize);
                }
                _ => return unplayed(),
            }
        }
        self.submitted = Some(self.gpu.submit(&mut self.encoder));
        Ok(())
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        if let Some(submitted) = self.submitted.take() {
            self.gpu.wait_for(&submitted, u32::MAX)?;
        }
        // SAFETY: only the output is read, the mapped buffer has its size, and the copy is done.
        let read = |bytes| unsafe { std::slice::from_raw_parts(self.readback.data(), bytes) };
        Ok(self.read_bytes.take().map(|bytes| read(bytes).to_vec()))
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        let gpu = self.gpu;
        gpu.destroy_command_encoder(&mut self.encoder);
        gpu.destroy_sampler(self.taps);
        self.pipelines.iter_mut().for_each(|pipeline| gpu.destroy_render_pipeline(pipeline));
        self.buffers.iter().for_each(|&buffer| gpu.destroy_buffer(buffer));
        for &(texture, view) in &self.textures {
            gpu.destroy_texture_view(view);
            gpu.destroy_texture(texture);
        }
    }
}
