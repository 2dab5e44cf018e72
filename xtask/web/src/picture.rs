//! Screenshots, and comparing a page with a PNG file.

use crate::Result;
use crate::browser::{Browser, Event, PATIENCE};
use crate::chromium::Chromium;
use std::time::{Duration, Instant};
use std::{fs, io::Cursor, path::Path};

/// Two pictures agree if fewer than this share of pixels differ by more than so many 255ths.
const TOLERANCE: (f64, u8) = (0.001, 3);

/// RGBA pixels, top row first.
pub struct Picture {
    size: [u32; 2],
    pixels: Vec<[u8; 4]>,
    png: Vec<u8>,
}

impl Picture {
    /// Decodes a PNG.
    pub fn decode(png: &[u8]) -> Result<Self> {
        let mut decoder = png::Decoder::new(Cursor::new(png));
        decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
        let mut reader = decoder.read_info()?;
        let mut bytes = vec![0; reader.output_buffer_size().ok_or("the PNG is too large")?];
        let info = reader.next_frame(&mut bytes)?;
        if info.color_type != png::ColorType::Rgba {
            return Err("the PNG is grey".into());
        }
        let pixels = bytes.as_chunks().0.to_vec();
        Ok(Self { size: [info.width, info.height], pixels, png: png.to_vec() })
    }

    /// The pixels that lie in a rectangle.
    pub fn crop(&self, [x, y, width, height]: [usize; 4]) -> Vec<[u8; 4]> {
        let rows = self.pixels.chunks(self.size[0] as usize).skip(y).take(height);
        rows.flat_map(|row| row.iter().skip(x).take(width)).copied().collect()
    }

    fn share_unlike(&self, other: &Self) -> f64 {
        let unlike = |(a, b): &(&[u8; 4], &[u8; 4])| {
            a.iter().zip(*b).any(|(a, b)| a.abs_diff(*b) > TOLERANCE.1)
        };
        let count = self.pixels.iter().zip(&other.pixels).filter(unlike).count();
        if self.size == other.size { count as f64 / self.pixels.len() as f64 } else { 1.0 }
    }
}

/// Waits for a page to show the picture in a file, and saves what it shows beside that.
pub fn compare(url: &str, file: &Path) -> Result {
    let expected = Picture::decode(&fs::read(file)?)?;
    let saved = file.with_extension("browser.png");
    let (mut browser, start) = (Chromium::start()?, Instant::now());
    browser.open(url, expected.size)?;
    loop {
        if let Some(Event::Crashed(why)) = browser.next_event(Duration::from_secs(1))? {
            return Err(why.into());
        }
        let shown = match browser.screenshot() {
            // It has none while it goes from the blank page to ours.
            Err(_) if start.elapsed() < PATIENCE => continue,
            png => Picture::decode(&png?)?,
        };
        let share = shown.share_unlike(&expected);
        // A page that has not drawn yet has next to nothing right.
        if share < 0.5 || start.elapsed() > PATIENCE {
            fs::write(&saved, shown.png)?;
            let (percent, by, path) = (share * 100.0, TOLERANCE.1, saved.display());
            println!("{percent:.2}% of the pixels in {path} differ by more than {by}/255");
            return if share < TOLERANCE.0 { Ok(()) } else { Err("the pictures differ".into()) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn greys(size: [u32; 2], values: &[u8]) -> Picture {
        Picture { size, pixels: values.iter().map(|&value| [value; 4]).collect(), png: Vec::new() }
    }

    #[test]
    fn only_differences_past_the_tolerance_count() {
        let picture = greys([2, 2], &[10, 20, 30, 40]);
        assert_eq!(picture.share_unlike(&greys([2, 2], &[13, 24, 30, 40])), 0.25);
        assert_eq!(picture.share_unlike(&greys([4, 1], &[10, 20, 30, 40])), 1.0);
    }

    #[test]
    fn cropping_counts_from_the_top_left() {
        assert_eq!(greys([3, 2], &[1, 2, 3, 4, 5, 6]).crop([1, 1, 2, 1]), [[5; 4], [6; 4]]);
    }
}
