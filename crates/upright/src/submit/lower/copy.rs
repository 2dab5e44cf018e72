//! Copies between regions. Drivers copy colour; depth goes a layer at a time, as a transfer.

use super::lowering::Lowering;
use super::transfer;
use upright_core::plan::{ImageKey, Part, Place};
use upright_core::step::{BufferRows, Region, RegionCopy, Step};
use upright_core::{DepthResolveMode, Result};

pub(super) fn copy(cx: &mut Lowering<'_>, from: Place, to: Place) -> Result<()> {
    let copy = match (from, to) {
        (Place::Image(key, region), _) if cx.format_of(key).is_depth() => {
            return copy_depth(cx, key, region, to);
        }
        (Place::Buffer(from), Place::Buffer(to)) => {
            RegionCopy::Buffer((from.buffer, from.offset), (to.buffer, to.offset), from.pitch)
        }
        (Place::Buffer(rows), Place::Image(key, region)) => {
            RegionCopy::BufferToImage(rows, cx.image(key, true)?.0, region)
        }
        (Place::Image(key, region), Place::Buffer(rows)) => {
            RegionCopy::ImageToBuffer(cx.image(key, true)?.0, region, rows)
        }
        (Place::Image(from, source), Place::Image(to, region)) => {
            RegionCopy::Image((cx.image(from, true)?.0, source), (cx.image(to, true)?.0, region))
        }
    };
    cx.push(Step::CopyRegion(copy));
    Ok(())
}

fn copy_depth(cx: &mut Lowering<'_>, image: ImageKey, region: Region, to: Place) -> Result<()> {
    let (Region { offset: [x, y, _], size: [width, height, layers], .. }, mode) =
        (region, DepthResolveMode::Min);
    for index in 0..layers {
        let part = |image, region: Region| Part {
            image,
            level: region.level as u16,
            layer: (region.offset[2] + index) as u16,
        };
        match to {
            Place::Image(other, destination) => {
                let (from, to) = (
                    cx.subresource(part(image, region))?,
                    cx.subresource(part(other, destination))?,
                );
                transfer::transfer(cx, from, to, false, mode, false)?;
            }
            Place::Buffer(rows) => {
                let bits = transfer::readable(cx, part(image, region), mode)?.at.image;
                let texels = Region { level: 0, offset: [x, y, 0], size: [width, height, 1] };
                let rows = BufferRows { offset: rows.offset + index * height * rows.pitch, ..rows };
                cx.push(Step::CopyRegion(RegionCopy::ImageToBuffer(bits, texels, rows)));
            }
        }
        cx.return_intermediates();
    }
    Ok(())
}
