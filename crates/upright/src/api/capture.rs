//! Looking into a frame that has been recorded, for tools such as the frame inspector.
//!
//! A capture is one more copy, put among the recorded ops right after its pass. The planner then
//! splits the physical pass and stores the attachment as it would for any copy, which changes no
//! pixel. Recording knows nothing of it, so frames without captures pay nothing.

use super::frame::Frame;
use crate::handle::target::RenderTarget;
use upright_core::plan::{Attachment, Op, Pass, Plane, Role, Transfer, TransferKind, part_of};
use upright_core::{Capability, Format, Origin, Result, RowOrder, bail, ensure, error, used};

impl Frame<'_> {
    /// Copies an attachment as it was after an earlier pass of this frame, into a frame-local
    /// target for later passes to sample or read back. No pixel of the frame changes, but passes
    /// that would have merged may not.
    ///
    /// `pass` counts the passes that [`plan`](Self::plan) now lists in its physical passes, merged
    /// ones too, and `attachment` is an index of that step's attachments. The copy has the
    /// attachment's row order. Colour is resolved and keeps its format. Depth is `R32Uint` with the
    /// bits of an `f32`, as every device can draw into that. Stencil is `R8`, from the first sample.
    ///
    /// ```
    /// # use upright::*;
    /// # let mut device = Device::headless()?;
    /// let target = RenderTarget::sized(1, 1).build(&device)?;
    /// let pass = RenderPass::new(&target);
    /// let mut frame = device.frame();
    /// frame.run(&pass, |draw| draw.clear_color(Color::RED));
    /// frame.run(&pass, |draw| draw.clear_color(Color::BLUE));
    /// let halfway = frame.capture(0, 0)?;
    /// let pixels = frame.read(&halfway);
    /// frame.submit()?;
    /// assert_eq!(pixels.wait()?.bytes(), [255, 0, 0, 255]);
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// `OutOfRange` for a pass or attachment that is not there, `Format` for samples that cannot be
    /// averaged, `Unsupported` for samples of stencil without [`Capability::StencilResolve`],
    /// `Transient` if a transient attachment would have to be stored, and those of `plan`. The
    /// frame goes on as if this had not been called.
    pub fn capture(&mut self, pass: usize, attachment: usize) -> Result<RenderTarget> {
        used::COPIES.mark();
        let (op, pass, drawn) = self.find_attachment(pass, attachment)?;
        let is_reinterpreted = |count| pass.reinterpreted >> (attachment % count) & 1 != 0;
        let is_reinterpreted = drawn.plane == Plane::Color
            && is_reinterpreted(pass.attachments.len() / usize::from(pass.views));
        let captured = self.capture_after(op, &pass, &drawn, is_reinterpreted);
        captured.map_err(|error| error.within("capture after pass", &pass.name))
    }

    /// A pass with the index of its op, and one of its attachments.
    fn find_attachment(&self, pass: usize, index: usize) -> Result<(usize, Pass, Attachment)> {
        let mut context = self.context();
        let ops = context.dry_run(|_, _, schedule| schedule.members.clone())?;
        let Some(&op) = ops.get(pass) else {
            bail!(OutOfRange, "the frame runs passes 0..{}, not {pass}", ops.len())
        };
        let recording = &context.recorder.commands.recording;
        let pass = recording.pass(op);
        let attachments = part_of(&recording.attachments, &pass.attachments);
        let drawn = attachments.get(index).ok_or_else(|| {
            let (name, count) = (&pass.name, attachments.len());
            error!(OutOfRange, "pass \"{name}\" has attachments 0..{count}, not {index}")
        })?;
        Ok((op as usize, pass.clone(), drawn.clone()))
    }

    fn capture_after(
        &mut self,
        op: usize,
        pass: &Pass,
        drawn: &Attachment,
        is_reinterpreted: bool,
    ) -> Result<RenderTarget> {
        let (format, samples, role) = {
            let image = &self.context().recorder.resources.images.contents[drawn.part.image];
            (image.desc.format, image.desc.samples, image.role)
        };
        let (from, texture, format) = match drawn.plane {
            Plane::Stencil => {
                if samples > 1 {
                    self.caps().require(Capability::StencilResolve, "multisampled stencil")?;
                }
                (drawn.part, None, Format::R8)
            }
            Plane::Depth => (drawn.part, drawn.texture, Format::R32Uint),
            Plane::Color => {
                ensure!(
                    samples == 1 || format.is_resolvable(),
                    Format,
                    "samples of {format:?} cannot be averaged; load them in a later pass"
                );
                (
                    drawn.result(),
                    None,
                    format.counterpart().filter(|_| is_reinterpreted).unwrap_or(format),
                )
            }
        };
        ensure!(
            role != Role::Transient || from != drawn.part,
            Transient,
            "the attachment is transient, so it is never kept; build its target without that option"
        );
        let row_order = pass.orientation.row_order;
        let origin = if row_order == RowOrder::TopFirst { Origin::Top } else { Origin::Bottom };
        let copy = RenderTarget::sized(pass.size[0], pass.size[1]).format(format).depth(false);
        let copy = self.local(copy.origin(origin).name("capture"))?;

        let mut context = self.context();
        let to = context.recorder.part(&copy, copy.0.colors[0].drawn(), pass.size)?;
        let transfer = Transfer {
            kind: TransferKind::Copy,
            from,
            texture,
            to,
            flip: false,
            row_order,
            depth_mode: pass.depth_mode,
            mipmaps: false,
        };
        context.recorder.commands.check_room_for_op()?;
        context.recorder.commands.recording.ops.insert(op + 1, Op::Transfer(transfer));
        // Splitting a physical pass breaks the promise of any transient attachment in it.
        context
            .dry_run(|_, _, _| ())
            .inspect_err(|_| _ = context.recorder.commands.recording.ops.remove(op + 1))?;
        Ok(copy)
    }
}
