//! Writes into buffers and images, from the host's memory or, for images, from a buffer.

use super::bands::Cut;
use crate::convert;
use crate::device::{features::NATIVE, open::Device};
use crate::resource::resources::Resources;
use crate::resource::{image::Images, memory, repack};
use glow::{CompressedPixelUnpackData, HasContext, PixelUnpackData};
use std::ops::RangeInclusive;
use upright_core::backend::{BufferId, ImageId};
use upright_core::step::{Region, Upload};
use upright_core::{Format, Result, try_with_capacity, used};

/// Uploads of these sizes go through a buffer. Larger ones would double too much memory.
const STREAMED: RangeInclusive<usize> = 128 << 10..=64 << 20;

/// Where rows of blocks come from.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    Packed(&'a [u8]),
    /// From a byte offset on, so many bytes apart.
    Buffer(glow::Buffer, u32, u32),
}

/// The bytes in one row of a region's blocks, and how many such rows each layer has.
pub(crate) fn rows_of(format: Format, region: &Region) -> (u32, u32) {
    let row = format.packed_bytes(region.size[0], 1, 1) as u32;
    (row, region.size[1].div_ceil(format.block_size()[1]))
}

pub(crate) fn write(
    device: &mut Device,
    resources: &mut Resources,
    to: &Upload,
    bytes: &[u8],
) -> Result<()> {
    match *to {
        Upload::Buffer(id, offset) => {
            used::BUFFERS.require();
            write_buffer(device, resources, id, offset, bytes)
        }
        Upload::Image(id, region) => {
            used::TEXTURES.require();
            write_image(device, resources, id, region, bytes)?
        }
    }
    Ok(())
}

pub(crate) fn write_buffer(
    device: &mut Device,
    resources: &mut Resources,
    id: BufferId,
    offset: u32,
    bytes: &[u8],
) {
    let buffer = &resources.buffers[id];
    if let Some(mut shadow) = buffer.shadow() {
        shadow.edit(offset, bytes.len(), |known| known.copy_from_slice(bytes));
    }
    // On NVIDIA (driver 580) a dispatch can miss a direct write, so the GPU copies those in order.
    let streamed = NATIVE && (buffer.is_storage || bytes.len() >= *STREAMED.start());
    for (start, piece) in (offset..).step_by(*STREAMED.end()).zip(bytes.chunks(*STREAMED.end())) {
        let source = streamed.then(|| resources.upload_buffers.fill(device, piece)).flatten();
        let (Device { api, state, .. }, to) = (&mut *device, (buffer.raw, start));
        match source {
            Some(source) => memory::copy(api, state, (source, 0), to, piece.len() as u32),
            None => memory::write(api, state, to, piece),
        }
    }
}

/// ES has no call for this. The host writes the first zeros, and the GPU doubles them.
pub(crate) fn zero_buffer(
    device: &mut Device,
    resources: &mut Resources,
    id: BufferId,
    offset: u32,
    length: u32,
) {
    static ZEROS: [u8; 4096] = [0; 4096];
    let mut done = length.min(ZEROS.len() as u32);
    write_buffer(device, resources, id, offset, &ZEROS[..done as usize]);
    let (Device { api, state, .. }, buffer) = (device, &resources.buffers[id]);
    while done < length {
        let more = done.min(length - done);
        memory::copy(api, state, (buffer.raw, offset), (buffer.raw, offset + done), more);
        done += more;
    }
    if let Some(mut shadow) = buffer.shadow() {
        shadow.edit(offset, length as usize, |known| known.fill(0));
    }
}

pub(crate) fn write_image(
    device: &mut Device,
    resources: &mut Resources,
    id: ImageId,
    region: Region,
    bytes: &[u8],
) -> Result<()> {
    let image = &resources.images[id];
    if let Some(kept) = &image.kept_blocks {
        let mut kept = kept.borrow_mut();
        let (whole, bytes) = kept.widen(&image.desc, region, bytes)?;
        unpack(device, &resources.images, id, whole, Rows::Packed(bytes));
        return Ok(());
    }
    let format = image.desc.format;
    let mut words: Vec<u32>;
    let mut bytes = bytes;
    // WebGL takes texels as a typed array, which cannot start at just any byte.
    if convert::is_bgra(format) || !NATIVE && !bytes.as_ptr().cast::<u32>().is_aligned() {
        words = try_with_capacity(bytes.len().div_ceil(4))?;
        words.resize(bytes.len().div_ceil(4), 0);
        let copy = &mut bytemuck::cast_slice_mut(&mut words)[..bytes.len()];
        copy.copy_from_slice(bytes);
        if convert::is_bgra(format) {
            repack::swap_red_and_blue(copy);
        }
        bytes = copy;
    }
    let streamed = NATIVE && STREAMED.contains(&bytes.len()) && !format.is_compressed();
    let rows = match streamed.then(|| resources.upload_buffers.fill(device, bytes)).flatten() {
        Some(raw) => Rows::Buffer(raw, 0, rows_of(format, &region).0),
        None => Rows::Packed(bytes),
    };
    unpack(device, &resources.images, id, region, rows);
    Ok(())
}

