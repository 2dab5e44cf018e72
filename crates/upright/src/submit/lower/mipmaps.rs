//! Builds mip levels by an area average, each from the one above.

use super::internals::{Builtin, Writes};
use super::lowering::Lowering;
use super::quad;
use super::subresource::{Output, Subresource};
use crate::builtin::File;
use upright_core::backend::Entry;
use upright_core::plan::ImageKey;
use upright_core::{Result, TextureKind};

/// A volume's slices are averaged together, so for one of those `layers` means all.
pub(super) fn build(cx: &mut Lowering<'_>, image: ImageKey, layers: &[u16]) -> Result<()> {
    let (id, desc) = cx.image(image, true)?;
    for level in 1..desc.levels as u16 {
        let depths = [level - 1, level].map(|level| desc.level_depth(level.into()));
        let mut build = |layer| {
            let [from, to] =
                [level - 1, level].map(|level| Subresource::new(id, &desc, level, layer));
            shrink(cx, from, to, depths)
        };
        match desc.kind {
            TextureKind::D3 => (0..depths[1] as u16).try_for_each(build)?,
            _ => layers.iter().try_for_each(|layer| build(*layer))?,
        }
    }
    Ok(())
}

/// At equal sizes this is a copy. `depths` are the slices of both levels of a volume.
pub(super) fn shrink(
    cx: &mut Lowering<'_>,
    from: Subresource,
    to: Subresource,
    depths: [u32; 2],
) -> Result<()> {
    let sampled = [from.entry(), Entry::Sampler(cx.internals.nearest_sampler(cx.gpu)?)];
    let (entry, sources) = match from.kind {
        TextureKind::D2 => ("from_2d", &sampled[..]),
        TextureKind::Array => ("from_array", &sampled[..1]),
        TextureKind::Cube => ("from_cube", &sampled[..]),
        TextureKind::CubeArray => ("from_cubes", &sampled[..]),
        TextureKind::D3 => ("from_volume", &sampled[..1]),
    };
    let job = [
        from.size[0],
        from.size[1],
        to.size[0],
        to.size[1],
        depths[0],
        depths[1],
        from.at.layer.into(),
    ];
    quad::pass(
        cx,
        Output::overwriting(to),
        Builtin::new(File::Shrink, entry, Writes::Color),
        sources,
        &job,
    )
}
