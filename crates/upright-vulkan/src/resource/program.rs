//! Programs: shader modules with the pipeline layout that they are bound through.
//!
//! Per-draw uniforms go by push constants where the device has room, and else through the ring, in
//! the first set that the program leaves free. Programs with equal sets and push constants share a
//! layout, so that switching between their pipelines keeps the sets bound.

use crate::convert;
use crate::device::caps::most_samplers;
use crate::device::gpu::Gpu;
use crate::resource::batch_source::{Batch, BatchSource};
use crate::resource::bind_group::BindGroups;
use crate::resource::stage::{code, free_set};
use arrayvec::ArrayVec;
use ash::vk::{self, DescriptorType, ShaderStageFlags as Stages};

use std::rc::Rc;
use upright_core::backend::{LayoutId, ProgramDesc, ProgramId};

use upright_core::shader::{BindingKind, DrawValue, EntryPoint, Slot, Stage};
use upright_core::{MAX_GROUPS, Map, Result, Slab, ensure};

/// How a program receives its groups and per-draw uniforms.
#[derive(Clone, Copy, Default)]
pub(crate) struct Interface {
    pub layout: vk::PipelineLayout,
    pub push_stages: Stages,
    /// How many 16-byte rows of the uniforms go by push constants.
    pub pushed_rows: u8,
    /// How many go through the ring, for the stages that declare too many to push.
    pub spilled_rows: u8,
    pub ring_set: u8,
    /// The groups that it has, a bit each.
    pub groups: u8,
    /// How many rows of uniforms each draw of a batch has.
    pub batched_rows: u8,
    pub bind_point: vk::PipelineBindPoint,
}

/// The set layouts, the rows of push constants and their stages.
type LayoutKey = (ArrayVec<vk::DescriptorSetLayout, { MAX_GROUPS + 1 }>, u8, Stages);

/// What a pass needs to know of the shaders that draw in it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traits {
    pub reads_images_per_vertex: bool,
    pub reads_view: bool,
    /// Whether it would show that the picture is turned.
    pub cannot_turn: bool,
}

impl Traits {
    fn of(stage: &EntryPoint) -> Self {
        let is_image =
            |kind| matches!(kind, BindingKind::Texture { .. } | BindingKind::StorageTexture { .. });
        Self {
            reads_images_per_vertex: stage.stage == Stage::Vertex
                && stage.bindings.iter().any(|it| is_image(it.kind)),
            reads_view: stage.draw_values.contains(&DrawValue::ViewIndex),
            cannot_turn: !stage.spirv.as_ref().is_some_and(|it| it.can_turn),
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            reads_images_per_vertex: self.reads_images_per_vertex | other.reads_images_per_vertex,
            reads_view: self.reads_view | other.reads_view,
            cannot_turn: self.cannot_turn | other.cannot_turn,
        }
    }
}

/// What it takes to make a program again, with a fragment shader that reads from the tile.
pub(crate) struct TileSource {
    pub vertex: EntryPoint,
    /// With its code for the tile.
    pub fragment: EntryPoint,
    /// The bindings that are input attachments in that code.
    pub inputs: Vec<Slot>,
    pub groups: Vec<Option<LayoutId>>,
    pub uniform_bytes: u32,
}

impl TileSource {
    fn of(desc: &ProgramDesc<'_>) -> Option<Rc<Self>> {
        let [vertex, fragment] = *desc.stages else { return None };
        let spirv = Some(*fragment.spirv.as_ref()?.on_tile.clone()?);
        Some(Rc::new(Self {
            vertex: vertex.clone(),
            inputs: fragment
                .bindings
                .iter()
                .filter(|it| it.at_own_pixel)
                .map(|it| it.slot)
                .collect(),
            fragment: EntryPoint { spirv, ..fragment.clone() },
            groups: desc.groups.to_vec(),
            uniform_bytes: desc.uniform_bytes,
        }))
    }
}

pub(crate) struct Program {
    pub interface: Interface,
    pub modules: ArrayVec<(Stages, vk::ShaderModule), 2>,
    pub traits: Traits,
    /// Kept only on a GPU that tiles.
    pub tile_source: Option<Rc<TileSource>>,
    pub batch_source: Option<Rc<BatchSource>>,
    /// Its batched forms so far. They go with it.
    batched: Vec<(Batch, ProgramId)>,
    layout_key: LayoutKey,
}

pub(crate) struct Programs {
    all: Slab<Program, ProgramId>,
    /// Each with the number of programs that have it.
    layouts: Map<LayoutKey, (vk::PipelineLayout, u32)>,
    /// Fills a gap among a program's groups.
    empty_layout: LayoutId,
    /// For one draw's uniforms, and for a batch's.
    ring_layouts: [vk::DescriptorSetLayout; 2],
}

