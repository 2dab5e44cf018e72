//! A pass object and its place in a graph. They are defined together, as a pass changes its own
//! children, which hold passes.

use crate::{Draw, Frame, RenderPass, RenderTarget};
use smol_str::SmolStr;
use std::any::{Any, type_name};
use std::fmt;
use std::ops::{Deref, DerefMut};
use upright_core::{Result, bail, ensure, error};

/// A reusable pass. Every method has a default that does nothing, and an error fails the frame.
///
/// A [`Node`] holds it with its target, children and hooks. `C` is your scene, or whatever else
/// you lend to [`FrameGraph::render`](crate::FrameGraph::render). If that holds references for one
/// frame only, `C` is a [`Lent`](crate::Lent). `()` is a pass that only holds children.
///
/// Each frame, after every pass's [`frame_update`](Self::frame_update), a pass gets
/// [`before`](Self::before), then [`execute`](Self::execute) if it has a target or
/// [`record`](Self::record) if not, then [`after`](Self::after).
#[allow(unused_variables, clippy::missing_errors_doc, reason = "the errors are the implementor's")]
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

/// A closure that runs just before or after a pass. An error fails the frame.
pub type Hook<C> = Box<dyn FnMut(&mut Frame<'_>, &mut C) -> Result<()>>;

/// Owns a [`FramePass`], and derefs to its [`Setup`]: its target, children and hooks.
///
/// A node owns its children, so there can be no cycle. They nest up to
/// [`PASS_NESTING`](crate::limits::PASS_NESTING) deep.
pub struct Node<C: ?Sized = ()> {
    pub(super) pass: Box<dyn Held<C>>,
    pub(super) name: SmolStr,
    pub(super) enabled: bool,
    pub(super) setup: Setup<C>,
}

/// The part of a [`Node`] that its own pass may change, in [`FramePass::frame_update`].
pub struct Setup<C: ?Sized = ()> {
    /// Its target, clears, stores and resizing; `None` for a pass without a target.
    pub render_pass: Option<RenderPass>,
    /// Off, the target is untouched, even by clears; update, children and hooks still run.
    pub execute_enabled: bool,
    /// The children that run before it.
    pub before_passes: Vec<Node<C>>,
    /// The children that run after it.
    pub after_passes: Vec<Node<C>>,
    /// Runs just before the pass begins, which then does not merge with the one before.
    pub on_before: Option<Hook<C>>,
    /// Runs last, and can read the pass's output. The pass then does not merge with the next.
    pub on_after: Option<Hook<C>>,
}

impl<C: ?Sized> Node<C> {
    /// Holds a pass that has no target, or gets one later.
    pub fn new(pass: impl FramePass<C> + 'static) -> Self {
        let setup = Setup {
            render_pass: None,
            execute_enabled: true,
            before_passes: Vec::new(),
            after_passes: Vec::new(),
            on_before: None,
            on_after: None,
        };
        Self { name: pass.name().into(), pass: Box::new(pass), enabled: true, setup }
    }

    /// Holds a pass that draws into a target or back buffer; see [`init`](Self::init).
    ///
    /// # Errors
    /// That of the pass's `post_init`.
    pub fn on(target: &RenderTarget, pass: impl FramePass<C> + 'static) -> Result<Self> {
        let mut node = Self::new(pass);
        node.init(target).map(|()| node)
    }

    /// Holds a closure that draws with these settings, and takes their name.
    pub fn draw(pass: RenderPass, draw: impl FnMut(&mut Draw<'_>, &mut C) + 'static) -> Self {
        let mut node = Self::new(Draws(draw));
        node.name = pass.label().clone();
        node.setup.render_pass = Some(pass);
        node
    }

    /// Its name in errors, plans, timings and debuggers.
    pub fn name(&self) -> &str {
        self.setup.render_pass.as_ref().and_then(RenderPass::given_name).unwrap_or(&self.name)
    }

    /// Names it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = name.into();
        if let Some(pass) = &mut self.setup.render_pass {
            pass.set_name(name);
        }
        self
    }

    /// Gives it a target, which it does not own. This resets clears, stores, resolves, mipmaps
    /// and resizing, then calls [`FramePass::post_init`].
    ///
    /// # Errors
    /// That of `post_init`. The node is then unchanged.
    pub fn init(&mut self, target: &RenderTarget) -> Result<()> {
        let mut pass = self.setup.render_pass.clone().unwrap_or_else(|| RenderPass::new(target));
        pass.init(target);
        pass.set_default_name(&self.name);
        self.pass.post_init(&mut pass)?;
        self.setup.render_pass = Some(pass);
        Ok(())
    }

    /// Moves it to a target of equal formats and samples, such as this frame's local one, and
    /// keeps its settings. With no target yet, this is [`init`](Self::init).
    ///
    /// # Errors
    /// As for [`RenderPass::set_render_target`].
    pub fn set_render_target(&mut self, target: &RenderTarget) -> Result<()> {
        match &mut self.setup.render_pass {
            Some(pass) => pass.set_render_target(target),
            None => self.init(target),
        }
    }

    /// Whether it is switched on, as it is at first.
    pub fn enabled(&self) -> bool {
        self.enabled
    }

    /// Off, it and its children get no update or hook. A change calls the pass's `on_enable` or
    /// `on_disable`.
    pub fn set_enabled(&mut self, enabled: bool) {
        match (std::mem::replace(&mut self.enabled, enabled), enabled) {
            (false, true) => self.pass.on_enable(),
            (true, false) => self.pass.on_disable(),
            _ => {}
        }
    }

    /// Its pass, if that is a `P`.
    ///
    /// # Errors
    /// `Invalid` if it is of another type.
    pub fn pass<P: FramePass<C> + 'static>(&self) -> Result<&P> {
        self.pass.as_any().downcast_ref().ok_or_else(|| other_type(&self.name, type_name::<P>()))
    }

    /// Its pass to change, if that is a `P`.
    ///
    /// # Errors
    /// `Invalid` if it is of another type.
    pub fn pass_mut<P: FramePass<C> + 'static>(&mut self) -> Result<&mut P> {
        self.pass
            .as_any_mut()
            .downcast_mut()
            .ok_or_else(|| other_type(&self.name, type_name::<P>()))
    }
}

