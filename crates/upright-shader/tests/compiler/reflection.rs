//! The interface that pipelines are checked against.

use crate::tools::entry;
use upright_core::shader::{BindingKind, Block, COMBINED_SAMPLER, EntryPoint, Slot};
use upright_core::{Format, Scalar, TextureKind};

fn slot(group: u32, binding: u32) -> Slot {
    Slot { group, binding }
}

fn kind(entry: &EntryPoint, at: Slot) -> Option<BindingKind> {
    entry.bindings.iter().find(|binding| binding.slot == at).map(|binding| binding.kind)
}

fn offsets(block: &Option<Block>) -> (Vec<u32>, u32) {
    let block = block.as_ref().unwrap();
    (block.members.iter().map(|member| member.offset).collect(), block.size)
}

#[test]
fn blocks_follow_the_rules_of_their_language() {
    let wgsl = entry("layouts.wgsl", "buffers");
    assert_eq!(offsets(&wgsl.bindings[0].block), (vec![0, 24], 32));
    assert_eq!(offsets(&wgsl.bindings[1].block), (vec![0, 20, 64, 192], 256));
    assert_eq!(wgsl.bindings[3].kind, BindingKind::Uniform { size: 4 });
    let glsl = entry("mesh.vert", "main");
    assert_eq!(offsets(&glsl.bindings[0].block), (vec![0, 48, 64, 80, 84, 96, 144, 176], 240));
    assert_eq!(offsets(&glsl.uniforms), (vec![16, 24, 40], 56));
}

#[test]
fn a_combined_sampler_is_a_texture_and_a_sampler() {
    let entry = entry("combined.frag", "main");
    let ids = BindingKind::Texture {
        kind: TextureKind::D2,
        scalar: Scalar::Uint,
        depth: false,
        multisampled: false,
    };
    assert_eq!(kind(&entry, slot(2, 0)), Some(ids));
    assert_eq!(
        kind(&entry, slot(2, COMBINED_SAMPLER)),
        Some(BindingKind::Sampler { comparison: false })
    );
    assert_eq!(
        kind(&entry, slot(1, 2 + COMBINED_SAMPLER)),
        Some(BindingKind::Sampler { comparison: true })
    );
    assert_eq!(kind(&entry, slot(2, 3)), None, "it is unused");
    assert_eq!(entry.sampled_pairs.len(), 10);
    for (texture, sampler) in entry.sampled_pairs {
        assert_eq!(sampler, slot(texture.group, texture.binding + COMBINED_SAMPLER));
    }
}

#[test]
fn gl_gets_a_uniform_per_texture_and_sampler() {
    let pairs = |file, name| {
        let textures = entry(file, name).glsl.unwrap().textures;
        let mut pairs = Vec::from_iter(
            textures.iter().map(|t| (t.texture.binding, t.sampler.map(|s| s.binding))),
        );
        pairs.sort();
        pairs
    };
    assert_eq!(pairs("textures.wgsl", "two_samplers"), [(0, Some(1)), (0, Some(2))]);
    assert_eq!(
        pairs("textures.wgsl", "depth_every_way"),
        [(0, Some(2)), (0, Some(3)), (1, None), (1, Some(3)), (2, Some(2)), (2, Some(3))]
    );
    assert_eq!(pairs("separate.frag", "main"), [(0, Some(1)), (0, Some(2)), (3, None)]);
}

#[test]
fn only_what_es_300_lacks_needs_310() {
    for (file, name, version) in [
        ("textures.wgsl", "depth_every_way", 300),
        ("textures.wgsl", "gathers", 300),
        ("operations.wgsl", "bits", 300),
        ("layouts.wgsl", "buffers", 300),
        ("combined.frag", "main", 300),
        ("textures.wgsl", "gathers_a_cube", 300),
        ("textures.wgsl", "per_sample", 310),
        ("layouts.wgsl", "storage_in_a_draw", 310),
    ] {
        assert_eq!(entry(file, name).glsl.unwrap().version, version, "{name}");
    }
    assert!(entry("textures.wgsl", "per_sample").spirv.unwrap().per_sample);
    assert!(!entry("textures.wgsl", "integers").spirv.unwrap().per_sample);
}