impl Programs {
    pub fn new(empty_layout: LayoutId, ring_layouts: [vk::DescriptorSetLayout; 2]) -> Self {
        Self { all: Slab::default(), layouts: Map::default(), empty_layout, ring_layouts }
    }

    pub fn get(&self, id: ProgramId) -> &Program {
        &self.all[id]
    }

    pub fn create(
        &mut self,
        gpu: &Gpu,
        groups: &BindGroups,
        desc: &ProgramDesc<'_>,
    ) -> Result<ProgramId> {
        desc.stages.iter().try_for_each(|stage| check_stage(gpu, stage))?;
        check_samplers(gpu, groups, desc)?;
        let interface = interface(gpu, desc)?;
        let stage = |stage: &&EntryPoint| {
            let set = spills(gpu, stage).then_some(interface.ring_set.into());
            Ok((convert::stage(stage.stage), code(gpu, stage, set)?))
        };
        let stages = desc.stages.iter().map(stage).collect::<Result<Vec<_>>>()?;
        let id = self.add(gpu, groups, (interface, desc.groups), &stages, desc.name)?;
        let program = &mut self.all[id];
        program.traits =
            desc.stages.iter().map(|it| Traits::of(it)).fold(Traits::default(), Traits::or);
        program.tile_source = gpu.tiles.then(|| TileSource::of(desc)).flatten();
        program.batch_source = BatchSource::of(gpu, groups, desc);
        Ok(id)
    }

    /// A form that a program's source [has](BatchSource::has), which is made if need be.
    pub fn batched(
        &mut self,
        gpu: &Gpu,
        groups: &mut BindGroups,
        of: ProgramId,
        batch: Batch,
        name: &str,
    ) -> Result<ProgramId> {
        if let Some(&(_, known)) = self.all[of].batched.iter().find(|it| it.0 == batch) {
            return Ok(known);
        }
        let source = self.all[of].batch_source.clone().expect("it has the form");
        let (form, layouts) = source.form(gpu, groups, batch)?;
        let interface = Interface {
            ring_set: form.set as u8,
            batched_rows: (source.uniform_bytes / 16) as u8,
            ..Interface::default()
        };
        let id = self.add(gpu, groups, (interface, &layouts), &source.stages(form), name)?;
        self.all[of].batched.push((batch, id));
        Ok(id)
    }

    fn add(
        &mut self,
        gpu: &Gpu,
        groups: &BindGroups,
        (mut interface, layouts): (Interface, &[Option<LayoutId>]),
        stages: &[(Stages, Vec<u32>)],
        name: &str,
    ) -> Result<ProgramId> {
        let raw = |id: &Option<LayoutId>| groups.layout(id.unwrap_or(self.empty_layout)).raw;
        let mut sets: ArrayVec<_, _> = layouts.iter().map(raw).collect();
        if interface.spilled_rows > 0 || interface.batched_rows > 0 {
            let ring = self.ring_layouts[usize::from(interface.batched_rows > 0)];
            match sets.get_mut(usize::from(interface.ring_set)) {
                Some(gap) => *gap = ring,
                None => sets.push(ring),
            }
        }
        let layout_key = (sets, interface.pushed_rows, interface.push_stages);
        interface.layout = self.share_layout(gpu, &layout_key)?;
        interface.groups = layouts.iter().rfold(0, |bits, it| bits << 1 | u8::from(it.is_some()));
        let id = self.all.insert(Program {
            interface,
            modules: ArrayVec::new(),
            layout_key,
            traits: Traits::default(),
            tile_source: None,
            batch_source: None,
            batched: Vec::new(),
        });
        for (stage, words) in stages {
            let info = vk::ShaderModuleCreateInfo::default().code(words);
            // SAFETY: by the contract this is valid SPIR-V for Vulkan 1.1, and its features are on.
            let module = unsafe { gpu.device.create_shader_module(&info, None) };
            let module =
                gpu.made(module, "load a shader").inspect_err(|_| self.destroy(gpu, id))?;
            gpu.name(module, name);
            self.all[id].modules.push((*stage, module));
        }
        Ok(id)
    }

    fn share_layout(&mut self, gpu: &Gpu, key: &LayoutKey) -> Result<vk::PipelineLayout> {
        if let Some((layout, users)) = self.layouts.get_mut(key) {
            *users += 1;
            return Ok(*layout);
        }
        let &(ref sets, rows, stage_flags) = key;
        let ranges = [vk::PushConstantRange { stage_flags, offset: 0, size: u32::from(rows) * 16 }];
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(sets)
            .push_constant_ranges(&ranges[..usize::from(rows > 0)]);
        // SAFETY: the number of sets and the push constants are within the device's limits.
        let layout = unsafe { gpu.device.create_pipeline_layout(&info, None) };
        let layout = gpu.made(layout, "make a pipeline layout")?;
        self.layouts.insert(key.clone(), (layout, 1));
        Ok(layout)
    }

