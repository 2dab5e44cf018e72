//! Records copies between whole targets, and resolves on demand.

use super::recorder::Recorder;
use crate::handle::target::{Aspects, Attached, Purpose, RenderTarget};
use crate::handle::texture::Texture;
use upright_core::plan::{Op, Part, Split, Transfer, TransferKind};
use upright_core::{Capability, Format, Result, bail, ensure};

pub(crate) fn resolve(
    recorder: &mut Recorder,
    target: &RenderTarget,
    aspects: Aspects,
) -> Result<()> {
    target.check_usable(recorder.gpu.shared.id)?;
    let colors = target.0.colors.iter().filter(|_| aspects.contains(Aspects::COLOR));
    for attached in colors.chain(target.0.depth.iter().filter(|_| aspects.contains(Aspects::DEPTH)))
    {
        let (from, to) = (attached.drawn(), attached.resolved());
        if from != to {
            let kind =
                if from.is_hidden() { TransferKind::ResolveHidden } else { TransferKind::Resolve };
            transfer(recorder, target, kind, (target, from), to)?;
        }
    }
    Ok(())
}

pub(crate) fn copy(
    recorder: &mut Recorder,
    target: &RenderTarget,
    source: &RenderTarget,
    aspects: Aspects,
) -> Result<()> {
    target.check_usable(recorder.gpu.shared.id)?;
    source.check_usable(recorder.gpu.shared.id)?;
    ensure!(
        aspects.intersects(Aspects::all()),
        Invalid,
        "no aspect was named; copy COLOR, DEPTH or both"
    );
    if !target.is_visible() || !source.is_visible() {
        return recorder.commands.push(Op::Separate(Split::Copy));
    }
    let ([width, height], [from_width, from_height], name) =
        (target.size(), source.size(), || source.name());
    ensure!(
        target.size() == source.size(),
        Size,
        "it is {width}x{height} and \"{}\" is {from_width}x{from_height}; to scale, draw a \
             quad",
        name()
    );
    ensure!(
        target.views() == source.views(),
        Invalid,
        "it has {} views and \"{}\" has {}; copy between equal numbers of them",
        target.views(),
        name(),
        source.views()
    );
    if aspects.contains(Aspects::COLOR) {
        let (count, from_count) = (target.color_buffer_count(), source.color_buffer_count());
        ensure!(
            count == from_count && count > 0,
            Invalid,
            "it has {count} colour buffers and \"{}\" has {from_count}; they need the same, \
                 and some",
            name()
        );
        for (from, to) in source.0.colors.iter().zip(&target.0.colors) {
            // A buffer that is written early may be one that is still to be read.
            if source.0.colors.iter().any(|other| given(other) == given(to)) {
                let part = |side: &RenderTarget| recorder.part(side, given(to), target.size());
                check_distinct(part(source)?, part(target)?, target, given(to))?;
            }
            copy_alike(recorder, target, source, given(from), given(to))?;
        }
    }
    if aspects.contains(Aspects::DEPTH) {
        let Some(depth) = &source.0.depth else {
            bail!(Invalid, "\"{}\" has no depth to copy", name())
        };
        let takes_depth_as_color = target.format() == Some(Format::R32F)
            && target.samples() == 1
            && target.depth_buffer().is_none();
        match (target.color_texture(), &target.0.depth) {
            (Some(color), _)
                if source.samples() > 1 && takes_depth_as_color && aspects == Aspects::DEPTH =>
            {
                transfer(recorder, target, TransferKind::Copy, (source, depth.drawn()), color)?;
            }
            (_, Some(to)) => copy_alike(recorder, target, source, given(depth), given(to))?,
            (_, None) => bail!(Invalid, "it has no depth to copy into"),
        }
    }
    Ok(())
}

fn copy_alike(
    recorder: &mut Recorder,
    target: &RenderTarget,
    source: &RenderTarget,
    from: &Texture,
    to: &Texture,
) -> Result<()> {
    ensure!(
        from.format() == to.format(),
        Format,
        "it is {:?} and \"{}\" is {:?}; to convert, draw a quad",
        to.format(),
        source.name(),
        from.format()
    );
    ensure!(
        from.samples() == to.samples(),
        Samples,
        "it has {} samples there and \"{}\" has {}; resolve first, or copy multisampled depth \
             into an R32F colour buffer",
        to.samples(),
        source.name(),
        from.samples()
    );
    if from.samples() > 1 {
        recorder.gpu.caps().require(Capability::MultisampledCopy, "copying samples")?;
    }
    transfer(recorder, target, TransferKind::Copy, (source, from), to)
}

/// Moves one of `source`'s textures into one of `target`'s. Their formats and samples are
/// equal, or it is a resolve, or depth into `R32F`.
pub(crate) fn transfer(
    recorder: &mut Recorder,
    target: &RenderTarget,
    kind: TransferKind,
    (source, from): (&RenderTarget, &Texture),
    to: &Texture,
) -> Result<()> {
    let size = target.size();
    let depth = source.0.depth.as_ref().filter(|depth| depth.hidden.as_ref() == Some(from));
    let texture = depth.and_then(|depth| depth.buffer.as_ref()).filter(|texture| *texture != to);
    let texture = texture.map(|texture| recorder.part(source, texture, size)).transpose()?;
    let (from, to_part) = (recorder.part(source, from, size)?, recorder.part(target, to, size)?);
    check_distinct(from, to_part, target, to)?;
    if target.0.purpose == Purpose::BackBuffer {
        recorder.commands.note_back_buffer_drawn(target.id());
    }
    for view in 0..target.0.kind.views {
        let of_view = |part: Part| Part { layer: part.layer + view, ..part };
        recorder.commands.push(Op::Transfer(Transfer {
            kind,
            from: of_view(from),
            texture: texture.map(of_view),
            to: of_view(to_part),
            flip: source.row_order() != target.row_order(),
            row_order: target.row_order(),
            depth_mode: source.depth_mode(),
            mipmaps: recorder.rebuilds_mipmaps(target, to_part),
        }))?;
    }
    Ok(())
}

/// What a copy gives and takes of an attachment.
fn given(attached: &Attached) -> &Texture {
    attached.buffer.as_ref().unwrap_or_else(|| attached.drawn())
}

fn check_distinct(from: Part, to: Part, target: &RenderTarget, texture: &Texture) -> Result<()> {
    ensure!(
        (from.image, from.level) != (to.image, to.level)
            || from.layer.abs_diff(to.layer) >= target.0.kind.views,
        Feedback,
        "texture \"{}\" is on both sides; copy through another target",
        texture.name()
    );
    Ok(())
}
