//! The built-in scene: a golden knot in a ring of light, before a colonnade.

use crate::world::{Finish, Lamp, Map, Material, Object, Vertex, World, paint};
use glam::{Mat4, Quat, Vec2, Vec3, Vec4, vec3};
use std::f32::consts::{PI, TAU};
use upright::{Device, Format, Mesh, Sampler, Texture, Wrap};
use upright_examples::{Geometry, Result};

const RING: Vec3 = vec3(0.0, 1.78, 0.0);
const EMBER: Vec3 = vec3(1.0, 0.3, 0.06);
const ICE: Vec3 = vec3(0.1, 0.62, 1.0);
const COLONNADE: f32 = 5.4;

/// Outlines to spin: radius and height.
#[rustfmt::skip]
const DAIS: &[[f32; 2]] = &[
    [0.0, 0.0], [2.15, 0.0], [2.15, 0.1], [2.12, 0.13], [1.7, 0.13], [1.7, 0.24], [1.67, 0.27],
    [0.0, 0.27],
];
#[rustfmt::skip]
const FOOT: &[[f32; 2]] = &[
    [0.0, 0.0], [0.4, 0.0], [0.4, 0.12], [0.36, 0.13], [0.38, 0.18], [0.35, 0.24], [0.3, 0.26],
    [0.3, 0.3], [0.0, 0.3],
];
#[rustfmt::skip]
const BEAM: &[[f32; 2]] = &[
    [-0.3, 0.0], [0.3, 0.0], [0.3, 0.26], [0.42, 0.34], [0.42, 0.42], [-0.42, 0.42], [-0.42, 0.34],
    [-0.3, 0.26], [-0.3, 0.0],
];

pub fn build(device: &mut Device) -> Result<World> {
    let marble = paint(device, "marble", 512, Format::Rgba8Srgb)?;
    let bands = paint(device, "agate", 256, Format::Rgba8Srgb)?;
    let dents = paint(device, "dents", 128, Format::Rgba8)?;
    let (blank, sampler) =
        (Map::blank(device)?, Sampler::linear().wrap(Wrap::Repeat).build(device)?);
    let mapped = |mut finish: Finish, slot: usize, texture: &Texture, [across, up]: [f32; 2]| {
        let (texture, placement) = (texture.clone(), [Vec4::X * across, Vec4::Y * up, Vec4::ZERO]);
        finish.maps[slot] = Some(Map { texture, sampler: sampler.clone(), placement });
        finish.upload(device, &blank)
    };
    let plain = |color, metal, rough| Finish::plain(color, metal, rough).upload(device, &blank);
    let glowing = |emission| {
        let mut finish = Finish::plain(Vec3::ZERO, 0.0, 0.5);
        finish.factors.emission = emission;
        finish.upload(device, &blank)
    };
    let stone = mapped(Finish::plain(vec3(0.85, 0.8, 0.74), 0.0, 0.5), 0, &marble, [1.0, 1.0])?;
    let gold = mapped(Finish::plain(vec3(1.0, 0.66, 0.22), 1.0, 0.3), 2, &dents, [14.0, 2.0])?;
    let agate = mapped(Finish::plain(Vec3::ONE, 0.0, 0.15), 0, &bands, [1.0, 1.0])?;
    let copper = plain(vec3(0.95, 0.5, 0.36), 1.0, 0.3)?;
    let lacquer = plain(vec3(0.55, 0.015, 0.02), 0.0, 0.14)?;
    let (ember, ice) = (glowing(EMBER * 11.0)?, glowing(ICE * 6.0)?);

    let mut objects = Vec::new();
    let mut add = |mesh: &Mesh, material: &Material, centre: Vec3, turn: Quat, size: f32| {
        let model = Mat4::from_scale_rotation_translation(Vec3::splat(size), turn, centre);
        objects.push(Object { mesh: mesh.clone(), material: material.clone(), model, centre });
    };
    let (level, flat) = (Quat::IDENTITY, Quat::from_rotation_x(PI / 2.0));
    let ball = upload(device, Geometry::sphere())?;
    for (material, x, z, radius) in [
        (&agate, -2.75, 2.3, 0.62),
        (&copper, 3.35, 0.75, 0.68),
        (&lacquer, 2.75, 2.5, 0.34),
        (&gold, -1.45, 3.2, 0.24),
        (&ice, 1.75, 3.0, 0.15),
    ] {
        add(&ball, material, vec3(x, radius, z), Quat::from_rotation_z(0.6), radius);
    }
    add(&upload(device, Geometry::knot())?, &gold, RING, level, 1.05);
    add(&upload(device, Geometry::ring(0.024))?, &ember, RING, level, 1.48);
    add(&upload(device, Geometry::ring(0.007))?, &ice, Vec3::Y * 0.15, flat, 1.72);
    add(&upload(device, carved(Geometry::lathe(DAIS, 64, 1.0)))?, &stone, Vec3::ZERO, level, 1.0);

    let (foot, shaft) =
        (upload(device, carved(Geometry::lathe(FOOT, 24, 1.0)))?, upload(device, shaft())?);
    for index in 0..8 {
        let turn = Quat::from_rotation_y(PI + 0.3 + (index as f32 - 3.5) * 0.37);
        let place = turn * Vec3::Z * COLONNADE;
        add(&shaft, &stone, place, turn, 1.0);
        add(&foot, &stone, place, turn, 1.0);
        add(&foot, &stone, place + Vec3::Y * 3.9, turn * flat * flat, 0.85);
    }
    let outline: Vec<_> = BEAM.iter().map(|[out, up]| [COLONNADE + out, 3.9 + up]).collect();
    let beam = upload(device, carved(beam(&outline, 2.76)))?;
    add(&beam, &stone, Vec3::ZERO, Quat::from_rotation_y(PI + 0.3 - 1.38), 1.0);

    let lamp = |position, radius, color: Vec3| Lamp { position, radius, color: color.extend(0.0) };
    Ok(World {
        objects,
        lamps: [
            lamp(vec3(-0.9, 2.9, 2.2), 0.6, vec3(5.0, 3.4, 1.7)),
            lamp(RING + vec3(0.0, -0.3, -0.8), 1.3, EMBER * 9.0),
            lamp(vec3(1.75, 0.2, 3.0), 0.25, ICE * 0.7),
        ],
        sun: vec3(-0.92, 0.33, -0.08).normalize(),
        sunlight: vec3(3.6, 2.1, 1.1),
        bounds: (vec3(0.0, 1.5, -0.5), 6.6),
        focus: vec3(0.0, 1.15, 0.0),
        orbit: (10.6, 0.4),
    })
}

