//! The texture handle. It keeps its identity when its image is replaced by a resize.

use crate::debug::debug_as;
use crate::gpu::{DeviceId, DropGuard, Dropped, Shared, TextureId, check_device, lock};
use smol_str::SmolStr;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};
use upright_core::plan::Role;
use upright_core::{
    Capability, Caps, ColorSpace, Error, Format, ImageDesc, Result, TextureKind, ensure, error,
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
pub struct Texture {
    pub(crate) inner: Arc<TextureInner>,
    /// Whether this handle sees the bytes in the other colour space.
    pub(crate) reinterpreted: bool,
}

pub(crate) struct TextureInner {
    id: TextureId,
    name: Option<SmolStr>,
    /// As first made; `size` is the current one.
    desc: ImageDesc,
    size: [AtomicU32; 2],
    full_chain: bool,
    pub role: Role,
    pub backing: Backing,
    memoryless: bool,
    version: AtomicU32,
    destroyed: AtomicBool,
    /// For a hidden attachment, how many live targets draw into it.
    sharers: AtomicU32,
    /// The bytes that it has added to the totals.
    counted: AtomicU64,
    guard: DropGuard,
}

/// Where a texture's memory comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Backing {
    /// Its own, counted in the totals.
    Counted,
    /// Its own or a host's, not counted.
    Uncounted,
    /// The pool's, for one frame.
    Local,
}

/// All that a new handle takes.
pub(crate) struct NewTexture {
    pub desc: ImageDesc,
    /// Whether a resize gives it all the levels of its new size.
    pub full_chain: bool,
    pub name: Option<SmolStr>,

    pub role: Role,
    pub backing: Backing,
}

impl Texture {
    /// Its name, or "Untitled".
    pub fn name(&self) -> &str {
        self.inner.name.as_deref().unwrap_or("Untitled")
    }

    /// The width of level 0.
    pub fn width(&self) -> u32 {
        self.inner.size[0].load(Relaxed)
    }

    /// The height of level 0.
    pub fn height(&self) -> u32 {
        self.inner.size[1].load(Relaxed)
    }

    /// Array layers, 6 for each cube, the depth of a volume, else 1.
    pub fn depth(&self) -> u32 {
        self.inner.desc.depth
    }

    /// Its shape.
    pub fn kind(&self) -> TextureKind {
        self.inner.desc.kind
    }

    /// Its format.
    pub fn format(&self) -> Format {
        let format = self.inner.desc.format;
        if self.reinterpreted { format.counterpart().unwrap_or(format) } else { format }
    }

    /// How many mip levels it has.
    pub fn level_count(&self) -> u32 {
        self.desc().levels
    }

    /// Its samples per texel.
    pub fn samples(&self) -> u32 {
        self.inner.desc.samples
    }

    /// A number that changes when it is resized or destroyed.
    pub fn version(&self) -> u32 {
        self.inner.version.load(Relaxed)
    }

    /// Whether the target that made it was destroyed, or was local to a frame that has ended.
    pub fn is_destroyed(&self) -> bool {
        self.inner.destroyed.load(Relaxed)
    }

    /// Texels x bytes x samples over all levels; 0 once destroyed.
    pub fn byte_length(&self) -> u64 {
        if self.is_destroyed() || self.inner.memoryless {
            return 0;
        }
        self.desc().bytes(self.inner.guard.shared.caps.native.wide_depth_stencil)
    }

    /// Another handle on the same bytes, which samples and draws them as sRGB or as linear.
    ///
    /// # Errors
    /// `Invalid` if that is not its own colour space, and it was not built with
    /// [`color_space_views`](crate::TextureBuilder::color_space_views).
    pub fn in_color_space(&self, color_space: ColorSpace) -> Result<Self> {
        let reinterpreted = color_space != self.inner.desc.format.color_space();
        ensure!(
            !reinterpreted || self.inner.desc.reinterpretable,
            Invalid,
            "texture \"{}\" cannot be seen as {color_space:?}; build it with color_space_views()",
            self.name()
        );
        Ok(Self { reinterpreted, ..self.clone() })
    }

    pub(crate) fn of(inner: Arc<TextureInner>) -> Self {
        Self { inner, reinterpreted: false }
    }

    #[inline]
    pub(crate) fn id(&self) -> TextureId {
        self.inner.id
    }

    pub(crate) fn given_name(&self) -> Option<&SmolStr> {
        self.inner.name.as_ref()
    }

    #[inline]
    pub(crate) fn size(&self) -> [u32; 2] {
        [self.width(), self.height()]
    }

    #[inline]
    pub(crate) fn is_hidden(&self) -> bool {
        matches!(self.inner.role, Role::Hidden | Role::Transient)
    }

    pub(crate) fn is_memoryless(&self) -> bool {
        self.inner.memoryless
    }

    pub(crate) fn desc(&self) -> ImageDesc {
        self.desc_at(self.size())
    }

    /// What it would be at another size.
    pub(crate) fn desc_at(&self, size: [u32; 2]) -> ImageDesc {
        let desc = ImageDesc { size, ..self.inner.desc };
        let most = if self.inner.full_chain { u32::MAX } else { desc.levels };
        ImageDesc { levels: desc.full_chain().min(most), ..desc }
    }

