//! A small scene for examples that are about something else.

use crate::shaders::stage::Uniforms;
use crate::{Camera, Geometry, Result, Vertex};
use glam::{Mat4, Quat, Vec3, vec3};
use std::f32::consts::{FRAC_PI_2, TAU};
use upright::{
    Compare, Cull, Depth, Device, Draw, FrontFace, Mesh, Pipeline, RenderTarget, include_shader,
};

const PROPS: [(&str, Vec3); 6] = [
    ("red cube", vec3(0.8, 0.05, 0.04)),
    ("orange knot", vec3(0.9, 0.3, 0.02)),
    ("yellow ball", vec3(0.85, 0.65, 0.04)),
    ("green cube", vec3(0.06, 0.5, 0.1)),
    ("blue knot", vec3(0.04, 0.2, 0.85)),
    ("violet ball", vec3(0.4, 0.08, 0.7)),
];

/// Six props in a circle on a chequered floor, under a sky.
pub struct Stage {
    shapes: [Mesh; 3],
    square: Mesh,
    sky: Pipeline,
    floor: Pipeline,
    /// For counter-clockwise and clockwise front faces.
    prop: [Pipeline; 2],
}

/// One thing on the [`Stage`].
pub struct Prop<'a> {
    /// Its colour and shape, in words.
    pub name: &'static str,
    /// Made of [`Vertex`].
    pub mesh: &'a Mesh,
    /// Its place in the world.
    pub model: Mat4,
    /// Its linear colour.
    pub color: Vec3,
}

impl Stage {
    /// Uploads the meshes and makes the pipelines.
    pub fn new(device: &Device) -> Result<Self> {
        let shader = include_shader!("stage.wgsl")?;
        let solid = |entry| {
            let pipeline = Pipeline::builder(&shader).fragment_entry(entry);
            pipeline.vertices(Vertex::LAYOUT).depth(Depth::write(Compare::Less))
        };
        let prop = |front| solid("prop").cull(Cull::Back).front_face(front).build(device);
        let [cube, knot, ball] = [Geometry::cube(), Geometry::knot(), Geometry::sphere()];
        Ok(Self {
            shapes: [cube.upload(device)?, knot.upload(device)?, ball.upload(device)?],
            square: Geometry::square().upload(device)?,
            sky: Pipeline::quad(&shader).fragment_entry("sky").build(device)?,
            floor: solid("ground").build(device)?,
            prop: [prop(FrontFace::Ccw)?, prop(FrontFace::Cw)?],
        })
    }

    /// A camera that sees the whole circle and slowly goes round it.
    pub fn camera(target: &RenderTarget, time: f32) -> Camera {
        Camera::orbit(target, vec3(0.0, 0.6, 0.0), 8.0, 2.6, 0.5 + time * 0.15)
    }

    /// The props, which turn on the spot.
    pub fn props(&self, time: f32) -> impl Iterator<Item = Prop<'_>> {
        PROPS.into_iter().enumerate().map(move |(index, (name, color))| {
            let (size, angle) = ([0.5, 0.75, 0.6][index % 3], index as f32 * TAU / 6.0);
            let place = vec3(2.6 * angle.sin(), size, 2.6 * angle.cos());
            let turn = Quat::from_rotation_y(time * 0.5);
            let model = Mat4::from_scale_rotation_translation(Vec3::splat(size), turn, place);
            Prop { name, mesh: &self.shapes[index % 3], model, color }
        })
    }

    /// Draws the sky, the floor and the props.
    pub fn draw(&self, draw: &mut Draw, camera: &Camera, time: f32) {
        self.draw_backdrop(draw, camera);
        self.props(time).for_each(|prop| self.draw_prop(draw, camera, &prop));
    }

    /// Draws the sky over the whole viewport, and the floor.
    pub fn draw_backdrop(&self, draw: &mut Draw, camera: &Camera) {
        draw.uniforms(&uniforms(camera, camera.view_projection().inverse(), Vec3::ONE));
        draw.quad(&self.sky);
        let model = Mat4::from_scale(Vec3::splat(40.0)) * Mat4::from_rotation_x(-FRAC_PI_2);
        draw.pipeline(&self.floor);
        draw.uniforms(&uniforms(camera, model, Vec3::ONE));
        draw.mesh(&self.square);
    }

    /// Draws one prop.
    pub fn draw_prop(&self, draw: &mut Draw, camera: &Camera, prop: &Prop) {
        draw.pipeline(&self.prop[usize::from(camera.front_face() == FrontFace::Cw)]);
        draw.uniforms(&uniforms(camera, prop.model, prop.color));
        draw.mesh(prop.mesh);
    }
}

fn uniforms(camera: &Camera, model: Mat4, color: Vec3) -> Uniforms {
    let (view_projection, eye) = (camera.view_projection().into(), camera.eye().into());
    Uniforms { view_projection, model: model.into(), eye, color: color.into() }
}
