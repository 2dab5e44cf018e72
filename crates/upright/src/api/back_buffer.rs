//! Making back buffers, and what happens to their windows while a program runs.

use super::device::Device;
use super::target_assembly::assemble;
use super::target_builder::RenderTargetBuilder;
use crate::handle::target::{Purpose, RenderTarget};
use crate::submit::Context;
use crate::submit::windows::BackBuffer;
use smol_str::SmolStr;
use std::rc::Rc;
use upright_core::backend::{SurfaceDesc, Window};
use upright_core::{ColorSpace, Format, Result, WindowFormat};

/// What a back buffer has besides its size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BackBufferOptions {
    /// Samples per pixel; 1 by default.
    pub samples: u32,
    /// Whether it has depth; it has by default.
    pub depth: bool,
    /// Whether it has stencil; it has not by default.
    pub stencil: bool,
    /// sRGB by default. `Linear` shows what shaders write without encoding it. Formats of more than
    /// 8 bits never encode, and ignore this.
    pub color_space: ColorSpace,
    /// Whether presenting waits for the display; it does by default.
    pub vsync: bool,
    /// Its bits, gamut and range of brightness; 8-bit sRGB by default.
    pub format: WindowFormat,
    /// Whether what lies behind the window shows where alpha is below 1; not by default. Colours are
    /// then premultiplied by their alpha. The window must have been made transparent too.
    pub transparent: bool,
}

impl Default for BackBufferOptions {
    fn default() -> Self {
        Self {
            samples: 1,
            depth: true,
            stencil: false,
            color_space: ColorSpace::Srgb,
            vsync: true,
            format: WindowFormat::Srgb8,
            transparent: false,
        }
    }
}

impl BackBufferOptions {
    pub(super) fn surface(self) -> SurfaceDesc {
        SurfaceDesc { format: self.format, transparent: self.transparent }
    }
}

impl Device {
    /// Makes a back buffer for one more window. The window is let go with the target.
    ///
    /// Every frame shows the back buffers that it drew into.
    ///
    /// # Errors
    /// `Surface` if this device cannot show the window, `Format` if the window lacks the format or
    /// transparency that the options ask for, and `Size` if it is too large.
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
        self.with_window(back_buffer, |window| window.pace.vsync = vsync)
    }

    /// Sets whether a back buffer trades frame rate for quick answers to input; off by default.
    ///
    /// With it, [`submit`](crate::Frame::submit) returns only when the GPU has finished the frame,
    /// and as few frames as can be wait for the display. In a browser it changes nothing.
    ///
    /// # Errors
    /// `Invalid` if the target is no back buffer.
    pub fn set_low_latency(&self, back_buffer: &RenderTarget, on: bool) -> Result<()> {
        self.with_window(back_buffer, |window| window.pace.low_latency = on)
    }

    /// Whether the last frame was shown in this back buffer's window. It was not if it failed or did
    /// not draw there, if the window had no area or changed meanwhile, or if the system has let on
    /// that the window is hidden. Keep submitting frames to learn when it is back.
    ///
    /// # Errors
    /// `Invalid` if the target is no back buffer.
    pub fn was_shown(&self, back_buffer: &RenderTarget) -> Result<bool> {
        self.with_window(back_buffer, |window| window.was_shown)
    }

    /// Has a back buffer give up its window now, as Android demands of an app that it suspends.
    ///
    /// The device, its resources and all passes live on. Until [`resume`](Self::resume), the back
    /// buffer is not [visible](RenderTarget::is_visible), so passes on it are skipped. Suspending it
    /// twice, or on a lost device, does no harm.
    ///
    /// On X11 and Wayland, GL needs one window to keep the display open, so it holds its last one
    /// until it has another.
    ///
    /// # Errors
    /// `Invalid` if the target is no back buffer.
    pub fn suspend(&mut self, back_buffer: &RenderTarget) -> Result<()> {
        let context = &mut *self.context();
        context.drop_frame();
        context.windows.suspend(&mut context.recorder, back_buffer)
    }

    /// Shows a back buffer in this window from now on. One that still has a window is
    /// [suspended](Self::suspend) first. It keeps its options, and stays suspended if this fails.
    ///
    /// # Errors
    /// `Invalid` if the target is no back buffer, and as for [`add_window`](Self::add_window).
    pub fn resume(
        &mut self,
        back_buffer: &RenderTarget,
        window: impl Window,
        width: u32,
        height: u32,
    ) -> Result<()> {
        self.suspend(back_buffer)?;
        let context = &mut *self.context();
        context.prepare()?;
        let Context { recorder, windows, .. } = context;
        windows.connect(recorder, back_buffer, Rc::new(window), [width, height])
    }

    fn with_window<T>(
        &self,
        back_buffer: &RenderTarget,
        work: impl FnOnce(&mut BackBuffer) -> T,
    ) -> Result<T> {
        let context = &mut *self.context();
        context.windows.find(&context.recorder.gpu, back_buffer).map(work)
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
    let mut builder = RenderTargetBuilder::new(Some(size.map(|side| side.max(1))), true)
        .samples(options.samples)
        .depth(options.depth)
        .stencil(options.stencil);
    builder.name = Some(SmolStr::new_static("back buffer"));
    let builder = match options.format.texels() {
        Format::Rgba8 => builder.color_space(options.color_space),
        format => builder.format(format),
    };
    let target = assemble(&builder, recorder, Purpose::BackBuffer)?;
    windows.add(&target, options.surface(), options.vsync);
    match window {
        Some(window) => windows.connect(recorder, &target, window, size)?,
        None => windows.resize(recorder, &target, size)?,
    }
    Ok(target)
}
