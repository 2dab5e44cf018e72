//! A copy of a compressed image in host memory, for a driver that takes only whole layers.
//!
//! Every write into such an image comes through here, so the copy has all that the image has.

use upright_core::step::Region;
use upright_core::{ImageDesc, Result, try_with_capacity};

/// The blocks of each level that has been written.
#[derive(Default)]
pub(crate) struct KeptBlocks(Vec<Vec<u8>>);

impl KeptBlocks {
    /// Takes in a write, and returns the one of whole layers that has the same effect.
    pub fn widen(
        &mut self,
        desc: &ImageDesc,
        part: Region,
        bytes: &[u8],
    ) -> Result<(Region, &[u8])> {
        let (format, [width, height]) = (desc.format, desc.level_size(part.level));
        let size = |width, height| format.packed_bytes(width, height, 1) as usize;
        let ([x, y, z], [w, h, d]) = (part.offset, part.size);
        let (row, layer) = (size(width, 1), size(width, height));
        self.0.resize_with(desc.levels as usize, Vec::new);
        let level = &mut self.0[part.level as usize];
        if level.is_empty() {
            let length = layer * desc.layers() as usize;
            *level = try_with_capacity(length)?;
            level.resize(length, 0);
        }
        let layers = &mut level[z as usize * layer..][..d as usize * layer];
        for (to, from) in layers.chunks_mut(layer).zip(bytes.chunks(size(w, h))) {
            for (to, from) in to[size(width, y)..].chunks_mut(row).zip(from.chunks(size(w, 1))) {
                to[size(x, 1)..][..from.len()].copy_from_slice(from);
            }
        }
        Ok((Region { offset: [0, 0, z], size: [width, height, d], ..part }, layers))
    }
}
