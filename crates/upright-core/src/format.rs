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
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Format { $($(#[$doc])* $name,)+ }

        impl Format {
            /// Every format.
            pub const ALL: &[Self] = &[$(Self::$name),+];
            const TRAITS: &[(u8, u8, Scalar)] = &[$(($bytes, $channels, Scalar::$scalar)),+];
        }
    };
}

// Bytes per block, channels, scalar. Colour comes first, then depth, then compressed.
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
    /// 16-bit unorm depth.
    Depth16: 2, 1, Float;
    /// 32-bit float depth.
    Depth32F: 4, 1, Float;
    /// 24-bit depth (32-bit where that is all there is) and 8-bit stencil.
    DepthStencil: 4, 1, Float;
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
}

impl Format {
    /// Bytes per texel in uploads and readbacks; per 4x4 block if compressed.
    pub const fn block_bytes(self) -> u32 {
        Self::TRAITS[self as usize].0 as u32
    }

    /// The side of a block in texels: 4 if compressed, else 1.
    pub const fn block_side(self) -> u32 {
        if self.is_compressed() { 4 } else { 1 }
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

    /// Whether this is one of the three depth formats.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::Depth16 | Self::Depth32F | Self::DepthStencil)
    }

    /// Whether there is stencil.
    pub const fn has_stencil(self) -> bool {
        matches!(self, Self::DepthStencil)
    }

    /// Whether texels are stored in 4x4 blocks.
    pub const fn is_compressed(self) -> bool {
        self as u8 >= Self::Bc1 as u8
    }

    /// Whether the colour channels are sRGB-encoded.
    pub const fn color_space(self) -> ColorSpace {
        match self {
            Self::Rgba8Srgb
            | Self::Bc1Srgb
            | Self::Bc2Srgb
            | Self::Bc3Srgb
            | Self::Bc7Srgb
            | Self::Etc2Rgb8Srgb
            | Self::Etc2Rgba8Srgb => ColorSpace::Srgb,
            _ => ColorSpace::Linear,
        }
    }

    /// Whether multisampled colour of this format can be averaged automatically.
    pub const fn is_resolvable(self) -> bool {
        !self.is_integer() && !matches!(self, Self::R32F)
    }

    /// Bytes in a tightly packed block of texels.
    pub const fn packed_bytes(self, width: u32, height: u32, depth: u32) -> u64 {
        let side = self.block_side();
        (width.div_ceil(side) as u64 * height.div_ceil(side) as u64)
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
