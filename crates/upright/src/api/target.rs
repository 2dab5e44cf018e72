//! Starting, building, resizing, copying and resolving targets.

use super::device::Device;
use super::frame::Frame;
use super::target_assembly::assemble;
use super::target_builder::RenderTargetBuilder;
use crate::command::{resize, transfer};
use crate::handle::target::{Aspects, Purpose, RenderTarget};
use upright_core::{Result, used};

impl RenderTarget {
    /// Starts a target that makes its own colour texture of this size, `Rgba8` by default.
    pub fn sized<'a>(width: u32, height: u32) -> RenderTargetBuilder<'a> {
        RenderTargetBuilder::new(Some([width, height]), true)
    }

    /// Starts a target with no colour that makes its own depth texture, as for a shadow map.
    pub fn depth_only<'a>(width: u32, height: u32) -> RenderTargetBuilder<'a> {
        RenderTargetBuilder::new(Some([width, height]), false).depth_texture(true)
    }

    /// Starts a target around textures of yours.
    pub fn builder<'a>() -> RenderTargetBuilder<'a> {
        RenderTargetBuilder::new(None, false)
    }

    /// Resizes every attachment and drops its contents. An unchanged size does nothing.
    ///
    /// Handles and bindings see the new textures; work recorded before keeps the old. A back
    /// buffer takes the size that its window allows, and a side of 0 hides it.
    ///
    /// # Errors
    /// `Size` for a size that is zero, over the limit, or not square for a cube; `Invalid` if it
    /// draws into a lower level, or is frame-local or a host's; `Destroyed` and `OutOfMemory`.
    pub fn resize(&self, device: &Device, width: u32, height: u32) -> Result<()> {
        self.check_usable(device.shared.id)?;
        let resized = device.context().allocating(|context| match self.0.purpose {
            Purpose::BackBuffer => {
                context.windows.resize(&mut context.recorder, self, [width, height])
            }
            _ => resize::resize(&mut context.recorder, self, [width, height]),
        });
        resized.map_err(|error| error.within("target", &self.name()))
    }

    /// Copies the picture of `source`, which has this size, into this target.
    ///
    /// Colour goes index by index between equal formats, and depth between equal formats, leaving
    /// stencil alone; hidden samples give and take their textures. Multisampled depth also goes
    /// into a single-sampled `R32F` colour buffer, by the source's depth resolve mode. Rows are
    /// reversed if the row orders differ. Any error comes from [`Frame::submit`].
    pub fn copy(&self, frame: &mut Frame<'_>, source: &RenderTarget, aspects: Aspects) {
        used::COPIES.mark();
        frame.record(|recorder| {
            transfer::copy(recorder, self, source, aspects)
                .map_err(|error| error.within("copy into", &self.name()))
        });
    }

    /// Resolves colour, and depth if there is a depth texture, and refreshes mipmaps. With one
    /// sample it does nothing. Any error comes from [`Frame::submit`].
    pub fn resolve(&self, frame: &mut Frame<'_>) {
        self.resolve_aspects(frame, Aspects::all());
    }

    /// Like [`resolve`](Self::resolve), for colour or depth alone.
    pub fn resolve_aspects(&self, frame: &mut Frame<'_>, aspects: Aspects) {
        used::COPIES.mark();
        frame.record(|recorder| {
            transfer::resolve(recorder, self, aspects)
                .map_err(|error| error.within("resolve of", &self.name()))
        });
    }
}

impl RenderTargetBuilder<'_> {
    /// Makes the target. For one that lives for a frame, see [`Frame::local`].
    ///
    /// # Errors
    /// `Size`, `Format`, `Samples`, `OutOfRange` or `Invalid` if the options and textures do not
    /// fit each other, `Limit` or `Unsupported` if they do not fit the device, and `OutOfMemory`.
    pub fn build(self, device: &Device) -> Result<RenderTarget> {
        device
            .context()
            .allocating(|context| assemble(&self, &mut context.recorder, Purpose::Ordinary))
    }
}
