//! upright's device, and a frame's operations on it.

use super::assets::{Assets, Surface, clear_color, texture};
use super::crowd::{Maker, Member};
use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{self, Draws, Idiom, Image, Kind, Op, Scene, Shader};
use std::ops::Range;
use upright::{
    Aspects, Capability, ComputePipeline, Device, Draw, FrameGraph, FramePass, Node, Readback,
    Rect, RenderPass, RenderTarget, Texture,
};

pub struct Upright(pub Device);

struct Loaded<'a> {
    device: &'a mut Device,
    scene: &'a Scene,
    assets: Assets,
    graph: Option<FrameGraph<Assets>>,
    images: Vec<Surface>,
    kernel: Option<ComputePipeline>,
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

/// Makes a range of the scene's textures on each thread.
fn load(device: &Device, scene: &Scene, ranges: &[Range<usize>]) -> Result<Vec<Texture>> {
    std::thread::scope(|scope| {
        let start = |range: &Range<usize>| {
            let (loader, images) = (device.loader(), &scene.images[range.clone()]);
            scope.spawn(move || images.iter().map(|it| texture(&loader, it)).collect::<Vec<_>>())
        };
        let threads: Vec<_> = ranges.iter().map(start).collect();
        let made = threads.into_iter().flat_map(|it| it.join().expect("a loader does not panic"));
        Ok(made.collect::<upright::Result<_>>()?)
    })
}

fn square([x, y]: [u32; 2], side: u32) -> Rect {
    Rect::new(x as i32, y as i32, side, side)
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
        let mut images = Vec::new();
        for image in &scene.images {
            images.push(Surface::new(device, image, &images)?);
        }
        let assets = Assets::new(device, scene, &images)?;
        let graph = (scene.idiom == Idiom::Objects).then(|| graph(scene, &images)).transpose()?;
        let kernel = || ComputePipeline::builder(&Shader::EMIT.compiled()?).build(device);
        let kernel = scene.computes().then(kernel).transpose()?;
        let readback = None;
        Ok(Some(Box::new(Loaded {
            device,
            scene,
            graph,
            assets,
            images,
            kernel,
            readback,
            _crowd,
        })))
    }
}

impl Loaded<'_> {
    fn submit_with_locals(&mut self, ops: &[Op]) -> Result<()> {
        let (mut frame, mut source) = (self.device.frame(), None);
        for (number, pass) in (1..).zip(scene::passes(ops)) {
            let Draws::Sprites(sprites) = &pass.draws else { return unplayed() };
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
        let Self { assets, images, scene, .. } = self;
        if let (Some(graph), [Op::Pass(_), ..]) = (&mut self.graph, ops) {
            assets.turn = usize::from(std::ptr::eq(ops, &scene.frames[1][..]));
            return Ok(graph.render(self.device, assets)?);
        }
        let mut frame = self.device.frame();
        for op in ops {
            match *op {
                Op::Pass(ref pass) => {
                    let settings = images[pass.target].pass(pass.start)?;
                    frame.run(settings, |draw| assets.draw(draw, &pass.draws));
                }
                Op::Compute { group, ref uniforms } => {
                    let Some(kernel) = &self.kernel else { return unplayed() };
                    frame.compute("emit", |compute| {
                        compute.pipeline(kernel);
                        compute.bind(&assets.bindings[group]);
                        for row in uniforms {
                            compute.uniforms(row);
                            compute.dispatch(1, 1, 1);
                        }
                    });
                }
                Op::WriteBuffer { buffer, offset, ref bytes } => {
                    assets.buffers[buffer].write(&frame, offset, bytes)?;
                }
                Op::WriteTexels { image, corner, side, ref bytes } => {
                    images[image].texture().rect(square(corner, side)).write(&frame, bytes)?;
                }
                Op::CopyTexels { from, to, side } => {
                    let part =
                        |(image, at): (usize, _)| images[image].texture().rect(square(at, side));
                    frame.copy(part(from), part(to));
                }
                Op::CopyBytes { from, to, bytes } => {
                    let part =
                        |(buffer, at): (usize, _)| assets.buffers[buffer].range(at..at + bytes);
                    frame.copy(part(from), part(to));
                }
                Op::Load(ref ranges) => {
                    let made = load(&frame, scene, ranges)?;
                    for (image, texture) in ranges.iter().cloned().flatten().zip(made) {
                        images[image] = Surface::Texture(texture);
                        assets.bindings[image] =
                            assets.group(&frame, &scene.groups[image], images)?;
                    }
                }
                Op::Copy { from, to } => {
                    images[to].target().copy(&mut frame, images[from].target(), Aspects::COLOR);
                }
                Op::Replace { image, side } => {
                    images[image] = Surface::new(&frame, &Image::target(side), &[])?;
                    assets.bindings[image] = assets.group(&frame, &scene.groups[image], images)?;
                }
                Op::Resize { image, side } => images[image].target().resize(&frame, side, side)?,
                Op::Record => assets.record(scene),
                Op::Plan => return Ok(frame.count_planned_steps().map(drop)?),
                Op::Read(image) => self.readback = Some(frame.read(images[image].target())),
            }
        }
        Ok(frame.submit()?)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        self.device.wait_idle()?;
        if !self.assets.seen.is_empty() {
            let seen = self.assets.seen.drain(..).map(|query| query.wait().map(u8::from));
            return Ok(Some(seen.collect::<upright::Result<_>>()?));
        }
        Ok(self.readback.take().map(Readback::wait).transpose()?.map(|read| read.into_bytes()))
    }

    fn poll(&mut self) -> Result<Option<Vec<u8>>> {
        let arrived = self.readback.as_mut().and_then(Readback::poll);
        self.readback.take_if(|_| arrived.is_some());
        Ok(arrived.transpose()?.map(|read| read.into_bytes()))
    }

    /// Its submit does that.
    fn pace(&mut self) -> Result<bool> {
        Ok(true)
    }

    fn gpu_time(&mut self, ops: &[Op]) -> Result<Option<f64>> {
        if !self.device.caps().has(Capability::Timing) {
            return Ok(None);
        }
        self.device.set_timing(true);
        self.submit(ops)?;
        self.finish()?;
        let passes = self.device.timings();
        self.device.set_timing(false);
        Ok(passes.map(|all| all.iter().map(|pass| pass.duration.as_secs_f64() * 1e6).sum()))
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
