//! Copies among images and buffers, readbacks and buffer clears. Each starts with its own barrier.
//!
//! The contract counts layers and a volume's slices alike, along z. Vulkan does not, and [`Site`]
//! is the one place that tells them apart.

use crate::command::barrier::{Recorder, Subresources};
use crate::convert;
use crate::resource::buffer::Buffers;
use crate::resource::image::Image;
use crate::resource::resources::Resources;
use arrayvec::ArrayVec;
use ash::vk::{self, PipelineStageFlags as Stages};
use upright_core::backend::BufferId;
use upright_core::step::{BufferRows, Region, RegionCopy, Subimage};
use upright_core::{Format, Rect};

/// A box of texels, as Vulkan's copies name it.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub part: Subresources,
    pub layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    extent: vk::Extent3D,
}

impl Site {
    pub fn new(image: &Image, region: Region) -> Self {
        let Region { level, offset: [x, y, z], size: [width, height, depth] } = region;
        let (layers, slices) =
            if image.is_volume() { ([0, 1], [z, depth]) } else { ([z, depth], [0, 1]) };
        Self {
            part: Subresources {
                image: image.raw,
                aspects: image.all_aspects(),
                level,
                layers: if image.is_volume() {
                    [0, vk::REMAINING_ARRAY_LAYERS]
                } else {
                    [z, z + depth]
                },
                rest: image.rest,
            },
            layers: vk::ImageSubresourceLayers {
                aspect_mask: image.main_aspect(),
                mip_level: level,
                base_array_layer: layers[0],
                layer_count: layers[1],
            },
            offset: convert::offset([x, y, slices[0]]),
            extent: convert::extent([width, height], slices[1]),
        }
    }

    /// All of so many layers or slices, from the subimage's own on.
    pub fn whole(image: &Image, at: Subimage, layers: u32) -> Self {
        let (level, z) = (at.level.into(), at.layer.into());
        let [width, height] = image.desc.level_size(level);
        Self::new(image, Region { level, offset: [0, 0, z], size: [width, height, layers] })
    }

    pub fn copy_to(&self, to: &Self) -> vk::ImageCopy {
        vk::ImageCopy {
            src_subresource: self.layers,
            src_offset: self.offset,
            dst_subresource: to.layers,
            dst_offset: to.offset,
            // Between layers and slices, the depth is that of the slices.
            extent: self.extent.depth(self.extent.depth.max(to.extent.depth)),
        }
    }

    /// With its texels tightly packed in a buffer.
    pub fn packed_at(&self, offset: u64) -> vk::BufferImageCopy {
        vk::BufferImageCopy::default()
            .buffer_offset(offset)
            .image_subresource(self.layers)
            .image_offset(self.offset)
            .image_extent(self.extent)
    }

    fn in_rows(&self, rows: BufferRows, format: Format) -> vk::BufferImageCopy {
        let [block_width, block_height] = format.block_size();
        // A lone row's pitch means nothing, and may be more than Vulkan allows.
        let is_one_row =
            self.extent.height <= block_height && self.extent.depth * self.layers.layer_count == 1;
        let texels = if is_one_row { 0 } else { rows.pitch / format.block_bytes() * block_width };
        self.packed_at(rows.offset.into()).buffer_row_length(texels)
    }
}

/// Whether a blit, which converts each texel to numbers and back, keeps every bit.
fn survives_blit(format: Format) -> bool {
    format.is_integer()
        || matches!(
            format,
            Format::R8 | Format::Rg8 | Format::Rgba8 | Format::Bgra8 | Format::Rgb10A2
        )
}

pub(crate) fn subimage(
    recorder: &mut Recorder<'_>,
    resources: &Resources,
    from: Subimage,
    to: Subimage,
    flip: bool,
) {
    let [source, destination] = [from, to].map(|at| &resources.images[at.image]);
    let (from, to) = (Site::whole(source, from, 1), Site::whole(destination, to, 1));
    let format = source.desc.format;
    // A blit between a volume and a layer reaches only layer 0.
    let blits = flip
        && format == destination.desc.format
        && survives_blit(format)
        && recorder.gpu.formats.can_blit(format)
        && !source.is_volume()
        && !destination.is_volume();
    if blits { blit(recorder, &from, &to, true) } else { texels(recorder, &from, &to, flip) }
}

/// Copies bit for bit; a row at a time if it flips.
pub(crate) fn texels(recorder: &mut Recorder<'_>, from: &Site, to: &Site, flip: bool) {
    const BATCH: u32 = 64;
    let [source, destination] =
        recorder.begin_transfer(Some(from.part), Some(to.part), Stages::empty());
    let (bands, height) = if flip { (from.extent.height, 1) } else { (1, from.extent.height) };
    let down = |offset: vk::Offset3D, rows: u32| offset.y(offset.y + rows as i32);
    let whole = from.copy_to(to);
    let band = |row| vk::ImageCopy {
        src_offset: down(from.offset, row),
        dst_offset: down(to.offset, bands - 1 - row),
        extent: whole.extent.height(height),
        ..whole
    };
    let (device, commands) = (&recorder.gpu.device, recorder.commands);
    for first in (0..bands).step_by(BATCH as usize) {
        let batch: ArrayVec<_, { BATCH as usize }> =
            (first..bands.min(first + BATCH)).map(band).collect();
        // SAFETY: the images are in these layouts, have texels of one size, and hold the bands.
        unsafe {
            device.cmd_copy_image(
                commands,
                from.part.image,
                source,
                to.part.image,
                destination,
                &batch,
            )
        };
    }
}

