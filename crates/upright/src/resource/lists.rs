//! Draw lists as the driver holds them: an encoding for each kind and size of target.
//!
//! Nothing looks at a list while it rests. Its encodings go when it is dropped, when one of its
//! textures changes, or when it needs another and they have not been used for a while.

use super::layouts::{Group, Layouts};
use crate::gpu::{DrawListId, Gpu, SignatureId, TextureId};
use crate::limits;
use upright_core::backend::{ListId, Object};
use upright_core::plan::{Access, Effects};
use upright_core::{Map, Trim, used};

pub(crate) struct Encoding {
    pub target: (Option<SignatureId>, [u32; 2]),
    pub id: ListId,
    /// The groups that it keeps for the resources that it sets one by one.
    pub groups: Vec<Group>,
    pub accesses: Vec<Access>,
    pub draws: u32,
    pub effects: Effects,
    /// The frame in which it last ran.
    pub used: u64,
}

impl Encoding {
    fn retire(self, gpu: &mut Gpu, layouts: &mut Layouts) {
        gpu.retire(Object::List(self.id), 0);
        self.groups.into_iter().for_each(|group| layouts.retire_group(gpu, group));
    }
}

struct ListSlot {
    encodings: Vec<Encoding>,
    /// The textures that have it among their dependents.
    textures: Vec<TextureId>,
}

#[derive(Default)]
pub(crate) struct Lists {
    slots: Map<DrawListId, ListSlot>,
    frame: u64,
}

impl Lists {
    pub fn contains(&self, id: DrawListId) -> bool {
        self.slots.contains_key(&id)
    }

    pub fn add(&mut self, id: DrawListId, textures: Vec<TextureId>) {
        self.slots.insert(id, ListSlot { encodings: Vec::new(), textures });
    }

    pub fn find(
        &mut self,
        id: DrawListId,
        target: (Option<SignatureId>, [u32; 2]),
    ) -> Option<&Encoding> {
        let encoding =
            self.slots.get_mut(&id)?.encodings.iter_mut().find(|it| it.target == target)?;
        encoding.used = self.frame;
        Some(encoding)
    }

    /// Gives a list that has been added one more encoding.
    pub fn keep(&mut self, gpu: &mut Gpu, layouts: &mut Layouts, id: DrawListId, new: Encoding) {
        let Some(slot) = self.slots.get_mut(&id) else { return new.retire(gpu, layouts) };
        let is_aged = |old: &mut Encoding| old.used + u64::from(limits::CACHE_FRAMES) < self.frame;
        slot.encodings.extract_if(.., is_aged).for_each(|old| old.retire(gpu, layouts));
        slot.encodings.reserve_exact(1);
        slot.encodings.push(new);
    }

    pub fn invalidate(&mut self, gpu: &mut Gpu, layouts: &mut Layouts, id: DrawListId) {
        used::LISTS.require();
        let encodings =
            self.slots.get_mut(&id).into_iter().flat_map(|slot| slot.encodings.drain(..));
        encodings.for_each(|encoding| encoding.retire(gpu, layouts));
    }

    /// Forgets a list, and returns its textures.
    pub fn remove(
        &mut self,
        gpu: &mut Gpu,
        layouts: &mut Layouts,
        id: DrawListId,
    ) -> Vec<TextureId> {
        self.invalidate(gpu, layouts, id);
        self.slots.remove(&id).map(|slot| slot.textures).unwrap_or_default()
    }

    pub fn trim(&mut self, gpu: &mut Gpu, layouts: &mut Layouts, trim: Trim) {
        self.frame += 1;
        if used::LISTS.get() && trim == Trim::All {
            let encodings = self.slots.values_mut().flat_map(|slot| slot.encodings.drain(..));
            encodings.for_each(|encoding| encoding.retire(gpu, layouts));
            self.slots.shrink_to(0);
        }
    }
}