fn other_type(name: &str, wanted: &str) -> upright_core::Error {
    let wanted = without_path(wanted);
    error!(Invalid, "pass \"{name}\" is no {wanted}; ask for the type that its node was made with")
}

impl<C: ?Sized> Setup<C> {
    /// Its [`render_pass`](Self::render_pass), to set clears, stores and resizing.
    ///
    /// # Errors
    /// `Invalid` if it has no target.
    pub fn settings(&mut self) -> Result<&mut RenderPass> {
        self.render_pass.as_mut().ok_or_else(|| {
            error!(Invalid, "a pass without a target has no clears or stores; call init first")
        })
    }
}

impl<C: ?Sized> Deref for Node<C> {
    type Target = Setup<C>;

    fn deref(&self) -> &Setup<C> {
        &self.setup
    }
}

impl<C: ?Sized> DerefMut for Node<C> {
    fn deref_mut(&mut self) -> &mut Setup<C> {
        &mut self.setup
    }
}

// Without recursion, as a chain of children may be of any length.
impl<C: ?Sized> Drop for Node<C> {
    fn drop(&mut self) {
        let mut pending = std::mem::take(&mut self.setup.before_passes);
        pending.append(&mut self.setup.after_passes);
        while let Some(mut node) = pending.pop() {
            pending.append(&mut node.setup.before_passes);
            pending.append(&mut node.setup.after_passes);
        }
    }
}

impl<C: ?Sized> fmt::Debug for Node<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Node").field(&self.name()).finish()
    }
}

impl<C: ?Sized> fmt::Debug for Setup<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Setup")
            .field("execute_enabled", &self.execute_enabled)
            .field("before_passes", &self.before_passes)
            .field("after_passes", &self.after_passes)
            .finish_non_exhaustive()
    }
}

/// `Any` as a supertrait would keep `C` from borrowing.
pub(super) trait Held<C: ?Sized>: FramePass<C> {
    fn as_any(&self) -> &dyn Any;
    fn as_any_mut(&mut self) -> &mut dyn Any;
}

impl<C: ?Sized, P: FramePass<C> + 'static> Held<C> for P {
    fn as_any(&self) -> &dyn Any {
        self
    }

    fn as_any_mut(&mut self) -> &mut dyn Any {
        self
    }
}

struct Draws<F>(F);

impl<C: ?Sized, F: FnMut(&mut Draw<'_>, &mut C) + 'static> FramePass<C> for Draws<F> {
    fn execute(&mut self, draw: &mut Draw<'_>, context: &mut C) {
        (self.0)(draw, context);
    }
}

/// A type's name without its modules and parameters.
fn without_path(name: &str) -> &str {
    let path = name.split('<').next().unwrap_or_default();
    path.rsplit("::").next().unwrap_or(path)
}

/// What a pass that never draws says when it is given a target.
pub(super) fn refuse_target(pass: &str) -> Result<()> {
    bail!(Invalid, "a {pass} draws into no target; make its node with Node::new")
}
