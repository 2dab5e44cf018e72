//! Zeros for what is read before it is written, so that old memory is never visible.

use super::lowering::Lowering;
use upright_core::plan::Part;
use upright_core::step::{Load, Region, Step, Upload};
use upright_core::{Format, Result, try_with_capacity, used};

pub(super) fn zero(cx: &mut Lowering<'_>, part: Part) -> Result<()> {
    let (target, format) = (cx.subresource(part)?, cx.format_of(part.image));
    if cx.is_renderable(format) {
        cx.clear(
            target,
            [0.0, 0.0, 0.0, f64::from(format == Format::Rgb8)],
            Load::Clear(0.0),
            Load::Keep,
        );
        return Ok(());
    }
    used::TEXTURES.require();
    // In bands that share their bytes, so that a large image needs no large buffer.
    let (band, (image, whole)) = (64 * format.block_size()[1], target.region());
    let [width, height] = target.size;
    for y in (0..height).step_by(band as usize) {
        let rows = (height - y).min(band);
        let upload = Upload::Image(
            image,
            Region { offset: [0, y, whole.offset[2]], size: [width, rows, 1], ..whole },
        );
        let last = &mut cx.zeros[usize::from(rows < band)];
        if last.is_none_or(|last| (last.0, last.1) != (format, [width, rows])) {
            let length = format.stored().packed_bytes(width, rows, 1) as usize;
            let mut bytes = try_with_capacity(length)?;
            bytes.extend(zero_block(format).iter().cycle().take(length));
            *last =
                cx.gpu.stage(&upload, &bytes, false)?.map(|staged| (format, [width, rows], staged));
        }
        cx.submission.steps.extend(last.map(|(.., staged)| Step::Upload(upload, staged)));
    }
    Ok(())
}

/// Bytes that, repeated, decode to zero, with an alpha of 1 where there is none.
fn zero_block(format: Format) -> &'static [u8] {
    use Format::*;
    match format {
        Rgb8 => &[0, 0, 0, 255],
        // The transparent index.
        Bc1 | Bc1Srgb => &[0, 0, 0, 0, 255, 255, 255, 255],
        // Black, with the modifier that subtracts, which is the transparent one where there is any.
        Etc2Rgb8 | Etc2Rgb8Srgb | Etc2Rgb8A1 | Etc2Rgb8A1Srgb => &[0, 0, 0, 0, 255, 255, 0, 0],
        Etc2Rgba8 | Etc2Rgba8Srgb => &[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 0, 0],
        // A modifier that subtracts.
        EacR11 | EacRg11 => &[0, 0x10, 0, 0, 0, 0, 0, 0],
        // Index 4 of table 13, which is the only modifier of 0.
        EacR11Snorm | EacRg11Snorm => &[0, 0x1D, 0x92, 0x49, 0x24, 0x92, 0x49, 0x24],
        // Mode 6, since a block with no mode is an error.
        Bc7 | Bc7Srgb => &[64, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        // A block of one colour.
        _ if format.astc_index().is_some() => {
            &[0xFC, 0xFD, 255, 255, 255, 255, 255, 255, 0, 0, 0, 0, 0, 0, 0, 0]
        }
        _ => &[0],
    }
}
