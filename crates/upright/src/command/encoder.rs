//! Checks the draws of one pass and turns them into commands. This is the hot path.
//!
//! Most draws bring only uniforms of the same size as before, one group that the binder finds by a
//! table lookup, and perhaps another mesh from the mesh pool. Such a draw is one more `Item` of the
//! open run. Any other change sets a dirty bit, and the next draw first emits what those name. The
//! first error sets a bit that is never cleared, so valid draws never test for one.

use super::binder::Binder;
use super::dirty::*;
use super::dynamic_state::{Clears, DynamicState};
use super::names::Names;
use super::recorder::Recorder;
pub(crate) use super::shape::Shape;
use super::tally::Tally;
use super::vertex_state::{Lookup, VertexState};
use super::{jobs, prefetch};
use crate::gpu::{DeviceId, PipelineIndex, wrong_device};
use crate::handle::bindings::Bindings;
use crate::handle::buffer::Buffer;
use crate::handle::list::{
    CallSite, DrawCall, StateCall, Whereabouts, too_many_uniforms, uniforms_fit,
};
use crate::handle::pipeline::Pipeline;
use crate::handle::resource::Resource;
use crate::resource::Resources;
use crate::resource::pipelines::PipelineSlot;
use std::ops::Range;
use upright_core::backend::GroupId;
use upright_core::batch::Batching;
use upright_core::command::{Command, Item, Run};
use upright_core::plan::Effects;
use upright_core::{Capability, Error, MAX_GROUPS, Rect, Result, bail, used};

/// What a span of commands came to.
pub(crate) struct Span {
    pub commands: Range<u32>,
    pub accesses: Range<u32>,
    pub draws: u32,
    pub effects: Effects,
}

type PlaceNames<'a> = fn(&mut Encoder<'a>, PipelineIndex) -> Result<()>;

pub(crate) struct Encoder<'a> {
    pub(super) recorder: &'a mut Recorder,
    pub(super) shape: Shape,
    pub(super) effects: Effects,
    pub(super) vertices: VertexState,
    device: DeviceId,
    error: Option<Error>,
    /// The first command and access of the span.
    start: (u32, u32),
    pub(super) tally: Tally,
    dirty: u32,
    /// The dirty bits of the groups and uniforms that the pipeline takes.
    needs: u32,
    /// The group that the last run's items bound, until it is bound otherwise.
    run_group: Option<u8>,
    /// The group of the next item.
    item_group: GroupId,
    uses_pool: bool,
    pipeline: Option<PipelineIndex>,
    binder: Binder,
    /// `None` until something is set by name.
    names: Option<Box<Names>>,
    /// Reached through a pointer, so that a program which sets no name has none of that code.
    place_names: Option<PlaceNames<'a>>,
    dynamic: DynamicState,
    uniforms_at: u32,
    /// Those that the last `Uniforms` named, while they are set.
    emitted_uniforms: Option<u32>,
    uniforms_length: u32,
    uniforms_needed: u32,
}

impl<'a> Encoder<'a> {
    #[inline]
    pub fn new(recorder: &'a mut Recorder, shape: Shape) -> Self {
        let commands = &recorder.commands;

        Self {
            effects: Effects::empty(),
            vertices: VertexState::default(),
            device: recorder.gpu.shared.id,
            error: None,
            start: (commands.stream.position(), commands.recording.accesses.len() as u32),
            tally: Tally::new(commands.usage.draws),
            dirty: PIPELINE | NO_RUNS,
            needs: 0,
            run_group: None,
            item_group: GroupId(0),
            // A list outlives the pool's arenas.
            uses_pool: !commands.is_list && recorder.gpu.switches.batching != Batching::Off,
            pipeline: None,
            binder: Binder::new(&mut recorder.resources.groups, shape.signature.is_none()),
            names: None,
            place_names: None,
            dynamic: DynamicState::new(shape.size),
            uniforms_at: 0,
            emitted_uniforms: None,
            uniforms_length: 0,
            uniforms_needed: 0,
            shape,
            recorder,
        }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.error.clone().map_or(Ok(()), Err)
    }

