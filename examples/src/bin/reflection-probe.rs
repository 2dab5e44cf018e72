//! Draws the scene into the six faces of a cube texture each frame. Its mipmaps are rebuilt once,
//! after the last face, and give the rougher balls their blur.

use glam::{Vec3, vec3};
use std::process::ExitCode;
use upright::{
    Compare, CubeFace, Cull, Depth, Device, Format, Frame, Pipeline, RenderTarget, Sampler,
    Texture, include_shader,
};
use upright_examples::shaders::reflection_probe::Ball;
use upright_examples::{
    Camera, Example, Geometry, Input, Result, Runner, Stage, Vertex, clearing_pass,
};

const PROBE: Vec3 = vec3(0.0, 1.5, 0.0);

fn main() -> ExitCode {
    Runner::new("Balls that reflect a cube texture, drawn each frame").multisampled().run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let cube = Texture::sized(256, 256).name("probe").format(Format::Rgba8Srgb).cube().mipmaps();
    let cube = cube.build(device)?;
    let mut faces = Vec::new();
    for face in CubeFace::ALL {
        let target = RenderTarget::builder().color_buffer(&cube).face(face).build(device)?;
        let pass = clearing_pass(&format!("{face:?}"), &target);
        faces.push((Camera::cube_face(face, PROBE), pass, target));
    }

    let (stage, ball) = (Stage::new(device)?, Geometry::sphere().upload(device)?);
    let metal =
        Pipeline::builder(&include_shader!("reflection-probe.wgsl")?).vertices(Vertex::LAYOUT);
    let metal = metal.depth(Depth::write(Compare::Less)).cull(Cull::Back).build(device)?;
    let sampler = Sampler::linear().build(device)?;
    let scene_pass = clearing_pass("scene", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        for (camera, pass, _) in &faces {
            frame.run(pass, |draw| stage.draw(draw, camera, time));
        }
        let camera = Camera::orbit(&frame.back_buffer(), Vec3::Y, 6.5, 2.0, 0.5 + time * 0.15);
        let (view_projection, eye) = (camera.view_projection().into(), camera.eye().into());
        let right = camera.view.row(0).truncate();
        frame.run(&scene_pass, |draw| {
            stage.draw(draw, &camera, time);
            draw.pipeline(&metal);
            draw.set_named("probe", &cube);
            draw.set_named("filtering", &sampler);
            for (shift, radius, mip_level) in [(0.0, 1.0, 0.0), (-1.65, 0.5, 3.5), (1.65, 0.5, 5.0)]
            {
                let centre = (PROBE + right * shift + Vec3::Y * (1.0 - radius)).into();
                draw.uniforms(&Ball { view_projection, centre, radius, eye, mip_level });
                draw.mesh(&ball);
            }
        });
        Ok(())
    })
}
