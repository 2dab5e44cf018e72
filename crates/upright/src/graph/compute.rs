//! The ready-made compute pass.

use crate::{Compute, Frame, FramePass};
use upright_core::Result;

/// A pass that dispatches, for a node without a target. It needs
/// [`Capability::Compute`](crate::Capability::Compute).
///
/// ```no_run
/// # use upright::*;
/// # fn add(graph: &mut FrameGraph<f32>, simulate: ComputePipeline, particles: Buffer) {
/// graph.add(Node::new(ComputePass::new(move |compute, seconds: &mut f32| {
///     compute.pipeline(&simulate);
///     compute.set(0, 0, &particles);
///     compute.uniforms(seconds);
///     compute.dispatch(64, 1, 1);
/// })));
/// # }
/// ```
pub struct ComputePass<F>(F);

impl<F> ComputePass<F> {
    /// A pass that runs this closure each frame.
    pub fn new<C: ?Sized>(dispatch: F) -> Self
    where
        F: FnMut(&mut Compute<'_>, &mut C),
    {
        Self(dispatch)
    }
}

impl<C: ?Sized, F: FnMut(&mut Compute<'_>, &mut C) + 'static> FramePass<C> for ComputePass<F> {
    fn post_init(&mut self, _: &mut crate::RenderPass) -> Result<()> {
        super::node::refuse_target("ComputePass")
    }

    fn record(&mut self, name: &str, frame: &mut Frame<'_>, context: &mut C) -> Result<()> {
        frame.compute(name, |compute| (self.0)(compute, context));
        Ok(())
    }
}

impl<F> std::fmt::Debug for ComputePass<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("ComputePass")
    }
}
