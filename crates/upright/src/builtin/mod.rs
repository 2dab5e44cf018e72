//! The code of the built-in shaders, for the backends that are built in.
//!
//! `cargo xtask shaders` compiles `shaders/` into `compiled/`, and packs each file.

use crate::handle::shader::Shader;
use upright_core::shader::Module;
use upright_core::{Backend, Result, packed, used};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum File {
    Cover,
    Shrink,
    Texels,
    Samples,
    Indirect,
}

impl File {
    pub const COUNT: usize = Self::Indirect as usize + 1;
}

pub(crate) fn load(file: File, backend: Backend) -> Result<Shader> {
    Module::decode_current(&packed::unpack(code(file, backend))).map(Shader::new)
}

fn code(file: File, backend: Backend) -> &'static [u8] {
    macro_rules! compiled {
        ($name:literal) => {
            match backend {
                #[cfg(all(feature = "vulkan", not(target_arch = "wasm32")))]
                Backend::Vulkan => include_bytes!(concat!("compiled/", $name, ".vulkan")),
                #[cfg(feature = "gl")]
                Backend::Gl => include_bytes!(concat!("compiled/", $name, ".gl")),
                #[allow(unreachable_patterns, reason = "reached when a backend is left out")]
                _ => &[],
            }
        };
    }
    match file {
        File::Cover => compiled!("cover"),
        File::Shrink => compiled!("shrink"),
        File::Texels
            if used::DEPTH_TEXTURES.get() || used::COPIES.get() || used::READBACKS.get() =>
        {
            compiled!("texels")
        }
        File::Texels => &[],
        // WebGL2 has no use for these two.
        File::Samples | File::Indirect if cfg!(target_arch = "wasm32") => &[],
        File::Samples => compiled!("samples"),
        File::Indirect => compiled!("indirect"),
    }
}
