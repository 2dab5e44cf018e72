//! Pipelines: a linked program with the state that goes with it, in the form that replay wants.

use super::batched_glsl::{Form, Method};
use super::glsl::{Arguments, CORRECTIONS, Source, TileLayout, Variant};
use super::image;
use super::indices::is_strip;
use super::program::{Linked, Programs};
use crate::convert;
use crate::device::features::NATIVE;
use crate::device::state::{Output, State, switch};
use crate::device::vertex_array::{ARGUMENTS_SLOT, Attribute};
use crate::device::{api::Api, open::Device, probes};
use std::{ops::Index, rc::Rc};
use upright_core::backend::{ColorTarget, PipelineDesc, PipelineId, ProgramId, Urgency};
use upright_core::shader::DrawValue;
use upright_core::{
    Cull, Depth, Format, FreeList, FrontFace, Map, RasterState, Result, Table, Topology,
    VertexFormat, used,
};

/// Bits for the work that waits for the next draw or dispatch.
pub(crate) mod due {
    /// Binding vertex buffers, whose strides belong to the pipeline.
    pub const VERTICES: u8 = 1;
    /// A group changed the levels that a texture shows, and another may want its own back.
    pub const LEVELS: u8 = 2;
    /// Giving the program the draw values of a plain draw, and GL the index buffer that is bound.
    pub const PLAIN: u8 = 4;
    /// Every draw of the pipeline must be emulated, so this stays for as long as that does.
    pub const EMULATION: u8 = 8;
}

/// The bytes of one draw of an indirect batch: its arguments, then its row.
pub(crate) const BATCH_STRIDE: u32 = 24;

#[derive(Default)]
pub(crate) enum Batched {
    #[default]
    Never,
    /// It has not been linked yet.
    Possible(Form),
    Ready(Form, Box<Pipeline>),
}

pub(crate) struct Pipeline {
    pub program: Rc<Linked>,
    /// What is due once it has been applied.
    pub due: u8,
    pub setup: Setup,
    pub batched: Batched,
}

/// All of a pipeline that does not wait for its program to link.
#[derive(Clone)]
pub(crate) struct Setup {
    program: ProgramId,
    variant: Variant,
    background: bool,
    /// The batched form of its program, if it suits the pipeline.
    batch: Option<Form>,
    /// By slot.
    pub attributes: Box<[Attribute]>,
    /// GL's name for the topology.
    pub mode: u32,
    /// A bit for each colour buffer that is drawn to.
    pub draw_buffers: u8,
    /// Whether flat varyings need each primitive's first vertex moved last.
    pub reorders: bool,
    /// Whether indices can go to GL unseen.
    pub trusts_indices: bool,
    /// Whether a stage other than the fragment shader reads a texture.
    pub reads_textures_early: bool,
    pub arguments: Arguments,
    /// Whether it has a second output to blend with, which allows one colour buffer alone.
    pub has_two_sources: bool,
    pub raster: RasterState,
    switches: u32,
    outputs: Outputs,
}

#[derive(Clone)]
enum Outputs {
    Alike(Output),
    Each(Box<[Output]>),
}

impl Outputs {
    /// With the draw buffers. A change of those can end a tiling GPU's pass, so a colour that is not
    /// written is masked, and left out only where masks cannot differ.
    fn new(api: &Api, colors: &[ColorTarget]) -> (Self, u8) {
        let output = |color: &ColorTarget| Output { blend: color.blend, mask: color.mask };
        let has_masks = api.extensions.has_indexed_outputs();
        let masks_all = colors.iter().all(|color| color.mask.is_empty());
        let is_drawn = |color: &&ColorTarget| has_masks || masks_all || !color.mask.is_empty();
        let drawn = || colors.iter().filter(is_drawn);
        // GL does not blend integers, whatever is set.
        let model = drawn().find(|color| !color.format.is_integer()).or(drawn().next());
        let model = model.map_or(Output::PLAIN, output);
        let alike = masks_all
            || drawn().all(|color| {
                color.mask == model.mask
                    && (color.format.is_integer() || color.blend == model.blend)
            });
        let outputs = if alike {
            Self::Alike(model)
        } else {
            Self::Each(colors.iter().map(output).collect())
        };
        (outputs, colors.iter().rfold(0, |all, color| all << 1 | u8::from(is_drawn(&color))))
    }
}

