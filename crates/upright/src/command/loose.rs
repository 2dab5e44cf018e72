//! The groups of resources that the open pass has set one by one, and has matched already.
//!
//! Setting the same resources again then costs one hash. Nothing is kept beyond the pass, so no
//! change to a resource can make an entry stale, and the planner has heard of each access.

use crate::handle::resource::{Bound, BoundSet};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::ops::Range;
use upright_core::Map;
use upright_core::backend::{GroupId, LayoutId};
use upright_core::plan::part_of;

#[derive(Default)]
pub(crate) struct LooseGroups {
    /// By the hash of the set, with its part of `sets`.
    groups: Map<(u64, LayoutId), (Range<u32>, GroupId)>,
    sets: Vec<(u32, Bound)>,
    /// The number of the pass that they are of.
    pass: u64,
}

impl LooseGroups {
    #[inline]
    pub fn find(&self, pass: u64, layout: LayoutId, set: &BoundSet) -> Option<GroupId> {
        if pass != self.pass {
            return None;
        }
        let (part, group) = self.groups.get(&(FxBuildHasher.hash_one(set), layout))?;
        (part_of(&self.sets, part) == set).then_some(*group)
    }

    pub fn add(&mut self, pass: u64, layout: LayoutId, set: &BoundSet, group: GroupId) {
        if std::mem::replace(&mut self.pass, pass) != pass {
            self.groups.clear();
            self.sets.clear();
        }
        let start = self.sets.len() as u32;
        self.sets.extend_from_slice(set);
        let key = (FxBuildHasher.hash_one(set), layout);
        self.groups.insert(key, (start..self.sets.len() as u32, group));
    }
}
