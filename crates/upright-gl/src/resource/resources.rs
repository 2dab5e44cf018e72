//! Every object that a device has made, in one table for each kind.
//!
//! The tables own their objects. This file does only what spans several of them.

use super::bind_group::BindGroups;
use super::buffer::Buffers;
use super::framebuffer::{FramebufferId, Framebuffers};
use super::image::Images;
use super::indices::IndexPatterns;
use super::pipeline::Pipelines;
use super::program::Programs;
use super::readback::Reads;
use super::sampler::Samplers;
use super::staging::UploadBuffers;
use crate::device::{features::NATIVE, open::Device};
use upright_core::backend::ImageId;
use upright_core::step::Subimage;
use upright_core::{ImageDesc, Pool, Result, Trim, used};

pub(crate) struct Resources {
    pub images: Images,
    pub buffers: Buffers,
    pub samplers: Samplers,
    pub groups: BindGroups,
    pub programs: Programs,
    pub pipelines: Pipelines,
    pub framebuffers: Framebuffers,
    pub reads: Reads,
    pub upload_buffers: UploadBuffers,
    pub index_patterns: IndexPatterns,
    intermediates: Pool<ImageDesc, ImageId>,
}

/// The first level and layer of an image.
pub(crate) fn first_of(image: ImageId) -> Subimage {
    Subimage { image, level: 0, layer: 0, reinterpreted: false }
}

impl Resources {
    pub fn new(device: &mut Device, pipeline_cache: &[u8]) -> Result<Self> {
        let mut samplers = Samplers::new(&device.api)?;
        Ok(Self {
            buffers: Buffers::new(device).inspect_err(|_| samplers.destroy_all(device))?,
            samplers,
            images: Images::default(),
            groups: BindGroups::default(),
            programs: Programs::new(pipeline_cache),
            pipelines: Pipelines::default(),
            framebuffers: Framebuffers::default(),
            reads: Reads::default(),
            upload_buffers: UploadBuffers::default(),
            index_patterns: IndexPatterns::default(),
            intermediates: Pool::new(16, 64 << 20),
        })
    }

    /// The framebuffer with these colours in order, then any depth.
    #[inline]
    pub fn framebuffer(&mut self, device: &mut Device, of: &[Subimage]) -> Result<FramebufferId> {
        self.framebuffers.find(device, &self.images, of)
    }

    /// An image for one step to work in. GL runs steps in order, so all can share it.
    pub fn intermediate(&mut self, device: &mut Device, desc: &ImageDesc) -> Result<ImageId> {
        if let Some(&image) = self.intermediates.touch(desc) {
            return Ok(image);
        }
        let image = self.images.create(device, desc, "intermediate")?;
        self.intermediates.put(*desc, image, desc.bytes(false));
        Ok(image)
    }

    pub fn destroy_image(&mut self, device: &mut Device, id: ImageId) {
        self.framebuffers.evict(device, id);
        self.images.destroy(device, id);
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.intermediates.trim(trim, |id| {
            self.framebuffers.evict(device.for_deleting(), id);
            self.images.destroy(device, id);
        });
        if NATIVE {
            self.reads.trim(device, trim);
            self.upload_buffers.trim(device, trim);
        }
        self.index_patterns.trim(device, trim);
    }

    /// A host's context, or a canvas's, outlives the device, so every object is deleted by name.
    pub fn destroy_all(&mut self, device: &mut Device) {
        if used::READBACKS.get() {
            self.reads.destroy_all(device);
        }
        self.trim(device, Trim::All);
        self.framebuffers.destroy_all(device);
        self.images.destroy_all(device);
        self.buffers.destroy_all(device);
        self.samplers.destroy_all(device);
        self.programs.destroy_all(device);
    }
}
