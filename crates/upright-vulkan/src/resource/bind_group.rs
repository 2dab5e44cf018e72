//! Bind groups and their layouts, as descriptor sets.
//!
//! A set is written once, when its group is made, and names each image in its resting layout. So
//! binding a group is one table lookup.

use crate::device::gpu::Gpu;
use crate::resource::buffer::Buffers;
use crate::resource::descriptor::{self, Binding, Descriptors, Layout, Set};
use crate::resource::image::Images;
use crate::resource::material::{self, Element, Materials};
use crate::resource::sampler::Samplers;
use crate::resource::subpass::IMAGE_STAGES;
use arrayvec::ArrayVec;
use ash::vk::{self, DescriptorType, Handle, ShaderStageFlags as Stages};
use upright_core::backend::{Entry, GroupId, LayoutId};
use upright_core::shader::{BindingKind, COMBINED_SAMPLER};
use upright_core::{ImageUsage, Result, Slab, Trim};

pub(crate) struct BindGroups {
    descriptors: Descriptors,
    materials: Materials,
    /// Each with its `draw_stages`.
    all: Slab<(Set, vk::PipelineStageFlags), GroupId>,
    /// By group; apart, as replay reads one for most draws.
    raw: Vec<vk::DescriptorSet>,
    /// Scratch: each entry of a group is at its own index in both, and one of the two counts.
    image_infos: Vec<vk::DescriptorImageInfo>,
    buffer_infos: Vec<vk::DescriptorBufferInfo>,
}

impl BindGroups {
    pub fn new() -> Self {
        let (materials, all, raw, image_infos, buffer_infos) = Default::default();
        Self { descriptors: Descriptors::new(), materials, all, raw, image_infos, buffer_infos }
    }

    pub fn create_layout(
        &mut self,
        gpu: &Gpu,
        bindings: &[(u32, BindingKind, u32)],
        compute: bool,
    ) -> Result<LayoutId> {
        let stages = if compute { Stages::COMPUTE } else { Stages::VERTEX | Stages::FRAGMENT };
        let bindings = bindings.iter().map(|&(index, kind, count)| {
            let kind = match kind {
                BindingKind::Uniform { .. } => DescriptorType::UNIFORM_BUFFER,
                BindingKind::Storage { .. } => DescriptorType::STORAGE_BUFFER,
                BindingKind::Texture { .. } => DescriptorType::SAMPLED_IMAGE,
                BindingKind::StorageTexture { .. } => DescriptorType::STORAGE_IMAGE,
                BindingKind::Sampler { .. } => DescriptorType::SAMPLER,
            };
            let binding = Binding::default().binding(index).descriptor_type(kind);
            binding.descriptor_count(count).stage_flags(stages)
        });
        self.descriptors.create_layout(gpu, bindings.collect())
    }

    pub fn layout(&self, id: LayoutId) -> &Layout {
        self.descriptors.layout(id)
    }

    pub fn destroy_layout(&mut self, gpu: &Gpu, id: LayoutId) {
        // SAFETY: by the contract it has outlived its groups.
        unsafe {
            self.materials.remove_layout(gpu, &mut self.descriptors, id);
            self.descriptors.destroy_layout(gpu, id);
        }
    }

    pub fn create(
        &mut self,
        gpu: &Gpu,
        (images, buffers, samplers): (&mut Images, &Buffers, &Samplers),
        layout: LayoutId,
        entries: &[Entry],
    ) -> Result<GroupId> {
        self.image_infos.clear();
        self.buffer_infos.clear();
        for &entry in entries {
            let (mut image, mut buffer) = <(vk::DescriptorImageInfo, _)>::default();
            match entry {
                Entry::Buffer(id, offset, bytes) => {
                    let (offset, range) = (offset.into(), bytes.into());
                    buffer = vk::DescriptorBufferInfo { buffer: buffers[id], offset, range };
                }
                // It cannot be sampled. By the contract, only a copy with inputs is ever read here.
                Entry::Image(view) if images[view.image].desc.usage == ImageUsage::Tile => {}
                Entry::Image(view) => {
                    image.image_view = images[view.image].shader_view(gpu, view)?;
                    image.image_layout = images[view.image].rest;
                }
                Entry::Sampler(id) => image.sampler = samplers.raw(id),
            }
            self.image_infos.push(image);
            self.buffer_infos.push(buffer);
        }
        let set = self.descriptors.allocate(gpu, layout)?;
        let mut writes = ArrayVec::<_, { 2 * COMBINED_SAMPLER as usize }>::new();
        let (mut end, mut stages) = (0, vk::PipelineStageFlags::empty());
        for binding in &self.descriptors.layout(layout).bindings {
            let elements = end..end + binding.descriptor_count as usize;
            end = elements.end;
            match (entries[elements.start], binding.descriptor_type) {
                (Entry::Buffer(id, ..), DescriptorType::STORAGE_BUFFER) => {
                    stages |= buffers.draw_stages(id)
                }
                (Entry::Image(_), _) => stages |= IMAGE_STAGES,
                _ => {}
            }
            if binding.descriptor_type == DescriptorType::SAMPLED_IMAGE
                && self.image_infos[elements.start].image_view.is_null()
            {
                continue;
            }
            let write =
                descriptor::write(set, binding).image_info(&self.image_infos[elements.clone()]);
            writes.push(write.buffer_info(&self.buffer_infos[elements]));
        }
        // SAFETY: by the contract the entries fit the layout, and no submission uses a freed set.
        unsafe { gpu.device.update_descriptor_sets(&writes, &[]) };
        drop(writes);
        let id = self.insert(set, stages);
        if material::table_length(gpu, &self.descriptors.layout(layout).bindings).is_some() {
            self.materials.note(id, &self.image_infos);
        }
        Ok(id)
    }

