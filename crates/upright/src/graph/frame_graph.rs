//! A list of pass objects.

use super::node::Node;
use super::walk;
use crate::{Device, Frame};
use upright_core::Result;

/// Pass objects in order. Recording them gives the frame that closures would give.
///
/// ```
/// use upright::*;
///
/// struct Scene {
///     sky: Color,
/// }
///
/// struct Sky;
///
/// impl FramePass<Scene> for Sky {
///     fn execute(&mut self, draw: &mut Draw<'_>, scene: &mut Scene) {
///         draw.clear_color(scene.sky);
///     }
/// }
///
/// let mut device = Device::headless()?;
/// let target = RenderTarget::sized(64, 64).build(&device)?;
/// let mut graph = FrameGraph::new();
/// graph.add(Node::on(&target, Sky)?);
///
/// let mut scene = Scene { sky: Color::BLUE };
/// graph.render(&mut device, &mut scene)?;
/// assert_eq!(device.read(&target).wait()?.bytes()[..4], [0, 0, 255, 255]);
/// # Ok::<(), Error>(())
/// ```
pub struct FrameGraph<C: ?Sized = ()> {
    /// Its passes. They are never reordered.
    pub passes: Vec<Node<C>>,
}

impl<C: ?Sized> FrameGraph<C> {
    /// A graph with no passes.
    pub fn new() -> Self {
        Self { passes: Vec::new() }
    }

    /// Adds a pass at the end, and returns it for more settings.
    pub fn add(&mut self, node: Node<C>) -> &mut Node<C> {
        let index = self.passes.len();
        self.passes.push(node);
        &mut self.passes[index]
    }

    /// The first pass of this name in update order, enabled or not, among children too.
    pub fn find(&mut self, name: &str) -> Option<&mut Node<C>> {
        walk::find(&mut self.passes, name, 0)
    }

    /// Updates every enabled pass, then records each. Any error comes from [`Frame::submit`].
    pub fn record(&mut self, frame: &mut Frame<'_>, context: &mut C) {
        let mut walk = walk::Walk { frame, context };
        if let Err(error) = walk.all(&mut self.passes) {
            frame.record(|_| Err(error));
        }
    }

    /// Records a frame of these passes alone, and submits it.
    ///
    /// # Errors
    /// The first of a pass, a hook or [`Frame::submit`].
    pub fn render(&mut self, device: &mut Device, context: &mut C) -> Result<()> {
        let mut frame = device.frame();
        self.record(&mut frame, context);
        frame.submit()
    }
}

impl<C: ?Sized> Default for FrameGraph<C> {
    fn default() -> Self {
        Self::new()
    }
}

impl<C: ?Sized> std::fmt::Debug for FrameGraph<C> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("FrameGraph").field(&self.passes).finish()
    }
}
