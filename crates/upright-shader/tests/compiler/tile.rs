//! Which textures are only loaded at the fragment's own pixel, and so can stay on the tile.

use crate::tools;
use upright_core::shader::EntryPoint;
use upright_shader::compile;

fn checked(name: &str, source: &str) -> EntryPoint {
    let mut module = compile(name, source.as_bytes()).unwrap_or_else(|why| panic!("{why}"));
    tools::check(&module).unwrap_or_else(|why| panic!("{why}"));
    module.entry_points.remove(0)
}

fn wgsl(body: &str) -> EntryPoint {
    let source = format!(
        "struct In {{ @location(0) uv: vec2f, @builtin(position) at: vec4f }}
        @group(0) @binding(0) var t: texture_2d<f32>;
        @group(0) @binding(1) var s: sampler;
        var<private> kept: vec2i;
        fn pixel(in: In) -> vec2u {{ return vec2u(floor(in.at.xy)); }}
        fn read(any: texture_2d<f32>, at: vec2i) -> vec4f {{ return textureLoad(any, at, 0); }}
        fn nudge(at: ptr<function, vec2i>) {{ (*at).x += 1; }}
        @fragment fn f(in: In) -> @location(0) vec4f {{ let own = vec2i(in.at.xy); var sum = vec4f(); {body} return sum; }}"
    );
    checked("a.wgsl", &source)
}

#[test]
fn the_usual_spellings_are_found() {
    for body in [
        "sum = textureLoad(t, own, 0);",
        "sum = textureLoad(t, pixel(in), 0u);",
        "sum = textureLoad(t, vec2(i32(in.at.x), vec4i(in.at).y), 0);",
        "var at = own; if in.uv.x > 0 { sum = read(t, at); }",
        "kept = own.yx; for (var i = 0; i < 2; i++) { sum += read(t, kept.yx); }",
    ] {
        let entry = wgsl(body);
        assert!(entry.bindings[0].at_own_pixel, "{body}");
        let on_tile = entry.glsl.unwrap().on_tile.unwrap();
        assert!(on_tile.textures.is_empty() && !on_tile.source.contains("texelFetch"), "{body}");
    }
}

#[test]
fn any_other_use_rules_a_texture_out() {
    for body in [
        "sum = textureLoad(t, own.yx, 0);",
        "sum = textureLoad(t, own, 1);",
        "sum = textureLoad(t, own + 1, 0);",
        "sum = textureLoad(t, vec2i(in.uv), 0);",
        "sum = textureLoad(t, bitcast<vec2i>(in.at.xy), 0);",
        "sum = read(t, own) + read(t, own / 2);",
        "sum = read(t, own) + textureSample(t, s, in.uv);",
        "sum = read(t, own) / f32(textureDimensions(t).x);",
        "var at = own; nudge(&at); sum = read(t, at);",
        "var at = own; at[u32(in.uv.x)] = 0; sum = read(t, at);",
        "if in.uv.x > 0 { kept = own; } sum = read(t, kept);",
        "var at = own; for (var i = 0; i < 2; i++) { sum += read(t, at); at = vec2(i); }",
    ] {
        let entry = wgsl(body);
        assert!(
            !entry.bindings[0].at_own_pixel && entry.spirv.unwrap().on_tile.is_none(),
            "{body}"
        );
    }
}

#[test]
fn glsl_is_followed_through_its_variables_and_parameters() {
    let entry = checked(
        "a.frag",
        "#version 450
        layout(binding = 0) uniform sampler2D color;
        layout(binding = 1) uniform usampler2D ids;
        layout(binding = 2) uniform sampler2D beside;
        layout(push_constant) uniform Draw { mat4 tint; };
        layout(location = 0) out vec4 o;
        vec4 id(ivec2 at) { return vec4(texelFetch(ids, at, 0)); }
        void main() {
            ivec2 at = ivec2(gl_FragCoord.xy);
            o = tint * texelFetch(color, at, 0) + id(at) + texelFetchOffset(beside, at, 0, ivec2(1, 0));
        }",
    );
    let own = entry.bindings.iter().filter(|it| it.at_own_pixel).map(|it| it.slot.binding);
    assert_eq!(Vec::from_iter(own), [0, 1]);
    assert!(entry.spirv.unwrap().on_tile.unwrap().spilled.is_some());
}

#[test]
fn coverage_and_turning_are_reflected() {
    let traits = |signature: &str, body: &str| {
        let source = format!(
            "@group(0) @binding(0) var t: texture_depth_2d; @fragment fn f{signature} {{ {body} }}"
        );
        let entry = checked("a.wgsl", &source);
        let is_own = entry.bindings.iter().any(|it| it.at_own_pixel);
        (entry.covers_every_sample, entry.spirv.unwrap().can_turn, is_own)
    };
    let (at, load) = ("@builtin(position) at: vec4f", "textureLoad(t, vec2i(at.xy), 0)");
    assert_eq!(
        traits(&format!("({at}) -> @location(0) f32"), &format!("return dpdy({load});")),
        (true, true, true)
    );
    assert_eq!(
        traits(&format!("({at})"), &format!("if {load} > 0 {{ discard; }}")),
        (false, true, true)
    );
    assert_eq!(traits("() -> @builtin(sample_mask) u32", "return 1;"), (false, false, false));
    let per_sample = format!("({at}, @builtin(sample_index) i: u32) -> @location(0) f32");
    assert_eq!(traits(&per_sample, &format!("return {load};")), (true, false, false));
}
