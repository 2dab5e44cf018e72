//! Bind group layouts. Equal ones are shared, and each lives while a program or group uses it.

use crate::gpu::Gpu;
use crate::handle::link::Interface;
use std::rc::Rc;
use upright_core::backend::{Entry, GroupId, LayoutId, Object};
use upright_core::shader::{Binding, BindingKind};
use upright_core::{Capability, Map, Result, Table};

/// All that decides whether a set of resources suits a group of a pipeline.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct LayoutKey {
    /// Each binding's number, kind and count.
    pub bindings: Vec<(u32, BindingKind, u32)>,
    /// Each texture's binding with that of a sampler in the same group.
    pub pairs: Vec<(u32, u32)>,
    /// The bindings, a bit each, whose range of levels the driver would misread.
    pub needs_first_level: u128,
    /// The bindings, a bit each, that could be read from the tile.
    pub own_pixel: u128,
    compute: bool,
}

struct Layout {
    key: Rc<LayoutKey>,
    programs: u32,
    groups: u32,
}

/// A driver's bind group, with the layout that it keeps alive.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    pub id: GroupId,
    pub layout: LayoutId,
}

#[derive(Default)]
pub(crate) struct Layouts {
    table: Table<Layout, LayoutId>,
    by_key: Map<Rc<LayoutKey>, LayoutId>,
}

impl Layouts {
    #[inline]
    pub fn key(&self, id: LayoutId) -> &LayoutKey {
        &self.table[id].key
    }

    /// The layout of one group of a new program; `None` if the shaders use nothing of it.
    pub fn acquire(
        &mut self,
        gpu: &mut Gpu,
        interface: &Interface,
        group: u32,
        compute: bool,
    ) -> Result<Option<LayoutId>> {
        let bindings = interface.bindings.iter().filter(|binding| binding.slot.group == group);
        let pairs =
            interface.pairs.iter().filter(|pair| pair.0.group == group && pair.1.group == group);
        let misreads = gpu.caps().native.misreads_level_ranges;
        let misread = bindings.clone().filter(|binding| misreads && binding.loads_levels);
        let tiles = gpu.caps().has(Capability::TileReads);
        let own_pixel = bindings.clone().filter(|binding| tiles && binding.at_own_pixel);
        let bit = |bits, binding: &Binding| bits | 1 << binding.slot.binding;
        let key = LayoutKey {
            bindings: bindings.map(|it| (it.slot.binding, it.kind, it.count)).collect(),
            pairs: pairs.map(|(texture, sampler)| (texture.binding, sampler.binding)).collect(),
            needs_first_level: misread.fold(0, bit),
            own_pixel: own_pixel.fold(0, bit),
            compute,
        };
        if key.bindings.is_empty() {
            return Ok(None);
        }
        if let Some(&id) = self.by_key.get(&key) {
            self.table[id].programs += 1;
            return Ok(Some(id));
        }
        let id = gpu.call(|driver| driver.create_layout(&key.bindings, compute))?;
        let key = Rc::new(key);
        self.by_key.insert(key.clone(), id);
        self.table.insert(id, Layout { key, programs: 1, groups: 0 });
        Ok(Some(id))
    }

    pub fn release(&mut self, gpu: &mut Gpu, id: LayoutId) {
        self.table[id].programs -= 1;
        self.retire_if_unused(gpu, id);
    }

    pub fn has_programs(&self, id: LayoutId) -> bool {
        self.table[id].programs > 0
    }

    pub fn create_group(
        &mut self,
        gpu: &mut Gpu,
        layout: LayoutId,
        entries: &[Entry],
    ) -> Result<Group> {
        let id = gpu.call(|driver| driver.create_group(layout, entries))?;
        self.table[layout].groups += 1;
        Ok(Group { id, layout })
    }

    pub fn retire_group(&mut self, gpu: &mut Gpu, group: Group) {
        gpu.retire(Object::Group(group.id), 0);
        self.table[group.layout].groups -= 1;
        self.retire_if_unused(gpu, group.layout);
    }

    fn retire_if_unused(&mut self, gpu: &mut Gpu, id: LayoutId) {
        if let Layout { programs: 0, groups: 0, key } = &self.table[id] {
            self.by_key.remove(key);
            self.table.remove(id);
            gpu.retire(Object::Layout(id), 0);
        }
    }
}
