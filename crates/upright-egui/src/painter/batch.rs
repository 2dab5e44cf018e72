//! egui's primitives as one pair of buffers and a list of draws, in the target's pixels.
//!
//! All that can be wrong with them is found here, before any pass is recorded.

use super::callback::Callback;
use super::images::{Image, Images};
use egui::PaintCallbackInfo;
use egui::epaint::{ClippedPrimitive, Primitive, Vertex};
use std::ops::Range;
use upright::{Buffer, Error, ErrorKind, Frame, Origin, Rect, RenderTarget, Result};

pub(super) struct Batch<'a> {
    /// Vertices and indices, unless there is no mesh. New buffers need no upload in the frame,
    /// which would keep the painter's pass from merging with the one before it.
    pub buffers: Option<(Buffer, Buffer)>,
    pub items: Vec<Item<'a>>,
    /// The target's size in points.
    pub screen: [f32; 2],
}

pub(super) struct Item<'a> {
    pub scissor: Rect,
    pub content: Content<'a>,
}

pub(super) enum Content<'a> {
    Mesh { indices: Range<u32>, image: Image },
    Callback { callback: &'a Callback, viewport: Rect, info: PaintCallbackInfo },
    Clear,
}

impl Item<'_> {
    pub fn is_mesh(&self) -> bool {
        matches!(self.content, Content::Mesh { .. })
    }

    pub fn is_callback(&self) -> bool {
        matches!(self.content, Content::Callback { .. })
    }
}

impl<'a> Batch<'a> {
    pub fn new(
        frame: &mut Frame<'_>,
        target: &RenderTarget,
        images: &mut Images,
        primitives: &'a [ClippedPrimitive],
        pixels_per_point: f32,
    ) -> Result<Self> {
        let size = [target.width(), target.height()];
        let in_pixels = |rect| pixels(rect, pixels_per_point, target);
        let (mut vertices, mut indices) = (Vec::<Vertex>::new(), Vec::<u32>::new());
        let mut items = Vec::new();
        for ClippedPrimitive { clip_rect, primitive } in primitives {
            let bounds = match primitive {
                // A pixel more on each side, for rounding.
                Primitive::Mesh(mesh) => mesh.calc_bounds().expand(1.0 / pixels_per_point),
                Primitive::Callback(shape) => shape.rect,
                Primitive::Clear(rect) => *rect,
            };
            let scissor = in_pixels(clip_rect.intersect(bounds)).intersect(Rect::covering(size));
            let content = match primitive {
                _ if scissor.is_empty() => continue,
                Primitive::Mesh(mesh) => {
                    if !mesh.is_valid() {
                        let message = "an egui mesh has an index past its last vertex";
                        return Err(Error::new(ErrorKind::OutOfRange, message));
                    }
                    let (base, first) = (vertices.len() as u32, indices.len() as u32);
                    vertices.extend(&mesh.vertices);
                    indices.extend(mesh.indices.iter().map(|index| base + index));
                    let image = images.get(frame, mesh.texture_id)?;
                    Content::Mesh { indices: first..indices.len() as u32, image }
                }
                Primitive::Callback(shape) => Content::Callback {
                    callback: Callback::of(shape)?,
                    // egui's own rounding cuts this to the screen, which would squeeze the picture.
                    viewport: in_pixels(shape.rect),
                    info: PaintCallbackInfo {
                        viewport: shape.rect,
                        clip_rect: *clip_rect,
                        pixels_per_point,
                        screen_size_px: size,
                    },
                },
                Primitive::Clear(_) => Content::Clear,
            };
            items.push(Item { scissor, content });
        }
        let buffers = match indices.is_empty() {
            true => None,
            false => Some((
                Buffer::vertices(&vertices).name("egui vertices").build(&*frame)?,
                Buffer::indices(&indices).name("egui indices").build(&*frame)?,
            )),
        };
        Ok(Self { buffers, items, screen: size.map(|side| side as f32 / pixels_per_point) })
    }
}

/// A rectangle in points as the target's viewports and scissors count it.
fn pixels(rect: egui::Rect, pixels_per_point: f32, target: &RenderTarget) -> Rect {
    // Clips may be infinite. No target comes near this, and differences still fit.
    const FAR: f32 = 1e9;
    let [left, top, right, bottom] = [rect.min.x, rect.min.y, rect.max.x, rect.max.y]
        .map(|edge| (edge * pixels_per_point).round().clamp(-FAR, FAR) as i32);
    let y = if target.origin() == Origin::Bottom { target.height() as i32 - bottom } else { top };
    Rect::new(left, y, (right - left).max(0) as u32, (bottom - top).max(0) as u32)
}

/// The smallest rectangle around the scissors of some items, which lie within their target.
pub(super) fn bounds(items: &[Item<'_>]) -> Rect {
    let union = |a: Rect, b: Rect| {
        let (x, y) = (a.x.min(b.x), a.y.min(b.y));
        let right = (a.x + a.width as i32).max(b.x + b.width as i32);
        let bottom = (a.y + a.height as i32).max(b.y + b.height as i32);
        Rect::new(x, y, (right - x) as u32, (bottom - y) as u32)
    };
    items.iter().map(|item| item.scissor).reduce(union).unwrap_or_default()
}
