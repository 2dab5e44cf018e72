//! Copies of regions among buffers and images, bit for bit.
//!
//! Each stays on the GPU where the context has a call that can do it. The last resort is through
//! host memory, which waits for the GPU: for blue-first formats, for formats that an ES driver reads
//! only widened, and in WebGL between indices and anything else.

use super::blit::{self, Area};
use super::read::{self, Reader};
use super::upload::{self, Rows, rows_of};
use crate::convert;
use crate::device::{features::NATIVE, open::Device};
use crate::resource::memory;
use crate::resource::resources::{Resources, first_of};
use upright_core::backend::{BufferId, ImageId};
use upright_core::step::{BufferRows, Region, RegionCopy, Subimage};
use upright_core::{Format, ImageDesc, Rect, Result, try_with_capacity, used};

pub(crate) struct Copier<'a> {
    pub device: &'a mut Device,
    pub resources: &'a mut Resources,
    pub reader: &'a mut Reader,
}

/// Each layer of a region.
fn layers(image: ImageId, region: Region) -> impl Iterator<Item = (Subimage, Rect)> {
    let ([x, y, z], [width, height, depth]) = (region.offset, region.size);
    let (level, rect) = (region.level as u16, Rect::new(x as i32, y as i32, width, height));
    (z..z + depth).map(move |z| (Subimage { level, layer: z as u16, ..first_of(image) }, rect))
}

