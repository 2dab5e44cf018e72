//! A compiled shader: code for each backend, and the interface that pipelines are checked against.

use crate::{Format, Scalar, TextureKind};
use std::fmt;

/// Shaders number their bindings below this. The sampler half of a combined `sampler2D` at
/// binding `n` is reflected, and emitted, as a sampler at `n + COMBINED_SAMPLER`.
pub const COMBINED_SAMPLER: u32 = 64;

/// Every entry point of one source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Module {
    /// The file's name without its folders, for messages.
    pub name: String,
    /// In source order.
    pub entry_points: Vec<EntryPoint>,
}

/// Where in a pipeline an entry point runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// Per vertex.
    Vertex,
    /// Per fragment.
    Fragment,
    /// Per invocation of a dispatch.
    Compute,
}

/// One function that a pipeline can start, with only what it uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EntryPoint {
    /// Its name in the source. In the emitted code it is `main`.
    pub name: String,
    /// Where it runs.
    pub stage: Stage,
    /// Its attributes or varyings, by rising location.
    pub inputs: Vec<Varying>,
    /// Its varyings or colours, by rising location.
    pub outputs: Vec<Varying>,
    /// Its resources, by rising slot.
    pub bindings: Vec<Binding>,
    /// Each texture with each sampler that reads it.
    pub sampled_pairs: Vec<(Slot, Slot)>,
    /// Its per-draw uniforms: `var<immediate>` or a `push_constant` block.
    pub uniforms: Option<Block>,
    /// Invocations per workgroup; zeros unless it is a compute shader.
    pub workgroup_size: [u32; 3],
    /// Bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// The code for Vulkan, unless the module was compiled without it.
    pub spirv: Option<Spirv>,
    /// The code for GL, unless the module was compiled without it.
    pub glsl: Option<Glsl>,
}

/// A value at a location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Varying {
    /// The location.
    pub location: u32,
    /// The kind of number.
    pub scalar: Scalar,
    /// 1 to 4.
    pub components: u32,
    /// Whether it is not interpolated. False for attributes and colours.
    pub flat: bool,
}

/// A group (descriptor set) and a binding in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot {
    /// Below [`MAX_GROUPS`](crate::MAX_GROUPS).
    pub group: u32,
    /// Below twice [`COMBINED_SAMPLER`].
    pub binding: u32,
}

/// A resource that a shader uses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    /// Its name in the source; empty if that has none.
    pub name: String,
    /// Where it is bound.
    pub slot: Slot,
    /// What it is.
    pub kind: BindingKind,
    /// The members of a buffer.
    pub block: Option<Block>,
}

/// What a binding takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    /// A uniform buffer.
    Uniform {
        /// The bytes that it needs, by the source language's rules.
        size: u32,
    },
    /// A storage buffer. Only compute shaders write.
    Storage {
        /// The bytes that it needs, with one element of a trailing array.
        size: u32,
        /// Whether the shader may write it.
        writable: bool,
    },
    /// A texture to sample or load.
    Texture {
        /// Its shape.
        kind: TextureKind,
        /// What it gives.
        scalar: Scalar,
        /// Whether it is declared as a depth texture.
        depth: bool,
        /// Whether it is multisampled.
        multisampled: bool,
    },
    /// One level of a texture, for a compute shader to load or store.
    StorageTexture {
        /// Its shape.
        kind: TextureKind,
        /// Its format.
        format: Format,
        /// Whether the shader may write it.
        writable: bool,
    },
    /// A sampler.
    Sampler {
        /// Whether it compares depth.
        comparison: bool,
    },
}

impl fmt::Display for BindingKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Uniform { .. } => f.write_str("a uniform buffer"),
            Self::Storage { .. } => f.write_str("a storage buffer"),
            Self::Texture { kind, scalar, depth, multisampled } => {
                let samples = if multisampled { "multisampled " } else { "" };
                let holds: &dyn fmt::Debug = if depth { &format_args!("depth") } else { &scalar };
                write!(f, "a {samples}{kind:?} {holds:?} texture")
            }
            Self::StorageTexture { kind, format, .. } => {
                write!(f, "one level of a {kind:?} {format:?} storage texture")
            }
            Self::Sampler { comparison: true } => f.write_str("a sampler that compares"),
            Self::Sampler { comparison: false } => f.write_str("a sampler"),
        }
    }
}

/// The layout of a buffer or of per-draw uniforms, by the source language's rules.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    /// Its size in bytes.
    pub size: u32,
    /// Its top-level members.
    pub members: Vec<Member>,
}

/// A member of a [`Block`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member {
    /// Its name in the source.
    pub name: String,
    /// Bytes from the block's start.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
}

/// SPIR-V for Vulkan 1.1 that needs no optional feature but `sampleRateShading`.
///
/// Sets and bindings are the reflected slots. Clip y is not flipped, a vertex shader writes a
/// point size, and every index is bounds-checked.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spirv {
    /// With the per-draw uniforms as push constants from offset 0.
    pub words: Vec<u32>,
    /// Where those are over [`Spirv::PUSH_BYTES`]: the same, reading them from a uniform buffer.
    pub spilled: Option<Spilled>,
    /// Whether it runs per sample.
    pub per_sample: bool,
}

impl Spirv {
    /// Every Vulkan device can push so many bytes, and none is known to do better with a buffer.
    pub const PUSH_BYTES: u32 = 32;
}

/// SPIR-V whose per-draw uniforms are a uniform buffer, their size rounded up to 16, at binding 0
/// of a set that the backend chooses.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spilled {
    /// The module.
    pub words: Vec<u32>,
    /// The index of the word to overwrite with that set's number.
    pub set_word: u32,
}

/// GLSL ES without its `#version` line, valid as any version from [`Glsl::version`] up, and as
/// desktop GLSL 330 (430 for version 310), so that any two stages link.
///
/// Varyings match by name and have no layout qualifier. Attributes and colours have locations.
/// A vertex shader writes a point size and ends with `UPRIGHT_POSITION(gl_Position);`, a macro
/// that the backend defines to flip y and to map depth. Per-draw uniforms are
/// `uniform highp uvec4 NAME[N];` with N their size over 16, rounded up, and NAME from
/// [`Glsl::uniforms_name`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glsl {
    /// 300 or 310.
    pub version: u32,
    /// The text; any `#extension` lines come first.
    pub source: String,
    /// The std140 uniform blocks, by block name. Each is at most its reflected size rounded up to
    /// 16. Names differ between stages.
    pub uniform_blocks: Vec<(String, Slot)>,
    /// The sampler uniforms. Names differ between stages.
    pub textures: Vec<GlslTexture>,
    /// The storage blocks. Each has `layout(binding = UPRIGHT_BINDING_<group>_<binding>)`, a macro
    /// that the backend defines.
    pub storage_blocks: Vec<Slot>,
    /// The image uniforms, bound by the same kind of macro.
    pub storage_textures: Vec<Slot>,
}

impl Glsl {
    /// The name of the array that holds a stage's per-draw uniforms.
    pub const fn uniforms_name(stage: Stage) -> &'static str {
        match stage {
            Stage::Vertex => "upright_uniforms_vs",
            Stage::Fragment => "upright_uniforms_fs",
            Stage::Compute => "upright_uniforms_cs",
        }
    }
}

/// One sampler uniform: a texture with one sampler, or with none if it is only loaded.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GlslTexture {
    /// The uniform's name.
    pub name: String,
    /// The texture.
    pub texture: Slot,
    /// The sampler.
    pub sampler: Option<Slot>,
}
