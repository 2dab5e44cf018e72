//! What a build script writes besides compiled shaders: Rust structs, and every error.

use crate::tools::Scratch;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use upright_shader::Compiler;

/// `build` reads cargo's variables, so the other tests run this one in a process that has them.
#[test]
#[ignore = "it is the build script of the other tests"]
fn script() {
    let Some(folder) = env::var_os("SHADER_FOLDER") else { return };
    let mut built = upright_shader::build(&folder);
    if let Ok(variant) = env::var("VARIANT") {
        built = built.and_then(|()| Compiler::new().define("FOG", true).build(&folder, &variant));
    }
    if let Err(error) = built {
        fs::write(Path::new(&env::var("OUT_DIR").unwrap()).join("error"), error.to_string())
            .unwrap();
    }
}

/// The structs, or the error.
fn build(folder: &Path, variant: Option<&str>) -> Result<String, String> {
    let (out, mut script) = (Scratch::new(), Command::new(env::current_exe().unwrap()));
    script.args(["--ignored", "--exact", "build_script::script"]).env("SHADER_FOLDER", folder);
    script.env("OUT_DIR", &out.0).envs(variant.map(|prefix| ("VARIANT", prefix)));
    assert!(script.output().unwrap().status.success());
    match fs::read_to_string(out.0.join("error")) {
        Ok(error) => Err(error),
        Err(_) => Ok(fs::read_to_string(out.0.join("upright/structs.rs")).unwrap()),
    }
}

fn build_files(files: &[(&str, &str)], variant: Option<&str>) -> Result<String, String> {
    let folder = Scratch::new();
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    build(&folder.0, variant)
}

#[track_caller]
fn expect_lines(text: &str, wanted: &[&str]) {
    let mut lines = text.lines().map(str::trim);
    for line in wanted {
        assert!(lines.any(|it| it.starts_with(line)), "no {line} at its place in\n{text}");
    }
}

/// The suite compiles that file, and has every backend read its structs.
#[test]
fn the_suites_structs_are_what_a_build_script_writes() {
    let shaders = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../tests/shaders");
    let (kept, made) =
        (shaders.join("structs.generated.rs"), build(&shaders.join("structs"), None));
    if env::var_os("UPRIGHT_REGENERATE").is_some() {
        fs::write(&kept, made.as_ref().unwrap()).unwrap();
    }
    let is_fresh = fs::read_to_string(&kept).unwrap().lines().eq(made.unwrap().lines());
    assert!(is_fresh, "{kept:?} is stale; run this test with UPRIGHT_REGENERATE=1");
}

#[test]
fn comments_stay_text() {
    let source = "
        // [link](x) <b>\"] compile_error!{} \u{202e}
        //     1. indented
        struct Block {
            // Above.
            a: f32, b: f32,
            c: f32, // `beside`
        }
        var<immediate> block: Block;
        @fragment fn f() {}";
    let lines = [
        r#"#[doc = "\\[link\\]\\(x\\) \\<b\\>\\\"\\] compile\\_error\\!\\{\\} \u{202e}\n1\\. indented\n\n12 bytes."]"#,
        r#"#[doc = "Above.\n\nAt byte 0"#,
        r#"#[doc = "At byte 4"#,
        r#"#[doc = "\\`beside\\`\n\nAt byte 8"#,
    ];
    expect_lines(&build_files(&[("a.wgsl", source)], None).unwrap(), &lines);
}

#[test]
fn names_become_identifiers_that_differ() {
    let block = "#version 450
        layout(binding = 0) uniform f32 { float self, self_, crate, _, fn; };
        layout(location = 0) out float color;
        void main() { color = self; }";
    let (empty, compute) = ("@fragment fn f() {}", "#version 450\nvoid main() {}");
    let files = [
        ("2d.wgsl", empty),
        ("a-b.wgsl", empty),
        ("a_b.wgsl", empty),
        ("blur.comp", compute),
        ("blur.wgsl", empty),
        ("Mod.frag.glsl", block),
    ];
    let lines = [
        "pub mod _2d {",
        "pub mod a_b_wgsl {",
        "pub mod a_b_wgsl_2 {",
        "pub mod blur_comp {",
        "pub mod blur_wgsl {",
        "pub mod r#mod {",
        "pub struct F32 {",
        "pub self_: f32",
        "pub self__2: f32",
        "pub crate_: f32",
        "pub unnamed: f32",
        "pub r#fn: __upright::data::Padded<f32, 12>",
    ];
    expect_lines(&build_files(&files, None).unwrap(), &lines);
}

