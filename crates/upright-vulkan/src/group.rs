//! Descriptor set layouts, and sets that are recycled within their layout.

use crate::Vulkan;
use crate::gpu::Gpu;
use ash::vk::{self, DescriptorType, ShaderStageFlags as Stages};
use upright_core::backend::{Entry, GroupId, LayoutId};
use upright_core::shader::BindingKind;
use upright_core::{Result, Slab};

/// Fills a gap among a program's groups.
pub(crate) const EMPTY_LAYOUT: LayoutId = LayoutId(0);
/// Holds per-draw uniforms that do not go by push constants.
pub(crate) const RING_LAYOUT: LayoutId = LayoutId(1);

type Binding = vk::DescriptorSetLayoutBinding<'static>;

struct Layout {
    raw: vk::DescriptorSetLayout,
    bindings: Vec<Binding>,
    pools: Vec<vk::DescriptorPool>,
    /// How many more sets the last pool holds.
    room: u32,
    unused: Vec<vk::DescriptorSet>,
}

impl Layout {
    fn take_set(&mut self, gpu: &Gpu) -> Result<vk::DescriptorSet> {
        if let Some(set) = self.unused.pop() {
            return Ok(set);
        }
        if self.room == 0 {
            let sets = 16 << self.pools.len().min(6);
            self.pools.push(new_pool(gpu, &self.bindings, sets)?);
            self.room = sets;
        }
        let set = new_set(gpu, self.pools[self.pools.len() - 1], self.raw)?;
        self.room -= 1;
        Ok(set)
    }
}

fn new_pool(gpu: &Gpu, bindings: &[Binding], sets: u32) -> Result<vk::DescriptorPool> {
    let size =
        |it: &Binding| vk::DescriptorPoolSize { ty: it.descriptor_type, descriptor_count: sets };
    let sizes: Vec<_> = bindings.iter().map(size).collect();
    let info = vk::DescriptorPoolCreateInfo::default().max_sets(sets).pool_sizes(&sizes);
    // SAFETY: no count is zero.
    gpu.made(unsafe { gpu.device.create_descriptor_pool(&info, None) }, "make a descriptor pool")
}

fn new_set(
    gpu: &Gpu,
    pool: vk::DescriptorPool,
    layout: vk::DescriptorSetLayout,
) -> Result<vk::DescriptorSet> {
    let layouts = [layout];
    let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
    // SAFETY: the pool was sized for this layout, and has room.
    let sets = unsafe { gpu.device.allocate_descriptor_sets(&info) };
    gpu.made(sets.map(|sets| sets[0]), "make a descriptor set")
}

fn binding(index: u32, kind: DescriptorType, stages: Stages) -> Binding {
    Binding::default().binding(index).descriptor_type(kind).descriptor_count(1).stage_flags(stages)
}

#[derive(Default)]
pub(crate) struct Groups {
    layouts: Vec<Layout>,
    /// The layout of each group.
    all: Slab<LayoutId>,
    /// By group; apart, as replay reads one for most draws.
    sets: Vec<vk::DescriptorSet>,
}

impl Groups {
    pub fn make_fixed_layouts(&mut self, gpu: &Gpu) -> Result<()> {
        let stages = Stages::VERTEX | Stages::FRAGMENT | Stages::COMPUTE;
        self.add_layout(gpu, Vec::new())?;
        self.add_layout(gpu, vec![binding(0, DescriptorType::UNIFORM_BUFFER_DYNAMIC, stages)])?;
        Ok(())
    }

    pub fn new_layout(
        &mut self,
        gpu: &Gpu,
        bindings: &[(u32, BindingKind)],
        compute: bool,
    ) -> Result<LayoutId> {
        let stages = if compute { Stages::COMPUTE } else { Stages::VERTEX | Stages::FRAGMENT };
        let bindings = bindings.iter().map(|&(index, kind)| {
            let kind = match kind {
                BindingKind::Uniform { .. } => DescriptorType::UNIFORM_BUFFER,
                BindingKind::Storage { .. } => DescriptorType::STORAGE_BUFFER,
                BindingKind::Texture { .. } => DescriptorType::SAMPLED_IMAGE,
                BindingKind::StorageTexture { .. } => DescriptorType::STORAGE_IMAGE,
                BindingKind::Sampler { .. } => DescriptorType::SAMPLER,
            };
            binding(index, kind, stages)
        });
        self.add_layout(gpu, bindings.collect())
    }

