//! A reusable effect: a tilt-shift blur whose two child passes run at half size. Switching its node
//! off takes the children with it. A click does that, as does every third second until then.

use std::process::ExitCode;
use upright::{
    Blend, Device, Draw, Format, Frame, FrameGraph, FramePass, Node, Pipeline, QuadPass,
    RenderTarget, ResizeSource, Sampler, include_shader,
};
use upright_examples::{Example, Input, Result, Runner, Stage, Viewer, clearing_pass};

/// Lays a blurred copy of its source over the top and bottom of its target.
struct TiltShift {
    /// Blurred across, then down too.
    halves: [RenderTarget; 2],
    sampler: Sampler,
    overlay: Pipeline,
}

impl TiltShift {
    /// It suits any graph, whatever that lends its passes.
    fn node<C: ?Sized>(
        device: &Device,
        source: &RenderTarget,
        target: &RenderTarget,
    ) -> Result<Node<C>> {
        let shader = include_shader!("post-process.wgsl")?;
        let blur = Pipeline::quad(&shader).fragment_entry("blur").build(device)?;
        let overlay = Pipeline::quad(&shader).fragment_entry("overlay").blend(Blend::ALPHA);
        let sampler = Sampler::linear().build(device)?;
        let half =
            || RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).depth(false).build(device);
        let halves = [half()?, half()?];

        let child = |name, from: &RenderTarget, to, direction: [f32; 2]| -> Result<_> {
            let mut pass = QuadPass::new(&blur);
            pass.set_named("source", from)?;
            pass.set_named("filtering", &sampler)?;
            pass.set_uniforms(&direction);
            let mut node = Node::on(to, pass)?.named(name);
            node.settings()?.set_resize_source(ResizeSource::Target(source));
            node.settings()?.set_scale(0.5, 0.5)?;
            Ok(node)
        };
        let children = vec![
            child("blur across", source, &halves[0], [1.0, 0.0])?,
            child("blur down", &halves[0], &halves[1], [0.0, 1.0])?,
        ];
        let mut node = Node::on(target, Self { halves, sampler, overlay: overlay.build(device)? })?;
        node.before_passes = children;
        Ok(node)
    }
}

impl<C: ?Sized> FramePass<C> for TiltShift {
    fn execute(&mut self, draw: &mut Draw, _: &mut C) {
        draw.set_named("source", &self.halves[1]);
        draw.set_named("filtering", &self.sampler);
        draw.quad(&self.overlay);
    }
}

fn main() -> ExitCode {
    Runner::new("A reusable effect with child passes; click to switch it").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let screen = device.back_buffer();
    let scene = RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).samples(4).build(device)?;
    let scene_pass = clearing_pass("scene", &scene).follow(ResizeSource::BackBuffer, 1.0);
    let (stage, viewer) = (Stage::new(device)?, Viewer::new(device, Sampler::nearest())?);
    let effect = TiltShift::node(device, &scene, &screen)?;

    let mut graph = FrameGraph::<f32>::new();
    let show_pass = clearing_pass("show", &screen);
    graph.add(Node::draw(scene_pass, move |draw, &mut time| {
        stage.draw(draw, &Stage::camera(&screen, time), time);
    }));
    graph.add(Node::draw(show_pass, move |draw, _| viewer.show(draw, &scene)));
    graph.add(effect);

    Ok(move |frame: &mut Frame, &Input { mut time, clicks, .. }: &Input| {
        let is_on = if clicks == 0 { time % 3.0 < 2.0 } else { clicks % 2 == 0 };
        graph.find("TiltShift").ok_or("the effect is gone")?.set_enabled(is_on);
        graph.record(frame, &mut time);
        Ok(())
    })
}