fn attributes(desc: &PipelineDesc<'_>, arguments: Arguments) -> Box<[Attribute]> {
    let mut all = Vec::new();
    for (slot, layout) in (0..).zip(desc.vertex_buffers) {
        all.extend(layout.attributes.iter().map(|attribute| Attribute {
            location: attribute.location as u8,
            slot,
            format: attribute.format,
            per_instance: layout.per_instance,
            offset: attribute.offset as u16,
            stride: layout.stride as u16,
        }));
    }
    if let Arguments::Attribute(location) = arguments {
        let (slot, format) = (ARGUMENTS_SLOT as u8, VertexFormat::Uint2);
        all.push(Attribute { location, slot, format, per_instance: true, offset: 0, stride: 0 });
    }
    all.into()
}

impl Setup {
    fn new(api: &Api, source: &Source, desc: &PipelineDesc<'_>, corrected: [bool; 2]) -> Self {
        let (raster, features) = (desc.raster, api.features);
        let (strip, biased) = (is_strip(raster.topology), raster.depth_bias != [0.0; 2]);
        let switches = [
            (switch::CULL, raster.cull != Cull::None),
            (switch::DEPTH, raster.depth != Depth::OFF),
            (switch::STENCIL, raster.stencil.is_some()),
            (switch::BIAS, biased),
            (switch::ALPHA_TO_COVERAGE, raster.alpha_to_coverage),
            (switch::SAMPLE_MASK, raster.only_sample.is_some()),
            // WebGL always restarts.
            (switch::FIXED_RESTART, NATIVE && strip && features.fixed_restart),
            (switch::DEPTH_CLAMP, raster.depth_clamp),
            (switch::WIREFRAME, raster.wireframe),
            (switch::WIREFRAME_BIAS, raster.wireframe && biased),
            (switch::clip_distances(source.clip_distances), true),
        ];
        let (outputs, draw_buffers) = Outputs::new(api, desc.colors);
        let attributes = attributes(desc, source.arguments);
        let bgra = attributes.iter().filter(|it| it.format == VertexFormat::Unorm8x4Bgra);
        let bgra = bgra.fold(0, |all, it| all | 1 << it.location);
        Self {
            program: desc.program,
            background: desc.urgency == Urgency::Background,
            batch: source.batch.filter(|_| attributes.iter().all(|it| !it.per_instance)),
            variant: Variant { flipped: desc.flipped, bgra, corrected, tile: None, batch: None },
            attributes,
            mode: convert::topology(raster.topology),
            draw_buffers,
            reorders: source.needs_first_vertex
                && raster.topology != Topology::Points
                && !api.extensions.has_provoking_vertex(),
            trusts_indices: !features.checks_indices() && (features.fixed_restart || !strip),
            reads_textures_early: source.reads_textures_early,
            arguments: source.arguments,
            has_two_sources: source.has_two_sources,
            raster,
            switches: switches.iter().filter(|(_, on)| *on).fold(0, |all, (bit, _)| all | bit),
            outputs,
        }
    }

    fn batched(&self, form: Form) -> Self {
        let mut attributes = self.attributes.to_vec();
        if let Method::Indirect(location) = form.scheme.method {
            let (slot, format, stride) =
                (ARGUMENTS_SLOT as u8, VertexFormat::Uint, BATCH_STRIDE as u16);
            attributes.push(Attribute {
                location,
                slot,
                format,
                per_instance: true,
                offset: stride - 4,
                stride,
            });
        }
        let variant = Variant { batch: Some(form), ..self.variant.clone() };
        Self { attributes: attributes.into(), variant, batch: None, ..self.clone() }
    }

    /// The same for one step of a chain: it draws to all of the chain's colours, and masks the others'.
    fn on_tile(&self, layout: &TileLayout) -> Self {
        let mut outputs = vec![Output::MASKED; layout.all_colors.into()];
        for (index, &location) in layout.colors.iter().enumerate() {
            outputs[usize::from(location)] = match &self.outputs {
                Outputs::Alike(output) => *output,
                Outputs::Each(each) => each[index],
            };
        }
        // llvmpipe (Mesa 22.3) fetches zero unless depth is tested. That test always passes.
        let fetches_depth = layout.inputs.iter().any(|(_, location)| location.is_none());
        Self {
            switches: self.switches | if fetches_depth { switch::DEPTH } else { 0 },
            variant: Variant { tile: Some(layout.clone()), ..self.variant.clone() },
            draw_buffers: ((1_u32 << layout.all_colors) - 1) as u8,
            outputs: Outputs::Each(outputs.into()),
            batch: None,
            ..self.clone()
        }
    }
}

