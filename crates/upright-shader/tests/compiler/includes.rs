//! Includes, imports, defines and conditions.

use crate::errors::marked;
use crate::tools::{Scratch, sample};
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use upright_core::ErrorKind;
use upright_shader::{Compiler, MAX_INCLUDE_DEPTH, MAX_SOURCE_BYTES, MAX_TOTAL_BYTES};
use upright_shader::{Module, Result, compile, compile_file};

/// Reads these files and no others.
pub fn in_memory<N: AsRef<str>, T: AsRef<str>>(
    files: impl IntoIterator<Item = (N, T)>,
) -> Compiler {
    let entry = |(name, text): (N, T)| (PathBuf::from(name.as_ref()), Vec::from(text.as_ref()));
    let files: HashMap<_, _> = files.into_iter().map(entry).collect();
    Compiler::new()
        .resolver(move |path| files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into()))
}

const MAIN: &str = "layout(location = 0) out float o; void main() { o = VALUE; }";

/// The SPIR-V, which holds no names.
fn code(module: Result<Module>) -> Vec<u32> {
    module.unwrap().entry_points.remove(0).spirv.unwrap().words
}

fn glsl_giving(value: &str) -> Vec<u32> {
    code(compile("a.frag", MAIN.replace("VALUE", value).as_bytes()))
}

fn wgsl(head: &str, body: &str) -> String {
    format!("{head}\n@fragment fn f() -> @location(0) f32 {{ {body} }}")
}

#[test]
fn quotes_start_beside_the_file_and_angle_brackets_at_the_root() {
    let main = format!("#version 450\n#include \"lib/größe.glsl\"\n#include <c.h>\n{MAIN}");
    let compiler = in_memory([
        ("s/post/a.frag", main.as_str()),
        (
            "s/post/lib/größe.glsl",
            "\u{feff}#version 450\r\n#include \"..\\..\\b.h\"\r\n#include \"c.h\"",
        ),
        ("s/b.h", "const float B = 1.0; // no line end"),
        ("s/post/lib/c.h", "const float NEAR = 20.0;"),
        ("s/post/c.h", "#define VALUE B + NEAR + 300.0"),
        ("s/c.h", "#define VALUE B + NEAR + 400.0"),
    ]);
    assert_ne!(glsl_giving("321.0"), glsl_giving("421.0"));
    assert_eq!(code(compiler.compile_file("s/post/a.frag")), glsl_giving("321.0"));
    assert_eq!(code(compiler.root("s").compile_file("./s/post/a.frag")), glsl_giving("421.0"));
}

#[test]
fn guards_work_and_a_skipped_include_need_not_exist() {
    let twice = "#include \"once.h\"\n#include \"guarded.h\"\n".repeat(2);
    let main = format!("{twice}#ifdef FAR\n#include \"missing.h\"\n#endif\n{MAIN}");
    let compiler = in_memory([
        ("once.h", "#pragma once\nconst float A = 2.0;"),
        ("guarded.h", "#ifndef G\n#define G\nconst float VALUE = 3.0 * A;\n#endif"),
    ]);
    assert_eq!(code(compiler.compile("a.frag", main.as_bytes())), glsl_giving("6.0"));
    let error = compiler.define("FAR", true).compile("a.frag", main.as_bytes()).unwrap_err();
    let (message, above) = marked(&error);
    assert!(message.starts_with("a.frag:6:11: cannot read missing.h") && above == "missing.h");
}

#[test]
fn defines_choose_the_variant() {
    let glsl = format!("#if FOG\n#define VALUE DENSITY\n#else\n#define VALUE 1.0\n#endif\n{MAIN}");
    let wesl = wgsl("", "@if(FOG && !NIGHT) return 0.5; @else return 1.0;");
    for (fog, value) in [(true, "0.5"), (false, "1.0")] {
        let compiler =
            Compiler::new().define("FOG", !fog).define("DENSITY", 0.5).define("FOG", fog);
        assert_eq!(code(compiler.compile("a.frag", glsl.as_bytes())), glsl_giving(value));
        let plain = compile("a.wgsl", wgsl("", &format!("return {value};")).as_bytes());
        assert_eq!(code(compiler.compile("a.wgsl", wesl.as_bytes())), code(plain));
    }
}

