//! PNG and JPEG images as RGBA texels.

use std::io::Cursor;
use upright_examples::Result;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

/// The size and texels of an image that has at most `largest` texels a side.
pub fn decode(file: &[u8], largest: u32) -> Result<([u32; 2], Vec<u8>)> {
    match file {
        [0x89, b'P', b'N', b'G', ..] => decode_png(file, largest),
        [0xff, 0xd8, ..] => decode_jpeg(file, largest),
        _ => Err("it is neither PNG nor JPEG".into()),
    }
}

fn check(size: [u32; 2], largest: u32) -> Result<[u32; 2]> {
    let [width, height] = size;
    if width.max(height) > largest {
        return Err(format!("it is {width}x{height}, and this GPU takes {largest} a side").into());
    }
    Ok(size)
}

fn decode_png(file: &[u8], largest: u32) -> Result<([u32; 2], Vec<u8>)> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info()?;
    let size = check(reader.info().size().into(), largest)?;
    let mut texels = vec![0; reader.output_buffer_size().ok_or("it is too large")?];
    if reader.next_frame(&mut texels)?.color_type == png::ColorType::GrayscaleAlpha {
        let pairs = texels.as_chunks().0.iter();
        texels = pairs
            .map(|&[grey, alpha]| [grey, grey, grey, alpha])
            .collect::<Vec<_>>()
            .into_flattened();
    }
    Ok((size, texels))
}

fn decode_jpeg(file: &[u8], largest: u32) -> Result<([u32; 2], Vec<u8>)> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::RGBA);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(file), options);
    decoder.decode_headers()?;
    let (width, height) = decoder.dimensions().ok_or("it has no size")?;
    Ok((check([width as u32, height as u32], largest)?, decoder.decode()?))
}
