//! Pipelines: a linked program with the state that goes with it.

use crate::program::Linked;
use crate::state::{Output, State, switch};
use crate::vertex::{self, Attribute};
use crate::{Gl, NATIVE, api::Api, convert};
use std::rc::Rc;
use upright_core::backend::{ColorTarget, PipelineDesc, PipelineId, ProgramId};
use upright_core::{Cull, Depth, FrontFace, RasterState, Result, Topology};

pub(crate) struct Pipeline {
    pub program: Rc<Linked>,
    pub attributes: Box<[Attribute]>,
    /// GL's name for the topology.
    pub mode: u32,
    /// A bit for each colour buffer that is written. WebGL refuses to draw to any other.
    pub draw_buffers: u8,
    /// Whether the largest index starts a new strip.
    pub restarts: bool,
    pub raster: RasterState,
    switches: u32,
    outputs: Outputs,
}

enum Outputs {
    Alike(Output),
    Each(Box<[Output]>),
}

impl Outputs {
    fn new(colors: &[ColorTarget]) -> Self {
        let output = |color: &ColorTarget| Output { blend: color.blend, mask: color.mask };
        let written = || colors.iter().filter(|color| !color.mask.is_empty());
        // GL does not blend integers, whatever is set.
        let model = written().find(|color| !color.format.is_integer()).or(written().next());
        let model = model.map_or(Output::PLAIN, output);
        let alike = written().all(|color| {
            color.mask == model.mask && (color.format.is_integer() || color.blend == model.blend)
        });
        if alike { Self::Alike(model) } else { Self::Each(colors.iter().map(output).collect()) }
    }
}

impl Pipeline {
    fn new(api: &Api, program: Rc<Linked>, raster: RasterState) -> Self {
        let strip = matches!(raster.topology, Topology::LineStrip | Topology::TriangleStrip);
        let switches = [
            (switch::CULL, raster.cull != Cull::None),
            (switch::DEPTH, raster.depth != Depth::OFF),
            (switch::STENCIL, raster.stencil.is_some()),
            (switch::BIAS, raster.depth_bias != [0.0; 2]),
            (switch::ALPHA_TO_COVERAGE, raster.alpha_to_coverage),
            (switch::SAMPLE_MASK, raster.only_sample.is_some()),
            // WebGL always restarts.
            (switch::FIXED_RESTART, NATIVE && strip && api.features.fixed_restart),
        ];
        Self {
            program,
            attributes: Box::default(),
            mode: convert::topology(raster.topology),
            draw_buffers: 0,
            restarts: strip,
            raster,
            switches: switches.iter().filter(|(_, on)| *on).fold(0, |all, (bit, _)| all | bit),
            outputs: Outputs::Alike(Output::PLAIN),
        }
    }

    /// Sets all of its state but the draw buffers, which belong to the framebuffer.
    #[inline]
    pub fn apply(&self, api: &Api, state: &mut State, stencil_reference: u8) {
        let raster = &self.raster;
        state.use_program(api, self.program.raw);
        state.set_switches(api, !(switch::SCISSOR | switch::SRGB), self.switches);
        let clockwise = raster.front_face == FrontFace::Cw;
        state.set_front_face(api, if clockwise { glow::CW } else { glow::CCW });
        match raster.cull {
            Cull::None => {}
            Cull::Front => state.set_cull_face(api, glow::FRONT),
            Cull::Back => state.set_cull_face(api, glow::BACK),
        }
        if self.switches & switch::DEPTH != 0 {
            state.set_depth_compare(api, raster.depth.compare);
            state.set_depth_write(api, raster.depth.write);
        }
        if self.switches & switch::BIAS != 0 {
            state.set_depth_bias(api, raster.depth_bias);
        }
        if let Some(stencil) = raster.stencil {
            state.set_stencil(api, stencil, stencil_reference);
        }
        if NATIVE && let Some(sample) = raster.only_sample {
            state.set_sample_mask(api, 1 << sample);
        }
        match &self.outputs {
            Outputs::Alike(output) => state.set_output(api, *output),
            Outputs::Each(outputs) => state.set_outputs(api, outputs),
        }
        state.vertex.set_attributes(api, &self.attributes);
    }
}

impl Gl {
    pub(crate) fn new_pipeline(&mut self, desc: &PipelineDesc<'_>) -> Result<PipelineId> {
        let program = self.linked(desc.program, desc.flipped)?;
        let written = desc.colors.iter().rev().map(|color| u8::from(!color.mask.is_empty()));
        let pipeline = Pipeline {
            attributes: vertex::attributes(desc.vertex_buffers),
            draw_buffers: written.fold(0, |all, bit| all << 1 | bit),
            outputs: Outputs::new(desc.colors),
            ..Pipeline::new(&self.api, program, desc.raster)
        };
        Ok(PipelineId(self.pipelines.insert(pipeline)))
    }

    pub(crate) fn new_compute_pipeline(&mut self, program: ProgramId) -> Result<PipelineId> {
        let program = self.linked(program, false)?;
        let pipeline = Pipeline::new(&self.api, program, RasterState::default());
        Ok(PipelineId(self.pipelines.insert(pipeline)))
    }
}
