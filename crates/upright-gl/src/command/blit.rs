//! What the GPU moves from image to image: resolves and copies.

use super::clear::clear;
use crate::convert;
use crate::device::open::Device;
use crate::resource::framebuffer::FramebufferId;
use crate::resource::resources::{Resources, first_of};
use glow::HasContext;
use upright_core::backend::ImageId;
use upright_core::command::ClearValue;
use upright_core::step::{Region, Subimage};
use upright_core::{ColorMask, ImageDesc, Result, TextureKind};

/// Two rectangles of one size.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub from: [u32; 2],
    pub to: [u32; 2],
    pub size: [u32; 2],
    /// Whether the rows are reversed.
    pub flip: bool,
}

impl Area {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { from: [0; 2], to: [0; 2], size, flip: false }
    }
}

/// Resolves one colour attachment of a pass's framebuffer, or else its depth and stencil.
pub(crate) fn resolve(
    device: &mut Device,
    resources: &mut Resources,
    from: FramebufferId,
    color: Option<u32>,
    to: Subimage,
) -> Result<()> {
    let desc = resources.images[to.image].desc;
    let area = Area::whole(desc.level_size(to.level.into()));
    let is_cube = matches!(desc.kind, TextureKind::Cube | TextureKind::CubeArray);
    let mut first = to;
    if device.api.workarounds.resolve_cubes_by_copy && is_cube && color.is_some() {
        let format = desc.format.counterpart().filter(|_| to.reinterpreted).unwrap_or(desc.format);
        first = first_of(resources.intermediate(device, &ImageDesc::plain(format, area.size))?);
    }
    connect(device, resources, from, color, first)?;
    device.state.convert_srgb(&device.api, true);
    blit(device, area, convert::buffer_bits(desc.format));
    if first == to {
        Ok(())
    } else {
        copy(device, resources, first, to, area, glow::COLOR_BUFFER_BIT)
    }
}

/// Resolves the depth of a pass's framebuffer, all of whose stencil samples have one value.
pub(crate) fn resolve_depth_alone(
    device: &mut Device,
    resources: &mut Resources,
    from: FramebufferId,
    to: Subimage,
    stencil: u8,
) -> Result<()> {
    let area = Area::whole(resources.images[to.image].desc.level_size(to.level.into()));
    let to = connect(device, resources, from, None, to)?;
    blit(device, area, glow::DEPTH_BUFFER_BIT);
    clear(
        &device.api,
        &mut device.state,
        &resources.framebuffers[to],
        ClearValue::Stencil(stencil),
    );
    Ok(())
}

/// Copies the colour or depth of a whole subimage, bit for bit.
pub(crate) fn copy_subimage(
    device: &mut Device,
    resources: &mut Resources,
    [from, to]: [Subimage; 2],
    flip: bool,
) -> Result<()> {
    let [source, target] = [from, to].map(|it| resources.images[it.image].desc);
    // A GPU blits by drawing, which may change a NaN, a denormal or the lowest snorm.
    let number = convert::texel(source.format).transfer[1];
    let is_float =
        matches!(number, glow::HALF_FLOAT | glow::FLOAT | glow::UNSIGNED_INT_10F_11F_11F_REV);
    if (is_float || convert::is_snorm(source.format))
        && !flip
        && can_copy_image(device, resources, [from.image, to.image])
    {
        copy_whole_image(device, resources, [from, to]);
        return Ok(());
    }
    // A blit between colour spaces would convert, so one side is seen in the other's.
    let differ = source.format != target.format;
    let from = Subimage { reinterpreted: differ && source.reinterpretable, ..from };
    let to =
        Subimage { reinterpreted: differ && target.reinterpretable && !from.reinterpreted, ..to };
    let area = Area { flip, ..Area::whole(source.level_size(from.level.into())) };
    let bits = convert::buffer_bits(source.format) & !glow::STENCIL_BUFFER_BIT;
    copy(device, resources, from, to, area, bits)
}