    fn add_layout(&mut self, gpu: &Gpu, bindings: Vec<Binding>) -> Result<LayoutId> {
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: by the contract the bindings rise, and are within the limits.
        let raw = unsafe { gpu.device.create_descriptor_set_layout(&info, None) };
        let raw = gpu.made(raw, "make a descriptor set layout")?;
        self.layouts.push(Layout { raw, bindings, pools: Vec::new(), room: 0, unused: Vec::new() });
        Ok(LayoutId(self.layouts.len() as u32 - 1))
    }

    pub fn layout(&self, id: LayoutId) -> vk::DescriptorSetLayout {
        self.layouts[id.0 as usize].raw
    }

    #[inline]
    pub fn set(&self, id: GroupId) -> vk::DescriptorSet {
        self.sets[id.0 as usize]
    }

    /// A set of [`RING_LAYOUT`] over `range` bytes of a buffer, in a pool of its own.
    pub fn ring_set(
        &self,
        gpu: &Gpu,
        buffer: vk::Buffer,
        range: u64,
    ) -> Result<(vk::DescriptorPool, vk::DescriptorSet)> {
        let layout = &self.layouts[RING_LAYOUT.0 as usize];
        let pool = new_pool(gpu, &layout.bindings, 1)?;
        // SAFETY: the pool was just made, and holds nothing.
        let set = new_set(gpu, pool, layout.raw).inspect_err(|_| unsafe { gpu.destroy(pool) })?;
        let info = [vk::DescriptorBufferInfo { buffer, offset: 0, range }];
        // SAFETY: the set is new, and the buffer is for uniforms and at least `range` long.
        unsafe {
            gpu.device
                .update_descriptor_sets(&[write(set, &layout.bindings[0]).buffer_info(&info)], &[]);
        }
        Ok((pool, set))
    }

    pub fn recycle(&mut self, id: GroupId) {
        let (set, layout) = (self.set(id), self.all.remove(id.0));
        self.layouts[layout.0 as usize].unused.push(set);
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        for layout in self.layouts.drain(..) {
            // SAFETY: the device is idle and about to go.
            unsafe {
                layout.pools.into_iter().for_each(|pool| gpu.destroy(pool));
                gpu.destroy(layout.raw);
            }
        }
    }
}

fn write<'a>(set: vk::DescriptorSet, binding: &Binding) -> vk::WriteDescriptorSet<'a> {
    vk::WriteDescriptorSet::default()
        .dst_set(set)
        .dst_binding(binding.binding)
        .descriptor_type(binding.descriptor_type)
}

impl Vulkan {
    pub(crate) fn new_group(&mut self, id: LayoutId, entries: &[Entry]) -> Result<GroupId> {
        // Each write points at both; its descriptor type says which one counts.
        let mut infos = Vec::with_capacity(entries.len());
        for &entry in entries {
            let (mut image, mut buffer) = <(vk::DescriptorImageInfo, _)>::default();
            match entry {
                Entry::Buffer(id, offset, bytes) => {
                    let (offset, range) = (offset.into(), bytes.into());
                    buffer = vk::DescriptorBufferInfo { buffer: self.buffers[id], offset, range };
                }
                Entry::Image(view) => {
                    image.image_view = self.images[view.image].view(&self.gpu, view, false)?;
                    image.image_layout = self.images[view.image].rest;
                }
                Entry::Sampler(id) => image.sampler = self.samplers[id.0],
            }
            infos.push(([image], [buffer]));
        }
        let layout = &mut self.groups.layouts[id.0 as usize];
        let set = layout.take_set(&self.gpu)?;
        let writes: Vec<_> = (layout.bindings.iter().zip(&infos))
            .map(|(binding, (image, buffer))| {
                write(set, binding).image_info(image).buffer_info(buffer)
            })
            .collect();
        // SAFETY: by the contract the entries fit the layout, and no submission uses a freed set.
        unsafe { self.gpu.device.update_descriptor_sets(&writes, &[]) };
        let (index, sets) = (self.groups.all.insert(id), &mut self.groups.sets);
        sets.resize(sets.len().max(index as usize + 1), set);
        sets[index as usize] = set;
        Ok(GroupId(index))
    }
}
