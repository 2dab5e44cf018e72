//! The driver's programs and pipelines. A user's pipeline is one program, with a variant for each
//! kind of target that it has been used on.

use super::bind_groups::FastKey;
use super::layouts::Layouts;
use super::variant;
use crate::gpu::{Gpu, PipelineIndex, SignatureId};
use crate::handle::pipeline::PipelineInfo;
use crate::handle::pipeline_key::Entry;
use crate::handle::target::Signature;
use std::ops::Range;
use std::sync::Arc;
use upright_core::backend::{LayoutId, Object, PipelineId, ProgramDesc, ProgramId};
use upright_core::command::{Command, Item, Stream};
use upright_core::plan::Effects;
use upright_core::shader::{Binding, BindingKind, DrawValue, EntryPoint, Slot, Stage};
use upright_core::{
    Error, MAX_GROUPS, Map, Result, Stencil, StencilFace, StencilOp, Table, VertexLayout, error,
};

/// What a draw needs of one vertex buffer slot.
pub(crate) struct VertexNeed {
    pub slot: usize,
    pub stride: u32,
    /// Bytes from an element's start to the end of its last attribute that is read.
    pub extent: u32,
    pub per_instance: bool,
}

/// A pipeline, with what draws ask of it worked out beforehand.
pub(crate) struct PipelineSlot {
    pub info: Arc<PipelineInfo>,
    pub vertex_needs: Vec<VertexNeed>,
    /// By group; `None` where the shaders use none.
    pub layouts: [Option<LayoutId>; MAX_GROUPS],
    /// The same, as draws look for them.
    pub fast_keys: [FastKey; MAX_GROUPS],
    /// The groups that the shaders use, a bit each.
    pub used_groups: u32,
    pub uniform_size: u32,
    /// Textures whose sampler is in another group.
    pub split_pairs: Vec<(Slot, Slot)>,
    pub effects: Effects,
    /// Whether the backend must reorder indices, for flat varyings to take the first vertex.
    pub reorders_indices: bool,
    /// Whether its draws could not tell a mesh's copy in the mesh pool from the mesh.
    pub can_pool: bool,
    program: ProgramId,
    variants: Vec<Variant>,
}

struct Variant {
    /// `None` for a compute pipeline.
    target: Option<SignatureId>,
    id: PipelineId,
    /// False while it is compiled in the background.
    is_ready: bool,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    pub slots: Table<PipelineSlot, PipelineIndex>,
    /// Those from loaders that the driver has refused.
    failed: Map<PipelineIndex, Error>,
    /// For each of the driver's pipelines, what [`PipelineKey::covers`] says.
    ///
    /// [`PipelineKey::covers`]: crate::handle::pipeline_key::PipelineKey::covers
    covers: Table<u8, PipelineId>,
    signatures: Vec<Signature>,
    signature_ids: Map<Signature, SignatureId>,
}

impl Pipelines {
    /// A small number for a kind of target.
    pub fn intern(&mut self, signature: &Signature) -> SignatureId {
        self.signature_ids.get(signature).copied().unwrap_or_else(|| {
            let id = SignatureId(self.signatures.len() as u32);
            self.signatures.push(signature.clone());
            self.signature_ids.insert(signature.clone(), id);
            id
        })
    }

    pub fn signature(&self, id: SignatureId) -> &Signature {
        &self.signatures[id.0 as usize]
    }

    /// Makes a pipeline's program, and all of a compute pipeline, unless that has been done.
    pub fn add(
        &mut self,
        gpu: &mut Gpu,
        layouts: &mut Layouts,
        id: PipelineIndex,
        info: &Arc<PipelineInfo>,
        background: bool,
    ) -> Result<()> {
        if self.slots.get(id).is_some() {
            return Ok(());
        }
        let compute = info.key.stages[0].get().stage == Stage::Compute;
        let mut groups = [None; MAX_GROUPS];
        let program =
            create_program(gpu, layouts, info, compute, &mut groups).inspect_err(|_| {
                groups.into_iter().flatten().for_each(|layout| layouts.release(gpu, layout));
            })?;
        self.slots.insert(id, describe(gpu, info, program, groups));
        if compute {
            self.poll(gpu, id, None, !background).inspect_err(|_| self.remove(gpu, layouts, id))?;
        }
        Ok(())
    }