impl Copier<'_> {
    pub fn run(&mut self, copy: RegionCopy) -> Result<()> {
        match copy {
            RegionCopy::Buffer(..) => used::BUFFERS.require(),
            _ => used::COPIES.require(),
        }
        match copy {
            RegionCopy::Buffer(from, to, length) => self.between_buffers(from, to, length),
            RegionCopy::BufferToImage(from, to, region) => self.buffer_to_image(from, to, region),
            RegionCopy::ImageToBuffer(from, region, to) => self.image_to_buffer(from, region, to),
            RegionCopy::Image(from, to) => self.between_images(from, to),
        }
    }

    fn format(&self, image: ImageId) -> Format {
        self.resources.images[image].desc.format
    }

    /// Whether WebGL would refuse to mix this buffer with texels or vertices.
    fn is_set_apart(&self, buffer: BufferId) -> bool {
        !NATIVE && self.resources.buffers[buffer].holds_indices()
    }

    /// A buffer's bytes, from its shadow if that is to be trusted.
    fn fetch(&self, (id, offset): (BufferId, u32), length: u32) -> Result<Vec<u8>> {
        let buffer = &self.resources.buffers[id];
        let shadow = buffer.shadow().filter(|_| !buffer.is_storage);
        let Some(known) = shadow.as_ref().and_then(|shadow| shadow.get(offset, length)) else {
            return memory::fetch(&self.device.api, (buffer.raw, offset), length);
        };
        let mut bytes = try_with_capacity(known.len())?;
        bytes.extend_from_slice(known);
        Ok(bytes)
    }

    fn between_buffers(
        &mut self,
        from: (BufferId, u32),
        to: (BufferId, u32),
        length: u32,
    ) -> Result<()> {
        let [source, target] = [from.0, to.0].map(|id| &self.resources.buffers[id]);
        let is_known = |id| {
            let buffer = &self.resources.buffers[id];
            !buffer.is_storage && buffer.shadow().is_some_and(|shadow| shadow.get(0, 1).is_some())
        };
        if self.is_set_apart(from.0)
            || self.is_set_apart(to.0)
            || is_known(from.0) && is_known(to.0)
        {
            let bytes = self.fetch(from, length)?;
            upload::write_buffer(self.device, self.resources, to.0, to.1, &bytes);
            return Ok(());
        }
        target.forget_contents();
        let Device { api, state, .. } = self.device;
        memory::copy(api, state, (source.raw, from.1), (target.raw, to.1), length);
        Ok(())
    }

    fn buffer_to_image(&mut self, from: BufferRows, to: ImageId, region: Region) -> Result<()> {
        let BufferRows { buffer, offset, pitch } = from;
        let is_kept = self.resources.images[to].kept_blocks.is_some();
        if !convert::is_bgra(self.format(to)) && !self.is_set_apart(buffer) && !is_kept {
            let rows = Rows::Buffer(self.resources.buffers[buffer].raw, offset, pitch);
            upload::unpack(self.device, &self.resources.images, to, region, rows);
            return Ok(());
        }
        let (row, rows) = rows_of(self.format(to), &region);
        let rows = rows * region.size[2];
        let mut bytes = self.fetch((buffer, offset), (rows - 1) * pitch + row)?;
        let (row, pitch) = (row as usize, pitch as usize);
        for index in 1..rows as usize {
            bytes.copy_within(index * pitch..index * pitch + row, index * row);
        }
        upload::write_image(self.device, self.resources, to, region, &bytes[..rows as usize * row])
    }

    fn image_to_buffer(&mut self, from: ImageId, region: Region, to: BufferRows) -> Result<()> {
        let format = self.format(from);
        let (row, rows) = rows_of(format, &region);
        for (index, (subimage, rect)) in (0..).zip(layers(from, region)) {
            let (subimage, rect) = read::readable(self.device, self.resources, subimage, rect)?;
            let layout = self.reader.layout(self.device, self.resources, subimage)?;
            let (source, offset) = ((subimage, rect, layout), to.offset + index * rows * to.pitch);
            if layout.exact && !convert::is_bgra(format) && !self.is_set_apart(to.buffer) {
                let buffer = &self.resources.buffers[to.buffer];
                buffer.forget_contents();
                let (target, pitch) = ((buffer.raw, offset), (to.pitch != row).then_some(to.pitch));
                read::into_buffer(self.device, self.resources, source, target, pitch)?;
                continue;
            }
            let mut bytes = try_with_capacity(row as usize * rows as usize)?;
            read::into_host(self.device, self.resources, source, &mut bytes)?;
            let at_once = if to.pitch == row { bytes.len() } else { row as usize };
            for (index, piece) in (0..).zip(bytes.chunks(at_once)) {
                upload::write_buffer(
                    self.device,
                    self.resources,
                    to.buffer,
                    offset + index * to.pitch,
                    piece,
                );
            }
        }
        Ok(())
    }

    fn between_images(&mut self, from: (ImageId, Region), to: (ImageId, Region)) -> Result<()> {
        let (format, size) = (self.format(from.0), from.1.size);
        // What cannot be drawn into cannot be blitted, so even a host's texture is copied.
        if blit::can_copy_image(self.device, self.resources, [from.0, to.0])
            || self.device.api.extensions.has_copy_image()
                && !self.device.caps.format(format).renderable
        {
            blit::copy_image(self.device, self.resources, from, to);
            return Ok(());
        }
        // A blit between colour spaces would convert.
        if format != self.format(to.0) {
            let mut bytes =
                try_with_capacity(format.packed_bytes(size[0], size[1], size[2]) as usize)?;
            for (subimage, rect) in layers(from.0, from.1) {
                let layout = self.reader.layout(self.device, self.resources, subimage)?;
                read::into_host(self.device, self.resources, (subimage, rect, layout), &mut bytes)?;
            }
            return upload::write_image(self.device, self.resources, to.0, to.1, &bytes);
        }
        let [from_corner, to_corner] = [from.1, to.1].map(|it| [it.offset[0], it.offset[1]]);
        let (whole, bits) = (Area::whole([size[0], size[1]]), glow::COLOR_BUFFER_BIT);
        for ((mut source, _), (target, _)) in layers(from.0, from.1).zip(layers(to.0, to.1)) {
            let mut area = Area { from: from_corner, to: to_corner, ..whole };
            // ES blits within no subimage.
            if source == target {
                let desc = ImageDesc::plain(format, whole.size);
                let between = first_of(self.resources.intermediate(self.device, &desc)?);
                blit::copy(
                    self.device,
                    self.resources,
                    source,
                    between,
                    Area { to: [0; 2], ..area },
                    bits,
                )?;
                (source, area.from) = (between, [0; 2]);
            }
            blit::copy(self.device, self.resources, source, target, area, bits)?;
        }
        Ok(())
    }
}
