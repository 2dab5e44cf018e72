//! Tables of materials: groups of textures and samplers, as elements of arrays that shaders index.
//!
//! A table has the bindings of one layout, each as an array, in pages of one descriptor set. A group
//! is written to a free element when a batched draw first needs it, and leaves when it is destroyed.
//! The arrays are partly bound and updated after binding, so that disturbs no other draw.

use crate::device::gpu::Gpu;
use crate::resource::batched_spirv::MOST_MATERIALS;
use crate::resource::descriptor::{self, Binding, Descriptors, Set};
use ash::vk::{self, DescriptorBindingFlags as Flags, DescriptorType};
use upright_core::backend::{GroupId, LayoutId};
use upright_core::{FreeList, Map, Result};

/// Shorter arrays would end most batches at a page's edge.
const LEAST_MATERIALS: u32 = 8;

struct Table {
    layout: LayoutId,
    length: u32,
    pages: Vec<Set>,
    elements: FreeList,
}

/// Where a shader finds a group.
#[derive(Clone, Copy, Default)]
pub(crate) struct Element {
    /// Null unless the group is in a table.
    pub page: vk::DescriptorSet,
    pub index: u32,
    /// In all of its table.
    number: u32,
}

#[derive(Default)]
pub(crate) struct Materials {
    /// By the groups' own layout.
    tables: Map<LayoutId, Table>,
    /// By group.
    elements: Vec<Element>,
    /// What each binding has, for the groups that can be materials.
    contents: upright_core::Table<Box<[vk::DescriptorImageInfo]>, GroupId>,
}

/// The length of a layout's arrays, if it can have a table. Half of each limit is left to other groups.
pub(crate) fn table_length(gpu: &Gpu, bindings: &[Binding]) -> Option<u32> {
    let count = |kind| {
        let of_kind = bindings.iter().filter(|it| it.descriptor_type == kind);
        of_kind.filter(|it| it.descriptor_count == 1).count() as u32
    };
    let [images, samplers] = [DescriptorType::SAMPLED_IMAGE, DescriptorType::SAMPLER].map(count);
    let (features, limits) = (&gpu.features, gpu.limits());
    let room = [
        (limits.max_per_stage_descriptor_sampled_images, images),
        (limits.max_descriptor_set_sampled_images, images),
        (limits.max_per_stage_resources, images),
        (limits.max_per_stage_descriptor_samplers, samplers),
        (limits.max_descriptor_set_samplers, samplers),
    ];
    let most = room.iter().filter_map(|(limit, count)| (limit / 2).checked_div(*count)).min()?;
    let can_index = features.non_uniform_indexing
        && features.partly_bound_arrays
        && features.core.shader_sampled_image_array_dynamic_indexing == vk::TRUE;
    (can_index && images + samplers == bindings.len() as u32 && most >= LEAST_MATERIALS)
        .then(|| most.min(MOST_MATERIALS))
}

impl Materials {
    /// The layout of a table's pages, which is made if need be.
    pub fn layout(
        &mut self,
        gpu: &Gpu,
        descriptors: &mut Descriptors,
        of: LayoutId,
        length: u32,
    ) -> Result<LayoutId> {
        if let Some(table) = self.tables.get(&of) {
            return Ok(table.layout);
        }
        let bindings = descriptors.layout(of).bindings.iter().map(|it| it.descriptor_count(length));
        let flags =
            Flags::PARTIALLY_BOUND | Flags::UPDATE_AFTER_BIND | Flags::UPDATE_UNUSED_WHILE_PENDING;
        let layout = descriptors.create_layout_with(gpu, bindings.collect(), flags)?;
        self.tables
            .insert(of, Table { layout, length, pages: Vec::new(), elements: FreeList::default() });
        Ok(layout)
    }

    /// Notes a new group, whose layout can have a table.
    pub fn note(&mut self, id: GroupId, contents: &[vk::DescriptorImageInfo]) {
        self.contents.insert(id, contents.into());
    }

    #[inline(always)]
    pub fn find(&self, id: GroupId) -> Option<Element> {
        self.elements.get(id.0 as usize).copied().filter(|it| it.page != vk::DescriptorSet::null())
    }

    /// Writes a group into the table of its layout, which has been made.
    #[cold]
    pub fn add(
        &mut self,
        gpu: &Gpu,
        descriptors: &mut Descriptors,
        id: GroupId,
        set: Set,
    ) -> Result<Element> {
        let table = self.tables.get_mut(&descriptors.layout_of(set)).expect("its pipeline made it");
        let number: u32 = table.elements.allocate();
        let (page, index) = ((number / table.length) as usize, number % table.length);
        if page == table.pages.len() {
            let made = descriptors.allocate(gpu, table.layout);
            table.pages.push(made.inspect_err(|_| table.elements.free(number))?);
        }
        let (page, bindings) = (table.pages[page], &descriptors.layout(table.layout).bindings);
        for (binding, info) in bindings.iter().zip(self.contents[id].chunks(1)) {
            let write = descriptor::write(page, binding).dst_array_element(index).image_info(info);
            // SAFETY: no submission uses this element, and its binding may be written meanwhile.
            unsafe { gpu.device.update_descriptor_sets(&[write], &[]) };
        }
        self.elements.resize(self.elements.len().max(id.0 as usize + 1), Element::default());
        self.elements[id.0 as usize] = Element { page: page.raw, index, number };
        Ok(self.elements[id.0 as usize])
    }

    /// No submission uses the group.
    pub fn remove(&mut self, id: GroupId, layout: LayoutId) {
        self.contents.remove(id);
        if let Some((element, table)) = self.find(id).zip(self.tables.get_mut(&layout)) {
            table.elements.free(element.number);
            self.elements[id.0 as usize] = Element::default();
        }
    }

    /// # Safety
    /// All groups and pipelines of the layout have been destroyed.
    pub unsafe fn remove_layout(&mut self, gpu: &Gpu, descriptors: &mut Descriptors, of: LayoutId) {
        let Some(Table { layout, pages, .. }) = self.tables.remove(&of) else { return };
        // SAFETY: only those pipelines' draws have used the pages.
        unsafe {
            pages.into_iter().for_each(|page| descriptors.free(page));
            descriptors.destroy_layout(gpu, layout);
        }
    }
}
