//! Scripts, played on a device.

use super::script::*;
use crate::kit::*;
use std::{cell::RefCell, rc::Rc};

const FILL: &str = "
struct Fill { corners: vec4f, color: vec4f, size: vec2u, level: u32, layer: u32, depth: vec4f }
var<immediate> fill: Fill;

@vertex fn corner(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    let uv = select(fill.corners.xy, fill.corners.zw, vec2(index >= 2u, index % 2u == 1u));
    return vec4f(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), fill.depth.x, 1.0);
}

fn texel(at: vec4f) -> vec2u { return vec2u(at.xy) % fill.size; }
";

/// Fills the pixels from `corners.xy` up to `corners.zw`, with an instance for each row. A line
/// runs `corners.w` below the top of its row.
const DOTS: &str = "
struct Fill { corners: vec4f, color: vec4f, size: vec2f }
var<immediate> fill: Fill;
struct Out { @builtin(position) at: vec4f, @location(0) @interpolate(flat) color: vec4f }

fn place(at: vec2f, row: u32) -> vec4f {
    let uv = (at + vec2(0.0, fill.corners.y + f32(row))) / fill.size;
    return vec4f(uv * vec2(2.0, -2.0) + vec2(-1.0, 1.0), 0.5, 1.0);
}

@vertex fn point(@builtin(vertex_index) column: u32, @builtin(instance_index) row: u32) -> Out {
    return Out(place(vec2(fill.corners.x + f32(column), 0.0) + 0.5, row), fill.color);
}

@vertex fn line(@builtin(vertex_index) end: u32, @builtin(instance_index) row: u32) -> Out {
    return Out(place(vec2(fill.corners[end * 2u], fill.corners.w), row), fill.color * f32(1u - end));
}

@fragment fn paint(in: Out) -> @location(0) vec4f { return in.color; }

@fragment fn cover() -> @location(0) vec4f { return fill.color; }
";

/// The texture type and the colour of each fragment shader.
const SOURCES: [(&str, &str); 7] = [
    ("texture_2d<f32>", "fill.color"),
    ("texture_2d<f32>", "textureLoad(source, texel(at), fill.level)"),
    ("texture_2d_array<f32>", "textureLoad(source, texel(at), fill.layer, fill.level)"),
    ("texture_depth_2d", "vec4f(textureLoad(source, texel(at), 0), 0.0, 0.0, 1.0)"),
    ("texture_3d<f32>", "textureLoad(source, vec3(texel(at), fill.layer), 0)"),
    ("texture_2d<f32>", "textureLoad(source, vec2i(at.xy), 0)"),
    ("texture_depth_2d", "vec4f(textureLoad(source, vec2i(at.xy), 0), 0.0, 0.0, 1.0)"),
];

pub struct Pipelines {
    /// By source.
    plain: Vec<Pipeline>,
    nearer: Pipeline,
    write_stencil: Pipeline,
    where_stencil: Pipeline,
    /// For a fill of the whole target in one colour, which needs no load.
    quad: Pipeline,
    points: Pipeline,
    lines: Pipeline,
}

impl Pipelines {
    pub fn new(device: &Device) -> Result<Self> {
        let builder = |(texture, color): (&str, &str)| {
            let source = format!(
                "{FILL} @group(0) @binding(0) var source: {texture};
                @fragment fn paint(@builtin(position) at: vec4f) -> @location(0) vec4f {{ return {color}; }}"
            );
            Result::<_>::Ok(Pipeline::builder(&shader(&source)?).topology(Topology::TriangleStrip))
        };
        let stencil =
            |compare, op| builder(SOURCES[0])?.stencil(Stencil::new(compare, op)).build(device);
        let dots = |entry, topology| {
            Pipeline::builder(&shader(DOTS)?)
                .vertex_entry(entry)
                .fragment_entry("paint")
                .topology(topology)
                .build(device)
        };
        Ok(Self {
            plain: SOURCES
                .iter()
                .map(|source| builder(*source)?.build(device))
                .collect::<Result<_>>()?,
            nearer: builder(SOURCES[0])?.depth(Depth::write(Compare::Less)).build(device)?,
            write_stencil: stencil(Compare::Always, StencilOp::Replace)?,
            where_stencil: stencil(Compare::Equal, StencilOp::Keep)?,
            quad: Pipeline::quad(&shader(DOTS)?).fragment_entry("cover").build(device)?,
            points: dots("point", Topology::Points)?,
            lines: dots("line", Topology::Lines)?,
        })
    }
}

