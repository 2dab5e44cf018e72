//! Variants of a pipeline, for passes that are not quite what the facade made it for.
//!
//! A subpass of a chain, a window of another format, a rotated screen and a view that is drawn by
//! itself each need one. It goes with its pipeline, and is compiled when a draw first needs it, unless
//! that pipeline is made in the background while a window needs the variant. One
//! that reads from the tile has a program and group layouts of its own, in which input attachments
//! take the place of those textures. No draw waits for a batched one.

use crate::device::gpu::Gpu;
use crate::resource::batch_source::Batch;
use crate::resource::bind_group::BindGroups;
use crate::resource::pipeline::Pipelines;
use crate::resource::pipeline_state::{PipelineState, Variation};
use crate::resource::program::{Programs, Traits};
use arrayvec::ArrayVec;
use upright_core::backend::{LayoutId, PipelineId, ProgramDesc, ProgramId, Urgency};
use upright_core::shader::{EntryPoint, Slot, Spirv};
use upright_core::{MAX_GROUPS, Map, Result, Table};

/// By group, the layout that takes its place where some of its bindings are inputs.
pub(crate) type InputLayouts = [Option<LayoutId>; MAX_GROUPS];

/// The owners of what variants are made of.
pub(crate) struct Parts<'a> {
    pub pipelines: &'a mut Pipelines,
    pub programs: &'a mut Programs,
    pub bind_groups: &'a mut BindGroups,
}

#[derive(Default)]
struct Variant {
    pipeline: Option<PipelineId>,
    program: Option<ProgramId>,
    layouts: InputLayouts,
}

struct Base {
    state: PipelineState,
    program: ProgramId,
    traits: Traits,
    name: Box<str>,
    variants: Vec<(Variation, Variant)>,
}

/// A batched form, and its pipeline unless there can be none.
type Answer = (Batch, Option<PipelineId>);

/// What is kept of each pipeline that draws.
#[derive(Default)]
pub(crate) struct Variants {
    bases: Table<Box<Base>, PipelineId>,
    /// For a pipeline or variant, what was last found when asked for a batched form without materials,
    /// and for one with.
    last_batched: Table<[Option<Answer>; 2], PipelineId>,
    /// How many of them read images in their vertex shader.
    vertex_readers: usize,
    /// What each variant is of.
    origins: Map<PipelineId, (PipelineId, Variation)>,
}

impl Variants {
    pub fn add(
        &mut self,
        id: PipelineId,
        state: PipelineState,
        program: (ProgramId, Traits),
        name: &str,
    ) {
        let (program, traits) = program;
        self.vertex_readers += usize::from(traits.reads_images_per_vertex);
        self.bases.insert(
            id,
            Box::new(Base { state, program, traits, name: name.into(), variants: Vec::new() }),
        );
    }

    pub fn traits(&self, id: PipelineId) -> Traits {
        self.bases[id].traits
    }

    #[inline]
    pub fn any_reads_images_per_vertex(&self) -> bool {
        self.vertex_readers > 0
    }

    /// What is left of a variation for one pipeline.
    fn needed(&self, id: PipelineId, variation: Variation) -> Variation {
        let first_view = if self.bases[id].traits.reads_view { variation.first_view } else { 0 };
        Variation { first_view, ..variation }
    }

    /// Whether a variant has yet to be started.
    pub fn lacks(&self, id: PipelineId, variation: Variation) -> bool {
        let variation = self.needed(id, variation);
        variation != Variation::default()
            && self.bases[id].variants.iter().all(|it| it.0 != variation)
    }

    /// The pipeline to bind in place of `id`, with the layouts that its groups need. Unless it is
    /// needed now, it may still be compiling.
    pub fn get(
        &mut self,
        gpu: &Gpu,
        mut parts: Parts<'_>,
        id: PipelineId,
        variation: Variation,
        urgency: Urgency,
    ) -> Result<(PipelineId, InputLayouts)> {
        let variation = self.needed(id, variation);
        if variation == Variation::default() {
            return Ok((id, InputLayouts::default()));
        }
        let base = &mut self.bases[id];
        if let Some(index) = base.variants.iter().position(|it| it.0 == variation) {
            let Variant { pipeline, layouts, .. } = base.variants[index].1;
            let pipeline = pipeline.expect("only whole variants are kept");
            if parts.pipelines.is_ready(gpu, pipeline, urgency == Urgency::Now).is_ok() {
                return Ok((pipeline, layouts));
            }
            // It may have failed long ago, for want of memory that is free now.
            let (_, failed) = base.variants.swap_remove(index);
            self.forget(&failed);
            failed.destroy(gpu, &mut parts);
        }
        let base = &mut self.bases[id];
        let mut variant = Variant::default();
        let made = variant.build(gpu, &mut parts, base, &variation, urgency);
        let pipeline = made.inspect_err(|_| variant.destroy(gpu, &mut parts))?;
        let layouts = variant.layouts;
        base.variants.push((variation, variant));
        self.origins.insert(pipeline, (id, variation));
        Ok((pipeline, layouts))
    }

