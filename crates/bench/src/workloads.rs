//! What is timed. Every picture is exact: no pixel centre lies on an edge or between texels.

use crate::scene::*;
use std::ops::Range;

pub struct Workload {
    pub name: &'static str,
    pub sizes: &'static [u32],
    /// The libraries that run it beside upright.
    pub peers: &'static [&'static str],
    pub build: fn(u32) -> Scene,
}

/// Timed from before the device is opened, so it comes first.
pub const STARTUP: &str = "startup";
/// The same draws, made in two ways.
pub const DIRECT: &str = "direct";
pub const INDIRECT: &str = "indirect";

/// The sizes of the workloads that should cost at every size what they cost at 0.
const CROWDS: &[u32] = &[0, 10_000, 100_000];

const ALL: &[&str] = &["wgpu", "blade", "raw"];
const LIBRARIES: &[&str] = &["wgpu", "blade"];
const WGPU: &[&str] = &["wgpu"];

const fn workload(
    name: &'static str,
    sizes: &'static [u32],
    peers: &'static [&'static str],
    build: fn(u32) -> Scene,
) -> Workload {
    Workload { name, sizes, peers, build }
}

pub const WORKLOADS: &[Workload] = &[
    workload(STARTUP, &[1], ALL, draws),
    workload("empty", &[0], ALL, |_| Scene::default()),
    workload("draws", &[100, 10_000, 100_000], ALL, draws),
    workload("passes", &[10, 200, 2_000], ALL, |n| chain_as(Idiom::Closures, n)),
    workload("pass-objects", &[10, 200, 2_000], ALL, |n| chain_as(Idiom::Objects, n)),
    workload("locals", &[10, 200, 2_000], WGPU, |n| chain_as(Idiom::Locals, n)),
    workload("meshes", &[100, 10_000, 50_000], LIBRARIES, meshes),
    workload("static", &[100, 10_000, 50_000], WGPU, recorded),
    workload("lists", &[100, 10_000], WGPU, rerecorded),
    workload("layers", &[2, 8, 64], LIBRARIES, layers),
    workload("churn", &[1, 16, 128], WGPU, |n| {
        remade(n, |image, side| Op::Replace { image, side })
    }),
    workload("resize", &[1, 16, 128], WGPU, |n| {
        remade(n, |image, side| Op::Resize { image, side })
    }),
    workload("buffer-writes", &[16, 512, 8_192], WGPU, |n| vertex_writes(16, n / 16, 1)),
    workload("buffer-kib", &[64, 1_024, 16_384], WGPU, |kib| vertex_writes(1, 1, kib * 16)),
    workload("texture-writes", &[16, 256, 4_096], WGPU, |n| texel_writes(SIDE, n, 4)),
    workload("texture-side", &[64, 512, 2_048], WGPU, |side| texel_writes(side, 1, side)),
    workload("readback", &[64, 512, 2_048], LIBRARIES, readback),
    workload("mipmaps", &[64, 512, 2_048], WGPU, mipmaps),
    workload("copies", &[1, 16, 256], LIBRARIES, copies),
    workload("resolves", &[2, 16, 256], LIBRARIES, |n| {
        chain(n, Image { samples: 4, ..Image::target(64) })
    }),
    workload("tiny-passes", &[100, 10_000], &["raw"], |n| chain(n, Image::target(16))),
    workload("planning", &[100, 10_000], &[], planning),
    workload(DIRECT, &[4_000], &[], draws),
    workload(INDIRECT, &[4_000], &[], |n| Scene { idiom: Idiom::Indirect, ..draws(n) }),
    workload("resting-lists", CROWDS, &[], |n| resting(&[Kind::Lists], n)),
    workload("resting-pipelines", CROWDS, &[], |n| resting(&[Kind::Pipelines], n)),
    workload("resting-bindings", CROWDS, &[], |n| resting(&[Kind::Bindings], n)),
    workload("resting-targets", CROWDS, &[], |n| resting(&[Kind::Targets], n)),
    workload("resting-buffers", CROWDS, &[], |n| resting(&[Kind::Buffers], n)),
    workload("resting-all", &[0, 10_000], &[], draw_among_all),
    workload("making-buffers", CROWDS, &[], |n| making(&[Kind::Buffers], n)),
    workload("making-textures", CROWDS, &[], |n| making(&[Kind::Textures], n)),
    workload("making-bindings", CROWDS, &[], |n| making(&[Kind::Bindings], n)),
    workload("making-pipelines", CROWDS, &[], |n| making(&[Kind::Pipelines], n)),
];

const SIDE: u32 = 256;

fn texels(side: u32, seed: u32) -> Vec<u8> {
    (0..side * side).flat_map(|i| noise(noise(seed).wrapping_add(i)).to_le_bytes()).collect()
}

fn texture(side: u32, seed: u32) -> Image {
    Image { pixels: Some(texels(side, seed)), ..Image::target(side) }
}

