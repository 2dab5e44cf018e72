//! Reads texels and bytes: into a buffer in the GPU's own time, or into host memory at once.

use super::bands::Cut;
use super::blit;
use crate::convert;
use crate::device::{features::NATIVE, open::Device};
use crate::resource::readback::Shape;
use crate::resource::resources::{Resources, first_of};
use crate::resource::{memory, repack::Layout};
use glow::{HasContext, PixelPackData};
use upright_core::backend::{BufferId, ReadId};
use upright_core::step::{Region, Subimage};
use upright_core::{Format, ImageDesc, Map, Rect, Result};

/// Knows which formats the driver reads exactly.
#[derive(Default)]
pub(crate) struct Reader {
    exact: Map<Format, bool>,
}

impl Reader {
    /// Besides the guaranteed format and type, an ES driver reads one pair of its own choosing.
    pub fn layout(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        of: Subimage,
    ) -> Result<Layout> {
        let format = resources.images[of.image].desc.format;
        let own = convert::texel(format).transfer;
        if device.api.features.desktop() || (Layout { format, exact: false }).transfer().0 == own {
            return Ok(Layout { format, exact: true });
        }
        if let Some(&exact) = self.exact.get(&format) {
            return Ok(Layout { format, exact });
        }
        bind(device, resources, of)?;
        let names = [glow::IMPLEMENTATION_COLOR_READ_FORMAT, glow::IMPLEMENTATION_COLOR_READ_TYPE];
        // SAFETY: the context is current, and a complete framebuffer is bound for reading.
        let exact =
            own == names.map(|name| unsafe { device.api.gl.get_parameter_i32(name) } as u32);
        self.exact.insert(format, exact);
        Ok(Layout { format, exact })
    }

    pub fn prepare_image(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        (from, rect): (Subimage, Rect),
        id: ReadId,
    ) -> Result<()> {
        let from = alias(device, resources, from, rect)?.map_or(from, |(alias, _)| alias);
        resources.framebuffer(device, &[Subimage { reinterpreted: false, ..from }])?;
        let layout = self.layout(device, resources, from)?;
        let read = &mut resources.reads[id];
        read.texels = Some(layout);
        let size = (read.bytes / layout.format.block_bytes()).saturating_mul(layout.transfer().1);
        resources.reads.prepare(device, id, Shape { size, holds_indices: false })
    }
}

/// An integer image with a texel for each block of a rectangle, if its own format is not to be
/// read. Of snorm, a read changes the lowest number, and on Mesa's ES (22.3) all negative ones.
fn alias(
    device: &mut Device,
    resources: &mut Resources,
    of: Subimage,
    rect: Rect,
) -> Result<Option<(Subimage, Rect)>> {
    let format = resources.images[of.image].desc.format;
    let is_readable = device.caps.format(format).renderable && !convert::is_snorm(format);
    if is_readable || !device.api.extensions.has_copy_image() {
        return Ok(None);
    }
    let alias = match format.block_bytes() {
        1 => Format::R8Uint,
        2 => Format::R16Uint,
        4 => Format::R32Uint,
        8 => Format::Rg32Uint,
        _ => Format::Rgba32Uint,
    };
    let [block_width, block_height] = format.block_size();
    let size = [rect.width.div_ceil(block_width), rect.height.div_ceil(block_height)];
    let image = resources.intermediate(device, &ImageDesc::plain(alias, size))?;
    Ok(Some((first_of(image), Rect::covering(size))))
}

/// Where a framebuffer can read the bytes of a rectangle: there, or in a copy that this makes.
pub(crate) fn readable(
    device: &mut Device,
    resources: &mut Resources,
    from: Subimage,
    rect: Rect,
) -> Result<(Subimage, Rect)> {
    let Some(alias) = alias(device, resources, from, rect)? else { return Ok((from, rect)) };
    let offset = [rect.x as u32, rect.y as u32, from.layer.into()];
    let source = Region { level: from.level.into(), offset, size: [rect.width, rect.height, 1] };
    let target = Region { level: 0, offset: [0; 3], ..source };
    blit::copy_image(device, resources, (from.image, source), (alias.0.image, target));
    Ok(alias)
}

