//! A frame with a depth prepass, in which meshes are parts of a few shared buffers.
//!
//! Four lights draw into one shadow atlas, in the scene's order. The prepass goes from near to
//! far, the main view by pipeline and material, and blended props from far to near. Effects follow.

use super::pieces::{Matrix, stage};
use super::world::*;
use crate::scene::Attribute::{Float2, Float3, Unorm8x4};
use crate::scene::*;
use bytemuck::{Zeroable, bytes_of, cast_slice};

/// Each vertex shader and its layout. Positions are a stream of their own, for the depth passes.
const LAYOUTS: [(&str, Streams); 2] = [
    ("rigid", &[&[Float3], &[Float3, Float2]]),
    ("painted", &[&[Float3], &[Float3, Float2, Unorm8x4]]),
];
const SURFACES: &[(Surface, usize)] =
    &[(Surface::Lit, 75), (Surface::TwoSided, 10), (Surface::Unlit, 5), (Surface::Glowing, 10)];
/// A page of the shared buffers takes no further mesh once it has so many vertices.
const PAGE_VERTICES: u32 = 65_536;

/// The clip matrix, three rows of the model matrix, and the tint.
type Uniforms = [[f32; 4]; 8];

#[derive(Clone, Copy)]
struct Page {
    vertices: [usize; 2],
    indices: usize,
}

#[derive(Clone, Copy)]
struct Piece {
    layout: usize,
    page: Page,
    part: Part,
}

fn add_pieces(scene: &mut Scene, count: u32) -> Vec<Piece> {
    let (mut dice, mut open) = (Dice(1 << 29), [None::<Page>; 2]);
    let piece = |_| {
        let layout = usize::from(dice.percent(30));
        let held =
            |scene: &Scene, buffer: usize, each| scene.buffers[buffer].bytes.len() as u32 / each;
        let roomy = open[layout].filter(|page| held(scene, page.vertices[0], 12) < PAGE_VERTICES);
        let page = *open[layout].insert(roomy.unwrap_or_else(|| Page {
            vertices: [0, 1].map(|slot| {
                scene.buffer::<u8>(Role::Vertices { stride: stride(LAYOUTS[layout].1[slot]) }, &[])
            }),
            indices: scene.buffer::<u8>(Role::Indices { width: 4 }, &[]),
        }));
        let Model { vertices, indices } = Model::new(&mut dice);
        let (first, base) = (held(scene, page.indices, 4), held(scene, page.vertices[0], 12));
        scene.buffers[page.indices].bytes.extend(cast_slice::<_, u8>(&indices));
        for Vertex { point, normal, uv, extra } in &vertices {
            let rest = [bytes_of(normal), bytes_of(uv), &bytes_of(extra)[..4 * layout]];
            scene.buffers[page.vertices[0]].bytes.extend(bytes_of(point));
            scene.buffers[page.vertices[1]].bytes.extend(rest.into_iter().flatten());
        }
        Piece { layout, page, part: Part::new(first, indices.len() as u32, base) }
    };
    (0..count).map(piece).collect()
}

struct Arena {
    scene: Scene,
    pieces: Vec<Piece>,
    atlas: usize,
    prepass: usize,
    main: usize,
    /// The lights' buffer and group.
    lights: (usize, usize),
    /// A group like every material's.
    example: usize,
}

impl Arena {
    fn depth(&mut self, encoder: &mut Encoder, camera: Camera, prop: &Prop) {
        let Piece { page, part, .. } = self.pieces[prop.model];
        encoder.pipeline(self.scene.pipeline(Pipeline {
            fragment: None,
            target: self.prepass,
            culls: prop.material.surface != Surface::TwoSided,
            depth: DepthTest::Write,
            ..Pipeline::new(Shader::DEPTH, &[&[Float3]], &[], size_of::<Matrix>())
        }));
        encoder.buffers(&page.vertices[..1], page.indices);
        encoder.calls.draw(Call::Indexed(part), &product(camera.clip(), prop.matrix()));
    }

