//! Three lamps cast shadows all around. Each has a cube of one cube array, and a multiview pass
//! draws all six of its faces at once. WebGL2 has no cube arrays, so it cannot do this.

use glam::{Mat4, Vec3, vec3};
use std::f32::consts::{FRAC_PI_2, TAU};
use std::{array, process::ExitCode};
use upright::{
    Compare, CubeFace, Cull, Depth, Device, Format, Frame, Pipeline, RenderTarget, Sampler,
    Texture, include_shader,
};
use upright_examples::shaders::point_shadows::Object;
use upright_examples::{
    Camera, Example, Geometry, Input, Result, Runner, Stage, Vertex, clearing_pass,
};

const LAMPS: [Vec3; 3] = [vec3(1.0, 0.4, 0.12), vec3(0.25, 0.8, 0.4), vec3(0.2, 0.35, 1.0)];

fn main() -> ExitCode {
    Runner::new("Shadows of three lamps, from a cube array").multisampled().run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let shadows = Texture::sized(512, 512).name("shadows").format(Format::Depth32F);
    let shadows = shadows.cube().array(3).build(device)?;
    let mut cubes = Vec::new();
    for lamp in 0..3 {
        let target = RenderTarget::builder().depth_buffer(&shadows).views(6 * lamp..6 * lamp + 6);
        let target = target.build(device)?;
        cubes.push((clearing_pass(&format!("lamp {lamp}"), &target), target));
    }

    let stage = Stage::new(device)?;
    let (floor, bulb) = (Geometry::square().upload(device)?, Geometry::sphere().upload(device)?);
    let shader = include_shader!("point-shadows.wgsl")?;
    let solid = |entry| {
        let pipeline = Pipeline::builder(&shader).vertex_entry(entry);
        pipeline.vertices(Vertex::LAYOUT).depth(Depth::write(Compare::Less))
    };
    let caster = solid("place_in_face").no_fragment().build(device)?;
    let lit = solid("place").cull(Cull::Back).constant("near", Camera::NEAR);
    let lit = lit.constant("far", Camera::FAR).build(device)?;
    let nearer = Sampler::linear().compare(Compare::Less).build(device)?;
    let scene_pass = clearing_pass("scene", &device.back_buffer());

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let places: [Vec3; 3] = array::from_fn(|lamp| {
            let angle = lamp as f32 * TAU / 3.0 + time * 0.4;
            vec3(angle.sin(), 1.5 + 0.3 * (angle * 2.0).sin(), angle.cos())
        });
        for ((pass, _), place) in cubes.iter().zip(places) {
            let faces = CubeFace::ALL.map(|face| Camera::cube_face(face, place).view_projection());
            frame.run(pass, |draw| {
                draw.pipeline(&caster);
                for prop in stage.props(time) {
                    draw.uniforms(&faces.map(|face| face * prop.model));
                    draw.mesh(prop.mesh);
                }
            });
        }

        let camera = Camera::orbit(&frame.back_buffer(), Vec3::ZERO, 10.0, 7.0, 0.5 + time * 0.1);
        let view_projection = camera.view_projection().into();
        let [lamp_places, lamp_colors] =
            [places, LAMPS].map(|all| all.map(|one| one.extend(1.0).into()));
        let shared = Object { view_projection, lamp_places, lamp_colors, ..Default::default() };
        let flat = Mat4::from_scale(Vec3::splat(40.0)) * Mat4::from_rotation_x(-FRAC_PI_2);
        let pale = |color: Vec3| color.lerp(Vec3::ONE, 0.3);
        let props = stage.props(time).map(|prop| (prop.mesh, prop.model, pale(prop.color), 0.0));
        let small = |place| Mat4::from_translation(place) * Mat4::from_scale(Vec3::splat(0.1));
        let bulbs = (0..3).map(|lamp| (&bulb, small(places[lamp]), LAMPS[lamp], 1.0));
        let things = props.chain(bulbs).chain([(&floor, flat, pale(Vec3::ZERO), 0.0)]);
        frame.run(&scene_pass, |draw| {
            draw.pipeline(&lit);
            draw.set_named("shadows", &shadows);
            draw.set_named("nearer", &nearer);
            for (mesh, model, color, glow) in things {
                draw.uniforms(&Object { model: model.into(), color: color.into(), glow, ..shared });
                draw.mesh(mesh);
            }
        });
        Ok(())
    })
}
