//! The texture handle. It keeps its identity when its image is replaced by a resize.

use super::debug_as;
use crate::device::handle::{Guard, Released, check_device};
use crate::device::{Allocated, State};
use crate::{TextureBuilder, TexturePart};
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use upright_core::plan::{ImageKey, Role};
use upright_core::{
    Capability, ColorSpace, CubeFace, Format, ImageDesc, ImageUsage, Rect, Result, TextureKind,
    error,
};

/// Texels that shaders sample and targets draw into. Until written it reads as zero.
///
/// ```
/// # let device = upright::Device::headless()?;
/// let texels: [[u8; 4]; 2] = [[255, 0, 0, 255], [0, 0, 255, 255]];
/// let texture = upright::Texture::sized(2, 1).data(&texels).mipmaps().build(&device)?;
/// assert_eq!(texture.level_count(), 2);
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone)]
pub struct Texture(pub(crate) Arc<TextureInner>);

pub(crate) struct TextureInner {
    slot: u32,
    name: Option<SmolStr>,
    /// As first made; `size` is the current one.
    desc: ImageDesc,
    size: [AtomicU32; 2],
    full_chain: bool,
    pub role: Role,
    pub backed: Backed,
    memoryless: bool,
    version: AtomicU32,
    destroyed: AtomicBool,
    /// What it has added to the totals.
    counted: AtomicU64,
    guard: Guard,
}

/// Where a texture's memory comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backed {
    /// Its own, counted in the totals.
    Counted,
    /// Its own or a host's, not counted.
    Uncounted,
    /// The pool's, for one frame.
    Local,
}

/// All that registering a texture takes.
pub(crate) struct NewTexture {
    pub desc: ImageDesc,
    /// Whether a resize gives it all the levels of its new size.
    pub full_chain: bool,
    pub name: Option<SmolStr>,
    /// What messages call it.
    pub label: SmolStr,
    pub role: Role,
    pub backed: Backed,
    pub memory: Option<Allocated>,
}

/// The device's side of a texture.
pub(crate) struct TextureSlot {
    /// `None` once destroyed.
    pub image: Option<ImageKey>,
    pub name: SmolStr,
    /// Whether the GPU may write it, so that the planner must hear of each use.
    pub tracked: bool,
    /// Whether bindings count on its being untracked.
    pub relied_on: bool,
}

