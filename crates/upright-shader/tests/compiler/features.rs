//! What a shader records of its needs, and how its overrides are set without a compiler.

use crate::tools::{self, entry, sample};
use upright_core::shader::{DrawValue, Module, OverrideType, specialize};
use upright_core::{Capability, ErrorKind};
use upright_shader::{compile, compile_file};

#[test]
fn each_feature_names_its_capabilities() {
    use Capability::*;
    let expected: [(&str, &[Capability]); 19] = [
        ("linear_out", &[]),
        ("linear_in", &[]),
        ("first_vertex", &[]),
        ("clips", &[ClipDistances]),
        ("draws", &[DrawParameters]),
        ("two_sources", &[DualSourceBlending]),
        ("primitives", &[PrimitiveIndex]),
        ("masks", &[SampleShading]),
        ("writes", &[StorageInDraws, FragmentStorageWrites, TextureAtomics]),
        ("needlessly_early", &[]),
        ("formats", &[Compute]),
        ("cube_arrays", &[CubeArrays]),
        ("cube_array_level", &[CubeArrays, CubeArrayShadowLod]),
        ("other_kinds", &[]),
        ("short_arrays", &[]),
        ("long_arrays", &[TextureArrays]),
        ("halves", &[Compute, Float16]),
        ("half_varyings", &[Float16]),
        ("nested", &[]),
    ];
    let entries = compile_file(sample("features.wgsl")).unwrap().entry_points;
    assert_eq!(Vec::from_iter(entries.iter().map(|it| (&*it.name, &it.needs[..]))), expected);
    for entry in entries {
        let is_vulkan_only = entry.needs.iter().any(|need| matches!(need, TextureArrays | Float16));
        assert_eq!(entry.glsl.is_none(), is_vulkan_only, "{}", entry.name);
        assert!(!entry.needs.is_empty() || entry.glsl.unwrap().version == 300, "{}", entry.name);
    }
}

#[test]
fn only_what_is_read_is_asked_of_the_backend() {
    use DrawValue::*;
    let module = compile_file(sample("features.wgsl")).unwrap();
    let entry = |name| module.entry_points.iter().find(|entry| entry.name == name).unwrap();
    assert_eq!(entry("linear_out").draw_values, [VertexIndex, InstanceIndex, ViewIndex]);
    assert_eq!((&entry("clips").draw_values[..], entry("clips").clip_distances), (&[][..], 3));
    assert_eq!(["linear_in", "first_vertex"].map(|it| entry(it).needs_first_vertex), [false, true]);
    assert_eq!(
        Vec::from_iter(entry("linear_in").inputs.iter().map(|it| it.linear)),
        [true, true, false]
    );
    assert_eq!(entry("two_sources").outputs.len(), 1);

    // The 1D texture is loaded at a level that varies, and the other at level 0.
    let kinds = entry("other_kinds");
    assert_eq!(
        Vec::from_iter(kinds.bindings.iter().map(|it| it.loads_levels)),
        [false, true, false]
    );
    let textures = &kinds.glsl.as_ref().unwrap().textures;
    assert_eq!(Vec::from_iter(textures.iter().map(|it| it.count.is_some())), [true, false]);
}

#[test]
fn a_texture_and_a_sampler_with_one_index_share_their_units() {
    let entry = entry("features.wgsl", "short_arrays");
    assert_eq!(Vec::from_iter(entry.bindings.iter().map(|it| it.count)), [3, 3]);
    let sampled = entry.glsl.unwrap().textures.into_iter().filter(|it| it.sampler.is_some());
    let pairs = Vec::from_iter(sampled.map(|it| (it.texture_element, it.sampler_element)));
    assert_eq!(pairs, [(0, 0), (1, 1), (2, 2)]);
}

fn with(module: &Module, name: &str, values: &[(&str, f64)]) -> upright_core::Result<Module> {
    let index = module.entry_points.iter().position(|entry| entry.name == name).unwrap();
    specialize(module, index, values).inspect(|made| tools::check(made).unwrap())
}

#[test]
fn overrides_are_reflected() {
    use OverrideType::*;
    let module = compile_file(sample("overrides.wgsl")).unwrap();
    let found = module.overrides.iter().map(|it| (&*it.name, it.id, it.ty, it.default_value()));
    let expected = [
        ("gain", Some(7), Float, Some(1.5)),
        ("enabled", None, Bool, Some(1.0)),
        ("steps", None, Sint, Some(-3.0)),
        ("side", None, Uint, None),
        ("doubled", None, Float, None),
        ("area", None, Uint, None),
        ("unused", None, Uint, Some(1.0)),
    ];
    assert_eq!(Vec::from_iter(found), expected);
    let used = Vec::from_iter(module.entry_points.iter().map(|entry| &entry.overrides[..]));
    assert_eq!(used, [&[0, 1, 2, 4][..], &[3, 5]]);
}

