//! Fixed-function state: what a pipeline, a sampler or a buffer is set up with.

use std::hash::{Hash, Hasher};

/// What vertices make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// A one-pixel point each.
    Points,
    /// A line from each two.
    Lines,
    /// Joined lines. The largest index value starts a new strip.
    LineStrip,
    /// A triangle from each three.
    #[default]
    Triangles,
    /// Joined triangles. The largest index value starts a new strip.
    TriangleStrip,
}

/// Which winding, as seen in the picture, faces the viewer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FrontFace {
    /// Counter-clockwise.
    #[default]
    Ccw,
    /// Clockwise.
    Cw,
}

/// Which triangles are left out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Cull {
    /// All are drawn.
    #[default]
    None,
    /// Those that face the viewer.
    Front,
    /// Those that face away.
    Back,
}

/// A test of a new value against a stored one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Compare {
    /// Fails.
    Never,
    /// new < stored.
    Less,
    /// new == stored.
    Equal,
    /// new <= stored.
    LessEqual,
    /// new > stored.
    Greater,
    /// new != stored.
    NotEqual,
    /// new >= stored.
    GreaterEqual,
    /// Passes.
    #[default]
    Always,
}

/// What happens to a stencil value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum StencilOp {
    /// It stays.
    #[default]
    Keep,
    /// It becomes 0.
    Zero,
    /// It becomes the reference.
    Replace,
    /// It rises, up to 255.
    IncrementClamp,
    /// It falls, down to 0.
    DecrementClamp,
    /// Its bits flip.
    Invert,
    /// It rises, from 255 to 0.
    IncrementWrap,
    /// It falls, from 0 to 255.
    DecrementWrap,
}

/// What a side of a blend is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendFactor {
    /// 0.
    Zero,
    /// 1.
    One,
    /// The shader's colour.
    Src,
    /// 1 - the shader's colour.
    OneMinusSrc,
    /// The shader's alpha.
    SrcAlpha,
    /// 1 - the shader's alpha.
    OneMinusSrcAlpha,
    /// The stored colour.
    Dst,
    /// 1 - the stored colour.
    OneMinusDst,
    /// The stored alpha.
    DstAlpha,
    /// 1 - the stored alpha.
    OneMinusDstAlpha,
    /// The blend constant.
    Constant,
    /// 1 - the blend constant.
    OneMinusConstant,
    /// The smaller of the shader's alpha and 1 - the stored alpha; 1 for alpha. Only for `src`.
    SrcAlphaSaturated,
    /// The colour of the shader's second output. It and the next three need `DualSourceBlending`.
    Src1,
    /// 1 - the second output's colour.
    OneMinusSrc1,
    /// The second output's alpha.
    Src1Alpha,
    /// 1 - the second output's alpha.
    OneMinusSrc1Alpha,
}

/// How the two sides of a blend combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BlendOp {
    /// src + dst.
    Add,
    /// src - dst.
    Subtract,
    /// dst - src.
    ReverseSubtract,
    /// The smaller; the factors are ignored.
    Min,
    /// The larger; the factors are ignored.
    Max,
}

/// How texels or levels are mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The closest one is taken.
    Nearest,
    /// Neighbours are interpolated.
    Linear,
}

/// What lies outside 0..1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The edge texel.
    Clamp,
    /// The texture again.
    Repeat,
    /// The texture again, mirrored each time.
    Mirror,
    /// The sampler's border colour. Needs `BorderColors`.
    Border,
}

/// What a sampler gives outside 0..1 with [`Wrap::Border`]. Of depth it gives the red.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BorderColor {
    /// (0, 0, 0, 0).
    #[default]
    Transparent,
    /// (0, 0, 0, 1).
    Black,
    /// (1, 1, 1, 1).
    White,
}

/// `op(shader's value x src, stored value x dst)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BlendEquation {
    /// The factor of the shader's value.
    pub src: BlendFactor,
    /// The factor of the stored value.
    pub dst: BlendFactor,
    /// How they combine.
    pub op: BlendOp,
}

/// How a shader's output mixes with what is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendEquation,
    /// For alpha.
    pub alpha: BlendEquation,
}

impl Blend {
    /// Straight alpha, laid over what is there.
    pub const ALPHA: Self = Self {
        color: Self::sum(BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha).color,
        alpha: Self::PREMULTIPLIED.alpha,
    };
    /// Premultiplied alpha, laid over what is there.
    pub const PREMULTIPLIED: Self = Self::sum(BlendFactor::One, BlendFactor::OneMinusSrcAlpha);
    /// Added to what is there.
    pub const ADD: Self = Self::sum(BlendFactor::One, BlendFactor::One);

