//! Framebuffers, found by their attachments and kept until one of their images is destroyed.

use super::image::{self, Image, Images, Storage};
use crate::convert;
use crate::device::probes::{self, TileResolves};
use crate::device::{api::Api, features::NATIVE, open::Device, state::State};
use arrayvec::ArrayVec;
use glow::HasContext;
use std::{cell::Cell, ops::Index};
use upright_core::backend::ImageId;
use upright_core::step::Subimage;
use upright_core::{ColorSpace, MAX_COLOR_BUFFERS, Map, Result, Set, Slab, bail, define_ids};

define_ids! { pub(crate) FramebufferId, }

/// Colour attachments in order, then any depth.
pub(crate) type Attachments = ArrayVec<Subimage, { MAX_COLOR_BUFFERS + 1 }>;

pub(crate) struct Framebuffer {
    pub raw: glow::Framebuffer,
    attachments: Attachments,
    /// A bit for each colour attachment.
    pub colors: u8,
    /// A bit for each of those that is sRGB. Only desktop GL needs to know, so it is zero in one
    /// that resolves itself.
    pub srgb: u8,
    /// Whether it draws samples, but has the textures that they resolve into attached.
    pub resolves_itself: bool,
    /// The depth samples of one that does, which only the tiles hold.
    own_depth: Option<glow::Renderbuffer>,
    /// A bit for each colour attachment that is drawn to.
    draw_buffers: Cell<u8>,
    read_buffer: Cell<u32>,
    /// The serial of the submission that last resolved it.
    pub resolved_in: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct Framebuffers {
    all: Slab<Framebuffer, FramebufferId>,
    by_attachments: Map<Attachments, FramebufferId>,
    by_image: Map<ImageId, Set<FramebufferId>>,
    /// What one that resolves itself gets right, once that has mattered.
    tile_resolves: Option<TileResolves>,
}

impl Index<FramebufferId> for Framebuffers {
    type Output = Framebuffer;
    #[inline]
    fn index(&self, id: FramebufferId) -> &Framebuffer {
        &self.all[id]
    }
}

impl Framebuffer {
    fn new(raw: glow::Framebuffer, attachments: &[Subimage], colors: usize) -> Self {
        Self {
            raw,
            attachments: attachments.iter().copied().collect(),
            colors: ((1_u32 << colors) - 1) as u8,
            srgb: 0,
            resolves_itself: false,
            own_depth: None,
            draw_buffers: Cell::new((colors > 0).into()),
            read_buffer: Cell::new(0),
            resolved_in: Cell::new(0),
        }
    }

    fn delete(&self, Device { api, state, .. }: &mut Device) {
        state.delete_framebuffer(api, self.raw);
        self.own_depth.inspect(|&depth| api.delete_renderbuffer(depth));
    }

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
    #[inline]
    pub fn find(
        &mut self,
        device: &mut Device,
        images: &Images,
        of: &[Subimage],
    ) -> Result<FramebufferId> {
        match self.by_attachments.get(of) {
            Some(&id) => Ok(id),
            None => self.create(device, images, of),
        }
    }

    #[inline(never)]
    fn create(
        &mut self,
        device: &mut Device,
        images: &Images,
        of: &[Subimage],
    ) -> Result<FramebufferId> {
        let Device { api, state, .. } = device;
        let (raw, mut colors) = (api.create_framebuffer()?, 0);
        state.bind_draw_framebuffer(api, raw);
        for subimage in of {
            let image = &images[subimage.image];
            let is_color = !image.desc.format.is_depth();
            let point =
                if is_color { glow::COLOR_ATTACHMENT0 + colors } else { depth_point(image) };
            colors += u32::from(is_color);
            attach(api, point, image, subimage);
        }
        // Before 4.1, desktop GL wants the draw and read buffers to exist.
        if colors == 0 {
            set_draw_buffers(api, 0);
            state.bind_read_framebuffer(api, raw);
            // SAFETY: the context is current, and the framebuffer is bound.
            unsafe { api.gl.read_buffer(glow::NONE) };
        }
        // One image of a renderable format is complete by the rules, so no browser is kept waiting.
        if NATIVE || of.len() > 1 {
            // SAFETY: the context is current, and the framebuffer is bound.
            let status = unsafe { api.gl.check_framebuffer_status(glow::DRAW_FRAMEBUFFER) };
            if status != glow::FRAMEBUFFER_COMPLETE {
                state.delete_framebuffer(api, raw);
                api.check_reset()?;
                let formats: Vec<_> = of.iter().map(|it| images[it.image].desc.format).collect();
                bail!(
                    Driver,
                    "GL cannot draw into the attachments {formats:?} (status {status:#x}); try \
                     fewer or smaller formats"
                );
            }
        }
        let srgb = of.iter().rfold(0, |all, it| all << 1 | u8::from(is_srgb(images, it)));
        Ok(self.insert(Framebuffer { srgb, ..Framebuffer::new(raw, of, colors as usize) }))
    }

