//! Blits: resolves and copies.

use crate::Gl;
use glow::HasContext;
use upright_core::step::Subimage;
use upright_core::{ColorMask, Result};

impl Gl {
    /// Resolves one colour attachment of a pass's framebuffer, or else its depth and stencil.
    pub(crate) fn resolve(
        &mut self,
        from: u32,
        color: Option<u32>,
        to: Subimage,
        size: [u32; 2],
    ) -> Result<()> {
        let bits = match color {
            Some(_) => glow::COLOR_BUFFER_BIT,
            None if self.images[to.image.0].desc.format.has_stencil() => {
                glow::DEPTH_BUFFER_BIT | glow::STENCIL_BUFFER_BIT
            }
            None => glow::DEPTH_BUFFER_BIT,
        };
        self.framebuffers.all[from].resolved_in.set(self.queue.next_serial());
        self.resolve_safely(to, |gl, to| {
            gl.connect(from, color, to)?;
            gl.state.convert_srgb(&gl.api, true);
            gl.blit(size, false, bits);
            Ok(())
        })
    }

    pub(crate) fn copy(&mut self, from: Subimage, to: Subimage, flip: bool) -> Result<()> {
        let desc = self.images[from.image.0].desc;
        let depth = desc.format.is_depth();
        let source = self.framebuffer(&[from])?;
        self.connect(source, (!depth).then_some(0), to)?;
        self.api.catch_up_with_draws();
        self.state.convert_srgb(&self.api, false);
        let bits = if depth { glow::DEPTH_BUFFER_BIT } else { glow::COLOR_BUFFER_BIT };
        self.blit(desc.level_size(from.level.into()), flip, bits);
        Ok(())
    }

    /// Binds the two sides of a blit.
    fn connect(&mut self, from: u32, color: Option<u32>, to: Subimage) -> Result<()> {
        let to = self.framebuffer(&[to])?;
        let (api, state, all) = (&self.api, &mut self.state, &self.framebuffers.all);
        match color {
            Some(index) => all[from].read_from(api, state, index),
            None => state.bind_read_framebuffer(api, all[from].raw),
        }
        all[to].draw_to(api, state, color.is_some().into());
        Ok(())
    }

    /// Blits all of the read framebuffer to the draw framebuffer, which has the same size.
    pub(crate) fn blit(&mut self, size: [u32; 2], flip: bool, bits: u32) {
        let (api, state) = (&self.api, &mut self.state);
        state.set_scissor(api, None);
        // Masks should not matter, but they do to drivers that blit by drawing.
        if bits == glow::COLOR_BUFFER_BIT {
            state.set_color_mask(api, ColorMask::all());
        } else {
            state.set_depth_write(api, true);
            state.set_stencil_write(api, !0);
        }
        let [width, height] = size.map(|side| side as i32);
        let (first, last) = if flip { (height, 0) } else { (0, height) };
        // SAFETY: the context is current, and both framebuffers are bound.
        unsafe {
            api.gl.blit_framebuffer(
                0,
                0,
                width,
                height,
                0,
                first,
                width,
                last,
                bits,
                glow::NEAREST,
            );
        }
    }
}
