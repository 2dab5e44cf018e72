//! The device's side of pipelines: equal ones shared, each with a variant per kind of target.

use super::{NO_LAYOUT, interface};
use crate::Shader;
use crate::device::State;
use arrayvec::ArrayVec;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smol_str::SmolStr;
use std::hash::BuildHasher;
use upright_core::backend::{Object, PipelineDesc, PipelineId, ProgramDesc, ProgramId};
use upright_core::shader::{Binding, Block, COMBINED_SAMPLER, EntryPoint, Slot, Stage};
use upright_core::{
    Blend, Caps, ColorMask, Depth, Error, Format, MAX_COLOR_BUFFERS, MAX_GROUPS, Orientation,
    RasterState, Result, Slab, VertexLayout, bail, ensure, error,
};

/// One entry point of a shader.
#[derive(Clone, PartialEq)]
pub(crate) struct Entry {
    pub shader: Shader,
    index: usize,
}

impl Entry {
    pub fn exists(shader: &Shader, stage: Stage) -> bool {
        shader.module.entry_points.iter().any(|entry| entry.stage == stage)
    }

    /// The entry point with this name, or the stage's only one.
    pub fn find(shader: &Shader, stage: Stage, name: Option<&str>) -> Result<Self> {
        let of_stage = || {
            shader.module.entry_points.iter().enumerate().filter(|(_, entry)| entry.stage == stage)
        };
        let mut found = of_stage().filter(|(_, entry)| name.is_none_or(|name| entry.name == name));
        if let (Some((index, _)), None) = (found.next(), found.next()) {
            return Ok(Self { shader: shader.clone(), index });
        }
        let names = of_stage().map(|(_, entry)| &*entry.name).collect::<Vec<_>>().join(", ");
        let file = shader.name();
        let (kind, method) = match stage {
            Stage::Vertex => ("vertex", "vertex_entry"),
            Stage::Fragment => ("fragment", "fragment_entry"),
            Stage::Compute => ("compute", "entry"),
        };
        match name {
            _ if names.is_empty() => {
                let hint = if stage == Stage::Vertex {
                    "; to run it over the viewport, use Pipeline::quad"
                } else {
                    ""
                };
                bail!(Shader, "shader \"{file}\" has no {kind} entry point{hint}")
            }
            Some(name) => bail!(
                Shader,
                "shader \"{file}\" has no {kind} entry point \"{name}\", only {names}"
            ),
            None => bail!(
                Shader,
                "shader \"{file}\" has several {kind} entry points; choose among {names} with \
                 {method}(..)"
            ),
        }
    }

    pub fn get(&self) -> &EntryPoint {
        &self.shader.module.entry_points[self.index]
    }
}

/// All that makes two pipelines equal.
#[derive(PartialEq)]
pub(crate) struct PipelineKey {
    pub name: SmolStr,
    pub stages: Vec<Entry>,
    pub vertex_buffers: Vec<VertexLayout>,
    pub raster: RasterState,
    pub colors: [(Option<Blend>, ColorMask); MAX_COLOR_BUFFERS],
}

impl PipelineKey {
    pub fn plain(name: SmolStr, stages: Vec<Entry>) -> Self {
        let colors = [(None, ColorMask::all()); MAX_COLOR_BUFFERS];
        Self { name, stages, vertex_buffers: Vec::new(), raster: RasterState::default(), colors }
    }

    fn hash(&self) -> u64 {
        let stages: ArrayVec<_, 2> =
            self.stages.iter().map(|entry| (entry.shader.hash, entry.index)).collect();
        let RasterState { topology, cull, depth, stencil, .. } = self.raster;
        FxBuildHasher.hash_one((&self.name, stages, self.colors[0], topology, cull, depth, stencil))
    }
}

/// A kind of target, as far as pipelines care.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Signature {
    pub colors: ArrayVec<Format, MAX_COLOR_BUFFERS>,
    pub depth: Option<Format>,
    pub samples: u32,
    pub orientation: Orientation,
}

/// What a draw needs of one vertex buffer slot.
pub(crate) struct VertexNeed {
    pub slot: usize,
    pub stride: u32,
    /// Bytes from an element's start to the end of its last attribute that is read.
    pub extent: u32,
    pub per_instance: bool,
}

