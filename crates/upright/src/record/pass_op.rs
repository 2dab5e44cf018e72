//! From a pass's settings and its target to what the planner is asked for.

use super::pass::Ops;
use super::recorder::{Recorder, Shape};
use crate::device::State;
use crate::target::{Attached, Purpose};
use crate::{Draw, RenderPass, RenderTarget};
use upright_core::Result;
use upright_core::plan::{Attachment, Op, Pass, Plane, Role};

impl RenderPass {
    /// Records it, with the draws of a closure. The closure is not called if it cannot run.
    pub(super) fn record(
        &self,
        state: &mut State,
        draws: &mut dyn FnMut(&mut Draw<'_>),
    ) -> Result<()> {
        let target = self.live_target()?;
        target.check_usable(state)?;
        if !target.is_visible() {
            return Ok(());
        }
        state.check_room_for_op()?;
        let (size, first) = (target.size(), state.recording.attachments.len() as u32);
        for (color, ops) in target.0.colors.iter().zip(&self.colors) {
            attach(state, &target, size, color, Plane::Color, ops)?;
        }
        if let Some(depth) = &target.0.depth {
            attach(state, &target, size, depth, Plane::Depth, &self.depth)?;
            if target.stencil() {
                attach(state, &target, size, depth, Plane::Stencil, &self.stencil)?;
            }
        }
        let (attachments, orientation) =
            (first..state.recording.attachments.len() as u32, target.0.kind.orientation);
        let shape = Shape {
            signature: target.signature(),
            size,
            orientation,
            attachments: attachments.clone(),
        };
        let mut draw = Draw::in_pass(Recorder::new(state, shape));
        draws(&mut draw);
        let recorded = draw.finish()?;
        if target.0.purpose == Purpose::BackBuffer {
            state.note_screen_drawn(&target);
        }
        state.recording.ops.push(Op::Pass(Pass {
            name: self.label().clone(),
            target: target.id().0,
            size,
            orientation,
            depth_mode: target.depth_mode(),
            attachments,
            accesses: recorded.accesses,
            commands: recorded.commands,
            draws: recorded.draws,
            writes_stencil: recorded.writes_stencil,
            has_lists: recorded.has_lists,
        }));
        Ok(())
    }
}

fn attach(
    state: &mut State,
    target: &RenderTarget,
    size: [u32; 2],
    attached: &Attached,
    plane: Plane,
    ops: &Ops,
) -> Result<()> {
    let part_of = |texture| target.part(state, texture, size);
    let part = part_of(attached.drawn())?;
    let is_hidden = attached.hidden.is_some();
    let texture = attached.buffer.as_ref().filter(|_| is_hidden).map(part_of).transpose()?;
    let explicit =
        attached.resolve.as_ref().filter(|_| plane != Plane::Stencil).map(part_of).transpose()?;
    let resolve = explicit.or(texture.filter(|_| target.auto_resolve())).filter(|_| ops.resolve);
    // A host may read or write its image at any time, so that is never discarded.
    let is_hosts = attached.drawn().0.role == Role::Foreign;
    let store = is_hosts
        || ops.store.unwrap_or(match plane {
            Plane::Color => resolve.is_none(),
            Plane::Depth => !is_hidden || (texture.is_some() && resolve.is_none()),
            Plane::Stencil => false,
        });
    let mipmaps = ops.mipmaps
        && plane != Plane::Stencil
        && target.rebuilds_mipmaps(state, resolve.unwrap_or(part));
    state.recording.attachments.push(Attachment {
        plane,
        part,
        texture,
        resolve,
        clear: ops.clear,
        store,
        mipmaps,
    });
    Ok(())
}