#[test]
fn imports_and_variants_share_what_is_equal() {
    let user = "import super::common::Camera;
        struct Air { wind: f32, @if(FOG) density: f32 }
        @group(0) @binding(0) var<uniform> camera: Camera;
        var<immediate> air: Air;
        @fragment fn f() -> @location(0) f32 { return camera.near + air.wind; }";
    let files = [("common.wgsl", "// Shared.\nstruct Camera { near: f32 }"), ("lit.wgsl", user)];
    let lines = [
        "pub mod fog {",
        "#[doc = \"Shared.",
        "pub struct Camera {",
        "pub density: f32",
        "pub mod lit {",
        "pub use super::fog::lit::Camera as Camera;",
        "pub struct Air {",
    ];
    expect_lines(&build_files(&files, Some("fog/")).unwrap(), &lines);
}

#[test]
fn halves_are_their_bits_in_blocks_and_floats_in_vertices() {
    let source = "enable f16;
        struct Block { a: f16, b: vec3h, c: mat2x3h }
        @group(0) @binding(0) var<storage> block: Block;
        @vertex fn v(@location(0) at: vec3h) -> @builtin(position) vec4f { return vec4f(); }";
    let lines = [
        "pub a: __upright::data::Padded<u16, 6>,",
        "pub b: __upright::data::Padded<[u16; 3], 2>,",
        "pub c: [[u16; 4]; 2],",
        "pub at: [f32; 3],",
    ];
    expect_lines(&build_files(&[("a.wgsl", source)], None).unwrap(), &lines);
}

#[test]
fn entry_points_with_other_inputs_name_their_vertices() {
    let entry = |name, ty| {
        let result = "-> @builtin(position) vec4f { return vec4f(); }";
        format!("@vertex fn {name}(@location(0) at: {ty}) {result}")
    };
    let source =
        [entry("lit", "vec3f"), entry("same", "vec3f"), entry("flat_map", "vec2f")].concat();
    let text = build_files(&[("a.wgsl", &source)], None).unwrap();
    expect_lines(&text, &["pub struct Vertex {", "pub struct VertexInFlatMap {"]);
    assert_eq!(text.matches("pub struct").count(), 2, "{text}");
}

#[test]
fn what_rust_cannot_lay_out_fails_no_build() {
    let source = "#version 450
        layout(location = 0) in vec2 a;
        layout(location = 0, component = 2) in vec2 b;
        void main() { gl_Position = vec4(a, b); }";
    let text = build_files(&[("a.vert", source)], None).unwrap();
    assert!(text.contains("Vertex is left out") && !text.contains("pub struct"), "{text}");
}

#[test]
fn every_bad_file_is_told_of_once() {
    let includes = "#version 450\n#include \"shared.glsl\"\nvoid main() {}";
    let files = [
        ("a.wgsl", "@fragment fn f() { first; }"),
        ("b.frag", "#version 450\nvoid main() { second; }"),
        ("b.vert", "#version 450\nvoid main() { third; }"),
        ("c.comp", includes),
        ("d.comp", includes),
        ("good.wgsl", "@fragment fn f() {}"),
        ("shared.glsl", "float f() { return fourth; }"),
    ];
    let error = build_files(&files, None).unwrap_err();
    for place in ["a.wgsl:1:", "b.frag:2:", "b.vert:2:", "shared.glsl:1:"] {
        assert_eq!(error.matches(place).count(), 1, "{error}");
    }
    assert!(!error.contains("good"), "{error}");
}