pub(crate) struct PipelineSlot {
    pub key: PipelineKey,
    users: u32,
    program: ProgramId,
    bindings: Vec<Binding>,
    vertex_buffers: Vec<VertexLayout>,
    pub vertex_needs: Vec<VertexNeed>,
    /// By group; [`NO_LAYOUT`] where the shaders use none.
    pub layouts: [u32; MAX_GROUPS],
    pub uniform_size: u32,
    /// Textures whose sampler is in another group.
    pub split_pairs: Vec<(Slot, Slot)>,
    /// By signature. A compute pipeline has one, at 0.
    variants: Vec<(u32, PipelineId)>,
}

impl PipelineSlot {
    /// The layout of the buffer at a binding, for messages.
    pub fn block(&self, slot: Slot) -> Option<&Block> {
        self.bindings.iter().find(|binding| binding.slot == slot)?.block.as_ref()
    }

    /// Why so many bytes of per-draw uniforms do not suit it.
    #[cold]
    pub fn refuse_uniforms(&self, given: u32) -> Error {
        let needed = self.uniform_size;
        let error = match given {
            0 => error!(
                MissingBinding,
                "{needed} bytes of uniforms are needed; give them with uniforms(..)"
            ),
            _ => interface::with_layout(
                error!(Binding, "{given} bytes of uniforms were given, and {needed} are needed"),
                self.key
                    .stages
                    .iter()
                    .filter_map(|entry| entry.get().uniforms.as_ref())
                    .max_by_key(|block| block.size),
            ),
        };
        error.within("pipeline", &self.key.name)
    }

    /// A binding, for messages.
    pub fn describe(&self, slot: Slot) -> String {
        let name = self
            .bindings
            .iter()
            .find(|binding| binding.slot == slot)
            .map_or("", |binding| &binding.name);
        let Slot { group, binding } = slot;
        match binding.checked_sub(COMBINED_SAMPLER) {
            Some(binding) => format!(
                "the sampler of group {group}, binding {binding} (give it as (&texture, &sampler))"
            ),
            None => format!("group {group}, binding {binding} (\"{name}\")"),
        }
    }
}

#[derive(Default)]
pub(crate) struct Pipelines {
    pub slots: Slab<PipelineSlot>,
    by_hash: FxHashMap<u64, Vec<u32>>,
    pub signatures: Vec<Signature>,
}

impl Pipelines {
    /// A small number for a kind of target. Programs have few kinds, so a search will do.
    pub fn intern(&mut self, signature: &Signature) -> u32 {
        let known = self.signatures.iter().position(|known| known == signature);
        known.unwrap_or_else(|| {
            self.signatures.push(signature.clone());
            self.signatures.len() - 1
        }) as u32
    }

    pub fn release(&mut self, slot: u32, dying: &mut Vec<Object>) {
        self.slots[slot].users -= 1;
        if self.slots[slot].users > 0 {
            return;
        }
        let pipeline = self.slots.remove(slot);
        let hash = pipeline.key.hash();
        let equals = self.by_hash.entry(hash).or_default();
        equals.retain(|other| *other != slot);
        if equals.is_empty() {
            self.by_hash.remove(&hash);
        }
        dying.extend(pipeline.variants.iter().map(|(_, id)| Object::Pipeline(*id)));
        dying.push(Object::Program(pipeline.program));
    }
}

impl State {
    /// Finds or makes a pipeline, and counts one more user of it.
    pub fn add_pipeline(&mut self, key: PipelineKey, caps: &Caps) -> Result<u32> {
        let hash = key.hash();
        let mut candidates = self.pipelines.by_hash.get(&hash).into_iter().flatten();
        if let Some(&slot) = candidates.find(|slot| self.pipelines.slots[**slot].key == key) {
            self.pipelines.slots[slot].users += 1;
            return Ok(slot);
        }
        let pipeline = self.make_pipeline(key, caps);
        let pipeline = self.note_loss(pipeline)?;
        let slot = self.pipelines.slots.insert(pipeline);
        self.pipelines.by_hash.entry(hash).or_default().push(slot);
        Ok(slot)
    }