impl Texture {
    /// Starts an `Rgba8` 2D texture of this size.
    pub fn sized(width: u32, height: u32) -> TextureBuilder<'static> {
        TextureBuilder::new([width, height])
    }

    /// Its name, or "Untitled".
    pub fn name(&self) -> &str {
        self.0.name.as_deref().unwrap_or("Untitled")
    }

    /// The width of level 0.
    pub fn width(&self) -> u32 {
        self.0.size[0].load(Relaxed)
    }

    /// The height of level 0.
    pub fn height(&self) -> u32 {
        self.0.size[1].load(Relaxed)
    }

    /// Array layers, 6 for a cube, the depth of a volume, else 1.
    pub fn depth(&self) -> u32 {
        self.0.desc.depth
    }

    /// Its shape.
    pub fn kind(&self) -> TextureKind {
        self.0.desc.kind
    }

    /// Its format.
    pub fn format(&self) -> Format {
        self.0.desc.format
    }

    /// How many mip levels it has.
    pub fn level_count(&self) -> u32 {
        self.desc().levels
    }

    /// Its samples per texel.
    pub fn samples(&self) -> u32 {
        self.0.desc.samples
    }

    /// A number that changes when it is resized or destroyed.
    pub fn version(&self) -> u32 {
        self.0.version.load(Relaxed)
    }

    /// Whether the target that made it was destroyed, or was local to a frame that has ended.
    pub fn is_destroyed(&self) -> bool {
        self.0.destroyed.load(Relaxed)
    }

    /// Texels x bytes x samples over all levels; 0 once destroyed.
    pub fn byte_length(&self) -> u64 {
        if self.is_destroyed() || self.0.memoryless {
            return 0;
        }
        self.desc().bytes(self.0.guard.shared().wide_depth_stencil)
    }

    /// One mip level.
    pub fn level(&self, level: u32) -> TexturePart<'_> {
        TexturePart::from(self).level(level)
    }

    /// A range of mip levels, to bind.
    pub fn levels(&self, levels: Range<u32>) -> TexturePart<'_> {
        TexturePart::from(self).levels(levels)
    }

    /// One layer of an array, or one slice of a volume.
    pub fn layer(&self, layer: u32) -> TexturePart<'_> {
        TexturePart::from(self).layer(layer)
    }

    /// One face of a cube.
    pub fn face(&self, face: CubeFace) -> TexturePart<'_> {
        TexturePart::from(self).face(face)
    }

    /// A rectangle of stored rows, to write or read.
    pub fn rect(&self, rect: Rect) -> TexturePart<'_> {
        TexturePart::from(self).rect(rect)
    }

    pub(crate) fn register(state: &mut State, new: NewTexture) -> Self {
        let NewTexture { desc, full_chain, name, label, role, backed, memory } = new;
        let image = state.add_image(desc, label.clone(), role, backed == Backed::Local, memory);
        let tracked = role != Role::Texture || desc.usage == ImageUsage::Storage;
        let slot = state.textures.insert(TextureSlot {
            image: Some(image),
            name: label,
            tracked,
            relied_on: false,
        });
        // A shader can only resolve samples that have been stored.
        let resolved_by_shader = state.caps.native.resolves_encoded_srgb
            && desc.format.color_space() == ColorSpace::Srgb;
        let inner = TextureInner {
            slot,
            name,
            desc,
            size: desc.size.map(AtomicU32::new),
            full_chain,
            role,
            backed,
            memoryless: role == Role::Transient
                && state.caps.has(Capability::Memoryless)
                && !resolved_by_shader,
            version: AtomicU32::new(0),
            destroyed: AtomicBool::new(false),
            counted: AtomicU64::new(0),
            guard: Guard::new(&state.shared, Released::Texture(slot)),
        };
        if backed == Backed::Local {
            return state.locals.texture(inner);
        }
        let texture = Self(Arc::new(inner));
        texture.recount();
        texture
    }

    #[inline]
    pub(crate) fn slot(&self) -> u32 {
        self.0.slot
    }

    pub(crate) fn given_name(&self) -> Option<&SmolStr> {
        self.0.name.as_ref()
    }

    #[inline]
    pub(crate) fn size(&self) -> [u32; 2] {
        [self.width(), self.height()]
    }

    #[inline]
    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.0.role, Role::Hidden | Role::Transient)
    }

    pub(crate) fn is_memoryless(&self) -> bool {
        self.0.memoryless
    }

    pub(crate) fn desc(&self) -> ImageDesc {
        self.desc_at(self.size())
    }

    /// What it would be at another size.
    pub(crate) fn desc_at(&self, size: [u32; 2]) -> ImageDesc {
        let desc = ImageDesc { size, ..self.0.desc };
        let most = if self.0.full_chain { u32::MAX } else { desc.levels };
        ImageDesc { levels: desc.full_chain().min(most), ..desc }
    }

    /// Its image, if it can be used on this device.
    #[inline]
    pub(crate) fn image(&self, state: &State) -> Result<ImageKey> {
        check_device(self.0.guard.shared().id, state.shared.id, "texture", self.name())?;
        state.textures[self.slot()].live_image(self.is_destroyed())
    }

    /// From now on the planner hears of each use.
    pub(crate) fn track(&self, state: &mut State) {
        let slot = &mut state.textures[self.slot()];
        slot.tracked = true;
        if std::mem::take(&mut slot.relied_on) {
            state.groups.epoch += 1;
        }
    }

    /// Swaps in an empty image of another size. Recorded work keeps the old one.
    pub(crate) fn replace_image(
        &self,
        state: &mut State,
        desc: ImageDesc,
        memory: Option<Allocated>,
    ) {
        let name = state.textures[self.slot()].name.clone();
        state.end_texture(self.slot());
        let image = state.add_image(desc, name, self.0.role, false, memory);
        state.textures[self.slot()].image = Some(image);
        for (side, length) in self.0.size.iter().zip(desc.size) {
            side.store(length, Relaxed);
        }
        self.0.version.fetch_add(1, Relaxed);
        self.recount();
    }

    /// Marks it destroyed; false if it already was.
    pub(crate) fn mark_destroyed(&self) -> bool {
        let first = !self.0.destroyed.swap(true, Relaxed);
        if first {
            self.0.version.fetch_add(1, Relaxed);
            self.recount();
        }
        first
    }

    pub(crate) fn destroy(&self) {
        if self.mark_destroyed() {
            self.0.guard.shared().end_texture(self.slot());
        }
    }

    fn recount(&self) {
        if self.0.backed == Backed::Counted {
            self.0.count(self.byte_length());
        }
    }
}

impl TextureInner {
    fn count(&self, bytes: u64) {
        let change = bytes.wrapping_sub(self.counted.swap(bytes, Relaxed));
        if change != 0 {
            self.guard.shared().account(|totals| _ = totals.bytes.fetch_add(change, Relaxed));
        }
    }
}

impl Drop for TextureInner {
    fn drop(&mut self) {
        self.count(0);
    }
}

impl TextureSlot {
    #[inline]
    pub fn live_image(&self, destroyed: bool) -> Result<ImageKey> {
        self.image.filter(|_| !destroyed).ok_or_else(|| {
            error!(
                Destroyed,
                "texture \"{}\" was destroyed with its target, or was local to an earlier frame; \
                 make a new one",
                self.name
            )
        })
    }
}

/// Handles are equal if they are clones of one.
impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Texture {}

debug_as!(Texture, |texture| texture.name());
