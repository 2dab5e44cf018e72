//! Viewport, scissor, stencil reference and blend constant, and clears inside the viewport.

use super::{CONSTANT, RECTANGLES, REFERENCE, Recorder};
use crate::Color;
use crate::number::Number;
use crate::record::color::check_depth;
use upright_core::command::{ClearColor, ClearValue, Command};
use upright_core::{Format, Rect, Result, error};

impl Recorder<'_> {
    /// `None` is the whole target.
    pub fn set_viewport(&mut self, rect: Option<Rect>) {
        let whole = Rect::covering(self.shape.size);
        let (rect, most) = (rect.unwrap_or(whole), self.state.caps.limits.texture_size);
        if rect.width.max(rect.height) > most {
            return self.fail(error!(
                OutOfRange,
                "the viewport {rect:?} is larger than this device's {most} pixels"
            ));
        }
        // Drivers also limit how far away it lies, which one that touches the target cannot pass.
        self.viewport =
            self.stored(if rect.intersect(whole).is_empty() { Rect::default() } else { rect });
        self.dirty |= RECTANGLES;
    }

    /// `None` is the whole target.
    pub fn set_scissor(&mut self, rect: Option<Rect>) {
        let whole = Rect::covering(self.shape.size);
        self.scissor = self.stored(rect.map_or(whole, |rect| rect.intersect(whole)));
        self.dirty |= RECTANGLES;
    }

    pub fn set_stencil_reference(&mut self, reference: u8) {
        self.reference = reference;
        self.dirty |= REFERENCE;
    }

    pub fn set_blend_constant(&mut self, color: Color) {
        self.constant = [color.r, color.g, color.b, color.a].map(|value| value as f32);
        self.dirty |= CONSTANT;
        if let Some(value) = self.constant.into_iter().find(|value| !(0.0..=1.0).contains(value)) {
            self.fail(error!(
                Invalid,
                "the blend constant's {} is outside 0..=1",
                Number(value.into())
            ));
        }
    }

    fn stored(&self, rect: Rect) -> Rect {
        self.shape.orientation.stored(rect, self.shape.size[1])
    }

    pub fn clear(
        &mut self,
        color: Option<Color>,
        depth: Option<f32>,
        stencil: Option<u8>,
    ) -> Result<()> {
        self.count_draws(1)?;
        let signature = self.state.pipelines.signatures[self.shape.signature as usize].clone();
        let rect = self.viewport.intersect(Rect::covering(self.shape.size));
        let stream = &mut self.state.submission.stream;
        let mut push = |value| {
            if !rect.is_empty() {
                stream.commands.push(Command::Clear(stream.clears.len() as u32));
                stream.clears.push((rect, value));
            }
        };
        if let Some(color) = color {
            for (index, format) in (0..).zip(&signature.colors) {
                push(ClearValue::Color(
                    index,
                    ClearColor::new(format.scalar(), color.checked(*format)?),
                ));
            }
        }
        depth.map(check_depth).transpose()?;
        if let (Some(depth), Some(_)) = (depth, signature.depth) {
            push(ClearValue::Depth(depth));
        }
        if let (Some(stencil), true) = (stencil, signature.depth.is_some_and(Format::has_stencil)) {
            push(ClearValue::Stencil(stencil));
            self.recorded.writes_stencil = true;
        }
        Ok(())
    }
}
