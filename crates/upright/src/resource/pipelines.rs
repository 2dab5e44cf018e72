//! The driver's pipelines. A user's pipeline has a variant for each kind of target that it has been
//! used on.
//!
//! A draw only starts to compile its variant. The frame waits for all of those together, just before
//! the driver is given its commands, so they are compiled side by side.

use super::bind_groups::FastKey;
use super::layouts::Layouts;
use super::programs::{GroupLayouts, Programs};
use super::variant;
use crate::gpu::{Gpu, PipelineIndex, SignatureId};
use crate::handle::list::Whereabouts;
use crate::handle::pipeline::PipelineInfo;
use crate::handle::target::Signature;
use std::ops::Range;
use std::sync::Arc;
use upright_core::backend::{Object, PipelineId, ProgramId, Urgency};
use upright_core::command::{Command, Item, Stream};
use upright_core::plan::Effects;
use upright_core::shader::{Binding, BindingKind, DrawValue, EntryPoint, Slot, Stage};
use upright_core::{
    Error, MAX_GROUPS, Map, Result, Set, Stencil, StencilFace, StencilOp, Table, VertexLayout,
    error,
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
    pub layouts: GroupLayouts,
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
    progress: Progress,
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    /// No command names it.
    Compiling,
    /// It is still compiling, and commands of the open frame name it.
    Awaited,
    Ready,
}

struct Awaited {
    pipeline: PipelineIndex,
    target: Option<SignatureId>,
    id: PipelineId,
    first_draw: Whereabouts,
    /// What an error starts with, to say which pass it is about. Empty while that is open.
    pass: String,
}

#[derive(Default)]
pub(crate) struct Pipelines {
    pub slots: Table<PipelineSlot, PipelineIndex>,
    programs: Programs,
    /// The variants that have been awaited in the open frame.
    awaited: Vec<Awaited>,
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
        let (program, groups) = self.programs.acquire(gpu, layouts, info)?;
        self.slots.insert(id, describe(gpu, info, program, groups));
        if info.key.stages[0].get().stage == Stage::Compute {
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
        self.programs.release(gpu, layouts, &slot.info, slot.program);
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

    /// The driver's pipeline for a kind of target, if commands may name it.
    #[inline]
    pub fn find(
        &self,
        id: PipelineIndex,
        target: Option<SignatureId>,
    ) -> Option<(&PipelineSlot, PipelineId)> {
        let slot = self.slots.get(id)?;
        let variant = slot
            .variants
            .iter()
            .find(|it| it.target == target && it.progress != Progress::Compiling)?;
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
        let urgency = if wait { Urgency::Now } else { Urgency::Background };
        let index = self.start(gpu, id, target, urgency)?;
        let PipelineSlot { info, variants, .. } = &mut self.slots[id];
        let Variant { id, progress, .. } = variants[index];
        if progress != Progress::Ready {
            match gpu.call(|driver| driver.is_pipeline_ready(id, wait)) {
                Ok(false) => return Ok(None),
                Ok(true) => variants[index].progress = Progress::Ready,
                Err(error) => {
                    // One that is awaited stays, and fails its frame too.
                    if progress == Progress::Compiling {
                        gpu.retire(Object::Pipeline(variants.swap_remove(index).id), 0);
                    }
                    return Err(error.within("pipeline", &info.key.name));
                }
            }
        }
        Ok(Some(id))
    }

    /// Lets the open frame's commands name a variant, which is started if need be.
    pub fn start_for_frame(
        &mut self,
        gpu: &mut Gpu,
        id: PipelineIndex,
        target: Option<SignatureId>,
        first_draw: Whereabouts,
    ) -> Result<()> {
        let index = self.start(gpu, id, target, Urgency::Frame)?;
        let variant = &mut self.slots[id].variants[index];
        if variant.progress == Progress::Compiling {
            variant.progress = Progress::Awaited;
            let (pipeline, id, pass) = (id, variant.id, String::new());
            self.awaited.push(Awaited { pipeline, target, id, first_draw, pass });
        }
        Ok(())
    }

    /// Ends a pass. `blame` says of an error that it is about that pass.
    #[inline]
    pub fn end_pass(&mut self, blame: &dyn Fn(Error) -> Error) {
        for awaited in self.awaited.iter_mut().rev().take_while(|it| it.pass.is_empty()) {
            awaited.pass = blame(error!(Driver, "")).to_string();
        }
    }

    /// Waits for the variants that the frame names, or only for those of one list. If one fails,
    /// those commands must not be run.
    #[inline]
    pub fn finish_awaited(&mut self, gpu: &mut Gpu, list: Option<&Stream>) -> Result<()> {
        if self.awaited.is_empty() { Ok(()) } else { self.wait_for_each(gpu, list) }
    }

    #[cold]
    fn wait_for_each(&mut self, gpu: &mut Gpu, list: Option<&Stream>) -> Result<()> {
        let named = |it: &Command| if let Command::Pipeline(id) = *it { Some(id) } else { None };
        let named = list.map(|it| it.commands.iter().filter_map(named).collect::<Set<_>>());
        for index in 0..self.awaited.len() {
            let Awaited { pipeline, target, id, first_draw, .. } = self.awaited[index];
            if named.as_ref().is_none_or(|it| it.contains(&id))
                && let Err(error) = self.variant(gpu, pipeline, target)
            {
                let (pass, error) = (&self.awaited[index].pass, first_draw.locate(&error));
                return Err(Error::from_arguments(error.kind(), format_args!("{pass}{error}")));
            }
        }
        if list.is_none() {
            self.awaited.clear();
        }
        Ok(())
    }

    /// Follows a frame that was not submitted. Its unfinished variants are dropped, so that no later
    /// frame inherits their failure.
    pub fn forget_awaited(&mut self, gpu: &mut Gpu) {
        for Awaited { pipeline, id, .. } in self.awaited.drain(..) {
            let variants = &mut self.slots[pipeline].variants;
            if let Some(index) =
                variants.iter().position(|it| it.id == id && it.progress == Progress::Awaited)
            {
                variants.swap_remove(index);
                gpu.retire(Object::Pipeline(id), 0);
            }
        }
    }

    /// Makes a variant unless there is one, and gives its index.
    fn start(
        &mut self,
        gpu: &mut Gpu,
        id: PipelineIndex,
        target: Option<SignatureId>,
        urgency: Urgency,
    ) -> Result<usize> {
        let Some(slot) = self.slots.get_mut(id) else {
            let missing = || error!(Driver, "a pipeline could not be made; build it again");
            return Err(self.failed.get(&id).cloned().unwrap_or_else(missing));
        };
        if let Some(index) = slot.variants.iter().position(|variant| variant.target == target) {
            return Ok(index);
        }
        let (info, program) = (&*slot.info, slot.program);
        let made = match target {
            Some(target) => {
                variant::create(gpu, info, program, &self.signatures[target.0 as usize], urgency)
            }
            None => gpu.call(|it| it.create_compute_pipeline(program, &info.key.name, urgency)),
        };
        let id = made.map_err(|error| error.within("pipeline", &info.key.name))?;
        self.covers.insert(id, info.key.covers());
        let progress = if urgency == Urgency::Now { Progress::Ready } else { Progress::Compiling };
        slot.variants.push(Variant { target, id, progress });
        Ok(slot.variants.len() - 1)
    }
}

fn describe(
    gpu: &Gpu,
    info: &Arc<PipelineInfo>,
    program: ProgramId,
    layouts: GroupLayouts,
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
