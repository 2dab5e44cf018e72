//! The render target handle: a set of attachments with an origin.
//!
//! A target holds only texture handles, so it follows their resizes and needs no table of its own
//! on the device.

use super::texture::Texture;
use crate::debug::debug_as;
use crate::gpu::{DeviceId, Shared, SignatureId, lock, wrong_device};
use arrayvec::ArrayVec;
use smol_str::SmolStr;
use std::fmt;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use upright_core::{
    Capability, ColorSpace, CubeFace, DepthResolveMode, Format, MAX_COLOR_BUFFERS, Orientation,
    Origin, Result, RowOrder, TextureKind, ensure,
};

/// What passes draw into: colour buffers and depth, with any multisampling and resolves.
///
/// ```
/// # use upright::*;
/// # let device = Device::headless()?;
/// // It makes its own colour texture, depth and hidden samples...
/// let scene = RenderTarget::sized(640, 360).format(Format::Rgba16F).samples(4).build(&device)?;
/// // ...or draws into textures of yours.
/// let cube = Texture::sized(64, 64).cube().mipmaps().build(&device)?;
/// let sky = RenderTarget::builder().color_buffer(&cube).face(CubeFace::PosY).build(&device)?;
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone)]
pub struct RenderTarget(pub(crate) Arc<TargetInner>);

/// Tells targets apart. Ids rise with creation and are never reused in a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RenderTargetId(pub(crate) u64);

impl fmt::Display for RenderTargetId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "render-target-{}", self.0)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Ordinary,
    BackBuffer,
    Local,
}

/// A kind of target, as far as pipelines care.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub colors: ArrayVec<Format, MAX_COLOR_BUFFERS>,
    pub depth: Option<Format>,
    pub samples: u32,
    pub views: u16,
    pub orientation: Orientation,
}

impl Signature {
    /// How many of its views one render step draws.
    pub fn views_at_once(&self, caps: &upright_core::Caps) -> u32 {
        if caps.native.multiview { self.views.into() } else { 1 }
    }
}

bitflags::bitflags! {
    /// Which attachments of a target are meant.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Aspects: u8 {
        /// Every colour buffer.
        const COLOR = 1;
        /// The depth.
        const DEPTH = 2;
    }
}

/// One colour buffer, or the depth. It has a `buffer`, `hidden` images or both.
pub(crate) struct Attached {
    /// The texture that users see.
    pub buffer: Option<Texture>,
    /// Whether the target made that texture.
    pub made: bool,
    /// Hidden samples or internal depth.
    pub hidden: Option<Texture>,
    /// The first layer of `hidden` that it draws into, where it shares those of a multiview target.
    pub hidden_layer: u16,
    /// What a multisampled `buffer` resolves into.
    pub resolve: Option<Texture>,
}

impl Attached {
    /// What passes draw into.
    #[inline]
    pub fn drawn(&self) -> &Texture {
        self.hidden.as_ref().or(self.buffer.as_ref()).expect("an attachment has an image")
    }

    /// What holds the picture once it is resolved.
    pub fn resolved(&self) -> &Texture {
        self.resolve.as_ref().or(self.buffer.as_ref()).unwrap_or_else(|| self.drawn())
    }

    fn textures(&self) -> impl Iterator<Item = &Texture> {
        [&self.buffer, &self.hidden, &self.resolve].into_iter().flatten()
    }
}

pub(crate) struct TargetInner {
    pub id: RenderTargetId,
    pub shared: Arc<Shared>,
    pub purpose: Purpose,
    pub name: Mutex<Option<SmolStr>>,
    pub colors: ArrayVec<Attached, MAX_COLOR_BUFFERS>,
    pub depth: Option<Attached>,
    pub kind: Signature,
    /// The colour textures, a bit each, that passes draw into in their other colour space.
    pub reinterpreted: u8,
    pub signature: SignatureId,
    pub origin: Origin,
    pub face: CubeFace,
    pub layer: u16,
    /// Whether it was built with `views`. Then `layer` counts the faces of cubes, not whole cubes.
    pub is_multiview: bool,
    pub mip_level: Option<u32>,
    pub auto_resolve: AtomicBool,
    pub depth_mode: AtomicU8,