    fn shade(&mut self, encoder: &mut Encoder, camera: Camera, prop: &Prop) {
        let (Piece { layout, page, part }, surface) =
            (self.pieces[prop.model], prop.material.surface);
        let ((vertex, streams), glows) = (LAYOUTS[layout], surface == Surface::Glowing);
        let groups = [self.lights.1, self.example];
        encoder.pipeline(self.scene.pipeline(Pipeline {
            vertex,
            fragment: Some(if surface < Surface::Unlit { "lit" } else { "unlit" }),
            target: self.main,
            culls: surface != Surface::TwoSided,
            depth: if glows { DepthTest::Less } else { DepthTest::Equal },
            blend: glows.then_some(Blend::Add),
            ..Pipeline::new(Shader::ARENA, streams, &groups, size_of::<Uniforms>())
        }));
        encoder.bind(&self.scene, self.lights.1);
        encoder.bind(&self.scene, prop.material.group);
        encoder.buffers(&page.vertices, page.indices);
        let model = prop.matrix();
        let ([a, b, c, d], row) = (product(camera.clip(), model), |at| model.map(|it| it[at]));
        let uniforms: Uniforms = [a, b, c, d, row(0), row(1), row(2), prop.tint];
        encoder.calls.draw(Call::Indexed(part), &uniforms);
    }

    fn frame(&mut self, frame: u32, mut props: Vec<Prop>) -> Vec<Op> {
        let [mut shadows, mut prepass, mut main] = <[Encoder; 3]>::default();
        let lookups = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|tile: [u32; 2]| {
            let light = Camera::shadow(tile.map(|at| 16 + 224 * at + 2 * frame), 2 * SHADOW_SIDE);
            let rect = [tile[0], tile[1], 1, 1].map(|tiles| (tiles * SHADOW_SIDE) as u16);
            shadows.calls.calls.extend([Call::Viewport(rect), Call::Scissor(rect)]);
            for prop in props.iter().filter(|prop| prop.casts && light.sees(prop)) {
                self.depth(&mut shadows, light, prop);
            }
            light.lookup(tile.map(|at| at as f32 / 2.0), 0.5)
        });
        let camera = Camera::main(frame);
        props.sort_by_key(|prop| (prop.material.surface == Surface::TwoSided, prop.depth));
        for prop in props.iter().filter(|prop| prop.material.surface != Surface::Glowing) {
            self.depth(&mut prepass, camera, prop);
        }
        props.sort_by_key(|&Prop { material, model, depth, .. }| match material.surface {
            Surface::Glowing => (material.surface, 0, !depth as usize, 0),
            _ => (material.surface, self.pieces[model].layout, material.group, model),
        });
        props.iter().for_each(|prop| self.shade(&mut main, camera, prop));
        vec![
            Op::write(self.lights.0, &lookups),
            Op::pass(self.atlas, shadows.calls),
            Op::pass(self.prepass, prepass.calls),
            Op::pass(self.main, main.calls),
        ]
    }
}

/// So many props, of a third as many meshes.
pub fn arena(count: u32) -> Scene {
    let mut scene = stage(Image::target(VIEW_SIDE), 0);
    let [atlas, prepass] = [2 * SHADOW_SIDE, VIEW_SIDE]
        .map(|side| scene.image(Image { depth: Depth::Only, ..Image::target(side) }));
    let main = scene.image(Image { depth: Depth::Of(prepass), ..Image::target(VIEW_SIDE) });
    let buffer = scene.buffer(Role::Uniform, &[Matrix::zeroed(); 4]);
    let group =
        scene.group(0, &[Resource::Buffer(buffer), Resource::Image(atlas), Resource::Comparison]);
    let (effects, materials) =
        (Effects::new(&mut scene, main), materials(&mut scene, 400, SURFACES));
    let (pieces, example) = (add_pieces(&mut scene, count / 3), materials[0].group);
    let mut arena = Arena { scene, pieces, atlas, prepass, main, lights: (buffer, group), example };
    let frames = [0, 1].map(|frame| {
        let ops = arena.frame(frame, props(count, count / 3, &materials, frame));
        ops.into_iter().chain(effects.passes()).collect()
    });
    Scene { frames, ..arena.scene }
}
