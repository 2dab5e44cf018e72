//! The options of a render target.

use crate::handle::texture::Texture;
use smol_str::SmolStr;
use std::ops::Range;
use upright_core::{
    ColorSpace, CubeFace, DepthResolveMode, Format, MAX_COLOR_BUFFERS, Origin, used,
};

/// The options of a [`RenderTarget`](crate::RenderTarget).
#[derive(Clone, Debug)]
#[must_use]
pub struct RenderTargetBuilder<'a> {
    pub(crate) size: Option<[u32; 2]>,
    pub(crate) makes_color: bool,
    pub(crate) format: Option<Format>,
    pub(crate) color_space: Option<ColorSpace>,
    pub(crate) full_chain: bool,
    pub(crate) colors: [Option<&'a Texture>; MAX_COLOR_BUFFERS],
    pub(crate) color_count: usize,
    pub(crate) resolves: [Option<&'a Texture>; MAX_COLOR_BUFFERS],
    /// One past the highest index that has a resolve buffer.
    pub(crate) resolve_end: usize,
    pub(crate) depth_buffer: Option<&'a Texture>,
    pub(crate) depth_resolve: Option<&'a Texture>,
    pub(crate) depth: bool,
    pub(crate) stencil: bool,
    pub(crate) depth_format: Option<Format>,
    pub(crate) depth_texture: bool,
    pub(crate) samples: Option<u32>,
    pub(crate) auto_resolve: bool,
    pub(crate) depth_mode: DepthResolveMode,
    pub(crate) transient_color: bool,
    pub(crate) transient_depth: bool,
    pub(crate) face: Option<CubeFace>,
    pub(crate) layer: Option<u32>,
    pub(crate) views: Option<Range<u32>>,
    pub(crate) mip_level: Option<u32>,
    pub(crate) origin: Origin,
    pub(crate) name: Option<SmolStr>,
}

impl<'a> RenderTargetBuilder<'a> {
    pub(crate) fn new(size: Option<[u32; 2]>, makes_color: bool) -> Self {
        Self {
            size,
            makes_color,
            format: None,
            color_space: None,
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
            views: None,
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
        Self { color_space: Some(color_space), ..self }
    }

    /// Gives a sized target's colour texture every mip level; passes rebuild them.
    pub fn mipmaps(self, on: bool) -> Self {
        used::MIPMAPS.mark();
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
        used::DEPTH_TEXTURES.mark();
        Self { depth_buffer: Some(texture), ..self }
    }

    /// An `R32F` texture that a multisampled depth buffer is resolved into when a pass ends.
    pub fn depth_resolve_buffer(self, texture: &'a Texture) -> Self {
        used::DEPTH_TEXTURES.mark();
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

    /// Makes its own depth a texture that can be sampled: [`depth_buffer`](crate::RenderTarget::depth_buffer).
    pub fn depth_texture(self, on: bool) -> Self {
        used::DEPTH_TEXTURES.mark();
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

    /// The layer that it draws into: of an array, a cube of a cube array, or a slice of a volume.
    pub fn layer(self, layer: u32) -> Self {
        Self { layer: Some(layer), ..self }
    }

    /// Makes it multiview: each draw goes into every one of these layers, and the shader's view
    /// index counts them from 0. The faces of a cube are layers `0..6`, and those of cube `n` of an
    /// array start at `6 * n`.
    pub fn views(self, layers: Range<u32>) -> Self {
        used::MULTIVIEW.mark();
        Self { views: Some(layers), ..self }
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

    pub(crate) fn color_textures(&self) -> impl Iterator<Item = &Texture> {
        self.colors.iter().flatten().copied()
    }

    pub(crate) fn drawn(&self) -> impl Iterator<Item = &Texture> {
        self.color_textures().chain(self.depth_buffer)
    }

    pub(crate) fn supplied(&self) -> impl Iterator<Item = &Texture> {
        self.drawn().chain(self.resolves.iter().flatten().copied()).chain(self.depth_resolve)
    }

    /// The layer that was chosen, or the first of its views.
    pub(crate) fn first_layer(&self) -> u16 {
        self.views.as_ref().map(|views| views.start).or(self.layer).unwrap_or(0) as u16
    }
}
