//! All that a user says about a pipeline. Equal keys share one pipeline.

use super::shader::Shader;
use smol_str::SmolStr;
use std::hash::{Hash, Hasher};
use upright_core::shader::{EntryPoint, Stage, check_defaults, specialize};
use upright_core::{
    Blend, ColorMask, Compare, Cull, MAX_COLOR_BUFFERS, RasterState, Result, Topology,
    VertexLayout, bail,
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

    /// Gives its overrides these values.
    pub fn specialize(&mut self, constants: &[(SmolStr, f64)]) -> Result<()> {
        let module = specialize(&self.shader.module, self.index, constants)?;
        *self = Self { shader: Shader::new(module), index: 0 };
        Ok(())
    }

    /// Checks that it can run with no override set.
    pub fn check_defaults(&self) -> Result<()> {
        check_defaults(&self.shader.module, self.index)
    }

    pub fn get(&self) -> &EntryPoint {
        &self.shader.module.entry_points[self.index]
    }
}

impl Hash for Entry {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.shader.hash, self.index).hash(hasher);
    }
}

#[derive(PartialEq, Hash)]
pub(crate) struct PipelineKey {
    pub name: SmolStr,
    pub stages: Vec<Entry>,
    /// Whether its vertex shader is the built-in one that covers the viewport.
    pub is_quad: bool,
    pub vertex_buffers: Vec<VertexLayout>,
    pub raster: RasterState,
    pub colors: [(Option<Blend>, ColorMask); MAX_COLOR_BUFFERS],
}

impl PipelineKey {
    pub fn plain(name: SmolStr, stages: Vec<Entry>) -> Self {
        let colors = [(None, ColorMask::all()); MAX_COLOR_BUFFERS];
        Self {
            name,
            stages,
            is_quad: false,
            vertex_buffers: Vec::new(),
            raster: RasterState::default(),
            colors,
        }
    }

    pub fn fragment(&self) -> Option<&EntryPoint> {
        self.stages.get(1).map(Entry::get)
    }

    /// The colour buffers, a bit each, of which its quad overwrites every sample in the viewport.
    pub fn covers(&self) -> u8 {
        let RasterState { topology, cull, depth, stencil, alpha_to_coverage, wireframe, .. } =
            self.raster;
        let passes_everywhere = self.is_quad
            && matches!(topology, Topology::Triangles | Topology::TriangleStrip)
            && (cull, depth.compare, stencil) == (Cull::None, Compare::Always, None)
            && !alpha_to_coverage
            && !wireframe;
        let fragment = self.fragment().filter(|it| passes_everywhere && it.covers_every_sample);
        let outputs = fragment
            .into_iter()
            .flat_map(|fragment| &fragment.outputs)
            .map(|it| it.location as usize);
        outputs
            .filter(|index| self.colors.get(*index) == Some(&(None, ColorMask::all())))
            .fold(0, |bits, index| bits | 1 << index)
    }
}