pub struct World {
    pipelines: Rc<Pipelines>,
    textures: Vec<Texture>,
    targets: Vec<Option<RenderTarget>>,
    readbacks: Vec<Readback>,
    queries: RefCell<Vec<Readback<bool>>>,
}

impl World {
    pub fn new(pipelines: &Rc<Pipelines>) -> Self {
        let (textures, targets, readbacks, queries) = Default::default();
        Self { pipelines: pipelines.clone(), textures, targets, readbacks, queries }
    }

    /// What its readbacks gave, or how the frame failed.
    pub async fn play(
        &mut self,
        device: &mut Device,
        script: &Script,
        captures: bool,
    ) -> Outcome<Result<Vec<Pixels>>> {
        let ended = match (script.manner, &script.actions[..]) {
            (Manner::Outside, actions) => {
                actions.iter().try_for_each(|action| self.lasting(device, action))?;
                Ok(())
            }
            (Manner::Standalone, [Action::Pass(pass)]) => {
                self.settings(pass)?.render(device, |draw| self.draw(draw, pass))
            }
            (manner, actions) => {
                let mut frame = device.frame();
                actions.iter().try_for_each(|action| self.record(&mut frame, action))?;
                if captures {
                    capture_a_pass(&mut frame);
                }
                match manner {
                    Manner::Dropped => Err(Error::new(ErrorKind::NotSubmitted, "it was dropped")),
                    _ => frame.submit(),
                }
            }
        };
        let mut pictures = Vec::new();
        for readback in std::mem::take(&mut self.readbacks) {
            match readback.await {
                Ok(_) if ended.is_err() => return Err(Stop::fail("a failed frame gave pixels")),
                Err(_) if ended.is_err() => {}
                pixels => pictures.push(pixels?),
            }
        }
        let mut answers = Vec::new();
        for query in self.queries.take() {
            answers.push(query.await.ok());
        }
        let expected = script.answers.iter().map(|answer| Some(*answer));
        let are_right = match ended {
            Ok(()) => script.expected.is_err() || answers.iter().copied().eq(expected),
            Err(_) => answers.iter().all(Option::is_none),
        };
        if !are_right {
            return Err(Stop::fail(format!("queries gave {answers:?}, not {:?}", script.answers)));
        }
        Ok(ended.map(|()| pictures))
    }

    fn target(&self, index: usize) -> &RenderTarget {
        self.targets[index].as_ref().expect("a live target")
    }

