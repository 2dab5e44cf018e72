//! A physical pass: its loads, its draws, its resolves and its discards.

use crate::framebuffer::{Attachments, Framebuffer};
use crate::{Gl, api::Api, replay::Replay, state::State};
use arrayvec::ArrayVec;
use glow::HasContext;
use upright_core::command::{ClearColor, ClearValue};
use upright_core::step::{ColorAttachment, DepthAttachment, Load, Render, Submission};
use upright_core::{ColorMask, MAX_COLOR_BUFFERS, Result};

impl Gl {
    /// The index of the framebuffer that a pass draws into.
    #[inline]
    pub(crate) fn prepare_pass(&mut self, submission: &Submission, render: &Render) -> Result<u32> {
        let mut attachments = Attachments::new();
        for color in submission.colors(render) {
            attachments.push(color.target);
        }
        if let Some(depth) = &render.depth {
            attachments.push(depth.target);
        }
        self.framebuffer(&attachments)
    }

    #[inline]
    pub(crate) fn run_pass(
        &mut self,
        submission: &Submission,
        render: &Render,
        index: u32,
    ) -> Result<()> {
        let colors = submission.colors(render);
        let stencil = (render.depth.as_ref())
            .is_some_and(|depth| self.images[depth.target.image.0].desc.format.has_stencil());
        self.api.settle_resolves(&self.framebuffers.all[index], self.queue.next_serial());
        self.load(render, colors, stencil, index);
        let mut replay = Replay::new(self, Some(index), render.size);
        for span in submission.spans(render) {
            replay.run(&submission.stream, submission.stream.span(span));
        }
        for (i, color) in (0..).zip(colors) {
            if let Some(to) = color.resolve {
                self.resolve(index, Some(i), to, render.size)?;
            }
        }
        if let Some((to, _)) = render.depth.as_ref().and_then(|depth| depth.resolve) {
            self.resolve(index, None, to, render.size)?;
        }
        let kept = |depth: &DepthAttachment| depth.depth_store || depth.stencil_store;
        let unwanted = render.depth.as_ref().is_some_and(|depth| !kept(depth)).then_some(stencil);
        self.invalidate(index, colors, |color| !color.store, unwanted);
        Ok(())
    }

    #[inline]
    fn load(&mut self, render: &Render, colors: &[ColorAttachment], stencil: bool, index: u32) {
        let (depth_load, stencil_load) = match &render.depth {
            Some(depth) => {
                (depth.depth_load, if stencil { depth.stencil_load } else { Load::Keep })
            }
            None => (Load::Keep, Load::Keep),
        };
        self.state.bind_draw_framebuffer(&self.api, self.framebuffers.all[index].raw);
        let unwanted = matches!(
            render.depth,
            Some(DepthAttachment { depth_load: Load::DontCare, stencil_load: Load::DontCare, .. })
        );
        let unwanted = unwanted.then_some(stencil);
        self.invalidate(index, colors, |color| matches!(color.load, Load::DontCare), unwanted);
        let (api, state, framebuffer) = (&self.api, &mut self.state, &self.framebuffers.all[index]);
        state.convert_srgb(api, true);
        state.set_scissor(api, None);
        let all = ((1_u32 << colors.len()) - 1) as u8;
        for (i, color) in (0..).zip(colors) {
            if let Load::Clear(value) = color.load {
                clear(api, state, framebuffer, all, ClearValue::Color(i, value));
            }
        }
        // One call for both lets a driver clear packed depth and stencil without reading them.
        if let (Load::Clear(depth), Load::Clear(stencil)) = (depth_load, stencil_load) {
            state.set_depth_write(api, true);
            state.set_stencil_write(api, !0);
            // SAFETY: the context is current, and the bound framebuffer has depth and stencil.
            unsafe {
                api.gl.clear_buffer_depth_stencil(glow::DEPTH_STENCIL, 0, depth, stencil.into())
            }
        } else if let Load::Clear(depth) = depth_load {
            clear(api, state, framebuffer, all, ClearValue::Depth(depth));
        } else if let Load::Clear(stencil) = stencil_load {
            clear(api, state, framebuffer, all, ClearValue::Stencil(stencil));
        }
    }

    /// Tells the driver which colours hold nothing of value. `depth` adds the depth attachment,
    /// and says whether it has stencil. The two go together or not at all: told of one, Chromium
    /// drops both.
    #[inline]
    fn invalidate(
        &mut self,
        index: u32,
        colors: &[ColorAttachment],
        unwanted: impl Fn(&ColorAttachment) -> bool,
        depth: Option<bool>,
    ) {
        let mut points = ArrayVec::<u32, { MAX_COLOR_BUFFERS + 2 }>::new();
        for (point, color) in (glow::COLOR_ATTACHMENT0..).zip(colors) {
            if unwanted(color) {
                points.push(point);
            }
        }
        if depth.is_some() {
            points.push(glow::DEPTH_ATTACHMENT);
        }
        if depth == Some(true) {
            points.push(glow::STENCIL_ATTACHMENT);
        }
        if points.is_empty() || !self.api.features.invalidate || self.api.quirks.must_store {
            return;
        }
        // After a resolve it is bound for reading already.
        let raw = self.framebuffers.all[index].raw;
        let mut target = glow::DRAW_FRAMEBUFFER;
        if self.state.draw_framebuffer != Some(raw) {
            self.state.bind_read_framebuffer(&self.api, raw);
            target = glow::READ_FRAMEBUFFER;
        }
        // SAFETY: the context is current and has this call, and the framebuffer is bound.
        unsafe { self.api.gl.invalidate_framebuffer(target, &points) }
    }
}

/// Clears within the scissor, whatever the masks. A colour must be among `draw_buffers`.
#[inline]
pub(crate) fn clear(
    api: &Api,
    state: &mut State,
    framebuffer: &Framebuffer,
    draw_buffers: u8,
    value: ClearValue,
) {
    let gl = &api.gl;
    // SAFETY: the context is current, the bound framebuffer has the attachment, and each slice
    // has as many numbers as GL reads.
    unsafe {
        match value {
            ClearValue::Color(index, color) => {
                framebuffer.draw_to(api, state, draw_buffers);
                state.set_color_mask(api, ColorMask::all());
                match color {
                    ClearColor::Float(rgba) => gl.clear_buffer_f32_slice(glow::COLOR, index, &rgba),
                    ClearColor::Uint(rgba) => gl.clear_buffer_u32_slice(glow::COLOR, index, &rgba),
                    ClearColor::Sint(rgba) => gl.clear_buffer_i32_slice(glow::COLOR, index, &rgba),
                }
            }
            ClearValue::Depth(depth) => {
                state.set_depth_write(api, true);
                gl.clear_buffer_f32_slice(glow::DEPTH, 0, &[depth]);
            }
            ClearValue::Stencil(stencil) => {
                state.set_stencil_write(api, !0);
                gl.clear_buffer_i32_slice(glow::STENCIL, 0, &[stencil.into()]);
            }
        }
    }
}
