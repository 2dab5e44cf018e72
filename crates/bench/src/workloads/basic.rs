//! Scenes that each repeat one basic operation.

use super::pieces::*;
use crate::scene::*;

pub fn draws(count: u32) -> Scene {
    with_frames(stage(Image::target(SIDE), count.min(256)), |frame| {
        vec![Op::pass(0, Draws::Sprites(sprites(count, frame, SIDE)))]
    })
}

pub fn recorded(count: u32) -> Scene {
    let scene = stage(Image::target(SIDE), count.min(256));
    with_frames(Scene { recorded: sprites(count, 0, SIDE), ..scene }, |frame| {
        let start = [Start::Transparent, Start::White][frame as usize];
        vec![Op::Pass(Pass { target: 0, start, continued: false, draws: Draws::Recorded })]
    })
}

/// A list that is recorded, run once and dropped.
pub fn rerecorded(count: u32) -> Scene {
    let mut scene = recorded(count);
    scene.frames.iter_mut().for_each(|ops| ops.insert(0, Op::Record));
    scene
}

/// Passes that take turns on two targets, each clearing its own and sampling the other.
pub fn chain(count: u32, target: Image) -> Scene {
    let side = target.side;
    let images = vec![target.clone(), target, texture(side, 0)];
    with_frames(Scene { images, output: Some(0), ..Scene::default() }, |frame| {
        let step = |i: u32| {
            let target = (count - 1 - i) as usize % 2;
            let source = if i == 0 { 2 } else { 1 - target };
            fill(target, source, tinted(SpriteUniforms::cover(side, side), 2 * i + frame))
        };
        (0..count).map(step).collect()
    })
}

pub fn chain_as(idiom: Idiom, count: u32) -> Scene {
    Scene { idiom, ..chain(count, Image::target(SIDE)) }
}

pub fn planning(count: u32) -> Scene {
    let mut scene = Scene { output: None, ..chain(count, Image::target(SIDE)) };
    scene.frames.iter_mut().for_each(|ops| ops.push(Op::Plan));
    scene
}

pub fn resting(kinds: &'static [Kind], count: u32) -> Scene {
    Scene { crowd: Some(Crowd { kinds, count, grows: false }), ..Scene::default() }
}

/// An empty frame does not reach the backend, and this one does.
pub fn draw_among_all(count: u32) -> Scene {
    use Kind::*;
    let kinds = &[Lists, Pipelines, Bindings, Targets, Buffers];
    Scene { crowd: Some(Crowd { kinds, count, grows: false }), ..draws(1) }
}

pub fn making(kinds: &'static [Kind], count: u32) -> Scene {
    Scene { crowd: Some(Crowd { kinds, count, grows: true }), ..Scene::default() }
}

pub fn meshes(count: u32) -> Scene {
    with_frames(mesh_stage(Image::target(SIDE)), |frame| {
        vec![Op::pass(0, mesh_draws(0..count, frame, Call::Mesh))]
    })
}

/// Separate passes of four meshes each, on one multisampled target.
pub fn layers(count: u32) -> Scene {
    with_frames(mesh_stage(Image { samples: 4, ..Image::target(SIDE) }), |frame| {
        let layer = |i: u32| Pass {
            target: 0,
            start: if i == 0 { Start::Transparent } else { Start::Keep },
            continued: i + 1 < count,
            draws: mesh_draws(4 * i..4 * i + 4, frame, Call::Mesh).into(),
        };
        (0..count).map(layer).map(Op::Pass).collect()
    })
}

