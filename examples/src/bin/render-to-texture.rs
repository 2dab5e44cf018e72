//! A screen (left) and a mirror (right) stand in the scene. Each samples what an earlier pass of
//! the same frame drew.

use glam::{Mat4, Quat, Vec3, vec3};
use std::process::ExitCode;
use upright::{
    Compare, Depth, Device, Format, Frame, Pipeline, RenderTarget, Sampler, include_shader,
};
use upright_examples::shaders::render_to_texture::Panel;
use upright_examples::{
    Camera, Example, Geometry, Input, Result, Runner, Stage, Vertex, clearing_pass,
};

fn main() -> ExitCode {
    Runner::new("A live screen and a mirror in the scene").multisampled().run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let color = |width, height| RenderTarget::sized(width, height).format(Format::Rgba8Srgb);
    let feed = color(480, 300).name("feed").samples(4).mipmaps(true).build(device)?;
    let reflection = color(1, 1).name("reflection").samples(4).build(device)?;

    let (stage, square) = (Stage::new(device)?, Geometry::square().upload(device)?);
    let shader = include_shader!("render-to-texture.wgsl")?;
    let panel = |entry| {
        let panel = Pipeline::builder(&shader).fragment_entry(entry).vertices(Vertex::LAYOUT);
        panel.depth(Depth::write(Compare::Less)).build(device)
    };
    let (screen, mirror) = (panel("screen")?, panel("mirror")?);
    let sampler = Sampler::linear().build(device)?;
    let feed_pass = clearing_pass("feed", &feed);
    let mirror_pass = clearing_pass("reflection", &reflection);
    let scene_pass = clearing_pass("scene", &device.back_buffer());

    let stand = |x: f32| {
        let turn = Quat::from_rotation_y(-0.13 * x);
        Mat4::from_scale_rotation_translation(vec3(2.56, 1.6, 1.0), turn, vec3(x, 1.6, -3.8))
    };
    let (screen_place, mirror_place) = (stand(-2.7), stand(2.7));

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let output = frame.back_buffer();
        reflection.resize(frame, output.width(), output.height())?;
        let eye = Camera::orbit(&output, Vec3::Y * 0.9, 8.5, 1.6, 0.2 + 0.3 * (time * 0.4).sin());
        let above = Camera::orbit(&feed, Vec3::ZERO, 5.5, 6.0, time * 0.5);
        let behind = eye.reflected(mirror_place.w_axis.truncate(), mirror_place.z_axis.truncate());

        frame.run(&feed_pass, |draw| stage.draw(draw, &above, time));
        frame.run(&mirror_pass, |draw| stage.draw(draw, &behind, time));
        frame.run(&scene_pass, |draw| {
            stage.draw(draw, &eye, time);
            draw.set_named("filtering", &sampler);
            for (pipeline, picture, model) in
                [(&screen, &feed, screen_place), (&mirror, &reflection, mirror_place)]
            {
                draw.pipeline(pipeline);
                draw.set_named("picture", picture);
                let view_projection = eye.view_projection().into();
                draw.uniforms(&Panel { view_projection, model: model.into() });
                draw.mesh(&square);
            }
        });
        Ok(())
    })
}