pub(crate) fn prepare_buffer(
    device: &mut Device,
    resources: &mut Resources,
    from: BufferId,
    id: ReadId,
) -> Result<()> {
    let holds_indices = !NATIVE && resources.buffers[from].holds_indices();
    let size = resources.reads[id].bytes;
    resources.reads.prepare(device, id, Shape { size, holds_indices })
}

/// Fills a read that has been prepared.
pub(crate) fn image(
    device: &mut Device,
    resources: &mut Resources,
    from: Subimage,
    rect: Rect,
    id: ReadId,
) -> Result<()> {
    let read = &resources.reads[id];
    let (Some((raw, _)), Some(layout)) = (read.buffer, read.texels) else { return Ok(()) };
    let (from, rect) = readable(device, resources, from, rect)?;
    into_buffer(device, resources, (from, rect, layout), (raw, 0), None)
}

/// Fills a read that has been prepared.
pub(crate) fn buffer(
    device: &mut Device,
    resources: &Resources,
    from: BufferId,
    offset: u32,
    id: ReadId,
) {
    if let Some((raw, Shape { size, .. })) = resources.reads[id].buffer {
        let from = (resources.buffers[from].raw, offset);
        memory::copy(&device.api, &mut device.state, from, (raw, 0), size);
    }
}

/// Reads into a buffer from a byte offset on, with rows that are packed, or else so many bytes apart.
pub(crate) fn into_buffer(
    device: &mut Device,
    resources: &mut Resources,
    (from, rect, layout): (Subimage, Rect, Layout),
    (raw, offset): (glow::Buffer, u32),
    pitch: Option<u32>,
) -> Result<()> {
    bind(device, resources, from)?;
    let gl = &device.api.gl;
    // SAFETY: the context is current, and the pixels go to a live buffer, whose size GL checks.
    unsafe {
        gl.bind_buffer(glow::PIXEL_PACK_BUFFER, Some(raw));
        for band in pitch.map_or(Cut::Nowhere, Cut::for_gaps).bands(rect.height) {
            let length = pitch.filter(|_| band.len() > 1).map(|it| it / layout.transfer().1);
            let part = Rect { y: rect.y + band.start as i32, height: band.len() as u32, ..rect };
            let at = offset + band.start * pitch.unwrap_or(0);
            length.inspect(|&length| gl.pixel_store_i32(glow::PACK_ROW_LENGTH, length as i32));
            read_pixels(gl, part, layout, PixelPackData::BufferOffset(at));
            length.inspect(|_| gl.pixel_store_i32(glow::PACK_ROW_LENGTH, 0));
        }
        gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
    }
    Ok(())
}

/// Appends packed texels, for which there is room. It waits for the GPU.
pub(crate) fn into_host(
    device: &mut Device,
    resources: &mut Resources,
    (from, rect, layout): (Subimage, Rect, Layout),
    packed: &mut Vec<u8>,
) -> Result<()> {
    bind(device, resources, from)?;
    let length =
        (rect.width as usize * rect.height as usize).saturating_mul(layout.transfer().1 as usize);
    // Words, since WebGL fills a typed array.
    let mut words: Vec<u32> = upright_core::try_with_capacity(length.div_ceil(4))?;
    words.resize(length.div_ceil(4), 0);
    let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..length];
    // SAFETY: the context is current, rows are packed tightly, and there is room for them all.
    unsafe { read_pixels(&device.api.gl, rect, layout, PixelPackData::Slice(Some(bytes))) };
    layout.pack(bytes, packed);
    Ok(())
}

fn bind(device: &mut Device, resources: &mut Resources, from: Subimage) -> Result<()> {
    let id = resources.framebuffer(device, &[Subimage { reinterpreted: false, ..from }])?;
    resources.framebuffers[id].read_from(&device.api, &mut device.state, 0);
    device.api.wait_for_draws();
    device.state.convert_srgb(&device.api, false);
    Ok(())
}

/// # Safety
/// As `glReadPixels`.
unsafe fn read_pixels(gl: &glow::Context, rect: Rect, layout: Layout, into: PixelPackData<'_>) {
    let ([channels, number], width, height) =
        (layout.transfer().0, rect.width as i32, rect.height as i32);
    // SAFETY: the caller's promise.
    unsafe { gl.read_pixels(rect.x, rect.y, width, height, channels, number, into) }
}
