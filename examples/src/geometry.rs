//! Shapes. Their triangles wind counter-clockwise, seen from outside.

use crate::Result;
use bytemuck::NoUninit;
use glam::{Vec2, Vec3, vec2, vec3};
use std::f32::consts::{PI, TAU};
use upright::{Device, Mesh, VertexFormat};

/// A corner of a shape.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct Vertex {
    /// Location 0.
    pub position: Vec3,
    /// Location 1.
    pub normal: Vec3,
    /// Location 2.
    pub uv: Vec2,
}

impl Vertex {
    /// The attributes, for a pipeline.
    pub const LAYOUT: &[VertexFormat] =
        &[VertexFormat::Float3, VertexFormat::Float3, VertexFormat::Float2];
}

/// A shape that has not been uploaded yet. Several collect into one.
#[derive(Default)]
pub struct Geometry {
    /// The corners.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

impl Geometry {
    /// Bends a grid into a surface. `point` gives the position and normal for 0..1 across and up;
    /// `uv` runs down, as a picture's does.
    pub fn grid(columns: u32, rows: u32, point: impl Fn(Vec2) -> (Vec3, Vec3)) -> Self {
        let mut shape = Self::default();
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |at| (row, at))) {
            let at = vec2(column as f32 / columns as f32, row as f32 / rows as f32);
            let (position, normal) = point(at);
            shape.vertices.push(Vertex { position, normal, uv: vec2(at.x, 1.0 - at.y) });
            if row < rows && column < columns {
                let low = row * (columns + 1) + column;
                let high = low + columns + 1;
                shape.indices.extend([low, low + 1, high + 1, low, high + 1, high]);
            }
        }
        shape
    }

    /// A square from -1 to 1 that faces +Z.
    pub fn square() -> Self {
        Self::grid(1, 1, |at| ((at * 2.0 - 1.0).extend(0.0), Vec3::Z))
    }

    /// A sphere of radius 1.
    pub fn sphere() -> Self {
        Self::grid(48, 24, |at| {
            let normal = spin(vec2((at.y * PI).sin(), -(at.y * PI).cos()), at.x);
            (normal, normal)
        })
    }

    /// A cube from -1 to 1 with rounded edges.
    pub fn cube() -> Self {
        const STEPS: [f32; 6] = [-1.0, -0.94, -0.86, 0.86, 0.94, 1.0];
        let face = |out: Vec3| {
            let right = out.any_orthonormal_vector();
            Self::grid(5, 5, |at| {
                let [x, y] = at.to_array().map(|share| STEPS[(share * 5.0).round() as usize]);
                let sharp = out + right * x + out.cross(right) * y;
                let core = sharp.clamp(Vec3::splat(STEPS[2]), Vec3::splat(STEPS[3]));
                let normal = (sharp - core).normalize();
                (core + normal * (1.0 - STEPS[3]), normal)
            })
        };
        Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]).map(face).collect()
    }

    /// Spins an outline of radii and heights, from the bottom up, through so many turns about +Y.
    pub fn lathe(outline: &[[f32; 2]], sides: u32, turns: f32) -> Self {
        let band = |ends: &[[f32; 2]]| {
            let (low, high) = (Vec2::from(ends[0]), Vec2::from(ends[1]));
            let out = (low - high).perp().normalize();
            Self::grid(sides, 1, |at| {
                (spin(low.lerp(high, at.y), at.x * turns), spin(out, at.x * turns))
            })
        };
        outline.windows(2).map(band).collect()
    }

    /// A ring of radius 1 about +Z.
    pub fn ring(thickness: f32) -> Self {
        Self::tube(96, thickness, |angle| Vec2::from_angle(angle).extend(0.0))
    }

    /// A trefoil knot of about radius 1 that faces +Z.
    pub fn knot() -> Self {
        Self::tube(160, 0.19, |angle| {
            let (depth, reach) = (3.0 * angle).sin_cos();
            (Vec2::from_angle(2.0 * angle + PI / 2.0) * (0.6 + 0.27 * reach)).extend(0.3 * depth)
        })
    }

    /// A tube along a path that closes after a full turn and is nowhere straight.
    fn tube(segments: u32, radius: f32, path: impl Fn(f32) -> Vec3) -> Self {
        Self::grid(segments, 16, |at| {
            let [before, centre, after] = [-0.05, 0.0, 0.05].map(|step| path(at.x * TAU + step));
            let side = (after - centre).cross(before - centre).normalize();
            let around = Vec2::from_angle(at.y * TAU);
            let normal = side * around.x + side.cross((after - before).normalize()) * around.y;
            (centre + normal * radius, normal)
        })
    }

    /// Uploads it.
    pub fn upload(&self, device: &Device) -> Result<Mesh> {
        Ok(Mesh::new(device, &self.vertices, &self.indices)?)
    }
}

impl FromIterator<Self> for Geometry {
    fn from_iter<I: IntoIterator<Item = Self>>(parts: I) -> Self {
        let mut whole = Self::default();
        for part in parts {
            let first = whole.vertices.len() as u32;
            whole.indices.extend(part.indices.iter().map(|index| first + index));
            whole.vertices.extend(part.vertices);
        }
        whole
    }
}

/// Turns a radius and a height about +Y, starting from +Z.
fn spin(point: Vec2, turns: f32) -> Vec3 {
    let (x, z) = (turns * TAU).sin_cos();
    vec3(x * point.x, point.y, z * point.x)
}
