//! The scene's frame graph, which the `scene` and `inspector` examples both show.

use crate::bloom::Bloom;
use crate::renderer::{Renderer, View};
use upright::{
    Device, Format, Frame, FrameGraph, Node, Pipeline, QuadPass, RenderPass, RenderTarget,
    ResizeSource, Sampler, include_shader,
};
use upright_examples::{Arguments, Example, Flag, Input, Result, clearing_pass, print};

pub const FLAGS: &[Flag] = &[
    ("--model FILE.glb", "Shows this model, in place of the built-in scene"),
    ("--plan", "Prints the first frame's plan"),
];

pub fn setup(device: &mut Device, arguments: &Arguments) -> Result<impl Example + use<>> {
    let world = match arguments.path("--model") {
        #[cfg(not(target_arch = "wasm32"))]
        Some(file) => crate::model::load(device, file)?,
        #[cfg(target_arch = "wasm32")]
        Some(_) => return Err("--model reads a file, which a browser cannot".into()),
        None => crate::temple::build(device)?,
    };
    let hdr = |name| RenderTarget::sized(1, 1).name(name).format(Format::Rgba16F).samples(4);
    let shadow = RenderTarget::depth_only(2048, 2048).name("shadow map").build(device)?;
    let mirror = hdr("mirror").mipmaps(true).build(device)?;
    let scene = hdr("scene").build(device)?;
    let mut renderer = Renderer::new(device, world, &shadow, &mirror)?;

    let post = include_shader!("scene/post.wgsl")?;
    let bloom = Bloom::new(device, &post, &scene)?;
    let pipeline = Pipeline::quad(&post).fragment_entry("tone_map").build(device)?;
    let mut tone_map = QuadPass::new(&pipeline);
    tone_map.set_named("source", &scene)?;
    tone_map.set_named("filtering", &Sampler::linear().build(device)?)?;
    tone_map.set_named("glow", bloom.glow())?;

    // No pass says what it needs from another: that follows from what each one samples.
    let mut graph = FrameGraph::<Renderer>::new();
    graph.add(Node::draw(clearing_pass("shadow", &shadow), Renderer::draws(View::Sun)));
    graph.add(Node::draw(screen_pass("mirror", &mirror, 0.5), Renderer::draws(View::Mirror)));
    graph.add(Node::draw(screen_pass("scene", &scene, 1.0), Renderer::draws(View::Eye)));
    graph.add(bloom.into_node()?);
    graph.add(Node::on(&device.back_buffer(), tone_map)?.named("tone map"));

    let mut wants_plan = arguments.has("--plan");
    Ok(move |frame: &mut Frame, input: &Input| {
        // Passes do not own their targets, so this closure does.
        let _targets = [&shadow, &mirror, &scene];
        renderer.aim(frame, input.time)?;
        graph.record(frame, &mut renderer);
        if std::mem::take(&mut wants_plan) {
            print(frame.plan()?);
        }
        Ok(())
    })
}

/// A pass whose target follows the back buffer's size.
fn screen_pass(name: &str, target: &RenderTarget, scale: f64) -> RenderPass {
    clearing_pass(name, target).follow(ResizeSource::BackBuffer, scale)
}
