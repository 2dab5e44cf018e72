//! Records the passes that draw egui's output.
//!
//! egui blends sRGB-encoded numbers as they are. A GPU does that in a format that does not encode,
//! so such a target takes one plain pass. In an sRGB or float target it would blend linear light,
//! which thins dark text and changes every translucent colour. There the meshes go into an `Rgba8`
//! layer, and a shader blends that with a copy of the target. Callbacks always draw into the
//! target itself, so each one ends a layer.

use super::batch::{Batch, Content, Item, bounds};
use super::images::{ImageSource, Images, local_like, shown_texture};
use crate::color::holds_linear_light;
use crate::shaders::PAINTER;
use egui::epaint::Vertex;
use egui::load::SizedTexture;
use egui::{FullOutput, TextureOptions};
use std::mem::{offset_of, take};
use upright::{
    Aspects, Blend, Device, Draw, Error, ErrorKind, Format, Frame, Pipeline, RenderPass,
    RenderTarget, Result, Texture, TextureKind, VertexAttribute, VertexFormat, VertexLayout,
};

/// The name of the painter's passes.
pub(crate) const PASS_NAME: &str = "egui";

/// Draws the output of one [`egui::Context`] into any target.
///
/// ```
/// use upright_egui::{Painter, egui};
///
/// let mut device = upright::Device::builder().size(320, 240).build()?;
/// let (context, mut painter) = (egui::Context::default(), Painter::new(&device)?);
///
/// let mut output = context.run_ui(egui::RawInput::default(), |ui| _ = ui.label("Hello"));
/// let (screen, mut frame) = (device.back_buffer(), device.frame());
/// painter.paint(&mut frame, &screen, &context, &mut output)?;
/// frame.submit()?;
/// # Ok::<(), upright::Error>(())
/// ```
pub struct Painter {
    mesh: Pipeline,
    composite: Pipeline,
    erase: Pipeline,
    images: Images,
}

impl Painter {
    /// A painter for this device. It suits targets of every size and format.
    ///
    /// # Errors
    /// `OutOfMemory` or `DeviceLost`.
    pub fn new(device: &Device) -> Result<Self> {
        let shader = PAINTER.load(device)?;
        let attributes = [
            (VertexFormat::Float2, offset_of!(Vertex, pos)),
            (VertexFormat::Float2, offset_of!(Vertex, uv)),
            (VertexFormat::Unorm8x4, offset_of!(Vertex, color)),
        ];
        let attribute = |(location, (format, offset))| VertexAttribute {
            location,
            format,
            offset: offset as u32,
        };
        let layout = VertexLayout {
            stride: size_of::<Vertex>() as u32,
            per_instance: false,
            attributes: (0..).zip(attributes).map(attribute).collect(),
        };
        let mesh = Pipeline::builder(&shader).fragment_entry("tint").vertex_layout(layout);
        let quad = |entry| Pipeline::quad(&shader).fragment_entry(entry).build(device);
        Ok(Self {
            mesh: mesh.blend(Blend::PREMULTIPLIED).build(device)?,
            composite: quad("composite")?,
            erase: quad("erase")?,
            images: Images::default(),
        })
    }

    /// Makes a texture or target an image for the next [`paint`](Self::paint), and for no later
    /// one: `ui.image(painter.image(&target))`. Its size in points is its size in texels.
    ///
    /// It shows what it holds at that paint, with premultiplied alpha. A target is shown upright,
    /// at its own level, layer and face. sRGB and float formats hold linear light, and the others
    /// are shown as they are.
    pub fn image(&mut self, source: impl Into<ImageSource>) -> SizedTexture {
        self.image_with(source, TextureOptions::LINEAR)
    }

    /// Like [`image`](Self::image), with a choice of filters and wrapping. A format that cannot
    /// be filtered takes its nearest texel.
    pub fn image_with(
        &mut self,
        source: impl Into<ImageSource>,
        options: TextureOptions,
    ) -> SizedTexture {
        self.images.lend(source.into(), options)
    }

    /// Draws over what the target's first colour buffer holds, in passes named "egui".
    ///
    /// It takes the shapes and texture changes out of `output`, and leaves the rest for your
    /// window code. Give it every output of the context, also while the window is hidden.
    ///
    /// # Errors
    /// `Format` if the target has no colour or is integer; `Invalid` if it is multiview and sRGB or
    /// float, or for another painter's callback; `MissingBinding` or `Binding` for an image that it
    /// does not know or cannot show; `Size` for one that is too large. Nothing is painted then.
    /// What goes wrong inside a pass comes from [`Frame::submit`].
    pub fn paint(
        &mut self,
        frame: &mut Frame<'_>,
        target: &RenderTarget,
        context: &egui::Context,
        output: &mut FullOutput,
    ) -> Result<()> {
        let (changes, freed) =
            (take(&mut output.textures_delta.set), take(&mut output.textures_delta.free));
        let primitives = context.tessellate(take(&mut output.shapes), output.pixels_per_point);
        // egui sends each change once, so one that fails must not lose the others.
        let mut updated = Ok(());
        for (id, deltas) in &changes {
            let set = deltas.iter().try_for_each(|delta| self.images.set(frame, *id, delta));
            updated = updated.and(set);
        }
        let painted = updated.and_then(|()| {
            let is_layered = needs_layers(target)?;
            if !target.is_visible() {
                return Ok(());
            }
            let scale = output.pixels_per_point;
            let batch = Batch::new(frame, target, &mut self.images, &primitives, scale)?;
            if batch.items.is_empty() {
                return Ok(());
            }
            if is_layered {
                return self.paint_in_layers(frame, target, &batch);
            }
            frame.run(&pass_on(target), |draw| self.draw(draw, &batch, &batch.items));
            Ok(())
        });
        self.images.end_paint(|id| freed.contains(id));
        painted
    }

