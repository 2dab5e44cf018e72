//! Making back buffers, for the first window and for more.

use super::device::Device;
use super::target_assembly::assemble;
use super::target_builder::RenderTargetBuilder;
use crate::handle::target::{Purpose, RenderTarget};
use crate::submit::Context;
use std::rc::Rc;
use upright_core::backend::Window;
use upright_core::{ColorSpace, Result};

/// What a back buffer has besides its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BackBufferOptions {
    /// Samples per pixel; 1 by default.
    pub samples: u32,
    /// Whether it has depth; it has by default.
    pub depth: bool,
    /// Whether it has stencil; it has not by default.
    pub stencil: bool,
    /// sRGB by default. `Linear` shows what shaders write without encoding it.
    pub color_space: ColorSpace,
    /// Whether presenting waits for the display; it does by default.
    pub vsync: bool,
}

impl Default for BackBufferOptions {
    fn default() -> Self {
        Self { samples: 1, depth: true, stencil: false, color_space: ColorSpace::Srgb, vsync: true }
    }
}

impl Device {
    /// Makes a back buffer for one more window. The window is let go with the target.
    ///
    /// Every frame shows the back buffers that it drew into.
    ///
    /// # Errors
    /// `Surface` if this device cannot show the window, and `Size` if that is too large.
    pub fn add_window(
        &self,
        window: impl Window,
        width: u32,
        height: u32,
        options: BackBufferOptions,
    ) -> Result<RenderTarget> {
        add(&mut self.context(), Some(Rc::new(window)), [width, height], options)
    }

    /// Sets whether presenting a back buffer waits for the display, from the next frame on.
    ///
    /// # Errors
    /// `Invalid` if the target is no back buffer.
    pub fn set_vsync(&self, back_buffer: &RenderTarget, vsync: bool) -> Result<()> {
        let context = &mut *self.context();
        context.windows.find(&context.recorder.gpu, back_buffer)?.vsync = vsync;
        Ok(())
    }
}

pub(super) fn add(
    context: &mut Context,
    window: Option<Rc<dyn Window>>,
    size: [u32; 2],
    options: BackBufferOptions,
) -> Result<RenderTarget> {
    context.prepare()?;
    let Context { recorder, windows, .. } = context;
    let builder = RenderTargetBuilder::new(Some(size.map(|side| side.max(1))), true)
        .name("back buffer")
        .samples(options.samples)
        .depth(options.depth)
        .stencil(options.stencil)
        .color_space(options.color_space);
    let target = assemble(&builder, recorder, Purpose::BackBuffer)?;
    let surface = window.map(|window| recorder.gpu.call(|driver| driver.create_surface(window)));
    windows.add(&target, surface.transpose()?, options.vsync);
    windows.resize(recorder, &target, size)?;
    Ok(target)
}
