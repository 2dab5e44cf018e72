//! One multiview pass draws both eyes into the layers of an array, and the vertex shader picks its
//! matrix by the view index. They are shown side by side; a click mixes them for red and cyan glasses.

use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use std::process::ExitCode;
use upright::{
    Compare, Cull, Depth, Device, Format, Frame, Pipeline, RenderTarget, Texture, include_shader,
};
use upright_examples::shaders::stereo::Object;
use upright_examples::{Camera, Example, Geometry, Input, Result, Runner, Vertex, clearing_pass};

/// How far each eye is from the middle.
const EYE: f32 = 0.12;
/// The distance at which both eyes see a thing in the same place.
const FOCUS: f32 = 7.0;
const CUBES: u16 = 160;

fn main() -> ExitCode {
    Runner::new("Two eyes from one pass; a click mixes them for red and cyan glasses").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let layers = Texture::sized(1, 1).name("eyes").format(Format::Rgba8Srgb).array(2);
    let layers = layers.build(device)?;
    let both =
        RenderTarget::builder().color_buffer(&layers).views(0..2).samples(4).build(device)?;

    let (knot, cube) = (Geometry::knot().upload(device)?, Geometry::cube().upload(device)?);
    let shader = include_shader!("stereo.wgsl")?;
    let solid = Pipeline::builder(&shader).fragment_entry("shade").vertices(Vertex::LAYOUT);
    let solid = solid.depth(Depth::write(Compare::Less)).cull(Cull::Back).build(device)?;
    let pair = Pipeline::quad(&shader).fragment_entry("side_by_side").build(device)?;
    let anaglyph = Pipeline::quad(&shader).fragment_entry("anaglyph").build(device)?;
    let eyes_pass = clearing_pass("eyes", &both);
    let show_pass = clearing_pass("show", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, clicks, .. }: &Input| {
        let (show, columns) = if clicks % 2 == 0 { (&pair, 2) } else { (&anaglyph, 1) };
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        both.resize(frame, width.div_ceil(columns), height)?;
        let camera = Camera::look(&both, Vec3::ZERO, Vec3::NEG_Z);
        let eyes =
            [-EYE, EYE].map(|shift| (camera.projection * sideways(shift) * camera.view).into());

        frame.run(&eyes_pass, |draw| {
            draw.pipeline(&solid);
            let turn = Quat::from_rotation_y(time * 0.5);
            let model = Mat4::from_rotation_translation(turn, Vec3::NEG_Z * 4.5).into();
            draw.uniforms(&Object { eyes, model, color: [0.9, 0.12, 0.03, 1.0] });
            draw.mesh(&knot);
            for index in (0..CUBES).map(f32::from) {
                let far = (index * 0.25 - time).rem_euclid(f32::from(CUBES) * 0.25);
                let place = (Vec2::from_angle(index * 2.4) * 2.6).extend(-far);
                let turn = Quat::from_scaled_axis(vec3(0.3, 0.5, 0.2) * (index + time));
                let model = Mat4::from_scale_rotation_translation(Vec3::splat(0.28), turn, place);
                let color = [0.05, 0.45 + 0.3 * index.sin(), 0.8, 1.0];
                draw.uniforms(&Object { eyes, model: model.into(), color });
                draw.mesh(&cube);
            }
        });
        frame.run(&show_pass, |draw| {
            draw.set_named("eyes", &layers);
            draw.uniforms(&both.width());
            draw.quad(show);
        });
        Ok(())
    })
}

/// Moves the eye to the right, and shears its view so that what lies at [`FOCUS`] stays in place.
fn sideways(shift: f32) -> Mat4 {
    let (z, w) = (Vec4::Z - Vec4::X * shift / FOCUS, Vec4::W - Vec4::X * shift);
    Mat4::from_cols(Vec4::X, Vec4::Y, z, w)
}
