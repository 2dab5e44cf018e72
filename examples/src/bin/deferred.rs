//! One pass writes colour, normals and depth; the next lights each pixel with many lamps. The two
//! colour buffers are shown along the top.

use glam::{Mat4, Vec3};
use std::{f32::consts::FRAC_PI_2, process::ExitCode};
use upright::{
    Compare, Cull, Depth, Device, Format, Frame, Pipeline, Rect, RenderTarget, Sampler, Texture,
    include_shader,
};
use upright_examples::shaders::deferred::{Lighting, Object};
use upright_examples::{
    Example, Geometry, Input, Result, Runner, Stage, Vertex, Viewer, clearing_pass,
};

fn main() -> ExitCode {
    Runner::new("Deferred shading: one draw writes several colour buffers").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let buffer = |name, format| Texture::sized(1, 1).name(name).format(format).build(device);
    let colors = buffer("colours", Format::Rgba8Srgb)?;
    let normals = buffer("normals", Format::Rgb10A2)?;
    let depth = buffer("depth", Format::Depth32F)?;
    let surfaces = RenderTarget::builder().color_buffers([&colors, &normals]).depth_buffer(&depth);
    let surfaces = surfaces.build(device)?;

    let (stage, floor) = (Stage::new(device)?, Geometry::square().upload(device)?);
    let shader = include_shader!("deferred.wgsl")?;
    let fill = Pipeline::builder(&shader).fragment_entry("fill").vertices(Vertex::LAYOUT);
    let fill = fill.depth(Depth::write(Compare::Less)).cull(Cull::Back).build(device)?;
    let light = Pipeline::quad(&shader).fragment_entry("light").build(device)?;
    let viewer = Viewer::new(device, Sampler::linear())?;
    let fill_pass = clearing_pass("surfaces", &surfaces);
    let light_pass = clearing_pass("lamps", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        surfaces.resize(frame, width, height)?;
        let camera = Stage::camera(&surfaces, time);
        let view_projection = camera.view_projection();
        frame.run(&fill_pass, |draw| {
            let flat = Mat4::from_scale(Vec3::splat(30.0)) * Mat4::from_rotation_x(-FRAC_PI_2);
            let props = stage.props(time).map(|prop| (prop.mesh, prop.model, prop.color));
            draw.pipeline(&fill);
            for (mesh, model, color) in props.chain([(&floor, flat, Vec3::splat(0.4))]) {
                let (model, color) = (model.into(), color.extend(1.0).into());
                draw.uniforms(&Object { view_projection: view_projection.into(), model, color });
                draw.mesh(mesh);
            }
        });
        frame.run(&light_pass, |draw| {
            draw.set_named("colors", &colors);
            draw.set_named("normals", &normals);
            draw.set_named("depths", &depth);
            let clip_to_world = view_projection.inverse().into();
            draw.uniforms(&Lighting { clip_to_world, eye: camera.eye().into(), time });
            draw.quad(&light);
            let (width, height) = (width.div_ceil(5), height.div_ceil(5));
            for (left, texture) in [(0, &colors), (width, &normals)] {
                draw.viewport(Rect::new(left as i32, 0, width, height));
                viewer.show(draw, texture);
            }
        });
        Ok(())
    })
}
