//! Many small resources of one kind, to show that their number slows nothing down.

use crate::player::Result;
use crate::scene::{self, Crowd, Kind, noise};
use upright::{
    Bindings, Buffer, Device, Draw, DrawList, Pipeline, RenderPass, RenderTarget, Sampler, Shader,
    Texture, VertexFormat, limits,
};

/// How many are made in a timed turn, and used in one frame.
const BATCH: u32 = 1_000;
/// Only so many pipelines are drawn with, as a driver may take milliseconds to compile each.
const COMPILED_PIPELINES: u32 = 100;

pub enum Member {
    List(DrawList),
    Pipeline(Pipeline),
    Bindings(Bindings),
    Target(RenderTarget),
    Buffer(Buffer),
    Texture(Texture),
}

/// Makes members, each unlike the one before, and draws with them.
pub struct Maker {
    shader: Shader,
    pipeline: Pipeline,
    texture: Texture,
    taps: Sampler,
    bindings: Bindings,
    triangle: Buffer,
    canvas: RenderTarget,
    made: u32,
}

impl Maker {
    pub fn new(device: &Device) -> Result<Self> {
        let shader = scene::Shader::MESH.compiled()?;
        let (texture, taps) = (
            Texture::sized(1, 1).data(&[0u8; 4]).build(device)?,
            Sampler::nearest().build(device)?,
        );
        Ok(Self {
            pipeline: pipeline(device, &shader, 0)?,
            bindings: Bindings::group(0).set(0, &texture).set(1, &taps).build(device)?,
            triangle: Buffer::vertices(&[[0f32; 4]; 3]).build(device)?,
            canvas: RenderTarget::sized(4, 4).build(device)?,
            shader,
            texture,
            taps,
            made: 0,
        })
    }

    /// Makes a batch.
    pub fn batch(&mut self, device: &Device, kind: Kind) -> Result<Vec<Member>> {
        (0..BATCH).map(|_| self.make(device, kind)).collect()
    }

    /// Makes a crowd and uses its members once, so that the driver holds them too.
    pub fn gather(&mut self, device: &mut Device, crowd: &Crowd) -> Result<Vec<Member>> {
        let mut members = Vec::new();
        for &kind in crowd.kinds {
            for number in 0..crowd.count / BATCH {
                let batch = self.batch(device, kind)?;
                let used = match kind {
                    Kind::Pipelines => COMPILED_PIPELINES.saturating_sub(number * BATCH),
                    _ => BATCH,
                };
                self.use_once(device, &batch[..used as usize])?;
                members.extend(batch);
            }
        }
        if crowd.grows {
            let mut seeds = 0..;
            members.retain(|_| seeds.next().is_some_and(|seed| noise(seed) & 1 == 0));
        }
        // What was cached for those uses ages out before anything is timed.
        for _ in 0..=limits::CACHE_FRAMES {
            device.frame().submit()?;
        }
        device.wait_idle()?;
        Ok(members)
    }

    fn make(&mut self, device: &Device, kind: Kind) -> Result<Member> {
        self.made += 1;
        let random = noise(self.made);
        Ok(match kind {
            Kind::Lists => Member::List(DrawList::record(|draw| self.draw(draw, |_| {}))),
            Kind::Pipelines => Member::Pipeline(pipeline(device, &self.shader, self.made)?),
            Kind::Bindings => {
                let group = Bindings::group(0).set(0, &self.texture).set(1, &self.taps);
                Member::Bindings(group.build(device)?)
            }
            Kind::Targets => Member::Target(RenderTarget::sized(4, 4).depth(false).build(device)?),
            Kind::Buffers => {
                let vertices = &[[0f32; 4]; 128][..4 + random as usize % 125];
                Member::Buffer(Buffer::vertices(vertices).build(device)?)
            }
            Kind::Textures => {
                let side = 4 + random % 13;
                let texels = &[[0u8; 4]; 256][..(side * side) as usize];
                Member::Texture(Texture::sized(side, side).data(texels).build(device)?)
            }
        })
    }

    fn use_once(&self, device: &mut Device, members: &[Member]) -> Result<()> {
        let mut frame = device.frame();
        for member in members {
            if let Member::Target(target) = member {
                frame.run(&RenderPass::new(target), |_| {});
            }
        }
        frame.run(&RenderPass::new(&self.canvas), |draw| {
            for member in members {
                match member {
                    Member::List(list) => draw.list(list),
                    Member::Pipeline(it) => self.draw(draw, |draw| draw.pipeline(it)),
                    Member::Bindings(it) => self.draw(draw, |draw| draw.bind(it)),
                    Member::Buffer(it) => self.draw(draw, |draw| draw.vertex_buffer(0, it)),
                    Member::Texture(it) => self.draw(draw, |draw| draw.set(0, 0, it)),
                    Member::Target(_) => {}
                }
            }
        });
        frame.submit()?;
        Ok(device.wait_idle()?)
    }

    /// One empty triangle, with whatever `change` sets.
    fn draw(&self, draw: &mut Draw<'_>, change: impl FnOnce(&mut Draw<'_>)) {
        draw.pipeline(&self.pipeline);
        draw.bind(&self.bindings);
        draw.vertex_buffer(0, &self.triangle);
        draw.uniforms(&[[0f32; 16]; 4]);
        change(draw);
        draw.draw(0..3);
    }
}

fn pipeline(device: &Device, shader: &Shader, bias: u32) -> upright::Result<Pipeline> {
    let builder = Pipeline::builder(shader).vertices(&[VertexFormat::Float2; 2]);
    builder.depth_bias(bias as f32, 0.0).build(device)
}
