//! What the scenes are made of.

use crate::scene::*;
use std::ops::Range;

/// By columns.
pub type Matrix = [[f32; 4]; 4];

/// The side of the textures that sprites and meshes wear.
pub const SWATCH_SIDE: u32 = 4;
/// The channels that each mesh pipeline writes.
pub const MASKS: [u8; 4] = [0b1111, 0b0111, 0b1011, 0b1101];
/// x, y, u and v, in pixels.
pub const QUADS: Streams = &[&[Attribute::Float2; 2]];
pub const SIDE: u32 = 256;

pub fn texels(side: u32, seed: u32) -> Vec<u8> {
    (0..side * side).flat_map(|i| noise(noise(seed).wrapping_add(i)).to_le_bytes()).collect()
}

pub fn texture(side: u32, seed: u32) -> Image {
    Image { pixels: Some(texels(side, seed)), ..Image::target(side) }
}

/// The output, as image 0, and then so many small textures.
pub fn stage(output: Image, swatches: u32) -> Scene {
    let mut images = vec![output];
    images.extend((0..swatches).map(|seed| texture(SWATCH_SIDE, seed)));
    Scene { images, output: Some(0), ..Scene::default() }
}

/// Completes a scene. Each image gets a group, unless the scene has groups, and sprites get their
/// pipeline, unless it has others.
pub fn with_frames(mut scene: Scene, frame: impl Fn(u32) -> Vec<Op>) -> Scene {
    group_images(&mut scene);
    if scene.pipelines.is_empty() {
        scene.pipeline(Pipeline::new(Shader::SPRITE, &[], &[0], SpriteUniforms::BYTES));
    }
    Scene { frames: [frame(0), frame(1)], ..scene }
}

/// Gives each image the group of its own index, unless the scene has groups.
pub fn group_images(scene: &mut Scene) {
    if scene.groups.is_empty() {
        for image in 0..scene.images.len() {
            scene.group(0, &[Resource::Image(image), Resource::Nearest]);
        }
    }
}

/// A pass that fills a target from an image.
pub fn fill(target: usize, image: usize, uniforms: SpriteUniforms) -> Op {
    Op::pass(target, Draws::Sprites(vec![Sprite { image, uniforms }]))
}

pub fn tinted(uniforms: SpriteUniforms, seed: u32) -> SpriteUniforms {
    SpriteUniforms { add: noise(seed).to_le_bytes().map(f32::from), ..uniforms }
}

pub fn corner(seed: u32, side: u32) -> [u32; 2] {
    [noise(seed) % (side - 4), (noise(seed) >> 16) % (side - 4)]
}

/// A small triangle somewhere on a target.
pub fn sprite(image: usize, seed: u32, target_side: u32, source_side: u32) -> Sprite {
    let place = SpriteUniforms::triangle(corner(seed, target_side), 3.5, target_side, source_side);
    Sprite { image, uniforms: tinted(place, !seed) }
}

/// Small triangles, each with another of up to 256 textures.
pub fn sprites(count: u32, frame: u32, side: u32) -> Vec<Sprite> {
    (0..count).map(|i| sprite(1 + i as usize % 256, 2 * i + frame, side, SWATCH_SIDE)).collect()
}

/// A rectangle of up to 4 by 4 pixels.
pub fn quad([x, y]: [u32; 2], shape: u32) -> [[f32; 4]; 4] {
    let (width, height) = (1 + shape % 4, 1 + shape / 4 % 4);
    [[0, 0], [width, 0], [0, height], [width, height]]
        .map(|[u, v]| [x + u, y + v, u, v].map(|value| value as f32))
}

pub fn quad_indices(quads: Range<u32>) -> Vec<u32> {
    quads.flat_map(|quad| [0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner)).collect()
}

/// The model, camera, uv and colour matrices of mesh.wgsl.
pub fn mesh_uniforms([x, y]: [u32; 2], seed: u32) -> [Matrix; 4] {
    let affine = |[sx, sy]: [f32; 2], [x, y]: [f32; 2]| {
        [[sx, 0., 0., 0.], [0., sy, 0., 0.], [0., 0., 1., 0.], [x, y, 0., 1.]]
    };
    let (pixel, texel) = (2.0 / SIDE as f32, 1.0 / SWATCH_SIDE as f32);
    let mut channel_order = affine([1.0; 2], [0.0; 2]);
    channel_order.rotate_left(noise(seed) as usize % 4);
    [
        affine([1.0; 2], [x as f32, y as f32]),
        affine([pixel, -pixel], [-1.0, 1.0]),
        affine([texel; 2], [0.0; 2]),
        channel_order,
    ]
}

/// Adds a mesh that draws some of these quads. Its vertex buffer is made first.
pub fn add_quads(scene: &mut Scene, quads: &[[[f32; 4]; 4]], drawn: Range<u32>) -> usize {
    let vertices = scene.buffer(Role::Vertices { stride: stride(QUADS[0]) }, quads);
    let indices = scene.buffer(Role::Indices { width: 4 }, &quad_indices(drawn));
    scene.mesh(vertices, indices)
}

pub fn mesh_pipeline() -> Pipeline {
    Pipeline::new(Shader::MESH, QUADS, &[1], size_of::<[Matrix; 4]>())
}

/// 64 textures, 64 meshes and a pipeline for each mask.
pub fn mesh_stage(output: Image) -> Scene {
    let mut scene = stage(output, 64);
    (0..64).for_each(|shape| _ = add_quads(&mut scene, &[quad([0, 0], shape)], 0..1));
    scene.pipelines = MASKS.map(|mask| Pipeline { mask, ..mesh_pipeline() }).into();
    scene
}

/// Each draw has another mesh, every 4th another texture and every 16th another pipeline.
pub fn mesh_draws(range: Range<u32>, frame: u32, draw: impl Fn(usize) -> Call) -> Calls {
    let (first, mut all) = (range.start, Calls::default());
    for i in range {
        if i.is_multiple_of(16) || i == first {
            all.calls.push(Call::Pipeline(i as usize / 16 % MASKS.len()));
        }
        if i.is_multiple_of(4) || i == first {
            all.calls.push(Call::Bind(1 + i as usize / 4 % 64));
        }
        all.draw(draw(i as usize % 64), &mesh_uniforms(corner(2 * i + frame, SIDE), i));
    }
    all
}

/// A pass that draws the first so many meshes where they are.
pub fn show_meshes(count: u32) -> Op {
    let mut all = Calls { calls: vec![Call::Pipeline(0), Call::Bind(1)], ..Calls::default() };
    (0..count).for_each(|mesh| all.draw(Call::Mesh(mesh as usize), &mesh_uniforms([0, 0], mesh)));
    Op::pass(0, all)
}

/// The `i`th of a power of two of places, in scattered order.
pub fn scattered(i: u32, count: u32) -> u32 {
    i * 7_919 % count
}