#[test]
fn a_define_stays_one_macro() {
    let long = "1".repeat(5000);
    for (name, value) in [
        ("A", "1\n#undef B"),
        ("A", "1 /*"),
        ("A", "1\\"),
        ("A", &long),
        ("A B", ""),
        ("", "1"),
        ("1", "1"),
    ] {
        let error = Compiler::new().define(name, value).compile("a.frag", b"void main() {}");
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Invalid, "{name} {value}");
    }
}

#[test]
fn text_reads_no_files() {
    let scratch = Scratch::new();
    scratch.write("lib.glsl", "#define VALUE 1.0");
    scratch.write("lib.wgsl", "const ONE = 1.0;");
    for (name, text) in [
        ("a.frag", format!("#include \"lib.glsl\"\n{MAIN}")),
        ("a.wgsl", wgsl("import package::lib::ONE;", "return ONE;")),
    ] {
        let file = scratch.write(name, &text);
        compile_file(&file).unwrap();
        let error = compile(file.to_str().unwrap(), text.as_bytes()).unwrap_err();
        assert!(error.to_string().contains("reads no files"), "{error}");
    }
}

#[test]
fn imports_keep_their_names_apart_and_programs_see_the_plain_ones() {
    let head = "import package::light::{gain as lit}; import super::super::fog; const K = 100.0;";
    let compiler = in_memory([
        ("s/post/a.wesl", wgsl(head, "let gain = 1.0; return K * lit() * fog::gain() * gain;")),
        (
            "s/light.wesl",
            "override strength = 2.0; const K = 3.0; fn gain() -> f32 { return K * strength; }"
                .into(),
        ),
        (
            "s/fog.wgsl",
            "@group(1) @binding(2) var<uniform> haze: f32; fn gain() -> f32 { return haze; }"
                .into(),
        ),
    ]);
    let compile = || compiler.clone().root("s").compile_file("s/post/a.wesl").unwrap();
    let module = compile();
    assert_eq!(module.entry_points[0].bindings[0].name, "haze");
    assert!(module.overrides.iter().all(|it| it.name == "strength"));
    assert!((0..8).all(|_| compile() == module));
}

#[test]
fn linking_wgsl_changes_nothing_else() {
    for name in ["compute.wgsl", "layouts.wgsl", "operations.wgsl", "textures.wgsl"] {
        let plain = std::fs::read_to_string(sample(name)).unwrap();
        let conditional = format!("{plain}\n@if(NEVER) fn unused() {{}}");
        let [plain, linked] = [plain, conditional].map(|it| compile(name, it.as_bytes()).unwrap());
        assert!(plain == linked, "{name}");
    }
}

#[test]
fn an_error_shows_the_file_that_it_is_in() {
    let compiler = in_memory([
        ("s/typo.h", "\nfloat f() { return oops; }"),
        ("s/open.h", "\n#if 1 +\n#endif"),
        ("s/fine.h", "\n\n\nconst float VALUE = 1.0;"),
        ("s/typo.wgsl", "const A = 1.0;\nfn g() -> f32 { return A + oops; }"),
        ("s/syntax.wgsl", "\nfn g() -> f32 { return 1 1; }"),
    ]);
    let glsl = |name: &str, rest: &str| ("s/a.frag", format!("#include \"{name}\"\n{rest}"));
    let import = |path: &str| ("s/a.wgsl", wgsl(&format!("import {path};"), "return g();"));
    for ((name, text), place, mark) in [
        (glsl("typo.h", ""), "s/typo.h:2:20", "oops"),
        (glsl("open.h", ""), "s/open.h:2:1", "#if 1 +"),
        (glsl("fine.h", "void main() { late; }"), "s/a.frag:2:15", "late"),
        (import("package::typo::g"), "s/typo.wgsl:2:28", "oops"),
        (import("package::syntax::g"), "s/syntax.wgsl:2:26", "1"),
        (import("package::gone::g"), "s/a.wgsl:1:17", "gone"),
        (import("package::typo::h as g"), "s/a.wgsl:1:23", "h"),
    ] {
        let error = compiler.compile(name, text.as_bytes()).unwrap_err();
        let (message, above) = marked(&error);
        assert!(message.starts_with(&format!("{place}: ")) && above == mark, "{error}");
    }
}

