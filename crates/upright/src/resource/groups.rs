//! The device's side of bindings: layouts, and the driver's groups for them.
//!
//! Bindings of things that the GPU never writes own their groups and are bound by one table
//! lookup. Other bindings own theirs for as long as their images last. Frame-local images and
//! resources set one by one are resolved at submit, when every image has its memory, through a
//! cache that ages.

use super::BoundSet;
use rustc_hash::FxHashMap;
use upright_core::backend::{Driver, Entry, GroupId, ImageId, LayoutId, Object, View};
use upright_core::plan::{Access, ImageKey};
use upright_core::shader::{Binding, BindingKind, Slot};
use upright_core::{Result, Slab};

pub(crate) const NO_LAYOUT: u32 = u32::MAX;

#[derive(Clone, PartialEq)]
pub(crate) struct LayoutKey {
    pub bindings: Vec<(u32, BindingKind)>,
    /// Each texture's binding with that of a sampler in the same group.
    pub pairs: Vec<(u32, u32)>,
    compute: bool,
}

pub(crate) struct Layout {
    pub key: LayoutKey,
    pub id: LayoutId,
}

/// An [`Entry`] whose image may not have its memory yet.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Ready(Entry),
    /// The view's own `image` means nothing.
    Image(ImageKey, View),
}

impl Wanted {
    pub fn entry(self, memory: impl FnOnce(ImageKey) -> Result<ImageId>) -> Result<Entry> {
        match self {
            Self::Ready(entry) => Ok(entry),
            Self::Image(key, view) => Ok(Entry::Image(View { image: memory(key)?, ..view })),
        }
    }
}

pub(crate) struct BindingsSlot {
    pub set: BoundSet,
    /// Its own groups, by layout, with the epoch in which each was last found good.
    pub owned: Vec<(u32, u32, GroupId)>,
    pub watched: Vec<Watched>,
    /// The pass, layout and late group of its last use through the planner.
    pub last_use: (u64, u32, u32),
}

/// Bindings' own group for a layout, where the planner must hear of each pass that uses it.
pub(crate) struct Watched {
    pub layout: u32,
    pub group: GroupId,
    /// Each with its image's birth, which a resize or destruction ends.
    pub accesses: Vec<(Access, u64)>,
    /// Whether it shows only some levels of a texture.
    pub ranged: bool,
    /// The last pass that was given the accesses.
    pub noted_in: u64,
}

/// What binding a slot comes to, if the key is the one that the pipeline expects.
#[derive(Clone, Copy)]
pub(crate) struct Shortcut {
    pub key: u64,
    pub group: GroupId,
}

#[derive(Default)]
pub(crate) struct Groups {
    pub layouts: Vec<Layout>,
    pub slots: Slab<BindingsSlot>,
    /// By slot.
    pub shortcuts: Vec<Shortcut>,
    /// Rises when a texture that bindings took for untracked becomes an attachment.
    pub epoch: u32,
    /// Rises with each pass, dispatch and destruction.
    pub pass: u64,
    /// Groups with the time of their last use. A key is the layout, then each entry with its
    /// object's generation, as drivers' ids are reused.
    cache: FxHashMap<Box<[u64]>, (GroupId, u64)>,
    /// No cached group was last used before this.
    oldest: u64,
    key: Vec<u64>,
    /// How often each image, buffer and sampler id has been freed.
    generations: [Vec<u32>; 3],
}

impl Groups {
    /// No shortcut has this key.
    pub const NO_SHORTCUT: u64 = u64::MAX - 1;

    #[inline]
    pub fn shortcut_key(&self, layout: u32) -> u64 {
        u64::from(self.epoch) << 32 | u64::from(layout)
    }

    pub fn forget_pass(&mut self) {
        self.pass += 1;
    }

