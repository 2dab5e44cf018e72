//! Back buffers: ordinary Top targets that are shown, and then discarded, when a frame ends.

use super::{Device, State};
use crate::target::{Purpose, WeakTarget};
use crate::{RenderTarget, Window};
use std::rc::Rc;
use upright_core::backend::{Object, SurfaceId};
use upright_core::plan::Op;
use upright_core::{ColorSpace, Result, ensure, error};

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

pub(crate) struct Screen {
    pub target: WeakTarget,
    /// `None` on a headless device.
    surface: Option<SurfaceId>,
    wanted: [u32; 2],
    vsync: bool,
    /// Whether the open frame has drawn into it.
    drawn: bool,
    /// Whether a standalone render has, since it was last shown.
    unshown: bool,
}

impl Device {
    /// Makes a back buffer for one more window. The window is let go with the target.
    ///
    /// Every frame shows the back buffers that it drew into.
    pub fn add_window(
        &self,
        window: impl Window,
        width: u32,
        height: u32,
        options: BackBufferOptions,
    ) -> Result<RenderTarget> {
        self.state().add_screen(Some(Rc::new(window)), [width, height], options)
    }

    /// Sets whether presenting a back buffer waits for the display, from the next frame on.
    pub fn set_vsync(&self, back_buffer: &RenderTarget, vsync: bool) -> Result<()> {
        self.state().screen(back_buffer)?.vsync = vsync;
        Ok(())
    }
}

impl State {
    pub fn add_screen(
        &mut self,
        window: Option<Rc<dyn Window>>,
        size: [u32; 2],
        options: BackBufferOptions,
    ) -> Result<RenderTarget> {
        self.make_room()?;
        let target = RenderTarget::sized(size[0].max(1), size[1].max(1))
            .name("back buffer")
            .samples(options.samples)
            .depth(options.depth)
            .stencil(options.stencil)
            .color_space(options.color_space)
            .build_in(self, Purpose::BackBuffer)?;
        let surface = window.map(|window| self.driver.create_surface(window)).transpose();
        let surface = self.note_loss(surface)?;
        let (vsync, weak) = (options.vsync, target.downgrade());
        self.screens.push(Screen {
            target: weak,
            surface,
            wanted: size,
            vsync,
            drawn: false,
            unshown: false,
        });
        self.resize_screen(&target, size)?;
        Ok(target)
    }

    fn screen(&mut self, target: &RenderTarget) -> Result<&mut Screen> {
        target.check_usable(self)?;
        let screen = self.screens.iter_mut().find(|screen| screen.target.is(target));
        screen.ok_or_else(|| error!(Invalid, "target \"{}\" is not a back buffer", target.name()))
    }

    pub fn resize_screen(&mut self, target: &RenderTarget, wanted: [u32; 2]) -> Result<()> {
        let limit = self.caps.limits.texture_size;
        ensure!(
            wanted.iter().all(|side| *side <= limit),
            Size,
            "a back buffer of {}x{} is over this device's limit of {limit}",
            wanted[0],
            wanted[1]
        );
        let Screen { surface, vsync, .. } = *self.screen(target)?;
        let size = surface.map_or(Ok(wanted), |id| self.driver.fit_surface(id, wanted, vsync));
        let size = self.note_loss(size)?;
        let visible = !size.contains(&0);
        if visible {
            target.resize_images(self, size.map(|side| side.min(limit)))?;
        } else if let Some(texture) = target.color_texture() {
            // Its passes are skipped, but off-screen ones may go on sampling it.
            let image = texture.image(self)?;
            if !self.contents.is_settled(image) {
                self.push_op(Op::Settle(image))?;
            }
        }
        target.set_visible(visible);
        self.screen(target)?.wanted = wanted;
        Ok(())
    }

    pub fn fit_screens(&mut self) -> Result<()> {
        for index in 0..self.screens.len() {
            let screen = &self.screens[index];
            if screen.surface.is_some()
                && let Some(target) = screen.target.upgrade()
            {
                self.resize_screen(&target, screen.wanted)?;
            }
        }
        Ok(())
    }

    pub fn note_screen_drawn(&mut self, target: &RenderTarget) {
        if let Some(screen) = self.screens.iter_mut().find(|screen| screen.target.is(target)) {
            screen.drawn = true;
        }
    }

    pub fn record_presents(&mut self) {
        for screen in self.screens.iter().filter(|screen| screen.drawn || screen.unshown) {
            let Some(target) = screen.target.upgrade().filter(RenderTarget::is_visible) else {
                continue;
            };
            let image = |texture: &crate::Texture| self.textures[texture.slot()].image;
            if let Some(surface) = screen.surface {
                let shown = target.color_texture().and_then(image);
                self.recording.ops.extend(shown.map(|image| Op::Present(image, surface)));
            }
            self.recording.ops.extend(target.textures().filter_map(image).map(Op::Discard));
        }
    }

    pub fn finish_screens(&mut self, submitted: bool) {
        for screen in &mut self.screens {
            let drawn = std::mem::take(&mut screen.drawn);
            if submitted {
                // A render that kept no picture must not fail the frames that would show it.
                let has_picture = |target: RenderTarget| {
                    let image = target
                        .color_texture()
                        .and_then(|texture| self.textures[texture.slot()].image);
                    image.is_some_and(|image| self.contents.is_settled(image))
                };
                screen.unshown = self.frame.standalone
                    && (screen.unshown || drawn)
                    && screen.target.upgrade().is_some_and(has_picture);
            }
        }
    }

    pub fn close_unused_screens(&mut self) {
        self.screens.retain(|screen| {
            let used = screen.target.upgrade().is_some();
            if !used {
                self.dying.extend(screen.surface.map(Object::Surface));
            }
            used
        });
    }
}