    /// The commands so far, or the first error.
    #[inline]
    pub fn finish(&mut self) -> Result<Span> {
        self.check()?;
        let commands = &mut self.recorder.commands;
        commands.stream.check()?;
        commands.usage.draws = self.tally.in_frame();
        Ok(Span {
            commands: self.start.0..commands.stream.position(),
            accesses: self.start.1..commands.recording.accesses.len() as u32,
            draws: self.tally.draws(),
            effects: self.effects,
        })
    }

    /// What is set stays set, but goes into a new span.
    pub(super) fn start_span(&mut self) {
        let Recorder { commands, resources, .. } = &mut *self.recorder;
        self.start = (commands.stream.position(), commands.recording.accesses.len() as u32);
        self.binder.start_span(&mut resources.groups);
        self.dirty |= PIPELINE;
    }

    /// After the driver's state has gone back to the default.
    pub(super) fn emit_everything_again(&mut self) {
        self.dirty = STATE | GROUPS | UNIFORMS | NO_RUNS;
        self.vertices.forget_emitted();
    }

    fn whereabouts(&self, site: CallSite) -> Whereabouts {
        let what = if self.shape.signature.is_some() { "draw" } else { "dispatch" };
        Whereabouts { what, number: self.tally.calls(), site }
    }

    /// Keeps the first error, with the number of the draw that it is about.
    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, error: Error, site: CallSite) {
        let whereabouts = self.whereabouts(site);
        self.error.get_or_insert_with(|| whereabouts.locate(&error));
        self.dirty |= PIPELINE;
    }

    #[inline]
    pub fn attempt(&mut self, result: Result<()>, site: CallSite) {
        if let Err(error) = result {
            self.fail(error, site);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, command: Command) {
        self.dirty |= NO_RUNS;
        self.recorder.commands.stream.push(command);
    }

    /// The pipeline, once it has been emitted.
    pub(super) fn pipeline(&self) -> Option<&PipelineSlot> {
        self.recorder.resources.pipelines.slots.get(self.pipeline?)
    }

    #[inline]
    pub fn set_pipeline(&mut self, pipeline: &Pipeline, site: CallSite) {
        if pipeline.device != self.device {
            self.fail(wrong_device("pipeline", pipeline.name()), site);
        } else if self.pipeline.replace(pipeline.id) != Some(pipeline.id) {
            self.dirty |= PIPELINE;
        }
    }

    #[inline(always)]
    pub fn bind(&mut self, bindings: &Bindings, site: CallSite) {
        if bindings.device != self.device {
            return self.fail(wrong_device("a group of bindings", "Untitled"), site);
        }
        let group = bindings.group as usize % MAX_GROUPS;
        if self.binder.bound[group].replace(bindings.id) == Some(bindings.id) {
            return;
        }
        match self.binder.fast(&self.recorder.resources.groups, group) {
            Some(id) if self.run_group == Some(group as u8) => self.item_group = id,
            _ => self.dirty |= 1 << group,
        }
    }

    pub fn set(&mut self, group: u32, binding: u32, resource: &Resource<'_>, site: CallSite) {
        match self.binder.set(self.recorder, group, binding, resource) {
            Ok(()) => self.dirty |= 1 << group,
            Err(error) => self.fail(error, site),
        }
    }

    pub fn set_named(&mut self, name: &str, resource: &Resource<'_>, site: CallSite) {
        let spare = &mut self.recorder.spare_names;
        let names = self.names.get_or_insert_with(|| spare.take().unwrap_or_default());
        let result = names.set(name, resource, site);
        self.place_names = Some(Self::place_names);
        self.dirty |= NAMES;
        self.attempt(result, site);
    }

    /// Sets by number what has been set by name, as the pipeline numbers it.
    fn place_names(&mut self, pipeline: PipelineIndex) -> Result<()> {
        let Some(mut names) = self.names.take() else { return Ok(()) };
        match names.place(&self.recorder.resources.pipelines, pipeline) {
            Ok(due) => due.for_each(|(at, it, site)| self.set(at.group, at.binding, &it, site)),
            Err((error, site)) => self.fail(error, site),
        }
        self.names = Some(names);
        self.check()
    }

    /// At the end of a pass or list, this keeps their memory for the next.
    #[inline]
    pub fn forget_names(&mut self) {
        if let Some(mut names) = self.names.take() {
            names.clear();
            self.recorder.spare_names = Some(names);
        }
    }

    #[inline(always)]
    pub fn set_uniforms(&mut self, bytes: &[u8], site: CallSite) {
        let stream = &mut self.recorder.commands.stream;
        if !uniforms_fit(bytes.len(), stream.data.len()) {
            return self.fail(too_many_uniforms(bytes.len()), site);
        }
        prefetch::beyond(&stream.data, bytes.len());
        self.uniforms_at = stream.push_uniforms(bytes);
        if self.uniforms_length != bytes.len() as u32 {
            self.uniforms_length = bytes.len() as u32;
            self.dirty |= UNIFORMS;
        }
    }

    #[inline(always)]
    pub fn set_vertex_buffer(&mut self, slot: u32, buffer: &Buffer, offset: u32, site: CallSite) {
        match self.vertices.set_vertices(self.device, slot, buffer, offset) {
            Ok(true) => self.dirty |= VERTICES,
            Ok(false) => {}
            Err(error) => self.fail(error, site),
        }
    }

    #[inline(always)]
    pub fn set_index_buffer(&mut self, buffer: &Buffer, site: CallSite) {
        match self.vertices.set_indices(self.device, buffer) {
            Ok(true) => self.dirty |= INDICES,
            Ok(false) => {}
            Err(error) => self.fail(error, site),
        }
    }

    #[inline]
    pub fn set_scissor(&mut self, rect: Option<Rect>) {
        self.dynamic.set_scissor(&self.shape, rect);
        self.dirty |= SCISSOR;
    }

    pub fn set_state(&mut self, call: &StateCall, site: CallSite) {
        let (mut result, mut dirty) = (Ok(()), 0);
        match *call {
            StateCall::Viewport(rect) => {
                let most = self.recorder.gpu.caps().limits.texture_size;
                (result, dirty) =
                    (self.dynamic.set_viewport(&self.shape, rect, most), VIEWPORT | SCISSOR);
            }
            StateCall::Scissor(rect) => self.set_scissor(rect),
            StateCall::StencilReference(value) => {
                (self.dynamic.stencil_reference, dirty) = (value, REFERENCE)
            }
            StateCall::BlendConstant(color) => {
                (result, dirty) = (self.dynamic.set_blend_constant(color), CONSTANT)
            }
            StateCall::ClearColor(color) => result = self.clear((Some(color), None, None)),
            StateCall::ClearDepth(depth) => result = self.clear((None, Some(depth), None)),
            StateCall::ClearStencil(stencil) => result = self.clear((None, None, Some(stencil))),
            StateCall::Reset => {
                (self.pipeline, self.uniforms_length) = (None, 0);
                (self.vertices, self.dynamic) =
                    (VertexState::default(), DynamicState::new(self.shape.size));
                self.binder.reset();
                self.forget_names();
                self.emit_everything_again();
            }
        }
        self.dirty |= dirty;
        self.attempt(result, site);
    }

    fn clear(&mut self, clears: Clears) -> Result<()> {
        self.tally.count(1, 0, 0)?;
        self.dirty |= NO_RUNS;
        let Recorder { commands, resources, .. } = &mut *self.recorder;
        if let Some(target) = self.shape.signature.map(|id| resources.pipelines.signature(id)) {
            self.effects |=
                self.dynamic.clear(&self.shape, target, &mut commands.stream, clears)?;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn draw(&mut self, call: &DrawCall, site: CallSite) {
        let DrawCall { ref elements, base_vertex, indexed, .. } = *call;
        let lookup = Lookup { indexed, base_vertex };
        let dirty = self.dirty & !NO_RUN[usize::from(!indexed)];
        let is_item = call.instances == (0..1)
            && (dirty == 0 && self.vertices.placement.takes(base_vertex)
                || dirty & !BUFFERS == 0 && self.switch_mesh(lookup)
                || dirty & !GROUPS == 0 && self.switch_group(base_vertex)
                || dirty == SCISSOR && self.switch_scissor(lookup)
                || self.prepare_item(lookup, site));
        if !is_item || !self.can_draw(call) {
            return self.draw_alone(call.clone(), site);
        }
        self.tally.left -= 1;
        let placement = &self.vertices.placement;
        self.recorder.commands.stream.push_item(Item {
            uniforms: self.uniforms_at,
            group: self.item_group,
            first: elements.start + placement.first,
            count: elements.end - elements.start,
            base_vertex: base_vertex + placement.base_vertex,
        });
    }

    /// Goes on to another mesh of the arenas that are bound, if it is one.
    #[inline(never)]
    fn switch_mesh(&mut self, lookup: Lookup) -> bool {
        if !used::BUFFERS.get() || self.recorder.inbox.has_any() {
            return false;
        }
        let Resources { pipelines, meshes, .. } = &mut self.recorder.resources;
        if self.vertices.move_in_pool(meshes, lookup).is_some() {
            self.dirty &= !BUFFERS;
            return true;
        }
        let pipeline = self.pipeline.filter(|_| self.vertices.is_pooled());
        let Some(pipeline) = pipeline.and_then(|id| pipelines.slots.get(id)) else { return false };
        let entered = self.vertices.enter_pool((pipeline, lookup), meshes, |_, _| None);
        entered.map(|()| self.dirty &= !BUFFERS).is_some()
    }

    /// Goes on to other resources in the run's group, if the same have been set before.
    #[inline(never)]
    fn switch_group(&mut self, base_vertex: i32) -> bool {
        let group = self.run_group.filter(|group| self.dirty & GROUPS == 1 << group);
        let group = group.filter(|_| self.vertices.placement.takes(base_vertex));
        let known = group.and_then(|group| self.binder.known(self.recorder, group.into()));
        known.map(|id| (self.item_group, self.dirty) = (id, self.dirty & NO_RUNS)).is_some()
    }

    /// Goes on under another scissor, with a run like the open one.
    #[inline(never)]
    fn switch_scissor(&mut self, Lookup { indexed, base_vertex }: Lookup) -> bool {
        if !self.vertices.placement.takes(base_vertex) {
            return false;
        }
        self.dynamic.emit_scissor(&self.shape, &mut self.recorder.commands.stream);
        self.open_run(indexed);
        self.dirty &= NO_RUNS;
        true
    }

    #[inline(always)]
    fn open_run(&mut self, indexed: bool) {
        let (group, is_checked) = (self.run_group, self.vertices.is_pooled());
        self.recorder.commands.stream.push_run(Run { index: 0, group, indexed, is_checked });
        self.emitted_uniforms = None;
    }

    /// Emits what has changed, and has a run open. False if the draw cannot be an item.
    #[inline(never)]
    fn prepare_item(&mut self, lookup: Lookup, site: CallSite) -> bool {
        let (indexed, stays) = (lookup.indexed, self.vertices.placement.takes(lookup.base_vertex));
        let (own, other) = (NO_RUN[usize::from(indexed)], NO_RUN[usize::from(!indexed)]);
        let (start, old_group) = (self.recorder.commands.stream.position(), self.run_group);
        if self.vertices.is_pooled() && (!stays || self.dirty & own != 0) {
            self.dirty |= BUFFERS;
        }
        let pooled = self.uses_pool.then_some(lookup);
        if self.dirty & STATE != 0 && !self.prepare_state(pooled, site) {
            return false;
        }

        // The last of the groups that have changed is the likeliest to change again.
        if let Some(group) = (self.dirty & self.needs & GROUPS).checked_ilog2() {
            self.end_run_group();
            if !self.emit_groups(Some(group as usize), site) {
                return false;
            }
        }
        if self.dirty & self.needs & UNIFORMS != 0 && !self.check_uniforms(site) {
            return false;
        }
        let has_emitted = self.recorder.commands.stream.position() != start;
        if has_emitted || self.dirty & own != 0 || self.run_group != old_group {
            self.open_run(indexed);
        }
        self.dirty = other;
        true
    }

    /// A run leaves its group unset.
    #[inline(always)]
    fn end_run_group(&mut self) {
        self.dirty |= self.run_group.take().map_or(0, |group| 1 << group);
    }

    #[inline(always)]
    fn can_draw(&self, call: &DrawCall) -> bool {
        self.vertices.holds(call) && self.tally.left > 0
    }

    /// A draw that is no item, or cannot be made.
    #[inline(never)]
    fn draw_alone(&mut self, call: DrawCall, site: CallSite) {
        if !self.prepare(site) {
            return;
        }
        if !self.can_draw(&call) {
            let skipped = self.skip_draw(call);
            return self.attempt(skipped, site);
        }
        self.tally.left -= 1;
        let DrawCall { elements, instances, base_vertex, indexed } = call;
        let (first, count) = (elements.start, elements.end - elements.start);
        let (first_instance, instances) = (instances.start, instances.end - instances.start);
        self.push(match indexed {
            true => Command::DrawIndexed { first, count, instances, first_instance, base_vertex },
            false => Command::Draw { first, count, instances, first_instance },
        });
    }

    /// Refuses a draw that cannot be made, unless it is only empty.
    #[cold]
    fn skip_draw(&mut self, call: DrawCall) -> Result<()> {
        if call.indexed
            && self.vertices.storage_indices.is_some()
            && self.pipeline().is_some_and(|pipeline| pipeline.reorders_indices)
        {
            let caps = self.recorder.gpu.caps();
            caps.require(Capability::FirstVertexFlat, FLAT_WITH_STORAGE_INDICES)?;
        }
        self.vertices.check(&call)?;
        // State was emitted even for an empty draw, so it counts against the limit.
        self.tally.count(1, 1, 0)
    }

    /// Emits what has changed for a command that is no item; false if that cannot follow.
    #[inline]
    pub(super) fn prepare(&mut self, site: CallSite) -> bool {
        self.end_run_group();
        if self.vertices.is_pooled() {
            self.dirty |= BUFFERS;
        }
        if self.dirty & STATE != 0 && !self.prepare_state(None, site)
            || !self.emit_groups(None, site)
        {
            return false;
        }
        if self.needs & UNIFORMS != 0 {
            if self.dirty & UNIFORMS != 0 && !self.check_uniforms(site) {
                return false;
            }
            if self.emitted_uniforms.replace(self.uniforms_at) != Some(self.uniforms_at) {
                self.push(Command::Uniforms(self.uniforms_at));
            }
        }
        self.dirty = NO_RUNS;
        true
    }

    /// Binds the groups that have changed, but leaves one to the items of a run if it can.
    #[inline(always)]
    fn emit_groups(&mut self, for_items: Option<usize>, site: CallSite) -> bool {
        let mut groups = self.dirty & self.needs & GROUPS;
        while groups != 0 {
            let group = groups.trailing_zeros() as usize % MAX_GROUPS;
            groups &= groups - 1;
            let mut known = self.binder.known(self.recorder, group);
            if known.is_none() {
                if !self.bind_slowly(group, site) {
                    return false;
                }
                known = self.binder.known(self.recorder, group);
            }
            match known {
                Some(id) if for_items == Some(group) => {
                    (self.run_group, self.item_group) = (Some(group as u8), id);
                }
                Some(id) => self.push(Command::Bind(group as u32, id)),
                None => {}
            }
        }
        true
    }

    /// Up to the next multiple of 16, a surplus is taken for padding.
    #[inline(always)]
    fn check_uniforms(&mut self, site: CallSite) -> bool {
        let suitable = self.uniforms_needed..=self.uniforms_needed.next_multiple_of(16);
        suitable.contains(&self.uniforms_length) || self.refuse_uniforms(site)
    }

    #[inline(never)]
    fn bind_slowly(&mut self, group: usize, site: CallSite) -> bool {
        let Some(pipeline) = self.pipeline else { return false };
        let bound = jobs::catch_up(self.recorder)
            .and_then(|()| self.binder.bind(self.recorder, &self.shape, pipeline, group));
        bound.map(|effects| self.effects |= effects).map_err(|error| self.fail(error, site)).is_ok()
    }

    #[cold]
    fn refuse_uniforms(&mut self, site: CallSite) -> bool {
        if let Some(pipeline) = self.pipeline() {
            self.fail(pipeline.info.refuse_uniforms(self.uniforms_length), site);
        }
        false
    }

    /// With `pooled`, it is for an item that may take the mesh pool.
    #[inline(never)]
    fn prepare_state(&mut self, pooled: Option<Lookup>, site: CallSite) -> bool {
        self.error.is_none()
            && self.emit_state(pooled, site).map_err(|it| self.fail(it, site)).is_ok()
    }

    #[inline]
    fn emit_state(&mut self, pooled: Option<Lookup>, site: CallSite) -> Result<()> {
        let Some(index) = self.pipeline else {
            bail!(MissingBinding, "no pipeline is set; call pipeline(..) first")
        };
        if self.dirty & PIPELINE != 0 {
            self.emit_pipeline(index, site)?;
        }
        if let Some(place) = self.place_names
            && self.dirty & (PIPELINE | NAMES) != 0
        {
            place(self, index)?;
        }
        if self.dirty & BUFFERS != 0 {
            self.emit_buffers(index, pooled)?;
        }
        if self.dirty & DYNAMIC != 0 {
            self.dynamic.emit(self.dirty, &self.shape, &mut self.recorder.commands.stream);
        }
        self.dirty &= !STATE;
        Ok(())
    }

    /// Follows the pipeline.
    #[inline(always)]
    fn emit_buffers(&mut self, index: PipelineIndex, pooled: Option<Lookup>) -> Result<()> {
        // A loader may have written to a buffer that has a copy.
        if pooled.is_some() && self.recorder.inbox.has_any() {
            jobs::catch_up(self.recorder)?;
        }
        let Recorder { commands, resources, gpu, .. } = &mut *self.recorder;
        let (stream, pipeline) = (&mut commands.stream, &resources.pipelines.slots[index]);
        let pooled = pooled.filter(|_| used::BUFFERS.get() && pipeline.can_pool);
        let (pooled, meshes) = (pooled.map(|lookup| (pipeline, lookup)), &mut resources.meshes);
        if pooled.is_some_and(|draw| self.vertices.emit_pooled(draw, meshes, stream)) {
            return Ok(());
        }
        if self.vertices.is_pooled() {
            self.vertices.forget_emitted();
            self.dirty |= BUFFERS;
        }
        if self.dirty & VERTICES != 0 {
            self.vertices.emit(pipeline, stream)?;
        }
        if let (Some((buffer, format)), true) = (self.vertices.indices, self.dirty & INDICES != 0) {
            stream.push(Command::IndexBuffer(buffer, format));
        }
        if let Some(count) = self.vertices.storage_indices {
            // With none to draw from, indexed draws alone come to `skip_draw`, which says why.
            let refused = pipeline.reorders_indices && !gpu.caps().has(Capability::FirstVertexFlat);
            self.vertices.most_indices = if refused { 0 } else { count };
        }
        pooled.inspect(|&draw| self.vertices.request_copy(draw, meshes));
        Ok(())
    }

    #[inline(always)]
    fn emit_pipeline(&mut self, index: PipelineIndex, site: CallSite) -> Result<()> {
        let Recorder { commands, resources, .. } = &mut *self.recorder;
        let Some((pipeline, id)) = resources.pipelines.find(index, self.shape.signature) else {
            return self.make_and_emit_pipeline(index, site);
        };
        commands.stream.push(Command::Pipeline(id));
        self.uniforms_needed = pipeline.uniform_size;
        self.needs = pipeline.used_groups | if pipeline.uniform_size > 0 { UNIFORMS } else { 0 };
        self.effects |= pipeline.effects;
        self.binder.switch_pipeline(pipeline);
        (self.run_group, self.emitted_uniforms) = (None, None);
        self.dirty |= GROUPS | UNIFORMS | VERTICES | NO_RUNS;
        Ok(())
    }

    #[cold]
    #[inline(never)]
    fn make_and_emit_pipeline(&mut self, index: PipelineIndex, site: CallSite) -> Result<()> {
        jobs::catch_up(self.recorder)?;
        let whereabouts = self.whereabouts(site);
        let Recorder { gpu, resources, .. } = &mut *self.recorder;
        resources.pipelines.start_for_frame(gpu, index, self.shape.signature, whereabouts)?;
        self.emit_pipeline(index, site)
    }
}

const FLAT_WITH_STORAGE_INDICES: &str = "a shader that takes flat varyings from the first vertex, not from either, while the index \
     buffer is also for storage,";
