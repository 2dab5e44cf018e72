//! The driver's bind groups, which have one of two lifetimes.
//!
//! A group is *kept* by its owner, a `Bindings` or a draw list, until that is dropped or one of its
//! textures changes. Any other is made *for a frame*, at submit, when frame-local images have their
//! memory; the bind group cache hands the same one to later frames for as long as they ask for it.

use super::images::Images;
use super::layouts::{Group, Layouts};
use super::loose::LooseGroups;
use crate::gpu::{BindingsId, Gpu};
use crate::handle::resource::BoundSet;
use crate::limits;
use upright_core::backend::{Entry, GroupId, ImageId, LayoutId, View};
use upright_core::plan::{Access, ImageKey};
use upright_core::{Pool, Result, Slab, Trim, used};

/// An [`Entry`] whose image may not have its memory yet.
#[derive(Clone, Copy)]
pub(crate) enum PlannedEntry {
    Ready(Entry),
    /// The view's own `image` means nothing.
    Image(ImageKey, View),
}

impl PlannedEntry {
    #[inline]
    pub fn resolve(self, memory: impl FnOnce(ImageKey) -> Result<ImageId>) -> Result<Entry> {
        match self {
            Self::Ready(entry) => Ok(entry),
            Self::Image(key, view) => Ok(Entry::Image(View { image: memory(key)?, ..view })),
        }
    }
}

pub(crate) struct BindingsSlot {
    pub set: BoundSet,
    /// One for each layout that it has been bound with.
    pub kept: Vec<KeptGroup>,
}

pub(crate) struct KeptGroup {
    pub group: Group,
    /// What it reaches of tracked textures. The planner must hear of these in each pass.
    pub accesses: Vec<Access>,
    /// Whether it shows a texture in a way that rules across groups restrict.
    pub is_restricted: bool,
    /// The last pass that was given the accesses.
    pub reported_in: u64,
}

/// A layout as one word, or one of two values that match nothing.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct FastKey(u32);

impl FastKey {
    /// What a draw looks for when it may not take the fast path.
    pub const NEVER: Self = Self(u32::MAX);
    const VACANT: Self = Self(u32::MAX - 1);

    #[inline]
    pub fn of(layout: Option<LayoutId>) -> Self {
        layout.map_or(Self::NEVER, |layout| Self(layout.0))
    }

    #[inline]
    pub fn layout(self) -> Option<LayoutId> {
        (self != Self::NEVER).then_some(LayoutId(self.0))
    }
}

pub(crate) struct BindGroups {
    pub layouts: Layouts,
    pub bindings: Slab<BindingsSlot, BindingsId>,
    /// For each `Bindings`, its last kept group that a draw may bind with no other work.
    fast: Vec<(FastKey, GroupId)>,
    /// A key is the layout, then two words for each entry.
    cache: Pool<Box<[u64]>, Group>,
    pub loose: LooseGroups,
    /// Counts towards forgetting `loose`, whose hits do not keep a group in the cache.
    frames: u32,
    key: Vec<u64>,
    entries: Vec<Entry>,
    passes: u64,
}

impl Default for BindGroups {
    fn default() -> Self {
        Self {
            layouts: Layouts::default(),
            bindings: Slab::default(),
            fast: Vec::new(),
            cache: Pool::new(limits::CACHE_FRAMES, limits::CACHE_BYTES),
            loose: LooseGroups::default(),
            frames: 0,
            key: Vec::new(),
            entries: Vec::new(),
            passes: 0,
        }
    }
}

impl BindGroups {
    /// A number that no earlier pass or dispatch has had.
    #[inline]
    pub fn next_pass(&mut self) -> u64 {
        self.passes += 1;
        self.passes
    }

    pub fn add(&mut self, set: BoundSet) -> BindingsId {
        let id = self.bindings.insert(BindingsSlot { set, kept: Vec::new() });
        self.fast.resize(self.fast.len().max(id.index() + 1), (FastKey::VACANT, GroupId(0)));
        id
    }

    #[inline(always)]
    pub fn fast(&self, id: BindingsId, key: FastKey) -> Option<GroupId> {
        self.fast.get(id.index()).filter(|fast| fast.0 == key).map(|fast| fast.1)
    }

