//! Framebuffers, kept until one of their images is destroyed.

use crate::image::Storage;
use crate::{Gl, api::Api, state::State};
use arrayvec::ArrayVec;
use glow::HasContext;
use rustc_hash::FxHashMap;
use std::cell::Cell;
use upright_core::backend::ImageId;
use upright_core::step::Subimage;
use upright_core::{MAX_COLOR_BUFFERS, Result, Slab, bail};

/// Colour attachments in order, then any depth.
pub(crate) type Attachments = ArrayVec<Subimage, { MAX_COLOR_BUFFERS + 1 }>;

pub(crate) struct Framebuffer {
    pub raw: glow::Framebuffer,
    attachments: Attachments,
    /// A bit for each colour attachment that is drawn to.
    draw_buffers: Cell<u8>,
    read_buffer: Cell<u32>,
    /// The serial of the submission that last resolved it.
    pub resolved_in: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Framebuffers {
    pub all: Slab<Framebuffer>,
    by_attachments: FxHashMap<Attachments, u32>,
}

impl Framebuffer {
    /// Makes it the target of draws, clears and blits, in the colour attachments of `mask`.
    #[inline]
    pub fn draw_to(&self, api: &Api, state: &mut State, mask: u8) {
        state.bind_draw_framebuffer(api, self.raw);
        if self.draw_buffers.replace(mask) != mask {
            set_draw_buffers(api, mask);
        }
    }

    /// Makes it the source of blits and reads, with this colour attachment.
    pub fn read_from(&self, api: &Api, state: &mut State, color: u32) {
        state.bind_read_framebuffer(api, self.raw);
        if self.read_buffer.replace(color) != color {
            // SAFETY: the context is current, and the framebuffer is bound.
            unsafe { api.gl.read_buffer(glow::COLOR_ATTACHMENT0 + color) }
        }
    }
}

fn set_draw_buffers(api: &Api, mask: u8) {
    let buffers: [u32; MAX_COLOR_BUFFERS] = std::array::from_fn(|i| match mask >> i & 1 {
        0 => glow::NONE,
        _ => glow::COLOR_ATTACHMENT0 + i as u32,
    });
    let count = (u8::BITS - mask.leading_zeros()).max(1);
    // SAFETY: the context is current, and one of our framebuffers is bound.
    unsafe { api.gl.draw_buffers(&buffers[..count as usize]) }
}

impl Framebuffers {
    pub fn delete_all(&mut self, api: &Api) {
        self.all.drain().for_each(|framebuffer| api.delete_framebuffer(framebuffer.raw));
    }
}

impl Gl {
    /// The index of the framebuffer with these attachments.
    #[inline]
    pub(crate) fn framebuffer(&mut self, attachments: &[Subimage]) -> Result<u32> {
        match self.framebuffers.by_attachments.get(attachments) {
            Some(&index) => Ok(index),
            None => self.new_framebuffer(attachments),
        }
    }

    #[inline(never)]
    fn new_framebuffer(&mut self, attachments: &[Subimage]) -> Result<u32> {
        let (api, raw) = (&self.api, self.api.create_framebuffer()?);
        self.state.bind_draw_framebuffer(api, raw);
        let mut colors = 0;
        for subimage in attachments {
            let image = &self.images[subimage.image.0];
            let point = match image.desc.format {
                format if format.has_stencil() => glow::DEPTH_STENCIL_ATTACHMENT,
                format if format.is_depth() => glow::DEPTH_ATTACHMENT,
                _ => {
                    colors += 1;
                    glow::COLOR_ATTACHMENT0 + colors - 1
                }
            };
            attach(api, point, image.storage, subimage);
        }
        // Before 4.1, desktop GL wants the draw and read buffers to exist.
        if colors == 0 {
            set_draw_buffers(api, 0);
            self.state.bind_read_framebuffer(api, raw);
            // SAFETY: the context is current, and the framebuffer is bound.
            unsafe { api.gl.read_buffer(glow::NONE) };
        }
        // One renderable image is always complete, but drivers may refuse a combination.
        if attachments.len() > 1 {
            // SAFETY: the context is current, and the framebuffer is bound.
            let status = unsafe { api.gl.check_framebuffer_status(glow::DRAW_FRAMEBUFFER) };
            if status != glow::FRAMEBUFFER_COMPLETE {
                self.state.forget_framebuffer(raw);
                api.delete_framebuffer(raw);
                api.check_reset()?;
                bail!(
                    Driver,
                    "GL cannot draw into these {} attachments together (status {status:#x}); \
                     try fewer or smaller formats",
                    attachments.len()
                );
            }
        }
        let attachments: Attachments = attachments.iter().copied().collect();
        let index = self.framebuffers.all.insert(Framebuffer {
            raw,
            attachments: attachments.clone(),
            draw_buffers: Cell::new((colors > 0).into()),
            read_buffer: Cell::new(0),
            resolved_in: Cell::new(0),
        });
        for subimage in &attachments {
            self.images[subimage.image.0].framebuffers.insert(index);
        }
        self.framebuffers.by_attachments.insert(attachments, index);
        Ok(index)
    }

    pub(crate) fn evict_framebuffers(&mut self, image: ImageId) {
        for index in std::mem::take(&mut self.images[image.0].framebuffers) {
            let framebuffer = self.framebuffers.all.remove(index);
            for subimage in &framebuffer.attachments {
                self.images[subimage.image.0].framebuffers.remove(&index);
            }
            self.framebuffers.by_attachments.remove(&framebuffer.attachments[..]);
            self.state.forget_framebuffer(framebuffer.raw);
            self.api.delete_framebuffer(framebuffer.raw);
        }
    }
}

fn attach(api: &Api, point: u32, storage: Storage, subimage: &Subimage) {
    let (gl, draw) = (&api.gl, glow::DRAW_FRAMEBUFFER);
    let (level, layer) = (subimage.level.into(), subimage.layer);
    // SAFETY: the context is current, a framebuffer of ours is bound, and the image is alive.
    unsafe {
        match storage {
            Storage::Renderbuffer(renderbuffer) => {
                gl.framebuffer_renderbuffer(draw, point, glow::RENDERBUFFER, Some(renderbuffer))
            }
            Storage::Texture(texture, glow::TEXTURE_2D_ARRAY | glow::TEXTURE_3D) => {
                gl.framebuffer_texture_layer(draw, point, Some(texture), level, layer.into())
            }
            Storage::Texture(texture, glow::TEXTURE_CUBE_MAP) => {
                let face = glow::TEXTURE_CUBE_MAP_POSITIVE_X + u32::from(layer);
                gl.framebuffer_texture_2d(draw, point, face, Some(texture), level)
            }
            Storage::Texture(texture, target) => {
                gl.framebuffer_texture_2d(draw, point, target, Some(texture), level)
            }
        }
    }
}