    /// One that resolves itself, unless the driver refuses that. `of` has so many textures to resolve
    /// into, then the samples of each, then any depth samples. Those only give their format.
    pub fn find_resolving(
        &mut self,
        device: &mut Device,
        images: &Images,
        of: &[Subimage],
        colors: usize,
    ) -> Result<Option<FramebufferId>> {
        let id = match self.by_attachments.get(of) {
            Some(&id) => id,
            None => self.create_resolving(device, images, of, colors)?,
        };
        Ok(self.all[id].resolves_itself.then_some(id))
    }

    /// One that is refused is kept all the same, so that the driver is asked once.
    #[inline(never)]
    fn create_resolving(
        &mut self,
        device: &mut Device,
        images: &Images,
        of: &[Subimage],
        colors: usize,
    ) -> Result<FramebufferId> {
        let (Device { api, state, .. }, target) = (device, glow::DRAW_FRAMEBUFFER);
        let has_srgb = of[..colors].iter().any(|it| is_srgb(images, it));
        let id = self.insert(Framebuffer::new(api.create_framebuffer()?, of, colors));
        let (framebuffer, samples) = (&mut self.all[id], images[of[colors].image].desc.samples);
        state.bind_draw_framebuffer(api, framebuffer.raw);
        api.collect_errors();
        for (point, to) in (glow::COLOR_ATTACHMENT0..).zip(&of[..colors]) {
            let texture = images[to.image].texture(0, to.reinterpreted);
            state.edit_texture(api, 0, glow::TEXTURE_2D, texture);
            api.extensions.attach_with_samples(point, texture, samples);
        }
        if let Some(depth) = of.get(2 * colors).map(|it| &images[it.image]) {
            let raw = *framebuffer.own_depth.insert(api.create_renderbuffer()?);
            // SAFETY: the context is current, and both objects were just made in it.
            unsafe {
                api.gl.bind_renderbuffer(glow::RENDERBUFFER, Some(raw));
                let format = image::sized(api, depth.desc.format);
                api.extensions.allocate_on_tile(samples, format, depth.desc.size);
                api.gl.framebuffer_renderbuffer(
                    target,
                    depth_point(depth),
                    glow::RENDERBUFFER,
                    Some(raw),
                );
            }
        }
        // SAFETY: the context is current, and the framebuffer is bound.
        let (status, granted) = unsafe {
            (api.gl.check_framebuffer_status(target), api.gl.get_parameter_i32(glow::SAMPLES))
        };
        // Mesa (22.3) counts no samples here. It then draws lines and alpha to coverage as with one,
        // and Zink crashes, so it is refused too.
        let is_granted = api.take_errors().count() == 0
            && (status, granted) == (glow::FRAMEBUFFER_COMPLETE, samples as i32);
        if is_granted && self.tile_resolves.is_none() {
            self.tile_resolves = Some(probes::tile_resolves(api, state)?);
        }
        framebuffer.resolves_itself = match self.tile_resolves.filter(|_| is_granted) {
            Some(TileResolves::All) => true,
            Some(TileResolves::AllButSrgb) => !has_srgb,
            Some(TileResolves::None) | None => false,
        };
        Ok(id)
    }

    fn insert(&mut self, framebuffer: Framebuffer) -> FramebufferId {
        let attachments = framebuffer.attachments.clone();
        let id = self.all.insert(framebuffer);
        for subimage in &attachments {
            self.by_image.get_or_insert_with(subimage.image, Default::default).insert(id);
        }
        self.by_attachments.insert(attachments, id);
        id
    }

    /// Deletes those that an image is attached to.
    pub fn evict(&mut self, device: &mut Device, image: ImageId) {
        for id in self.by_image.remove(&image).unwrap_or_default() {
            let framebuffer = self.all.remove(id);
            for subimage in &framebuffer.attachments {
                if let Some(others) = self.by_image.get_mut(&subimage.image) {
                    others.remove(&id);
                }
            }
            self.by_attachments.remove(&framebuffer.attachments);
            framebuffer.delete(device);
        }
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.all.drain().for_each(|it| it.delete(device));
    }
}

fn is_srgb(images: &Images, it: &Subimage) -> bool {
    (images[it.image].desc.format.color_space() == ColorSpace::Srgb) != it.reinterpreted
}

fn depth_point(image: &Image) -> u32 {
    if image.desc.format.has_stencil() {
        glow::DEPTH_STENCIL_ATTACHMENT
    } else {
        glow::DEPTH_ATTACHMENT
    }
}

fn attach(api: &Api, point: u32, image: &Image, subimage: &Subimage) {
    let (gl, draw) = (&api.gl, glow::DRAW_FRAMEBUFFER);
    let (level, layer) = (subimage.level.into(), subimage.layer);
    // SAFETY: the context is current, a framebuffer of ours is bound, and the image is alive.
    unsafe {
        match image.storage(layer, subimage.reinterpreted) {
            Storage::Renderbuffer(renderbuffer) => {
                gl.framebuffer_renderbuffer(draw, point, glow::RENDERBUFFER, Some(renderbuffer))
            }
            Storage::Texture(texture) if convert::is_layered(image.target) => {
                gl.framebuffer_texture_layer(draw, point, Some(texture), level, layer.into())
            }
            Storage::Texture(texture) => {
                let target = convert::face_target(image.target, layer.into());
                gl.framebuffer_texture_2d(draw, point, target, Some(texture), level)
            }
        }
    }
}
