//! What a shader takes and gives: the part of it that pipelines are checked against.

use crate::{Format, Scalar, TextureKind};
use std::fmt;

/// Shaders number their bindings below this. The sampler half of a combined `sampler2D` at
/// binding `n` is reflected, and emitted, as a sampler at `n + COMBINED_SAMPLER`.
pub const COMBINED_SAMPLER: u32 = 64;

/// The longest array of textures or samplers that works without `TextureArrays`.
pub const SMALL_ARRAY: u32 = 16;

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

/// A built-in input that depends on a draw's arguments or on its pass.
///
/// Vulkan gives them all. GLSL reads each through a `uint` uniform, named by
/// [`uniform`](Self::uniform), which is right as it starts, at 0, for a plain draw. Only a vertex
/// shader reads any but `ViewIndex`. A backend that has a better source defines the macro of the
/// same name in capitals as a `uint` expression, and the uniform is then not declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DrawValue {
    /// The vertex's index, base vertex included. It is `gl_VertexID` plus the uniform, which holds
    /// the base vertex only where that was applied by moving attribute pointers.
    VertexIndex,
    /// The instance's index, from the first instance up. It is `gl_InstanceID` plus the uniform,
    /// which holds the first instance.
    InstanceIndex,
    /// The base vertex of an indexed draw, or else the first vertex.
    BaseVertex,
    /// The first instance.
    FirstInstance,
    /// Which of the draws of one indirect call this is; 0 for any other draw.
    DrawIndex,
    /// Which view of a multiview pass this is; 0 in any other pass.
    ViewIndex,
}

impl DrawValue {
    /// The name of its uniform, which the stages of a program share.
    pub const fn uniform(self) -> &'static str {
        match self {
            Self::VertexIndex => "upright_vertex_offset",
            Self::InstanceIndex => "upright_instance_offset",
            Self::BaseVertex => "upright_base_vertex",
            Self::FirstInstance => "upright_first_instance",
            Self::DrawIndex => "upright_draw_index",
            Self::ViewIndex => "upright_view_index",
        }
    }

    /// The GLSL that declares its macro, and its uniform unless the backend has defined that.
    pub fn declaration(self) -> String {
        let (uniform, name) = (self.uniform(), self.uniform().to_ascii_uppercase());
        format!("#ifndef {name}\nuniform highp uint {uniform};\n#define {name} {uniform}\n#endif\n")
    }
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
    /// Whether it is interpolated without perspective. Both stages must agree, as on `flat`.
    pub linear: bool,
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
    /// How many textures or samplers it takes: 1, or the length of an array of them.
    ///
    /// Arrays of up to [`SMALL_ARRAY`] are only ever indexed by constants in the emitted code, so
    /// they need no capability. It is 0 for an array whose length is still to be set.
    pub count: u32,
    /// Whether the shader loads texels from a level that may not be 0.
    pub loads_levels: bool,
    /// Whether it is a 2D texture that a fragment shader only ever loads at its own pixel, from
    /// level 0. The shader's code then has a form that reads all such bindings from the tile.
    pub at_own_pixel: bool,
}

/// What a binding takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BindingKind {
    /// A uniform buffer.
    Uniform {
        /// The bytes that it needs, by the source language's rules.
        size: u32,
    },
    /// A storage buffer. Vertex shaders never write.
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
    /// One level of a texture, for a compute or fragment shader to load or store.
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
