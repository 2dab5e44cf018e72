//! The options of a render target.

use super::Purpose;
use crate::{Device, RenderTarget, Texture};
use smol_str::SmolStr;
use upright_core::{
    ColorSpace, CubeFace, DepthResolveMode, Format, MAX_COLOR_BUFFERS, Origin, Result,
};

/// The options of a [`RenderTarget`].
#[derive(Clone, Debug)]
#[must_use]
pub struct RenderTargetBuilder<'a> {
    pub(super) size: Option<[u32; 2]>,
    pub(super) makes_color: bool,
    pub(super) format: Option<Format>,
    pub(super) color_space: ColorSpace,
    pub(super) full_chain: bool,
    pub(super) colors: [Option<&'a Texture>; MAX_COLOR_BUFFERS],
    pub(super) color_count: usize,
    pub(super) resolves: [Option<&'a Texture>; MAX_COLOR_BUFFERS],
    /// One past the highest index that has a resolve buffer.
    pub(super) resolve_end: usize,
    pub(super) depth_buffer: Option<&'a Texture>,
    pub(super) depth_resolve: Option<&'a Texture>,
    pub(super) depth: bool,
    pub(super) stencil: bool,
    pub(super) depth_format: Option<Format>,
    pub(super) depth_texture: bool,
    pub(super) samples: Option<u32>,
    pub(super) auto_resolve: bool,
    pub(super) depth_mode: DepthResolveMode,
    pub(super) transient_color: bool,
    pub(super) transient_depth: bool,
    pub(super) face: Option<CubeFace>,
    pub(super) layer: Option<u32>,
    pub(super) mip_level: Option<u32>,
    pub(super) origin: Origin,
    pub(super) name: Option<SmolStr>,
}

impl<'a> RenderTargetBuilder<'a> {
    pub(super) fn new(size: Option<[u32; 2]>, makes_color: bool) -> Self {
        Self {
            size,
            makes_color,
            format: None,
            color_space: ColorSpace::Linear,
            full_chain: false,
            colors: [None; MAX_COLOR_BUFFERS],
            color_count: 0,
            resolves: [None; MAX_COLOR_BUFFERS],
            resolve_end: 0,
            depth_buffer: None,
            depth_resolve: None,
            depth: true,
            stencil: false,
            depth_format: None,
            depth_texture: false,
            samples: None,
            auto_resolve: true,
            depth_mode: DepthResolveMode::Min,
            transient_color: false,
            transient_depth: false,
            face: None,
            layer: None,
            mip_level: None,
            origin: Origin::Top,
            name: None,
        }
    }

    /// The format of a sized target's colour texture.
    pub fn format(self, format: Format) -> Self {
        Self { format: Some(format), ..self }
    }

    /// `Srgb` makes a sized `Rgba8` target sRGB, and is refused with other formats that are not.
    pub fn color_space(self, color_space: ColorSpace) -> Self {
        Self { color_space, ..self }
    }

    /// Gives a sized target's colour texture every mip level; passes rebuild them.
    pub fn mipmaps(self, on: bool) -> Self {
        Self { full_chain: on, ..self }
    }

    /// Adds a colour buffer. One draw writes them all, by output location.
    pub fn color_buffer(mut self, texture: &'a Texture) -> Self {
        if let Some(slot) = self.colors.get_mut(self.color_count) {
            *slot = Some(texture);
        }
        self.color_count += 1;
        self
    }

    /// Adds several colour buffers.
    pub fn color_buffers(self, textures: impl IntoIterator<Item = &'a Texture>) -> Self {
        textures.into_iter().fold(self, Self::color_buffer)
    }

    /// What the multisampled colour buffer at `index` is averaged into when a pass ends.
    pub fn resolve_buffer(mut self, index: usize, texture: &'a Texture) -> Self {
        if let Some(slot) = self.resolves.get_mut(index) {
            *slot = Some(texture);
        }
        self.resolve_end = self.resolve_end.max(index.saturating_add(1));
        self
    }

    /// Draws depth into this texture, whatever the other depth and stencil options say.
    pub fn depth_buffer(self, texture: &'a Texture) -> Self {
        Self { depth_buffer: Some(texture), ..self }
    }

    /// An `R32F` texture that a multisampled depth buffer is resolved into when a pass ends.
    pub fn depth_resolve_buffer(self, texture: &'a Texture) -> Self {
        Self { depth_resolve: Some(texture), ..self }
    }

    /// Whether it has depth; it has by default.
    pub fn depth(self, on: bool) -> Self {
        Self { depth: on, ..self }
    }

    /// Whether its depth comes with stencil.
    pub fn stencil(self, on: bool) -> Self {
        Self { stencil: on, ..self }
    }

    /// The format of its own depth, in place of `Depth32F`, or `DepthStencil` with stencil.
    pub fn depth_format(self, format: Format) -> Self {
        Self { depth_format: Some(format), ..self }
    }

    /// Makes its own depth a texture that can be sampled: [`RenderTarget::depth_buffer`].
    pub fn depth_texture(self, on: bool) -> Self {
        Self { depth_texture: on, ..self }
    }

    /// Samples per pixel. Over single-sampled textures they are hidden, and resolved into those
    /// when a pass ends. An unsupported count becomes the next above, else the highest.
    pub fn samples(self, samples: u32) -> Self {
        Self { samples: Some(samples), ..self }
    }

    /// Whether hidden samples are resolved when a pass ends; they are by default.
    pub fn auto_resolve(self, on: bool) -> Self {
        Self { auto_resolve: on, ..self }
    }

    /// Which sample depth resolves keep; the smallest by default.
    pub fn depth_resolve_mode(self, mode: DepthResolveMode) -> Self {
        Self { depth_mode: mode, ..self }
    }

    /// Promises that hidden colour samples are cleared by each physical pass and never kept.
    /// They get no memory on GPUs that allow it, and breaking the promise is an error on all.
    pub fn transient_color(self, on: bool) -> Self {
        Self { transient_color: on, ..self }
    }

    /// Promises that internal depth is never kept, copied or resolved.
    pub fn transient_depth(self, on: bool) -> Self {
        Self { transient_depth: on, ..self }
    }

    /// The face that it draws into, of cube textures.
    pub fn face(self, face: CubeFace) -> Self {
        Self { face: Some(face), ..self }
    }

    /// The layer that it draws into, of array textures.
    pub fn layer(self, layer: u32) -> Self {
        Self { layer: Some(layer), ..self }
    }

    /// The level that it draws into. With one, even 0, mipmaps are not rebuilt.
    pub fn mip_level(self, level: u32) -> Self {
        Self { mip_level: Some(level), ..self }
    }

    /// Which edge of the picture is stored as row 0; the top by default.
    pub fn origin(self, origin: Origin) -> Self {
        Self { origin, ..self }
    }

    /// The name in errors, plans, reports and debuggers.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(crate::name::recurring(name)), ..self }
    }

    /// Makes a sized target, but with the colour texture that `make` gives for its options.
    #[cfg(feature = "gl")]
    pub(crate) fn build_around(
        self,
        device: &Device,
        make: impl FnOnce(crate::TextureBuilder<'_>) -> Result<Texture>,
    ) -> Result<RenderTarget> {
        let Some([width, height]) = self.size.filter(|_| self.makes_color && !self.full_chain)
        else {
            upright_core::bail!(
                Invalid,
                "a host's framebuffer needs a size and has no mipmaps; start from \
                 RenderTarget::sized"
            )
        };
        let format = self.settle(&device.state())?.kind.colors[0];
        let color = Texture::sized(width, height).format(format);
        let color = make(color.name(self.name.as_deref().unwrap_or("host framebuffer")))?;
        let around = RenderTargetBuilder { size: None, makes_color: false, format: None, ..self };
        around.color_buffer(&color).build(device)
    }

    /// Makes the target. For one that lives for a frame, see [`Frame::local`](crate::Frame::local).
    pub fn build(self, device: &Device) -> Result<RenderTarget> {
        let state = &mut *device.state();
        state.make_room()?;
        self.build_in(state, Purpose::Ordinary)
    }
}
