//! Readback: into a buffer on the GPU's time, and out of it once a fence has passed.

use crate::api::{Api, out_of_memory};
use crate::{Gl, NATIVE, caps::MAX_BUFFER_BYTES, convert, repack};
use glow::HasContext;
use upright_core::backend::{BufferId, ReadId};
use upright_core::step::Subimage;
use upright_core::{Format, Rect, Result, Slab};

/// Its buffer is made by the step that fills it, which alone knows how large it has to be.
pub(crate) struct Read {
    /// How many bytes the reader gets.
    bytes: u32,
    buffer: Option<(glow::Buffer, Shape)>,
    /// The format to narrow to, if the driver does not read it exactly.
    narrow_to: Option<Format>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub size: u32,
    /// WebGL copies indices only to a buffer of indices.
    holds_indices: bool,
}

#[derive(Default)]
pub(crate) struct Reads {
    pub slots: Slab<Read>,
    /// A bit for each format that the driver has been asked about, and for each that it reads
    /// exactly.
    asked: u64,
    exact: u64,
}

impl Read {
    pub fn new(bytes: u32) -> Self {
        Self { bytes, buffer: None, narrow_to: None }
    }

    pub fn delete(self, api: &Api) {
        if let Some((buffer, _)) = self.buffer {
            api.delete_buffer(buffer);
        }
    }

    fn raw(&self) -> Option<glow::Buffer> {
        self.buffer.map(|(buffer, _)| buffer)
    }
}

impl Gl {
    pub(crate) fn prepare_image_read(&mut self, from: Subimage, id: ReadId) -> Result<()> {
        let format = self.images[from.image.0].desc.format;
        let exact = self.reads_exactly(from, format)?;
        let bytes = self.reads.slots[id.0].bytes;
        let wide = (bytes / format.block_bytes()).saturating_mul(repack::guaranteed(format).1);
        let shape = Shape { size: if exact { bytes } else { wide }, holds_indices: false };
        self.prepare_read(id, shape, (!exact).then_some(format))
    }

    pub(crate) fn prepare_buffer_read(&mut self, from: BufferId, id: ReadId) -> Result<()> {
        let holds_indices = !NATIVE && self.buffers[from.0].holds_indices;
        self.prepare_read(id, Shape { size: self.reads.slots[id.0].bytes, holds_indices }, None)
    }

    fn prepare_read(&mut self, id: ReadId, shape: Shape, narrow_to: Option<Format>) -> Result<()> {
        if shape.size > MAX_BUFFER_BYTES {
            return Err(out_of_memory());
        }
        let read = &mut self.reads.slots[id.0];
        read.narrow_to = narrow_to;
        if let Some((unfit, _)) = read.buffer.take_if(|(_, old)| *old != shape) {
            self.delete_buffer(unfit);
        }
        if self.reads.slots[id.0].buffer.is_none() {
            // Chromium shadows buffers that are to be read, by calls that index buffers refuse.
            let hint = if shape.holds_indices { glow::STREAM_COPY } else { glow::DYNAMIC_READ };
            let buffer = match NATIVE.then(|| self.transit.take_read(shape)).flatten() {
                Some(spare) => spare,
                None => self.allocate_buffer(shape.size, shape.holds_indices, hint)?,
            };
            self.reads.slots[id.0].buffer = Some((buffer, shape));
        }
        Ok(())
    }

    /// Besides the guaranteed format and type, an ES driver reads one pair of its own choosing.
    fn reads_exactly(&mut self, from: Subimage, format: Format) -> Result<bool> {
        let (bit, transfer) = (1 << format as u32, convert::texel(format).transfer);
        if self.api.features.desktop() || repack::guaranteed(format).0 == transfer {
            return Ok(true);
        }
        if self.reads.asked & bit == 0 {
            self.bind_for_reading(from)?;
            let names =
                [glow::IMPLEMENTATION_COLOR_READ_FORMAT, glow::IMPLEMENTATION_COLOR_READ_TYPE];
            // SAFETY: the context is current, and a complete framebuffer is bound for reading.
            let chosen = names.map(|name| unsafe { self.api.gl.get_parameter_i32(name) } as u32);
            self.reads.asked |= bit;
            self.reads.exact |= if chosen == transfer { bit } else { 0 };
        }
        Ok(self.reads.exact & bit != 0)
    }

