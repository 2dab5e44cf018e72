//! Copies into memory that the CPU reads.

use crate::buffer::Buffer;
use crate::copy::SOURCE;
use crate::memory::Purpose;
use crate::submit::Frame;
use crate::{Vulkan, convert};
use ash::vk;
use upright_core::backend::{BufferId, ReadId};
use upright_core::step::Subimage;
use upright_core::{Rect, Result, error};

pub(crate) struct Read {
    buffer: Buffer,
    length: usize,
}

impl Read {
    pub fn to_vec(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(self.length).map_err(|_| {
            error!(
                OutOfMemory,
                "there is no memory for {} bytes; read a smaller region", self.length
            )
        })?;
        // SAFETY: by the contract the submission that filled it has finished.
        bytes.extend_from_slice(unsafe { self.buffer.bytes(self.length) });
        Ok(bytes)
    }
}

impl Vulkan {
    pub(crate) fn new_read(&mut self, bytes: u32) -> Result<ReadId> {
        let length = bytes as usize;
        let buffer = self.read_buffers.take(&self.gpu, length, Purpose::Readback)?;
        Ok(ReadId(self.reads.insert(Read { buffer, length })))
    }

    pub(crate) fn recycle_read(&mut self, id: ReadId) {
        self.read_buffers.give_back(self.reads.remove(id.0).buffer);
    }

    pub(crate) fn record_image_read(
        &self,
        frame: &mut Frame,
        from: Subimage,
        rect: Rect,
        to: ReadId,
    ) {
        self.begin_transfer(frame, &[(from, SOURCE)]);
        frame.has_reads = true;
        let region = vk::BufferImageCopy::default()
            .image_subresource(self.layers_of(from))
            .image_offset(vk::Offset3D { x: rect.x, y: rect.y, z: 0 })
            .image_extent(convert::extent([rect.width, rect.height], 1));
        let (image, buffer) = (self.images[from.image].raw, self.reads[to.0].buffer.raw);
        // SAFETY: the image is in this layout; by the contract both sides hold the rectangle.
        unsafe {
            self.gpu.device.cmd_copy_image_to_buffer(
                frame.commands,
                image,
                SOURCE,
                buffer,
                &[region],
            )
        };
    }

    pub(crate) fn record_buffer_read(
        &self,
        frame: &mut Frame,
        from: BufferId,
        offset: u32,
        to: ReadId,
    ) {
        self.begin_transfer(frame, &[]);
        frame.has_reads = true;
        let read = &self.reads[to.0];
        let region =
            vk::BufferCopy { src_offset: offset.into(), dst_offset: 0, size: read.length as u64 };
        // SAFETY: by the contract the range lies inside the buffer.
        unsafe {
            self.gpu.device.cmd_copy_buffer(
                frame.commands,
                self.buffers[from],
                read.buffer.raw,
                &[region],
            )
        };
    }
}
