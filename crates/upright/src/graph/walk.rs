//! The two walks over a graph: update, then execution.

use super::node::{Held, Hook, Node};
use crate::command::buffer::FrameKind;
use crate::limits::PASS_NESTING;
use crate::{Device, Frame, RenderPass};
use upright_core::plan::{Op, Split};
use upright_core::{Result, ensure};

impl<C: ?Sized> Node<C> {
    /// Runs this pass and its hooks alone, now, if it is enabled: no update, resize or children.
    ///
    /// # Errors
    /// The first of the pass, a hook or [`Frame::submit`].
    pub fn render(&mut self, device: &mut Device, context: &mut C) -> Result<()> {
        if !self.enabled {
            return Ok(());
        }
        let mut frame = Frame::begin(device, FrameKind::Standalone);
        if let Err(error) = (Walk { frame: &mut frame, context }).run(self) {
            frame.record(|_| Err(error));
        }
        frame.submit()
    }
}

pub(super) struct Walk<'a, 'd, C: ?Sized> {
    pub frame: &'a mut Frame<'d>,
    pub context: &'a mut C,
}

impl<C: ?Sized> Walk<'_, '_, C> {
    pub fn all(&mut self, nodes: &mut [Node<C>]) -> Result<()> {
        self.check()?;
        self.update(nodes, 1)?;
        self.execute(nodes)
    }

    /// It sees every node that `execute` will, so the limit on nesting holds for both.
    fn update(&mut self, nodes: &mut [Node<C>], depth: u32) -> Result<()> {
        for node in nodes.iter_mut().filter(|node| node.enabled) {
            ensure!(
                depth <= PASS_NESTING,
                Limit,
                "pass \"{}\" is nested over {PASS_NESTING} deep; make it a sibling of its parent",
                node.name()
            );
            // The pass may yet mend what fails here, so only the second resize reports.
            _ = self.resize(node);
            let updated = node.pass.frame_update(&mut node.setup, self.frame, self.context);
            named(updated, node)?;
            self.resize(node)?;
            for children in [&mut node.setup.before_passes, &mut node.setup.after_passes] {
                if !children.is_empty() {
                    self.update(children, depth + 1)?;
                }
            }
        }
        Ok(())
    }

    fn resize(&self, node: &mut Node<C>) -> Result<()> {
        node.setup.render_pass.as_mut().map_or(Ok(()), |pass| {
            pass.set_default_name(&node.name);
            pass.frame_update(self.frame)
        })
    }

    fn execute(&mut self, nodes: &mut [Node<C>]) -> Result<()> {
        for node in nodes.iter_mut().filter(|node| node.enabled) {
            if node.before_passes.iter().any(Node::enabled) {
                self.execute(&mut node.before_passes)?;
                self.separate(Split::ChildPass);
            }
            self.run(node)?;
            if node.after_passes.iter().any(Node::enabled) {
                self.separate(Split::ChildPass);
                self.execute(&mut node.after_passes)?;
            }
        }
        Ok(())
    }

    /// One pass with its hooks. It stops at the first error.
    pub fn run(&mut self, node: &mut Node<C>) -> Result<()> {
        named(node.pass.before(self.frame, self.context), node)?;
        named(self.hook(&mut node.setup.on_before), node)?;
        match &node.setup.render_pass {
            _ if !node.setup.execute_enabled => self.separate(Split::Pass),
            Some(settings) => self.draw(settings, &mut *node.pass),
            None => {
                named(node.pass.record(&node.name, self.frame, self.context), node)?;
                self.separate(Split::Pass);
            }
        }
        self.check()?;
        named(node.pass.after(self.frame, self.context), node)?;
        named(self.hook(&mut node.setup.on_after), node)
    }

    fn draw(&mut self, settings: &RenderPass, pass: &mut dyn Held<C>) {
        self.frame.run_once(settings, &mut |draw| pass.execute(draw, self.context));
    }

    fn hook(&mut self, hook: &mut Option<Hook<C>>) -> Result<()> {
        let Some(hook) = hook else { return Ok(()) };
        self.separate(Split::Hook);
        hook(self.frame, self.context)?;
        // What the hook itself records stays apart from the pass after it too.
        self.separate(Split::Hook);
        Ok(())
    }

    fn separate(&mut self, split: Split) {
        self.frame.record(|recorder| match recorder.commands.recording.ops.last() {
            Some(Op::Separate(_)) => Ok(()),
            _ => recorder.commands.push(Op::Separate(split)),
        });
    }

    fn check(&self) -> Result<()> {
        self.frame.context().recorder.commands.check()
    }
}

#[inline]
fn named<C: ?Sized>(result: Result<()>, node: &Node<C>) -> Result<()> {
    result.map_err(|error| error.within("pass", node.name()))
}

pub(super) fn find<'a, C: ?Sized>(
    nodes: &'a mut [Node<C>],
    name: &str,
    depth: u32,
) -> Option<&'a mut Node<C>> {
    if depth == PASS_NESTING {
        return None;
    }
    nodes.iter_mut().find_map(|node| {
        if node.name() == name {
            return Some(node);
        }
        find(&mut node.setup.before_passes, name, depth + 1)
            .or_else(|| find(&mut node.setup.after_passes, name, depth + 1))
    })
}
