//! Reads a binary glTF file, and stands its scene on the floor.

mod file;
mod image;
mod material;
mod shape;

use crate::world::{Object, World};
use file::File;
use glam::{Mat4, Quat, Vec3, vec3};
use material::Materials;
use shape::Shape;
use std::collections::{HashMap, hash_map::Entry};
use std::path::Path;
use upright::{Device, Mesh};
use upright_examples::Result;

/// The length that a model's diagonal is scaled to.
const SIZE: f32 = 5.0;

pub fn load(device: &Device, path: &Path) -> Result<World> {
    let world = File::read(path).and_then(|file| arrange(device, &file));
    world.map_err(|why| format!("cannot read {}: {why}", path.display()).into())
}

fn arrange(device: &Device, file: &File) -> Result<World> {
    let transforms = transforms(&file.document)?;
    let (mut materials, mut shapes) = (Materials::new(device, file)?, HashMap::new());
    let (mut objects, mut whole) = (Vec::new(), Bounds::EMPTY);
    for node in file.document.nodes() {
        let (Some(mesh), Some(place)) = (node.mesh(), transforms[node.index()]) else { continue };
        // Joints place a skinned mesh, and its own node does not.
        let model = if node.skin().is_some() { Mat4::IDENTITY } else { place };
        for primitive in mesh.primitives() {
            let key = (mesh.index(), primitive.index(), node.skin().map(|skin| skin.index()));
            let known = match shapes.entry(key) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(unknown) => {
                    let shape = Shape::read(file, &primitive, &node, &transforms)
                        .and_then(|shape| shape.map(|shape| upload(device, shape)).transpose());
                    unknown.insert(shape.map_err(|why| format!("mesh {}: {why}", mesh.index()))?)
                }
            };
            let Some((mesh, points)) = known else { continue };
            let bounds = points.iter().map(|&point| model.transform_point3(point));
            let bounds = bounds.fold(Bounds::EMPTY, Bounds::with);
            whole = whole.with(bounds.low).with(bounds.high);
            let (material, centre) = (materials.get(&primitive.material())?, bounds.centre());
            objects.push(Object { mesh: mesh.clone(), material, model, centre });
        }
    }
    if objects.is_empty() {
        return Err("its scene has no triangles".into());
    }
    frame(objects, whole)
}

fn upload(device: &Device, shape: Shape) -> Result<(Mesh, Vec<Vec3>)> {
    let points = shape.vertices.iter().map(|vertex| vertex.position.into()).collect();
    Ok((Mesh::new(device, &shape.vertices, &shape.indices)?, points))
}

/// Each node's place in the world, if it is in the scene.
fn transforms(document: &gltf::Document) -> Result<Vec<Option<Mat4>>> {
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let scene = scene.ok_or("it has no scene")?;
    let mut transforms = vec![None; document.nodes().len()];
    let mut pending: Vec<_> = scene.nodes().map(|node| (node, Mat4::IDENTITY)).collect();
    while let Some((node, parent)) = pending.pop() {
        let place = parent * Mat4::from_cols_array_2d(&node.transform().matrix());
        if transforms[node.index()].replace(place).is_some() {
            return Err(format!("node {} is in its scene more than once", node.index()).into());
        }
        pending.extend(node.children().map(|child| (child, place)));
    }
    Ok(transforms)
}

/// Scales and moves the objects to one size and place, and aims the camera at them.
fn frame(mut objects: Vec<Object>, bounds: Bounds) -> Result<World> {
    let scale = SIZE / bounds.low.distance(bounds.high);
    if !scale.is_normal() {
        return Err("its size is zero or beyond measure".into());
    }
    let size = (bounds.high - bounds.low) * scale;
    // A little off the floor, which would otherwise fight with a flat underside.
    let centre = Vec3::Y * (size.y / 2.0 + 0.01);
    // A model that is deeper than it is wide shows more of its side.
    let turn = Quat::from_rotation_y(-1.1 * (1.0 - size.x / size.z).max(0.0));
    let fit = Mat4::from_scale_rotation_translation(Vec3::splat(scale), turn, centre)
        * Mat4::from_translation(-bounds.centre());
    for object in &mut objects {
        (object.model, object.centre) = (fit * object.model, fit.transform_point3(object.centre));
    }
    let reach = size.x.hypot(size.z) / 2.0;
    let distance = (size.y * 2.0 + reach * 0.9).max(reach * 2.7);
    // A low, wide model is seen more from above.
    let flatness = (1.0 - size.y / size.x.min(size.z)).max(0.0);
    Ok(World {
        objects,
        lamps: Default::default(),
        sun: vec3(-0.55, 0.5, 0.67).normalize(),
        sunlight: vec3(2.3, 2.0, 1.65),
        bounds: (centre, SIZE * 0.52),
        focus: Vec3::Y * size.y * 0.36,
        orbit: (distance, distance * (0.1 + 0.4 * flatness)),
    })
}

#[derive(Clone, Copy)]
struct Bounds {
    low: Vec3,
    high: Vec3,
}

impl Bounds {
    const EMPTY: Self = Self { low: Vec3::INFINITY, high: Vec3::NEG_INFINITY };

    fn with(self, point: Vec3) -> Self {
        Self { low: self.low.min(point), high: self.high.max(point) }
    }

    fn centre(self) -> Vec3 {
        self.low.midpoint(self.high)
    }
}
