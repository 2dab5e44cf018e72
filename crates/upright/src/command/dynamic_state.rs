//! Viewport, scissor, stencil reference and blend constant, and clears inside the viewport.

use super::dirty::{CONSTANT, REFERENCE, SCISSOR, VIEWPORT};
use super::shape::Shape;
use crate::handle::color::{Color, check_depth};
use crate::handle::target::Signature;
use upright_core::command::{ClearColor, ClearValue, Command, Stream};
use upright_core::plan::Effects;
use upright_core::{Format, Number, Rect, Result, ensure};

pub(super) struct DynamicState {
    /// In stored rows.
    viewport: Rect,
    /// The part of the viewport that is inside the target, and the scissor. Both count rows as users do.
    visible: Rect,
    scissor: Rect,
    pub stencil_reference: u8,
    pub blend_constant: [f32; 4],
}

impl DynamicState {
    #[inline]
    pub fn new(size: [u32; 2]) -> Self {
        let whole = Rect::covering(size);
        Self {
            viewport: whole,
            visible: whole,
            scissor: whole,
            stencil_reference: 0,
            blend_constant: [0.0; 4],
        }
    }

    /// `None` is the whole target. `most` is the device's limit on either side.
    pub fn set_viewport(&mut self, shape: &Shape, rect: Option<Rect>, most: u32) -> Result<()> {
        let whole = Rect::covering(shape.size);
        let rect = rect.unwrap_or(whole);
        ensure!(
            rect.width.max(rect.height) <= most,
            OutOfRange,
            "the viewport {rect:?} is larger than this device's {most} pixels"
        );
        // Drivers also limit how far away it lies, which one that touches the target cannot pass.
        self.visible = rect.intersect(whole);
        let rect = if self.visible.is_empty() { Rect::default() } else { rect };
        self.viewport = shape.orientation.stored(rect, shape.size[1]);
        Ok(())
    }

    /// `None` is the whole target.
    #[inline]
    pub fn set_scissor(&mut self, shape: &Shape, rect: Option<Rect>) {
        self.scissor = rect.unwrap_or(Rect::covering(shape.size));
    }

    pub fn set_blend_constant(&mut self, color: Color) -> Result<()> {
        self.blend_constant = [color.r, color.g, color.b, color.a].map(|value| value as f32);
        for value in self.blend_constant {
            ensure!(
                (0.0..=1.0).contains(&value),
                Invalid,
                "the blend constant's {} is outside 0..=1",
                Number(value.into())
            );
        }
        Ok(())
    }

    /// Pushes what the dirty bits name.
    #[inline(never)]
    pub fn emit(&self, dirty: u32, shape: &Shape, stream: &mut Stream) {
        if dirty & VIEWPORT != 0 && !self.viewport.is_empty() {
            stream.push(Command::Viewport(self.viewport));
        }
        if dirty & SCISSOR != 0 {
            self.emit_scissor(shape, stream);
        }
        if dirty & REFERENCE != 0 {
            stream.push(Command::StencilReference(self.stencil_reference));
        }
        if dirty & CONSTANT != 0 {
            stream.push(Command::BlendConstant(self.blend_constant));
        }
    }

    #[inline(always)]
    pub fn emit_scissor(&self, shape: &Shape, stream: &mut Stream) {
        // GL lets points and lines spill over the viewport's edge.
        let scissor = self.scissor.intersect(self.visible);
        stream.push(Command::Scissor(shape.orientation.stored(scissor, shape.size[1])));
    }

    /// Clears the viewport of those of these that the target has.
    pub fn clear(
        &self,
        shape: &Shape,
        target: &Signature,
        stream: &mut Stream,
        (color, depth, stencil): Clears,
    ) -> Result<Effects> {
        let rect = self.viewport.intersect(Rect::covering(shape.size));
        let mut push = |value| {
            if !rect.is_empty() {
                stream.push_clear(rect, value);
            }
        };
        if let Some(color) = color {
            for (index, format) in (0..).zip(&target.colors) {
                push(ClearValue::Color(
                    index,
                    ClearColor::new(format.scalar(), color.checked(*format)?),
                ));
            }
        }
        depth.map(check_depth).transpose()?;
        let mut effects = Effects::empty();
        if let (Some(depth), Some(_)) = (depth, target.depth) {
            push(ClearValue::Depth(depth));
            effects |= Effects::WRITES_DEPTH;
        }
        if let (Some(stencil), true) = (stencil, target.depth.is_some_and(Format::has_stencil)) {
            push(ClearValue::Stencil(stencil));
            effects |= Effects::WRITES_STENCIL;
        }
        Ok(effects)
    }
}

/// Colour, depth and stencil.
pub(super) type Clears = (Option<Color>, Option<f32>, Option<u8>);
