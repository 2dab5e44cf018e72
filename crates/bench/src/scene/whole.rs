//! A scene, which owns its resources and frames. They name each other by index.

use super::ops::{Op, Sprite};
use super::resources::{Buffer, Group, Image, Mesh, Pipeline, Resource, Role};
use bytemuck::{Pod, cast_slice};

/// Resources, and two frames that take turns, so that no frame repeats the one before it.
#[derive(Default)]
pub struct Scene {
    pub images: Vec<Image>,
    pub buffers: Vec<Buffer>,
    pub meshes: Vec<Mesh>,
    /// In a scene with sprites, each image has the group of its own index.
    pub groups: Vec<Group>,
    /// Sprites are drawn with the first.
    pub pipelines: Vec<Pipeline>,
    /// What [`Draws::Recorded`](super::Draws::Recorded) draws.
    pub recorded: Vec<Sprite>,
    pub frames: [Vec<Op>; 2],
    /// The target whose pixels are compared.
    pub output: Option<usize>,
    pub idiom: Idiom,
    pub crowd: Option<Crowd>,
}

/// Resources that stay alive and that no timed frame uses. Only upright is given them.
pub struct Crowd {
    pub kinds: &'static [Kind],
    /// Of each kind, in whole thousands.
    pub count: u32,
    /// Whether a random half is dropped, and making 1,000 more is timed in place of a frame.
    pub grows: bool,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Lists,
    Pipelines,
    Bindings,
    Targets,
    Buffers,
    Textures,
}

/// How upright is given the passes. The peers have one way each.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Idiom {
    #[default]
    Closures,
    /// As objects in a frame graph.
    Objects,
    /// As closures, each but the last on a frame-local target that the next one samples.
    Locals,
    /// As closures, whose sprites take their texture from `draw.set`.
    Set,
}

fn add<T>(all: &mut Vec<T>, item: T) -> usize {
    all.push(item);
    all.len() - 1
}

impl Scene {
    pub fn image(&mut self, image: Image) -> usize {
        add(&mut self.images, image)
    }

    pub fn buffer<T: Pod>(&mut self, role: Role, data: &[T]) -> usize {
        add(&mut self.buffers, Buffer { role, bytes: cast_slice(data).to_vec() })
    }

    /// Makes a mesh of all that two buffers hold.
    pub fn mesh(&mut self, vertices: usize, indices: usize) -> usize {
        let Buffer { role: Role::Indices { width }, bytes } = &self.buffers[indices] else {
            unreachable!("they are not indices")
        };
        add(&mut self.meshes, Mesh { vertices, indices, count: bytes.len() as u32 / width })
    }

    pub fn group(&mut self, number: u32, resources: &[Resource]) -> usize {
        add(&mut self.groups, Group { number, resources: resources.into() })
    }

    /// Finds a pipeline, or adds it.
    pub fn pipeline(&mut self, pipeline: Pipeline) -> usize {
        let known = self.pipelines.iter().position(|known| *known == pipeline);
        known.unwrap_or_else(|| add(&mut self.pipelines, pipeline))
    }

    pub fn computes(&self) -> bool {
        self.frames[0].iter().any(|op| matches!(op, Op::Compute { .. }))
    }

    /// The most bytes that a draw's uniforms have, or a dispatch's.
    pub fn most_uniform_bytes(&self) -> u32 {
        self.pipelines.iter().map(|pipeline| pipeline.uniform_bytes).max().unwrap_or(0)
    }

    /// The larger of some count of the two frames.
    pub fn most(&self, count: impl Fn(&[Op]) -> usize) -> usize {
        count(&self.frames[0]).max(count(&self.frames[1]))
    }
}

/// A well mixed function of a number.
pub fn noise(seed: u32) -> u32 {
    let mixed = (seed ^ 0x9e37_79b9).wrapping_mul(0x85eb_ca6b);
    let mixed = (mixed ^ mixed >> 15).wrapping_mul(0xc2b2_ae35);
    mixed ^ mixed >> 13
}
