//! The groups of resources that the open pass has set one by one, and has matched already.
//!
//! Setting the same resources again then costs one hash. Nothing is kept beyond the pass, so no
//! change to a resource can make an entry stale, and the planner has heard of each access.

use crate::handle::resource::BoundSet;
use upright_core::Map;
use upright_core::backend::{GroupId, LayoutId};

/// Its keys are so many of [`LooseGroups::keys`], from `first` on.
struct Known {
    layout: LayoutId,
    first: u32,
    length: u32,
    group: GroupId,
}

#[derive(Default)]
pub(crate) struct LooseGroups {
    groups: Map<u64, Known>,
    keys: Vec<[u64; 2]>,
    /// The number of the pass that they are of.
    pass: u64,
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
        if pass != self.pass {
            return None;
        }
        let known = self.groups.get(&hash(layout, set))?;
        let keys = self.keys.get(known.first as usize..)?;
        let is_same = (known.layout, known.length as usize) == (layout, set.len())
            && set.iter().zip(keys).all(|((binding, bound), key)| bound.key(*binding) == *key);
        is_same.then_some(known.group)
    }

    pub fn add(&mut self, pass: u64, layout: LayoutId, set: &BoundSet, group: GroupId) {
        if std::mem::replace(&mut self.pass, pass) != pass {
            self.groups.clear();
            self.keys.clear();
        }
        let (first, length) = (self.keys.len() as u32, set.len() as u32);
        self.keys.extend(set.iter().map(|(binding, bound)| bound.key(*binding)));
        self.groups.insert(hash(layout, set), Known { layout, first, length, group });
    }
}
