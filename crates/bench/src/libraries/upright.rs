//! upright, through its public API, with all its checks on and its shaders compiled ahead of time.

mod crowd;

use super::{Library, Player};
use crate::Result;
use crate::scene::{self, Draws, Idiom, Image, Kind, Op, PIPELINE_MASKS, Scene, Sprite, Start};
use crowd::{Maker, Member};
use upright::{
    Aspects, Backend, Bindings, Buffer, BufferUsage, Color, ColorMask, Device, Draw, DrawList,
    FrameGraph, FramePass, Mesh, Node, Pipeline, Readback, Rect, RenderPass, RenderTarget, Sampler,
    Texture, VertexFormat, Wrap, include_shader,
};

/// The arguments of an indirect draw of one triangle.
const TRIANGLE: [u32; 4] = [3, 1, 0, 0];

pub struct Upright(Device);

impl Upright {
    pub fn open(backend: Backend) -> Result<Self> {
        Ok(Self(Device::builder().backend(backend).debug(false).build()?))
    }
}

/// What draws use.
struct Assets {
    pipelines: Vec<Pipeline>,
    /// By image.
    bindings: Vec<Bindings>,
    meshes: Vec<Mesh>,
    recorded: Option<DrawList>,
    /// For each sprite, if they are drawn indirectly.
    arguments: Option<Buffer>,
    /// Which of the two frames the pass objects draw.
    turn: usize,
}

enum Surface {
    Texture(Texture),
    /// With the pass on it, and how that starts.
    Target(RenderTarget, Box<RenderPass>, Start),
}

struct Loaded<'a> {
    device: &'a mut Device,
    scene: &'a Scene,
    assets: Assets,
    graph: Option<FrameGraph<Assets>>,
    images: Vec<Surface>,
    taps: Sampler,
    readback: Option<Readback>,
    _crowd: Vec<Member>,
}

/// A crowd that gains a batch in each turn, and loses it afterwards.
struct Growing<'a> {
    device: &'a mut Device,
    maker: Maker,
    kinds: &'a [Kind],
    newcomers: Vec<Vec<Member>>,
    _crowd: Vec<Member>,
}

impl Surface {
    fn new(device: &Device, image: &Image, taps: &Sampler) -> Result<(Self, Bindings)> {
        let (side, group) = (image.side, Bindings::group(0).set(1, taps));
        if let Some(pixels) = &image.pixels {
            let texture = Texture::sized(side, side).data(pixels).build(device)?;
            let bindings = group.set(0, &texture).build(device)?;
            return Ok((Self::Texture(texture), bindings));
        }
        let target = RenderTarget::sized(side, side).depth(false);
        let target = target.samples(image.samples).mipmaps(image.mipmaps).build(device)?;
        let (bindings, pass) = (group.set(0, &target).build(device)?, RenderPass::new(&target));
        Ok((Self::Target(target, Box::new(pass), Start::Keep), bindings))
    }

    fn texture(&self) -> &Texture {
        let Self::Texture(texture) = self else { unreachable!("only textures are written") };
        texture
    }

    fn target(&self) -> &RenderTarget {
        let Self::Target(target, ..) = self else { unreachable!("it is a texture") };
        target
    }

    fn pass(&mut self, start: Start) -> Result<&RenderPass> {
        let Self::Target(_, pass, current) = self else { unreachable!("it is a texture") };
        if std::mem::replace(current, start) != start {
            pass.set_clear_color(clear_color(start))?;
        }
        Ok(pass)
    }
}

impl Assets {
    fn sprites(&self, draw: &mut Draw<'_>, sprites: &[Sprite]) {
        draw.pipeline(&self.pipelines[0]);
        if let Some(arguments) = &self.arguments {
            return self.indirect_sprites(draw, sprites, arguments);
        }
        for sprite in sprites {
            draw.bind(&self.bindings[sprite.image]);
            draw.uniforms(&sprite.uniforms);
            draw.draw(0..3);
        }
    }