/// Targets that get a new size every frame, are filled, and are shown on the output.
pub fn remade(count: u32, remake: fn(usize, u32) -> Op) -> Scene {
    let mut scene = stage(Image::target(SIDE), 1);
    scene.images.extend((0..count).map(|_| Image::target(16)));
    with_frames(scene, |frame| {
        let (mut ops, mut fills, mut shown) = (Vec::new(), Vec::new(), Vec::new());
        for i in 0..count {
            let (image, seed) = (2 + i as usize, 2 * i + frame);
            let side = 32 + seed % 64;
            ops.push(remake(image, side));
            fills.push(fill(image, 1, tinted(SpriteUniforms::cover(side, SWATCH_SIDE), seed)));
            shown.push(sprite(image, seed, SIDE, side));
        }
        ops.extend(fills);
        ops.push(Op::pass(0, Draws::Sprites(shown)));
        ops
    })
}

/// Scattered writes of 64-byte quads to vertex buffers, whose last 1,024 quads are then drawn.
pub fn vertex_writes(buffers: u32, writes_each: u32, quads_a_write: u32) -> Scene {
    let (quads, mut scene) = (writes_each * quads_a_write, stage(Image::target(SIDE), 1));
    scene.pipeline(mesh_pipeline());
    for _ in 0..buffers {
        let empty = vec![[[0.0; 4]; 4]; quads as usize];
        add_quads(&mut scene, &empty, quads.saturating_sub(1_024)..quads);
    }
    with_frames(scene, |frame| {
        let write = |i: u32| {
            let seeds = (i * quads_a_write..(i + 1) * quads_a_write).map(|n| 2 * n + frame);
            let quads: Vec<_> = seeds.map(|seed| quad(corner(seed, SIDE), seed)).collect();
            Op::WriteBuffer {
                buffer: 2 * (i % buffers) as usize,
                offset: scattered(i / buffers, writes_each) * quads_a_write * 64,
                bytes: bytemuck::cast_slice(&quads).to_vec(),
            }
        };
        (0..buffers * writes_each).map(write).chain([show_meshes(buffers)]).collect()
    })
}

/// Scattered writes of tiles to one texture, which is then drawn.
pub fn texel_writes(side: u32, count: u32, tile: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 0);
    scene.images.push(texture(side, u32::MAX));
    let across = side / tile;
    with_frames(scene, |frame| {
        let write = |i: u32| {
            let place = scattered(i, across * across);
            let corner = [place % across * tile, place / across * tile];
            Op::WriteTexels { image: 1, corner, side: tile, bytes: texels(tile, 2 * i + frame) }
        };
        (0..count).map(write).chain([fill(0, 1, SpriteUniforms::cover(SIDE, side))]).collect()
    })
}

pub fn readback(side: u32) -> Scene {
    with_frames(stage(Image::target(side), 4), |frame| {
        vec![Op::pass(0, Draws::Sprites(sprites(4, frame, side))), Op::Read(0)]
    })
}

/// Fills a target, builds its chain and shows level 3. Multiples of 64 average exactly that far.
pub fn mipmaps(side: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 0);
    let pixels = texels(64, 0).into_iter().map(|byte| byte & 0xc0).collect();
    scene.images.push(Image { pixels: Some(pixels), ..Image::target(64) });
    scene.images.push(Image { mipmaps: true, ..Image::target(side) });
    with_frames(scene, |frame| {
        let add = [64.0 * frame as f32; 4];
        vec![
            fill(2, 1, SpriteUniforms { add, ..SpriteUniforms::cover(side, 64) }),
            fill(
                0,
                2,
                SpriteUniforms { level: [3.0; 4], ..SpriteUniforms::cover(SIDE, side >> 3) },
            ),
        ]
    })
}

/// Draws once, then hands the picture along a row of targets.
pub fn copies(count: u32) -> Scene {
    let mut scene = stage(Image::target(64), 4);
    let first = scene.images.len();
    scene.images.extend((0..count).map(|_| Image::target(64)));
    let last = scene.images.len() - 1;
    with_frames(scene, |frame| {
        let copy = |from| Op::Copy { from, to: if from == last { 0 } else { from + 1 } };
        let drawn = Op::pass(first, Draws::Sprites(sprites(4, frame, 64)));
        [drawn].into_iter().chain((first..=last).map(copy)).collect()
    })
}
