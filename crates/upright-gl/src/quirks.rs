//! Drivers' faults, and the ways around them.

use crate::{Gl, NATIVE, api::Api, framebuffer::Framebuffer};
use glow::HasContext;
use upright_core::step::Subimage;
use upright_core::{ImageDesc, ImageUsage, Result, TextureKind};

#[derive(Clone, Copy, Default)]
pub(crate) struct Quirks {
    llvmpipe: bool,
    angle: bool,
    swiftshader: bool,
    /// A discard has hung NVIDIA's GPUs under Vulkan. They do not tile, so it would gain nothing.
    pub must_store: bool,
}

impl Quirks {
    pub fn of(renderer: &str, version: &str) -> Self {
        Self {
            llvmpipe: NATIVE && renderer.contains("llvmpipe"),
            // Browsers may hide it.
            angle: !NATIVE || renderer.contains("ANGLE"),
            swiftshader: renderer.contains("SwiftShader"),
            must_store: NATIVE && version.contains("NVIDIA"),
        }
    }
}

impl Api {
    /// Precedes a read of a texture by anything but a fragment shader. llvmpipe does those on the
    /// calling thread, and fails to wait for a draw into the texture if an earlier one, also
    /// unfinished, sampled it.
    pub fn catch_up_with_draws(&self) {
        if NATIVE && self.quirks.llvmpipe {
            // SAFETY: the context is current.
            unsafe { self.gl.finish() }
        }
    }

    /// Precedes a pass. ANGLE on Vulkan keeps a render pass open after folding a resolve into it,
    /// and a later clear of that framebuffer would be resolved too. A fence closes it.
    #[inline]
    pub fn settle_resolves(&self, framebuffer: &Framebuffer, serial: u64) {
        if self.quirks.angle && framebuffer.resolved_in.take() == serial {
            // SAFETY: the context is current, and the fence is deleted by its maker.
            unsafe {
                if let Ok(fence) = self.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0) {
                    self.gl.delete_sync(fence);
                }
            }
        }
    }
}

impl Gl {
    /// Has `resolve` fill `to`. SwiftShader resolves into a cube's face with the wrong row pitch,
    /// so there it fills a stand-in, which is then copied.
    pub(crate) fn resolve_safely(
        &mut self,
        to: Subimage,
        resolve: impl FnOnce(&mut Self, Subimage) -> Result<()>,
    ) -> Result<()> {
        let desc = &self.images[to.image.0].desc;
        if !self.api.quirks.swiftshader || desc.kind != TextureKind::Cube || desc.format.is_depth()
        {
            return resolve(self, to);
        }
        let plain = ImageDesc::plain(desc.format, desc.level_size(to.level.into()));
        let image =
            self.new_image(&ImageDesc { usage: ImageUsage::Transient, ..plain }, "resolve")?;
        let stand_in = Subimage { image, level: 0, layer: 0, reinterpreted: false };
        let result = resolve(self, stand_in).and_then(|()| self.copy(stand_in, to, false));
        self.destroy_image(image);
        result
    }
}
