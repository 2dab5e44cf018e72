//! Reusable pass objects, and the graph that records them into a frame.

mod compute;
mod forward;
mod grab;
mod node;
mod quad;
mod walk;

pub use compute::ComputePass;
pub use forward::{DrawStep, ForwardPass};
pub use grab::GrabPass;
pub use node::{Hook, Node, Setup};
pub use quad::QuadPass;

use crate::{Device, Draw, Frame, RenderPass};
use upright_core::{Result, bail, ensure};

/// A reusable pass. Every method has a default that does nothing, and an error fails the frame.
///
/// A [`Node`] holds it with its target, children and hooks. `C` is your scene, or whatever else
/// you lend to [`FrameGraph::render`]. `()` is a pass that only holds children.
///
/// Each frame, after every pass's [`frame_update`](Self::frame_update), a pass gets
/// [`before`](Self::before), then [`execute`](Self::execute) if it has a target or
/// [`record`](Self::record) if not, then [`after`](Self::after).
#[allow(unused_variables)]
pub trait FramePass<C: ?Sized = ()> {
    /// Its node's first name; by default its type's.
    fn name(&self) -> &str {
        without_path(std::any::type_name::<Self>())
    }

    /// Sets clears, stores and resizing, after [`Node::init`] has reset them.
    fn post_init(&mut self, pass: &mut RenderPass) -> Result<()> {
        Ok(())
    }

    /// Prepares this frame: changes its settings and children, or makes frame-local targets.
    /// Its target follows any resize source both before and after this.
    fn frame_update(
        &mut self,
        setup: &mut Setup<C>,
        frame: &mut Frame<'_>,
        context: &mut C,
    ) -> Result<()> {
        Ok(())
    }

    /// Runs before the pass begins; the place for uploads.
    fn before(&mut self, frame: &mut Frame<'_>, context: &mut C) -> Result<()> {
        Ok(())
    }

    /// Draws into its node's target.
    fn execute(&mut self, draw: &mut Draw<'_>, context: &mut C) {
        draw.decline();
    }

    /// Records dispatches, copies or passes, if its node has no target. `name` is the node's.
    /// By default it fails the frame if the pass has an `execute`, as that would never draw.
    fn record(&mut self, name: &str, frame: &mut Frame<'_>, context: &mut C) -> Result<()> {
        ensure!(
            Draw::is_declined_by(|draw| self.execute(draw, context)),
            Invalid,
            "it has no target to draw into; make its node with Node::on, or call init"
        );
        Ok(())
    }

    /// Runs after the pass has ended.
    fn after(&mut self, frame: &mut Frame<'_>, context: &mut C) -> Result<()> {
        Ok(())
    }

    /// Its node was switched on.
    fn on_enable(&mut self) {}

    /// Its node was switched off.
    fn on_disable(&mut self) {}
}

impl<C: ?Sized> FramePass<C> for () {
    fn name(&self) -> &str {
        "FramePass"
    }
}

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

/// A type's name without its modules and parameters.
fn without_path(name: &str) -> &str {
    let path = name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path)
}

/// What a pass that never draws says when it is given a target.
fn refuse_target(pass: &str) -> Result<()> {
    bail!(Invalid, "a {pass} draws into no target; make its node with Node::new")
}
