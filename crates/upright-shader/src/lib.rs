//! Compiles WGSL, Vulkan-style GLSL 450 and SPIR-V for every backend of upright.
//!
//! Call [`build`] from a build script, so that the program ships no compiler, or [`compile`] at
//! run time.
//!
//! ```
//! let source = "@fragment fn red() -> @location(0) vec4f { return vec4f(1, 0, 0, 1); }";
//! let module = upright_shader::compile("red.wgsl", source.as_bytes())?;
//! assert_eq!(module.entry_points[0].name, "red");
//! # Ok::<(), upright_shader::Error>(())
//! ```
#![forbid(unsafe_code)]

mod back;
mod build_script;
mod fault;
mod front;
mod ir;
mod layout;
mod limits;
mod lower;
mod reflect;
mod support;
mod translate;

pub use build_script::build;
pub use limits::{MAX_NESTING, MAX_SOURCE_BYTES};
pub use upright_core::shader::Module;
pub use upright_core::{Error, Result};

use front::Language;
use limits::Budget;
use std::io::Read;
use std::path::Path;
use upright_core::{ensure, error};

/// Compiles every entry point of `source` for every backend.
///
/// The name gives the language and appears in errors: `.wgsl`; `.vert`, `.frag` or `.comp` for
/// GLSL, with or without `.glsl` after it; `.spv`. Text must be UTF-8.
pub fn compile(file_name: &str, source: &[u8]) -> Result<Module> {
    let language = Language::of(file_name)?;
    ensure!(
        source.len() <= MAX_SOURCE_BYTES,
        Limit,
        "{file_name}: a shader may have at most {MAX_SOURCE_BYTES} bytes; split the file"
    );
    let text =
        if language == Language::Spirv { None } else { Some(front::text(file_name, source)?) };
    let name = file_name.rsplit(['/', '\\']).next().unwrap_or_default();
    isolated(file_name, || {
        let (text, budget) = (text.as_deref(), Budget::default());
        front::parse(language, source, text.unwrap_or_default(), &budget)
            .map_err(|fault| fault.into_error(file_name, text))
            .and_then(|parsed| {
                translate::translate(name, &parsed.module, &parsed.layouts, &budget)
                    .map_err(|fault| parsed.locate(fault).into_error(file_name, text))
            })
    })
}

/// Reads a file and [`compile`]s it.
pub fn compile_file(path: impl AsRef<Path>) -> Result<Module> {
    let path = path.as_ref();
    let mut source = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut source))
        .map_err(|why| error!(Shader, "cannot read {}: {why}", path.display()))?;
    compile(&path.to_string_lossy(), &source)
}

/// naga recurses as deep as a shader nests and asserts on some malformed input. On a thread of
/// its own neither depends on the caller's stack or unwinds into the caller.
fn isolated<T: Send>(file_name: &str, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if cfg!(target_family = "wasm") {
        return work();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("upright-shader".into());
        let thread = thread.stack_size(limits::STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread
            .map_err(|why| error!(OutOfMemory, "{file_name}: cannot start the compiler: {why}"))?;
        thread.join().unwrap_or_else(|panic| {
            let owned = panic.downcast_ref::<String>().map(String::as_str);
            let why = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or_default();
            Err(error!(Shader, "{file_name}: the compiler failed on this shader: {why}"))
        })
    })
}
