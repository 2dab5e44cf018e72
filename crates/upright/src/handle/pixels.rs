//! What a readback of a texture gives.

use crate::debug::debug_as;
use bytemuck::Pod;
use upright_core::{Format, RowOrder};

/// Tightly packed rows of texels, in the order in which they were stored.
#[derive(Clone, PartialEq, Eq)]
pub struct Pixels {
    pub(crate) size: [u32; 2],
    pub(crate) format: Format,
    pub(crate) row_order: RowOrder,
    pub(crate) bytes: Vec<u8>,
}

impl Pixels {
    /// Texels per row.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// The texture's format; `Depth32F` for any depth, which comes as `f32`.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The order in which the rows were drawn; `TopFirst` if they were uploaded.
    pub fn row_order(&self) -> RowOrder {
        self.row_order
    }

    /// The texels.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The texels, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The texels as values such as `[u8; 4]`, `f32` or `u32`. Bytes left over are left out.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        let values = self.bytes.chunks_exact(size_of::<T>().max(1));
        values.filter_map(|bytes| bytemuck::try_pod_read_unaligned(bytes).ok()).collect()
    }

    /// The same picture with its top row first.
    pub fn upright(mut self) -> Self {
        if self.row_order == RowOrder::BottomFirst {
            let row = self.bytes.len() / self.size[1] as usize;
            let (top, bottom) = self.bytes.split_at_mut(self.size[1] as usize / 2 * row);
            let pairs = top.chunks_exact_mut(row).zip(bottom.rchunks_exact_mut(row));
            pairs.for_each(|(upper, lower)| upper.swap_with_slice(lower));
            self.row_order = RowOrder::TopFirst;
        }
        self
    }
}

debug_as!(Pixels, |pixels| (pixels.size, pixels.format));