    /// Programs have few layouts, so a search will do.
    pub fn intern_layout(
        &mut self,
        driver: &mut dyn Driver,
        group: u32,
        bindings: &[Binding],
        pairs: &[(Slot, Slot)],
        compute: bool,
    ) -> Result<u32> {
        let bindings = bindings.iter().filter(|binding| binding.slot.group == group);
        let pairs = pairs
            .iter()
            .filter(|(texture, sampler)| texture.group == group && sampler.group == group);
        let key = LayoutKey {
            bindings: bindings.map(|binding| (binding.slot.binding, binding.kind)).collect(),
            pairs: pairs.map(|(texture, sampler)| (texture.binding, sampler.binding)).collect(),
            compute,
        };
        if key.bindings.is_empty() {
            return Ok(NO_LAYOUT);
        }
        if let Some(index) = self.layouts.iter().position(|layout| layout.key == key) {
            return Ok(index as u32);
        }
        let bindings: Vec<_> = key.bindings.iter().map(|&(slot, kind)| (slot, kind, 1)).collect();
        self.layouts.push(Layout { id: driver.create_layout(&bindings, compute)?, key });
        Ok(self.layouts.len() as u32 - 1)
    }

    pub fn insert(&mut self, set: BoundSet) -> u32 {
        let (owned, watched, last_use) = (Vec::new(), Vec::new(), (0, NO_LAYOUT, 0));
        let slot = self.slots.insert(BindingsSlot { set, owned, watched, last_use });
        let none = Shortcut { key: u64::MAX, group: GroupId(0) };
        self.shortcuts.resize(self.shortcuts.len().max(slot as usize + 1), none);
        self.shortcuts[slot as usize] = none;
        slot
    }

    pub fn remove(&mut self, slot: u32, dying: &mut Vec<Object>) {
        let BindingsSlot { owned, watched, .. } = self.slots.remove(slot);
        dying.extend(owned.iter().map(|(.., group)| Object::Group(*group)));
        dying.extend(watched.iter().map(|watched| Object::Group(watched.group)));
    }

    /// A group that lives for as long as it keeps being asked for.
    pub fn cached(
        &mut self,
        driver: &mut dyn Driver,
        layout: u32,
        entries: &[Entry],
        clock: u64,
    ) -> Result<GroupId> {
        let pack = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
        self.key.clear();
        self.key.push(layout.into());
        for entry in entries {
            // The layout settles each entry's kind, and a view's.
            let (kind, id, detail) = match *entry {
                Entry::Image(View { image, layer, first_level, levels, .. }) => (
                    0,
                    image.0,
                    pack(layer.into(), u16::from_be_bytes([first_level, levels]).into()),
                ),
                Entry::Buffer(id, offset, size) => (1, id.0, pack(offset, size)),
                Entry::Sampler(id) => (2, id.0, 0),
            };
            let generation = self.generations[kind].get(id as usize).copied().unwrap_or(0);
            self.key.extend([pack(generation, id), detail]);
        }
        if let Some((group, used)) = self.cache.get_mut(&self.key[..]) {
            *used = clock;
            return Ok(*group);
        }
        let group = driver.create_group(self.layouts[layout as usize].id, entries)?;
        self.cache.insert(self.key[..].into(), (group, clock));
        self.oldest = self.oldest.min(clock);
        Ok(group)
    }

    pub fn note_destroyed(&mut self, object: Object) {
        let (generations, id) = match object {
            Object::Image(id) => (&mut self.generations[0], id.0 as usize),
            Object::Buffer(id) => (&mut self.generations[1], id.0 as usize),
            Object::Sampler(id) => (&mut self.generations[2], id.0 as usize),
            _ => return,
        };
        generations.resize(generations.len().max(id + 1), 0);
        generations[id] = generations[id].wrapping_add(1);
    }

    pub fn evict(&mut self, before: u64, dying: &mut Vec<Object>) {
        if before <= self.oldest {
            return;
        }
        self.oldest = u64::MAX;
        self.cache.retain(|_, (group, used)| {
            if *used < before {
                dying.push(Object::Group(*group));
            } else {
                self.oldest = self.oldest.min(*used);
            }
            *used >= before
        });
    }
}