impl Pipeline {
    fn new(program: Rc<Linked>, setup: Setup) -> Self {
        // Without indices, the base vertex that a shader reads is the first vertex.
        let reads_first = program.draw_values.iter().any(|(it, _)| *it == DrawValue::BaseVertex);
        let due = [
            (due::VERTICES, !setup.attributes.is_empty()),
            (due::PLAIN, !program.draw_values.is_empty()),
            (due::EMULATION, setup.reorders || reads_first),
        ];
        let due = due.iter().filter(|(_, on)| *on).fold(0, |all, (bit, _)| all | bit);
        let batch = setup.batch.filter(|_| due & due::EMULATION == 0);
        Self { program, due, setup, batched: batch.map_or(Batched::Never, Batched::Possible) }
    }

    /// Sets all of its state but the draw buffers, which belong to the framebuffer.
    #[inline]
    pub fn apply(&self, api: &Api, state: &mut State, stencil_reference: u8) {
        let Setup { raster, switches, outputs, attributes, .. } = &self.setup;
        state.use_program(api, self.program.raw);
        state.set_switches(api, !(switch::SCISSOR | switch::SRGB), *switches);
        let clockwise = raster.front_face == FrontFace::Cw;
        state.set_front_face(api, if clockwise { glow::CW } else { glow::CCW });
        match raster.cull {
            Cull::None => {}
            Cull::Front => state.set_cull_face(api, glow::FRONT),
            Cull::Back => state.set_cull_face(api, glow::BACK),
        }
        if switches & switch::DEPTH != 0 {
            state.set_depth_compare(api, raster.depth.compare);
            state.set_depth_write(api, raster.depth.write);
        }
        if switches & switch::BIAS != 0 {
            state.set_depth_bias(api, raster.depth_bias);
        }
        if let Some(stencil) = raster.stencil {
            state.set_stencil(api, stencil, stencil_reference);
        }
        if NATIVE && let Some(sample) = raster.only_sample {
            state.set_sample_mask(api, 1 << sample);
        }
        match outputs {
            Outputs::Alike(output) => state.set_output(api, *output),
            Outputs::Each(outputs) => state.set_outputs(api, outputs),
        }
        state.vertex.set_attributes(api, attributes);
    }
}

#[derive(Default)]
pub(crate) struct Pipelines {
    ids: FreeList,
    ready: Table<Pipeline, PipelineId>,
    linking: Map<PipelineId, Setup>,
    /// What takes a pipeline's place in each layout of a chain.
    derived: Map<PipelineId, Vec<(TileLayout, Pipeline)>>,
    /// What each depth format's steps of bias are multiplied by.
    bias_scales: Map<Format, f32>,
    /// Whether the driver has each fault of `CORRECTIONS`, once a shader has cared.
    faults: [Option<bool>; 2],
    /// Whether any has ever reordered indices.
    pub have_reordered: bool,
}

impl Index<PipelineId> for Pipelines {
    type Output = Pipeline;
    #[inline]
    fn index(&self, id: PipelineId) -> &Pipeline {
        &self.ready[id]
    }
}

impl Pipelines {
    /// A compute pipeline is one with no state.
    pub fn create(
        &mut self,
        device: &mut Device,
        programs: &mut Programs,
        desc: &PipelineDesc<'_>,
    ) -> Result<PipelineId> {
        let source = programs.source(desc.program);
        let corrected = self.corrections(device, source, desc.samples)?;
        let mut setup = Setup::new(&device.api, source, desc, corrected);
        if let Some(format) = desc.depth.filter(|_| desc.raster.depth_bias[0] != 0.0) {
            setup.raster.depth_bias[0] *= self.bias_scale(device, format)?;
        }
        self.have_reordered |= setup.reorders;
        let wait = desc.urgency == Urgency::Now;
        let linked = programs.link(device, desc.program, &setup.variant, wait)?;
        let id = self.ids.allocate();
        match linked {
            Some(linked) => self.ready.insert(id, Pipeline::new(linked, setup)),
            None => _ = self.linking.insert(id, setup),
        }
        Ok(id)
    }

