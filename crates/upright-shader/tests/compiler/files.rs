//! Files as people name and save them.

use crate::tools::{Scratch, glslang, sample};
use std::process::Command;
use upright_shader::{Module, compile, compile_file};

#[test]
fn line_ends_marks_and_comments_change_nothing() {
    for name in ["operations.wgsl", "combined.frag"] {
        let clean = std::fs::read_to_string(sample(name)).unwrap();
        let expected = compile(name, clean.as_bytes()).unwrap();
        for saved in [
            clean.replace('\n', "\r\n"),
            clean.replace('\n', "\r"),
            format!("\u{feff}{clean}"),
            format!("// 影 é 🙂 (((\n/* Größe \" */\n{}", clean.replace(";\n", "; // naïve “x”\n")),
            clean.trim_end().replace("    ", "\t"),
        ] {
            assert_eq!(compile(name, saved.as_bytes()).unwrap(), expected);
        }
    }
}

#[test]
fn other_encodings_are_named() {
    let utf16 = |text: &str| Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for bytes in [utf16("\u{feff}void main() {}"), utf16("void main() {}")] {
        assert!(
            compile("a.frag", &bytes).unwrap_err().to_string().ends_with("save the file as UTF-8")
        );
    }
}

#[test]
fn an_old_encoding_may_stand_in_comments_only() {
    let glsl = ["a.frag", "void main() { float caf"];
    for [name, start] in [glsl, ["a.wgsl", "@fragment fn f() { var caf"]] {
        let source = |name: &[u8], comment: &[u8]| {
            [start.as_bytes(), name, b" = 1.0; } //", comment].concat()
        };
        assert_eq!(
            compile(name, &source(b"e", b"\xe9")).unwrap(),
            compile(name, &source(b"e", b"")).unwrap()
        );
        let said = compile(name, &source(b"\xe9", b"")).unwrap_err().to_string();
        assert!(said.starts_with(&format!("{name}:1:")), "{said}");
    }
}

#[test]
fn the_name_gives_the_language() {
    let glsl = std::fs::read(sample("flow.frag")).unwrap();
    for name in ["a.frag", "A.FRAG", "a.frag.glsl", "a.fs", "v1.2/a.fs.glsl", "v1.2\\a.fsh"] {
        assert!(!compile(name, &glsl).unwrap().name.contains("v1.2"));
    }
    compile("a.frag.spv", &glslang(&sample("flow.frag"), &[])).unwrap();
    for (name, expected) in
        [("a.glsl", "end it in .wgsl"), ("frag", "end it in .wgsl"), ("a.spv", "not binary SPIR-V")]
    {
        assert!(compile(name, &glsl).unwrap_err().to_string().contains(expected));
    }
    assert!(compile("a.wgsl", b"").unwrap_err().to_string().contains("no entry point"));
    assert!(
        compile_file("missing.wgsl")
            .unwrap_err()
            .to_string()
            .starts_with("cannot read missing.wgsl")
    );
}

/// `build` reads cargo's variables, so the test runs itself again with them set.
#[test]
fn a_build_script_compiles_a_folder() {
    if let Some(folder) = std::env::var_os("SHADER_FOLDER") {
        return upright_shader::build(folder).unwrap();
    }
    let (sources, out) = (Scratch::new(), Scratch::new());
    std::fs::create_dir(sources.0.join("post")).unwrap();
    let source = sources.write("post/flow.frag", std::fs::read(sample("flow.frag")).unwrap());
    sources.write("notes.txt", "not a shader");
    sources.write("._flow.frag", "a resource fork");
    let mut expected = compile_file(source).unwrap();
    for arch in ["x86_64", "wasm32"] {
        let mut script = Command::new(std::env::current_exe().unwrap());
        script
            .args(["a_build_script_compiles_a_folder", "--nocapture"])
            .env("SHADER_FOLDER", &sources.0);
        let said =
            script.env("OUT_DIR", &out.0).env("CARGO_CFG_TARGET_ARCH", arch).output().unwrap();
        let rerun = format!("cargo::rerun-if-changed={}\n", sources.0.display());
        assert!(said.status.success() && String::from_utf8_lossy(&said.stdout).contains(&rerun));
        let built = std::fs::read(out.0.join("upright/post/flow.frag.shader")).unwrap();
        assert_eq!(Module::decode(&built).unwrap(), expected);
        expected.entry_points[0].spirv = None;
    }
}