    fn paint_in_layers(
        &self,
        frame: &mut Frame<'_>,
        target: &RenderTarget,
        batch: &Batch<'_>,
    ) -> Result<()> {
        // A back buffer that no pass has drawn has nothing to copy. After one, this merges.
        frame.run(&pass_on(target), |_| {});
        let has_callbacks = batch.items.iter().any(Item::is_callback);
        let flat = if has_callbacks { None } else { color_alone(frame, target)? };
        let pass = pass_on(flat.as_ref().unwrap_or(target));
        for items in batch.items.chunk_by(|a, b| a.is_mesh() == b.is_mesh()) {
            if !items[0].is_mesh() {
                frame.run(&pass, |draw| self.draw(draw, batch, items));
                continue;
            }
            let backdrop = copy_of(frame, target)?;
            let layer = local_like(frame, target, Format::Rgba8, "egui layer")?;
            frame.run(&pass_on(&layer), |draw| self.draw(draw, batch, items));
            frame.run(&pass, |draw| {
                draw.scissor(bounds(items));
                draw.set(0, 0, &layer);
                draw.set(0, 2, &backdrop);
                draw.quad(&self.composite);
            });
        }
        Ok(())
    }

    fn draw(&self, draw: &mut Draw<'_>, batch: &Batch<'_>, items: &[Item<'_>]) {
        for Item { scissor, content } in items {
            match (content, &batch.buffers) {
                (Content::Mesh { indices, image }, Some((vertex_buffer, index_buffer))) => {
                    let [width, height] = batch.screen.map(f32::to_bits);
                    draw.scissor(*scissor);
                    draw.pipeline(&self.mesh);
                    draw.vertex_buffer(0, vertex_buffer);
                    draw.index_buffer(index_buffer);
                    draw.set(0, 0, image.part());
                    draw.set(0, 1, &image.sampler);
                    draw.uniforms(&[width, height, image.flip.into(), image.encode.into()]);
                    draw.draw_indexed(indices.clone());
                }
                (Content::Mesh { .. }, None) => {}
                (Content::Callback { callback, viewport, info }, _) => {
                    draw.reset();
                    draw.viewport(*viewport);
                    draw.scissor(*scissor);
                    (callback.0)(draw, info);
                    draw.reset();
                }
                (Content::Clear, _) => {
                    draw.scissor(None);
                    draw.viewport(*scissor);
                    draw.quad(&self.erase);
                    draw.viewport(None);
                }
            }
        }
    }
}

fn needs_layers(target: &RenderTarget) -> Result<bool> {
    let refuse = |kind, why| {
        Err(Error::new(kind, format!("egui cannot paint target \"{}\": {why}", target.name())))
    };
    match target.format() {
        None => refuse(ErrorKind::Format, "it has no colour buffer".into()),
        Some(format) if format.is_integer() => {
            refuse(ErrorKind::Format, format!("{format:?} holds integers; use Rgba8"))
        }
        Some(format) if holds_linear_light(format) && target.views() > 1 => refuse(
            ErrorKind::Invalid,
            format!("it is multiview and {format:?}; use Rgba8, or a target for each layer"),
        ),
        Some(format) => Ok(holds_linear_light(format)),
    }
}

fn pass_on(target: &RenderTarget) -> RenderPass {
    RenderPass::new(target).named(PASS_NAME)
}

/// A frame-local target on this one's colour texture, if that is all of its picture. Drawing there
/// spares storing and loading the depth and samples around the copy.
fn color_alone(frame: &mut Frame<'_>, target: &RenderTarget) -> Result<Option<RenderTarget>> {
    let is_plain = |texture: &&Texture| texture.kind() == TextureKind::D2 && texture.samples() == 1;
    let Some(texture) = target.color_texture().filter(is_plain).filter(|_| target.auto_resolve())
    else {
        return Ok(None);
    };
    let flat = RenderTarget::builder().color_buffer(texture).depth(false).origin(target.origin());
    frame
        .local(target.mip_level().into_iter().fold(flat, |flat, level| flat.mip_level(level)))
        .map(Some)
}

/// A frame-local copy of the target's picture, resolved.
fn copy_of(frame: &mut Frame<'_>, target: &RenderTarget) -> Result<RenderTarget> {
    let texture = shown_texture(target)?;
    let copy = local_like(frame, target, texture.format(), "egui backdrop")?;
    if texture.samples() > 1 {
        let resolving = RenderTarget::builder().color_buffer(texture).depth(false);
        let resolving = resolving.resolve_buffer(0, shown_texture(&copy)?).origin(target.origin());
        frame.local(resolving)?.resolve(frame);
        return Ok(copy);
    }
    if !target.auto_resolve() {
        target.resolve_aspects(frame, Aspects::COLOR);
    }
    frame.copy(target, &copy);
    Ok(copy)
}

impl std::fmt::Debug for Painter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Painter")
    }
}
