//! Making pipelines, and compiling them ahead of their first draw.

use super::device::Device;
use super::loader::{Factory, Route};
use crate::command::Recorder;
use crate::gpu::SignatureId;
use crate::handle::constants::Constants;
use crate::handle::job::{Job, Task};
use crate::handle::pipeline::{ComputePipeline, Pipeline};
use crate::handle::pipeline_key::{Entry, PipelineKey};
use crate::handle::shader::Shader;
use crate::handle::target::RenderTarget;
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::shader::Stage;
use upright_core::{
    Blend, BlendFactor, Capability, Caps, ColorMask, Cull, Depth, Error, FrontFace,
    MAX_COLOR_BUFFERS, Number, RasterState, Result, Stencil, Topology, VertexAttribute,
    VertexFormat, VertexLayout, ensure, error, used,
};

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

    /// Compiles the variant for targets like this one now, rather than at its first draw.
    ///
    /// # Errors
    /// `Shader`, `Format` or `Unsupported` if it does not suit the target on this device.
    pub fn prepare(&self, device: &Device, target: &RenderTarget) -> Result<()> {
        target.check_usable(device.shared.id)?;
        self.compile(device, Some(target.0.signature), true).map(drop)
    }

    /// Whether it can draw into targets like this one without compiling first. If it cannot, that
    /// starts in the background, where the driver allows it; leave its draws out until it is ready.
    ///
    /// # Errors
    /// As for [`prepare`](Self::prepare).
    pub fn is_ready(&self, device: &Device, target: &RenderTarget) -> Result<bool> {
        target.check_usable(device.shared.id)?;
        self.compile(device, Some(target.0.signature), false)
    }

    fn compile(&self, device: &Device, target: Option<SignatureId>, wait: bool) -> Result<bool> {
        self.check_device(device.shared.id)?;
        device.context().allocating(|context| {
            let Recorder { gpu, resources, .. } = &mut context.recorder;
            Ok(resources.pipelines.poll(gpu, self.id, target, wait)?.is_some())
        })
    }
}