#[test]
fn per_draw_uniforms_are_read_in_place_and_spill_when_large() {
    let source = "struct U { m: mat4x4f, tint: vec4f, id: u32 } var<immediate> u: U;
        @fragment fn f() -> @location(0) vec4f { let all = u; return all.tint; }";
    let small =
        upright_shader::compile("a.wgsl", source.as_bytes()).unwrap().entry_points.remove(0);
    let glsl = small.glsl.unwrap().source;
    let uses: Vec<_> = glsl.split("upright_uniforms_fs").skip(1).map(|rest| &rest[..3]).collect();
    assert_eq!(uses, ["[6]", "[4]"]);
    for (rows, spills) in [(2, false), (3, true)] {
        let source = format!(
            "struct U {{ rows: array<vec4f, {rows}> }} var<immediate> u: U;
            @fragment fn f() -> @location(0) vec4f {{ return u.rows[1]; }}"
        );
        let mut module = upright_shader::compile("a.wgsl", source.as_bytes()).unwrap();
        assert_eq!(module.entry_points.remove(0).spirv.unwrap().spilled.is_some(), spills);
    }
    assert!(entry("layouts.wgsl", "large_uniforms").spirv.unwrap().spilled.is_some());
}

#[test]
fn storage_is_writable_only_where_it_is_written() {
    let entry = entry("compute.wgsl", "main");
    assert_eq!(kind(&entry, slot(0, 0)), Some(BindingKind::Storage { size: 8, writable: true }));
    assert_eq!(kind(&entry, slot(0, 1)), Some(BindingKind::Storage { size: 16, writable: false }));
    let input = BindingKind::StorageTexture {
        kind: TextureKind::D3,
        format: Format::Rgba16Uint,
        writable: false,
    };
    assert_eq!(kind(&entry, slot(3, 63)), Some(input));
    assert_eq!((entry.workgroup_size, entry.workgroup_bytes), ([8, 2, 1], 64 + 32 + 16 + 16));
}

#[test]
fn matrices_and_blocks_take_a_location_per_vector() {
    let shape = |varyings: &[upright_core::shader::Varying]| {
        Vec::from_iter(
            varyings.iter().map(|varying| (varying.location, varying.components, varying.flat)),
        )
    };
    let mesh = entry("mesh.vert", "main");
    assert_eq!(
        shape(&mesh.inputs),
        (0..).zip([3, 4, 4, 4, 4, 1]).map(|(at, n)| (at, n, false)).collect::<Vec<_>>()
    );
    assert_eq!(
        shape(&mesh.outputs),
        (0..).zip([3, 3, 3, 1, 2, 3]).map(|(at, n)| (at, n, at == 3)).collect::<Vec<_>>()
    );
    assert_eq!(shape(&entry("separate.frag", "main").outputs), [(0, 4, false), (1, 4, false)]);
}

#[test]
fn loops_over_the_per_draw_uniforms_are_reflected() {
    let loops = |body: &str| {
        let source = format!(
            "var<immediate> gain: f32; fn level() -> f32 {{ return gain; }}
            @fragment fn f(@location(0) n: f32) -> @location(0) f32 {{ var sum = 0.0; {body} return sum; }}"
        );
        upright_shader::compile("a.wgsl", source.as_bytes()).unwrap().entry_points[0]
            .reads_uniforms_in_loop
    };
    assert!(loops("while sum < n { sum += gain; }"));
    assert!(loops("while sum < n { if n > 1 { sum += level(); } }"));
    assert!(!loops("let step = level(); while sum < n { sum += step; } sum *= gain;"));
}
