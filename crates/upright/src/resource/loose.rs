//! The cached bind groups of resources that were set one by one, and have been matched already.
//!
//! Setting the same resources again then costs one hash. None of the textures is tracked. All is
//! forgotten as soon as an id could mean something else or a group could have gone.

use crate::handle::resource::BoundSet;
use upright_core::Map;
use upright_core::backend::{GroupId, LayoutId};

/// Its keys are so many of [`LooseGroups::keys`], from `first` on.
struct Known {
    layout: LayoutId,
    first: u32,
    length: u32,
    group: GroupId,
    /// The one pass that it holds in, if the planner must hear of its textures in each.
    only_in: Option<u64>,
}

#[derive(Default)]
pub(crate) struct LooseGroups {
    groups: Map<u64, Known>,
    keys: Vec<[u64; 2]>,
}

/// Sets that collide take each other's place, and only miss.
#[inline(always)]
fn hash(layout: LayoutId, set: &BoundSet) -> u64 {
    const ODD: u64 = 0x9E37_79B9_7F4A_7C15;
    set.iter().fold(layout.0.into(), |sum: u64, (binding, bound)| {
        let [first, second] = bound.key(*binding);
        let mixed = (first.wrapping_mul(ODD) ^ second).rotate_left(29).wrapping_mul(ODD);
        sum.wrapping_add(mixed)
    })
}

impl LooseGroups {
    #[inline]
    pub fn find(&self, pass: u64, layout: LayoutId, set: &BoundSet) -> Option<GroupId> {
        if self.groups.is_empty() {
            return None;
        }
        let known = self.groups.get(&hash(layout, set))?;
        let keys = self.keys.get(known.first as usize..)?;
        let is_same = known.only_in.is_none_or(|it| it == pass)
            && (known.layout, known.length as usize) == (layout, set.len())
            && set.iter().zip(keys).all(|((binding, bound), key)| bound.key(*binding) == *key);
        is_same.then_some(known.group)
    }

    pub fn add(&mut self, only_in: Option<u64>, layout: LayoutId, set: &BoundSet, group: GroupId) {
        let (first, length) = (self.keys.len() as u32, set.len() as u32);
        self.keys.extend(set.iter().map(|(binding, bound)| bound.key(*binding)));
        self.groups.insert(hash(layout, set), Known { layout, first, length, group, only_in });
    }

    #[inline]
    pub fn forget(&mut self) {
        if !self.keys.is_empty() {
            self.groups.clear();
            self.keys.clear();
        }
    }
}