    fn part(&self, Place { texture, level, layer }: Place) -> TexturePart<'_> {
        let part = self.textures[texture].level(level);
        if self.textures[texture].depth() > 1 { part.layer(layer) } else { part }
    }

    fn lasting(&mut self, device: &Device, action: &Action) -> Result<()> {
        match *action {
            Action::Texture(shape) => {
                let Shape { format, size: [width, height], layers, mipmaps, samples, .. } = shape;
                let name = format!("texture {}", self.textures.len());
                let texture =
                    Texture::sized(width, height).format(format).samples(samples).name(&name);
                let texture = match (layers, shape.is_volume) {
                    (1, _) => texture,
                    (_, true) => texture.volume(layers),
                    (_, false) => texture.array(layers),
                };
                self.textures
                    .push(if mipmaps { texture.mipmaps() } else { texture }.build(device)?);
            }
            Action::Target(ref spec) => self.add(self.builder(spec).build(device)?, spec),
            Action::DropTarget(target) => self.targets[target] = None,
            Action::Resize(target, [width, height]) => {
                self.target(target).resize(device, width, height)?
            }
            Action::AutoResolve(target, on) => self.target(target).set_auto_resolve(on),
            Action::DepthMode(target, mode) => self.target(target).set_depth_resolve_mode(mode),
            Action::Upload(place, rect, color) => {
                let texels = vec![color; (rect.width * rect.height) as usize];
                self.part(place).rect(rect).write(device, &texels)?;
            }
            Action::GenerateMipmaps(texture) => self.textures[texture].generate_mipmaps(device)?,
            _ => unreachable!("{action:?} needs a frame"),
        }
        Ok(())
    }

    fn record(&mut self, frame: &mut Frame<'_>, action: &Action) -> Result<()> {
        match *action {
            Action::Target(ref spec) if spec.local => {
                self.add(frame.local(self.builder(spec))?, spec)
            }
            Action::Pass(ref pass) => match pass.node {
                None => frame.run(&self.settings(pass)?, |draw| self.draw(draw, pass)),
                Some(node) => self.graph(pass, node)?.record(frame, self),
            },
            Action::Copy { from, to, aspects } => {
                self.target(to).copy(frame, self.target(from), aspects)
            }
            Action::CopyRegion(from, rect, to, [x, y]) => {
                frame.copy(self.part(from).rect(rect), self.part(to).rect(Rect { x, y, ..rect }))
            }
            Action::Resolve(target, aspects) => self.target(target).resolve_aspects(frame, aspects),
            Action::Read(place) => self.readbacks.push(frame.read(self.part(place))),
            Action::ReadDepth(target) => self.readbacks.push(frame.read_depth(self.target(target))),
            _ => self.lasting(frame, action)?,
        }
        Ok(())
    }

    fn builder(&self, spec: &TargetSpec) -> RenderTargetBuilder<'_> {
        let texture = |index: &usize| &self.textures[*index];
        let mut builder = match spec.makes {
            Some(Shape { size: [width, height], format, mipmaps, .. }) => {
                RenderTarget::sized(width, height).format(format).mipmaps(mipmaps)
            }
            None => RenderTarget::builder().color_buffers(spec.colors.iter().map(texture)),
        };
        builder = match spec.depth {
            None => builder.depth(false),
            Some(DepthSpec::Internal(format)) => builder.depth_format(format),
            Some(DepthSpec::Made(format)) => builder.depth_format(format).depth_texture(true),
            Some(DepthSpec::Supplied(depth)) => builder.depth_buffer(texture(&depth)),
        };
        builder =
            spec.resolve.iter().map(texture).fold(builder, |b, into| b.resolve_buffer(0, into));
        builder = spec
            .depth_resolve
            .iter()
            .map(texture)
            .fold(builder, RenderTargetBuilder::depth_resolve_buffer);
        builder = match spec.layer {
            _ if spec.is_multiview => builder.views(0..2),
            Some(layer) => builder.layer(layer),
            None => builder,
        };
        builder = spec.level.into_iter().fold(builder, RenderTargetBuilder::mip_level);
        builder
            .samples(spec.samples)
            .origin(spec.origin)
            .name(&format!("target {}", self.targets.len()))
    }

    fn add(&mut self, target: RenderTarget, spec: &TargetSpec) {
        let makes_depth = matches!(spec.depth, Some(DepthSpec::Made(_)));
        self.textures.extend(target.color_texture().filter(|_| spec.makes.is_some()).cloned());
        self.textures.extend(target.depth_buffer().filter(|_| makes_depth).cloned());
        self.targets.push(Some(target));
    }

    fn settings(&self, pass: &Pass) -> Result<RenderPass> {
        let mut settings = RenderPass::new(self.target(pass.target));
        for (index, ops) in pass.colors.iter().enumerate() {
            settings.set_clear_color_at(index, ops.clear.map(Ink::color))?;
            settings.set_resolve_color_at(index, ops.resolve)?;
            ops.store.map(|store| settings.set_store_color_at(index, store)).transpose()?;
        }
        settings.set_clear_depth(pass.depth.clear)?;
        settings.set_clear_stencil(pass.stencil.clear);
        settings.set_resolve_depth(pass.depth.resolve);
        pass.depth.store.into_iter().for_each(|store| settings.set_store_depth(store));
        pass.stencil.store.into_iter().for_each(|store| settings.set_store_stencil(store));
        settings.set_generate_mipmaps(pass.mipmaps);
        Ok(settings)
    }

    fn graph(&self, pass: &Pass, spec: NodeSpec) -> Result<FrameGraph<Self>> {
        let (mut graph, own) = (FrameGraph::new(), pass.clone());
        let node = graph.add(Node::draw(self.settings(pass)?, move |draw, world: &mut Self| {
            world.draw(draw, &own)
        }));
        node.execute_enabled = spec.executes;
        if spec.has_on_before {
            node.on_before = Some(Box::new(|frame, _| {
                // A dry run must change nothing, even if it fails.
                _ = frame.plan();
                Ok(())
            }));
        }
        if let Some(place) = spec.reads_on_after {
            node.on_after =
                Some(Box::new(move |frame, world| world.record(frame, &Action::Read(place))));
        }
        Ok(graph)
    }

    fn draw(&self, draw: &mut Draw<'_>, pass: &Pass) {
        for fill in &pass.fills {
            let record = |draw: &mut Draw<'_>| self.fill(draw, self.target(pass.target), fill);
            match fill.is_queried {
                true => self.queries.borrow_mut().push(draw.occlusion_query(record)),
                false => record(draw),
            }
        }
    }

    fn fill(&self, draw: &mut Draw<'_>, target: &RenderTarget, fill: &Fill) {
        let (Fill { rect, ends_halfway, color, style, .. }, pipelines) = (fill, &*self.pipelines);
        let (mut source, mut depth) = ([1, 1, 0, 0], 0.5);
        let (x, y) = (rect.x as f32, rect.y as f32);
        let right = x + rect.width as f32 - if *ends_halfway { 0.5 } else { 0.0 };
        let (across, down) = (target.width() as f32, target.height() as f32);
        match *style {
            Style::Plain
                if *rect == Rect::covering([target.width(), target.height()]) && !ends_halfway =>
            {
                draw.uniforms(&[[0.0; 4], color.floats(), [0.0; 4]]);
                return draw.quad(&pipelines.quad);
            }
            Style::Plain => draw.pipeline(&pipelines.plain[0]),
            Style::Points | Style::Lines => {
                let (pipeline, vertices) = match style {
                    Style::Points => (&pipelines.points, rect.width),
                    _ => (&pipelines.lines, 2),
                };
                draw.pipeline(pipeline);
                // With one sample, the ends must be clear of the corners of pixels' diamonds.
                let drop = if target.samples() == 1 { 0.5625 } else { 0.5 };
                draw.uniforms(&[[x, y, right, drop], color.floats(), [across, down, 0.0, 0.0]]);
                return draw.draw_instanced(0..vertices, rect.height);
            }
            Style::Nearer(z) => {
                draw.pipeline(&pipelines.nearer);
                depth = z;
            }
            Style::WriteStencil(reference) | Style::WhereStencil(reference) => {
                let writes = matches!(style, Style::WriteStencil(_));
                draw.pipeline(if writes {
                    &pipelines.write_stencil
                } else {
                    &pipelines.where_stencil
                });
                draw.stencil_reference(reference);
            }
            Style::Sample {
                from: Place { texture, level, layer },
                binds_all_levels,
                at_own_pixel,
            } => {
                let texture = &self.textures[texture];
                let kind = match texture.kind() {
                    TextureKind::D3 => 4,
                    _ if at_own_pixel => 5 + u32::from(texture.format().is_depth()),
                    _ if texture.format().is_depth() => 3,
                    _ => texture.depth(),
                };
                draw.pipeline(&pipelines.plain[kind as usize]);
                draw.set(
                    0,
                    0,
                    if binds_all_levels { texture.into() } else { texture.level(level) },
                );
                let [width, height] =
                    [texture.width(), texture.height()].map(|side| (side >> level).max(1));
                source = [width, height, if binds_all_levels { level } else { 0 }, layer];
            }
        }
        let corners = [x / across, y / down, right / across, (y + rect.height as f32) / down];
        let bits = |floats: [f32; 4]| floats.map(f32::to_bits);
        draw.uniforms(&[bits(corners), bits(color.floats()), source, bits([depth; 4])]);
        draw.draw(0..4);
    }
}

/// Reads back each attachment of one pass, as an inspector would. That must change nothing.
fn capture_a_pass(frame: &mut Frame<'_>) {
    let Ok(plan) = frame.plan() else { return };
    let passes = plan.physical_passes().flat_map(|step| step.passes.iter().map(move |_| step));
    // The first of several that merged, if there is one, as that splits them.
    let chosen = passes.enumerate().min_by_key(|(_, step)| step.passes.len() == 1);
    let Some((pass, step)) = chosen else { return };
    let captures = Vec::from_iter((0..step.attachments.len()).map(|at| frame.capture(pass, at)));
    captures.iter().flatten().for_each(|capture| drop(frame.read(capture)));
}