/// The output, as image 0, and then so many small textures.
fn stage(output: Image, swatches: u32) -> Scene {
    let mut images = vec![output];
    images.extend((0..swatches).map(|seed| texture(SWATCH_SIDE, seed)));
    Scene { images, output: Some(0), ..Scene::default() }
}

fn with_frames(scene: Scene, frame: impl Fn(u32) -> Vec<Op>) -> Scene {
    Scene { frames: [frame(0), frame(1)], ..scene }
}

fn pass(target: usize, draws: Draws) -> Op {
    Op::Pass(Pass { target, start: Start::Transparent, continued: false, draws })
}

/// A pass that fills a target from an image.
fn fill(target: usize, image: usize, uniforms: SpriteUniforms) -> Op {
    pass(target, Draws::Sprites(vec![Sprite { image, uniforms }]))
}

fn tinted(uniforms: SpriteUniforms, seed: u32) -> SpriteUniforms {
    SpriteUniforms { add: noise(seed).to_le_bytes().map(f32::from), ..uniforms }
}

fn corner(seed: u32, side: u32) -> [u32; 2] {
    [noise(seed) % (side - 4), (noise(seed) >> 16) % (side - 4)]
}

/// A small triangle somewhere on a target.
fn sprite(image: usize, seed: u32, target_side: u32, source_side: u32) -> Sprite {
    let place = SpriteUniforms::triangle(corner(seed, target_side), 3.5, target_side, source_side);
    Sprite { image, uniforms: tinted(place, !seed) }
}

/// Small triangles, each with another of up to 256 textures.
fn sprites(count: u32, frame: u32, side: u32) -> Vec<Sprite> {
    (0..count).map(|i| sprite(1 + i as usize % 256, 2 * i + frame, side, SWATCH_SIDE)).collect()
}

fn draws(count: u32) -> Scene {
    with_frames(stage(Image::target(SIDE), count.min(256)), |frame| {
        vec![pass(0, Draws::Sprites(sprites(count, frame, SIDE)))]
    })
}

fn recorded(count: u32) -> Scene {
    let scene = stage(Image::target(SIDE), count.min(256));
    with_frames(Scene { recorded: sprites(count, 0, SIDE), ..scene }, |frame| {
        let start = [Start::Transparent, Start::White][frame as usize];
        vec![Op::Pass(Pass { target: 0, start, continued: false, draws: Draws::Recorded })]
    })
}

/// A list that is recorded, run once and dropped.
fn rerecorded(count: u32) -> Scene {
    let mut scene = recorded(count);
    scene.frames.iter_mut().for_each(|ops| ops.insert(0, Op::Record));
    scene
}

/// Passes that take turns on two targets, each clearing its own and sampling the other.
fn chain(count: u32, target: Image) -> Scene {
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

fn chain_as(idiom: Idiom, count: u32) -> Scene {
    Scene { idiom, ..chain(count, Image::target(SIDE)) }
}

fn planning(count: u32) -> Scene {
    let mut scene = Scene { output: None, ..chain(count, Image::target(SIDE)) };
    scene.frames.iter_mut().for_each(|ops| ops.push(Op::Plan));
    scene
}

fn resting(kinds: &'static [Kind], count: u32) -> Scene {
    Scene { crowd: Some(Crowd { kinds, count, grows: false }), ..Scene::default() }
}

/// An empty frame does not reach the backend, and this one does.
fn draw_among_all(count: u32) -> Scene {
    use Kind::*;
    let kinds = &[Lists, Pipelines, Bindings, Targets, Buffers];
    Scene { crowd: Some(Crowd { kinds, count, grows: false }), ..draws(1) }
}

fn making(kinds: &'static [Kind], count: u32) -> Scene {
    Scene { crowd: Some(Crowd { kinds, count, grows: true }), ..Scene::default() }
}

/// A rectangle of up to 4 by 4 pixels.
fn quad([x, y]: [u32; 2], shape: u32) -> [[f32; 4]; 4] {
    let (width, height) = (1 + shape % 4, 1 + shape / 4 % 4);
    [[0, 0], [width, 0], [0, height], [width, height]]
        .map(|[u, v]| [x + u, y + v, u, v].map(|value| value as f32))
}

fn quad_indices(quads: Range<u32>) -> Vec<u32> {
    quads.flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect()
}

fn mesh_uniforms([x, y]: [u32; 2], seed: u32) -> MeshUniforms {
    let affine = |[sx, sy]: [f32; 2], [x, y]: [f32; 2]| {
        [[sx, 0., 0., 0.], [0., sy, 0., 0.], [0., 0., 1., 0.], [x, y, 0., 1.]]
    };
    let (pixel, texel) = (2.0 / SIDE as f32, 1.0 / SWATCH_SIDE as f32);
    let mut channel_order = affine([1.0; 2], [0.0; 2]);
    channel_order.rotate_left(noise(seed) as usize % 4);
    MeshUniforms([
        affine([1.0; 2], [x as f32, y as f32]),
        affine([pixel, -pixel], [-1.0, 1.0]),
        affine([texel; 2], [0.0; 2]),
        channel_order,
    ])
}

fn mesh_stage(output: Image) -> Scene {
    let mesh = |shape| Mesh { vertices: quad([0, 0], shape).into(), indices: quad_indices(0..1) };
    Scene { meshes: (0..64).map(mesh).collect(), ..stage(output, 64) }
}

/// Each draw has another mesh, every 4th another texture and every 16th another pipeline.
fn mesh_draws(range: Range<u32>, frame: u32) -> Draws {
    let first = range.start;
    let draw = |i: u32| MeshDraw {
        pipeline: (i.is_multiple_of(16) || i == first)
            .then_some(i as usize / 16 % PIPELINE_MASKS.len()),
        image: (i.is_multiple_of(4) || i == first).then_some(1 + i as usize / 4 % 64),
        mesh: i as usize % 64,
        uniforms: mesh_uniforms(corner(2 * i + frame, SIDE), i),
    };
    Draws::Meshes(range.map(draw).collect())
}

fn meshes(count: u32) -> Scene {
    with_frames(mesh_stage(Image::target(SIDE)), |frame| vec![pass(0, mesh_draws(0..count, frame))])
}

/// Separate passes of four meshes each, on one multisampled target.
fn layers(count: u32) -> Scene {
    with_frames(mesh_stage(Image { samples: 4, ..Image::target(SIDE) }), |frame| {
        let layer = |i: u32| Pass {
            target: 0,
            start: if i == 0 { Start::Transparent } else { Start::Keep },
            continued: i + 1 < count,
            draws: mesh_draws(4 * i..4 * i + 4, frame),
        };
        (0..count).map(layer).map(Op::Pass).collect()
    })
}

/// Targets that get a new size every frame, are filled, and are shown on the output.
fn remade(count: u32, remake: fn(usize, u32) -> Op) -> Scene {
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
        ops.push(pass(0, Draws::Sprites(shown)));
        ops
    })
}