    /// Has every use of a pipeline that could not be made give this error.
    pub fn note_failed(&mut self, id: PipelineIndex, error: Error) {
        self.failed.insert(id, error);
    }

    pub fn remove(&mut self, gpu: &mut Gpu, layouts: &mut Layouts, id: PipelineIndex) {
        self.failed.remove(&id);
        let Some(slot) = self.slots.remove(id) else { return };
        slot.variants.iter().for_each(|variant| gpu.retire(Object::Pipeline(variant.id), 0));
        gpu.retire(Object::Program(slot.program), 0);
        slot.layouts.into_iter().flatten().for_each(|layout| layouts.release(gpu, layout));
    }

    /// The colour buffers, a bit each, that the first draw of a pass's commands overwrites in full.
    #[inline]
    pub fn covered_by(&self, stream: &Stream, span: &Range<u32>) -> u8 {
        let [Command::Pipeline(id), rest @ ..] = stream.span(span) else { return 0 };
        let covers = self.covers.get(*id).copied().unwrap_or(0);
        // Any viewport or scissor would come between the pipeline and its draw.
        let mut draws =
            rest.iter().filter(|it| !matches!(it, Command::Bind(..) | Command::Uniforms(_)));
        let is_quad = |draw: &Command| match *draw {
            Command::Run(run) if !run.indexed => {
                matches!(stream.items(run), [Item { first: 0, count: 3, .. }, ..])
            }
            _ => matches!(draw, Command::Draw { first: 0, count: 3, .. }),
        };
        if covers != 0 && draws.next().is_some_and(is_quad) { covers } else { 0 }
    }

    /// The driver's pipeline for a kind of target, if it is ready.
    #[inline]
    pub fn find(
        &self,
        id: PipelineIndex,
        target: Option<SignatureId>,
    ) -> Option<(&PipelineSlot, PipelineId)> {
        let slot = self.slots.get(id)?;
        let variant = slot.variants.iter().find(|it| it.target == target && it.is_ready)?;
        Some((slot, variant.id))
    }

    /// The driver's pipeline for a kind of target, made or waited for if need be.
    pub fn variant(
        &mut self,
        gpu: &mut Gpu,
        id: PipelineIndex,
        target: Option<SignatureId>,
    ) -> Result<PipelineId> {
        let made = self.poll(gpu, id, target, true)?;
        made.ok_or_else(|| error!(Driver, "the driver did not finish compiling a pipeline"))
    }

    /// Starts to make a variant if need be, and returns it if it is ready.
    pub fn poll(
        &mut self,
        gpu: &mut Gpu,
        id: PipelineIndex,
        target: Option<SignatureId>,
        wait: bool,
    ) -> Result<Option<PipelineId>> {
        let Some(slot) = self.slots.get_mut(id) else {
            let missing = || error!(Driver, "a pipeline could not be made; build it again");
            return Err(self.failed.get(&id).cloned().unwrap_or_else(missing));
        };
        let (info, program) = (&*slot.info, slot.program);
        let named = |error: Error| error.within("pipeline", &info.key.name);
        let index = slot.variants.iter().position(|variant| variant.target == target);
        if index.is_none() {
            let made = match target {
                Some(target) => {
                    variant::create(gpu, info, program, &self.signatures[target.0 as usize], !wait)
                }
                None => gpu
                    .call(|driver| driver.create_compute_pipeline(program, &info.key.name, !wait)),
            };
            let id = made.map_err(named)?;
            self.covers.insert(id, info.key.covers());
            slot.variants.push(Variant { target, id, is_ready: wait });
        }
        let index = index.unwrap_or(slot.variants.len() - 1);
        let Variant { id, is_ready, .. } = &mut slot.variants[index];
        if !*is_ready {
            match gpu.call(|driver| driver.is_pipeline_ready(*id, wait)) {
                Ok(ready) => *is_ready = ready,
                Err(error) => {
                    gpu.retire(Object::Pipeline(slot.variants.swap_remove(index).id), 0);
                    return Err(named(error));
                }
            }
        }
        Ok(is_ready.then_some(*id))
    }
}

