//! The three frames, with upright's shaders, and as little traffic as wgpu allows.
//!
//! The bands share one render pass. Samples and unread depth are transient and discarded, nothing
//! is loaded, and the last pass draws or resolves straight into the window. wgpu has no subpasses,
//! so what a later pass reads must be stored.

use wgpu::TextureFormat::{Depth32Float, Rgb10a2Unorm, Rgba8Unorm, Rgba8UnormSrgb, Rgba16Float};
use wgpu::*;

/// The width and height of every frame.
pub const SIZE: [u32; 2] = [1080, 2400];

const SHADERS: &str = include_str!("../../../../tests/traffic/src/frames.wgsl");
/// One triangle over the whole target, which upright supplies by itself.
const COVER: &str = "
@vertex fn cover(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(vec2u(corner & 1u, corner >> 1u)) - 1.0, 0.0, 1.0);
}";

/// One frame's passes, with all that they need made ahead of time.
pub struct Renderer {
    bands: Bands,
    quads: Vec<Quad>,
}

/// The pass that draws the scene.
struct Bands {
    pipeline: RenderPipeline,
    colors: Vec<TextureView>,
    depth: TextureView,
    /// Where samples are resolved to; `None` is the window.
    resolved: Option<TextureView>,
}

/// A pass that covers its target.
struct Quad {
    pipeline: RenderPipeline,
    inputs: BindGroup,
    /// `None` is the window.
    target: Option<TextureView>,
}

impl Renderer {
    /// Sets up the frame of this name, for a window of this format.
    pub fn new(device: &Device, frame: &str, window: TextureFormat) -> Result<Self, String> {
        let source = ShaderSource::Wgsl([SHADERS, COVER].concat().into());
        let module = device.create_shader_module(ShaderModuleDescriptor { label: None, source });
        let make = Maker { device, module, window };
        let (bands, quads) = match frame {
            "forward" => (make.forward(None), vec![]),
            "tone-mapped" => {
                let hdr = make.sampled(Rgba16Float);
                (make.forward(Some(&hdr)), vec![make.quad("tone_map", &[&hdr], None)])
            }
            "deferred" => {
                let [albedo, normal, glow, depth, hdr] =
                    [Rgba8UnormSrgb, Rgb10a2Unorm, Rgba8Unorm, Depth32Float, Rgba16Float]
                        .map(|format| make.sampled(format));
                let light = make.quad("light", &[&albedo, &normal, &glow, &depth], Some(&hdr));
                let fill = make.bands("fill", vec![albedo, normal, glow], depth, None);
                (fill, vec![light, make.quad("tone_map", &[&hdr], None)])
            }
            _ => return Err(format!("there is no frame {frame}")),
        };
        Ok(Self { bands, quads })
    }

    /// Records the frame.
    pub fn draw(&self, encoder: &mut CommandEncoder, window: &TextureView) {
        self.bands.draw(encoder, window);
        self.quads.iter().for_each(|quad| quad.draw(encoder, window));
    }
}

fn cleared<V>(view: &TextureView, value: V) -> Operations<V> {
    let is_transient = view.texture().usage().contains(TextureUsages::TRANSIENT_ATTACHMENT);
    let store = if is_transient { StoreOp::Discard } else { StoreOp::Store };
    Operations { load: LoadOp::Clear(value), store }
}

fn color<'a>(
    view: &'a TextureView,
    resolve_target: Option<&'a TextureView>,
) -> Option<RenderPassColorAttachment<'a>> {
    let ops = cleared(view, Color::BLACK);
    Some(RenderPassColorAttachment { view, depth_slice: None, resolve_target, ops })
}

impl Bands {
    fn draw(&self, encoder: &mut CommandEncoder, window: &TextureView) {
        let has_samples = self.depth.texture().sample_count() > 1;
        let resolved = has_samples.then(|| self.resolved.as_ref().unwrap_or(window));
        let colors: Vec<_> = self.colors.iter().map(|view| color(view, resolved)).collect();
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &colors,
            depth_stencil_attachment: Some(RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(cleared(&self.depth, 1.0)),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        for index in 0..3 {
            let mut uniforms = [0.0, 0.0, 0.0, 1.0, index as f32, 0.0, 0.0, 0.0];
            uniforms[index] = 1.0;
            pass.set_immediates(0, uniforms.map(f32::to_ne_bytes).as_flattened());
            pass.draw(0..4, 0..1);
        }
    }
}

impl Quad {
    fn draw(&self, encoder: &mut CommandEncoder, window: &TextureView) {
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            color_attachments: &[color(self.target.as_ref().unwrap_or(window), None)],
            ..Default::default()
        });
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &self.inputs, &[]);
        pass.draw(0..3, 0..1);
    }
}

struct Maker<'a> {
    device: &'a Device,
    module: ShaderModule,
    window: TextureFormat,
}

impl Maker<'_> {
    fn sampled(&self, format: TextureFormat) -> TextureView {
        self.attachment(format, 1, TextureUsages::TEXTURE_BINDING)
    }

    fn attachment(&self, format: TextureFormat, samples: u32, usage: TextureUsages) -> TextureView {
        let texture = self.device.create_texture(&TextureDescriptor {
            label: None,
            size: Extent3d { width: SIZE[0], height: SIZE[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: samples,
            dimension: TextureDimension::D2,
            format,
            usage: usage | TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        texture.create_view(&Default::default())
    }

    fn format(&self, target: Option<&TextureView>) -> TextureFormat {
        target.map_or(self.window, |view| view.texture().format())
    }

    fn forward(&self, target: Option<&TextureView>) -> Bands {
        let [samples, depth] = [self.format(target), Depth32Float]
            .map(|format| self.attachment(format, 4, TextureUsages::TRANSIENT_ATTACHMENT));
        self.bands("shade", vec![samples], depth, target.cloned())
    }

    fn bands(
        &self,
        entry: &str,
        colors: Vec<TextureView>,
        depth: TextureView,
        resolved: Option<TextureView>,
    ) -> Bands {
        let formats: Vec<_> = colors.iter().map(|view| view.texture().format()).collect();
        let pipeline = self.pipeline(["place", entry], &formats, Some(depth.texture()));
        Bands { pipeline, colors, depth, resolved }
    }

    fn quad(&self, entry: &str, inputs: &[&TextureView], target: Option<&TextureView>) -> Quad {
        let pipeline = self.pipeline(["cover", entry], &[self.format(target)], None);
        let resources = inputs.iter().map(|view| BindingResource::TextureView(view));
        let entry = |(binding, resource)| BindGroupEntry { binding, resource };
        let inputs = self.device.create_bind_group(&BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &(0..).zip(resources).map(entry).collect::<Vec<_>>(),
        });
        Quad { pipeline, inputs, target: target.cloned() }
    }

    fn pipeline(
        &self,
        [vertex, fragment]: [&str; 2],
        formats: &[TextureFormat],
        depth: Option<&Texture>,
    ) -> RenderPipeline {
        let (module, topology) = (&self.module, PrimitiveTopology::TriangleStrip);
        let count = depth.map_or(1, Texture::sample_count);
        self.device.create_render_pipeline(&RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: PrimitiveState { topology, ..Default::default() },
            depth_stencil: depth.map(|depth| DepthStencilState {
                format: depth.format(),
                depth_write_enabled: Some(true),
                depth_compare: Some(CompareFunction::Less),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            multisample: MultisampleState { count, ..Default::default() },
            fragment: Some(FragmentState {
                module,
                entry_point: Some(fragment),
                compilation_options: Default::default(),
                targets: &formats.iter().map(|&format| Some(format.into())).collect::<Vec<_>>(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
