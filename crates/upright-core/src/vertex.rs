//! How vertices and indices lie in their buffers.

use crate::Scalar;

/// The width of an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexFormat {
    /// 16 bits.
    U16,
    /// 32 bits.
    U32,
}

/// How the numbers of a vertex attribute are stored.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Float,
    Unorm,
    Snorm,
    Uint,
    Sint,
}

macro_rules! vertex_formats {
    ($($(#[$doc:meta])* $name:ident: $components:literal, $bytes:literal, $encoding:ident;)+) => {
        /// How a vertex attribute is stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum VertexFormat { $($(#[$doc])* $name,)+ }

        impl VertexFormat {
            /// Every vertex format.
            pub const ALL: &[Self] = &[$(Self::$name),+];
            const TRAITS: &[(u8, u8, Encoding)] = &[$(($components, $bytes, Encoding::$encoding)),+];
        }
    };
}

// Components, bytes, encoding.
vertex_formats! {
    /// 1 x `f32`.
    Float: 1, 4, Float;
    /// 2 x `f32`.
    Float2: 2, 8, Float;
    /// 3 x `f32`.
    Float3: 3, 12, Float;
    /// 4 x `f32`.
    Float4: 4, 16, Float;
    /// 1 x `u32`.
    Uint: 1, 4, Uint;
    /// 2 x `u32`.
    Uint2: 2, 8, Uint;
    /// 3 x `u32`.
    Uint3: 3, 12, Uint;
    /// 4 x `u32`.
    Uint4: 4, 16, Uint;
    /// 1 x `i32`.
    Sint: 1, 4, Sint;
    /// 2 x `i32`.
    Sint2: 2, 8, Sint;
    /// 3 x `i32`.
    Sint3: 3, 12, Sint;
    /// 4 x `i32`.
    Sint4: 4, 16, Sint;
    /// 1 x 16-bit float.
    Half: 1, 2, Float;
    /// 2 x 16-bit float.
    Half2: 2, 4, Float;
    /// 4 x 16-bit float.
    Half4: 4, 8, Float;
    /// 1 x `u8`, read as 0..1.
    Unorm8: 1, 1, Unorm;
    /// 2 x `u8`, read as 0..1.
    Unorm8x2: 2, 2, Unorm;
    /// 4 x `u8`, read as 0..1.
    Unorm8x4: 4, 4, Unorm;
    /// 1 x `i8`, read as -1..1.
    Snorm8: 1, 1, Snorm;
    /// 2 x `i8`, read as -1..1.
    Snorm8x2: 2, 2, Snorm;
    /// 4 x `i8`, read as -1..1.
    Snorm8x4: 4, 4, Snorm;
    /// 1 x `u8`.
    Uint8: 1, 1, Uint;
    /// 2 x `u8`.
    Uint8x2: 2, 2, Uint;
    /// 4 x `u8`.
    Uint8x4: 4, 4, Uint;
    /// 1 x `i8`.
    Sint8: 1, 1, Sint;
    /// 2 x `i8`.
    Sint8x2: 2, 2, Sint;
    /// 4 x `i8`.
    Sint8x4: 4, 4, Sint;
    /// 1 x `u16`, read as 0..1.
    Unorm16: 1, 2, Unorm;
    /// 2 x `u16`, read as 0..1.
    Unorm16x2: 2, 4, Unorm;
    /// 4 x `u16`, read as 0..1.
    Unorm16x4: 4, 8, Unorm;
    /// 1 x `i16`, read as -1..1.
    Snorm16: 1, 2, Snorm;
    /// 2 x `i16`, read as -1..1.
    Snorm16x2: 2, 4, Snorm;
    /// 4 x `i16`, read as -1..1.
    Snorm16x4: 4, 8, Snorm;
    /// 1 x `u16`.
    Uint16: 1, 2, Uint;
    /// 2 x `u16`.
    Uint16x2: 2, 4, Uint;
    /// 4 x `u16`.
    Uint16x4: 4, 8, Uint;
    /// 1 x `i16`.
    Sint16: 1, 2, Sint;
    /// 2 x `i16`.
    Sint16x2: 2, 4, Sint;
    /// 4 x `i16`.
    Sint16x4: 4, 8, Sint;
    /// Three 10-bit numbers and one of 2 bits, the first in the lowest bits, read as 0..1.
    Unorm10x3A2: 4, 4, Unorm;
    /// 4 x `u8` with the first and third swapped, read as 0..1.
    Unorm8x4Bgra: 4, 4, Unorm;
}

impl VertexFormat {
    /// How many numbers it has.
    pub const fn components(self) -> u32 {
        Self::TRAITS[self as usize].0 as u32
    }

    /// Its size.
    pub const fn bytes(self) -> u32 {
        Self::TRAITS[self as usize].1 as u32
    }

    /// What the shader reads.
    pub const fn scalar(self) -> Scalar {
        match self.encoding() {
            Encoding::Float | Encoding::Unorm | Encoding::Snorm => Scalar::Float,
            Encoding::Uint => Scalar::Uint,
            Encoding::Sint => Scalar::Sint,
        }
    }

    #[doc(hidden)]
    pub const fn encoding(self) -> Encoding {
        Self::TRAITS[self as usize].2
    }
}

impl IndexFormat {
    /// The size of one index.
    pub const fn bytes(self) -> u32 {
        match self {
            Self::U16 => 2,
            Self::U32 => 4,
        }
    }
}

/// One input of the vertex shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VertexAttribute {
    /// The shader's location.
    pub location: u32,
    /// How it is stored.
    pub format: VertexFormat,
    /// Bytes from the start of the vertex; a multiple of 4, or of the format's size if smaller.
    pub offset: u32,
}

/// How one vertex buffer is laid out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VertexLayout {
    /// Bytes from one element to the next; a multiple of 4.
    pub stride: u32,
    /// Whether it advances per instance rather than per vertex.
    pub per_instance: bool,
    /// What an element holds.
    pub attributes: Vec<VertexAttribute>,
}
