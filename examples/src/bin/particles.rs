//! A compute pass moves sparks in a buffer, and the next pass draws that buffer as instances. The
//! barrier between them is the library's job. WebGL2 has no compute, so it cannot do this.

use glam::Vec3;
use std::process::ExitCode;
use upright::{
    Blend, Buffer, BufferUsage, ComputePipeline, Device, Format, Frame, Pipeline, RenderTarget,
    include_shader,
};
use upright_examples::shaders::particles::{self, Spark, Steps};
use upright_examples::{Camera, Example, Input, Result, Runner, clearing_pass};

const SPARKS: u32 = 16_384;
const WORKGROUP: u32 = 64;
const STEPS_PER_SECOND: f32 = 60.0;
/// A spark's life in steps. The fountain starts so far ahead, to be in full flow at once.
const LIFE: u32 = 240;

fn main() -> ExitCode {
    Runner::new("A fountain of sparks, moved by a compute shader").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let shader = include_shader!("particles.wgsl")?;
    let simulate = ComputePipeline::builder(&shader).build(device)?;
    let streak = Pipeline::builder(&shader).fragment_entry("glow");
    let streak = streak.vertex_layout(Spark::per_instance()).blend(Blend::ADD).build(device)?;
    let expose = Pipeline::quad(&shader).fragment_entry("expose").build(device)?;

    let usage = BufferUsage::STORAGE | BufferUsage::VERTEX;
    let sparks = Buffer::zeroed(usage, SPARKS * size_of::<Spark>() as u32).build(device)?;
    let light = RenderTarget::sized(1, 1).format(Format::Rgba16F).depth(false).build(device)?;
    let spark_pass = clearing_pass("sparks", &light);
    let expose_pass = clearing_pass("expose", &device.back_buffer());

    let mut done = 0;
    Ok(move |frame: &mut Frame, input: &Input| {
        let now = ((input.time * STEPS_PER_SECOND) as u32).saturating_add(LIFE);
        frame.compute("simulate", |compute| {
            compute.pipeline(&simulate);
            compute.set_named("sparks", &sparks);
            compute.uniforms(&Steps { first: done.max(now - LIFE), end: now, life: LIFE });
            compute.dispatch(SPARKS / WORKGROUP, 1, 1);
        });
        done = now;

        light.resize(frame, frame.back_buffer().width(), frame.back_buffer().height())?;
        let camera = Camera::orbit(&light, Vec3::Y * 1.3, 8.0, 2.0, input.time * 0.2);
        frame.run(&spark_pass, |draw| {
            draw.pipeline(&streak);
            let (view, projection) = (camera.view.into(), camera.projection.into());
            draw.uniforms(&particles::Camera { view, projection });
            draw.vertex_buffer(0, &sparks);
            draw.draw_instanced(0..3, SPARKS);
        });
        frame.run(&expose_pass, |draw| {
            draw.set_named("light", &light);
            draw.quad(&expose);
        });
        Ok(())
    })
}
