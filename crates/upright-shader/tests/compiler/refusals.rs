//! What no backend can run is refused with its cause and place.

use upright_shader::compile;

/// Each case is a source of one line, and a part of its message.
fn assert_refused(file: &str, cases: &[(&str, &str)]) {
    let wrong = cases.iter().filter_map(|&(source, expected)| {
        let said = compile(file, format!("\n{source}").as_bytes())
            .map(drop)
            .map_err(|why| why.to_string());
        let is_right = said.as_ref().is_err_and(|said| {
            let message = said.lines().next().unwrap();
            message.starts_with(&format!("{file}:2:")) && message.contains(expected)
        });
        (!is_right).then(|| format!("{source}\n  should say {expected:?}: {said:?}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn wgsl_beyond_the_backends_is_refused() {
    let using =
        |declaration: &str, body: &str| format!("{declaration} @fragment fn f() {{ {body} }}");
    let bound = |declaration: &str, body: &str| {
        using(&format!("@group(0) @binding(0) var{declaration};"), body)
    };
    let in_vertex = |declaration: &str, body: &str| {
        let head = "@vertex fn f() -> @builtin(position) vec4f";
        format!(
            "@group(0) @binding(0) var{declaration}; {head} {{ var at = vec4f(); {body} return at; }}"
        )
    };
    let cases = [
        (using("@group(4) @binding(0) var s: sampler;", ""), "group (set) 4 is too high"),
        (using("@group(0) @binding(64) var s: sampler;", ""), "binding 64 is too high"),
        (using("var<immediate> u: array<vec4f, 65>;", "if u[0].x > 0 { discard; }"), "1040 bytes"),
        (
            using("var<immediate> u: f32; var<immediate> v: f32;", "if u > v { discard; }"),
            "second block",
        ),
        (using("enable wgpu_f64;", "var d: f64;"), "64-bit floats"),
        (bound("<uniform> u: u32", "u = 1;"), "uniforms cannot be written"),
        (
            bound(
                " t: texture_2d<f32>; @group(0) @binding(1) var s: sampler",
                "if textureSample(t, s, vec2(0), vec2(8)).x > 0 { discard; }",
            ),
            "from -8 to 7",
        ),
        (
            bound(
                "<uniform> a: u32; @group(0) @binding(0) var<uniform> b: u32",
                "if a > b { discard; }",
            ),
            "both at group 0",
        ),
        (using("var<workgroup> w: u32;", "w = 1;"), "only compute shaders have workgroup"),
        ("@fragment fn f(@location(32) x: f32) {}".into(), "use 0 to 31"),
        (
            "@fragment fn f(@location(0) x: f32) -> @location(8) f32 { return x; }".into(),
            "use 0 to 7",
        ),
        (in_vertex("<storage, read_write> b: u32", "b = 1;"), "a vertex shader cannot write"),
        (
            in_vertex("<storage, read_write> b: atomic<u32>", "at.x = f32(atomicLoad(&b));"),
            "cannot bind atomics",
        ),
        (
            in_vertex(" t: texture_storage_2d<r32float, read>", "at = textureLoad(t, vec2(0));"),
            "bind it as a texture",
        ),
        (
            format!(
                "enable wgpu_binding_array; struct B {{ x: u32 }} {}",
                bound("<storage> b: binding_array<B, 2>", "")
            ),
            "arrays of buffers",
        ),
        (using("@id(1) override a = 1; @id(1) override b = 2;", ""), "two overrides have the id 1"),
        (using("override n: u32; var<private> a: array<f32, n>;", ""), "it needs a default"),
        (
            "override n = 2.0; @compute @workgroup_size(u32(n)) fn f() {}".into(),
            "an override of its own",
        ),
    ];
    assert_refused(
        "a.wgsl",
        &Vec::from_iter(cases.iter().map(|(source, expected)| (&**source, *expected))),
    );
}
