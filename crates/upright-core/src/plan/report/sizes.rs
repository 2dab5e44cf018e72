//! The bytes of the parts of images that steps reach.

use crate::ImageDesc;
use crate::plan::{Access, Contents, ImageKey, Part, Place};
use std::ops::Range;

/// An image, and how many of its bytes a step reaches.
pub(super) type Reach = (ImageKey, u64);

pub(super) fn of_access(contents: &Contents, access: &Access) -> Reach {
    let (desc, first) = (contents[access.image].desc, u32::from(access.levels.start));
    let depth = desc.level_depth(first).min(access.layers.len() as u32);
    let levels = access.levels.len() as u32;
    (access.image, ImageDesc { size: desc.level_size(first), depth, levels, ..desc }.bytes(false))
}

pub(super) fn of_part(contents: &Contents, part: Part) -> Reach {
    let [width, height] = contents[part.image].desc.level_size(part.level.into());
    of_texels(contents, part.image, [width, height, 1])
}

pub(super) fn of_texels(contents: &Contents, image: ImageKey, size: [u32; 3]) -> Reach {
    let ([width, height, depth], desc) = (size, contents[image].desc);
    (image, ImageDesc { size: [width, height], depth, levels: 1, ..desc }.bytes(false))
}

/// `None` for a buffer.
pub(super) fn of_place(contents: &Contents, place: &Place) -> Option<Reach> {
    match place {
        Place::Buffer(_) => None,
        Place::Image(image, region) => Some(of_texels(contents, *image, region.size)),
    }
}

/// Every level of so many layers. A volume is one layer.
pub(super) fn of_chains(contents: &Contents, image: ImageKey, layers: usize) -> Reach {
    let desc = contents[image].desc;
    (image, desc.bytes(false) / u64::from(desc.layers()) * layers as u64)
}

/// Makes `all` the range of levels and layers around itself and another of its image.
pub(super) fn widen(all: &mut Access, other: &Access) {
    let around = |a: &Range<u16>, b: &Range<u16>| a.start.min(b.start)..a.end.max(b.end);
    all.levels = around(&all.levels, &other.levels);
    all.layers = around(&all.layers, &other.layers);
}
