//! The cached bind groups of resources that were set one by one, and have been matched already.
//!
//! Setting the same resources again then costs one hash. None of the textures is tracked. All is
//! forgotten as soon as an id could mean something else or a group could have gone.

use crate::handle::resource::BoundSet;
use std::cell::Cell;
use std::ops::Range;
use upright_core::Map;
use upright_core::backend::{GroupId, LayoutId};
use upright_core::plan::{Access, part_of};

struct Known {
    layout: LayoutId,
    group: GroupId,
    /// Its parts of those of [`LooseGroups`].
    keys: Range<u32>,
    accesses: Range<u32>,
    /// The last pass that was given the accesses.
    reported_in: Cell<u64>,
}

#[derive(Default)]
pub(crate) struct LooseGroups {
    groups: Map<u64, Known>,
    keys: Vec<[u64; 2]>,
    accesses: Vec<Access>,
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
    /// Adds the group's accesses to those of the pass, unless that has been done.
    #[inline]
    pub fn find(
        &self,
        (pass, accesses): (u64, &mut Vec<Access>),
        layout: LayoutId,
        set: &BoundSet,
    ) -> Option<GroupId> {
        if self.groups.is_empty() {
            return None;
        }
        let known = self.groups.get(&hash(layout, set))?;
        let keys = part_of(&self.keys, &known.keys);
        let is_same = (known.layout, keys.len()) == (layout, set.len())
            && set.iter().zip(keys).all(|((binding, bound), key)| bound.key(*binding) == *key);
        if is_same && known.reported_in.replace(pass) != pass {
            accesses.extend_from_slice(part_of(&self.accesses, &known.accesses));
        }
        is_same.then_some(known.group)
    }

    /// The pass has been given the accesses.
    pub fn add(
        &mut self,
        (pass, accesses): (u64, &[Access]),
        layout: LayoutId,
        set: &BoundSet,
        group: GroupId,
    ) {
        let (first_key, first_access) = (self.keys.len() as u32, self.accesses.len() as u32);
        self.keys.extend(set.iter().map(|(binding, bound)| bound.key(*binding)));
        self.accesses.extend_from_slice(accesses);
        let (keys, accesses) =
            (first_key..self.keys.len() as u32, first_access..self.accesses.len() as u32);
        self.groups.insert(
            hash(layout, set),
            Known { layout, group, keys, accesses, reported_in: pass.into() },
        );
    }

    #[inline]
    pub fn forget(&mut self) {
        if !self.keys.is_empty() {
            self.groups.clear();
            self.keys.clear();
            self.accesses.clear();
        }
    }
}