/// Fills a region with rows that are in the order that the image stores its channels.
pub(crate) fn unpack(
    Device { api, state, .. }: &mut Device,
    images: &Images,
    id: ImageId,
    region: Region,
    from: Rows<'_>,
) {
    let image = &images[id];
    let (gl, target, format) = (&api.gl, image.target, image.desc.format);
    let ((row, rows), [x, y, z], [w, h, d]) =
        (rows_of(format, &region), region.offset, region.size);
    let (start, pitch) = match from {
        Rows::Packed(bytes) => {
            assert!(
                bytes.len() as u64 == format.packed_bytes(w, h, d),
                "an upload fills its region"
            );
            (0, row)
        }
        Rows::Buffer(_, offset, pitch) => (offset as usize, pitch),
    };
    // One call takes one face of a cube, and of blocks with gaps between their rows, one row.
    let (gaps, compressed) = (pitch != row, format.is_compressed());
    let layers = if convert::is_layered(target) && !gaps { d } else { 1 };
    let splits = api.workarounds.split_buffer_uploads && !convert::is_layered(target);
    let cut = match from {
        _ if gaps && compressed => Cut::EveryRow,
        _ if gaps => Cut::for_gaps(pitch),
        Rows::Buffer(..) if splits => Cut::BeforeLastRow,
        _ => Cut::Nowhere,
    };
    let convert::Texel { sized, transfer: [layout, kind] } = convert::texel(format);
    let block_height = format.block_size()[1];
    image.before_write(api);
    state.edit_texture(api, 0, target, image.texture(0, false));
    // PowerVR's driver is reported to misplace ASTC blocks unless the base level is 0
    // (crbug.com/528131939).
    if compressed && image.shown_levels(false).is_some_and(|[first, _]| first > 0) {
        images.show_levels(api, id, false, image.all_levels());
    }
    if let Rows::Buffer(raw, ..) = from {
        // SAFETY: the context is current, and the buffer is alive.
        unsafe { gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, Some(raw)) }
    }
    for layer in (0..d).step_by(layers as usize) {
        for band in cut.bands(rows) {
            let (first_row, rows_at_once) = (band.start, band.len() as u32);
            let length = (gaps && rows_at_once > 1).then(|| pitch / format.block_bytes());
            let at = start + (layer * rows + first_row) as usize * pitch as usize;
            let end = at + row as usize * (rows_at_once * layers) as usize;
            let (texels, blocks) = match from {
                Rows::Packed(bytes) => (
                    PixelUnpackData::Slice(Some(&bytes[at..end])),
                    CompressedPixelUnpackData::Slice(&bytes[at..end]),
                ),
                Rows::Buffer(..) => (
                    PixelUnpackData::BufferOffset(at as u32),
                    CompressedPixelUnpackData::BufferRange(at as u32..end as u32),
                ),
            };
            let (top, face) = (first_row * block_height, convert::face_target(target, z + layer));
            let h = (h - top).min(rows_at_once * block_height);
            let [level, x, y, z, w, h, d] =
                [region.level, x, y + top, z + layer, w, h, layers].map(u32::cast_signed);
            // SAFETY: the context is current and the texture is bound. Slices are unpacked tightly,
            // so GL reads the bytes that were counted, and a buffer is bound only for offsets.
            unsafe {
                length.inspect(|&it| gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, it as i32));
                match (convert::is_layered(target), compressed) {
                    (true, true) => {
                        gl.compressed_tex_sub_image_3d(face, level, x, y, z, w, h, d, sized, blocks)
                    }
                    (true, false) => {
                        gl.tex_sub_image_3d(face, level, x, y, z, w, h, d, layout, kind, texels)
                    }
                    (false, true) => {
                        gl.compressed_tex_sub_image_2d(face, level, x, y, w, h, sized, blocks)
                    }
                    (false, false) => {
                        gl.tex_sub_image_2d(face, level, x, y, w, h, layout, kind, texels)
                    }
                }
                length.inspect(|_| gl.pixel_store_i32(glow::UNPACK_ROW_LENGTH, 0));
            }
        }
    }
    if let Rows::Buffer(..) = from {
        // SAFETY: the context is current.
        unsafe { gl.bind_buffer(glow::PIXEL_UNPACK_BUFFER, None) }
    }
}
