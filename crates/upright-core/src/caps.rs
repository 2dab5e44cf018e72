//! What a device can do.

use crate::{DepthResolveMode, Error, ErrorKind, Format, Result, RowOrder};

/// The most colour buffers that any target has.
pub const MAX_COLOR_BUFFERS: usize = 8;
/// Shaders number their groups (descriptor sets) below this.
pub const MAX_GROUPS: usize = 4;
/// The most vertex buffers that a pipeline reads.
pub const MAX_VERTEX_BUFFERS: usize = 8;
/// The most bytes of per-draw uniforms.
pub const MAX_UNIFORM_BYTES: u32 = 1024;

/// The API that a device speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Backend {
    /// Vulkan 1.1 or later.
    Vulkan,
    /// OpenGL ES 3, desktop OpenGL or WebGL2.
    Gl,
}

impl std::str::FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.trim().to_ascii_lowercase().as_str() {
            "vulkan" => Ok(Self::Vulkan),
            "gl" => Ok(Self::Gl),
            _ => crate::bail!(Invalid, "there is no backend \"{name}\"; use vulkan or gl"),
        }
    }
}

macro_rules! capabilities {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        /// A feature that some devices lack.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Capability { $($(#[$doc])* $name,)+ }

        crate::names::debug_by_name!(Capability: $($name)+);

        impl Capability {
            /// Every capability.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// False where no device of this platform has it. That is known when compiling, so what
            /// it guards is left out of a program for the web.
            #[doc(hidden)]
            #[inline(always)]
            pub const fn is_possible(self) -> bool {
                use Capability::*;
                let is_native_only = matches!(
                    self,
                    Compute | StorageInDraws | FragmentStorageWrites | MultisampledTextures | TileReads
                        | BlockingWait | CubeArrays | ColorSpaceViews
                );
                !(cfg!(target_arch = "wasm32") && is_native_only)
            }
        }
    };
}

capabilities! {
    /// Textures with several samples, which shaders load one by one.
    MultisampledTextures,
    /// Copies between equally multisampled attachments.
    MultisampledCopy,
    /// The depth resolve mode is obeyed. Without it the driver picks the sample.
    DepthResolveModes,
    /// Hidden stencil samples resolve into a depth texture.
    StencilResolve,
    /// Compute passes, storage buffers and textures, and indirect draws and dispatches.
    Compute,
    /// Vertex and fragment shaders read storage buffers.
    StorageInDraws,
    /// Clip depth 0..1 is native, so reversed Z keeps its precision.
    PreciseDepth,
    /// The driver takes flat varyings from a primitive's first vertex. Without it upright reorders
    /// the indices, which it cannot do for an indirect draw or for indices in a storage buffer.
    FirstVertexFlat,
    /// A pass samples another face or layer of the level that it draws into.
    SampleOtherLayer,
    /// Transient attachments get lazily allocated memory.
    Memoryless,
    /// GPU time per pass.
    Timing,
    /// Anisotropic filtering.
    Anisotropy,
    /// Blending and write masks that differ between colour buffers.
    IndependentBlend,
    /// The thread can block until the GPU is done.
    BlockingWait,
    /// Arrays of cubes.
    CubeArrays,
    /// A texture is sampled or drawn into as its sRGB or linear counterpart.
    ColorSpaceViews,
    /// An indirect draw starts at another instance than 0.
    IndirectFirstInstance,
    /// Depth is clamped, in place of clipping at the near and far planes.
    DepthClamp,
    /// Triangles are drawn as their edges.
    Wireframe,
    /// Blending uses a fragment shader's second output.
    DualSourceBlending,
    /// Vertex shaders write clip distances.
    ClipDistances,
    /// Fragment shaders read the primitive's index.
    PrimitiveIndex,
    /// Fragment shaders run per sample, and use sample masks.
    SampleShading,
    /// Fragment shaders write storage buffers and textures, and use atomics.
    FragmentStorageWrites,
    /// Shaders index arrays of more than 16 textures, or of a length that the pipeline sets.
    TextureArrays,
    /// Shaders compute with 16-bit floats, and keep them in buffers.
    Float16,
    /// Samplers give a border colour outside 0..1.
    BorderColors,
    /// Vertex shaders read the base vertex, first instance and draw index.
    DrawParameters,
    /// Shaders use atomics on storage textures.
    TextureAtomics,
    /// Shaders compare an array of cubes at a level, bias or gradient of their own.
    CubeArrayShadowLod,
    /// A pass that reads the passes before it only at its own pixel stays on the tile with them.
    TileReads,
}

/// What a device can do with one format.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatCaps {
    /// Textures of it can be made, written and sampled.
    pub sampleable: bool,
    /// It can be an attachment.
    pub renderable: bool,
    /// Linear filters work on it. For depth, they need a comparison all the same.
    pub filterable: bool,
    /// Blending works on it.
    pub blendable: bool,
    /// Compute shaders can write it.
    pub storage: bool,
    /// Regions of it can be copied out, into a texture or a buffer.
    pub copy_source: bool,
    /// The supported sample counts, ORed together: `1 | 4` for 1 and 4. Zero if not renderable.
    pub sample_counts: u32,
}

