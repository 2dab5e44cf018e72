//! Writes the KTX2 container: a header, an index of levels, a description of the format, and the
//! levels, smallest first.

use ktx2::dfd::{Basic, Block};
use ktx2::{Format, Header, Index, LevelIndex};

/// The file of a square 2D texture. `levels` starts with level 0.
pub fn file(format: Format, side: u32, levels: &[Vec<u8>]) -> Vec<u8> {
    let (description, type_size) = Basic::from_format(format).expect("a format that ktx2 knows");
    let description = Block::Basic(description).to_vec();
    let index = Index {
        dfd_byte_offset: (Header::LENGTH + levels.len() * LevelIndex::LENGTH) as u32,
        dfd_byte_length: 4 + description.len() as u32,
        kvd_byte_offset: 0,
        kvd_byte_length: 0,
        sgd_byte_offset: 0,
        sgd_byte_length: 0,
    };
    let header = Header {
        format: Some(format),
        type_size,
        pixel_width: side,
        pixel_height: side,
        pixel_depth: 0,
        layer_count: 0,
        face_count: 1,
        level_count: levels.len() as u32,
        supercompression_scheme: None,
        index,
    };
    let mut file = header.as_bytes().to_vec();
    file.resize(index.dfd_byte_offset as usize, 0);
    file.extend(index.dfd_byte_length.to_le_bytes());
    file.extend(description);
    // Levels start on a whole block, and the last level is one block.
    let block_bytes = levels.last().map_or(1, Vec::len);
    file.resize(file.len().next_multiple_of(block_bytes), 0);
    for (level, data) in levels.iter().enumerate().rev() {
        let (byte_offset, byte_length) = (file.len() as u64, data.len() as u64);
        let entry = LevelIndex { byte_offset, byte_length, uncompressed_byte_length: byte_length };
        let place = Header::LENGTH + level * LevelIndex::LENGTH;
        file[place..][..LevelIndex::LENGTH].copy_from_slice(&entry.as_bytes());
        file.extend(data);
    }
    file
}