/// A fluted column that narrows towards the top.
fn shaft() -> Geometry {
    carved(Geometry::grid(64, 4, |at| {
        let (out, flute) = (Vec2::from_angle(at.x * TAU), Vec2::from_angle(at.x * TAU * 16.0));
        let place = out * (0.27 - 0.05 * at.y * at.y + 0.008 * flute.x);
        let normal = (out + out.perp() * 0.45 * flute.y).normalize();
        (vec3(place.y, 0.25 + 3.45 * at.y, place.x), vec3(normal.y, 0.0, normal.x))
    }))
}

/// Part of a ring, with closed ends.
fn beam(outline: &[[f32; 2]], angle: f32) -> Geometry {
    let middle =
        outline.iter().map(|&point| Vec2::from(point)).sum::<Vec2>() / outline.len() as f32;
    let end = |angle: f32, facing: f32| {
        Geometry::grid(outline.len() as u32 - 1, 1, |at| {
            let along = if facing > 0.0 { at.x } else { 1.0 - at.x };
            let edge = Vec2::from(outline[(along * (outline.len() - 1) as f32).round() as usize]);
            let (point, turn) = (middle.lerp(edge, at.y), Quat::from_rotation_y(angle));
            (turn * vec3(0.0, point.y, point.x), turn * Vec3::X * facing)
        })
    };
    [Geometry::lathe(outline, 40, angle / TAU), end(0.0, -1.0), end(angle, 1.0)]
        .into_iter()
        .collect()
}

/// Lays the texture through the shape, as if it were cut from one block.
fn carved(mut shape: Geometry) -> Geometry {
    for vertex in &mut shape.vertices {
        let Vec3 { x, y, z } = vertex.position;
        vertex.uv = Vec2::new(x + 0.4 * y, z + 0.8 * y) * 0.35;
    }
    shape
}

fn upload(device: &Device, shape: Geometry) -> Result<Mesh> {
    let vertices = shape.vertices.iter().map(|vertex| Vertex {
        position: vertex.position.into(),
        normal: vertex.normal.into(),
        uvs: [vertex.uv.x, vertex.uv.y, 0.0, 0.0],
        color: [1.0; 4],
    });
    Ok(Mesh::new(device, &vertices.collect::<Vec<_>>(), &shape.indices)?)
}