    #[inline(never)]
    fn indirect_sprites(&self, draw: &mut Draw<'_>, sprites: &[Sprite], arguments: &Buffer) {
        for (offset, sprite) in (0..).step_by(size_of_val(&TRIANGLE)).zip(sprites) {
            draw.bind(&self.bindings[sprite.image]);
            draw.uniforms(&sprite.uniforms);
            draw.draw_indirect(arguments, offset);
        }
    }

    fn list(&self, scene: &Scene) -> DrawList {
        DrawList::record(|draw| self.sprites(draw, &scene.recorded))
    }

    fn draw(&self, draw: &mut Draw<'_>, draws: &Draws) {
        match draws {
            Draws::Sprites(sprites) => self.sprites(draw, sprites),
            Draws::Meshes(meshes) => {
                for mesh in meshes {
                    if let Some(pipeline) = mesh.pipeline {
                        draw.pipeline(&self.pipelines[pipeline]);
                    }
                    if let Some(image) = mesh.image {
                        draw.bind(&self.bindings[image]);
                    }
                    draw.uniforms(&mesh.uniforms);
                    draw.mesh(&self.meshes[mesh.mesh]);
                }
            }
            Draws::Recorded => self.recorded.iter().for_each(|list| draw.list(list)),
        }
    }
}

fn pipelines(device: &Device, scene: &Scene) -> upright::Result<Vec<Pipeline>> {
    if scene.meshes.is_empty() {
        return Ok(vec![Pipeline::builder(&include_shader!("sprite.wgsl")?).build(device)?]);
    }
    let shader = include_shader!("mesh.wgsl")?;
    let pipeline = |&mask| {
        let builder = Pipeline::builder(&shader).vertices(&[VertexFormat::Float2; 2]);
        builder.color_mask(ColorMask::from_bits_truncate(mask)).build(device)
    };
    PIPELINE_MASKS.iter().map(pipeline).collect()
}

fn arguments(device: &Device, scene: &Scene) -> upright::Result<Buffer> {
    let triangles = vec![TRIANGLE; scene::draw_count(&scene.frames[0])];
    Buffer::storage(&triangles).also(BufferUsage::INDIRECT).build(device)
}

/// A pass object, with its draws in each of the two frames.
struct Effect([Draws; 2]);

impl FramePass<Assets> for Effect {
    fn execute(&mut self, draw: &mut Draw<'_>, assets: &mut Assets) {
        assets.draw(draw, &self.0[assets.turn]);
    }
}

fn graph(scene: &Scene, images: &[Surface]) -> Result<FrameGraph<Assets>> {
    let mut graph = FrameGraph::new();
    for (even, odd) in scene::passes(&scene.frames[0]).zip(scene::passes(&scene.frames[1])) {
        let effect = Effect([even.draws.clone(), odd.draws.clone()]);
        let node = graph.add(Node::on(images[even.target].target(), effect)?);
        node.settings()?.set_clear_color(clear_color(even.start))?;
    }
    Ok(graph)
}

fn clear_color(start: Start) -> Option<Color> {
    start.clear().map(|value| Color::from([value; 4]))
}

impl Library for Upright {
    fn device_name(&self) -> String {
        self.0.caps().device_name.to_string()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        let device = &mut self.0;
        // So that the scene before does not count as this one's memory.
        device.trim()?;
        let mut _crowd = Vec::new();
        if let Some(crowd) = &scene.crowd {
            let mut maker = Maker::new(device)?;
            _crowd = maker.gather(device, crowd)?;
            if crowd.grows {
                let (kinds, newcomers) = (crowd.kinds, Vec::new());
                return Ok(Some(Box::new(Growing { device, maker, kinds, newcomers, _crowd })));
            }
        }
        let taps = Sampler::nearest().wrap(Wrap::Repeat).build(device)?;
        let surface = |image| Surface::new(device, image, &taps);
        let (images, bindings): (Vec<_>, _) =
            scene.images.iter().map(surface).collect::<Result<_>>()?;
        let mesh = |mesh: &scene::Mesh| Mesh::new(device, &mesh.vertices, &mesh.indices);
        let meshes = scene.meshes.iter().map(mesh).collect::<upright::Result<_>>()?;
        let pipelines = pipelines(device, scene)?;
        let arguments =
            (scene.idiom == Idiom::Indirect).then(|| arguments(device, scene)).transpose()?;
        let mut assets = Assets { pipelines, bindings, meshes, recorded: None, arguments, turn: 0 };
        assets.recorded = (!scene.recorded.is_empty()).then(|| assets.list(scene));
        let graph = (scene.idiom == Idiom::Objects).then(|| graph(scene, &images)).transpose()?;
        Ok(Some(Box::new(Loaded {
            device,
            scene,
            graph,
            assets,
            images,
            taps,
            readback: None,
            _crowd,
        })))
    }
}

