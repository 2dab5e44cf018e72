//! Rewrites a scene as someone would who batches by hand, for the peers that are the floor.
//!
//! Meshes move into shared buffers, and a pass's uniforms into one storage array that shaders read
//! by instance index. Sprites become one instanced draw, with their textures as layers of one.
//! All of that is packed ahead of time, so a frame only copies it. Order is kept.

use crate::scene::*;
use crate::wgsl::uniforms_group;
use bytemuck::{bytes_of, cast_slice};
use std::mem::take;

/// How a run of meshes with no change of state between them is drawn.
#[derive(Clone, Copy, PartialEq)]
pub enum Runs {
    MultiDraw,
    /// With a call each, where indirect draws have no first instance.
    Direct,
}

pub fn batched(mut scene: Scene, runs: Runs) -> Scene {
    let pooled = pool_meshes(&mut scene);
    let frames = take(&mut scene.frames).map(|ops| {
        let mut writes = Vec::new();
        let rewrite = |op| match op {
            Op::Pass(pass) => {
                let mut batcher = Batcher { scene: &mut scene, writes: &mut writes, runs };
                let draws = match pass.draws {
                    Draws::Sprites(sprites) => batcher.sprites(&sprites).into(),
                    Draws::Calls(all) if all.uniforms().len() > 1 => {
                        batcher.meshes(&all, &pooled).into()
                    }
                    other => other,
                };
                Op::Pass(Pass { draws, ..pass })
            }
            other => other,
        };
        let ops: Vec<_> = ops.into_iter().map(rewrite).collect();
        writes.into_iter().chain(ops).collect()
    });
    Scene { frames, ..scene }
}

/// Where each mesh lies in the shared buffers of its kind: vertices, indices and the part.
fn pool_meshes(scene: &mut Scene) -> Vec<(usize, usize, Part)> {
    let (meshes, mut pools) = (take(&mut scene.meshes), Vec::new());
    let mut append = |scene: &mut Scene, buffer: usize| {
        let (role, bytes) = (scene.buffers[buffer].role, scene.buffers[buffer].bytes.clone());
        let (Role::Vertices { stride: each } | Role::Indices { width: each }) = role else {
            unreachable!("a mesh has vertices and indices")
        };
        let known = pools.iter().copied().find(|&pool: &usize| scene.buffers[pool].role == role);
        let pool = known.unwrap_or_else(|| scene.buffer::<u8>(role, &[]));
        pools.extend(known.is_none().then_some(pool));
        let first = scene.buffers[pool].bytes.len() as u32 / each;
        scene.buffers[pool].bytes.extend(bytes);
        (pool, first)
    };
    let pool = |mesh: Mesh| {
        let (vertices, base_vertex) = append(scene, mesh.vertices);
        let (indices, first) = append(scene, mesh.indices);
        (vertices, indices, Part::new(first, mesh.count, base_vertex))
    };
    meshes.into_iter().map(pool).collect()
}

struct Batcher<'a> {
    scene: &'a mut Scene,
    writes: &'a mut Vec<Op>,
    runs: Runs,
}

impl Batcher<'_> {
    /// A buffer that the frame fills.
    fn streamed(&mut self, role: Role, bytes: &[u8]) -> usize {
        let buffer = self.scene.buffer(role, &vec![0u8; bytes.len()]);
        self.writes.push(Op::write(buffer, bytes));
        buffer
    }

    fn array(&mut self, shader: Shader, packed: &[u8]) -> usize {
        let buffer = self.streamed(Role::Storage, packed);
        self.scene.group(uniforms_group(shader.wgsl), &[Resource::Buffer(buffer)])
    }

    /// Makes a pipeline read from an array like this one.
    fn convert(&mut self, pipeline: usize, array: usize) {
        let pipeline = &mut self.scene.pipelines[pipeline];
        if !std::mem::replace(&mut pipeline.batched, true) {
            pipeline.uniform_bytes = 0;
            pipeline.groups.push(array);
        }
    }

    /// Their textures are the images from 1 on, and all of one size.
    fn sprites(&mut self, sprites: &[Sprite]) -> Calls {
        let swatches = &self.scene.images[1..=sprites.iter().map(|it| it.image).max().unwrap_or(1)];
        let pixels = Some(swatches.iter().flat_map(|it| it.pixels.clone()).flatten().collect());
        let layers = Image { layers: swatches.len() as u32, pixels, ..swatches[0].clone() };
        let layers = self.scene.image(layers);
        let layers = self.scene.group(0, &[Resource::Image(layers), Resource::Nearest]);
        let layered =
            |it: &Sprite| SpriteUniforms { level: [it.image as f32 - 1.0; 4], ..it.uniforms };
        let packed: Vec<_> = sprites.iter().map(layered).collect();
        let array = self.array(Shader::SPRITE, cast_slice(&packed));
        self.convert(0, array);
        self.scene.pipelines[0].groups[0] = layers;
        let draw = Call::Triangles(sprites.len() as u32);
        let calls = vec![Call::Pipeline(0), Call::Bind(layers), Call::Bind(array), draw];
        Calls { calls, ..Calls::default() }
    }

    fn meshes(&mut self, all: &Calls, pooled: &[(usize, usize, Part)]) -> Calls {
        let (mut calls, mut array, mut instances) = (Vec::new(), None, 0..);
        // The shared buffers that are set, and where the last mesh lies in them.
        let (mut bound, mut mesh) = (None, Part::new(0, 0, 0));
        for &call in &all.calls {
            let mut part = match call {
                Call::Mesh(index) => {
                    let (buffer, indices, part) = pooled[index];
                    if bound.replace((buffer, indices)) != Some((buffer, indices)) {
                        calls.extend([Call::Vertices { slot: 0, buffer }, Call::Indices(indices)]);
                    }
                    mesh = part;
                    part
                }
                Call::Indexed(part) if bound.is_none() => part,
                Call::Indexed(_) => mesh,
                Call::Pipeline(pipeline) => {
                    let shader = self.scene.pipelines[pipeline].shader;
                    let array = *array.get_or_insert_with(|| self.array(shader, &all.packed));
                    self.convert(pipeline, array);
                    calls.extend([call, Call::Bind(array)]);
                    continue;
                }
                _ => {
                    calls.push(call);
                    continue;
                }
            };
            part.instance = instances.next().unwrap_or_default();
            calls.push(Call::Indexed(part));
        }
        if self.runs == Runs::MultiDraw {
            calls = self.multi_draws(&calls);
        }
        Calls { calls, ..Calls::default() }
    }

    fn multi_draws(&mut self, calls: &[Call]) -> Vec<Call> {
        fn arguments(call: &Call) -> &[u8] {
            if let Call::Indexed(part) = call { bytes_of(part) } else { &[] }
        }
        let all: Vec<_> = calls.iter().flat_map(arguments).copied().collect();
        let (buffer, mut end) = (self.streamed(Role::Arguments, &all), 0);
        let join = |run: &[Call]| {
            let (offset, count) = (end, run.len() as u32);
            end += count * arguments(&run[0]).len() as u32;
            if count > 1 { Call::Indirect { buffer, offset, count } } else { run[0] }
        };
        let both_draw = |a: &Call, b: &Call| matches!((a, b), (Call::Indexed(_), Call::Indexed(_)));
        calls.chunk_by(both_draw).map(join).collect()
    }
}
