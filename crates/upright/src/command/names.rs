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
    /// What `place` has found to be due: an entry's index, and where it goes.
    due: Vec<(usize, Slot)>,
}

struct Named {
    name: SmolStr,
    resource: OwnedResource,
    site: CallSite,
    /// By group, a bit for each binding that has been given the resource.
    placed: [u64; MAX_GROUPS],
    /// Whether some pipeline is known to have the name.
    is_known: bool,
}

impl Names {
    /// Lets go of the resources, and keeps the memory.
    pub fn clear(&mut self) {
        self.entries.clear();
    }

    pub fn set(&mut self, name: &str, resource: &Resource<'_>, site: CallSite) -> Result<()> {
        let (resource, placed) = (resource.to_owned_resource()?, [0; MAX_GROUPS]);
        match self.entries.iter_mut().find(|entry| entry.name == name) {
            Some(entry) => (entry.resource, entry.site, entry.placed) = (resource, site, placed),
            None => {
                let name = crate::name::recurring(name);
                self.entries.push(Named { name, resource, site, placed, is_known: false });
            }
        }
        Ok(())
    }

    /// The resources that this pipeline has a name for, at bindings that have not been given them.
    ///
    /// A name that it lacks may be meant for a later one, which culling may leave out. So only a
    /// name that every pipeline of the device lacks is refused.
    pub fn place(
        &mut self,
        pipelines: &Pipelines,
        index: PipelineIndex,
    ) -> Result<impl Iterator<Item = (Slot, Resource<'_>, CallSite)> + use<'_>, (Error, CallSite)>
    {
        let info = &pipelines.slots[index].info;
        self.due.clear();
        for (at, entry) in self.entries.iter_mut().enumerate() {
            for slot in slots_named(info.entry_points(), &entry.name) {
                entry.is_known = true;
                if entry.placed[slot.group as usize] >> slot.binding & 1 == 0 {
                    self.due.push((at, slot));
                }
            }
            let mut all = pipelines.slots.iter().map(|(_, other)| other.info.entry_points());
            if !entry.is_known && all.all(|it| slots_named(it, &entry.name).next().is_none()) {
                let error = no_such_name(&mut info.entry_points(), &entry.name);
                return Err((error.within("pipeline", &info.key.name), entry.site));
            }
            entry.is_known = true;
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
}
