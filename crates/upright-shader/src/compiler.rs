//! The crate's entry: takes a shader from its name and bytes to a compiled module.

use crate::build_script;
use crate::fault::Outcome;
use crate::front::{self, Language, Parsed};
use crate::limits::{self, Budget};
use crate::sources::{self, Resolver, Sources};
use crate::structs;
use crate::translate::translate;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};
use upright_core::shader::Module;
use upright_core::{Result, ensure, error};

/// Compiles every entry point of `source` for every backend. It reads no files.
///
/// The name gives the language and appears in errors: `.wgsl` or `.wesl`; `.vert`, `.frag` or
/// `.comp` for GLSL, with or without `.glsl` after it; `.spv`. Text must be UTF-8.
pub fn compile(file_name: &str, source: &[u8]) -> Result<Module> {
    Compiler::new().compile(file_name, source)
}

/// Reads a file, with those that it includes or imports, and [`compile`]s it.
pub fn compile_file(path: impl AsRef<Path>) -> Result<Module> {
    Compiler::new().compile_file(path)
}

/// Compiles each shader file in `dir` to `$OUT_DIR/upright/<file name>.shader`, where upright's
/// `include_shader!` finds it. Files in subfolders keep their path below `dir`.
///
/// Call it from `build.rs`. Cargo runs it again when anything in `dir`, or any included file,
/// changes. WGSL files without an entry point are left for others to import. A `.vert` and a
/// `.frag` file of one name are [linked](Compiler::link). SPIR-V is left out when the target is
/// wasm32.
///
/// It also writes the Rust structs of the shaders' blocks and vertex inputs, which upright's
/// `include_structs!` declares. The error tells of every file that does not compile.
///
/// ```no_run
/// upright_shader::build("shaders")?;
/// # Ok::<(), upright_shader::Error>(())
/// ```
pub fn build(dir: impl AsRef<Path>) -> Result<()> {
    Compiler::new().build(dir, "")
}

/// Compiles variants of shaders, and says where included files come from.
///
/// ```
/// let source = "@fragment fn f() -> @location(0) f32 { @if(FOG) { return 0.5; } return 1.0; }";
/// let foggy = upright_shader::Compiler::new().define("FOG", true);
/// foggy.compile("lit.wgsl", source.as_bytes())?;
/// # Ok::<(), upright_shader::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Compiler {
    defines: Vec<(String, String)>,
    root: Option<PathBuf>,
    resolver: Option<Arc<Resolver>>,
}

impl Compiler {
    /// One with no defines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro for GLSL, and a condition for WGSL's `@if`, which holds unless the value is
    /// `false` or `0`. For GLSL, `true` and `false` become 1 and 0, which `#if` can test.
    pub fn define(mut self, name: &str, value: impl fmt::Display) -> Self {
        let value = match value.to_string() {
            value if value == "true" => "1".into(),
            value if value == "false" => "0".into(),
            value => value,
        };
        self.defines.retain(|(other, _)| other != name);
        self.defines.push((name.into(), value));
        self
    }

    /// The folder where `#include <..>` and `import package::..` start. It is by default the
    /// shader's own, or the one given to [`build`](Self::build).
    pub fn root(mut self, folder: impl Into<PathBuf>) -> Self {
        self.root = Some(folder.into());
        self
    }

    /// Reads every file through this function instead of from disk. With one, source that is given
    /// as text can include and import too. It is asked for paths with `.` and `..` worked out, and
    /// also for files that an `#if` then leaves out.
    pub fn resolver(
        mut self,
        read: impl Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        self.resolver = Some(Arc::new(read));
        self
    }

    /// Like [`compile`].
    pub fn compile(&self, file_name: &str, source: &[u8]) -> Result<Module> {
        let files = [(Path::new(file_name), source)];
        self.run(files, self.resolver.as_deref(), |_, _| ()).map(|([only], ())| only)
    }

    /// Like [`compile_file`].
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Module> {
        self.run_files([path.as_ref()], |_, _| ()).map(|([only], ())| only)
    }

    /// Reads and compiles a vertex and a fragment shader in GLSL together, as OpenGL links a
    /// program: varyings, uniforms and samplers without numbers are matched by name.
    pub fn link(
        &self,
        vertex: impl AsRef<Path>,
        fragment: impl AsRef<Path>,
    ) -> Result<[Module; 2]> {
        self.run_files([vertex.as_ref(), fragment.as_ref()], |_, _| ()).map(|(both, ())| both)
    }

