//! Lends a graph's passes a context that holds references for one frame only.
//!
//! A graph's type cannot name a lifetime that changes with each frame, so [`Lent`] hides it. That
//! is sound because a `Lent` is unsized and only ever behind the borrow that made it, so it can be
//! neither kept nor swapped, and because the closure that opens it must work for any lifetime.
#![allow(unsafe_code)]

use std::fmt;

/// Names a context that holds references, for [`Lent`]. Implement it for the context's `'static`
/// form.
pub trait Borrows: 'static {
    /// The context, with references that live for `'a`.
    type Context<'a>;
}

/// What a [`FrameGraph`](crate::FrameGraph) lends its passes when the context holds references
/// that live for one frame.
///
/// It is unsized, so a pass that suits any graph implements `FramePass<C>` for `C: ?Sized`.
///
/// ```
/// use upright::*;
///
/// struct Scene<'a> {
///     sky: &'a Color,
///     passes: &'a mut u32,
/// }
///
/// impl Borrows for Scene<'static> {
///     type Context<'a> = Scene<'a>;
/// }
///
/// type Context = Lent<Scene<'static>>;
///
/// struct Sky;
///
/// impl FramePass<Context> for Sky {
///     fn execute(&mut self, draw: &mut Draw<'_>, context: &mut Context) {
///         context.with(|scene| {
///             draw.clear_color(*scene.sky);
///             *scene.passes += 1;
///         });
///     }
/// }
///
/// let mut device = Device::headless()?;
/// let mut graph = FrameGraph::new();
/// graph.add(Node::on(&device.back_buffer(), Sky)?);
///
/// for sky in [Color::BLUE, Color::RED] {
///     let mut passes = 0;
///     graph.render(&mut device, Lent::new(&mut Scene { sky: &sky, passes: &mut passes }))?;
///     assert_eq!(passes, 1);
/// }
/// # Ok::<(), Error>(())
/// ```
///
/// A pass cannot keep what it is lent:
///
/// ```compile_fail,E0521
/// # use upright::*;
/// # struct Scene<'a> { sky: &'a Color }
/// # impl Borrows for Scene<'static> { type Context<'a> = Scene<'a>; }
/// fn keep(kept: &mut &'static Color, context: &mut Lent<Scene<'static>>) {
///     context.with(|scene| *kept = scene.sky);
/// }
/// ```
#[repr(transparent)]
pub struct Lent<B: Borrows>(dyn Open<B>);

trait Open<B: Borrows> {
    fn open(&mut self, visit: &mut dyn for<'a> FnMut(&mut B::Context<'a>));
}

#[repr(transparent)]
struct Holder<'a, B: Borrows>(B::Context<'a>);

impl<B: Borrows> Open<B> for Holder<'_, B> {
    fn open(&mut self, visit: &mut dyn for<'a> FnMut(&mut B::Context<'a>)) {
        visit(&mut self.0);
    }
}

impl<B: Borrows> Lent<B> {
    /// Lends a context, to `render` or `record`.
    pub fn new<'r, 'a: 'r>(context: &'r mut B::Context<'a>) -> &'r mut Self {
        let holder: *mut (dyn Open<B> + 'a) = std::ptr::from_mut(context).cast::<Holder<'a, B>>();
        // SAFETY: both wrappers are transparent, and the borrow keeps its length. The object's own
        // lifetime becomes 'static, which `open` does not let out.
        unsafe { &mut *std::mem::transmute::<*mut (dyn Open<B> + 'a), *mut Self>(holder) }
    }

    /// Calls a closure with the context, and returns its result.
    #[allow(clippy::missing_panics_doc, reason = "`open` always calls its closure")]
    pub fn with<R>(&mut self, visit: impl for<'a> FnOnce(&mut B::Context<'a>) -> R) -> R {
        let (mut visit, mut result) = (Some(visit), None);
        self.0.open(&mut |context| result = visit.take().map(|visit| visit(context)));
        result.expect("the context was opened")
    }
}

impl<B: Borrows> fmt::Debug for Lent<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Lent")
    }
}