/// Compiles files 0 to `last`, of which each uses the next, and the last uses `end`.
fn chains(last: usize, end: Option<usize>, padding: usize) -> [Result<Module>; 2] {
    let links = (0..=last).map(|at| (at, if at < last { Some(at + 1) } else { end }));
    let padding = " ".repeat(padding);
    let glsl = links.clone().map(|(at, next)| {
        let text = next.map_or("#define VALUE 1.0".into(), |it| format!("#include \"f{it}.frag\""));
        (format!("f{at}.frag"), if at == 0 { format!("{text}\n{MAIN}") } else { text + &padding })
    });
    let wesl = links.map(|(at, next)| {
        let own = format!("fn g{at}() -> f32");
        let text = next.map_or(format!("{own} {{ return 1.0; }}"), |it| {
            format!("import package::f{it}::g{it}; {own} {{ return g{it}(); }}")
        });
        (format!("f{at}.wgsl"), if at == 0 { wgsl(&text, "return g0();") } else { text + &padding })
    });
    [in_memory(glsl).compile_file("f0.frag"), in_memory(wesl).compile_file("f0.wgsl")]
}

#[test]
fn depth_and_size_have_limits() {
    let (most, big) = (MAX_TOTAL_BYTES / MAX_SOURCE_BYTES, MAX_SOURCE_BYTES - 1000);
    for (within, padding) in [(MAX_INCLUDE_DEPTH, 0), (most, big)] {
        for module in chains(within, None, padding) {
            module.unwrap();
        }
        for beyond in chains(within + 1, None, padding) {
            assert_eq!(beyond.unwrap_err().kind(), ErrorKind::Limit);
        }
    }
    let twice =
        (0..30).map(|at| (format!("{at}.h"), format!("#include \"{}.h\"\n", at + 1).repeat(2)));
    let compiler = in_memory(twice.chain([("30.h".into(), String::new())]));
    let error = compiler.compile("a.frag", b"#include \"0.h\"").unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains("too many times"));
}

#[test]
fn a_cycle_is_an_error() {
    for (last, end) in [(0, 0), (3, 0), (3, 1), (3, 3)] {
        for result in chains(last, Some(end), 0) {
            let (message, _) = marked(&result.unwrap_err());
            assert!(
                message.starts_with(&format!("f{last}.")) && message.contains("cycle"),
                "{message}"
            );
        }
    }
}

/// `build` reads cargo's variables, so the test runs itself again with them set.
#[test]
fn a_build_script_makes_variants_and_follows_includes() {
    if let Some(folder) = std::env::var_os("SHADER_FOLDER") {
        for value in ["1.0", "2.0"] {
            let compiler = Compiler::new().define("GIVEN", value);
            compiler.build(&folder, &format!("{value}/")).unwrap();
        }
        return assert!(Compiler::new().build(&folder, "../").is_err());
    }
    let (scratch, out) = (Scratch::new(), Scratch::new());
    std::fs::create_dir_all(scratch.0.join("shaders/post")).unwrap();
    let outside = scratch.write("outside.h", "#define VALUE GIVEN");
    scratch.write("shaders/a.frag", format!("#include \"../outside.h\"\n{MAIN}"));
    scratch.write("shaders/lib.wgsl", "const ONE = 1.0;");
    scratch.write("shaders/post/b.wgsl", wgsl("import package::lib::ONE;", "return ONE;"));
    scratch.write("shaders/c.vert", "uniform vec4 at; void main() { gl_Position = at; }");
    scratch.write("shaders/c.frag", "uniform vec4 ink; out vec4 o; void main() { o = ink; }");
    let mut script = Command::new(std::env::current_exe().unwrap());
    script.args(["a_build_script_makes_variants", "--nocapture"]).env("OUT_DIR", &out.0);
    let said = script.env("SHADER_FOLDER", scratch.0.join("shaders")).output().unwrap();
    let rerun = format!("cargo::rerun-if-changed={}\n", outside.display());
    assert!(said.status.success() && String::from_utf8_lossy(&said.stdout).contains(&rerun));

    let built = |name: &str| std::fs::read(out.0.join(format!("upright/{name}.shader")));
    let module = |name| Module::decode(&built(name).unwrap());
    assert_eq!(code(module("1.0/a.frag")), glsl_giving("1.0"));
    assert_eq!(code(module("2.0/a.frag")), glsl_giving("2.0"));
    assert!(module("1.0/post/b.wgsl").is_ok() && built("1.0/lib.wgsl").is_err());
    let linked = module("1.0/c.frag").unwrap().entry_points.remove(0).uniforms.unwrap();
    assert_eq!(linked.members[0].offset, 16);
}