    /// Like [`build`], with `prefix` before each name: after `build("shaders", "fog/")`, there is
    /// `include_shader!("fog/lit.wgsl")`.
    pub fn build(&self, dir: impl AsRef<Path>, prefix: &str) -> Result<()> {
        let (dir, inner) = (dir.as_ref(), self.resolver.clone());
        let root = self.root.as_deref().unwrap_or(dir);
        let compiler = self.clone().root(root).resolver(move |path| {
            let read = inner.as_deref().unwrap_or(&sources::read_file)(path);
            read.inspect(|_| build_script::watch(path))
        });
        build_script::build(dir, prefix, &|paths| match *paths {
            [vertex, fragment] => compiler
                .run_files([vertex, fragment], structs::gather)
                .map(|it| (it.0.into(), it.1)),
            _ => compiler.run_files([paths[0]], structs::gather).map(|it| (it.0.into(), it.1)),
        })
    }

    fn run_files<const N: usize, T: Send>(
        &self,
        paths: [&Path; N],
        describe: Describe<T>,
    ) -> Result<([Module; N], T)> {
        let resolver = self.resolver.as_deref().unwrap_or(&sources::read_file);
        let read = |path: &Path| {
            let asked =
                if self.resolver.is_some() { sources::normalise(path) } else { path.into() };
            resolver(&asked).map_err(|why| error!(Shader, "cannot read {}: {why}", path.display()))
        };
        let contents = paths.into_iter().map(read).collect::<Result<Vec<_>>>()?;
        self.run(std::array::from_fn(|at| (paths[at], &contents[at][..])), Some(resolver), describe)
    }

    /// Compiles one file, or links two.
    fn run<const N: usize, T: Send>(
        &self,
        files: [(&Path, &[u8]); N],
        resolver: Option<&Resolver>,
        describe: Describe<T>,
    ) -> Result<([Module; N], T)> {
        self.check_defines()?;
        isolated(files[0].0, || {
            let mut inputs = Vec::new();
            for (path, bytes) in files {
                let language = Language::of(&path.to_string_lossy())?;
                let root = self.root.as_deref().or(path.parent()).unwrap_or(path);
                let sources = Sources::new(path, bytes, language.is_text(), root, resolver)?;
                inputs.push(front::Input { language, bytes, sources });
            }
            let budget = Budget::default();
            let parsed = front::parse(&mut inputs, &self.defines, &budget)?;
            let modules = inputs.iter().zip(&parsed).map(|(input, parts)| {
                let name = input.sources.name();
                let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
                assemble(name, parts, &budget).map_err(|fault| input.sources.error(fault))
            });
            let modules = modules.collect::<Result<Vec<_>>>()?;
            Ok((
                modules.try_into().expect("each file gives one module"),
                describe(&inputs, &parsed),
            ))
        })
    }

    /// A define must stay within its line.
    fn check_defines(&self) -> Result<()> {
        for (name, value) in &self.defines {
            let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(is_name, Invalid, "{name:?} cannot be defined; use letters, digits and _");
            let is_plain = value.chars().all(|c| matches!(c, ' '..='~') && c != '\\')
                && !value.contains("/*")
                && value.len() <= limits::MAX_DEFINE_BYTES;
            ensure!(
                is_plain,
                Invalid,
                "the value of {name} must be at most {} characters of ASCII on one line, with no \
                 \\ or /*",
                limits::MAX_DEFINE_BYTES
            );
        }
        Ok(())
    }
}

/// Works out more about files that have compiled, from the parts that each was parsed into.
type Describe<T> = fn(&[front::Input], &[Vec<Parsed>]) -> T;

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Compiler");
        fields.field("defines", &self.defines).field("root", &self.root).finish_non_exhaustive()
    }
}

/// The parts of one file declare the same overrides.
fn assemble(name: &str, parts: &[Parsed], budget: &Budget) -> Outcome<Module> {
    let mut whole = Module { name: name.into(), entry_points: Vec::new(), overrides: Vec::new() };
    for parsed in parts {
        let part = translate(name, &parsed.module, &parsed.layouts, budget);
        let Module { entry_points, overrides, .. } = part.map_err(|fault| parsed.locate(fault))?;
        whole.overrides = overrides;
        for mut entry in entry_points {
            entry.varying_names.clone_from(&parsed.varying_names);
            whole.entry_points.push(entry);
        }
    }
    Ok(whole)
}

/// The parsers recurse as deep as a shader nests, and naga asserts on some malformed input. On a
/// thread of its own neither depends on the caller's stack or unwinds into the caller.
fn isolated<T: Send>(path: &Path, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    if cfg!(target_family = "wasm") {
        return work();
    }
    let file_name = path.display();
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
