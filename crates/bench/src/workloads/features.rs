//! Scenes that each lean on one feature.

use super::pieces::*;
use crate::scene::*;
use bytemuck::{Pod, Zeroable};

/// The uniforms of heavy.wgsl, for a mesh at a corner and a scale.
fn heavy_uniforms([x, y]: [u32; 2], scale: f32, seed: u32) -> [[f32; 4]; 13] {
    let bytes = |row: usize| noise(16 * seed + row as u32).to_le_bytes().map(f32::from);
    let mut rows = std::array::from_fn(|row| bytes(row).map(|byte| byte / 256.0));
    let [a, b, c, d] = bytes(0).map(|byte| byte % 8.0);
    rows[0] = [x as f32, y as f32, scale, 2.0 / SIDE as f32];
    // Its determinant is odd, so it loses nothing.
    rows[1..5].copy_from_slice(&[
        [a, b, c, 1.],
        [1., d, 3., 0.],
        [0., 1., 5., 0.],
        [0., 0., 1., 0.],
    ]);
    rows
}

fn heavy_pipeline(vertex: &'static str, fragment: &'static str) -> Pipeline {
    let plain = Pipeline::new(Shader::HEAVY, QUADS, &[], size_of::<[[f32; 4]; 13]>());
    Pipeline { vertex, fragment: Some(fragment), ..plain }
}

/// Draws of one mesh, which take the pipelines in turn.
fn heavy(count: u32, quads: &[[[f32; 4]; 4]], scale: f32, pipelines: Vec<Pipeline>) -> Scene {
    let (kinds, mut scene) =
        (pipelines.len(), Scene { pipelines, ..stage(Image::target(SIDE), 0) });
    let mesh = add_quads(&mut scene, quads, 0..quads.len() as u32);
    let Mesh { vertices, indices, count: index_count } = scene.meshes[mesh];
    with_frames(scene, |frame| {
        let calls = vec![Call::Vertices { slot: 0, buffer: vertices }, Call::Indices(indices)];
        let mut all = Calls { calls, ..Calls::default() };
        for i in 0..count {
            if i == 0 || kinds > 1 {
                all.calls.push(Call::Pipeline(i as usize % kinds));
            }
            let uniforms = heavy_uniforms(corner(2 * i + frame, SIDE - 60), scale, 2 * i + frame);
            all.draw(Call::Indexed(Part::new(0, index_count, 0)), &uniforms);
        }
        vec![Op::pass(0, all)]
    })
}

/// Meshes of 4,096 vertices, each of which runs 24 matrix products.
pub fn heavy_vertex(count: u32) -> Scene {
    let quads: Vec<_> = (0..1_024).map(|i| quad([i % 32, i / 32], 0)).collect();
    heavy(count, &quads, 1.0, vec![heavy_pipeline("busy_vertex", "plain_fragment")])
}

/// Quads of 4,096 pixels, each of which runs 48.
pub fn heavy_fragment(count: u32) -> Scene {
    heavy(count, &[quad([0, 0], 0)], 64.0, vec![heavy_pipeline("plain_vertex", "busy_fragment")])
}

