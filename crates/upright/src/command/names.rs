//! The resources that a pass has set by name.
//!
//! Only the next draw knows which pipeline a name is meant for, so the encoder keeps the resources
//! here, and calls [`Names::place`] before a draw that follows a new name or pipeline. From there
//! on they are like any that were set by number.

use crate::gpu::PipelineIndex;
use crate::handle::list::CallSite;
use crate::handle::resource::{OwnedResource, Resource};
use crate::handle::shader::{no_such_name, slots_named};
use crate::resource::pipelines::Pipelines;
use smol_str::SmolStr;
use upright_core::shader::Slot;
use upright_core::{Error, MAX_GROUPS, Result};

#[derive(Default)]
pub(crate) struct Names {
    entries: Vec<Named>,
    /// The pipeline in which every entry has been looked up.
    looked_up: Option<PipelineIndex>,
    /// What `place` has found to be due: an entry's index, and where it goes.
    due: Vec<(usize, Slot)>,
}

struct Named {
    name: SmolStr,
    resource: OwnedResource,
    site: CallSite,
    /// By group, a bit for each binding that has the name in that pipeline.
    wanted: [u64; MAX_GROUPS],
    /// Likewise, for each that has been given the resource.
    placed: [u64; MAX_GROUPS],
    /// Whether some pipeline is known to have the name.
    is_known: bool,
}

impl Names {
    /// Lets go of the resources, and keeps the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
        self.looked_up = None;
    }

    pub fn set(&mut self, name: &str, resource: &Resource<'_>, site: CallSite) -> Result<()> {
        let (resource, placed) = (resource.to_owned_resource()?, [0; MAX_GROUPS]);
        match self.entries.iter_mut().find(|entry| entry.name == name) {
            Some(entry) => (entry.resource, entry.site, entry.placed) = (resource, site, placed),
            None => {
                let (name, wanted) = (crate::name::recurring(name), [0; MAX_GROUPS]);
                self.entries.push(Named { name, resource, site, wanted, placed, is_known: false });
                self.looked_up = None;
            }
        }
        Ok(())
    }

    /// The resources that this pipeline has a name for, at bindings that have not been given them.
    pub fn place(
        &mut self,
        pipelines: &Pipelines,
        index: PipelineIndex,
    ) -> Result<impl Iterator<Item = (Slot, Resource<'_>, CallSite)> + use<'_>, (Error, CallSite)>
    {
        if self.looked_up.replace(index) != Some(index) {
            self.look_up(pipelines, index)?;
        }
        self.due.clear();
        for (at, entry) in self.entries.iter().enumerate() {
            for (group, (wanted, placed)) in (0..).zip(entry.wanted.iter().zip(entry.placed)) {
                let mut bits = wanted & !placed;
                while bits != 0 {
                    self.due.push((at, Slot { group, binding: bits.trailing_zeros() }));
                    bits &= bits - 1;
                }
            }
        }
        for &(at, Slot { group, binding }) in &self.due {
            let (group, bit) = (group as usize, 1 << binding);
            self.entries.iter_mut().for_each(|entry| entry.placed[group] &= !bit);
            self.entries[at].placed[group] |= bit;
        }
        let entries = &self.entries;
        let due = move |&(at, slot): &(usize, _)| {
            (slot, entries[at].resource.resource(), entries[at].site)
        };
        Ok(self.due.iter().map(due))
    }

    /// A name that the pipeline lacks may be meant for a later one, which culling may leave out. So
    /// only a name that every pipeline of the device lacks is refused.
    fn look_up(
        &mut self,
        pipelines: &Pipelines,
        index: PipelineIndex,
    ) -> Result<(), (Error, CallSite)> {
        let info = &pipelines.slots[index].info;
        for entry in &mut self.entries {
            entry.wanted = [0; MAX_GROUPS];
            for Slot { group, binding } in slots_named(info.entry_points(), &entry.name) {
                entry.wanted[group as usize] |= 1 << binding;
                entry.is_known = true;
            }
            let mut all = pipelines.slots.iter().map(|(_, other)| other.info.entry_points());
            if !entry.is_known && all.all(|it| slots_named(it, &entry.name).next().is_none()) {
                let error = no_such_name(&mut info.entry_points(), &entry.name);
                return Err((error.within("pipeline", &info.key.name), entry.site));
            }
            entry.is_known = true;
        }
        Ok(())
    }
}
