//! A perspective camera.

use glam::{Mat3, Mat4, Vec3, vec3};
use upright::{CubeFace, FrontFace, RenderTarget};

/// A view of a right-handed world whose +Y is up. Its matrices suit every backend and origin.
#[derive(Clone, Copy)]
pub struct Camera {
    /// World space to view space.
    pub view: Mat4,
    /// View space to clip space.
    pub projection: Mat4,
}

impl Camera {
    /// The distance of the near plane.
    pub const NEAR: f32 = 0.2;
    /// The distance of the far plane.
    pub const FAR: f32 = 400.0;

    /// Looks from `eye` at `focus`, with a lens that suits the target's shape.
    pub fn look(target: &RenderTarget, eye: Vec3, focus: Vec3) -> Self {
        let aspect = target.width() as f32 / target.height() as f32;
        // A narrow picture sees more above and below, so that its subject still fits across.
        let half_height = 0.34 * (1.3 / aspect).max(1.0);
        let projection = lens(2.0 * half_height.atan(), aspect);
        Self { view: Mat4::look_at_rh(eye, focus, Vec3::Y), projection }
    }

    /// Looks at `focus` from a circle around it, `angle` radians from +Z and `rise` above it.
    pub fn orbit(target: &RenderTarget, focus: Vec3, radius: f32, rise: f32, angle: f32) -> Self {
        Self::look(target, focus + vec3(angle.sin() * radius, rise, angle.cos() * radius), focus)
    }

    /// Draws one face of a cube texture.
    pub fn cube_face(face: CubeFace, eye: Vec3) -> Self {
        let view = Mat4::from_cols_array_2d(&face.view_matrix(eye.into()));
        Self { view, projection: lens(90f32.to_radians(), 1.0) }
    }

    /// Sees what this camera sees in a mirror through `point`.
    pub fn reflected(self, point: Vec3, normal: Vec3) -> Self {
        let [x, y, z] = Vec3::AXES.map(|axis| axis.reflect(normal));
        let shift = Mat4::from_translation(2.0 * point.dot(normal) * normal);
        Self { view: self.view * shift * Mat4::from_mat3(Mat3::from_cols(x, y, z)), ..self }
    }

    /// Where it stands.
    pub fn eye(&self) -> Vec3 {
        self.view.inverse().w_axis.truncate()
    }

    /// World space to clip space.
    pub fn view_projection(&self) -> Mat4 {
        self.projection * self.view
    }

    /// How it sees a counter-clockwise triangle wind. Mirrors and cube faces reverse that.
    pub fn front_face(&self) -> FrontFace {
        if self.view.determinant() < 0.0 { FrontFace::Cw } else { FrontFace::Ccw }
    }
}

fn lens(vertical_angle: f32, aspect: f32) -> Mat4 {
    Mat4::perspective_rh(vertical_angle, aspect, Camera::NEAR, Camera::FAR)
}
