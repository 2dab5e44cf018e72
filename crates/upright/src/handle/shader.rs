//! Compiled shaders.

use crate::debug::debug_as;
use std::hash::BuildHasher;
#[cfg(feature = "wgsl-compiler")]
use std::path::Path;
use std::sync::Arc;
use upright_core::shader::{Block, COMBINED_SAMPLER, EntryPoint, Member, Module, Slot, Stage};
use upright_core::{Error, Result, error};

/// The entry points of one source file, compiled for every backend. It belongs to no device.
///
/// Compile from a build script and load with [`include_shader!`](crate::include_shader), or at run
/// time with `Shader::compile` and the `wgsl-compiler` or `shader-compiler` feature.
#[derive(Clone)]
pub struct Shader {
    pub(crate) module: Arc<Module>,
    pub(crate) hash: u64,
}

impl Shader {
    /// Compiles WGSL, GLSL or SPIR-V. The file name's extension tells which: `.wgsl`, `.vert`,
    /// `.frag`, `.comp` or `.spv`. It reads no files. GLSL needs the `shader-compiler` feature, and
    /// cannot be compiled in a browser.
    ///
    /// # Errors
    /// `Shader`, with the place, for a fault in the source; `Limit` past a limit of the compiler.
    #[cfg(feature = "wgsl-compiler")]
    pub fn compile(file_name: &str, source: impl AsRef<[u8]>) -> Result<Self> {
        upright_shader::compile(file_name, source.as_ref()).map(Self::new)
    }

    /// Reads and compiles a file, with those that it includes or imports.
    ///
    /// # Errors
    /// As for [`compile`](Self::compile), and `Shader` if a file cannot be read.
    #[cfg(feature = "wgsl-compiler")]
    pub fn compile_file(path: impl AsRef<Path>) -> Result<Self> {
        upright_shader::compile_file(path.as_ref()).map(Self::new)
    }

    /// Loads what the `upright-shader` crate has compiled and encoded.
    ///
    /// # Errors
    /// If the bytes are damaged, or come from a later release.
    ///
    /// # Safety
    /// The code goes to the driver as it is, and a checksum cannot tell a forgery: the bytes must
    /// not come from anyone who might have crafted them. Compile such shaders from source.
    #[allow(unsafe_code)]
    pub unsafe fn from_compiled(bytes: &[u8]) -> Result<Self> {
        Module::decode(bytes).map(Self::new)
    }

    /// For `include_shader!`, whose bytes are of this release.
    ///
    /// # Safety
    /// As for [`from_compiled`](Self::from_compiled).
    #[doc(hidden)]
    #[allow(unsafe_code)]
    pub unsafe fn from_build_script(bytes: &[u8]) -> Result<Self> {
        Module::decode_current(bytes).map(Self::new)
    }

    pub(crate) fn new(module: Module) -> Self {
        let code = |entry: &EntryPoint| {
            let (spirv, glsl) = (entry.spirv.as_ref(), entry.glsl.as_ref());
            rustc_hash::FxBuildHasher
                .hash_one((spirv.map(|code| &code.words), glsl.map(|code| &code.source)))
        };
        let hash = module
            .entry_points
            .iter()
            .fold(0, |hash: u64, entry| hash.rotate_left(7) ^ code(entry));
        Self { hash, module: Arc::new(module) }
    }

    /// Its file's name.
    pub fn name(&self) -> &str {
        &self.module.name
    }

    /// The layout of its per-draw uniforms.
    pub fn uniforms(&self) -> Option<&Block> {
        self.module.entry_points.iter().find_map(|entry| entry.uniforms.as_ref())
    }

    /// Whether one of its fragment entry points writes the colour buffer at this index.
    pub fn writes_color(&self, index: u32) -> bool {
        let fragments =
            self.module.entry_points.iter().filter(|entry| entry.stage == Stage::Fragment);
        fragments.flat_map(|entry| &entry.outputs).any(|output| output.location == index)
    }

    /// The layout of the uniform or storage block at a binding that it uses.
    pub fn block(&self, group: u32, binding: u32) -> Option<&Block> {
        let mut bindings = self.module.entry_points.iter().flat_map(|entry| &entry.bindings);
        bindings.find(|used| used.slot == Slot { group, binding })?.block.as_ref()
    }
}

impl PartialEq for Shader {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.module, &other.module)
            || self.hash == other.hash && self.module == other.module
    }
}

debug_as!(Shader, |shader| shader.name());

/// Compiles variants of shaders at run time, and says where included files come from.
///
/// ```
/// let source = "@fragment fn f() -> @location(0) f32 { @if(FOG) { return 0.5; } return 1.0; }";
/// let foggy = upright::ShaderCompiler::new().define("FOG", true).compile("lit.wgsl", source)?;
/// # Ok::<(), upright::Error>(())
/// ```
#[cfg(feature = "wgsl-compiler")]
#[derive(Clone, Debug, Default)]
pub struct ShaderCompiler(upright_shader::Compiler);

#[cfg(feature = "wgsl-compiler")]
impl ShaderCompiler {
    /// One with no defines.
    pub fn new() -> Self {
        Self::default()
    }