/// The `i`th of a power of two of places, in scattered order.
fn scattered(i: u32, count: u32) -> u32 {
    i * 7_919 % count
}

/// Scattered writes of 64-byte quads to vertex buffers, whose last 1,024 quads are then drawn.
fn vertex_writes(buffers: u32, writes_each: u32, quads_a_write: u32) -> Scene {
    let quads = writes_each * quads_a_write;
    let mesh = |_| Mesh {
        vertices: vec![[0.0; 4]; 4 * quads as usize],
        indices: quad_indices(quads.saturating_sub(1_024)..quads),
    };
    let scene = Scene { meshes: (0..buffers).map(mesh).collect(), ..stage(Image::target(SIDE), 1) };
    with_frames(scene, |frame| {
        let write = |i: u32| {
            let seeds = (i * quads_a_write..(i + 1) * quads_a_write).map(|n| 2 * n + frame);
            let quads: Vec<_> = seeds.map(|seed| quad(corner(seed, SIDE), seed)).collect();
            Op::WriteVertices {
                mesh: (i % buffers) as usize,
                offset: scattered(i / buffers, writes_each) * quads_a_write * 64,
                bytes: bytemuck::cast_slice(&quads).to_vec(),
            }
        };
        let draw = |mesh: u32| MeshDraw {
            pipeline: (mesh == 0).then_some(0),
            image: (mesh == 0).then_some(1),
            mesh: mesh as usize,
            uniforms: mesh_uniforms([0, 0], mesh),
        };
        let shown = pass(0, Draws::Meshes((0..buffers).map(draw).collect()));
        (0..buffers * writes_each).map(write).chain([shown]).collect()
    })
}

/// Scattered writes of tiles to one texture, which is then drawn.
fn texel_writes(side: u32, count: u32, tile: u32) -> Scene {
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

fn readback(side: u32) -> Scene {
    with_frames(stage(Image::target(side), 4), |frame| {
        vec![pass(0, Draws::Sprites(sprites(4, frame, side))), Op::Read(0)]
    })
}

/// Fills a target, builds its chain and shows level 3. Multiples of 64 average exactly that far.
fn mipmaps(side: u32) -> Scene {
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
fn copies(count: u32) -> Scene {
    let mut scene = stage(Image::target(64), 4);
    let first = scene.images.len();
    scene.images.extend((0..count).map(|_| Image::target(64)));
    let last = scene.images.len() - 1;
    with_frames(scene, |frame| {
        let copy = |from| Op::Copy { from, to: if from == last { 0 } else { from + 1 } };
        let drawn = pass(first, Draws::Sprites(sprites(4, frame, 64)));
        [drawn].into_iter().chain((first..=last).map(copy)).collect()
    })
}
