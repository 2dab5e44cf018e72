//! Smoke that fades where it meets the scene, by sampling the depth that its pass also tests. The
//! left half shows the hard edges that the test alone leaves.

use std::process::ExitCode;
use upright::{
    Blend, Compare, Depth, Device, Format, Frame, Pipeline, Rect, RenderPass, RenderTarget,
    Sampler, include_shader,
};
use upright_examples::shaders::soft_particles::Smoke;
use upright_examples::{Camera, Example, Input, Result, Runner, Stage, Viewer, clearing_pass};

fn main() -> ExitCode {
    Runner::new("Hard particles (left) and soft ones (right), from read-only depth").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    // With both samples and a depth texture, each pass resolves depth as it does colour.
    let scene = RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).samples(4).depth_texture(true);
    let scene = scene.name("scene").build(device)?;
    let depth = scene.depth_buffer().ok_or("the scene has no depth texture")?.clone();

    let (stage, viewer) = (Stage::new(device)?, Viewer::new(device, Sampler::nearest())?);
    let shader = include_shader!("soft-particles.wgsl")?;
    // A pass that writes no depth may sample it.
    let smoke = Pipeline::builder(&shader).depth(Depth::test(Compare::Less));
    let smoke = smoke.blend(Blend::ALPHA).build(device)?;
    let scene_pass = clearing_pass("scene", &scene);
    let smoke_pass = RenderPass::new(&scene);
    let show_pass = clearing_pass("show", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        scene.resize(frame, width, height)?;
        let camera = Stage::camera(&scene, time);
        frame.run(&scene_pass, |draw| stage.draw(draw, &camera, time));
        frame.run(&smoke_pass, |draw| {
            draw.pipeline(&smoke);
            draw.set_named("scene_depth", &depth);
            let (view, projection) = (camera.view.into(), camera.projection.into());
            let (near, far) = (Camera::NEAR, Camera::FAR);
            let half = width.div_ceil(2);
            for (left, softness) in [(0, 0.0), (half, 1.2)] {
                draw.scissor(Rect::new(left as i32, 0, half, height));
                draw.uniforms(&Smoke { view, projection, near, far, time, softness });
                draw.draw_instanced(0..3, 16);
            }
        });
        frame.run(&show_pass, |draw| viewer.show(draw, &scene));
        Ok(())
    })
}