    /// Defines a macro for GLSL, and a condition for WGSL's `@if`, which holds unless the value is
    /// `false` or `0`. For GLSL, `true` and `false` become 1 and 0.
    pub fn define(self, name: &str, value: impl std::fmt::Display) -> Self {
        Self(self.0.define(name, value))
    }

    /// The folder where `#include <..>` and `import package::..` start; by default the shader's.
    pub fn root(self, folder: impl Into<std::path::PathBuf>) -> Self {
        Self(self.0.root(folder))
    }

    /// Reads every file through this function instead of from disk. With one, source that is given
    /// as text can include and import too.
    pub fn resolver(
        self,
        read: impl Fn(&Path) -> std::io::Result<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self(self.0.resolver(read))
    }

    /// Like [`Shader::compile`].
    ///
    /// # Errors
    /// As there, and `Invalid` for a define that is no name with one line of text.
    pub fn compile(&self, file_name: &str, source: impl AsRef<[u8]>) -> Result<Shader> {
        self.0.compile(file_name, source.as_ref()).map(Shader::new)
    }

    /// Like [`Shader::compile_file`].
    ///
    /// # Errors
    /// As there, and `Invalid` for a define that is no name with one line of text.
    pub fn compile_file(&self, path: impl AsRef<Path>) -> Result<Shader> {
        self.0.compile_file(path.as_ref()).map(Shader::new)
    }

    /// Reads and compiles a vertex and a fragment shader in GLSL together, as OpenGL links a
    /// program: varyings, uniforms and samplers without numbers are matched by name.
    ///
    /// # Errors
    /// As for [`compile_file`](Self::compile_file), and `Shader` if the stages disagree.
    pub fn link(
        &self,
        vertex: impl AsRef<Path>,
        fragment: impl AsRef<Path>,
    ) -> Result<[Shader; 2]> {
        Ok(self.0.link(vertex.as_ref(), fragment.as_ref())?.map(Shader::new))
    }
}

/// Where these entry points have a resource of this name, perhaps several times. A combined sampler
/// is at its texture's binding.
pub(crate) fn slots_named<'a>(
    entry_points: impl Iterator<Item = &'a EntryPoint>,
    name: &str,
) -> impl Iterator<Item = Slot> {
    let bindings = entry_points.flat_map(|entry| &entry.bindings);
    let named = bindings.filter(move |it| it.name == name && !name.is_empty());
    named.map(|it| it.slot).filter(|slot| slot.binding < COMBINED_SAMPLER)
}

/// Says which names there are.
#[cold]
pub(crate) fn no_such_name(
    entry_points: &mut dyn Iterator<Item = &EntryPoint>,
    name: &str,
) -> Error {
    let mut names = Vec::new();
    for binding in entry_points.flat_map(|entry| &entry.bindings) {
        if binding.slot.binding < COMBINED_SAMPLER && !names.contains(&&binding.name) {
            names.push(&binding.name);
        }
    }
    error!(Binding, "it uses no resource named {name:?}; those that it uses are {names:?}")
}

/// Refuses stages whose GLSL leaves things to be matched by name, if they were numbered apart and
/// the numbers disagree.
pub(crate) fn check_names(vertex: &EntryPoint, fragment: &EntryPoint) -> Result<()> {
    if vertex.varying_names.is_none() && fragment.varying_names.is_none() {
        return Ok(());
    }
    let named = fragment.varying_names.iter().flatten();
    let mut inputs = named.filter(|it| fragment.inputs.iter().any(|input| input.location == it.0));
    let varying = match &vertex.varying_names {
        Some(outputs) => inputs.find(|input| !outputs.contains(input)),
        None => inputs.next().filter(|first| inputs.any(|other| other.1 != first.1)),
    };
    let binding = fragment.bindings.iter().find(|own| {
        let other = vertex.bindings.iter().find(|other| other.slot == own.slot);
        other.is_some_and(|it| it.block != own.block || own.block.is_none() && it.name != own.name)
    });
    let [theirs, own] = [vertex, fragment].map(|it| it.uniforms.iter().flat_map(|it| &it.members));
    let uniform = { own }.find(|own| {
        let overlaps =
            |it: &&Member| it.offset < own.offset + own.size && own.offset < it.offset + it.size;
        theirs.clone().find(overlaps).is_some_and(|other| other != *own)
    });
    let names = [varying.map(|it| &it.1), binding.map(|it| &it.name), uniform.map(|it| &it.name)];
    match names.into_iter().flatten().next() {
        None => Ok(()),
        Some(name) => Err(error!(
            Shader,
            "the vertex shader has something else where the fragment shader has \"{name}\"; link \
             the two with ShaderCompiler::link, or in a build script by giving them one file name"
        )),
    }
}

/// Loads a shader that `upright_shader::build` compiled in this package's build script, by its
/// file name: `include_shader!("lit.wgsl")?`.
#[macro_export]
macro_rules! include_shader {
    ($file_name:literal) => {{
        let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/upright/", $file_name, ".shader"));
        // SAFETY: the package's own build script made these bytes.
        unsafe { $crate::Shader::from_build_script(bytes) }
    }};
}
