//! Bloom: bright light is blurred down a mip chain, then added back up it.

use upright::{
    Blend, Device, Format, Frame, FramePass, Node, Pipeline, QuadPass, RenderTarget, Sampler,
    Setup, Shader, Texture, TexturePart,
};
use upright_examples::Result;

const LEVELS: usize = 6;
/// The smallest size that has them all.
const SMALLEST: u32 = 1 << (LEVELS - 1);

/// The parent of the passes that go down and up. It keeps their chain at half the source's size.
pub struct Bloom {
    source: RenderTarget,
    levels: Vec<RenderTarget>,
    sampler: Sampler,
    /// Pick out the bright light, halve, and add to the level above.
    steps: [Pipeline; 3],
}

impl Bloom {
    pub fn new(device: &Device, shader: &Shader, source: &RenderTarget) -> Result<Self> {
        let chain = Texture::sized(SMALLEST, SMALLEST).name("bloom").format(Format::Rgba16F);
        let chain = chain.levels(LEVELS as u32).build(device)?;
        let target = |level| RenderTarget::builder().color_buffer(&chain).mip_level(level);
        let levels = (0..LEVELS as u32).map(|level| target(level).depth(false).build(device));
        let step = |entry| Pipeline::quad(shader).fragment_entry(entry);
        Ok(Self {
            source: source.clone(),
            levels: levels.collect::<upright::Result<_>>()?,
            sampler: Sampler::linear().build(device)?,
            steps: [
                step("pick_bright").build(device)?,
                step("halve").build(device)?,
                step("double").blend(Blend::ADD).build(device)?,
            ],
        })
    }

    /// The result.
    pub fn glow(&self) -> TexturePart<'_> {
        self.levels[0].color(0)
    }

    pub fn into_node<C>(self) -> Result<Node<C>> {
        let [pick_bright, halve, double] = &self.steps;
        let step = |name: &str, pipeline, from: &RenderTarget, level: usize| -> Result<_> {
            let mut pass = QuadPass::new(pipeline);
            pass.set_named("source", from)?;
            pass.set_named("filtering", &self.sampler)?;
            Ok(Node::on(&self.levels[level], pass)?.named(&format!("bloom {name} {level}")))
        };
        let first = [step("down", pick_bright, &self.source, 0)];
        let down = (1..LEVELS).map(|level| step("down", halve, &self.levels[level - 1], level));
        let up = (1..LEVELS).rev().map(|level| step("up", double, &self.levels[level], level - 1));
        let children = first.into_iter().chain(down).chain(up).collect::<Result<_>>()?;
        let mut node = Node::new(self);
        node.before_passes = children;
        Ok(node)
    }
}

impl<C> FramePass<C> for Bloom {
    fn frame_update(
        &mut self,
        _: &mut Setup<C>,
        frame: &mut Frame,
        _: &mut C,
    ) -> upright::Result<()> {
        let half = |side: u32| (side / 2).max(SMALLEST);
        self.levels[0].resize(frame, half(self.source.width()), half(self.source.height()))
    }
}
