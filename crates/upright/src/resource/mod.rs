//! What draws use: textures, buffers, samplers, shaders, pipelines and bindings.

mod bindings;
mod buffer;
mod groups;
mod interface;
mod matching;
mod part;
mod pipeline;
mod pipeline_table;
mod sampler;
mod shader;
mod texture;
mod texture_builder;
mod upload;

pub use bindings::{Bindings, BindingsBuilder, Resource};
pub use buffer::{Buffer, BufferBuilder, Index, Mesh};
pub use part::TexturePart;
pub use pipeline::{ComputePipeline, ComputePipelineBuilder, Pipeline, PipelineBuilder};
pub use sampler::{Sampler, SamplerBuilder};
pub use shader::Shader;
#[cfg(feature = "wgsl-compiler")]
pub use shader::ShaderCompiler;
pub use texture::Texture;
pub use texture_builder::TextureBuilder;

pub(crate) use bindings::{Bound, BoundSet, Owned};
pub(crate) use groups::{Groups, NO_LAYOUT, Shortcut, Wanted, Watched};
pub(crate) use matching::Matcher;
pub(crate) use pipeline_table::{Entry, PipelineKey, Pipelines, Signature};
pub(crate) use texture::{Backed, NewTexture, TextureInner, TextureSlot};
pub(crate) use texture_builder::{check_size, supported_samples};

/// Implements `Debug` as the type's name and the value of an expression.
macro_rules! debug_as {
    ($type:ident, |$this:ident| $value:expr) => {
        impl std::fmt::Debug for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let $this = self;
                f.debug_tuple(stringify!($type)).field(&$value).finish()
            }
        }
    };
}
pub(crate) use debug_as;

/// What nameless resources are called.
pub(crate) const UNTITLED: smol_str::SmolStr = smol_str::SmolStr::new_static("Untitled");