    /// Whether it can be used on this device.
    #[inline]
    pub(crate) fn check_usable(&self, device: DeviceId) -> Result<()> {
        check_device(self.inner.guard.shared.id, device, "texture", self.name())?;
        if self.is_destroyed() { Err(destroyed(self.name())) } else { Ok(()) }
    }

    pub(crate) fn note_resized(&self, size: [u32; 2]) {
        for (side, length) in self.inner.size.iter().zip(size) {
            side.store(length, Relaxed);
        }
        self.inner.version.fetch_add(1, Relaxed);
        self.recount();
    }

    /// Marks it destroyed; false if it already was.
    pub(crate) fn mark_destroyed(&self) -> bool {
        let first = !self.inner.destroyed.swap(true, Relaxed);
        if first {
            self.inner.version.fetch_add(1, Relaxed);
            self.recount();
        }
        first
    }

    pub(crate) fn destroy(&self) {
        if self.mark_destroyed() {
            self.inner.guard.shared.destroyed.send(self.id());
        }
    }

    /// Counts one more target that draws into these hidden samples, unless the last has just ended.
    pub(crate) fn add_sharer(&self) -> bool {
        self.inner
            .sharers
            .fetch_update(Relaxed, Relaxed, |count| (count > 0).then(|| count + 1))
            .is_ok()
    }

    /// A hidden attachment ends with its last target, or if it is frame-local, with its frame.
    pub(crate) fn remove_sharer(&self) {
        if self.inner.sharers.fetch_sub(1, Relaxed) == 1 && self.inner.backing != Backing::Local {
            self.destroy();
        }
    }

    /// Brings the totals up to date.
    pub(crate) fn recount(&self) {
        if self.inner.backing == Backing::Counted {
            self.inner.count(self.byte_length());
        }
    }
}

impl TextureInner {
    /// Gives it an id. It is in no total until it is counted, and in no table until it is added.
    pub fn new(shared: &Arc<Shared>, new: NewTexture) -> Self {
        let NewTexture { desc, full_chain, name, role, backing } = new;
        let id = lock(&shared.ids).textures.allocate();
        // A shader can only resolve samples that have been stored.
        let resolved_by_shader = || {
            shared.caps.native.resolves_encoded_srgb
                && desc.format.color_space() == ColorSpace::Srgb
        };
        Self {
            id,
            name,
            desc,
            size: desc.size.map(AtomicU32::new),
            full_chain,
            role,
            backing,
            memoryless: role == Role::Transient
                && shared.caps.has(Capability::Memoryless)
                && !resolved_by_shader(),
            version: AtomicU32::new(0),
            destroyed: AtomicBool::new(false),
            sharers: AtomicU32::new(1),
            counted: AtomicU64::new(0),
            guard: DropGuard::new(shared, Dropped::Texture(id)),
        }
    }

    fn count(&self, bytes: u64) {
        let change = bytes.wrapping_sub(self.counted.swap(bytes, Relaxed));
        if change != 0 {
            self.guard.shared.account(|totals| _ = totals.bytes.fetch_add(change, Relaxed));
        }
    }
}

impl Drop for TextureInner {
    fn drop(&mut self) {
        self.count(0);
    }
}

pub(crate) fn check_size(caps: &Caps, kind: TextureKind, [width, height]: [u32; 2]) -> Result<()> {
    let most = match kind {
        TextureKind::D2 | TextureKind::Array => caps.limits.texture_size,
        TextureKind::Cube | TextureKind::CubeArray => caps.limits.cube_size,
        TextureKind::D3 => caps.limits.volume_size,
    };
    ensure!(
        (1..=most).contains(&width) && (1..=most).contains(&height),
        Size,
        "the size {width}x{height} is not allowed; each side is 1 to {most} on this device"
    );
    ensure!(
        !matches!(kind, TextureKind::Cube | TextureKind::CubeArray) || width == height,
        Size,
        "a cube of {width}x{height} is not square"
    );
    Ok(())
}

/// The count that all these formats support: the one asked for, the next above, or the highest.
pub(crate) fn supported_samples(caps: &Caps, asked: u32, formats: &[Format]) -> Result<u32> {
    ensure!(
        asked.is_power_of_two(),
        Samples,
        "{asked} samples is no power of two; use 1, 2, 4 or 8"
    );
    if asked == 1 {
        return Ok(1);
    }
    let mut counts = !1;
    for format in formats {
        counts &= caps.format(*format).sample_counts;
        ensure!(
            counts != 0,
            Samples,
            "{format:?} cannot be multisampled here; ask caps().format(..), or use 1 sample"
        );
    }
    let above = counts & !(asked - 1);
    Ok(if above == 0 { 1 << counts.ilog2() } else { 1 << above.trailing_zeros() })
}

#[cold]
pub(crate) fn destroyed(name: &str) -> Error {
    error!(
        Destroyed,
        "texture \"{name}\" was destroyed with its target, or was local to an earlier frame; make a \
         new one"
    )
}

/// Handles are equal if they are clones of one.
impl PartialEq for Texture {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.inner, &other.inner) && self.reinterpreted == other.reinterpreted
    }
}

impl Eq for Texture {}

debug_as!(Texture, |texture| texture.name());
