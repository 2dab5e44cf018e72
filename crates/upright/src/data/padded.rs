//! A field together with the padding after it, so that a generated struct has no fields but the
//! shader's.

use super::matrix::{Matrix, RowMajor};
use bytemuck::{Pod, Zeroable};
use std::fmt;

/// A value, then so many bytes of padding. Make one of a number, vector or matrix with `into()`,
/// and one of anything with [`new`](Self::new).
///
/// ```
/// use upright::data::Padded;
///
/// let eye: Padded<[f32; 3], 4> = mint::Vector3 { x: 1.0, y: 2.0, z: 3.0 }.into();
/// assert_eq!((eye.get(), size_of_val(&eye)), ([1.0, 2.0, 3.0], 16));
///
/// // GLSL's `float weights[3]`, in a uniform block.
/// let weights: [Padded<f32, 12>; 3] = [0.25, 0.5, 0.25].map(Padded::new);
/// ```
#[derive(Clone, Copy)]
#[repr(C, packed)]
pub struct Padded<T, const BYTES: usize>(T, [u8; BYTES]);

// SAFETY: it is packed, so it has no bytes but those of its fields, which may be anything.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const BYTES: usize> Pod for Padded<T, BYTES> {}
// SAFETY: both fields may be zero.
#[allow(unsafe_code)]
unsafe impl<T: Pod, const BYTES: usize> Zeroable for Padded<T, BYTES> {}

impl<T: Copy, const BYTES: usize> Padded<T, BYTES> {
    /// Pads a value with zeros.
    pub const fn new(value: T) -> Self {
        Self(value, [0; BYTES])
    }

    /// The value.
    pub const fn get(self) -> T {
        self.0
    }
}

impl<T: Pod, const BYTES: usize> Default for Padded<T, BYTES> {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl<T: Copy + PartialEq, const BYTES: usize> PartialEq for Padded<T, BYTES> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

impl<T: Copy + fmt::Debug, const BYTES: usize> fmt::Debug for Padded<T, BYTES> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get().fmt(f)
    }
}

// One conversion from all that becomes a `T` would overlap with that of a type to itself.
macro_rules! conversions {
    ($($number:ty),+; $($matrix:ident),+) => {
        $(impl<const BYTES: usize> From<$number> for Padded<$number, BYTES> {
            fn from(number: $number) -> Self {
                Self::new(number)
            }
        }

        impl<V: Into<[$number; N]>, const N: usize, const BYTES: usize> From<V>
            for Padded<[$number; N], BYTES>
        {
            fn from(vector: V) -> Self {
                Self::new(vector.into())
            }
        })+

        $(impl<M, const C: usize, const R: usize, const STRIDE: usize, const BYTES: usize> From<M>
            for Padded<$matrix<C, R, STRIDE>, BYTES>
        where
            M: Into<$matrix<C, R, STRIDE>>,
        {
            fn from(matrix: M) -> Self {
                Self::new(matrix.into())
            }
        })+
    };
}

conversions!(f32, i32, u32, u16; Matrix, RowMajor);