    /// `shader's value x src + stored value x dst` in every channel.
    pub const fn sum(src: BlendFactor, dst: BlendFactor) -> Self {
        let both = BlendEquation { src, dst, op: BlendOp::Add };
        Self { color: both, alpha: both }
    }
}

bitflags::bitflags! {
    /// The channels that a draw writes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct ColorMask: u8 {
        /// Red.
        const R = 1;
        /// Green.
        const G = 2;
        /// Blue.
        const B = 4;
        /// Alpha.
        const A = 8;
    }

    /// What a buffer is for. Index data shares a buffer with nothing but storage.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct BufferUsage: u8 {
        /// Vertices or instances.
        const VERTEX = 1;
        /// Indices.
        const INDEX = 2;
        /// A uniform block.
        const UNIFORM = 4;
        /// A storage block.
        const STORAGE = 8;
        /// The arguments of indirect draws and dispatches.
        const INDIRECT = 16;
    }
}

/// The depth test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Depth {
    /// Which fragments pass.
    pub compare: Compare,
    /// Whether those that pass store their depth.
    pub write: bool,
}

impl Depth {
    /// No test and no write.
    pub const OFF: Self = Self::test(Compare::Always);

    /// Tests and writes.
    pub const fn write(compare: Compare) -> Self {
        Self { compare, write: true }
    }

    /// Tests without writing.
    pub const fn test(compare: Compare) -> Self {
        Self { compare, write: false }
    }
}

/// The stencil test for triangles that face one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct StencilFace {
    /// The reference against the stored value.
    pub compare: Compare,
    /// When that fails.
    pub fail: StencilOp,
    /// When that passes and the depth test fails.
    pub depth_fail: StencilOp,
    /// When both pass.
    pub pass: StencilOp,
}

/// The stencil test. The default tests and changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stencil {
    /// For front faces, lines and points.
    pub front: StencilFace,
    /// For back faces.
    pub back: StencilFace,
    /// The bits that are compared.
    pub read_mask: u8,
    /// The bits that can change.
    pub write_mask: u8,
}

impl Stencil {
    /// Applies `pass` where `compare` holds, on both faces.
    pub const fn new(compare: Compare, pass: StencilOp) -> Self {
        let face =
            StencilFace { compare, fail: StencilOp::Keep, depth_fail: StencilOp::Keep, pass };
        Self { front: face, back: face, read_mask: 0xFF, write_mask: 0xFF }
    }
}

impl Default for Stencil {
    fn default() -> Self {
        Self::new(Compare::Always, StencilOp::Keep)
    }
}

/// The state of a pipeline that does not depend on its colour buffers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RasterState {
    /// What vertices make.
    pub topology: Topology,
    /// Which winding is front.
    pub front_face: FrontFace,
    /// Which triangles are left out.
    pub cull: Cull,
    /// The depth test.
    pub depth: Depth,
    /// Added to a triangle's depth: so many smallest steps, plus so many times its slope.
    pub depth_bias: [f32; 2],
    /// The stencil test.
    pub stencil: Option<Stencil>,
    /// Whether alpha of output 0 decides how many samples are covered.
    pub alpha_to_coverage: bool,
    /// Whether depth is clamped rather than clipped. Needs `DepthClamp`.
    pub depth_clamp: bool,
    /// Whether triangles are drawn as their edges. Needs `Wireframe`.
    pub wireframe: bool,
    /// Writes this sample alone. Needs `MultisampledTextures`.
    pub only_sample: Option<u32>,
}

/// A pipeline's depth bias is finite.
impl Eq for RasterState {}

impl Hash for RasterState {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let Self {
            topology,
            front_face,
            cull,
            depth,
            depth_bias,
            stencil,
            alpha_to_coverage,
            depth_clamp,
            wireframe,
            only_sample,
        } = self;
        // Adding 0 makes -0 into 0, which it equals.
        let depth_bias = depth_bias.map(|bias| (bias + 0.0).to_bits());
        (topology, front_face, cull, depth, depth_bias, stencil).hash(hasher);
        (alpha_to_coverage, depth_clamp, wireframe, only_sample).hash(hasher);
    }
}

/// How a sampler reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SamplerDesc {
    /// When magnified.
    pub mag: Filter,
    /// When minified.
    pub min: Filter,
    /// Between levels.
    pub mip: Filter,
    /// Along u, v and w.
    pub wrap: [Wrap; 3],
    /// For [`Wrap::Border`]. Such a sampler never reads an integer texture.
    pub border: BorderColor,
    /// The lowest and highest level of detail.
    pub lod: [f32; 2],
    /// The reference against the stored depth.
    pub compare: Option<Compare>,
    /// 1 for none.
    pub anisotropy: u32,
}