    /// The furthest batched form that a pipeline or variant has taken.
    #[inline]
    pub fn last_batch(&self, id: PipelineId) -> Option<Batch> {
        self.last_batched
            .get(id)?
            .iter()
            .rev()
            .flatten()
            .find_map(|&(batch, found)| found.map(|_| batch))
    }

    /// A batched form of a pipeline or variant, if it has one and that is ready.
    #[inline]
    pub fn batched(
        &mut self,
        gpu: &Gpu,
        parts: Parts<'_>,
        id: PipelineId,
        batch: Batch,
        wait: bool,
    ) -> Result<Option<PipelineId>> {
        match self.last_batched.get(id).and_then(|it| it[usize::from(batch != Batch::Uniforms)]) {
            Some((known, found)) if known == batch => Ok(found),
            _ => self.find_batched(gpu, parts, id, batch, wait),
        }
    }

    #[inline(never)]
    fn find_batched(
        &mut self,
        gpu: &Gpu,
        Parts { pipelines, programs, bind_groups }: Parts<'_>,
        id: PipelineId,
        batch: Batch,
        wait: bool,
    ) -> Result<Option<PipelineId>> {
        let (of, variation) = self.origins.get(&id).copied().unwrap_or((id, Variation::default()));
        let base = &self.bases[of];
        let source = programs.get(base.program).batch_source.as_ref();
        let mut found = None;
        if source.is_some_and(|source| source.has(batch))
            && variation.inputs[0].is_none()
            && !base.state.has_attributes_per_instance()
        {
            let variation = Variation { batch: Some(batch), ..variation };
            let parts = Parts { pipelines, programs, bind_groups };
            let urgency = if wait { Urgency::Now } else { Urgency::Background };
            // Asking for one that has failed would start it again, in every frame.
            let known =
                base.variants.iter().find(|it| it.0 == variation).and_then(|it| it.1.pipeline);
            let made = known
                .map_or_else(|| self.get(gpu, parts, of, variation, urgency).map(|it| it.0), Ok);
            match made.and_then(|made| Ok((made, pipelines.is_ready(gpu, made, wait)?))) {
                Ok((_, false)) => return Ok(None),
                Ok((made, true)) => found = Some(made),
                Err(error) if wait => return Err(error),
                // The plain pipeline draws the same.
                Err(_) => {}
            }
        }
        let mut answers = self.last_batched.get(id).copied().unwrap_or_default();
        answers[usize::from(batch != Batch::Uniforms)] = Some((batch, found));
        self.last_batched.insert(id, answers);
        Ok(found)
    }

    fn forget(&mut self, variant: &Variant) {
        if let Some(id) = variant.pipeline {
            self.origins.remove(&id);
            self.last_batched.remove(id);
        }
    }

    /// The variants that a pipeline of any kind has so far, but for those that no draw waits for.
    pub fn of(&self, id: PipelineId) -> impl Iterator<Item = PipelineId> {
        self.bases
            .get(id)
            .into_iter()
            .flat_map(|base| &base.variants)
            .filter(|it| it.0.batch.is_none())
            .filter_map(|it| it.1.pipeline)
    }

    /// Destroys some variants of every pipeline. No submission uses them.
    pub fn evict(
        &mut self,
        gpu: &Gpu,
        mut parts: Parts<'_>,
        is_stale: impl Fn(&Variation) -> bool,
    ) {
        let stale = self
            .bases
            .values_mut()
            .flat_map(|base| base.variants.extract_if(.., |it| is_stale(&it.0)));
        for (_, variant) in stale.collect::<Vec<_>>() {
            self.forget(&variant);
            variant.destroy(gpu, &mut parts);
        }
    }

