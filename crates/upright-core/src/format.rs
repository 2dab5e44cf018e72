//! Texel formats.

/// The kind of number that a shader reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// `f32`; also what normalised and depth formats give.
    Float,
    /// `u32`.
    Uint,
    /// `i32`.
    Sint,
}

/// How the stored values of a colour format relate to light.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColorSpace {
    /// Stored as the shader wrote them.
    Linear,
    /// Encoded when written, decoded when sampled or blended.
    Srgb,
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $bytes:literal, $channels:literal, $scalar:ident;)+) => {
        /// A texel format. [`Caps::format`](crate::Caps::format) tells what a device can do with it.
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Format { $($(#[$doc])* $name,)+ }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name),+];
            const TRAITS: &[(u8, u8, Scalar)] = &[$(($bytes, $channels, Scalar::$scalar)),+];
        }

        crate::names::debug_by_name!(Format: $($name)+);
    };
}

// Bytes per block, channels, scalar. Colour comes first, then depth, then compressed, with ASTC
// last and in the order of `ASTC_BLOCKS`.
formats! {
    /// One channel of 8-bit unorm.
    R8: 1, 1, Float;
    /// One channel of 16-bit float.
    R16F: 2, 1, Float;
    /// One channel of 32-bit float.
    R32F: 4, 1, Float;
    /// One channel of 8-bit unsigned integer.
    R8Uint: 1, 1, Uint;
    /// One channel of 8-bit signed integer.
    R8Sint: 1, 1, Sint;
    /// One channel of 16-bit unsigned integer.
    R16Uint: 2, 1, Uint;
    /// One channel of 16-bit signed integer.
    R16Sint: 2, 1, Sint;
    /// One channel of 32-bit unsigned integer.
    R32Uint: 4, 1, Uint;
    /// One channel of 32-bit signed integer.
    R32Sint: 4, 1, Sint;
    /// Two channels of 8-bit unorm.
    Rg8: 2, 2, Float;
    /// Two channels of 16-bit float.
    Rg16F: 4, 2, Float;
    /// Two channels of 32-bit float.
    Rg32F: 8, 2, Float;
    /// Two channels of 8-bit unsigned integer.
    Rg8Uint: 2, 2, Uint;
    /// Two channels of 8-bit signed integer.
    Rg8Sint: 2, 2, Sint;
    /// Two channels of 16-bit unsigned integer.
    Rg16Uint: 4, 2, Uint;
    /// Two channels of 16-bit signed integer.
    Rg16Sint: 4, 2, Sint;
    /// Two channels of 32-bit unsigned integer.
    Rg32Uint: 8, 2, Uint;
    /// Two channels of 32-bit signed integer.
    Rg32Sint: 8, 2, Sint;
    /// Four channels of 8-bit unorm.
    Rgba8: 4, 4, Float;
    /// Four channels of 16-bit float.
    Rgba16F: 8, 4, Float;
    /// Four channels of 32-bit float.
    Rgba32F: 16, 4, Float;
    /// Four channels of 8-bit unsigned integer.
    Rgba8Uint: 4, 4, Uint;
    /// Four channels of 8-bit signed integer.
    Rgba8Sint: 4, 4, Sint;
    /// Four channels of 16-bit unsigned integer.
    Rgba16Uint: 8, 4, Uint;
    /// Four channels of 16-bit signed integer.
    Rgba16Sint: 8, 4, Sint;
    /// Four channels of 32-bit unsigned integer.
    Rgba32Uint: 16, 4, Uint;
    /// Four channels of 32-bit signed integer.
    Rgba32Sint: 16, 4, Sint;
    /// `Rgba8` with sRGB-encoded colour; shaders see linear light.
    Rgba8Srgb: 4, 4, Float;
    /// Three channels of 8-bit unorm. It takes four bytes on the GPU; alpha reads 1.
    Rgb8: 3, 3, Float;
    /// 10-bit unorm colour and 2-bit alpha, red in the lowest bits.
    Rgb10A2: 4, 4, Float;
    /// Three small unsigned floats, red in the lowest bits.
    Rg11B10F: 4, 3, Float;
    /// One channel of 8-bit snorm.
    R8Snorm: 1, 1, Float;
    /// Two channels of 8-bit snorm.
    Rg8Snorm: 2, 2, Float;
    /// Four channels of 8-bit snorm.
    Rgba8Snorm: 4, 4, Float;
    /// One channel of 16-bit unorm.
    R16: 2, 1, Float;
    /// Two channels of 16-bit unorm.
    Rg16: 4, 2, Float;
    /// Four channels of 16-bit unorm.
    Rgba16: 8, 4, Float;
    /// One channel of 16-bit snorm.
    R16Snorm: 2, 1, Float;
    /// Two channels of 16-bit snorm.
    Rg16Snorm: 4, 2, Float;
    /// Four channels of 16-bit snorm.
    Rgba16Snorm: 8, 4, Float;
    /// `Rgba8` with blue in the first byte; shaders see red first.
    Bgra8: 4, 4, Float;
    /// `Bgra8` with sRGB-encoded colour.
    Bgra8Srgb: 4, 4, Float;
    /// 10-bit unsigned integer colour and 2-bit alpha, red in the lowest bits.
    Rgb10A2Uint: 4, 4, Uint;
    /// Three 9-bit mantissas, red in the lowest bits, and their shared 5-bit exponent.
    Rgb9E5: 4, 3, Float;
    /// 16-bit unorm depth.
    Depth16: 2, 1, Float;
    /// 32-bit float depth.
    Depth32F: 4, 1, Float;
    /// 24-bit depth (32-bit where that is all there is) and 8-bit stencil.
    DepthStencil: 4, 1, Float;
    /// 32-bit float depth and 8-bit stencil.
    Depth32FStencil: 8, 1, Float;
    /// BC1 (DXT1) with one bit of alpha.
    Bc1: 8, 4, Float;
    /// `Bc1`, sRGB-encoded.
    Bc1Srgb: 8, 4, Float;
    /// BC2 (DXT3).
    Bc2: 16, 4, Float;
    /// `Bc2`, sRGB-encoded.
    Bc2Srgb: 16, 4, Float;
    /// BC3 (DXT5).
    Bc3: 16, 4, Float;
    /// `Bc3`, sRGB-encoded.
    Bc3Srgb: 16, 4, Float;
    /// BC4, one unorm channel.
    Bc4: 8, 1, Float;
    /// BC5, two unorm channels.
    Bc5: 16, 2, Float;
    /// BC6H, unsigned float.
    Bc6h: 16, 3, Float;
    /// BC7.
    Bc7: 16, 4, Float;
    /// `Bc7`, sRGB-encoded.
    Bc7Srgb: 16, 4, Float;
    /// ETC2 without alpha.
    Etc2Rgb8: 8, 3, Float;
    /// `Etc2Rgb8`, sRGB-encoded.
    Etc2Rgb8Srgb: 8, 3, Float;
    /// ETC2 with EAC alpha.
    Etc2Rgba8: 16, 4, Float;
    /// `Etc2Rgba8`, sRGB-encoded.
    Etc2Rgba8Srgb: 16, 4, Float;
    /// BC4, one snorm channel.
    Bc4Snorm: 8, 1, Float;
    /// BC5, two snorm channels.
    Bc5Snorm: 16, 2, Float;
    /// BC6H, signed float.
    Bc6hSigned: 16, 3, Float;
    /// ETC2 with one bit of alpha.
    Etc2Rgb8A1: 8, 4, Float;
    /// `Etc2Rgb8A1`, sRGB-encoded.
    Etc2Rgb8A1Srgb: 8, 4, Float;
    /// EAC, one unorm channel.
    EacR11: 8, 1, Float;
    /// EAC, one snorm channel.
    EacR11Snorm: 8, 1, Float;
    /// EAC, two unorm channels.
    EacRg11: 16, 2, Float;
    /// EAC, two snorm channels.
    EacRg11Snorm: 16, 2, Float;
    /// ASTC in blocks of 4x4 texels.
    Astc4x4: 16, 4, Float;
    /// `Astc4x4`, sRGB-encoded.
    Astc4x4Srgb: 16, 4, Float;
    /// ASTC in blocks of 5x4 texels.
    Astc5x4: 16, 4, Float;
    /// `Astc5x4`, sRGB-encoded.
    Astc5x4Srgb: 16, 4, Float;
    /// ASTC in blocks of 5x5 texels.
    Astc5x5: 16, 4, Float;
    /// `Astc5x5`, sRGB-encoded.
    Astc5x5Srgb: 16, 4, Float;
    /// ASTC in blocks of 6x5 texels.
    Astc6x5: 16, 4, Float;
    /// `Astc6x5`, sRGB-encoded.
    Astc6x5Srgb: 16, 4, Float;
    /// ASTC in blocks of 6x6 texels.
    Astc6x6: 16, 4, Float;
    /// `Astc6x6`, sRGB-encoded.
    Astc6x6Srgb: 16, 4, Float;
    /// ASTC in blocks of 8x5 texels.
    Astc8x5: 16, 4, Float;
    /// `Astc8x5`, sRGB-encoded.
    Astc8x5Srgb: 16, 4, Float;
    /// ASTC in blocks of 8x6 texels.
    Astc8x6: 16, 4, Float;
    /// `Astc8x6`, sRGB-encoded.
    Astc8x6Srgb: 16, 4, Float;
    /// ASTC in blocks of 8x8 texels.
    Astc8x8: 16, 4, Float;
    /// `Astc8x8`, sRGB-encoded.
    Astc8x8Srgb: 16, 4, Float;
    /// ASTC in blocks of 10x5 texels.
    Astc10x5: 16, 4, Float;
    /// `Astc10x5`, sRGB-encoded.
    Astc10x5Srgb: 16, 4, Float;
    /// ASTC in blocks of 10x6 texels.
    Astc10x6: 16, 4, Float;
    /// `Astc10x6`, sRGB-encoded.
    Astc10x6Srgb: 16, 4, Float;
    /// ASTC in blocks of 10x8 texels.
    Astc10x8: 16, 4, Float;
    /// `Astc10x8`, sRGB-encoded.
    Astc10x8Srgb: 16, 4, Float;
    /// ASTC in blocks of 10x10 texels.
    Astc10x10: 16, 4, Float;
    /// `Astc10x10`, sRGB-encoded.
    Astc10x10Srgb: 16, 4, Float;
    /// ASTC in blocks of 12x10 texels.
    Astc12x10: 16, 4, Float;
    /// `Astc12x10`, sRGB-encoded.
    Astc12x10Srgb: 16, 4, Float;
    /// ASTC in blocks of 12x12 texels.
    Astc12x12: 16, 4, Float;
    /// `Astc12x12`, sRGB-encoded.
    Astc12x12Srgb: 16, 4, Float;
}

const ASTC_BLOCKS: [[u32; 2]; 14] = [
    [4, 4],
    [5, 4],
    [5, 5],
    [6, 5],
    [6, 6],
    [8, 5],
    [8, 6],
    [8, 8],
    [10, 5],
    [10, 6],
    [10, 8],
    [10, 10],
    [12, 10],
    [12, 12],
];

/// The linear and sRGB formats that store the same bytes, ASTC aside.
const COUNTERPARTS: [[Format; 2]; 9] = [
    [Format::Rgba8, Format::Rgba8Srgb],
    [Format::Bgra8, Format::Bgra8Srgb],
    [Format::Bc1, Format::Bc1Srgb],
    [Format::Bc2, Format::Bc2Srgb],
    [Format::Bc3, Format::Bc3Srgb],
    [Format::Bc7, Format::Bc7Srgb],
    [Format::Etc2Rgb8, Format::Etc2Rgb8Srgb],
    [Format::Etc2Rgb8A1, Format::Etc2Rgb8A1Srgb],
    [Format::Etc2Rgba8, Format::Etc2Rgba8Srgb],
];

impl Format {
    /// Bytes per texel in uploads and readbacks; per block if compressed.
    pub const fn block_bytes(self) -> u32 {
        Self::TRAITS[self as usize].0 as u32
    }

    /// The width and height of a block in texels; 1x1 unless it is compressed.
    pub const fn block_size(self) -> [u32; 2] {
        match self.astc_index() {
            Some(index) => ASTC_BLOCKS[index / 2],
            None if self.is_compressed() => [4, 4],
            None => [1, 1],
        }
    }

    /// Its place among the ASTC formats, which come in pairs of linear and sRGB.
    #[doc(hidden)]
    pub const fn astc_index(self) -> Option<usize> {
        (self as usize).checked_sub(Self::Astc4x4 as usize)
    }

    /// How many channels are stored.
    pub const fn channels(self) -> u32 {
        Self::TRAITS[self as usize].1 as u32
    }

    /// What shaders read and write.
    pub const fn scalar(self) -> Scalar {
        Self::TRAITS[self as usize].2
    }

    /// Whether shaders see integers.
    pub const fn is_integer(self) -> bool {
        !matches!(self.scalar(), Scalar::Float)
    }

    /// Whether this is a depth format.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::Depth16 | Self::Depth32F) || self.has_stencil()
    }

    /// Whether there is stencil.
    pub const fn has_stencil(self) -> bool {
        matches!(self, Self::DepthStencil | Self::Depth32FStencil)
    }

    /// Whether texels are stored in blocks.
    pub const fn is_compressed(self) -> bool {
        self as u8 >= Self::Bc1 as u8
    }

    /// Whether the colour channels are sRGB-encoded.
    pub const fn color_space(self) -> ColorSpace {
        match self.pair() {
            Some([_, srgb]) if srgb as u8 == self as u8 => ColorSpace::Srgb,
            _ => ColorSpace::Linear,
        }
    }

    /// The format that stores the same bytes in the other colour space, if there is one.
    pub const fn counterpart(self) -> Option<Self> {
        match self.pair() {
            Some([linear, srgb]) => Some(if linear as u8 == self as u8 { srgb } else { linear }),
            None => None,
        }
    }

    const fn pair(self) -> Option<[Self; 2]> {
        if let Some(index) = self.astc_index() {
            let linear = self as usize - index % 2;
            return Some([Self::ALL[linear], Self::ALL[linear + 1]]);
        }
        let mut pairs = COUNTERPARTS.as_slice();
        while let [pair @ [linear, srgb], rest @ ..] = pairs {
            if *linear as u8 == self as u8 || *srgb as u8 == self as u8 {
                return Some(*pair);
            }
            pairs = rest;
        }
        None
    }

    /// Whether multisampled colour of this format can be averaged automatically.
    pub const fn is_resolvable(self) -> bool {
        !self.is_integer() && !matches!(self, Self::R32F)
    }

    /// Bytes in a tightly packed block of texels.
    pub const fn packed_bytes(self, width: u32, height: u32, depth: u32) -> u64 {
        let block = self.block_size();
        (width.div_ceil(block[0]) as u64 * height.div_ceil(block[1]) as u64)
            .saturating_mul(depth as u64 * self.block_bytes() as u64)
    }

    /// The format that backends allocate; they never see `Rgb8`.
    #[doc(hidden)]
    pub const fn stored(self) -> Self {
        match self {
            Self::Rgb8 => Self::Rgba8,
            other => other,
        }
    }
}
