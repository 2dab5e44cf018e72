//! Which batched forms a program can have on this device, and what they are made from.

use crate::convert;
use crate::device::caps::most_samplers;
use crate::device::gpu::Gpu;
use crate::resource::batched_spirv::{self, Form, SPILLED_SET};
use crate::resource::bind_group::BindGroups;
use crate::resource::material;
use crate::resource::stage::{code, free_set};
use arrayvec::ArrayVec;
use ash::vk::{DescriptorType, ShaderStageFlags as Stages};
use std::rc::Rc;
use upright_core::backend::{LayoutId, ProgramDesc};

use upright_core::shader::EntryPoint;
use upright_core::{MAX_GROUPS, Result};

/// A batched form of a program.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Batch {
    /// Its draws differ in their uniforms.
    Uniforms,
    /// And in the group at this index, which is an element of a table of materials.
    Materials(u8),
}

/// What it takes to make a program's batched forms.
pub(crate) struct BatchSource {
    stages: ArrayVec<(Stages, Vec<u32>), 2>,
    groups: Vec<Option<LayoutId>>,
    pub uniform_bytes: u32,
    /// A location that neither stage uses.
    varying: u32,
    fragment_has_uniforms: bool,
    /// By group, the length of its table's arrays, if it can have one.
    table_lengths: [Option<u32>; MAX_GROUPS],
}

impl BatchSource {
    pub fn of(gpu: &Gpu, groups: &BindGroups, desc: &ProgramDesc<'_>) -> Option<Rc<Self>> {
        let (limits, fragment) = (gpu.limits(), desc.stages.get(1));
        let fragment_has_uniforms = fragment.is_some_and(|it| it.uniforms.is_some());
        let varyings =
            desc.stages[0].outputs.iter().chain(fragment.into_iter().flat_map(|it| &it.inputs));
        let varying = varyings.map(|it| it.location + 1).max().unwrap_or(0);
        let bindings = || desc.groups.iter().flatten().flat_map(|&id| &groups.layout(id).bindings);
        let storage = bindings()
            .filter(|it| it.descriptor_type == DescriptorType::STORAGE_BUFFER)
            .count() as u32;
        let descriptors: u32 = bindings().map(|it| it.descriptor_count).sum();
        let outputs = fragment.map_or(0, |it| it.outputs.len() as u32);
        let components =
            limits.max_vertex_output_components.min(limits.max_fragment_input_components);
        let fits = desc.has_batched_form()
            && free_set(desc.groups) < limits.max_bound_descriptor_sets
            && storage < limits.max_per_stage_descriptor_storage_buffers
            && storage + outputs < limits.max_fragment_combined_output_resources
            && descriptors + outputs < limits.max_per_stage_resources / 2
            // Built-in outputs may take up to four locations.
            && 4 * (varying + 5) <= components
            // These GPUs are at their best with uniforms that are the same for a whole draw.
            && !(gpu.tiles && fragment_has_uniforms);
        fits.then_some(())?;
        let table_length = |group: usize| {
            let length =
                material::table_length(gpu, &groups.layout((*desc.groups.get(group)?)?).bindings);
            let most = most_samplers(limits).min(limits.max_per_stage_descriptor_sampled_images);
            length.filter(|_| !gpu.tiles && descriptors <= most / 2)
        };
        let stage = |stage: &&EntryPoint| {
            let spills = stage.spirv.as_ref()?.spilled.is_some();
            Some((
                convert::stage(stage.stage),
                code(gpu, stage, spills.then_some(SPILLED_SET)).ok()?,
            ))
        };
        Some(Rc::new(Self {
            stages: desc.stages.iter().map(stage).collect::<Option<_>>()?,
            groups: desc.groups.to_vec(),
            uniform_bytes: desc.uniform_bytes,
            varying,
            fragment_has_uniforms,
            table_lengths: std::array::from_fn(table_length),
        }))
    }

    pub fn has(&self, batch: Batch) -> bool {
        match batch {
            Batch::Uniforms => true,
            Batch::Materials(group) => self.table_lengths[usize::from(group)].is_some(),
        }
    }

    /// A form that it has, with the layouts of that form's groups.
    pub fn form(
        &self,
        gpu: &Gpu,
        groups: &mut BindGroups,
        batch: Batch,
    ) -> Result<(Form, Vec<Option<LayoutId>>)> {
        let (mut layouts, mut materials) = (self.groups.clone(), None);
        if let Batch::Materials(group) = batch
            && let Some(layout) = &mut layouts[usize::from(group)]
            && let Some(length) = self.table_lengths[usize::from(group)]
        {
            *layout = groups.table_layout(gpu, *layout, length)?;
            materials = Some((group.into(), length));
        }
        let has_varying = self.fragment_has_uniforms || materials.is_some();
        let form = Form {
            set: free_set(&layouts),
            stride: self.uniform_bytes + if materials.is_some() { 16 } else { 0 },
            materials,
            varying: has_varying.then_some(self.varying),
        };
        Ok((form, layouts))
    }

    pub fn stages(&self, form: Form) -> Vec<(Stages, Vec<u32>)> {
        let derive = |(stage, words): &(Stages, Vec<u32>)| {
            (*stage, batched_spirv::derive(words, *stage == Stages::VERTEX, form))
        };
        self.stages.iter().map(derive).collect()
    }
}