    /// Forgets a pipeline of any kind, and destroys its variants. No submission uses it.
    pub fn remove(&mut self, gpu: &Gpu, mut parts: Parts<'_>, id: PipelineId) {
        let Some(base) = self.bases.remove(id) else { return };
        self.vertex_readers -= usize::from(base.traits.reads_images_per_vertex);
        self.last_batched.remove(id);
        for (_, variant) in &base.variants {
            self.forget(variant);
            variant.destroy(gpu, &mut parts);
        }
    }
}

impl Variant {
    fn build(
        &mut self,
        gpu: &Gpu,
        parts: &mut Parts<'_>,
        base: &Base,
        variation: &Variation,
        urgency: Urgency,
    ) -> Result<PipelineId> {
        let source = parts.programs.get(base.program).tile_source.clone();
        if let Some(source) = source.filter(|_| variation.inputs[0].is_some()) {
            let mut groups = source.groups.clone();
            for (group, layout) in (0..).zip(&mut groups) {
                let is_input = |binding| source.inputs.contains(&Slot { group, binding });
                if let Some(id) =
                    layout.filter(|_| source.inputs.iter().any(|it| it.group == group))
                {
                    *layout = Some(parts.bind_groups.create_input_layout(gpu, id, is_input)?);
                    self.layouts[group as usize] = *layout;
                }
            }
            let mut fragment = source.fragment.clone();
            fragment.spirv.iter_mut().for_each(|it| number_inputs(it, &variation.inputs));
            let stages: ArrayVec<&EntryPoint, 2> = [&source.vertex, &fragment].into();
            let desc = ProgramDesc {
                name: &base.name,
                stages: &stages,
                groups: &groups,
                uniform_bytes: source.uniform_bytes,
            };
            self.program = Some(parts.programs.create(gpu, parts.bind_groups, &desc)?);
        }
        let program = match variation.batch {
            Some(batch) => {
                parts.programs.batched(gpu, parts.bind_groups, base.program, batch, &base.name)?
            }
            None => self.program.unwrap_or(base.program),
        };
        let program = parts.programs.get(program);
        let state = base.state.varied(program, variation);

        let pipeline =
            parts.pipelines.create(gpu, state, program.interface, &base.name, urgency)?;
        Ok(*self.pipeline.insert(pipeline))
    }

    fn destroy(&self, gpu: &Gpu, parts: &mut Parts<'_>) {
        self.pipeline.inspect(|&id| parts.pipelines.destroy(gpu, id));
        self.program.inspect(|&id| parts.programs.destroy(gpu, id));
        self.layouts.iter().flatten().for_each(|&id| parts.bind_groups.destroy_layout(gpu, id));
    }
}

/// Gives each input attachment of a shader the index that its slot has among the subpass's inputs.
fn number_inputs(spirv: &mut Spirv, inputs: &[Option<Slot>]) {
    const DECORATE: u32 = 4 << 16 | 71;
    const BINDING: u32 = 33;
    const DESCRIPTOR_SET: u32 = 34;
    const INPUT_ATTACHMENT_INDEX: u32 = 43;
    let spilled = spirv.spilled.as_mut().map(|it| &mut it.words);
    for words in spilled.into_iter().chain([&mut spirv.words]) {
        // After the header, each instruction starts with its length.
        let next = |&at: &usize| Some(at + (*words.get(at)? as usize >> 16).max(1));
        let starts =
            std::iter::successors(Some(5), next).filter(|&at| words.get(at) == Some(&DECORATE));
        let decorations: Vec<_> = starts.map(|at| (words[at + 1], words[at + 2], at + 3)).collect();
        for &(variable, _, index_at) in
            decorations.iter().filter(|it| it.1 == INPUT_ATTACHMENT_INDEX)
        {
            let value = |kind| {
                decorations.iter().find(|it| (it.0, it.1) == (variable, kind)).map(|it| words[it.2])
            };
            let slot = value(DESCRIPTOR_SET)
                .zip(value(BINDING))
                .map(|(group, binding)| Slot { group, binding });
            let index = inputs.iter().position(|input| *input == slot);
            words[index_at] = index.expect("by the contract it is among the inputs") as u32;
        }
    }
}