    #[inline]
    pub fn set_fast(&mut self, id: BindingsId, group: Group) {
        self.fast[id.index()] = (FastKey::of(Some(group.layout)), group.id);
    }

    /// Makes a group to keep. None of its images is frame-local.
    pub fn create(
        &mut self,
        gpu: &mut Gpu,
        images: &mut Images,
        layout: LayoutId,
        entries: &[PlannedEntry],
    ) -> Result<Group> {
        let resolve =
            |entry: &PlannedEntry| entry.resolve(|key| Ok(images.memory(gpu, key, true)?.id));
        let entries = entries.iter().map(resolve).collect::<Result<Vec<_>>>()?;
        self.layouts.create_group(gpu, layout, &entries)
    }

    /// Gives bindings a group to keep. They let go of those whose pipelines are all gone,
    /// so that reloading a shader piles nothing up.
    pub fn keep(&mut self, gpu: &mut Gpu, id: BindingsId, new: KeptGroup) {
        let kept = &mut self.bindings[id].kept;
        while let Some(index) =
            kept.iter().position(|old| !self.layouts.has_programs(old.group.layout))
        {
            self.layouts.retire_group(gpu, kept.swap_remove(index).group);
            self.fast[id.index()].0 = FastKey::VACANT;
        }
        kept.reserve_exact(1);
        kept.push(new);
    }

    /// Lets go of the groups that bindings keep.
    pub fn invalidate(&mut self, gpu: &mut Gpu, id: BindingsId) {
        used::BINDINGS.require();
        self.fast[id.index()].0 = FastKey::VACANT;
        for kept in self.bindings[id].kept.drain(..) {
            self.layouts.retire_group(gpu, kept.group);
        }
    }

    pub fn remove(&mut self, gpu: &mut Gpu, id: BindingsId) -> BoundSet {
        self.invalidate(gpu, id);
        self.bindings.remove(id).set
    }

    /// A group for this frame, none of whose images is frame-local.
    pub fn cached_now(
        &mut self,
        gpu: &mut Gpu,
        images: &mut Images,
        layout: LayoutId,
        planned: &[PlannedEntry],
    ) -> Result<GroupId> {
        let mut entries = std::mem::take(&mut self.entries);
        entries.clear();
        for entry in planned {
            entries.push(entry.resolve(|key| Ok(images.memory(gpu, key, true)?.id))?);
        }
        let group = self.cached(gpu, layout, &entries);
        self.entries = entries;
        group
    }

    /// A group for this frame.
    pub fn cached(
        &mut self,
        gpu: &mut Gpu,
        layout: LayoutId,
        entries: &[Entry],
    ) -> Result<GroupId> {
        self.key.clear();
        self.key.push(layout.0.into());
        for entry in entries {
            // The layout settles each entry's kind, and a view's.
            let (high, low) = match *entry {
                Entry::Image(View { layer, first_level, levels, reinterpreted, .. }) => (
                    layer.into(),
                    u32::from_le_bytes([first_level, levels, reinterpreted.into(), 0]),
                ),
                Entry::Buffer(_, offset, size) => (offset, size),
                Entry::Sampler(_) => (0, 0),
            };
            self.key.extend([gpu.identity(entry), u64::from(high) << 32 | u64::from(low)]);
        }
        if let Some(group) = self.cache.touch(&self.key[..]) {
            return Ok(group.id);
        }
        let group = self.layouts.create_group(gpu, layout, entries)?;
        // Drivers do not tell what a group takes; this is about what they and the cache hold.
        self.cache.put(self.key[..].into(), group, 256 + 64 * entries.len() as u64);
        Ok(group.id)
    }

    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.frames = (self.frames + 1) % (limits::CACHE_FRAMES / 2);
        if trim == Trim::All {
            self.loose = LooseGroups::default();
        } else if self.frames == 0 || self.cache.is_over_budget() {
            self.loose.forget();
        }
        self.cache.trim(trim, |group| {
            self.loose.forget();
            self.layouts.retire_group(gpu, group);
        });
    }
}