/// Leaves in `groups` the layouts that it has acquired, also when it fails.
fn create_program(
    gpu: &mut Gpu,
    layouts: &mut Layouts,
    info: &PipelineInfo,
    compute: bool,
    groups: &mut [Option<LayoutId>; MAX_GROUPS],
) -> Result<ProgramId> {
    for (group, layout) in (0..).zip(groups.iter_mut()) {
        *layout = layouts.acquire(gpu, &info.interface, group, compute)?;
    }
    let desc = ProgramDesc {
        name: &info.key.name,
        stages: &info.key.stages.iter().map(Entry::get).collect::<Vec<_>>(),
        groups: &groups[..groups.iter().rposition(Option::is_some).map_or(0, |last| last + 1)],
        uniform_bytes: info.interface.uniform_size.next_multiple_of(16),
    };
    gpu.call(|driver| driver.create_program(&desc))
}

fn describe(
    gpu: &Gpu,
    info: &Arc<PipelineInfo>,
    program: ProgramId,
    layouts: [Option<LayoutId>; MAX_GROUPS],
) -> PipelineSlot {
    let need = |(slot, layout): (usize, &VertexLayout)| {
        let extent =
            layout.attributes.iter().map(|read| read.offset + read.format.bytes()).max()?;
        Some(VertexNeed { slot, stride: layout.stride, extent, per_instance: layout.per_instance })
    };
    let (raster, interface) = (&info.key.raster, &info.interface);
    let writes_storage = interface.bindings.iter().any(|binding| {
        matches!(
            binding.kind,
            BindingKind::Storage { writable: true, .. }
                | BindingKind::StorageTexture { writable: true, .. }
        )
    });
    let mut effects = Effects::empty();
    effects.set(Effects::WRITES_DEPTH, raster.depth.write);
    let changes =
        |face: StencilFace| [face.fail, face.depth_fail, face.pass] != [StencilOp::Keep; 3];
    let writes = |it: Stencil| it.write_mask != 0 && (changes(it.front) || changes(it.back));
    effects.set(Effects::WRITES_STENCIL, raster.stencil.is_some_and(writes));
    effects.set(Effects::WRITES_STORAGE, writes_storage);
    let own_pixel =
        |bindings: &[Binding]| bindings.iter().filter(|binding| binding.at_own_pixel).count();
    let is_shared =
        |fragment: &EntryPoint| own_pixel(&fragment.bindings) != own_pixel(&interface.bindings);
    effects.set(Effects::LEAVES_TILE, info.key.fragment().is_some_and(is_shared));
    let vertex_needs: Vec<_> = info.vertex_buffers.iter().enumerate().filter_map(need).collect();
    let reorders_indices = info.key.fragment().is_some_and(|fragment| fragment.needs_first_vertex)
        && raster.topology != upright_core::Topology::Points
        && !gpu.caps().has(upright_core::Capability::FirstVertexFlat);
    let counts_vertices =
        |it: &DrawValue| matches!(it, DrawValue::VertexIndex | DrawValue::BaseVertex);
    PipelineSlot {
        info: info.clone(),
        can_pool: !vertex_needs.is_empty()
            && vertex_needs.iter().all(|need| !need.per_instance && need.extent <= need.stride)
            && !info.key.stages[0].get().draw_values.iter().any(counts_vertices)
            && !reorders_indices,
        vertex_needs,
        layouts,
        fast_keys: layouts.map(FastKey::of),
        used_groups: layouts
            .iter()
            .rfold(0, |bits, layout| bits << 1 | u32::from(layout.is_some())),
        uniform_size: interface.uniform_size,
        split_pairs: interface
            .pairs
            .iter()
            .filter(|pair| pair.0.group != pair.1.group)
            .copied()
            .collect(),
        effects,
        reorders_indices,
        program,
        variants: Vec::new(),
    }
}