    pub(crate) fn bind_for_reading(&mut self, from: Subimage) -> Result<()> {
        let index = self.framebuffer(&[from])?;
        self.framebuffers.all[index].read_from(&self.api, &mut self.state, 0);
        self.api.catch_up_with_draws();
        self.state.convert_srgb(&self.api, false);
        Ok(())
    }

    pub(crate) fn read_image(&mut self, from: Subimage, rect: Rect, id: ReadId) -> Result<()> {
        self.bind_for_reading(from)?;
        let (gl, read) = (&self.api.gl, &self.reads.slots[id.0]);
        let [channels, number] = match read.narrow_to {
            Some(format) => repack::guaranteed(format).0,
            None => convert::texel(self.images[from.image.0].desc.format).transfer,
        };
        let (width, height) = (rect.width as i32, rect.height as i32);
        // SAFETY: the context is current, and the pixels go to a buffer, which was prepared.
        unsafe {
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, read.raw());
            let start = glow::PixelPackData::BufferOffset(0);
            gl.read_pixels(rect.x, rect.y, width, height, channels, number, start);
            gl.bind_buffer(glow::PIXEL_PACK_BUFFER, None);
        }
        Ok(())
    }

    pub(crate) fn read_buffer(&mut self, from: BufferId, offset: u32, id: ReadId) {
        let (gl, read) = (&self.api.gl, &self.reads.slots[id.0]);
        let Some(buffer) = read.raw() else { return };
        self.state.bind_write_buffer(&self.api, buffer);
        let (source, target) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
        // SAFETY: the context is current, and the bytes lie inside both live buffers.
        unsafe {
            gl.bind_buffer(source, Some(self.buffers[from.0].raw));
            gl.copy_buffer_sub_data(source, target, offset as i32, 0, read.bytes as i32);
        }
    }

    pub(crate) fn fetch(&mut self, id: ReadId) -> Result<Vec<u8>> {
        let (gl, read, target) = (&self.api.gl, &self.reads.slots[id.0], glow::COPY_READ_BUFFER);
        let (buffer, Shape { size, .. }) = read.buffer.expect("a read that was submitted");
        let mut packed = with_room(read.bytes)?;
        let mut take = |bytes: &[u8]| match read.narrow_to {
            Some(format) => repack::narrow(format, bytes, &mut packed),
            None => packed.extend_from_slice(bytes),
        };
        // SAFETY: the context is current and the buffer is alive. A mapping that is not null has
        // `size` bytes, and is read only until it is unmapped.
        let intact = unsafe {
            gl.bind_buffer(target, Some(buffer));
            if NATIVE {
                let mapped = gl.map_buffer_range(target, 0, size as i32, glow::MAP_READ_BIT);
                if !mapped.is_null() {
                    take(std::slice::from_raw_parts(mapped, size as usize));
                    gl.unmap_buffer(target);
                }
                !mapped.is_null()
            } else {
                let mut bytes = with_room(size)?;
                bytes.resize(size as usize, 0);
                gl.get_buffer_sub_data(target, 0, &mut bytes);
                take(&bytes);
                true
            }
        };
        self.api.check_reset()?;
        if !intact {
            self.api.take_errors().for_each(drop);
            return Err(out_of_memory());
        }
        Ok(packed)
    }

    pub(crate) fn destroy_read(&mut self, id: ReadId) {
        match self.reads.slots.remove(id.0).buffer {
            Some((buffer, shape)) if NATIVE => self.keep_read_buffer(buffer, shape),
            Some((buffer, _)) => self.delete_buffer(buffer),
            None => {}
        }
    }
}

fn with_room(bytes: u32) -> Result<Vec<u8>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(bytes as usize).map_err(|_| out_of_memory())?;
    Ok(vector)
}
