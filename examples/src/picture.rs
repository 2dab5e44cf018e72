//! Picture files.

use crate::Result;
use std::{fs, path::Path, process};

/// Whether a file's name ends in this extension, in either case.
pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// Encodes rows of 8-bit channels, top row first.
pub fn png([width, height]: [u32; 2], channels: png::ColorType, rows: &[u8]) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(channels);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(rows)?;
    writer.finish()?;
    Ok(file)
}

/// Writes a file whole or not at all, so that a full disk or a viewer never meets half of one.
pub fn save(path: &Path, bytes: &[u8]) -> Result {
    let draft = path.with_file_name(format!(".upright-{}.part", process::id()));
    fs::write(&draft, bytes).and_then(|()| fs::rename(&draft, path)).map_err(|why| {
        let _ = fs::remove_file(&draft);
        format!("cannot write {}: {why}", path.display()).into()
    })
}
