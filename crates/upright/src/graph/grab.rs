//! The ready-made grab passes.

use crate::command::transfer::transfer;
use crate::debug::debug_as;
use crate::handle::target::WeakTarget;
use crate::{Device, Frame, FramePass, RenderPass, RenderTarget, Setup, Texture};
use upright_core::plan::{Op, Split, TransferKind};
use upright_core::{Format, Result, ensure, error, used};

/// A pass that snapshots a target or back buffer into a texture, so that later passes on that
/// target can sample it. Its node has no target.
///
/// The texture follows the source's size and has its row order.
pub struct GrabPass {
    source: WeakTarget,
    snapshot: RenderTarget,
    depth: bool,
}

impl GrabPass {
    /// Grabs the first colour buffer, resolved. The texture has mipmaps unless it is integer.
    ///
    /// # Errors
    /// `Invalid` if the source has no colour or is multiview, and `Format` if its samples cannot
    /// be averaged.
    pub fn color(device: &Device, source: &RenderTarget) -> Result<Self> {
        Self::new(device, source, false)
    }

    /// Grabs depth into an `R32F` texture; of several samples, by the source's depth resolve mode.
    ///
    /// # Errors
    /// `Invalid` if the source has no depth or is multiview.
    pub fn depth(device: &Device, source: &RenderTarget) -> Result<Self> {
        Self::new(device, source, true)
    }

    /// The snapshot. The handle stays valid through resizes.
    pub fn texture(&self) -> &Texture {
        self.snapshot.0.colors[0].drawn()
    }

    /// Grabs from another target of the same colour format and row order, such as this frame's
    /// local one.
    ///
    /// # Errors
    /// `Format` if it has another, and those of the constructors.
    pub fn set_source(&mut self, source: &RenderTarget) -> Result<()> {
        let new = (grabbed(source, self.depth)?.1, source.row_order());
        let old = (self.texture().format(), self.snapshot.row_order());
        ensure!(
            new == old,
            Format,
            "target \"{}\" gives {new:?} and this grab pass holds {old:?}; make a new one for it",
            source.name()
        );
        self.source = source.downgrade();
        Ok(())
    }

    fn new(device: &Device, source: &RenderTarget, depth: bool) -> Result<Self> {
        source.check_usable(device.shared.id)?;
        let format = grabbed(source, depth)?.1;
        let snapshot = RenderTarget::sized(source.width(), source.height())
            .name(if depth { "depth grab" } else { "colour grab" })
            .format(format)
            .mipmaps(!depth && !format.is_integer())
            .depth(false)
            .origin(source.origin())
            .build(device)?;
        Ok(Self { source: source.downgrade(), snapshot, depth })
    }

    /// The source, once the snapshot has its size.
    fn follow(&self, device: &Device) -> Result<RenderTarget> {
        let source = self.source.upgrade().ok_or_else(|| {
            error!(Destroyed, "the target that it grabs was dropped or destroyed; call set_source")
        })?;
        self.snapshot.resize(device, source.width(), source.height())?;
        Ok(source)
    }
}

/// What is grabbed of a target, and the format that holds it.
fn grabbed(source: &RenderTarget, depth: bool) -> Result<(&Texture, Format)> {
    source.check_not_destroyed()?;
    ensure!(
        source.views() == 1,
        Invalid,
        "target \"{}\" is multiview; copy it into another that is",
        source.name()
    );
    let lacks = |what| error!(Invalid, "target \"{}\" has no {what} to grab", source.name());
    if depth {
        let depth = source.0.depth.as_ref().ok_or_else(|| lacks("depth"))?;
        return Ok((depth.drawn(), Format::R32F));
    }
    let texture = source.0.colors.first().ok_or_else(|| lacks("colour"))?.resolved();
    let format = texture.format();
    ensure!(
        texture.samples() == 1 || format.is_resolvable(),
        Format,
        "samples of {format:?} in target \"{}\" cannot be averaged; load them in a later pass",
        source.name()
    );
    Ok((texture, format))
}

impl<C: ?Sized> FramePass<C> for GrabPass {
    fn name(&self) -> &str {
        if self.depth { "DepthGrab" } else { "ColorGrab" }
    }

    fn post_init(&mut self, _: &mut RenderPass) -> Result<()> {
        super::node::refuse_target("GrabPass")
    }

    fn frame_update(&mut self, _: &mut Setup<C>, frame: &mut Frame<'_>, _: &mut C) -> Result<()> {
        // Only a grab that runs reports a source that has gone.
        _ = self.follow(frame);
        Ok(())
    }

    fn record(&mut self, name: &str, frame: &mut Frame<'_>, _: &mut C) -> Result<()> {
        // A pass that was updated later may have resized the source.
        let source = self.follow(frame)?;
        let from = (&source, grabbed(&source, self.depth)?.0);
        frame.record(|recorder| {
            if !source.is_visible() {
                return recorder.commands.push(Op::Separate(Split::Copy));
            }
            used::COPIES.mark();
            let grab = transfer(recorder, &self.snapshot, TransferKind::Copy, from, self.texture());
            grab.map_err(|error| error.within("pass", name))
        });
        Ok(())
    }
}

debug_as!(GrabPass, |pass| pass.texture());