#[test]
fn sizes_follow_overrides() {
    let module = compile_file(sample("overrides.wgsl")).unwrap();
    let sizes = |values| {
        let entry = with(&module, "sizes", values).unwrap().entry_points.remove(0);
        (entry.workgroup_size, entry.workgroup_bytes)
    };
    // 17 words round up to 80 bytes, and each element of the other array takes 32.
    assert_eq!(sizes(&[("side", 4.0)]), ([4, 2, 2], 80 + 128));
    assert_eq!(sizes(&[("side", 9.0), ("area", 3.0), ("side", 1.0)]), ([1, 1, 2], 16 + 32));

    let module = compile_file(sample("features.wgsl")).unwrap();
    let entry =
        with(&module, "long_arrays", &[("open_ended", 40.0)]).unwrap().entry_points.remove(0);
    assert_eq!(Vec::from_iter(entry.bindings.iter().map(|it| it.count)), [1, 100, 40]);
}

#[test]
fn wrong_values_are_refused() {
    let module = compile_file(sample("overrides.wgsl")).unwrap();
    let cases: [(&[(&str, f64)], _, _); 8] = [
        (&[], ErrorKind::Shader, "\"side\", which has no default"),
        (&[("side", 0.0)], ErrorKind::Size, "a side of the workgroup is 0"),
        (&[("side", 65536.0)], ErrorKind::Size, "overflows"),
        (&[("side", 1.5)], ErrorKind::Invalid, "takes a u32"),
        (&[("side", -1.0)], ErrorKind::Invalid, "takes a u32"),
        (&[("steps", 3e9)], ErrorKind::Invalid, "takes an i32"),
        (&[("enabled", 2.0)], ErrorKind::Invalid, "0 or 1"),
        (&[("7", f64::NAN)], ErrorKind::Invalid, "\"gain\" cannot be NaN"),
    ];
    for (values, kind, expected) in cases {
        let error = with(&module, "sizes", values).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(expected), "{error:?}");
    }
}

#[test]
fn an_array_in_a_layout_keeps_the_room_of_its_default() {
    let source = "override count = 4u; @group(0) @binding(0) var<uniform> all: array<vec4f, count>;
        @fragment fn f() -> @location(0) vec4f { return all[count - 1]; }";
    let module = compile("a.wgsl", source.as_bytes()).unwrap();
    let fewer = with(&module, "f", &[("count", 2.0)]).unwrap();
    assert_eq!(fewer.entry_points[0].bindings[0].block.as_ref().unwrap().size, 64);
    let error = with(&module, "f", &[("count", 5.0)]).unwrap_err();
    assert!(error.to_string().contains("is 5, over 4; change the override \"count\""), "{error}");
}

#[test]
fn only_shaders_that_may_read_the_fragments_depth_correct_it() {
    let corrects = |parameters: &str, value: &str| {
        let source = format!(
            "struct In {{ @location(0) other: vec4f, @builtin(position) at: vec4f }}
            fn whole(in: In) -> f32 {{ return in.at.z; }}
            @fragment fn f({parameters}) -> @location(0) f32 {{ return {value}; }}"
        );
        let module = compile("a.wgsl", source.as_bytes()).unwrap();
        tools::check(&module).unwrap();
        module.entry_points[0].glsl.as_ref().unwrap().source.contains("DEPTH_AT_FIRST_SAMPLE")
    };
    let (alone, member) = ("@builtin(position) at: vec4f", "in: In");
    for (parameters, value) in
        [(alone, "at.z"), (alone, "length(at)"), (member, "in.at.zx.x"), (member, "whole(in)")]
    {
        assert!(corrects(parameters, value), "{value}");
    }
    let per_sample = "@builtin(position) at: vec4f, @builtin(sample_index) i: u32";
    for (parameters, value) in
        [(alone, "at.xy.y * at.w"), (member, "in.at.x + in.other.z"), (per_sample, "at.z")]
    {
        assert!(!corrects(parameters, value), "{value}");
    }
}

#[test]
fn overrides_are_limited() {
    let refusal = |count: usize, init: fn(usize) -> String| {
        let all: String =
            (1..count).map(|at| format!("override o{at} = {};", init(at - 1))).collect();
        let last = count - 1;
        let source =
            format!("override o0 = 1u; {all} @compute @workgroup_size(o{last}) fn f() {{}}");
        compile("a.wgsl", source.as_bytes()).err().map(|error| error.kind())
    };
    let (chained, doubling) = (|at| format!("o{at}"), |at| format!("min(o{at}, o{at})"));
    assert_eq!([1024, 1025].map(|count| refusal(count, chained)), [None, Some(ErrorKind::Limit)]);
    assert_eq!([8, 60].map(|count| refusal(count, doubling)), [None, Some(ErrorKind::Limit)]);
}