    pub visible: AtomicBool,
    pub destroyed: AtomicBool,
}

impl RenderTarget {
    /// Its id.
    pub fn id(&self) -> RenderTargetId {
        self.0.id
    }

    /// Its name, else its first colour texture's, its depth texture's, or "Untitled".
    pub fn name(&self) -> String {
        let own = lock(&self.0.name).clone();
        let mut textures = self.color_texture().into_iter().chain(self.depth_buffer());
        let name = own.as_ref().or_else(|| textures.find_map(Texture::given_name));
        name.map_or("Untitled", |name| name).into()
    }

    /// Renames it.
    pub fn set_name(&self, name: &str) {
        *lock(&self.0.name) = Some(name.into());
    }

    /// The width of the level that it draws into.
    pub fn width(&self) -> u32 {
        self.size()[0]
    }

    /// The height of the level that it draws into.
    pub fn height(&self) -> u32 {
        self.size()[1]
    }

    /// Its first colour buffer's format.
    pub fn format(&self) -> Option<Format> {
        self.0.kind.colors.first().copied()
    }

    /// `Srgb` if its first colour buffer is sRGB-encoded.
    pub fn color_space(&self) -> ColorSpace {
        self.format().map_or(ColorSpace::Linear, Format::color_space)
    }

    /// How many colour buffers it has.
    pub fn color_buffer_count(&self) -> usize {
        self.0.colors.len()
    }

    /// A colour buffer.
    pub fn color_buffer(&self, index: usize) -> Option<&Texture> {
        self.0.colors.get(index)?.buffer.as_ref()
    }

    /// Its first colour buffer.
    pub fn color_texture(&self) -> Option<&Texture> {
        self.color_buffer(0)
    }

    /// What a multisampled colour buffer resolves into.
    pub fn resolve_buffer(&self, index: usize) -> Option<&Texture> {
        self.0.colors.get(index)?.resolve.as_ref()
    }

    /// Its depth texture, supplied or made; `None` for internal depth.
    pub fn depth_buffer(&self) -> Option<&Texture> {
        self.0.depth.as_ref()?.buffer.as_ref()
    }

    /// What a multisampled depth buffer resolves into.
    pub fn depth_resolve_buffer(&self) -> Option<&Texture> {
        self.0.depth.as_ref()?.resolve.as_ref()
    }

    /// Whether it has depth.
    pub fn depth(&self) -> bool {
        self.0.depth.is_some()
    }

    /// Whether it has stencil.
    pub fn stencil(&self) -> bool {
        self.depth_format().is_some_and(Format::has_stencil)
    }

    /// The format of its depth.
    pub fn depth_format(&self) -> Option<Format> {
        self.0.kind.depth
    }

    /// The samples per pixel that it really has.
    pub fn samples(&self) -> u32 {
        self.0.kind.samples
    }

    /// The origin that it was built with.
    pub fn origin(&self) -> Origin {
        self.0.origin
    }

    /// The order in which it really stores rows.
    pub fn row_order(&self) -> RowOrder {
        self.0.kind.orientation.row_order
    }

    /// The face that it draws into, of cube textures.
    pub fn face(&self) -> CubeFace {
        self.0.face
    }

    /// The layer or slice that it draws into; of a multiview target, the first.
    pub fn layer(&self) -> u32 {
        self.0.layer.into()
    }

    /// How many layers or faces each draw goes to; 1 unless it is multiview.
    pub fn views(&self) -> u32 {
        self.0.kind.views.into()
    }

    /// The mip level that it was built with; without one it draws into level 0.
    pub fn mip_level(&self) -> Option<u32> {
        self.0.mip_level
    }

