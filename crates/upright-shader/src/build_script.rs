//! Compiling a folder from a build script.

use crate::front::Language;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use upright_core::{Error, Result, error};

/// Compiles each shader file in `dir` to `$OUT_DIR/upright/<file name>.shader`, where upright's
/// `include_shader!` finds it. Files in subfolders keep their path below `dir`.
///
/// Call it from `build.rs`. Cargo runs it again when anything in `dir` changes. SPIR-V is left out
/// when the target is wasm32.
///
/// ```no_run
/// upright_shader::build("shaders")?;
/// # Ok::<(), upright_shader::Error>(())
/// ```
pub fn build(dir: impl AsRef<Path>) -> Result<()> {
    let dir = dir.as_ref();
    let out = env::var_os("OUT_DIR").ok_or_else(|| {
        error!(Invalid, "OUT_DIR is not set: call build from a build script, or use compile_file")
    })?;
    println!("cargo::rerun-if-changed={}", dir.display());
    let with_spirv = !env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32");
    build_folder(dir, &PathBuf::from(out).join("upright"), with_spirv)
}

fn build_folder(dir: &Path, out: &Path, with_spirv: bool) -> Result<()> {
    let mut entries = fs::read_dir(dir)
        .and_then(Iterator::collect::<io::Result<Vec<_>>>)
        .map_err(failed("read the folder", dir))?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let (path, name) = (entry.path(), entry.file_name());
        let name = name.to_string_lossy();
        // Editors' lock files and macOS's resource forks carry the shader's extension.
        if name.starts_with('.') {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            build_folder(&path, &out.join(&*name), with_spirv)?;
        } else if Language::of(&name).is_ok() {
            let mut module = crate::compile_file(&path)?;
            if !with_spirv {
                module.entry_points.iter_mut().for_each(|entry| entry.spirv = None);
            }
            let file = out.join(format!("{name}.shader"));
            fs::create_dir_all(out)
                .and_then(|()| fs::write(&file, module.encode()))
                .map_err(failed("write", &file))?;
        }
    }
    Ok(())
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |why| error!(Shader, "cannot {action} {}: {why}", path.display())
}
