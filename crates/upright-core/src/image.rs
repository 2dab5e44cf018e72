//! The shape of an image.

use crate::Format;

/// The shape of a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TextureKind {
    /// One picture.
    D2,
    /// Layers of pictures.
    Array,
    /// Six square faces.
    Cube,
    /// A volume.
    D3,
    /// Layers of cubes.
    CubeArray,
}

/// Which depth sample of a pixel a resolve keeps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DepthResolveMode {
    /// The smallest.
    #[default]
    Min,
    /// The largest.
    Max,
    /// The first.
    Sample0,
}

/// What an image is allocated for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ImageUsage {
    /// Sampled, copied, written and, if its format is renderable, attached and read back. Without
    /// `MultisampledTextures`, a multisampled one is only attached. A multisampled array, which
    /// holds the samples of a multiview target, is only viewed one layer at a time.
    Texture,
    /// A `Texture` that compute shaders also write.
    Storage,
    /// Only attached; never loaded or stored. It gets lazily allocated memory where that exists.
    Transient,
    /// A `Transient` that the later steps of its chain also read as an input. Bind groups may name
    /// it, at bindings that are only read as inputs.
    Tile,
}

/// Everything that allocating an image needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageDesc {
    /// The shape.
    pub kind: TextureKind,
    /// The texel format.
    pub format: Format,
    /// Width and height of level 0.
    pub size: [u32; 2],
    /// Array layers, 6 for each cube, the depth of a volume, else 1.
    pub depth: u32,
    /// Mip levels.
    pub levels: u32,
    /// Samples per texel.
    pub samples: u32,
    /// What it is for.
    pub usage: ImageUsage,
    /// Whether it may be reinterpreted as its format's [`counterpart`](Format::counterpart).
    /// Needs `ColorSpaceViews`.
    pub reinterpretable: bool,
}

impl ImageDesc {
    /// A 2D texture of one level and one sample.
    pub const fn plain(format: Format, size: [u32; 2]) -> Self {
        let (kind, usage) = (TextureKind::D2, ImageUsage::Texture);
        Self { kind, format, size, depth: 1, levels: 1, samples: 1, usage, reinterpretable: false }
    }

    /// Width and height of a level.
    #[inline]
    pub fn level_size(&self, level: u32) -> [u32; 2] {
        self.size.map(|side| (side >> level).max(1))
    }

    /// Layers, faces or slices of a level.
    pub fn level_depth(&self, level: u32) -> u32 {
        if self.kind == TextureKind::D3 { (self.depth >> level).max(1) } else { self.depth }
    }

    /// Layers or faces; a volume is one layer.
    #[inline]
    pub fn layers(&self) -> u32 {
        if self.kind == TextureKind::D3 { 1 } else { self.depth }
    }

    /// The number of levels down to one texel.
    pub fn full_chain(&self) -> u32 {
        let depth = if self.kind == TextureKind::D3 { self.depth } else { 1 };
        self.size[0].max(self.size[1]).max(depth).max(1).ilog2() + 1
    }

    /// Texels x bytes x samples over every level, in the format really allocated.
    pub fn bytes(&self, wide_depth_stencil: bool) -> u64 {
        let wide = if wide_depth_stencil && self.format == Format::DepthStencil { 2 } else { 1 };
        let level_bytes = |level| {
            let [width, height] = self.level_size(level);
            self.format.stored().packed_bytes(width, height, self.level_depth(level))
        };
        (0..self.levels).map(level_bytes).sum::<u64>() * u64::from(self.samples) * wide
    }
}