    /// Whether passes rebuild its textures' mipmaps, as they do unless a level was chosen.
    pub fn mipmaps(&self) -> bool {
        self.0.mip_level.is_none()
    }

    /// Whether hidden samples are resolved when a pass ends.
    pub fn auto_resolve(&self) -> bool {
        self.0.auto_resolve.load(Relaxed)
    }

    /// Off, passes keep hidden samples and leave the textures alone until [`resolve`](Self::resolve).
    pub fn set_auto_resolve(&self, on: bool) {
        self.0.auto_resolve.store(on, Relaxed);
    }

    /// Which sample depth resolves keep; `None` where the driver picks.
    pub fn depth_resolve_mode(&self) -> Option<DepthResolveMode> {
        self.0.shared.caps.has(Capability::DepthResolveModes).then(|| self.depth_mode())
    }

    /// Sets which sample the next depth resolve, copy or grab keeps.
    pub fn set_depth_resolve_mode(&self, mode: DepthResolveMode) {
        self.0.depth_mode.store(mode as u8, Relaxed);
    }

    /// Whether its hidden colour samples were asked to be transient and really take no memory.
    pub fn transient_color(&self) -> bool {
        self.0.colors.iter().any(|color| color.drawn().is_memoryless())
    }

    /// Whether its internal depth was asked to be transient and really takes no memory.
    pub fn transient_depth(&self) -> bool {
        self.0.depth.as_ref().is_some_and(|depth| depth.drawn().is_memoryless())
    }

    /// False for a back buffer whose window has no area. Passes on it are then skipped.
    pub fn is_visible(&self) -> bool {
        self.0.visible.load(Relaxed)
    }

    /// A number that changes when it is resized or destroyed.
    pub fn version(&self) -> u64 {
        self.textures().map(|texture| u64::from(texture.version())).sum::<u64>()
            + u64::from(self.is_destroyed())
    }

    /// Texels x bytes x samples over its attachments, hidden and resolve ones too; 0 once
    /// destroyed. Of a texture with several levels or layers, what it draws into counts, and the
    /// mipmaps that it rebuilds.
    pub fn byte_length(&self) -> u64 {
        let bytes = |texture: &Texture| {
            let (mut desc, level) = (texture.desc(), self.level_of(texture));
            let levels = if self.mipmaps() { desc.levels } else { 1 };
            desc = upright_core::ImageDesc {
                size: desc.level_size(level),
                depth: self.views(),
                levels,
                ..desc
            };
            desc.bytes(self.0.shared.caps.native.wide_depth_stencil)
        };
        let counted = |texture: &&Texture| !self.is_destroyed() && texture.byte_length() > 0;
        self.textures().filter(counted).map(bytes).sum()
    }

    /// Ends it for every handle, with the textures that it made. Supplied ones stay usable, and so
    /// do hidden samples that another target shares.
    ///
    /// Dropping the last handle does the same, but spares textures that others still hold.
    pub fn destroy(&self) {
        if self.0.end() {
            let made = self.attachments().filter(|attached| attached.made);
            made.flat_map(|attached| &attached.buffer).for_each(Texture::destroy);
        }
    }

    /// Whether it was destroyed, or was local to a frame that has ended.
    pub fn is_destroyed(&self) -> bool {
        self.0.destroyed.load(Relaxed)
    }

    pub(crate) fn attachments(&self) -> impl Iterator<Item = &Attached> {
        self.0.colors.iter().chain(&self.0.depth)
    }

    pub(crate) fn textures(&self) -> impl Iterator<Item = &Texture> {
        self.attachments().flat_map(Attached::textures)
    }

    #[inline]
    pub(crate) fn size(&self) -> [u32; 2] {
        let first =
            self.0.colors.first().or(self.0.depth.as_ref()).expect("a target has an attachment");
        self.size_of(first.buffer.as_ref().unwrap_or_else(|| first.drawn()))
    }

    #[inline]
    pub(crate) fn size_of(&self, texture: &Texture) -> [u32; 2] {
        texture.size().map(|side| (side >> self.level_of(texture)).max(1))
    }

