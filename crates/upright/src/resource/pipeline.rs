//! Pipelines as users make them.

use super::{Entry, PipelineKey, debug_as};
use crate::device::handle::{Guard, Released, check_device};
use crate::number::Number;
use crate::{Device, RenderTarget, Shader};
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::shader::Stage;
use upright_core::{
    Blend, Capability, ColorMask, Cull, Depth, FrontFace, MAX_COLOR_BUFFERS, RasterState, Result,
    Stencil, Topology, VertexAttribute, VertexFormat, VertexLayout, bail,
};

/// Shaders and state to draw with, on any target that the fragment shader's outputs suit.
///
/// The device keeps a variant for each kind of target, and shares equal pipelines.
///
/// ```no_run
/// # use upright::*;
/// # fn make(device: &Device, shader: &Shader) -> Result<Pipeline> {
/// Pipeline::builder(shader)
///     .vertices(&[VertexFormat::Float3, VertexFormat::Float2])
///     .depth(Depth::write(Compare::Less))
///     .cull(Cull::Back)
///     .build(device)
/// # }
/// ```
#[derive(Clone)]
pub struct Pipeline {
    pub(crate) slot: u32,
    pub(crate) device: u32,
    rest: Arc<(SmolStr, Guard)>,
}

impl Pipeline {
    /// Starts a pipeline from a shader's vertex entry point and, if it has one, its fragment one.
    /// It draws triangles, with no culling, depth, stencil or blending.
    pub fn builder(shader: &Shader) -> PipelineBuilder {
        PipelineBuilder::new(Some(shader.clone()), shader)
    }

    /// Starts a pipeline that runs a fragment shader over the viewport, for
    /// [`Draw::quad`](crate::Draw::quad). Location 0 gets `uv`, (0, 0) at the picture's top left.
    pub fn quad(shader: &Shader) -> PipelineBuilder {
        PipelineBuilder::new(None, shader)
    }

    /// Its name; by default its shader's, with any entry points that were chosen.
    pub fn name(&self) -> &str {
        &self.rest.0
    }

    /// Builds the variant for targets like this one now, rather than at its first draw.
    pub fn prepare(&self, device: &Device, target: &RenderTarget) -> Result<()> {
        let state = &mut *device.state();
        self.check_device(state.shared.id)?;
        target.check_usable(state)?;
        state.pipeline_variant(self.slot, target.signature()).map(drop)
    }

    pub(crate) fn check_device(&self, device: u32) -> Result<()> {
        check_device(self.device, device, "pipeline", self.name())
    }

    fn register(device: &Device, key: PipelineKey) -> Result<Self> {
        let state = &mut *device.state();
        state.make_room()?;
        let name = key.name.clone();
        let slot = state
            .add_pipeline(key, device.caps())
            .map_err(|error| error.within("pipeline", &name))?;
        let guard = Guard::new(&state.shared, Released::Pipeline(slot));
        Ok(Self { slot, device: state.shared.id, rest: Arc::new((name, guard)) })
    }
}

debug_as!(Pipeline, |pipeline| pipeline.name());

/// The options of a [`Pipeline`].
#[derive(Clone, Debug)]
#[must_use]
pub struct PipelineBuilder {
    /// `None` for the built-in one that covers the viewport.
    vertex: Option<Shader>,
    vertex_entry: Option<SmolStr>,
    fragment: Option<Shader>,
    fragment_entry: Option<SmolStr>,
    needs_fragment: bool,
    name: Option<SmolStr>,
    vertex_buffers: Vec<VertexLayout>,
    raster: RasterState,
    colors: [(Option<Blend>, ColorMask); MAX_COLOR_BUFFERS],
    bad_color_index: Option<usize>,
}

impl PipelineBuilder {
    fn new(vertex: Option<Shader>, fragment: &Shader) -> Self {
        Self {
            needs_fragment: vertex.is_none(),
            vertex,
            vertex_entry: None,
            fragment: Some(fragment.clone()),
            fragment_entry: None,
            name: None,
            vertex_buffers: Vec::new(),
            raster: RasterState::default(),
            colors: [(None, ColorMask::all()); MAX_COLOR_BUFFERS],
            bad_color_index: None,
        }
    }

    /// Takes the fragment stage from another shader.
    pub fn fragment(self, shader: &Shader) -> Self {
        Self { fragment: Some(shader.clone()), needs_fragment: true, ..self }
    }

    /// Leaves the fragment stage out, as for a shadow map.
    pub fn no_fragment(self) -> Self {
        Self { fragment: None, ..self }
    }

    /// Chooses among several vertex entry points.
    pub fn vertex_entry(self, name: &str) -> Self {
        Self { vertex_entry: Some(name.into()), ..self }
    }

    /// Chooses among several fragment entry points.
    pub fn fragment_entry(self, name: &str) -> Self {
        Self { fragment_entry: Some(name.into()), needs_fragment: true, ..self }
    }

    /// Adds the next vertex buffer slot: these attributes, tightly packed, at the next locations.
    pub fn vertices(self, attributes: &[VertexFormat]) -> Self {
        self.packed(attributes, false)
    }

    /// Like [`vertices`](Self::vertices), advancing once per instance.
    pub fn instances(self, attributes: &[VertexFormat]) -> Self {
        self.packed(attributes, true)
    }

    /// Adds the next vertex buffer slot, with any stride, offsets and locations.
    pub fn vertex_layout(mut self, layout: VertexLayout) -> Self {
        self.vertex_buffers.push(layout);
        self
    }

