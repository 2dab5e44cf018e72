//! Sharing a context, textures and framebuffers with a host program.

use crate::image::{Image, LEVEL_NAMES, Owner, Storage, texture_target};
use crate::platform::{Context, Loader};
use crate::{Gl, api::Api, open};
use glow::HasContext;
use std::sync::Arc;
use upright_core::backend::{BufferId, ImageId, Options};
use upright_core::step::{Load, Step, Subimage, Submission, Upload};
use upright_core::{ImageDesc, Result};

/// An image that stands in for a host's framebuffer, which could take no depth buffer of ours and
/// could not be sampled. A submission that uses it copies the pixels in first and out afterwards.
pub(crate) struct Mirror {
    pub image: ImageId,
    /// `None` is the window's.
    framebuffer: Option<glow::Framebuffer>,
    /// Whether it is in a group, and so may be read without a step naming it.
    pub sampled: bool,
}

/// What a step does to an image.
#[derive(Clone, Copy, PartialEq)]
enum Touch {
    Reads,
    Changes,
    Replaces,
}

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
        // The second reference keeps the host's debug callback from being replaced.
        let api = Api::new(gl.clone(), extensions, features);
        let mut backend = Self::new(Context::hosted(loader), api, options)?;
        backend.shared = true;
        backend.return_to_host();
        Ok(backend)
    }

    /// Makes the context current and hands it out. From now on its state is not trusted between
    /// calls, and is left at GL's defaults.
    pub fn share(&mut self) -> Result<Arc<glow::Context>> {
        self.with(|gl| {
            gl.shared = true;
            Ok(gl.api.gl.clone())
        })
    }

    /// An image whose texture stays the host's.
    ///
    /// # Safety
    /// The texture is one of this context's, is as `desc` says, and stays so while the image is used.
    pub unsafe fn wrap_texture(
        &mut self,
        texture: glow::Texture,
        desc: &ImageDesc,
    ) -> Result<ImageId> {
        self.share()?;
        self.with(|gl| {
            let target = texture_target(desc);
            let mut image = Image::new(Storage::Texture(texture, target), *desc, Owner::Host);
            if desc.samples == 1 {
                gl.state.edit_texture(&gl.api, 0, target, texture);
                // SAFETY: the context is current, and the caller vouches for the bound texture.
                let level = |name| unsafe { gl.api.gl.get_tex_parameter_i32(target, name) };
                image.hosts_levels = Some(LEVEL_NAMES.map(level));
            }
            Ok(ImageId(gl.images.insert(image)))
        })
    }

    /// An image that holds the colour of a host's framebuffer; `None` is the window's.
    ///
    /// # Safety
    /// The framebuffer is one of this context's, is complete, reads from and draws to one colour
    /// buffer that is as `desc` says, and stays so while the image is used.
    pub unsafe fn wrap_framebuffer(
        &mut self,
        framebuffer: Option<glow::Framebuffer>,
        desc: &ImageDesc,
    ) -> Result<ImageId> {
        self.share()?;
        let image = self.with(|gl| gl.new_image(desc, "host framebuffer"))?;
        self.mirrors.push(Mirror { image, framebuffer, sampled: false });
        Ok(image)
    }

    /// The texture of an image, set up so that a host can sample it with no sampler. `None` if
    /// the image is a renderbuffer.
    pub fn lend_texture(&mut self, id: ImageId) -> Result<Option<glow::Texture>> {
        self.share()?;
        let image = &self.images[id.0];
        let Storage::Texture(texture, target) = image.storage else { return Ok(None) };
        if image.hosts_levels.is_some() || image.desc.samples > 1 {
            return Ok(Some(texture));
        }
        let format = image.desc.format;
        let filters = match self.caps.format(format).filterable && !format.is_depth() {
            true => [glow::LINEAR_MIPMAP_LINEAR, glow::LINEAR],
            false => [glow::NEAREST_MIPMAP_NEAREST, glow::NEAREST],
        };
        self.with(|gl| {
            let image = &mut gl.images[id.0];
            image.hosts_levels = Some(image.all_levels().map(i32::from));
            gl.state.borrowed.push(id);
            gl.state.edit_texture(&gl.api, 0, target, texture);
            let settings = [
                (glow::TEXTURE_MIN_FILTER, filters[0]),
                (glow::TEXTURE_MAG_FILTER, filters[1]),
                (glow::TEXTURE_WRAP_S, glow::CLAMP_TO_EDGE),
                (glow::TEXTURE_WRAP_T, glow::CLAMP_TO_EDGE),
            ];
            for (name, value) in settings {
                // SAFETY: the context is current, and the texture is bound.
                unsafe { gl.api.gl.tex_parameter_i32(target, name, value as i32) }
            }
            Ok(Some(texture))
        })
    }

    /// The GL name of a buffer.
    pub fn lend_buffer(&mut self, id: BufferId) -> Result<glow::Buffer> {
        self.share().map(|_| self.buffers[id.0].raw)
    }

    pub(crate) fn take_from_host(&mut self) {
        // They are the host's, and would pass for failed allocations of ours.
        self.api.take_errors().for_each(drop);
        self.state.take_over(&self.api, self.vertex_array);
    }

    pub(crate) fn return_to_host(&mut self) {
        while let Some(id) = self.state.borrowed.pop() {
            let image = &self.images[id.0];
            let (texture, target) = image.texture();
            image.levels.set(None);
            self.state.edit_texture(&self.api, 0, target, texture);
            for (name, level) in
                LEVEL_NAMES.into_iter().zip(image.hosts_levels.into_iter().flatten())
            {
                // SAFETY: the context is current, and the texture is bound.
                unsafe { self.api.gl.tex_parameter_i32(target, name, level) }
            }
        }
        self.state.hand_back(&self.api);
        self.api.note_errors();
    }

    /// Fills the mirrors whose old pixels a submission needs, or else empties those that it wrote.
    pub(crate) fn sync_mirrors(&mut self, submission: &Submission, fill: bool) -> Result<()> {
        for i in 0..self.mirrors.len() {
            let Mirror { image, framebuffer, sampled } = self.mirrors[i];
            let mut touches =
                submission.steps.iter().filter_map(|step| touch(submission, step, image));
            let due = match fill {
                true => sampled || touches.next().is_some_and(|first| first != Touch::Replaces),
                false => touches.any(|touch| touch != Touch::Reads),
            };
            if !due {
                continue;
            }
            let ours =
                self.framebuffer(&[Subimage { image, level: 0, layer: 0, reinterpreted: false }])?;
            let (api, state, ours) = (&self.api, &mut self.state, &self.framebuffers.all[ours]);
            let side = if fill {
                ours.draw_to(api, state, 1);
                state.read_framebuffer = None;
                glow::READ_FRAMEBUFFER
            } else {
                ours.read_from(api, state, 0);
                state.draw_framebuffer = None;
                glow::DRAW_FRAMEBUFFER
            };
            // SAFETY: the context is current, and the host vouched for the framebuffer.
            unsafe { api.gl.bind_framebuffer(side, framebuffer) };
            api.catch_up_with_draws();
            state.convert_srgb(api, false);
            self.blit(self.images[image.0].desc.size, false, glow::COLOR_BUFFER_BIT);
        }
        Ok(())
    }
}

fn touch(submission: &Submission, step: &Step, image: ImageId) -> Option<Touch> {
    match step {
        Step::Render(render) => submission.colors(render).iter().find_map(|color| {
            let how = if color.load == Load::Keep { Touch::Changes } else { Touch::Replaces };
            let resolved = color.resolve.is_some_and(|to| to.image == image);
            (color.target.image == image).then_some(how).or(resolved.then_some(Touch::Replaces))
        }),
        Step::Upload(Upload::Image(to, _), _) if *to == image => Some(Touch::Changes),
        Step::Copy { to, .. } if to.image == image => Some(Touch::Replaces),
        Step::Copy { from, .. } | Step::ReadImage(from, ..) if from.image == image => {
            Some(Touch::Reads)
        }
        _ => None,
    }
}
