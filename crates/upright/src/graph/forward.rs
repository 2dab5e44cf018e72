//! The ready-made forward pass.

use crate::{Color, Draw, FramePass};
use std::fmt;
use upright_core::Rect;

/// A pass that runs its enabled draw steps in order: one for each camera or layer, say.
///
/// A node holds it only if `C` has no lifetime, as a [`Lent`](crate::Lent) context has none.
pub struct ForwardPass<C: ?Sized = ()> {
    /// The steps.
    pub steps: Vec<DrawStep<C>>,
}

type Draws<C> = Box<dyn FnMut(&mut Draw<'_>, &mut C)>;

/// One step of a [`ForwardPass`]. It starts as a pass does, with nothing bound.
pub struct DrawStep<C: ?Sized = ()> {
    /// Whether it runs; it does at first.
    pub enabled: bool,
    /// Where it draws and clears; `None` is the whole target.
    pub viewport: Option<Rect>,
    /// What it first clears colour to.
    pub clear_color: Option<Color>,
    /// What it first clears any depth to.
    pub clear_depth: Option<f32>,
    /// What it first clears any stencil to.
    pub clear_stencil: Option<u8>,
    draw: Draws<C>,
}

impl<C: ?Sized> ForwardPass<C> {
    /// A pass with no steps.
    pub fn new() -> Self {
        Self { steps: Vec::new() }
    }

    /// Adds a step at the end, and returns it for a viewport or clears.
    pub fn add(&mut self, draw: impl FnMut(&mut Draw<'_>, &mut C) + 'static) -> &mut DrawStep<C> {
        let index = self.steps.len();
        self.steps.push(DrawStep {
            enabled: true,
            viewport: None,
            clear_color: None,
            clear_depth: None,
            clear_stencil: None,
            draw: Box::new(draw),
        });
        &mut self.steps[index]
    }
}

impl<C: ?Sized> FramePass<C> for ForwardPass<C> {
    fn execute(&mut self, draw: &mut Draw<'_>, context: &mut C) {
        for step in self.steps.iter_mut().filter(|step| step.enabled) {
            draw.reset();
            draw.viewport(step.viewport);
            if let Some(color) = step.clear_color {
                draw.clear_color(color);
            }
            if let Some(depth) = step.clear_depth {
                draw.clear_depth(depth);
            }
            if let Some(stencil) = step.clear_stencil {
                draw.clear_stencil(stencil);
            }
            (step.draw)(draw, context);
        }
    }
}

impl<C: ?Sized> Default for ForwardPass<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: ?Sized> fmt::Debug for ForwardPass<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ForwardPass").field(&self.steps).finish()
    }
}

impl<C: ?Sized> fmt::Debug for DrawStep<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DrawStep")
            .field("enabled", &self.enabled)
            .field("viewport", &self.viewport)
            .finish_non_exhaustive()
    }
}
