//! Linked rings of glass, which no order of draws could blend rightly. One pass adds each fragment
//! to a list for its pixel, and the next blends each list by depth. WebGL2 has no storage buffers,
//! so it cannot do this.

use glam::{Mat4, Vec3, vec3};
use std::{f32::consts::TAU, process::ExitCode};
use upright::{
    Blend, Buffer, BufferUsage, Compare, Depth, Device, Frame, Pipeline, RenderPass, include_shader,
};
use upright_examples::shaders::transparency::{Fragment, Glass};
use upright_examples::{
    Camera, Example, Geometry, Input, Result, Runner, Stage, Vertex, clearing_pass,
};

const COLORS: [Vec3; 3] = [vec3(0.9, 0.03, 0.03), vec3(0.03, 0.7, 0.06), vec3(0.03, 0.12, 0.95)];
/// Room for two fragments. The pixels share it, and most have no glass.
const BYTES_PER_PIXEL: u32 = 2 * size_of::<Fragment>() as u32;

fn main() -> ExitCode {
    Runner::new("Glass drawn in any order, and blended from a list for each pixel").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let shader = include_shader!("transparency.wgsl")?;
    let gather = Pipeline::builder(&shader).fragment_entry("gather").vertices(Vertex::LAYOUT);
    let gather = gather.depth(Depth::test(Compare::Less)).build(device)?;
    let blend = Pipeline::quad(&shader).fragment_entry("blend").blend(Blend::PREMULTIPLIED);
    let blend = blend.build(device)?;
    let (stage, ring) = (Stage::new(device)?, Geometry::ring(0.2).upload(device)?);
    let gather_pass = clearing_pass("gather", &device.back_buffer());
    let blend_pass = RenderPass::new(&device.back_buffer());

    let (mut room, [mut heads, mut fragments]) = (1, lists(device, 1)?);
    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let screen = frame.back_buffer();
        let (width, pixels) = (screen.width(), screen.width() * screen.height());
        if pixels > room {
            (room, [heads, fragments]) = (pixels, lists(frame, pixels)?);
        }
        let camera = Camera::orbit(&screen, Vec3::Y * 1.5, 7.5, 2.0, 0.5 + time * 0.15);
        let (view_projection, eye) = (camera.view_projection().into(), camera.eye().into());

        frame.clear_buffer(&heads);
        frame.run(&gather_pass, |draw| {
            stage.draw(draw, &camera, time);
            draw.pipeline(&gather);
            draw.set_named("heads", &heads);
            draw.set_named("fragments", &fragments);
            for (index, color) in
                COLORS.map(|color| color.extend(1.0).into()).into_iter().enumerate()
            {
                let model = Mat4::from_translation(Vec3::Y * 2.0)
                    * Mat4::from_rotation_y(0.5 + time * 0.4)
                    * Mat4::from_rotation_z(index as f32 * TAU / 3.0)
                    * Mat4::from_translation(Vec3::Y * 0.6)
                    * Mat4::from_rotation_y(0.5);
                draw.uniforms(&Glass { view_projection, model: model.into(), color, eye, width });
                draw.mesh(&ring);
            }
        });
        frame.run(&blend_pass, |draw| {
            draw.set_named("heads", &heads);
            draw.set_named("fragments", &fragments);
            draw.uniforms(&width);
            draw.quad(&blend);
        });
        Ok(())
    })
}

/// A counter with the head of each pixel's list, and the fragments that the lists are made of.
fn lists(device: &Device, pixels: u32) -> Result<[Buffer; 2]> {
    let buffer = |name, bytes| Buffer::zeroed(BufferUsage::STORAGE, bytes).name(name).build(device);
    let bytes =
        pixels.saturating_mul(BYTES_PER_PIXEL).min(device.caps().limits.storage_block_bytes);
    Ok([buffer("heads", 4 + 4 * pixels)?, buffer("fragments", bytes)?])
}