    fn insert(&mut self, set: Set, stages: vk::PipelineStageFlags) -> GroupId {
        let id = self.all.insert((set, stages));
        self.raw.resize(self.raw.len().max(id.0 as usize + 1), set.raw);
        self.raw[id.0 as usize] = set.raw;
        id
    }

    /// A layout like another, but with input attachments at some bindings.
    pub fn create_input_layout(
        &mut self,
        gpu: &Gpu,
        like: LayoutId,
        is_input: impl Fn(u32) -> bool,
    ) -> Result<LayoutId> {
        let mut bindings = self.layout(like).bindings.clone();
        for it in bindings.iter_mut().filter(|it| is_input(it.binding)) {
            (it.descriptor_type, it.stage_flags) =
                (DescriptorType::INPUT_ATTACHMENT, Stages::FRAGMENT);
        }
        self.descriptors.create_layout(gpu, bindings)
    }

    /// A group of such a layout: a copy of another, with `input` giving each input attachment.
    pub fn copy_with_inputs(
        &mut self,
        gpu: &Gpu,
        of: GroupId,
        layout: LayoutId,
        input: impl Fn(u32) -> vk::DescriptorImageInfo,
    ) -> Result<GroupId> {
        let set = self.descriptors.allocate(gpu, layout)?;
        for binding in &self.descriptors.layout(layout).bindings {
            let copy = vk::CopyDescriptorSet::default()
                .src_set(self.set(of))
                .src_binding(binding.binding)
                .dst_set(set.raw)
                .dst_binding(binding.binding)
                .descriptor_count(binding.descriptor_count);
            // SAFETY: no submission uses the new set, and the layouts differ only in the inputs.
            unsafe {
                if binding.descriptor_type == DescriptorType::INPUT_ATTACHMENT {
                    let info = [input(binding.binding)];
                    gpu.device.update_descriptor_sets(
                        &[descriptor::write(set, binding).image_info(&info)],
                        &[],
                    );
                } else {
                    gpu.device.update_descriptor_sets(&[], &[copy]);
                }
            }
        }
        Ok(self.insert(set, self.draw_stages(of)))
    }

    #[inline]
    pub fn set(&self, id: GroupId) -> vk::DescriptorSet {
        self.raw[id.0 as usize]
    }

    /// The layout of the table of materials for groups of a layout.
    pub fn table_layout(&mut self, gpu: &Gpu, of: LayoutId, length: u32) -> Result<LayoutId> {
        self.materials.layout(gpu, &mut self.descriptors, of, length)
    }

    /// A group's place in that table.
    #[inline(always)]
    pub fn material(&mut self, gpu: &Gpu, id: GroupId) -> Result<Element> {
        match self.materials.find(id) {
            Some(element) => Ok(element),
            None => self.materials.add(gpu, &mut self.descriptors, id, self.all[id].0),
        }
    }

    /// The stages of drawing that can use a group's images and storage buffers.
    pub fn draw_stages(&self, id: GroupId) -> vk::PipelineStageFlags {
        self.all[id].1
    }

    pub fn destroy(&mut self, id: GroupId) {
        let (set, _) = self.all.remove(id);
        self.materials.remove(id, self.descriptors.layout_of(set));
        // SAFETY: by the contract no submission uses it.
        unsafe { self.descriptors.free(set) };
    }

    pub fn trim(&mut self, gpu: &Gpu, trim: Trim) {
        self.descriptors.trim(gpu, trim);
        if trim == Trim::All {
            (self.image_infos, self.buffer_infos) = Default::default();
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        self.descriptors.destroy_all(gpu);
    }
}
