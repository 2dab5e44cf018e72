//! Turns [`Pixels`] into the `image` crate's types. No conversion loses a value.

use super::pixels::Pixels;
use image::{DynamicImage, ImageBuffer, Pixel, RgbaImage};
use upright_core::{Error, Format, Result, bail, ensure, error};

/// The picture with its top row first, and its values as they were stored: sRGB formats stay
/// encoded, and all others are not encoded.
///
/// | Format | Image |
/// |---|---|
/// | `R8`, `R8Uint`; `R16`, `R16Uint` | `Luma8`; `Luma16` |
/// | 8- and 16-bit unorm and unsigned formats of more channels | `Rgb8` or `Rgba8`; `Rgb16` or `Rgba16` |
/// | `Rgb10A2` | `Rgba16` |
/// | float and depth formats | `Rgb32F` or `Rgba32F` |
///
/// One channel is grey, and two are red and green. Any other format gives a `Format` error.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// let target = RenderTarget::sized(64, 64).format(Format::Rgba16F).build(&device)?;
/// let picture = image::DynamicImage::try_from(device.read(&target).wait()?)?;
/// assert_eq!(picture.color(), image::ColorType::Rgba32F);
/// # Ok::<(), Error>(())
/// ```
impl TryFrom<Pixels> for DynamicImage {
    type Error = Error;

    fn try_from(pixels: Pixels) -> Result<Self> {
        use Format::*;
        let pixels = pixels.upright();
        let (size, format) = (pixels.size, pixels.format);
        let floats = |values: Vec<f32>| match format.channels() {
            1 => {
                buffer(size, values.iter().flat_map(|&it| [it; 3]).collect()).map(Self::ImageRgb32F)
            }
            2 => buffer(size, with_blue(&values)).map(Self::ImageRgb32F),
            3 => buffer(size, values).map(Self::ImageRgb32F),
            _ => buffer(size, values).map(Self::ImageRgba32F),
        };
        let words = || pixels.to_vec::<u32>().into_iter();
        match format {
            R8 | R8Uint => buffer(size, pixels.bytes).map(Self::ImageLuma8),
            Rg8 | Rg8Uint => buffer(size, with_blue(&pixels.bytes)).map(Self::ImageRgb8),
            Rgb8 => buffer(size, pixels.bytes).map(Self::ImageRgb8),
            Rgba8 | Rgba8Srgb | Rgba8Uint => buffer(size, pixels.bytes).map(Self::ImageRgba8),
            Bgra8 | Bgra8Srgb => {
                let mut bytes = pixels.bytes;
                bytes.chunks_exact_mut(4).for_each(|texel| texel.swap(0, 2));
                buffer(size, bytes).map(Self::ImageRgba8)
            }
            R16 | R16Uint => buffer(size, pixels.to_vec()).map(Self::ImageLuma16),
            Rg16 | Rg16Uint => buffer(size, with_blue(&pixels.to_vec())).map(Self::ImageRgb16),
            Rgba16 | Rgba16Uint => buffer(size, pixels.to_vec()).map(Self::ImageRgba16),
            Rgb10A2 => {
                let widen =
                    |value: u32, most: u32| (((value & most) * 0xffff + most / 2) / most) as u16;
                let texel = |it| {
                    [(0, 1023), (10, 1023), (20, 1023), (30, 3)]
                        .map(|(shift, most)| widen(it >> shift, most))
                };
                buffer(size, words().flat_map(texel).collect()).map(Self::ImageRgba16)
            }
            R32F | Rg32F | Rgba32F | Depth32F => floats(pixels.to_vec()),
            R16F | Rg16F | Rgba16F => floats(pixels.to_vec().into_iter().map(half).collect()),
            // Each channel is the top of a half, without the sign.
            Rg11B10F => {
                let texel = |it: u32| [it << 4 & 0x7ff0, it >> 7 & 0x7ff0, it >> 17 & 0x7fe0];
                floats(words().flat_map(texel).map(|bits| half(bits as u16)).collect())
            }
            _ => bail!(Format, "the image crate has no type for {format:?}; use Pixels::to_vec"),
        }
    }
}

/// Like the conversion to [`DynamicImage`], for formats of 8 bits a channel. Any other gives a
/// `Format` error.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// let target = RenderTarget::sized(64, 64).build(&device)?;
/// RenderPass::new(&target).clear_color(Color::RED).render(&mut device, |_draw| {})?;
/// let picture = image::RgbaImage::try_from(device.read(&target).wait()?)?;
/// assert_eq!(picture[(0, 0)].0, [255, 0, 0, 255]);
/// # Ok::<(), Error>(())
/// ```
impl TryFrom<Pixels> for RgbaImage {
    type Error = Error;

