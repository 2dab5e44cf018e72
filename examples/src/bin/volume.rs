//! Each slice of a 3D texture is a target, and each frame paints a cloud and its light into them.
//! A ray for each pixel then marches through the texture, which costs one sample a step.

use glam::Vec3;
use std::process::ExitCode;
use upright::{
    Blend, Device, Frame, Pipeline, RenderPass, RenderTarget, Sampler, Texture, include_shader,
};
use upright_examples::shaders::volume::{Slice, View};
use upright_examples::{Camera, Example, Input, Result, Runner, Stage, clearing_pass};

const SIDE: u32 = 64;

fn main() -> ExitCode {
    Runner::new("A cloud, drawn slice by slice into a 3D texture").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let cloud = Texture::sized(SIDE, SIDE).name("cloud").volume(SIDE).build(device)?;
    let mut slices = Vec::new();
    for z in 0..SIDE {
        let target = RenderTarget::builder().color_buffer(&cloud).layer(z).depth(false);
        let target = target.build(device)?;
        slices.push(((z as f32 + 0.5) / SIDE as f32, RenderPass::new(&target), target));
    }

    let shader = include_shader!("volume.wgsl")?;
    let paint = Pipeline::quad(&shader).fragment_entry("paint").build(device)?;
    let march = Pipeline::quad(&shader).fragment_entry("march").blend(Blend::PREMULTIPLIED);
    let march = march.build(device)?;
    let (stage, sampler) = (Stage::new(device)?, Sampler::linear().build(device)?);
    let scene_pass = clearing_pass("scene", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        for (w, pass, _) in &slices {
            frame.run(pass, |draw| {
                draw.uniforms(&Slice { w: *w, time });
                draw.quad(&paint);
            });
        }
        let camera = Camera::orbit(&frame.back_buffer(), Vec3::Y * 4.0, 7.0, -2.2, time * 0.15);
        let clip_to_world = camera.view_projection().inverse().into();
        frame.run(&scene_pass, |draw| {
            stage.draw_backdrop(draw, &camera);
            draw.set_named("cloud", &cloud);
            draw.set_named("filtering", &sampler);
            draw.uniforms(&View { clip_to_world, eye: camera.eye().into() });
            draw.quad(&march);
        });
        Ok(())
    })
}
