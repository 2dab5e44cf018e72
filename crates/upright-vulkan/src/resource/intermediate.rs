//! The backend's own images, which hold a picture on its way to or from a user's.
//!
//! Each is taken for one step and released after it. Barriers order its uses, so the next step may
//! take it at once. It is only destroyed after the last submission that used it.

use crate::device::gpu::Gpu;
use crate::resource::image::Images;
use crate::resource::mapped::{IDLE_BYTES, IDLE_FRAMES};
use upright_core::backend::ImageId;
use upright_core::{ImageDesc, Pool, Result, Trim};

#[derive(Clone, Copy)]
struct Intermediate {
    id: ImageId,
    /// The serial of the last submission that used it.
    used_by: u64,
}

pub(crate) struct Intermediates {
    taken: Vec<(ImageId, ImageDesc)>,
    idle: Pool<ImageDesc, Intermediate>,
    /// Out of the pool, and waiting for their submissions.
    dropped: Vec<Intermediate>,
}

impl Intermediates {
    pub fn new() -> Self {
        Self { taken: Vec::new(), idle: Pool::new(IDLE_FRAMES, IDLE_BYTES), dropped: Vec::new() }
    }

    /// An image with undefined contents and layout.
    pub fn take(&mut self, gpu: &Gpu, images: &mut Images, desc: &ImageDesc) -> Result<ImageId> {
        let id = match self.idle.take(desc) {
            Some(idle) => idle.id,
            None => images.create(gpu, desc, "intermediate image")?,
        };
        self.taken.push((id, *desc));
        Ok(id)
    }

    /// Takes back all that were taken for the submission of this serial.
    pub fn release(&mut self, used_by: u64) {
        for (id, desc) in self.taken.drain(..) {
            self.idle.put(desc, Intermediate { id, used_by }, desc.bytes(true));
        }
    }

    /// Hands to `destroy` those that are no longer kept, and whose submissions have finished.
    pub fn trim(&mut self, trim: Trim, completed: u64, destroy: impl FnMut(ImageId)) {
        self.idle.trim(trim, |idle| self.dropped.push(idle));
        self.dropped.extract_if(.., |it| it.used_by <= completed).map(|it| it.id).for_each(destroy);
    }
}
