//! `cargo xtask shaders [--check]`: compiles the shaders that the crates embed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A folder of sources, the folder that it is compiled into, and whether the files there are packed.
type Folder = (&'static str, &'static str, bool);

const FOLDERS: [Folder; 2] = [
    ("shaders", "crates/upright/src/builtin/compiled", true),
    ("crates/upright-egui/shaders", "crates/upright-egui/src/compiled", false),
];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("it lies in xtask/");
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let run_all = |check| FOLDERS.into_iter().try_for_each(|folders| run(root, folders, check));
    let outcome = match &arguments[..] {
        [] => run_all(false),
        [flag] if flag == "--check" => run_all(true),
        _ => Err("usage: cargo xtask shaders [--check]".into()),
    };
    outcome.map_or_else(
        |why| {
            eprintln!("error: {why}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(root: &Path, (sources, out, is_packed): Folder, check: bool) -> Result {
    let out = root.join(out);
    let mut wanted = compile(&root.join(sources), &out)?;
    wanted
        .values_mut()
        .filter(|_| is_packed)
        .for_each(|bytes| *bytes = upright_core::packed::pack(bytes));
    let present = if out.exists() { files(&out)? } else { Vec::new() };
    let is_stale = |file: &&PathBuf| fs::read(file).ok().as_ref() != wanted.get(*file);
    let left_over = present.iter().filter(|file| !wanted.contains_key(*file));
    let stale: Vec<_> = wanted.keys().chain(left_over).filter(is_stale).collect();
    if check && !stale.is_empty() {
        return Err(format!("{stale:?} are stale; run `cargo xtask shaders`").into());
    }
    for &file in &stale {
        fs::create_dir_all(&out)?;
        wanted.get(file).map_or_else(|| fs::remove_file(file), |bytes| fs::write(file, bytes))?;
    }
    println!("{sources}: {} compiled shader files, {} changed", wanted.len(), stale.len());
    Ok(())
}

/// Each backend gets a file of its own, so that a program embeds only what it can run.
fn compile(sources: &Path, out: &Path) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
    let mut compiled = BTreeMap::new();
    for source in
        files(sources)?.iter().filter(|file| file.extension().is_some_and(|e| e == "wgsl"))
    {
        let mut vulkan = upright_shader::compile_file(source)?;
        xtask_shaders::check(&vulkan)?;
        // Passes with built-in shaders are made after planning, and egui's read a copy, so neither
        // joins others on the tile.
        for entry in &mut vulkan.entry_points {
            entry.bindings.iter_mut().for_each(|binding| binding.at_own_pixel = false);
            entry.spirv.iter_mut().for_each(|spirv| spirv.on_tile = None);
            entry.glsl.iter_mut().for_each(|glsl| glsl.on_tile = None);
        }
        let mut gl = vulkan.clone();
        vulkan.entry_points.iter_mut().for_each(|entry| entry.glsl = None);
        gl.entry_points.iter_mut().for_each(|entry| entry.spirv = None);
        for (extension, module) in [("vulkan", vulkan), ("gl", gl)] {
            compiled.insert(out.join(&module.name).with_extension(extension), module.encode());
        }
    }
    Ok(compiled)
}

fn files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn check_fails_until_the_output_is_fresh() {
        let root = std::env::temp_dir().join(format!("upright-shaders-{}", std::process::id()));
        fs::create_dir_all(root.join("shaders")).unwrap();
        let source = root.join("shaders/a.wgsl");
        for change in [Some("1.0"), Some("0.5"), None] {
            let text =
                |value| format!("@fragment fn f() -> @location(0) f32 {{ return {value}; }}");
            change
                .map_or_else(|| fs::remove_file(&source), |v| fs::write(&source, text(v)))
                .unwrap();
            assert!(run(&root, FOLDERS[0], true).unwrap_err().to_string().contains("a.vulkan"));
            run(&root, FOLDERS[0], false).unwrap();
            run(&root, FOLDERS[0], true).unwrap();
        }
        fs::remove_dir_all(root).unwrap();
    }
}
