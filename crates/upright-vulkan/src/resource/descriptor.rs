//! Descriptor set layouts, and the pools that their sets come from.
//!
//! A pool serves one layout, so it cannot fragment, and a freed set is simply written again. Taking
//! and freeing a set take constant time. A pool whose sets are all free ages out.

use crate::device::gpu::Gpu;
use crate::resource::mapped::IDLE_FRAMES;
use ash::vk;
use upright_core::backend::LayoutId;
use upright_core::{Pool, Result, Slab, Trim, define_ids};

/// Pools stop growing at about this many descriptors.
const MOST_DESCRIPTORS: u32 = 16 << 10;

define_ids! { PoolId, }

pub(crate) type Binding = vk::DescriptorSetLayoutBinding<'static>;

pub(crate) struct Layout {
    pub raw: vk::DescriptorSetLayout,
    pub bindings: Vec<Binding>,
    pool_flags: vk::DescriptorPoolCreateFlags,
    /// Its pools that have both sets in use and room for more.
    open: Vec<PoolId>,
    /// How many of its pools have sets in use.
    busy_pools: u32,
}

struct SetPool {
    raw: vk::DescriptorPool,
    layout: LayoutId,
    capacity: u32,
    in_use: u32,
    /// Allocated from the driver, and not in use.
    free: Vec<vk::DescriptorSet>,
    /// Its place in its layout's `open`.
    place: Option<usize>,
}

/// A descriptor set, with what it takes to free it.
#[derive(Clone, Copy)]
pub(crate) struct Set {
    pub raw: vk::DescriptorSet,
    pool: PoolId,
}

pub(crate) struct Descriptors {
    layouts: Slab<Layout, LayoutId>,
    busy: Slab<SetPool, PoolId>,
    idle: Pool<LayoutId, SetPool>,
}

impl Descriptors {
    pub fn new() -> Self {
        let (layouts, busy) = Default::default();
        Self { layouts, busy, idle: Pool::new(IDLE_FRAMES, 0) }
    }

    pub fn create_layout(&mut self, gpu: &Gpu, bindings: Vec<Binding>) -> Result<LayoutId> {
        self.create_layout_with(gpu, bindings, vk::DescriptorBindingFlags::empty())
    }

