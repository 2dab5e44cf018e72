//! A primitive as a list of triangles, in its resting pose.

use super::file::File;
use crate::world::Vertex;
use glam::{Mat4, Vec3};
use gltf::{Node, Primitive, Semantic, Skin, mesh::Mode};
use upright_examples::Result;

pub struct Shape {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
}

impl Shape {
    /// `None` for a primitive with no triangles, such as points and lines.
    pub fn read(
        file: &File,
        primitive: &Primitive,
        node: &Node,
        transforms: &[Option<Mat4>],
    ) -> Result<Option<Self>> {
        let Some(positions) = primitive.get(&Semantic::Positions) else { return Ok(None) };
        let positions = file.numbers(&positions, [0.0; 3])?;
        let attribute = |semantic: Semantic, blank: [f32; 4]| -> Result<_> {
            let values = match primitive.get(&semantic) {
                Some(accessor) => file.numbers(&accessor, blank)?,
                None => vec![blank; positions.len()],
            };
            if values.len() != positions.len() {
                return Err(
                    format!("{} and POSITION differ in length", semantic.to_string()).into()
                );
            }
            Ok(values)
        };
        let [normals, first, second] =
            [Semantic::Normals, Semantic::TexCoords(0), Semantic::TexCoords(1)]
                .map(|semantic| attribute(semantic, [0.0; 4]));
        let (normals, first, second) = (normals?, first?, second?);
        let colors = attribute(Semantic::Colors(0), [1.0; 4])?;
        // A normal of zero asks the shader for the triangle's own.
        let vertex = |at: usize| Vertex {
            position: positions[at],
            normal: [normals[at][0], normals[at][1], normals[at][2]],
            uvs: [first[at][0], first[at][1], second[at][0], second[at][1]],
            color: colors[at],
        };
        let mut vertices: Vec<_> = (0..positions.len()).map(vertex).collect();
        if let Some(skin) = node.skin() {
            let joints = attribute(Semantic::Joints(0), [0.0; 4])?;
            let weights = attribute(Semantic::Weights(0), [1.0, 0.0, 0.0, 0.0])?;
            pose(&mut vertices, &joints, &weights, &bones(file, &skin, transforms)?)?;
        }

        let indices = match primitive.indices() {
            Some(accessor) => file.indices(&accessor)?,
            None => (0..vertices.len() as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= vertices.len()) {
            return Err(format!("it uses vertex {index} of {}", vertices.len()).into());
        }
        let indices = triangles(primitive.mode(), indices);
        Ok((!indices.is_empty()).then_some(Self { vertices, indices }))
    }
}

fn triangles(mode: Mode, mut indices: Vec<u32>) -> Vec<u32> {
    match mode {
        Mode::Triangles => {
            indices.truncate(indices.len() / 3 * 3);
            indices
        }
        Mode::TriangleStrip => indices
            .windows(3)
            .enumerate()
            .flat_map(|(at, next)| [next[0], next[1 + at % 2], next[2 - at % 2]])
            .collect(),
        Mode::TriangleFan => {
            indices.windows(3).flat_map(|next| [indices[0], next[1], next[2]]).collect()
        }
        Mode::Points | Mode::Lines | Mode::LineLoop | Mode::LineStrip => Vec::new(),
    }
}

/// For each joint, the mesh's space to the world's.
fn bones(file: &File, skin: &Skin, transforms: &[Option<Mat4>]) -> Result<Vec<Mat4>> {
    let blank = Mat4::IDENTITY.to_cols_array();
    let binds = skin.inverse_bind_matrices().map(|accessor| file.numbers(&accessor, blank));
    let binds = binds.transpose()?.into_iter().flatten().chain(std::iter::repeat(blank));
    let places = skin.joints().map(|joint| transforms[joint.index()].unwrap_or_default());
    Ok(places.zip(binds).map(|(place, bind)| place * Mat4::from_cols_array(&bind)).collect())
}

fn pose(
    vertices: &mut [Vertex],
    joints: &[[f32; 4]],
    weights: &[[f32; 4]],
    bones: &[Mat4],
) -> Result {
    for (vertex, (joints, weights)) in vertices.iter_mut().zip(joints.iter().zip(weights)) {
        let (mut blend, total) = (Mat4::ZERO, weights.iter().sum::<f32>());
        for (&joint, &weight) in joints.iter().zip(weights).filter(|(_, weight)| **weight > 0.0) {
            let bone = bones
                .get(joint as usize)
                .ok_or_else(|| format!("its skin has no joint {joint}"))?;
            blend += *bone * (weight / total);
        }
        vertex.position = blend.transform_point3(vertex.position.into()).into();
        vertex.normal =
            blend.transform_vector3(Vec3::from(vertex.normal)).normalize_or_zero().into();
    }
    Ok(())
}