/// Copies all depth and stencil of a subimage, with every sample.
pub(crate) fn copy_all_planes(
    device: &mut Device,
    resources: &mut Resources,
    from: Subimage,
    to: Subimage,
) -> Result<()> {
    let desc = resources.images[from.image].desc;
    let size = desc.level_size(from.level.into());
    if desc.samples == 1 {
        return copy(
            device,
            resources,
            from,
            to,
            Area::whole(size),
            convert::buffer_bits(desc.format),
        );
    }
    // ES blits into no multisampled image.
    copy_whole_image(device, resources, [from, to]);
    Ok(())
}

/// `glCopyImageSubData` wants complete textures, which a host's need not be.
pub(crate) fn can_copy_image(device: &Device, resources: &Resources, images: [ImageId; 2]) -> bool {
    device.api.extensions.has_copy_image()
        && images.iter().all(|&id| !resources.images[id].is_hosts)
}

fn copy_whole_image(device: &Device, resources: &Resources, ends: [Subimage; 2]) {
    let [from, to] = ends.map(|Subimage { image, level, layer, .. }| {
        let [width, height] = resources.images[image].desc.level_size(level.into());
        (
            image,
            Region { level: level.into(), offset: [0, 0, layer.into()], size: [width, height, 1] },
        )
    });
    copy_image(device, resources, from, to);
}

/// Copies the source's region by `glCopyImageSubData`, which the context has. It takes any format
/// and any samples, but only complete textures.
pub(crate) fn copy_image(
    device: &Device,
    resources: &Resources,
    from: (ImageId, Region),
    to: (ImageId, Region),
) {
    let [source, target] = [from, to].map(|(id, Region { level, offset: [x, y, z], .. })| {
        let image = &resources.images[id];
        let within = if image.desc.samples > 1 { 0 } else { z };
        (image.texture(z as u16, false), image.target, level, [x, y, within])
    });
    device.api.wait_for_draws();
    resources.images[to.0].before_write(&device.api);
    device.api.extensions.copy_image(source, target, from.1.size);
}

/// Copies between two different single-sampled subimages of one format.
pub(crate) fn copy(
    device: &mut Device,
    resources: &mut Resources,
    from: Subimage,
    to: Subimage,
    area: Area,
    bits: u32,
) -> Result<()> {
    let source = resources.framebuffer(device, &[from])?;
    connect(device, resources, source, (bits == glow::COLOR_BUFFER_BIT).then_some(0), to)?;
    device.api.wait_for_draws();
    device.state.convert_srgb(&device.api, false);
    blit(device, area, bits);
    Ok(())
}

/// Binds the two sides of a blit, and gives the one that is written.
fn connect(
    device: &mut Device,
    resources: &mut Resources,
    from: FramebufferId,
    color: Option<u32>,
    to: Subimage,
) -> Result<FramebufferId> {
    resources.images[to.image].before_write(&device.api);
    let to = resources.framebuffer(device, &[to])?;
    let (Device { api, state, .. }, all) = (device, &resources.framebuffers);
    match color {
        Some(index) => all[from].read_from(api, state, index),
        None => state.bind_read_framebuffer(api, all[from].raw),
    }
    all[to].draw_to(api, state, color.is_some().into());
    Ok(to)
}

/// Blits from the read framebuffer to the draw framebuffer.
pub(crate) fn blit(Device { api, state, .. }: &mut Device, area: Area, bits: u32) {
    state.set_scissor(api, None);
    // Masks should not matter, but they do to drivers that blit by drawing.
    if bits == glow::COLOR_BUFFER_BIT {
        state.set_color_mask(api, ColorMask::all());
    } else {
        state.set_depth_write(api, true);
        state.set_stencil_write(api, !0);
    }
    let [[x, y], [u, v], [w, h]] =
        [area.from, area.to, area.size].map(|it| it.map(u32::cast_signed));
    let (first, last) = if area.flip { (v + h, v) } else { (v, v + h) };
    // SAFETY: the context is current, and both framebuffers are bound.
    unsafe {
        api.gl.blit_framebuffer(x, y, x + w, y + h, u, first, u + w, last, bits, glow::NEAREST)
    }
}