impl Loaded<'_> {
    fn submit_with_locals(&mut self, ops: &[Op]) -> Result<()> {
        let (mut frame, mut source) = (self.device.frame(), None);
        for (number, pass) in (1..).zip(scene::passes(ops)) {
            let Draws::Sprites(sprites) = &pass.draws else { return super::unplayed() };
            let side = self.scene.images[pass.target].side;
            let target = match number == ops.len() {
                true => self.images[pass.target].target().clone(),
                false => frame.local(RenderTarget::sized(side, side).depth(false))?,
            };
            let mut settings = RenderPass::new(&target);
            settings.set_clear_color(clear_color(pass.start))?;
            frame.run(&settings, |draw| {
                draw.bind(&self.assets.bindings[sprites[0].image]);
                source.iter().for_each(|source: &RenderTarget| draw.set(0, 0, source));
                draw.uniforms(&sprites[0].uniforms);
                draw.quad(&self.assets.pipelines[0]);
            });
            source = Some(target);
        }
        Ok(frame.submit()?)
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        if let (Idiom::Locals, [Op::Pass(_), ..]) = (self.scene.idiom, ops) {
            return self.submit_with_locals(ops);
        }
        let Self { assets, images, .. } = self;
        if let (Some(graph), [Op::Pass(_), ..]) = (&mut self.graph, ops) {
            assets.turn = usize::from(std::ptr::eq(ops, &self.scene.frames[1][..]));
            return Ok(graph.render(self.device, assets)?);
        }
        let mut frame = self.device.frame();
        for op in ops {
            match *op {
                Op::Pass(ref pass) => {
                    let settings = images[pass.target].pass(pass.start)?;
                    frame.run(settings, |draw| assets.draw(draw, &pass.draws));
                }
                Op::WriteVertices { mesh, offset, ref bytes } => {
                    assets.meshes[mesh].vertices.write(&frame, offset, bytes)?;
                }
                Op::WriteTexels { image, corner: [x, y], side, ref bytes } => {
                    let rect = Rect::new(x as i32, y as i32, side, side);
                    images[image].texture().rect(rect).write(&frame, bytes)?;
                }
                Op::Copy { from, to } => {
                    images[to].target().copy(&mut frame, images[from].target(), Aspects::COLOR);
                }
                Op::Replace { image, side } => {
                    (images[image], assets.bindings[image]) =
                        Surface::new(&frame, &Image::target(side), &self.taps)?;
                }
                Op::Resize { image, side } => images[image].target().resize(&frame, side, side)?,
                Op::Record => assets.recorded = Some(assets.list(self.scene)),
                Op::Plan => return Ok(frame.count_planned_steps().map(drop)?),
                Op::Read(image) => self.readback = Some(frame.read(images[image].target())),
            }
        }
        Ok(frame.submit()?)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        self.device.wait_idle()?;
        Ok(self.readback.take().map(Readback::wait).transpose()?.map(|read| read.into_bytes()))
    }

    fn gpu_bytes(&self) -> Option<u64> {
        self.device.memory_report().driver.allocated_bytes
    }
}

impl Player for Growing<'_> {
    fn submit(&mut self, _: &[Op]) -> Result<()> {
        for &kind in self.kinds {
            self.newcomers.push(self.maker.batch(self.device, kind)?);
        }
        Ok(self.device.frame().submit()?)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        self.newcomers.clear();
        self.device.wait_idle()?;
        Ok(None)
    }

    fn gpu_bytes(&self) -> Option<u64> {
        self.device.memory_report().driver.allocated_bytes
    }
}
