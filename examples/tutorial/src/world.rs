//! What there is to see.

use glam::{Mat4, Quat, Vec2, Vec3, vec2, vec3};
use std::array::from_fn;

/// The direction from the ground to the sun.
pub const SUN: Vec3 = vec3(-0.64, 0.6, 0.48);

/// Circles the middle of the floor as the pointer moves.
pub fn camera(aspect: f32, pointer: f32) -> Mat4 {
    let eye = Quat::from_rotation_y(3.5 - 6.0 * pointer) * vec3(0.0, 4.5, 8.5);
    let view = Mat4::look_at_rh(eye, vec3(0.0, -0.3, 0.0), Vec3::Y);
    Mat4::perspective_rh(0.6, aspect, 0.1, 100.0) * view
}

/// The place and colour of each cube. The first is the floor.
pub fn cubes() -> [(Mat4, Vec3); 3] {
    let place = |size, turn, centre| {
        Mat4::from_scale_rotation_translation(size, Quat::from_rotation_y(turn), centre)
    };
    [
        (place(vec3(3.0, 0.1, 3.0), 0.0, vec3(0.0, -0.1, 0.0)), vec3(0.7, 0.7, 0.7)),
        (place(Vec3::splat(0.8), 0.0, vec3(-1.2, 0.8, 0.6)), vec3(1.0, 0.25, 0.08)),
        (place(Vec3::splat(0.5), 1.2, vec3(1.5, 0.5, 0.9)), vec3(0.1, 0.45, 1.0)),
    ]
}

/// The position, normal and texture coordinates at the four corners of each face.
pub fn corners() -> [(Vec3, Vec3, Vec2); 24] {
    from_fn(|corner| {
        let (axis, sign) = (corner / 8, if corner / 4 % 2 == 0 { 1.0 } else { -1.0 });
        let (normal, across) = (Vec3::AXES[axis] * sign, Vec3::AXES[(axis + 1) % 3]);
        let at = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)][corner % 4];
        (normal + across * at.x + normal.cross(across) * at.y, normal, at * 0.5 + 0.5)
    })
}

/// Two counter-clockwise triangles for each face.
pub fn indices() -> [u16; 36] {
    from_fn(|index| index as u16 / 6 * 4 + [0, 1, 2, 0, 2, 3][index % 6])
}

/// 256x256 texels of RGBA, top row first.
pub fn chequers() -> Vec<[u8; 4]> {
    let is_white = |x: u32, y: u32| (x / 64 + y / 64).is_multiple_of(2);
    let texel = |x, y| if is_white(x, y) { [255; 4] } else { [190, 190, 190, 255] };
    (0..256 * 256).map(|index| texel(index % 256, index / 256)).collect()
}