    fn corrections(
        &mut self,
        device: &mut Device,
        source: &Source,
        samples: u32,
    ) -> Result<[bool; 2]> {
        let probes = [probes::point_coord_at_corner, probes::depth_at_first_sample];
        let mut corrected = [false; 2];
        for i in (0..2).filter(|&i| samples > 1 && source.uses(CORRECTIONS[i])) {
            let probe = || probes[i](&device.api, &mut device.state);
            corrected[i] = self.faults[i].map_or_else(probe, Ok)?;
            self.faults[i] = Some(corrected[i]);
        }
        Ok(corrected)
    }

    /// Makes a step of bias what it is on Vulkan: the last bit of float depth, and one or two units of
    /// any other. NVIDIA (driver 580) doubles it on float depth, and Zink (Mesa 22.3) on all.
    fn bias_scale(&mut self, device: &mut Device, format: Format) -> Result<f32> {
        used::DEPTH_BIAS.require();
        if let Some(&scale) = self.bias_scales.get(&format) {
            return Ok(scale);
        }
        let (bits, float_scale) = match format {
            Format::Depth16 => (16, Some(self.bias_scale(device, Format::Depth32F)?)),
            Format::DepthStencil => (24, Some(self.bias_scale(device, Format::Depth32F)?)),
            // The probe's depth has an exponent of -2, and a mantissa of 23 bits.
            _ => (25, None),
        };
        let (Device { api, state, .. }, unit) = (device, 1.0 / (1_u32 << bits) as f32);
        let units = probes::depth_bias_step(api, state, image::sized(api, format), unit)?;
        let wanted = float_scale.map_or(1.0, |scale| (units * scale).clamp(1.0, 2.0));
        self.bias_scales.insert(format, wanted / units);
        Ok(wanted / units)
    }

    pub fn is_ready(
        &mut self,
        device: &mut Device,
        programs: &mut Programs,
        id: PipelineId,
        wait: bool,
    ) -> Result<bool> {
        let Some(Setup { program, variant, .. }) = self.linking.get(&id) else { return Ok(true) };
        let Some(linked) = programs.link(device, *program, variant, wait)? else {
            return Ok(false);
        };
        if let Some(setup) = self.linking.remove(&id) {
            self.ready.insert(id, Pipeline::new(linked, setup));
        }
        Ok(true)
    }

    /// Starts or finishes the link of a batched form that is possible. One that fails is given up,
    /// as the plain pipeline draws the same.
    pub fn link_batched(
        &mut self,
        device: &mut Device,
        programs: &mut Programs,
        id: PipelineId,
        wait: bool,
    ) -> Result<()> {
        let plain = &mut self.ready[id];
        let Batched::Possible(form) = plain.batched else { return Ok(()) };
        let setup = plain.setup.batched(form);
        match programs.link(device, setup.program, &setup.variant, wait) {
            Ok(Some(linked)) => {
                plain.batched = Batched::Ready(form, Pipeline::new(linked, setup).into())
            }
            Ok(None) => {}
            Err(error) if wait => return Err(error),
            Err(_) => plain.batched = Batched::Never,
        }
        Ok(())
    }

    /// Makes the pipeline that takes this one's place in a layout, unless there is one. Returns
    /// false while that of a background pipeline is still being linked.
    pub fn derive(
        &mut self,
        device: &mut Device,
        programs: &mut Programs,
        id: PipelineId,
        layout: &TileLayout,
    ) -> Result<bool> {
        let derived = self.derived.get_or_insert_with(id, Default::default);
        if derived.iter().all(|(known, _)| known != layout) {
            let setup = self.ready[id].setup.on_tile(layout);
            let linked = programs.link(device, setup.program, &setup.variant, !setup.background)?;
            let Some(linked) = linked else { return Ok(false) };
            derived.push((layout.clone(), Pipeline::new(linked, setup)));
        }
        Ok(true)
    }

    /// Exchanges pipelines with those that were derived for a layout, or changes them back.
    pub fn swap_derived(&mut self, ids: &[PipelineId], layout: &TileLayout) {
        for &id in ids {
            let all = self.derived.get_mut(&id).into_iter().flatten();
            for (_, derived) in all.filter(|(known, _)| known == layout) {
                std::mem::swap(&mut self.ready[id], derived);
            }
        }
    }

    pub fn destroy(&mut self, id: PipelineId) {
        self.ready.remove(id);
        self.linking.remove(&id);
        if NATIVE {
            self.derived.remove(&id);
        }
        self.ids.free(id);
    }
}