/// One small draw with each pipeline. Every four share their shaders' constant.
pub fn pipelines(count: u32) -> Scene {
    let pipeline = |i: u32| Pipeline {
        shade: Some((i / 4).into()),
        mask: MASKS[i as usize % 4],
        ..heavy_pipeline("plain_vertex", "light_fragment")
    };
    heavy(count, &[quad([0, 0], 0)], 4.0, (0..count).map(pipeline).collect())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct UiVertex {
    point_and_uv: [f32; 4],
    color: u32,
}

/// Widgets of up to 8 glyphs, each under its own scissor, from buffers that each frame refills.
/// One in 8 shows a picture, and the others the font.
pub fn ui(count: u32) -> Scene {
    use Attribute::{Float2, Unorm8x4};
    let glyphs = |widget: u32| 1 + noise(widget) % 8;
    let total: u32 = (0..count).map(glyphs).sum();
    let mut scene = stage(Image::target(SIDE), 32);
    group_images(&mut scene);
    let pixel = 2.0 / SIDE as f32;
    let screen = scene.buffer(Role::Uniform, &[pixel, -pixel, -1.0, 1.0]);
    let screen = scene.group(1, &[Resource::Buffer(screen)]);
    let plain = Pipeline::new(Shader::UI, &[&[Float2, Float2, Unorm8x4]], &[1, screen], 0);
    let role = Role::Vertices { stride: stride(plain.streams[0]) };
    scene.pipeline(Pipeline { blend: Some(Blend::Premultiplied), ..plain });
    let vertices = scene.buffer(role, &vec![UiVertex::zeroed(); 4 * total as usize]);
    let indices = scene.buffer(Role::Indices { width: 4 }, &quad_indices(0..total));
    with_frames(scene, |frame| {
        let mut calls = vec![Call::Pipeline(0), Call::Bind(screen), Call::Indices(indices)];
        calls.push(Call::Vertices { slot: 0, buffer: vertices });
        let (mut corners, mut bound) = (Vec::new(), 0);
        for widget in 0..count {
            let (random, [x, y]) = (noise(!widget), corner(2 * widget + frame, SIDE - 32));
            let image = if random.is_multiple_of(8) { 2 + random as usize / 8 % 31 } else { 1 };
            if std::mem::replace(&mut bound, image) != image {
                calls.push(Call::Bind(image));
            }
            let part = Part::new(corners.len() as u32 / 4 * 6, 6 * glyphs(widget), 0);
            let scissor = [x + 1, y, 2 + (random >> 16) % 30, 3].map(|value| value as u16);
            calls.extend([Call::Scissor(scissor), Call::Indexed(part)]);
            let quads = (0..glyphs(widget)).flat_map(|glyph| quad([x + 4 * glyph, y], 14));
            corners.extend(quads.map(|[x, y, u, v]| UiVertex {
                point_and_uv: [x, y, u / SWATCH_SIDE as f32, v / SWATCH_SIDE as f32],
                color: random,
            }));
        }
        let drawn = Op::pass(0, Calls { calls, ..Calls::default() });
        vec![Op::write(vertices, &corners), Op::write(indices, &quad_indices(0..total)), drawn]
    })
}

/// Quads in one pair of buffers, found by base vertex: drawn directly, or so many to an indirect
/// call. Every call has new uniforms and another texture.
pub fn parts(count: u32, each_call: Option<u32>) -> Scene {
    let mut scene = stage(Image::target(SIDE), 64);
    scene.pipeline(mesh_pipeline());
    let quads: Vec<_> = (0..256).map(|shape| quad(corner(shape, 64), shape)).collect();
    let mesh = add_quads(&mut scene, &quads, 0..1);
    let Mesh { vertices, indices, .. } = scene.meshes[mesh];
    let parts: Vec<_> = (0..count).map(|i| Part::new(0, 6, noise(i) % 256 * 4)).collect();
    let indirect = each_call.map(|count| (scene.buffer(Role::Arguments, &parts), count));
    with_frames(scene, |frame| {
        let buffers = [Call::Vertices { slot: 0, buffer: vertices }, Call::Indices(indices)];
        let mut all = Calls { calls: vec![Call::Pipeline(0)], ..Calls::default() };
        all.calls.extend(buffers);
        for (number, i) in (0..count).step_by(each_call.unwrap_or(1) as usize).enumerate() {
            let call = indirect.map_or(Call::Indexed(parts[i as usize]), |(buffer, count)| {
                Call::Indirect { buffer, offset: i * Part::BYTES, count }
            });
            all.calls.push(Call::Bind(1 + number % 64));
            all.draw(call, &mesh_uniforms(corner(2 * i + frame, SIDE - 64), i));
        }
        vec![Op::pass(0, all)]
    })
}

/// Dispatches that each write 16 quads of one buffer, which is then drawn.
pub fn compute(count: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 1);
    group_images(&mut scene);
    scene.pipeline(mesh_pipeline());
    let vertices = scene.buffer(Role::Emitted, &vec![[0f32; 4]; 64 * count as usize]);
    let indices = scene.buffer(Role::Indices { width: 4 }, &quad_indices(0..16 * count));
    scene.mesh(vertices, indices);
    let group = scene.group(0, &[Resource::Buffer(vertices)]);
    with_frames(scene, |frame| {
        let row = |i: u32| {
            let [x, y] = corner(2 * i + frame, SIDE - 48);
            [x, y, 64 * i, 0].map(|value| value as f32)
        };
        vec![Op::Compute { group, uniforms: (0..count).map(row).collect() }, show_meshes(1)]
    })
}

