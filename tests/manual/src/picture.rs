//! The manual's pictures, and how far a program's may be from them.

use std::error::Error;
use std::{fs, io::Cursor, path::Path};

/// Rows of RGB, top row first.
pub struct Picture {
    /// Width and height.
    pub size: [u32; 2],
    /// Three bytes a pixel.
    pub bytes: Vec<u8>,
}

impl Picture {
    /// Reads an RGB PNG file.
    pub fn load(file: &Path) -> Result<Self, Box<dyn Error>> {
        let bytes = fs::read(file).map_err(|why| format!("{}: {why}", file.display()))?;
        let mut reader = png::Decoder::new(Cursor::new(bytes)).read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the PNG is too large")?];
        let info = reader.next_frame(&mut bytes)?;
        Ok(Self { size: [info.width, info.height], bytes })
    }

    /// Writes a PNG file, as small as the encoder can.
    pub fn save(&self, file: &Path) -> Result<(), Box<dyn Error>> {
        let mut encoder = png::Encoder::new(fs::File::create(file)?, self.size[0], self.size[1]);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::High);
        Ok(encoder.write_header()?.write_image_data(&self.bytes)?)
    }

    /// Whether fewer than one pixel in 500 differs by more than 3/255. That allows for another
    /// version of the driver, and still tells a multisampled picture from a plain one.
    pub fn is_like(&self, other: &Self) -> bool {
        let pairs = self.bytes.chunks(3).zip(other.bytes.chunks(3));
        let unlike = pairs.filter(|(a, b)| a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > 3));
        let is_as_large = (self.size, self.bytes.len()) == (other.size, other.bytes.len());
        is_as_large && unlike.count() * 500 < self.bytes.len() / 3
    }
}