    /// Each binding has these flags, whose features are on. Any include `UPDATE_AFTER_BIND`.
    pub fn create_layout_with(
        &mut self,
        gpu: &Gpu,
        bindings: Vec<Binding>,
        flags: vk::DescriptorBindingFlags,
    ) -> Result<LayoutId> {
        let mut info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        let each = vec![flags; bindings.len()];
        let mut more =
            vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&each);
        let mut pool_flags = vk::DescriptorPoolCreateFlags::empty();
        if !flags.is_empty() {
            info = info
                .flags(vk::DescriptorSetLayoutCreateFlags::UPDATE_AFTER_BIND_POOL)
                .push_next(&mut more);
            pool_flags = vk::DescriptorPoolCreateFlags::UPDATE_AFTER_BIND;
        }
        // SAFETY: by the contract the bindings rise, and are within the limits.
        let raw = unsafe { gpu.device.create_descriptor_set_layout(&info, None) };
        let raw = gpu.made(raw, "make a descriptor set layout")?;
        Ok(self.layouts.insert(Layout {
            raw,
            bindings,
            pool_flags,
            open: Vec::new(),
            busy_pools: 0,
        }))
    }

    pub fn layout(&self, id: LayoutId) -> &Layout {
        &self.layouts[id]
    }

    pub fn layout_of(&self, set: Set) -> LayoutId {
        self.busy[set.pool].layout
    }

    /// # Safety
    /// All its sets have been freed.
    pub unsafe fn destroy_layout(&mut self, gpu: &Gpu, id: LayoutId) {
        // SAFETY: no set of an idle pool is in use.
        unsafe {
            while let Some(pool) = self.idle.take(&id) {
                gpu.destroy(pool.raw);
            }
            gpu.destroy(self.layouts.remove(id).raw);
        }
    }

    /// A set whose descriptors are still to be written.
    pub fn allocate(&mut self, gpu: &Gpu, layout: LayoutId) -> Result<Set> {
        let id = match self.layouts[layout].open.last() {
            Some(&id) => id,
            None => {
                let pool =
                    self.idle.take(&layout).map_or_else(|| self.new_pool(gpu, layout), Ok)?;
                self.layouts[layout].busy_pools += 1;
                self.busy.insert(pool)
            }
        };
        let pool = &mut self.busy[id];
        let raw = pool.free.pop().map_or_else(|| new_set(gpu, pool.raw, &self.layouts[layout]), Ok);
        pool.in_use += u32::from(raw.is_ok());
        self.file(id);
        Ok(Set { raw: raw?, pool: id })
    }

    /// # Safety
    /// No submission uses the set.
    pub unsafe fn free(&mut self, set: Set) {
        let pool = &mut self.busy[set.pool];
        pool.free.push(set.raw);
        pool.in_use -= 1;
        self.file(set.pool);
    }

    /// Puts a pool where its count says that it belongs: idle, open or full.
    fn file(&mut self, id: PoolId) {
        let SetPool { layout, capacity, in_use, place, .. } = self.busy[id];
        let open = &mut self.layouts[layout].open;
        match (place, 0 < in_use && in_use < capacity) {
            (None, true) => {
                self.busy[id].place = Some(open.len());
                open.push(id);
            }
            (Some(place), false) => {
                self.busy[open[open.len() - 1]].place = Some(place);
                open.swap_remove(place);
                self.busy[id].place = None;
            }
            _ => {}
        }
        if in_use == 0 {
            self.layouts[layout].busy_pools -= 1;
            self.idle.put(layout, self.busy.remove(id), 0);
        }
    }

    fn new_pool(&self, gpu: &Gpu, id: LayoutId) -> Result<SetPool> {
        let Layout { bindings, busy_pools, pool_flags, .. } = &self.layouts[id];
        let per_set: u32 = bindings.iter().map(|it| it.descriptor_count).sum();
        let capacity = (16 << (*busy_pools).min(6)).min(MOST_DESCRIPTORS.div_ceil(per_set.max(1)));
        let size = |it: &Binding| vk::DescriptorPoolSize {
            ty: it.descriptor_type,
            descriptor_count: it.descriptor_count * capacity,
        };
        let sizes: Vec<_> = bindings.iter().map(size).collect();
        let info = vk::DescriptorPoolCreateInfo::default()
            .flags(*pool_flags)
            .max_sets(capacity)
            .pool_sizes(&sizes);
        // SAFETY: no count is zero.
        let raw = unsafe { gpu.device.create_descriptor_pool(&info, None) };
        let raw = gpu.made(raw, "make a descriptor pool")?;
        let free = Vec::with_capacity(capacity as usize);
        Ok(SetPool { raw, layout: id, capacity, in_use: 0, free, place: None })
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        // SAFETY: no set of an idle pool is in use.
        self.idle.trim(trim, |pool| unsafe { gpu.destroy(pool.raw) });
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.trim(gpu, Trim::All);
        // SAFETY: the device is idle and about to go.
        unsafe {
            self.busy.drain().for_each(|pool| gpu.destroy(pool.raw));
            self.layouts.drain().for_each(|layout| gpu.destroy(layout.raw));
        }
    }
}

fn new_set(gpu: &Gpu, pool: vk::DescriptorPool, layout: &Layout) -> Result<vk::DescriptorSet> {
    let layouts = [layout.raw];
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    // SAFETY: the pool was sized for this layout, and has room.
    let sets = unsafe { gpu.device.allocate_descriptor_sets(&info) };
    gpu.made(sets.map(|sets| sets[0]), "make a descriptor set")
}

/// A write to all of a binding, which still lacks its images or buffers.
pub(crate) fn write<'a>(set: Set, binding: &Binding) -> vk::WriteDescriptorSet<'a> {
    vk::WriteDescriptorSet::default()
        .dst_set(set.raw)
        .dst_binding(binding.binding)
        .descriptor_type(binding.descriptor_type)
}
