//! The code that backends give their drivers, and what they must do to run it.

use super::interface::{Slot, Stage};
use super::overrides::Word;

/// SPIR-V for Vulkan 1.1. Each of the entry point's needs stands for the features that it uses.
///
/// | Capability | Features |
/// |---|---|
/// | any device | `multiview` |
/// | `SampleShading` | `sampleRateShading` |
/// | `CubeArrays`, `CubeArrayShadowLod` | `imageCubeArray` |
/// | `DualSourceBlending` | `dualSrcBlend` |
/// | `ClipDistances` | `shaderClipDistance` |
/// | `PrimitiveIndex` | `geometryShader` |
/// | `FragmentStorageWrites` | `fragmentStoresAndAtomics` |
/// | `DrawParameters` | `shaderDrawParameters` |
/// | `TextureArrays` | `shaderSampledImageArrayDynamicIndexing` and `..NonUniformIndexing` |
/// | `Float16` | `shaderFloat16`, `storageBuffer16BitAccess`, `uniformAndStorageBuffer16BitAccess` |
/// | `TextureAtomics` | none |
/// | a storage format outside Vulkan's core set | `shaderStorageImageExtendedFormats` |
/// | `Bgra8` storage | `shaderStorageImageReadWithoutFormat` and `..WriteWithoutFormat` |
///
/// Sets and bindings are the reflected slots. Clip y is not flipped, a vertex shader writes a
/// point size, and every index is bounds-checked. Every pipeline sets [`Spirv::FLIPPED`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Spirv {
    /// With the per-draw uniforms as push constants from offset 0.
    pub words: Vec<u32>,
    /// Where those are over [`Spirv::PUSH_BYTES`]: the same, reading them from a uniform buffer.
    pub spilled: Option<Spilled>,
    /// Whether it runs per sample.
    pub per_sample: bool,
    /// Whether [`Spirv::TURNS`] hides a turned picture from it.
    pub can_turn: bool,
    /// The same with each binding that is `at_own_pixel` as an input attachment, in its own slot.
    /// Their indices count from 0 by rising slot.
    pub on_tile: Option<Box<Self>>,
}

impl Spirv {
    /// Every Vulkan device can push so many bytes, and none is known to do better with a buffer.
    pub const PUSH_BYTES: u32 = 32;
    /// The id of a 32-bit specialisation constant: 1 where the pipeline's rows are flipped, else 0.
    /// Only fragment shaders that depend on it have it. Any others have their values already.
    pub const FLIPPED: u32 = Word::Flipped.id();
    /// The same for [`Word::PointCoordAtCorner`], which is 0 unless it is set.
    pub const POINT_COORD_AT_CORNER: u32 = Word::PointCoordAtCorner.id();
    /// The same for [`Word::DepthAtFirstSample`], which is 0 unless it is set.
    pub const DEPTH_AT_FIRST_SAMPLE: u32 = Word::DepthAtFirstSample.id();
    /// The same for [`Word::Turns`], in vertex shaders too.
    pub const TURNS: u32 = Word::Turns.id();
    /// The same for [`Word::Width`].
    pub const WIDTH: u32 = Word::Width.id();
    /// The same for [`Word::Height`].
    pub const HEIGHT: u32 = Word::Height.id();
    /// The same for [`Word::FirstView`], in vertex shaders too.
    pub const FIRST_VIEW: u32 = Word::FirstView.id();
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
/// Before it, the backend may put only preprocessor lines, and must define these macros:
///
/// | Macro | Meaning |
/// |---|---|
/// | `UPRIGHT_POSITION(p)` | a statement that flips the y of `gl_Position` and maps its depth |
/// | `UPRIGHT_FLIPPED` | `1u` where the pipeline's rows are flipped, else `0u` |
/// | `UPRIGHT_BINDING_<group>_<binding>` | the binding point of each storage block and texture |
///
/// For a driver's faults it may also define [`Word::PointCoordAtCorner`] and
/// [`Word::DepthAtFirstSample`] as 1, with [`Word::definition`].
///
/// Varyings match by name and have no layout qualifier. Attributes and colours have locations, and
/// a vertex shader writes a point size. Per-draw uniforms are `uniform highp uvec4 NAME[N];` with
/// N their size over 16, rounded up, and NAME from [`Glsl::uniforms_name`]. Each of the entry
/// point's [`DrawValue`](super::DrawValue)s has a uniform too.
///
/// The text enables its own extensions, so a capability may be reported where these hold. Those
/// marked + make it version 310.
///
/// | Capability | ES and WebGL2 | Desktop |
/// |---|---|---|
/// | `SampleShading` | `OES_sample_variables`, `OES_shader_multisample_interpolation` | 4.0 |
/// | `CubeArrays` + | `EXT_` or `OES_texture_cube_map_array` | 4.3 |
/// | `CubeArrayShadowLod` + | `EXT_texture_shadow_lod` | the same |
/// | `DualSourceBlending` | `EXT_` or `WEBGL_blend_func_extended` | 3.3 |
/// | `ClipDistances` | `EXT_`, `ANGLE_` or `WEBGL_clip_cull_distance` | 3.3 |
/// | `PrimitiveIndex` + | `EXT_` or `OES_geometry_shader` | 4.3 |
/// | `FragmentStorageWrites` + | 3.1, with fragment storage blocks and images | 4.3 |
/// | `TextureAtomics` + | `OES_shader_image_atomic` | 4.3 |
/// | `DrawParameters` | any, through uniforms | any |
/// | `TextureArrays`, `Float16` | never | never |
/// | a storage format outside ES 3.1's set | `NV_image_formats` | 4.3 |
///
/// `Bgra8` storage is declared as `rgba8`. On ES, a storage texture that is both read and written,
/// and is not R32, is two uniforms on one binding point.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Glsl {
    /// 300 or 310.
    pub version: u32,
    /// The text.
    pub source: String,
    /// The std140 uniform blocks, by block name. Each is at most its reflected size rounded up to
    /// 16. Names differ between stages.
    pub uniform_blocks: Vec<(String, Slot)>,
    /// The sampler uniforms. Names differ between stages.
    pub textures: Vec<GlslTexture>,
    /// The storage blocks, each bound by its macro.
    pub storage_blocks: Vec<Slot>,
    /// The image uniforms, each bound by its macro.
    pub storage_textures: Vec<Slot>,
    /// The same with each binding that is `at_own_pixel` fetched from the framebuffer, and gone
    /// from `textures`. The backend enables the extensions for that, and defines these macros:
    ///
    /// | Macro | Meaning |
    /// |---|---|
    /// | `UPRIGHT_COLOR_<n>` | the location that the shader's colour n goes to |
    /// | `UPRIGHT_TILE_<group>_<binding>` | the location that a binding is fetched from |
    ///
    /// A binding of floats or depth whose macro is left out reads `gl_LastFragDepthARM`.
    pub on_tile: Option<Box<Self>>,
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
    /// Which element of an array of textures it is; else 0.
    pub texture_element: u32,
    /// Which element of an array of samplers it is; else 0.
    pub sampler_element: u32,
    /// The name of a `uint` uniform that the backend keeps at the number of levels that the shader
    /// sees, or of samples if the texture is multisampled. Only shaders that need it have one.
    pub count: Option<String>,
}
