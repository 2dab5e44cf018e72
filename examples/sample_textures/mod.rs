//! Makes the KTX2 files of the `compressed-textures` example: one picture, with all its mip levels,
//! in each of four formats. The build script calls it, in the place of an asset pipeline.

mod blocks;
mod container;
mod picture;

use ktx2::Format;
use std::{fs, io, path::Path};

/// Writes `bc1.ktx2`, `etc2.ktx2`, `astc.ktx2` and `rgba8.ktx2`.
pub fn write(folder: &Path) -> io::Result<()> {
    let levels = picture::levels();
    let save = |name: &str, format, encode: &dyn Fn(&picture::Level) -> Vec<u8>| {
        let levels: Vec<_> = levels.iter().map(encode).collect();
        let file = container::file(format, picture::SIDE as u32, &levels);
        fs::write(folder.join(name).with_extension("ktx2"), file)
    };
    save("bc1", Format::BC1_RGBA_SRGB_BLOCK, &|level| level.encode(blocks::bc1))?;
    save("etc2", Format::ETC2_R8G8B8_SRGB_BLOCK, &|level| level.encode(blocks::etc2))?;
    save("astc", Format::ASTC_4x4_SRGB_BLOCK, &|level| level.encode(blocks::astc))?;
    save("rgba8", Format::R8G8B8A8_SRGB, &picture::Level::rgba8)
}