/// A device's numeric limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Width and height of a 2D or array texture, and of a target or viewport.
    pub texture_size: u32,
    /// Side of a cube texture.
    pub cube_size: u32,
    /// Width, height and depth of a 3D texture.
    pub volume_size: u32,
    /// Layers of an array texture.
    pub array_layers: u32,
    /// Colour buffers of a target.
    pub color_buffers: u32,
    /// Bytes in a buffer.
    pub buffer_bytes: u32,
    /// Bytes in one bound uniform block.
    pub uniform_block_bytes: u32,
    /// What the offset of a bound uniform or storage buffer is a multiple of.
    pub binding_alignment: u32,
    /// Textures that a pipeline samples; one read through two samplers counts twice.
    pub textures: u32,
    /// Uniform buffers of a pipeline.
    pub uniform_buffers: u32,
    /// Storage buffers of a pipeline.
    pub storage_buffers: u32,
    /// Storage textures of a pipeline.
    pub storage_textures: u32,
    /// Bytes in one bound storage block.
    pub storage_block_bytes: u32,
    /// Vertex attribute locations.
    pub vertex_attributes: u32,
    /// Bytes from one vertex to the next.
    pub vertex_stride: u32,
    /// Locations passed from the vertex to the fragment shader.
    pub varyings: u32,
    /// Workgroups along one axis of a dispatch.
    pub workgroups: u32,
    /// Invocations along each axis of a workgroup.
    pub workgroup_size: [u32; 3],
    /// Invocations in a workgroup.
    pub workgroup_invocations: u32,
    /// Bytes of workgroup memory.
    pub workgroup_bytes: u32,
    /// The highest anisotropy; higher requests are lowered to it.
    pub anisotropy: u32,
    /// Views of a multiview target.
    pub views: u32,
}

/// How a driver differs in ways that users never see.
#[doc(hidden)]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Native {
    /// The modes that a render step's depth resolve obeys exactly.
    pub depth_resolve_modes: Vec<DepthResolveMode>,
    /// A render step's resolve averages sRGB without decoding it.
    pub resolves_encoded_srgb: bool,
    /// A copy step between `DepthStencil` images takes the stencil along.
    pub copies_stencil_with_depth: bool,
    /// `DepthStencil` is 32+8 bits and counts 8 bytes.
    pub wide_depth_stencil: bool,
    /// A load at a level above 0, from a view whose first level is above 0, reads another level.
    pub misreads_level_ranges: bool,
    /// A render step draws several views at once. Without it, each view gets a step of its own.
    pub multiview: bool,
    /// An indexed draw takes a base vertex at no extra cost.
    pub base_vertex: bool,
    /// The GPU draws in tiles. It is at its best with uniforms that are the same for a whole draw.
    pub tiles: bool,
    /// What the driver has and portable mode has taken away. Backends leave it empty.
    pub withheld: Vec<Capability>,
}

/// What a device is and what it can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Caps {
    /// The API in use.
    pub backend: Backend,
    /// The GPU's name, as the driver gives it.
    pub device_name: String,
    /// The API and driver versions, for people.
    pub driver: String,
    /// Whether the "GPU" is a program on the CPU.
    pub software: bool,
    /// The numeric limits.
    pub limits: Limits,
    #[doc(hidden)]
    pub capabilities: Vec<Capability>,
    /// In the order of [`Format::ALL`].
    #[doc(hidden)]
    pub formats: Vec<FormatCaps>,
    #[doc(hidden)]
    pub native: Native,
}

impl Caps {
    /// Whether the device has this capability.
    #[inline(always)]
    pub fn has(&self, capability: Capability) -> bool {
        capability.is_possible() && self.capabilities.contains(&capability)
    }

    /// What the device can do with this format.
    pub fn format(&self, format: Format) -> FormatCaps {
        let stored = self.formats[format.stored() as usize];
        // Shaders would write the alpha that `Rgb8` must read as 1.
        FormatCaps { storage: stored.storage && format != Format::Rgb8, ..stored }
    }

    /// The row order of [`Origin::Native`](crate::Origin::Native).
    pub fn native_row_order(&self) -> RowOrder {
        match self.backend {
            Backend::Vulkan => RowOrder::TopFirst,
            Backend::Gl => RowOrder::BottomFirst,
        }
    }

    /// Refuses `what` unless the device has `capability`.
    #[doc(hidden)]
    pub fn require(&self, capability: Capability, what: &str) -> Result<()> {
        if self.has(capability) {
            return Ok(());
        }
        let why = match self.native.withheld.contains(&capability) {
            true => "portable mode leaves out, as browsers may lack it",
            false => "this device lacks",
        };
        Err(Error::from_arguments(
            ErrorKind::Unsupported(capability),
            format_args!(
                "{what} needs the capability {capability:?}, which {why}; ask caps().has(..) first"
            ),
        ))
    }
}
