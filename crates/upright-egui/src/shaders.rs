//! The crate's shaders. `cargo xtask shaders` compiles its `shaders/` into `compiled/`.

use upright::{Backend, Device, Result, Shader};

/// One shader file, compiled for each backend.
pub(crate) struct Compiled {
    vulkan: &'static [u8],
    gl: &'static [u8],
}

macro_rules! compiled {
    ($name:literal) => {
        Compiled {
            vulkan: if cfg!(target_arch = "wasm32") {
                &[]
            } else {
                include_bytes!(concat!("compiled/", $name, ".vulkan"))
            },
            gl: include_bytes!(concat!("compiled/", $name, ".gl")),
        }
    };
}

pub(crate) const PAINTER: Compiled = compiled!("painter");
#[cfg(feature = "inspector")]
pub(crate) const INSPECTOR: Compiled = compiled!("inspector");

impl Compiled {
    #[allow(unsafe_code)]
    pub fn load(&self, device: &Device) -> Result<Shader> {
        let bytes = match device.caps().backend {
            Backend::Vulkan => self.vulkan,
            Backend::Gl => self.gl,
        };
        // SAFETY: the bytes are part of this crate, and upright's compiler made them.
        unsafe { Shader::from_compiled(bytes) }
    }
}