    #[inline]
    pub(crate) fn depth_mode(&self) -> DepthResolveMode {
        match self.0.depth_mode.load(Relaxed) {
            0 => DepthResolveMode::Min,
            1 => DepthResolveMode::Max,
            _ => DepthResolveMode::Sample0,
        }
    }

    pub(crate) fn set_visible(&self, visible: bool) {
        self.0.visible.store(visible, Relaxed);
    }

    #[inline]
    pub(crate) fn level_of(&self, texture: &Texture) -> u32 {
        // What the target made has the level's size at its own level 0.
        self.0.mip_level.filter(|_| !texture.is_hidden() && !self.made_depth(texture)).unwrap_or(0)
    }

    fn made_depth(&self, texture: &Texture) -> bool {
        self.0
            .depth
            .as_ref()
            .is_some_and(|depth| depth.made && depth.buffer.as_ref() == Some(texture))
    }

    #[inline]
    pub(crate) fn layer_of(&self, texture: &Texture) -> u16 {
        let TargetInner { face, layer, is_multiview, .. } = *self.0;
        match texture.kind() {
            TextureKind::D2 => 0,
            // What the target made has only the layers that it draws into.
            _ if self.made_depth(texture) => 0,
            _ if texture.is_hidden() => {
                let owner = self.attachments().find(|it| it.hidden.as_ref() == Some(texture));
                owner.map_or(0, |attached| attached.hidden_layer)
            }
            kind => first_layer(kind, face, layer, is_multiview),
        }
    }

    #[inline]
    pub(crate) fn check_not_destroyed(&self) -> Result<()> {
        ensure!(
            !self.is_destroyed(),
            Destroyed,
            "target \"{}\" was destroyed, or was local to an earlier frame; make a new one",
            self.name()
        );
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn check_usable(&self, device: DeviceId) -> Result<()> {
        if self.0.shared.id != device {
            return Err(wrong_device("target", &self.name()));
        }
        self.check_not_destroyed()
    }

    pub(crate) fn downgrade(&self) -> WeakTarget {
        WeakTarget(Arc::downgrade(&self.0))
    }
}

/// The first layer of an image that a target with these options draws into.
#[inline]
pub(crate) fn first_layer(
    kind: TextureKind,
    face: CubeFace,
    layer: u16,
    is_multiview: bool,
) -> u16 {
    match kind {
        TextureKind::D2 => 0,
        TextureKind::Cube if !is_multiview => face as u16,
        TextureKind::CubeArray if !is_multiview => layer * 6 + face as u16,
        _ => layer,
    }
}

impl TargetInner {
    /// Marks it destroyed; false if it already was.
    pub fn end(&self) -> bool {
        let first = !self.destroyed.swap(true, Relaxed);
        if first {
            let hidden =
                self.colors.iter().chain(&self.depth).flat_map(|attached| &attached.hidden);
            hidden.for_each(Texture::remove_sharer);
        }
        if first && self.purpose == Purpose::Ordinary {
            self.shared.account(|totals| _ = totals.targets.fetch_sub(1, Relaxed));
        }
        first
    }
}

impl Drop for TargetInner {
    fn drop(&mut self) {
        self.end();
    }
}

/// Handles are equal if they are clones of one.
impl PartialEq for RenderTarget {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Eq for RenderTarget {}

debug_as!(RenderTarget, |target| target.name());

/// A target, without keeping it alive.
#[derive(Clone, Debug)]
pub(crate) struct WeakTarget(Weak<TargetInner>);

impl WeakTarget {
    /// `None` once it is dropped or destroyed.
    #[inline]
    pub fn upgrade(&self) -> Option<RenderTarget> {
        self.0.upgrade().map(RenderTarget).filter(|target| !target.is_destroyed())
    }

    pub fn is(&self, target: &RenderTarget) -> bool {
        std::ptr::eq(self.0.as_ptr(), Arc::as_ptr(&target.0))
    }
}
