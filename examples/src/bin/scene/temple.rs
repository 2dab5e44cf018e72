//! The built-in scene: a golden knot in a ring of light, before a colonnade.

use crate::world::{Finish, Lamp, Map, Material, Object, Vertex, World, paint};
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use std::f32::consts::{PI, TAU};
use upright::{Device, Format, Mesh, Sampler, Wrap};
use upright_examples::{Geometry, Result};

const RING: Vec3 = vec3(0.0, 1.78, 0.0);
const ORB: Vec3 = vec3(1.75, 0.15, 3.0);
const EMBER: Vec3 = vec3(1.0, 0.3, 0.06);
const ICE: Vec3 = vec3(0.1, 0.62, 1.0);
const COLONNADE_RADIUS: f32 = 5.4;
const COLUMN_HEIGHT: f32 = 3.9;

// Outlines to spin: radius and height.
const DAIS: &[[f32; 2]] =
    &[[0.0, 0.0], [2.15, 0.0], [2.15, 0.13], [1.7, 0.13], [1.7, 0.27], [0.0, 0.27]];
const FOOT: &[[f32; 2]] =
    &[[0.0, 0.0], [0.4, 0.0], [0.4, 0.12], [0.33, 0.14], [0.33, 0.26], [0.0, 0.3]];
const SHAFT: &[[f32; 2]] = &[[0.27, 0.25], [0.22, 3.7]];
const BEAM: &[[f32; 2]] =
    &[[-0.3, 0.0], [0.3, 0.0], [0.3, 0.26], [0.42, 0.42], [-0.42, 0.42], [-0.3, 0.26], [-0.3, 0.0]];

struct Materials {
    stone: Material,
    fluted_stone: Material,
    gold: Material,
    copper: Material,
    agate: Material,
    lacquer: Material,
    ember: Material,
    ice: Material,
}

pub fn build(device: &mut Device) -> Result<World> {
    let Materials { stone, fluted_stone, gold, copper, agate, lacquer, ember, ice } =
        materials(device)?;
    let mut objects = Vec::new();
    let mut add = |mesh: &Mesh, material: &Material, centre: Vec3, turn: Quat, size: f32| {
        let model = Mat4::from_scale_rotation_translation(Vec3::splat(size), turn, centre);
        objects.push(Object { mesh: mesh.clone(), material: material.clone(), model, centre });
    };
    let (level, flat) = (Quat::IDENTITY, Quat::from_rotation_x(PI / 2.0));
    let mesh = |shape| upload(device, shape);

    let ball = mesh(Geometry::sphere())?;
    for (material, place) in [
        (&agate, vec3(-2.75, 0.62, 2.3)),
        (&copper, vec3(3.35, 0.68, 0.75)),
        (&lacquer, vec3(2.75, 0.34, 2.5)),
        (&gold, vec3(-1.45, 0.24, 3.2)),
        (&ice, ORB),
    ] {
        add(&ball, material, place, Quat::from_rotation_z(0.6), place.y);
    }
    add(&mesh(Geometry::knot())?, &gold, RING, level, 1.05);
    add(&mesh(Geometry::ring(0.024))?, &ember, RING, level, 1.48);
    add(&mesh(Geometry::ring(0.007))?, &ice, Vec3::Y * 0.15, flat, 1.72);
    add(&mesh(Geometry::lathe(DAIS, 64, 1.0))?, &stone, Vec3::ZERO, level, 1.0);

    let foot = mesh(Geometry::lathe(FOOT, 20, 1.0))?;
    let shaft = mesh(Geometry::lathe(SHAFT, 16, 1.0))?;
    let (first, step, overhang) = (2.147, 0.37, 0.085);
    for index in 0..8 {
        let turn = Quat::from_rotation_y(first + index as f32 * step);
        let place = turn * Vec3::Z * COLONNADE_RADIUS;
        add(&shaft, &fluted_stone, place, turn, 1.0);
        add(&foot, &stone, place, turn, 1.0);
        add(&foot, &stone, place + Vec3::Y * COLUMN_HEIGHT, turn * flat * flat, 0.85);
    }
    let outline: Vec<_> = BEAM.iter().map(|&[out, up]| [COLONNADE_RADIUS + out, up]).collect();
    let beam = mesh(beam(&outline, 7.0 * step + 2.0 * overhang))?;
    add(&beam, &stone, Vec3::Y * COLUMN_HEIGHT, Quat::from_rotation_y(first - overhang), 1.0);

    let lamp =
        |at: Vec3, radius, color: Vec3| Lamp { position: at.into(), radius, color: color.into() };
    Ok(World {
        objects,
        lamps: [
            lamp(vec3(-0.9, 2.9, 2.2), 0.6, vec3(5.0, 3.4, 1.7)),
            lamp(RING + vec3(0.0, -0.3, -0.8), 1.3, EMBER * 9.0),
            lamp(ORB, 0.25, ICE * 0.7),
        ],
        sun: vec3(-0.92, 0.33, -0.08).normalize(),
        sunlight: vec3(3.6, 2.1, 1.1),
        bounds: (vec3(0.0, 1.5, -0.5), 6.6),
        focus: vec3(0.0, 1.15, 0.0),
        orbit: (10.6, 0.4),
    })
}

