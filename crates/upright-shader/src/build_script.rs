//! Finds the shaders in a folder for a build script, and writes what they compile to.

use crate::front::{self, Language};
use crate::sources::read_file;
use crate::structs::{self, Structs};
use naga::ShaderStage;
use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{env, fs, io};
use upright_core::shader::Module;
use upright_core::{Error, Result, ensure, error};

/// Compiles one file, or links a vertex shader and a fragment shader.
pub type Compile<'a> = &'a dyn Fn(&[&Path]) -> Result<(Vec<Module>, Structs)>;

/// By shader. A script may build several folders or variants, whose structs go into one file.
static STRUCTS: Mutex<BTreeMap<String, Structs>> = Mutex::new(BTreeMap::new());

pub fn build(dir: &Path, prefix: &str, compile: Compile) -> Result<()> {
    let out = env::var_os("OUT_DIR").ok_or_else(|| {
        error!(Invalid, "OUT_DIR is not set: call build from a build script, or use compile_file")
    })?;
    let stays_within =
        !prefix.contains("..") && !prefix.contains(':') && !prefix.starts_with(['/', '\\']);
    ensure!(stays_within, Invalid, "the prefix {prefix:?} would lead out of OUT_DIR");
    watch(dir);
    let with_spirv = !env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32");
    let mut files = Vec::new();
    find_shaders(dir, &mut files)?;
    let (out, mut errors) = (Path::new(&out).join("upright"), Vec::new());
    let name =
        |path: &Path| format!("{prefix}{}", path.strip_prefix(dir).unwrap_or(path).display());
    let mut described = Vec::new();
    for group in groups(&files) {
        let (modules, structs) = match compile(&group) {
            Ok(compiled) => compiled,
            Err(error) => {
                // Linking stops at the first stage that is wrong.
                let alone = group.iter().filter(|_| group.len() > 1);
                errors.push(error);
                errors.extend(alone.filter_map(|path| compile(&[path]).err()));
                continue;
            }
        };
        for (path, mut module) in group.iter().zip(modules) {
            if !with_spirv {
                module.entry_points.iter_mut().for_each(|entry| entry.spirv = None);
            }
            save(&out.join(name(path) + ".shader"), &module.encode())?;
        }
        described.push((name(group[0]), structs));
    }
    report(errors)?;
    let mut all = STRUCTS.lock().unwrap_or_else(PoisonError::into_inner);
    all.extend(described);
    save(&out.join("structs.rs"), structs::write(&all).as_bytes())
}

/// One error with the messages of all. A bad file that several include is told of once.
fn report(errors: Vec<Error>) -> Result<()> {
    let Some(kind) = errors.first().map(Error::kind) else { return Ok(()) };
    let (mut seen, mut messages) =
        (HashSet::new(), Vec::from_iter(errors.iter().map(Error::to_string)));
    messages.retain(|message| seen.insert(message.clone()));
    Err(Error::new(kind, messages.join("\n\n")))
}

fn save(file: &Path, bytes: &[u8]) -> Result<()> {
    (file.parent().map_or(Ok(()), fs::create_dir_all))
        .and_then(|()| fs::write(file, bytes))
        .map_err(failed("write", file))
}

/// Has cargo run the script again when this changes.
pub fn watch(path: &Path) {
    let name = path.to_string_lossy();
    // Cargo takes a path that is missing as always changed, and each line as an instruction.
    if path.exists() && !name.contains('\n') {
        println!("cargo::rerun-if-changed={name}");
    }
}

fn find_shaders(dir: &Path, found: &mut Vec<(PathBuf, Language)>) -> Result<()> {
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
            find_shaders(&path, found)?;
        } else if let Ok(language) = Language::of(&name) {
            let text = str::from_utf8;
            let is_library = |bytes: Vec<u8>| text(&bytes).is_ok_and(front::is_wgsl_library);
            if !(language == Language::Wgsl && read_file(&path).is_ok_and(is_library)) {
                found.push((path, language));
            }
        }
    }
    Ok(())
}

/// Each file alone, but for a vertex and a fragment shader whose names differ only in the stage.
fn groups(files: &[(PathBuf, Language)]) -> Vec<Vec<&Path>> {
    let stem = |path: &Path| {
        let is_doubled = path.extension().is_some_and(|it| it.eq_ignore_ascii_case("glsl"));
        if is_doubled { path.with_extension("") } else { path.into() }.with_extension("")
    };
    let only = |stage, like: &Path| {
        let mut all =
            files.iter().filter(|it| it.1 == Language::Glsl(stage) && stem(&it.0) == stem(like));
        all.next().filter(|_| all.next().is_none()).map(|it| it.0.as_path())
    };
    let mut groups = Vec::new();
    for (path, _) in files {
        match only(ShaderStage::Vertex, path).zip(only(ShaderStage::Fragment, path)) {
            Some((vertex, fragment)) if vertex == path => groups.push(vec![vertex, fragment]),
            Some((_, fragment)) if fragment == path => {}
            _ => groups.push(vec![path.as_path()]),
        }
    }
    groups
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |why| error!(Shader, "cannot {action} {}: {why}", path.display())
}
