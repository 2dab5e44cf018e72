//! Compiled shaders.

use super::debug_as;
use std::hash::BuildHasher;
use std::sync::Arc;
use upright_core::Result;
use upright_core::shader::{Block, EntryPoint, Module, Slot, Stage};

/// The entry points of one source file, compiled for every backend. It belongs to no device.
///
/// Compile from a build script and load with [`include_shader!`](crate::include_shader), or at run
/// time with `Shader::compile` and the `shader-compiler` feature.
#[derive(Clone)]
pub struct Shader {
    pub(crate) module: Arc<Module>,
    pub(crate) hash: u64,
}

impl Shader {
    /// Compiles WGSL, Vulkan-style GLSL 450 or SPIR-V. The file name's extension tells which:
    /// `.wgsl`, `.vert`, `.frag`, `.comp` or `.spv`.
    #[cfg(feature = "shader-compiler")]
    pub fn compile(file_name: &str, source: impl AsRef<[u8]>) -> Result<Self> {
        upright_shader::compile(file_name, source.as_ref()).map(Self::new)
    }

    /// Reads and compiles a file.
    #[cfg(feature = "shader-compiler")]
    pub fn compile_file(path: impl AsRef<std::path::Path>) -> Result<Self> {
        upright_shader::compile_file(path.as_ref()).map(Self::new)
    }

    /// Loads what the `upright-shader` crate has compiled and encoded. Damage is an error.
    ///
    /// # Safety
    /// The code goes to the driver as it is, and a checksum cannot tell a forgery: the bytes must
    /// not come from anyone who might have crafted them. Compile such shaders from source.
    #[allow(unsafe_code)]
    pub unsafe fn from_compiled(bytes: &[u8]) -> Result<Self> {
        Module::decode(bytes).map(Self::new)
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
        self.hash == other.hash && self.module == other.module
    }
}

debug_as!(Shader, |shader| shader.name());

/// Loads a shader that `upright_shader::build` compiled in this package's build script, by its
/// file name: `include_shader!("lit.wgsl")?`.
#[macro_export]
macro_rules! include_shader {
    ($file_name:literal) => {{
        let bytes = include_bytes!(concat!(env!("OUT_DIR"), "/upright/", $file_name, ".shader"));
        // SAFETY: the package's own build script made these bytes.
        unsafe { $crate::Shader::from_compiled(bytes) }
    }};
}