    /// What vertices make.
    pub fn topology(mut self, topology: Topology) -> Self {
        self.raster.topology = topology;
        self
    }

    /// Which triangles are left out.
    pub fn cull(mut self, cull: Cull) -> Self {
        self.raster.cull = cull;
        self
    }

    /// Which winding, as seen in the picture, is front; counter-clockwise by default.
    pub fn front_face(mut self, front_face: FrontFace) -> Self {
        self.raster.front_face = front_face;
        self
    }

    /// The depth test. It is off on a target without depth.
    pub fn depth(mut self, depth: Depth) -> Self {
        self.raster.depth = depth;
        self
    }

    /// Adds to each triangle's depth so many smallest steps, plus so many times its slope.
    pub fn depth_bias(mut self, steps: f32, slope: f32) -> Self {
        self.raster.depth_bias = [steps, slope];
        self
    }

    /// The stencil test. It is off on a target without stencil.
    pub fn stencil(mut self, stencil: Stencil) -> Self {
        self.raster.stencil = Some(stencil);
        self
    }

    /// Lets the alpha of output 0 decide how many samples are covered, where there are several.
    pub fn alpha_to_coverage(mut self, on: bool) -> Self {
        self.raster.alpha_to_coverage = on;
        self
    }

    /// Blends into every colour buffer but the integer ones.
    pub fn blend(mut self, blend: impl Into<Option<Blend>>) -> Self {
        let blend = blend.into();
        self.colors.iter_mut().for_each(|color| color.0 = blend);
        self
    }

    /// The channels written in every colour buffer.
    pub fn color_mask(mut self, mask: ColorMask) -> Self {
        self.colors.iter_mut().for_each(|color| color.1 = mask & ColorMask::all());
        self
    }

    /// The blending and mask of one colour buffer. Those that differ between buffers that are
    /// written need [`Capability::IndependentBlend`].
    pub fn color_at(
        mut self,
        index: usize,
        blend: impl Into<Option<Blend>>,
        mask: ColorMask,
    ) -> Self {
        match self.colors.get_mut(index) {
            Some(color) => *color = (blend.into(), mask & ColorMask::all()),
            None => self.bad_color_index = Some(index),
        }
        self
    }

    /// The name in errors and debuggers.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Checks the stages against each other and the vertex layout, and makes the pipeline.
    pub fn build(self, device: &Device) -> Result<Pipeline> {
        let vertex = self.vertex.map_or_else(|| device.state().cover_shader(), Ok)?;
        let mut stages = vec![Entry::find(&vertex, Stage::Vertex, self.vertex_entry.as_deref())?];
        if let Some(shader) = &self.fragment
            && (self.needs_fragment || Entry::exists(shader, Stage::Fragment))
        {
            stages.push(Entry::find(shader, Stage::Fragment, self.fragment_entry.as_deref())?);
        }
        let name = self.name.unwrap_or_else(|| {
            let chosen = [&self.vertex_entry, &self.fragment_entry].into_iter().flatten();
            let file = stages[stages.len() - 1].shader.name();
            chosen.fold(file.to_owned(), |name, entry| name + ":" + entry).into()
        });
        if let Some(index) = self.bad_color_index {
            bail!(
                OutOfRange,
                "pipeline \"{name}\": colour index {index} is outside 0..{MAX_COLOR_BUFFERS}"
            );
        }
        if let Some(bias) = self.raster.depth_bias.into_iter().find(|bias| !bias.is_finite()) {
            bail!(
                Invalid,
                "pipeline \"{name}\": the depth bias {} is not finite",
                Number(bias.into())
            );
        }
        let Self { vertex_buffers, raster, colors, .. } = self;
        Pipeline::register(device, PipelineKey { name, stages, vertex_buffers, raster, colors })
    }

    fn packed(self, formats: &[VertexFormat], per_instance: bool) -> Self {
        let earlier = self.vertex_buffers.iter().flat_map(|layout| &layout.attributes);
        let first =
            earlier.map(|attribute| attribute.location.saturating_add(1)).max().unwrap_or(0);
        let mut layout = VertexLayout { stride: 0, per_instance, attributes: Vec::new() };
        for (index, &format) in (0..).zip(formats) {
            let location = first.saturating_add(index);
            layout.attributes.push(VertexAttribute { location, format, offset: layout.stride });
            layout.stride = layout.stride.saturating_add(format.bytes());
        }
        self.vertex_layout(layout)
    }
}

/// A compute shader, ready to dispatch. It needs [`Capability::Compute`].
#[derive(Clone, Debug)]
pub struct ComputePipeline(pub(crate) Pipeline);

impl ComputePipeline {
    /// Starts a pipeline from a shader's compute entry point.
    pub fn builder(shader: &Shader) -> ComputePipelineBuilder {
        ComputePipelineBuilder { shader: shader.clone(), entry: None, name: shader.name().into() }
    }
}

/// The options of a [`ComputePipeline`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ComputePipelineBuilder {
    shader: Shader,
    entry: Option<SmolStr>,
    name: SmolStr,
}

impl ComputePipelineBuilder {
    /// Chooses among several compute entry points.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// The name in errors and debuggers.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Makes the pipeline.
    pub fn build(self, device: &Device) -> Result<ComputePipeline> {
        device.caps().require(Capability::Compute, "a compute pipeline")?;
        let entry = Entry::find(&self.shader, Stage::Compute, self.entry.as_deref())?;
        Pipeline::register(device, PipelineKey::plain(self.name, vec![entry])).map(ComputePipeline)
    }
}