/// Copies the whole of a layer, and converts its texels.
pub(crate) fn blit(recorder: &mut Recorder<'_>, from: &Site, to: &Site, flip: bool) {
    let [source, destination] =
        recorder.begin_transfer(Some(from.part), Some(to.part), Stages::empty());
    let vk::Extent3D { width, height, .. } = from.extent;
    let corners = |top, bottom| [[0, top, 0], [width, bottom, 1]].map(convert::offset);
    let regions = [vk::ImageBlit {
        src_subresource: from.layers,
        src_offsets: if flip { corners(height, 0) } else { corners(0, height) },
        dst_subresource: to.layers,
        dst_offsets: corners(0, height),
    }];
    let (device, commands, filter) = (&recorder.gpu.device, recorder.commands, vk::Filter::NEAREST);
    // SAFETY: the images are in these layouts, can be blitted, and are at least this large.
    unsafe {
        device.cmd_blit_image(
            commands,
            from.part.image,
            source,
            to.part.image,
            destination,
            &regions,
            filter,
        )
    };
}

pub(crate) fn region(recorder: &mut Recorder<'_>, resources: &Resources, copy: RegionCopy) {
    let Resources { images, buffers, .. } = resources;
    match copy {
        RegionCopy::Buffer((from, start), (to, offset), length) => {
            let stages = buffers.draw_stages(from) | buffers.draw_stages(to);
            bytes(recorder, (buffers[from], start), (buffers[to], offset), length.into(), stages);
        }
        RegionCopy::BufferToImage(rows, image, region) => {
            let to = Site::new(&images[image], region);
            let regions = [to.in_rows(rows, images[image].desc.format)];
            let [_, layout] =
                recorder.begin_transfer(None, Some(to.part), buffers.draw_stages(rows.buffer));
            let (device, from) = (&recorder.gpu.device, buffers[rows.buffer]);
            // SAFETY: the image is in this layout; by the contract both sides hold the region.
            unsafe {
                device.cmd_copy_buffer_to_image(
                    recorder.commands,
                    from,
                    to.part.image,
                    layout,
                    &regions,
                )
            };
        }
        RegionCopy::ImageToBuffer(image, region, rows) => {
            let from = Site::new(&images[image], region);
            to_buffer(
                recorder,
                &from,
                (buffers[rows.buffer], buffers.draw_stages(rows.buffer)),
                from.in_rows(rows, images[image].desc.format),
            );
        }
        RegionCopy::Image(from, to) => {
            let [from, to] = [from, to].map(|(image, region)| Site::new(&images[image], region));
            texels(recorder, &from, &to, false);
        }
    }
}

/// Copies a rectangle of a subimage to the start of a buffer.
pub(crate) fn read_image(
    recorder: &mut Recorder<'_>,
    image: &Image,
    at: Subimage,
    rect: Rect,
    to: vk::Buffer,
) {
    let offset = [rect.x as u32, rect.y as u32, at.layer.into()];
    let from = Site::new(
        image,
        Region { level: at.level.into(), offset, size: [rect.width, rect.height, 1] },
    );
    to_buffer(recorder, &from, (to, Stages::empty()), from.packed_at(0));
}

fn to_buffer(
    recorder: &mut Recorder<'_>,
    from: &Site,
    (to, stages): (vk::Buffer, Stages),
    region: vk::BufferImageCopy,
) {
    let [layout, _] = recorder.begin_transfer(Some(from.part), None, stages);
    let (device, commands) = (&recorder.gpu.device, recorder.commands);
    // SAFETY: the image is in this layout; by the contract both sides hold the region.
    unsafe { device.cmd_copy_image_to_buffer(commands, from.part.image, layout, to, &[region]) };
}

/// `stages` are those of drawing that can use either buffer.
pub(crate) fn bytes(
    recorder: &mut Recorder<'_>,
    from: (vk::Buffer, u32),
    to: (vk::Buffer, u32),
    size: u64,
    stages: Stages,
) {
    recorder.begin_transfer(None, None, stages);
    let region = vk::BufferCopy { src_offset: from.1.into(), dst_offset: to.1.into(), size };
    // SAFETY: by the contract the ranges lie inside their buffers, and do not overlap.
    unsafe { recorder.gpu.device.cmd_copy_buffer(recorder.commands, from.0, to.0, &[region]) };
}

pub(crate) fn clear_buffer(
    recorder: &mut Recorder<'_>,
    buffers: &Buffers,
    id: BufferId,
    offset: u32,
    size: u32,
) {
    recorder.begin_transfer(None, None, buffers.draw_stages(id));
    let (device, commands) = (&recorder.gpu.device, recorder.commands);
    let end = offset + size;
    let cut = match recorder.gpu.workarounds.aligns_fills {
        true => offset.next_multiple_of(16).min(end),
        false => offset,
    };
    for (start, size) in [(offset, cut - offset), (cut, end - cut)] {
        if size > 0 {
            // SAFETY: by the contract the range is aligned, and lies inside the buffer.
            unsafe { device.cmd_fill_buffer(commands, buffers[id], start.into(), size.into(), 0) };
        }
    }
}
