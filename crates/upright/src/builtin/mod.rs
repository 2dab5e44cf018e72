//! The built-in shaders, and their pipelines, made when first needed.
//!
//! `cargo xtask shaders` compiles `shaders/` into `compiled/`.

use crate::Shader;
use crate::device::State;
use crate::resource::{Entry, PipelineKey};
use rustc_hash::FxHashMap;
use upright_core::backend::SamplerId;
use upright_core::shader::{Module, Stage};
use upright_core::{Backend, Blend, Compare, Depth, Result, Stencil, StencilOp};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum File {
    Cover,
    Shrink,
    Texels,
    Samples,
    Indirect,
}

/// A built-in pipeline.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Builtin {
    pub file: File,
    pub entry: &'static str,
    pub writes: Writes,
    pub only_sample: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Writes {
    Color,
    Depth,
    /// Adds to the colour where this stencil bit is set.
    ColorWhereStencil(u8),
    /// Sets this stencil bit.
    Stencil(u8),
}

impl Builtin {
    pub const fn new(file: File, entry: &'static str, writes: Writes) -> Self {
        Self { file, entry, writes, only_sample: None }
    }
}

#[derive(Default)]
pub(crate) struct Builtins {
    shaders: [Option<Shader>; 5],
    pipelines: FxHashMap<Builtin, u32>,
    nearest: Option<SamplerId>,
}

/// A file's code for the backends that are built in.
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
        File::Texels => compiled!("texels"),
        // WebGL2 has no use for these two.
        File::Samples | File::Indirect if cfg!(target_arch = "wasm32") => &[],
        File::Samples => compiled!("samples"),
        File::Indirect => compiled!("indirect"),
    }
}

impl State {
    pub fn cover_shader(&mut self) -> Result<Shader> {
        self.builtin_shader(File::Cover)
    }

    fn builtin_shader(&mut self, file: File) -> Result<Shader> {
        match &mut self.builtins.shaders[file as usize] {
            Some(shader) => Ok(shader.clone()),
            vacant => Ok(vacant
                .insert(Shader::new(Module::decode(code(file, self.caps.backend))?))
                .clone()),
        }
    }

    /// The slot of a built-in pipeline.
    pub fn builtin_pipeline(&mut self, builtin: Builtin) -> Result<u32> {
        if let Some(slot) = self.builtins.pipelines.get(&builtin) {
            return Ok(*slot);
        }
        let (shader, entry) = (self.builtin_shader(builtin.file)?, Some(builtin.entry));
        let stages = match builtin.file {
            File::Indirect => vec![Entry::find(&shader, Stage::Compute, entry)?],
            _ => vec![
                Entry::find(&self.cover_shader()?, Stage::Vertex, None)?,
                Entry::find(&shader, Stage::Fragment, entry)?,
            ],
        };
        let mut key = PipelineKey::plain(builtin.entry.into(), stages);
        key.raster.only_sample = builtin.only_sample;
        match builtin.writes {
            Writes::Color => {}
            Writes::Depth => key.raster.depth = Depth::write(Compare::Always),
            Writes::ColorWhereStencil(bit) => {
                key.raster.stencil = Some(Stencil {
                    read_mask: bit,
                    ..Stencil::new(Compare::Equal, StencilOp::Keep)
                });
                key.colors[0].0 = Some(Blend::ADD);
            }
            Writes::Stencil(bit) => {
                key.raster.stencil = Some(Stencil {
                    write_mask: bit,
                    ..Stencil::new(Compare::Always, StencilOp::Replace)
                });
            }
        }
        let caps = self.driver.caps().clone();
        let slot = self.add_pipeline(key, &caps)?;
        self.builtins.pipelines.insert(builtin, slot);
        Ok(slot)
    }

    pub fn nearest_sampler(&mut self) -> Result<SamplerId> {
        match self.builtins.nearest {
            Some(sampler) => Ok(sampler),
            None => {
                let id = self.sampler_ids.allocate();
                self.driver.create_sampler(id, &crate::Sampler::nearest().0)?;
                Ok(*self.builtins.nearest.insert(id))
            }
        }
    }
}