fn materials(device: &mut Device) -> Result<Materials> {
    let blank = Map::blank(device)?;
    let sampler = Sampler::linear().wrap(Wrap::Repeat).build(device)?;
    let mut map = |pattern, side, format, u, v| -> Result<_> {
        let texture = paint(device, pattern, side, format)?;
        Ok(Some(Map { texture, sampler: sampler.clone(), placement: [u, v, Vec4::ZERO] }))
    };
    let marble = map("marble", 512, Format::Rgba8Srgb, Vec4::Z * 0.35, Vec4::W * 0.35)?;
    let bands = map("agate", 256, Format::Rgba8Srgb, Vec4::X, Vec4::Y)?;
    let dents = map("dents", 128, Format::Rgba8, Vec4::X * 14.0, Vec4::Y * 2.0)?;
    let flutes = map("flute", 32, Format::Rgba8, Vec4::X * 16.0, Vec4::Y)?;

    let mapped = |finish: Finish, color, normal| {
        Finish { maps: [color, None, normal, None, None], ..finish }.upload(device, &blank)
    };
    let stone = || Finish::plain(vec3(0.85, 0.8, 0.74), 0.0, 0.5);
    let glowing = |emission| {
        let mut finish = Finish::plain(Vec3::ZERO, 0.0, 0.5);
        finish.factors.emission = emission;
        finish.upload(device, &blank)
    };
    Ok(Materials {
        stone: mapped(stone(), marble.clone(), None)?,
        fluted_stone: mapped(stone(), marble, flutes)?,
        gold: mapped(Finish::plain(vec3(1.0, 0.66, 0.22), 1.0, 0.3), None, dents)?,
        agate: mapped(Finish::plain(Vec3::ONE, 0.0, 0.15), bands, None)?,
        copper: Finish::plain(vec3(0.95, 0.5, 0.36), 1.0, 0.3).upload(device, &blank)?,
        lacquer: Finish::plain(vec3(0.55, 0.015, 0.02), 0.0, 0.14).upload(device, &blank)?,
        ember: glowing(EMBER * 11.0)?,
        ice: glowing(ICE * 6.0)?,
    })
}

/// Part of a ring, with closed ends.
fn beam(outline: &[[f32; 2]], angle: f32) -> Geometry {
    let corners: Vec<_> = outline.iter().copied().map(Vec2::from).collect();
    let (middle, sides) = (corners.iter().sum::<Vec2>() / corners.len() as f32, corners.len() - 1);
    let end = |angle: f32, facing: f32| {
        Geometry::grid(sides as u32, 1, |at| {
            let along = if facing > 0.0 { at.x } else { 1.0 - at.x };
            let point = middle.lerp(corners[(along * sides as f32).round() as usize], at.y);
            let turn = Quat::from_rotation_y(angle);
            (turn * vec3(0.0, point.y, point.x), turn * Vec3::X * facing)
        })
    };
    let body = Geometry::lathe(outline, 40, angle / TAU);
    [body, end(0.0, -1.0), end(angle, 1.0)].into_iter().collect()
}

/// The second texture coordinates run through the shape, as if it were cut from one block.
fn upload(device: &Device, shape: Geometry) -> Result<Mesh> {
    let vertices = shape.vertices.iter().map(|vertex| {
        let Vec3 { x, y, z } = vertex.position;
        let uvs = [vertex.uv.x, vertex.uv.y, x + 0.4 * y, z + 0.8 * y];
        Vertex { position: [x, y, z], normal: vertex.normal.into(), uvs, color: [1.0; 4] }
    });
    Ok(Mesh::new(device, &vertices.collect::<Vec<_>>(), &shape.indices)?)
}
