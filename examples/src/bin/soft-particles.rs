//! Smoke that fades where it meets the scene, by reading the scene's resolved depth. The left half
//! shows the hard edges that a plain depth test leaves.

use bytemuck::NoUninit;
use glam::Mat4;
use std::process::ExitCode;
use upright::{
    Blend, Device, Format, Frame, Pipeline, Rect, RenderTarget, Sampler, include_shader,
};
use upright_examples::{Camera, Example, Input, Result, Runner, Stage, Viewer, clearing_pass};

#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
struct Smoke {
    view: Mat4,
    projection: Mat4,
    near_and_far: [f32; 2],
    time: f32,
    /// How far in front of the scene it starts to fade.
    softness: f32,
}

fn main() -> ExitCode {
    Runner::new("Hard particles (left) and soft ones (right), from resolved depth").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    // With both samples and a depth texture, each pass resolves depth as it does colour.
    let scene = RenderTarget::sized(1, 1).format(Format::Rgba8Srgb).samples(4).depth_texture(true);
    let scene = scene.name("scene").build(device)?;
    let depth = scene.depth_buffer().ok_or("the scene has no depth texture")?.clone();

    let (stage, viewer) = (Stage::new(device)?, Viewer::new(device, Sampler::nearest())?);
    let shader = include_shader!("soft-particles.wgsl")?;
    let smoke = Pipeline::builder(&shader).blend(Blend::ALPHA).build(device)?;
    let scene_pass = clearing_pass("scene", &scene)?;
    let smoke_pass = clearing_pass("smoke", &device.back_buffer())?;

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        scene.resize(frame, width, height)?;
        let camera = Stage::camera(&scene, time);
        frame.run(&scene_pass, |draw| stage.draw(draw, &camera, time));
        frame.run(&smoke_pass, |draw| {
            viewer.show(draw, &scene);
            draw.pipeline(&smoke);
            draw.set(0, 0, &depth);
            let (Camera { view, projection }, near_and_far) = (camera, [Camera::NEAR, Camera::FAR]);
            let half = width.div_ceil(2);
            for (left, softness) in [(0, 0.001), (half, 1.2)] {
                draw.scissor(Rect::new(left as i32, 0, half, height));
                draw.uniforms(&Smoke { view, projection, near_and_far, time, softness });
                draw.draw_instanced(0..3, 16);
            }
        });
        Ok(())
    })
}
