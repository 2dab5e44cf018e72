//! Sharing a context with a host program.

use crate::image::{Image, Owner, Storage, texture_target};
use crate::platform::{Context, Loader};
use crate::{Gl, api::Api, open};
use std::sync::Arc;
use upright_core::backend::{ImageId, Options};
use upright_core::{ImageDesc, Result};

impl Gl {
    /// A backend in a context that the host made.
    ///
    /// # Safety
    /// `gl` and `loader` belong to one context, which is current on this thread during this call
    /// and every use of the backend, its drop included.
    pub unsafe fn adopt(
        gl: Arc<glow::Context>,
        loader: Loader<'_>,
        options: &Options,
    ) -> Result<Self> {
        let (extensions, features) = open::inspect(&gl, loader)?;
        let api = Api::new(gl.clone(), extensions, features);
        let mut backend = Self::new(Context::hosted(loader), api, options)?;
        backend.shared = true;
        backend.return_to_host();
        Ok(backend)
    }

    /// An image whose texture stays the host's.
    ///
    /// # Safety
    /// The texture is one of this context's, is as `desc` says, and outlives the image.
    pub unsafe fn wrap_texture(&mut self, texture: glow::Texture, desc: &ImageDesc) -> ImageId {
        let storage = Storage::Texture(texture, texture_target(desc));
        ImageId(self.images.insert(Image::new(storage, *desc, Owner::Host)))
    }

    pub(crate) fn take_from_host(&mut self) {
        self.api.take_errors().for_each(drop);
        self.state.take_over(&self.api, self.vertex_array);
    }

    pub(crate) fn return_to_host(&mut self) {
        self.state.hand_back(&self.api);
        self.api.note_errors();
    }
}