    pub fn destroy(&mut self, gpu: &Gpu, id: ProgramId) {
        let Program { interface, modules, layout_key, batched, .. } = self.all.remove(id);
        batched.into_iter().for_each(|(_, form)| self.destroy(gpu, form));
        let (_, users) = self.layouts.get_mut(&layout_key).expect("a program's layout is shared");
        *users -= 1;
        // SAFETY: by the contract it has outlived its pipelines, and so their submissions.
        unsafe {
            modules.into_iter().for_each(|(_, module)| gpu.destroy(module));
            if *users == 0 {
                self.layouts.remove(&layout_key);
                gpu.destroy(interface.layout);
            }
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        unsafe {
            self.all.drain().flat_map(|it| it.modules).for_each(|(_, module)| gpu.destroy(module));
            self.layouts.drain().for_each(|(_, (layout, _))| gpu.destroy(layout));
        }
    }
}

fn uniform_bytes(stage: &EntryPoint) -> u32 {
    stage.uniforms.as_ref().map_or(0, |block| block.size.next_multiple_of(16))
}

/// Whether a stage's per-draw uniforms go through the ring.
fn spills(gpu: &Gpu, stage: &EntryPoint) -> bool {
    let can = stage.spirv.as_ref().is_some_and(|spirv| spirv.spilled.is_some());
    let bytes = uniform_bytes(stage);
    bytes > gpu.limits().max_push_constants_size || can && bytes > gpu.workarounds.best_pushed_bytes
}

/// All but its layout.
fn interface(gpu: &Gpu, desc: &ProgramDesc<'_>) -> Result<Interface> {
    let mut interface = Interface::default();
    for stage in desc.stages {
        let (rows, flag) = ((uniform_bytes(stage) / 16) as u8, convert::stage(stage.stage));
        if flag == Stages::COMPUTE {
            interface.bind_point = vk::PipelineBindPoint::COMPUTE;
        }
        if spills(gpu, stage) {
            interface.spilled_rows = interface.spilled_rows.max(rows);
        } else if rows > 0 {
            interface.pushed_rows = interface.pushed_rows.max(rows);
            interface.push_stages |= flag;
        }
    }
    if interface.spilled_rows > 0 {
        let free = free_set(desc.groups);
        ensure!(
            free < gpu.limits().max_bound_descriptor_sets,
            Limit,
            "on this GPU, {} bytes of per-draw uniforms need a group of their own, and all {free} \
             are in use; leave one free, or keep them to {} bytes",
            desc.uniform_bytes,
            gpu.limits().max_push_constants_size,
        );
        interface.ring_set = free as u8;
    }
    Ok(interface)
}

/// Refuses the rare shaders that are within `Caps` and still beyond the device.
fn check_stage(gpu: &Gpu, stage: &EntryPoint) -> Result<()> {
    let (name, core) = (&stage.name, &gpu.features.core);
    ensure!(
        !stage.spirv.as_ref().is_some_and(|it| it.per_sample)
            || core.sample_rate_shading == vk::TRUE,
        Unsupported(SampleShading),
        "\"{name}\" runs per sample, which this GPU cannot do; interpolate per pixel"
    );

    ensure!(
        !stage.draw_values.contains(&DrawValue::DrawIndex) || core.multi_draw_indirect == vk::TRUE,
        Unsupported(DrawParameters),
        "\"{name}\" reads the draw index, and this Vulkan device lacks multiDrawIndirect; number \
         the draws by their first instance"
    );
    let storage = stage.bindings.iter().filter(|it| {
        matches!(it.kind, BindingKind::Storage { .. } | BindingKind::StorageTexture { .. })
    });
    let most = gpu.limits().max_fragment_combined_output_resources;
    ensure!(
        stage.stage != Stage::Fragment || storage.count() + stage.outputs.len() <= most as usize,
        Limit,
        "\"{name}\" has more outputs and storage bindings together than this GPU's {most}; use fewer"
    );
    Ok(())
}

/// A device may have room for fewer samplers than textures.
fn check_samplers(gpu: &Gpu, groups: &BindGroups, desc: &ProgramDesc<'_>) -> Result<()> {
    let bindings = desc.groups.iter().flatten().flat_map(|&id| &groups.layout(id).bindings);
    let samplers = bindings.filter(|it| it.descriptor_type == DescriptorType::SAMPLER);
    let count: u32 = samplers.map(|it| it.descriptor_count).sum();
    let most = most_samplers(gpu.limits());
    ensure!(count <= most, Limit, "it has {count} samplers, and this GPU binds {most}; share some");
    Ok(())
}