/// The draws of `meshes` into two views, which are then summed.
pub fn multiview(count: u32) -> Scene {
    let mut scene = mesh_stage(Image::target(SIDE));
    group_images(&mut scene);
    let target = scene.image(Image { layers: 2, ..Image::target(SIDE) });
    let eyes = scene.group(0, &[Resource::Image(1), Resource::Nearest, Resource::Image(target)]);
    let plain = Pipeline::new(Shader::VIEWS, QUADS, &[1], size_of::<[Matrix; 2]>());
    scene.pipelines = MASKS.map(|mask| Pipeline { mask, target, ..plain.clone() }).into();
    let plain = Pipeline::new(Shader::VIEWS, &[], &[eyes], 0);
    let sum = scene.pipeline(Pipeline { vertex: "cover", fragment: Some("sum"), ..plain });
    with_frames(scene, |frame| {
        let (all, uniform_bytes) =
            (mesh_draws(0..count, frame, Call::Mesh), size_of::<[Matrix; 2]>());
        let packed = all.uniforms().flat_map(|bytes| &bytes[..uniform_bytes]).copied().collect();
        let calls = vec![Call::Pipeline(sum), Call::Bind(eyes), Call::Triangles(1)];
        vec![
            Op::pass(target, Calls { uniform_bytes, packed, ..all }),
            Op::pass(0, Calls { calls, ..Calls::default() }),
        ]
    })
}

/// The draws of `meshes`, each in a query. Those outside the scissor are not seen.
pub fn occlusion(count: u32) -> Scene {
    with_frames(mesh_stage(Image::target(SIDE)), |frame| {
        let mut all = mesh_draws(0..count, frame, Call::Queried);
        all.calls.insert(0, Call::Scissor([0, 0, SIDE as u16, SIDE as u16 / 2]));
        vec![Op::pass(0, all)]
    })
}

/// Tiles of 4 by 4 texels go from one texture to scattered places in another, which is drawn.
pub fn texel_copies(count: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 0);
    let [from, to] = [1, 2].map(|seed| scene.image(texture(SIDE, seed)));
    let across = SIDE / 4;
    with_frames(scene, |frame| {
        let copy = |i: u32| {
            let place = scattered(i, across * across);
            let to = (to, [place % across * 4, place / across * 4]);
            Op::CopyTexels { from: (from, corner(2 * i + frame, SIDE)), to, side: 4 }
        };
        (0..count).map(copy).chain([fill(0, to, SpriteUniforms::cover(SIDE, SIDE))]).collect()
    })
}

/// Quads of 64 bytes go from one buffer to scattered places in another, which is drawn.
pub fn buffer_copies(count: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 1);
    scene.pipeline(mesh_pipeline());
    let quads: Vec<_> = (0..2 * count).map(|seed| quad(corner(seed, SIDE), seed)).collect();
    let [to, from] = [(); 2].map(|()| add_quads(&mut scene, &quads, 0..count));
    let [to, from] = [to, from].map(|mesh| scene.meshes[mesh].vertices);
    with_frames(scene, |frame| {
        let copy = |i: u32| Op::CopyBytes {
            from: (from, 64 * (2 * i + frame)),
            to: (to, 64 * scattered(i, count)),
            bytes: 64,
        };
        (0..count).map(copy).chain([show_meshes(1)]).collect()
    })
}

/// Four threads make textures of 64 by 64 texels, and the frame draws with each.
pub fn loaders(count: u32) -> Scene {
    let mut scene = stage(Image::target(SIDE), 0);
    scene.images.extend((0..count).map(|seed| texture(64, seed)));
    let each = count as usize / 4;
    with_frames(scene, |frame| {
        let shown = (0..count).map(|i| sprite(1 + i as usize, 2 * i + frame, SIDE, 64));
        let ranges = (0..4).map(|thread| 1 + thread * each..1 + (thread + 1) * each);
        vec![Op::Load(ranges.collect()), Op::pass(0, Draws::Sprites(shown.collect()))]
    })
}
