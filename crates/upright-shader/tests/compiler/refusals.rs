//! What no backend, or only one, can run is refused with its cause and place.

use upright_core::ErrorKind;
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
fn errors_show_the_file_the_line_and_the_source() {
    let wgsl = "// größe\n@fragment fn f() {\n\tlet é = missing + 1;\n}";
    let error = compile("shaders/a.wgsl", wgsl.as_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shader);
    let lines: Vec<_> = error.to_string().lines().map(String::from).collect();
    assert!(
        lines[0].starts_with("shaders/a.wgsl:3:10: ") && lines[0].contains("`missing`"),
        "{error}"
    );
    assert_eq!(lines[1..], ["    3 |  let é = missing + 1;", "      |          ^^^^^^^"]);

    let glsl = "#version 450\n// größe\nlayout(binding = 0) uniform sampler2D s;\nvoid main() {\n  texture(s, uv);\n}";
    assert_eq!(
        compile("a.frag", glsl.as_bytes()).unwrap_err().to_string(),
        "a.frag:5:14: Unknown variable: uv\n    5 |   texture(s, uv);\n      |              ^^"
    );
}

#[test]
fn wgsl_beyond_the_backends_is_refused() {
    let using =
        |declaration: &str, body: &str| format!("{declaration} @fragment fn f() {{ {body} }}");
    let bound = |declaration: &str, body: &str| {
        using(&format!("@group(0) @binding(0) var{declaration};"), body)
    };
    let cases = [
        (using("@group(4) @binding(0) var s: sampler;", ""), "group (set) 4 is too high"),
        (using("@group(0) @binding(64) var s: sampler;", ""), "binding 64 is too high"),
        (using("var<immediate> u: array<vec4f, 65>;", "if u[0].x > 0 { discard; }"), "1040 bytes"),
        (using("var<immediate> u: f32; var<immediate> v: f32;", "if u > v { discard; }"), "second block"),
        (using("override n: f32;", "if n > 0 { discard; }"), "give it a default"),
        (using("enable f16; var<private> h: f16;", ""), "16-bit numbers"),
        (using("enable wgpu_f64;", "var d: f64;"), "64-bit numbers"),
        (bound("<storage, read_write> b: u32", "b = 1;"), "only compute shaders can write"),
        (bound("<storage, read_write> b: atomic<u32>", "if atomicLoad(&b) > 0 { discard; }"), "atomics"),
        (bound("<uniform> u: u32", "u = 1;"), "uniforms cannot be written"),
        (bound(" t: texture_storage_2d<r32uint, write>", "textureStore(t, vec2(0), vec4u());"), "only compute"),
        (bound(" t: texture_1d<f32>", ""), "1D textures"),
        (bound(" t: texture_cube_array<f32>", ""), "cube arrays"),
        (bound(" t: texture_external", ""), "external textures"),
        (format!("enable wgpu_binding_array; {}", bound(" t: binding_array<sampler, 2>", "")), "arrays of bindings"),
        (bound(" t: texture_2d<f32>", "_ = textureNumLevels(t);"), "pass the number as a uniform"),
        (bound(" t: texture_multisampled_2d<f32>", "_ = textureNumSamples(t);"), "pass the number as a uniform"),
        (
            bound(" t: texture_2d<f32>; @group(0) @binding(1) var s: sampler", "if textureSample(t, s, vec2(0), vec2(8)).x > 0 { discard; }"),
            "from -8 to 7",
        ),
        (
            bound(
                " t: texture_depth_2d_array; @group(0) @binding(1) var s: sampler_comparison",
                "if textureSampleCompare(t, s, vec2(0), 0, 0, vec2(1)) > 0 { discard; }",
            ),
            "with an offset",
        ),
        (bound("<uniform> a: u32; @group(0) @binding(0) var<uniform> b: u32", "if a > b { discard; }"), "both at group 0"),
        (using("var<workgroup> w: u32;", "w = 1;"), "only compute shaders have workgroup"),
        ("@fragment fn f(@location(32) x: f32) {}".into(), "use 0 to 31"),
        ("@fragment fn f(@location(0) x: f32) -> @location(8) f32 { return x; }".into(), "use 0 to 7"),
        ("@fragment fn f(@location(0) @interpolate(linear) x: f32) {}".into(), "noperspective"),
        (
            "enable dual_source_blending; struct O { @location(0) @blend_src(0) a: vec4f, @location(0) @blend_src(1) b: vec4f } \
             @fragment fn f() -> O { return O(); }".into(),
            "dual-source blending",
        ),
        (
            "@group(0) @binding(0) var t: texture_storage_2d<rg32float, write>; \
             @compute @workgroup_size(1) fn f() { textureStore(t, vec2(0), vec4f()); }".into(),
            "cannot be Rg32Float",
        ),
        (
            "@group(0) @binding(0) var t: texture_storage_2d<rgba8unorm, read_write>; \
             @compute @workgroup_size(1) fn f() { textureStore(t, vec2(0), textureLoad(t, vec2(1))); }".into(),
            "read one texture and write another",
        ),
    ];
    assert_refused(
        "a.wgsl",
        &Vec::from_iter(cases.iter().map(|(source, expected)| (&**source, *expected))),
    );
}

#[test]
fn glsl_beyond_the_backends_is_refused() {
    assert_refused(
        "a.frag",
        &[
            ("layout(set = 4, binding = 0) uniform sampler2D s; void main() {}", "group (set) 4"),
            ("layout(binding = 64) uniform sampler2D s; void main() {}", "binding 64"),
            ("uniform sampler2D s; void main() {}", "layout(binding"),
            ("uniform float time; void main() {}", "layout(binding"),
            ("layout(binding = 0) uniform sampler2D s[2]; void main() {}", "arrays of samplers"),
            ("layout(binding = 0) uniform B { float x; } b[2]; void main() {}", "arrays of blocks"),
            ("layout(binding = 0) uniform sampler1D s; void main() {}", "1D textures"),
            ("layout(binding = 0) uniform samplerCubeArray s; void main() {}", "cube arrays"),
            ("layout(binding = 0) buffer B { float x; }; void main() { x = 1.0; }", "only compute"),
            ("#include \"common.glsl\"", "#include"),
            ("void main() { double d = 1.0; }", "64-bit"),
            ("void main() { float x = 1.0 }", "found `}`"),
            ("void main() { gl_FragColor = vec4(1); }", "declare `layout"),
            ("void main() {", "end of file"),
            (
                "void f(); void g() { f(); } void f() { g(); } void main() { f(); }",
                "call themselves",
            ),
            (
                "layout(location = 0) in float x; float all[2] = { x, x }; void main() {}",
                "must be constant",
            ),
        ],
    );
}
