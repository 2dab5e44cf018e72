//! Makes each page of the manual the documentation of an empty module, so that its Rust blocks are
//! doc tests. It also compiles the shader that those blocks load.

use std::{env, fs, path::Path};

/// The blocks of the first two are parts of programs, which tests/ compares them with. Those of the
/// last need egui, and are doc tests of tests/egui.
const CHECKED_ELSEWHERE: [&str; 3] = ["tutorial", "side-by-side", "egui"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    upright_shader::build("shaders")?;
    println!("cargo::rerun-if-changed=../../docs");
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let mut pages = vec![root.join("README.md")];
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    let mut modules = String::new();
    for page in pages.iter().filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let name = page.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
        if !CHECKED_ELSEWHERE.contains(&&*name) {
            let name = name.replace('-', "_");
            modules += &format!("#[doc = include_str!({page:?})]\nmod {name} {{}}\n");
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("pages.rs"), modules)?)
}