    fn make_pipeline(&mut self, key: PipelineKey, caps: &Caps) -> Result<PipelineSlot> {
        let stages: Vec<&EntryPoint> = key.stages.iter().map(Entry::get).collect();
        let compute = stages[0].stage == Stage::Compute;
        let interface = interface::link(caps, &stages)?;
        let vertex_buffers = interface::used_vertex_buffers(caps, stages[0], &key.vertex_buffers)?;
        let mut layouts = [NO_LAYOUT; MAX_GROUPS];
        for (group, layout) in (0..).zip(&mut layouts) {
            *layout = self.groups.intern_layout(
                &mut *self.driver,
                group,
                &interface.bindings,
                &interface.pairs,
                compute,
            )?;
        }
        let used =
            layouts.iter().rposition(|layout| *layout != NO_LAYOUT).map_or(0, |last| last + 1);
        let groups =
            layouts.map(|layout| self.groups.layouts.get(layout as usize).map(|layout| layout.id));
        let uniform_bytes = interface.uniform_size.next_multiple_of(16);
        let program = self.driver.create_program(&ProgramDesc {
            name: &key.name,
            stages: &stages,
            groups: &groups[..used],
            uniform_bytes,
        })?;
        let mut variants = Vec::new();
        if compute {
            let made = self.driver.create_compute_pipeline(program, &key.name, false);
            variants
                .push((0, made.inspect_err(|_| self.driver.destroy(Object::Program(program)))?));
        }
        let need = |(slot, layout): (usize, &VertexLayout)| {
            let extent =
                layout.attributes.iter().map(|read| read.offset + read.format.bytes()).max()?;
            Some(VertexNeed {
                slot,
                stride: layout.stride,
                extent,
                per_instance: layout.per_instance,
            })
        };
        let mut split_pairs = interface.pairs;
        split_pairs.retain(|(texture, sampler)| texture.group != sampler.group);
        Ok(PipelineSlot {
            users: 1,
            program,
            bindings: interface.bindings,
            vertex_needs: vertex_buffers.iter().enumerate().filter_map(need).collect(),
            vertex_buffers,
            layouts,
            uniform_size: interface.uniform_size,
            split_pairs,
            variants,
            key,
        })
    }

    /// The driver's pipeline for a kind of target.
    #[inline]
    pub fn pipeline_variant(&mut self, slot: u32, signature: u32) -> Result<PipelineId> {
        match self.pipelines.slots[slot].variants.iter().find(|variant| variant.0 == signature) {
            Some(variant) => Ok(variant.1),
            None => {
                let made = self.make_variant(slot, signature);
                self.note_loss(made)
                    .map_err(|error| error.within("pipeline", &self.pipelines.slots[slot].key.name))
            }
        }
    }

    #[cold]
    fn make_variant(&mut self, slot: u32, index: u32) -> Result<PipelineId> {
        let (pipeline, signature) =
            (&mut self.pipelines.slots[slot], &self.pipelines.signatures[index as usize]);
        let mut raster = pipeline.key.raster;
        raster.front_face = signature.orientation.driver_front_face(raster.front_face);
        raster.stencil =
            raster.stencil.filter(|_| signature.depth.is_some_and(Format::has_stencil));
        let is_caster = signature.colors.is_empty()
            && pipeline.key.stages.get(1).is_none_or(|fragment| fragment.get().outputs.is_empty());
        ensure!(
            !is_caster || raster.depth != Depth::OFF || raster.stencil.is_some(),
            Invalid,
            "it writes no depth, and its target has no colour; build it with \
             depth(Depth::write(Compare::Less))"
        );
        // With one sample, GL ignores it and Vulkan does not.
        raster.alpha_to_coverage &= signature.samples > 1;
        if signature.depth.is_none() {
            (raster.depth, raster.depth_bias) = (Depth::OFF, [0.0; 2]);
        }
        let id = self.driver.create_pipeline(&PipelineDesc {
            name: &pipeline.key.name,
            program: pipeline.program,
            vertex_buffers: &pipeline.vertex_buffers,
            raster,
            colors: &interface::color_targets(&self.caps, &pipeline.key, signature)?,
            depth: signature.depth,
            samples: signature.samples,
            flipped: signature.orientation.flipped,
            views: 1,
            background: false,
        })?;
        pipeline.variants.push((index, id));
        Ok(id)
    }
}
