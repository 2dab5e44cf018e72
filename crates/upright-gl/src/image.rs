//! Textures and renderbuffers.

use crate::{Gl, api::Api, convert, debug::label};
use glow::HasContext;
use rustc_hash::FxHashSet;
use std::cell::Cell;
use upright_core::backend::ImageId;
use upright_core::{ImageDesc, ImageUsage, Result, TextureKind};

pub(crate) const LEVEL_NAMES: [u32; 2] = [glow::TEXTURE_BASE_LEVEL, glow::TEXTURE_MAX_LEVEL];

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    /// With its target.
    Texture(glow::Texture, u32),
    Renderbuffer(glow::Renderbuffer),
}

/// Whose an image is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    Device,
    /// A texture that the host made and will delete.
    Host,
}

pub(crate) struct Image {
    pub storage: Storage,
    pub desc: ImageDesc,
    pub owner: Owner,
    /// The base and max level that the texture is set to: GL's stand-in for a view. `None`
    /// while a host has it.
    pub levels: Cell<Option<[u8; 2]>>,
    /// The base and max level that a host expects to find, if it sees the texture.
    pub hosts_levels: Option<[i32; 2]>,
    /// The cached framebuffers that it is attached to.
    pub framebuffers: FxHashSet<u32>,
}

impl Image {
    pub fn new(storage: Storage, desc: ImageDesc, owner: Owner) -> Self {
        let levels = Cell::new((owner == Owner::Device).then_some([0, desc.levels as u8 - 1]));
        Self {
            storage,
            desc,
            owner,
            levels,
            hosts_levels: None,
            framebuffers: FxHashSet::default(),
        }
    }

    /// The texture and its target. Images that are renderbuffers are only ever attached.
    pub fn texture(&self) -> (glow::Texture, u32) {
        match self.storage {
            Storage::Texture(texture, target) => (texture, target),
            Storage::Renderbuffer(_) => unreachable!("a renderbuffer is only attached"),
        }
    }

    pub fn all_levels(&self) -> [u8; 2] {
        [0, self.desc.levels as u8 - 1]
    }

    pub fn delete(self, api: &Api) {
        match self.storage {
            _ if self.owner == Owner::Host => {}
            Storage::Texture(texture, _) => api.delete_texture(texture),
            Storage::Renderbuffer(renderbuffer) => api.delete_renderbuffer(renderbuffer),
        }
    }
}

pub(crate) fn texture_target(desc: &ImageDesc) -> u32 {
    if desc.samples > 1 { glow::TEXTURE_2D_MULTISAMPLE } else { convert::texture_target(desc.kind) }
}

impl Gl {
    pub(crate) fn new_image(&mut self, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        let only_attached =
            desc.usage == ImageUsage::Transient || desc.samples > 1 && !self.api.features.es31();
        let bytes = desc.bytes(false);
        self.api.announce_allocation(bytes);
        let storage = match only_attached {
            true => self.new_renderbuffer(desc, name)?,
            false => self.new_texture(desc, name)?,
        };
        let id = ImageId(self.images.insert(Image::new(storage, *desc, Owner::Device)));
        self.api.check_allocation(bytes).inspect_err(|_| self.destroy_image(id))?;
        Ok(id)
    }

    fn new_renderbuffer(&self, desc: &ImageDesc, name: &str) -> Result<Storage> {
        let renderbuffer = self.api.create_renderbuffer()?;
        let (gl, format) = (&self.api.gl, convert::texel(desc.format).sized);
        let [width, height] = desc.size.map(|side| side as i32);
        let samples = if desc.samples > 1 { desc.samples as i32 } else { 0 };
        // SAFETY: the context is current, and the renderbuffer was just made in it.
        unsafe {
            gl.bind_renderbuffer(glow::RENDERBUFFER, Some(renderbuffer));
            gl.renderbuffer_storage_multisample(glow::RENDERBUFFER, samples, format, width, height);
        }
        label!(self.api, RENDERBUFFER, renderbuffer, name);
        Ok(Storage::Renderbuffer(renderbuffer))
    }

    fn new_texture(&mut self, desc: &ImageDesc, name: &str) -> Result<Storage> {
        let (texture, target) = (self.api.create_texture()?, texture_target(desc));
        self.state.edit_texture(&self.api, 0, target, texture);
        let (gl, format) = (&self.api.gl, convert::texel(desc.format).sized);
        let [width, height] = desc.size.map(|side| side as i32);
        let (levels, samples) = (desc.levels as i32, desc.samples as i32);
        // SAFETY: the context is current, and the texture is bound.
        unsafe {
            match desc.kind {
                // Fixed sample locations let it share a framebuffer with renderbuffers.
                _ if samples > 1 && self.api.features.es31() => {
                    gl.tex_storage_2d_multisample(target, samples, format, width, height, true)
                }
                TextureKind::D2 | TextureKind::Cube => {
                    gl.tex_storage_2d(target, levels, format, width, height)
                }
                TextureKind::Array | TextureKind::D3 | TextureKind::CubeArray => {
                    gl.tex_storage_3d(target, levels, format, width, height, desc.depth as i32)
                }
            }
            // An image unit has no sampler, so the texture's own filters must suit its format.
            if desc.usage == ImageUsage::Storage {
                let nearest = glow::NEAREST_MIPMAP_NEAREST as i32;
                gl.tex_parameter_i32(target, glow::TEXTURE_MIN_FILTER, nearest);
                gl.tex_parameter_i32(target, glow::TEXTURE_MAG_FILTER, glow::NEAREST as i32);
            }
        }
        label!(self.api, TEXTURE, texture, name);
        Ok(Storage::Texture(texture, target))
    }

    pub(crate) fn destroy_image(&mut self, id: ImageId) {
        self.evict_framebuffers(id);
        self.mirrors.retain(|mirror| mirror.image != id);
        let image = self.images.remove(id.0);
        if let Storage::Texture(texture, _) = image.storage {
            self.state.forget_texture(texture);
        }
        image.delete(&self.api);
    }
}