/// Sets the overrides of a key's stages, then finds or makes its pipeline.
fn create(route: Route<'_>, mut key: PipelineKey, constants: &Constants) -> Result<Pipeline> {
    constants.apply(&mut key.stages)?;
    let pipeline = route.pipelines().find_or_make(route.shared(), key)?;
    let (id, info, background) =
        (pipeline.id, pipeline.inner.info.clone(), matches!(route, Route::Loader(_)));
    route.run(Job::new(Task::CreatePipeline { id, info, background }, &[]), &|| {
        Arc::downgrade(&pipeline.inner) as _
    })?;
    Ok(pipeline)
}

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
    has_color_at: bool,
    constants: Constants,
    /// The first option that made no sense.
    refusal: Option<Error>,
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
            has_color_at: false,
            constants: Constants::default(),
            refusal: None,
        }
    }

    /// Takes the fragment stage from another shader.
    pub fn fragment(mut self, shader: &Shader) -> Self {
        if self.fragment.is_none() {
            self.refuse(no_fragment());
        }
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
        used::DEPTH_BIAS.mark();
        self.raster.depth_bias = [steps, slope];
        self
    }

    /// Clamps depth to 0..1, in place of clipping at the near and far planes. It needs
    /// [`Capability::DepthClamp`].
    pub fn depth_clamp(mut self, on: bool) -> Self {
        self.raster.depth_clamp = on;
        self
    }

    /// Draws triangles as their edges. It needs [`Capability::Wireframe`].
    pub fn wireframe(mut self, on: bool) -> Self {
        self.raster.wireframe = on;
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
        self.refuse_after_color_at("blend");
        self.colors.iter_mut().for_each(|color| color.0 = blend);
        self
    }

    /// The channels written in every colour buffer.
    pub fn color_mask(mut self, mask: ColorMask) -> Self {
        self.refuse_after_color_at("color_mask");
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
            None => self.refuse(error!(
                OutOfRange,
                "colour index {index} is outside 0..{MAX_COLOR_BUFFERS}"
            )),
        }
        self.has_color_at = true;
        self
    }

    /// Sets an override or specialisation constant, by its name or its id in decimal.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.set(name, value.into());
        self
    }

    /// The name in errors and debuggers.
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Checks the stages against each other and the vertex layout, and makes the pipeline.
    ///
    /// # Errors
    /// `Shader` if the stages, vertex layout or constants do not fit each other, `Unsupported` or
    /// `Limit` if they do not fit the device, and `Invalid` if options conflict.
    pub fn build(self, device: &impl Factory) -> Result<Pipeline> {
        self.make(device.route())
    }

    fn make(mut self, route: Route<'_>) -> Result<Pipeline> {
        let vertex = self.vertex.clone().map_or_else(|| route.cover_shader(), Ok)?;
        let mut stages = vec![Entry::find(&vertex, Stage::Vertex, self.vertex_entry.as_deref())?];
        if let Some(shader) = &self.fragment
            && (self.needs_fragment || Entry::exists(shader, Stage::Fragment))
        {
            stages.push(Entry::find(shader, Stage::Fragment, self.fragment_entry.as_deref())?);
        }
        let name = self.name.take().unwrap_or_else(|| {
            let chosen = [&self.vertex_entry, &self.fragment_entry].into_iter().flatten();
            let file = stages[stages.len() - 1].shader.name();
            chosen.fold(file.to_owned(), |name, entry| name + ":" + entry).into()
        });
        let made = self.check(&route.shared().caps).and_then(|()| {
            let is_quad = self.vertex.is_none();
            let Self { vertex_buffers, raster, colors, constants, .. } = self;
            create(
                route,
                PipelineKey { name: name.clone(), stages, is_quad, vertex_buffers, raster, colors },
                &constants,
            )
        });
        made.map_err(|error| error.within("pipeline", &name))
    }

    fn check(&self, caps: &Caps) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), Err)?;
        if self.fragment.is_none()
            && self.needs_fragment
            && (self.vertex.is_some() || self.fragment_entry.is_some())
        {
            return Err(no_fragment());
        }
        let RasterState { topology, depth_bias, depth_clamp, wireframe, .. } = self.raster;
        for bias in depth_bias {
            ensure!(
                bias.is_finite(),
                Invalid,
                "the depth bias {} is not finite",
                Number(bias.into())
            );
        }
        ensure!(
            matches!(topology, Topology::Triangles | Topology::TriangleStrip)
                || (depth_bias == [0.0; 2] && !wireframe),
            Invalid,
            "depth bias and wireframe are for triangles, not for {topology:?}; leave them out"
        );
        for (asked, capability, what) in [
            (depth_clamp, Capability::DepthClamp, "depth clamp"),
            (wireframe, Capability::Wireframe, "wireframe"),
        ] {
            if asked {
                caps.require(capability, what)?;
            }
        }
        for Blend { color, alpha } in self.colors.iter().filter_map(|color| color.0) {
            use BlendFactor::*;
            ensure!(
                ![color.dst, alpha.dst].contains(&SrcAlphaSaturated),
                Invalid,
                "SrcAlphaSaturated is only for a blend's src"
            );
            if [color.src, color.dst, alpha.src, alpha.dst]
                .iter()
                .any(|it| matches!(it, Src1 | OneMinusSrc1 | Src1Alpha | OneMinusSrc1Alpha))
            {
                caps.require(Capability::DualSourceBlending, "blending with a second output")?;
            }
        }
        Ok(())
    }

    fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    fn refuse_after_color_at(&mut self, option: &str) {
        if self.has_color_at {
            self.refuse(error!(Invalid, "{option}(..) would undo color_at(..); call it first"));
        }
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

fn no_fragment() -> Error {
    error!(
        Invalid,
        "no_fragment() conflicts with the fragment shader or entry point that was chosen"
    )
}

impl ComputePipeline {
    /// Starts a pipeline from a shader's compute entry point.
    pub fn builder(shader: &Shader) -> ComputePipelineBuilder {
        ComputePipelineBuilder {
            shader: shader.clone(),
            entry: None,
            constants: Constants::default(),
            name: shader.name().into(),
        }
    }

    /// Whether it can be dispatched without waiting for the compiler. One from a
    /// [`Loader`](crate::Loader) compiles in the background, and any other is ready at once.
    ///
    /// # Errors
    /// What the driver said, if it could not compile it.
    pub fn is_ready(&self, device: &Device) -> Result<bool> {
        self.0.compile(device, None, false)
    }
}

/// The options of a [`ComputePipeline`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ComputePipelineBuilder {
    shader: Shader,
    entry: Option<SmolStr>,
    constants: Constants,
    name: SmolStr,
}

impl ComputePipelineBuilder {
    /// Chooses among several compute entry points.
    pub fn entry(self, name: &str) -> Self {
        Self { entry: Some(name.into()), ..self }
    }

    /// Sets an override or specialisation constant, by its name or its id in decimal.
    pub fn constant(mut self, name: &str, value: impl Into<f64>) -> Self {
        self.constants.set(name, value.into());
        self
    }

    /// The name in errors and debuggers.
    pub fn name(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Makes the pipeline.
    ///
    /// # Errors
    /// `Shader` for an entry point or constant that it lacks, and `Unsupported` or `Limit` if it
    /// does not fit the device.
    pub fn build(self, device: &impl Factory) -> Result<ComputePipeline> {
        device.route().shared().caps.require(Capability::Compute, "a compute pipeline")?;
        let entry = Entry::find(&self.shader, Stage::Compute, self.entry.as_deref())?;
        let made = create(
            device.route(),
            PipelineKey::plain(self.name.clone(), vec![entry]),
            &self.constants,
        );
        made.map(ComputePipeline).map_err(|error| error.within("pipeline", &self.name))
    }
}