    fn try_from(pixels: Pixels) -> Result<Self> {
        let format = pixels.format;
        let image = DynamicImage::try_from(pixels)?;
        ensure!(
            image.color().bytes_per_pixel() == image.color().channel_count(),
            Format,
            "{format:?} has more than 8 bits a channel; convert it to a DynamicImage"
        );
        Ok(image.into_rgba8())
    }
}

fn buffer<P: Pixel>(
    [width, height]: [u32; 2],
    values: Vec<P::Subpixel>,
) -> Result<ImageBuffer<P, Vec<P::Subpixel>>> {
    ImageBuffer::from_raw(width, height, values)
        .ok_or_else(|| error!(Size, "the image crate cannot hold {width}x{height} pixels"))
}

fn with_blue<T: Copy + Default>(pairs: &[T]) -> Vec<T> {
    pairs.chunks_exact(2).flat_map(|pair| [pair[0], pair[1], T::default()]).collect()
}

fn half(bits: u16) -> f32 {
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f32::from(bits & 1023) / 1024.0);
    let size = match exponent {
        0 => fraction / 16384.0,
        31 if fraction == 0.0 => f32::INFINITY,
        31 => f32::NAN,
        _ => (1.0 + fraction) * (1 << exponent) as f32 / 32768.0,
    };
    if bits >> 15 == 1 { -size } else { size }
}

#[cfg(test)]
mod tests {
    use super::*;
    use upright_core::{ErrorKind, RowOrder};

    fn column<T: bytemuck::NoUninit>(format: Format, texels: &[T]) -> Pixels {
        let (size, bytes) = ([1, texels.len() as u32], bytemuck::cast_slice(texels).into());
        Pixels { size, format, row_order: RowOrder::TopFirst, bytes }
    }

    fn floats<T: bytemuck::NoUninit>(format: Format, texel: T) -> Vec<f32> {
        DynamicImage::try_from(column(format, &[texel])).unwrap().into_rgba32f().into_raw()
    }

    #[test]
    fn the_top_row_and_red_come_first() {
        let pixels = column(Format::Bgra8Srgb, &[[1_u8, 2, 3, 4], [5, 6, 7, 8]]);
        let image = RgbaImage::try_from(Pixels { row_order: RowOrder::BottomFirst, ..pixels });
        assert_eq!(image.unwrap().into_raw(), [7, 6, 5, 8, 3, 2, 1, 4]);
    }

    #[test]
    fn values_are_kept() {
        assert_eq!(floats(Format::R8, 51_u8), [0.2, 0.2, 0.2, 1.0]);
        assert_eq!(floats(Format::Rg16, [0xffff_u16, 13107]), [1.0, 0.2, 0.0, 1.0]);
        assert_eq!(floats(Format::Depth32F, 0.25_f32), [0.25, 0.25, 0.25, 1.0]);
        assert_eq!(floats(Format::Rgb10A2, 1023_u32 << 10 | 3 << 30), [0.0, 1.0, 0.0, 1.0]);
        let halves = [0xc100_u16, 0x7bff, 0x0001, 0x7c00];
        assert_eq!(
            floats(Format::Rgba16F, halves),
            [-2.5, 65504.0, 0.5_f32.powi(24), f32::INFINITY]
        );
        let packed: u32 = (15 << 6 | 32) | (16 << 6) << 11 | (14 << 5 | 8) << 22;
        assert_eq!(floats(Format::Rg11B10F, packed), [1.5, 2.0, 0.625, 1.0]);
    }

    #[test]
    fn each_format_converts_or_is_refused() {
        for &format in Format::ALL {
            let bytes = vec![0; format.block_bytes() as usize];
            let pixels = Pixels { size: [1, 1], bytes, ..column::<u8>(format, &[]) };
            let kind = DynamicImage::try_from(pixels).err().map(|error| error.kind());
            assert!(matches!(kind, None | Some(ErrorKind::Format)), "{format:?}");
        }
        let refusal =
            |format| RgbaImage::try_from(column(format, &[0_u32])).unwrap_err().to_string();
        assert!(refusal(Format::R32F).contains("DynamicImage"));
        assert!(refusal(Format::R32Uint).contains("to_vec"));
    }
}
