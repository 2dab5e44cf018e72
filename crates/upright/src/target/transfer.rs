//! Copies between targets, and resolves on demand.

use super::{Attached, Purpose};
use crate::device::State;
use crate::{Frame, RenderTarget, Texture};
use upright_core::plan::{Op, Part, Split, Transfer, TransferKind};
use upright_core::{Capability, Format, Result, bail, ensure};

bitflags::bitflags! {
    /// Which attachments of a target are meant.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Aspects: u8 {
        /// Every colour buffer.
        const COLOR = 1;
        /// The depth.
        const DEPTH = 2;
    }
}

impl RenderTarget {
    /// Copies the picture of `source`, which has this size, into this target.
    ///
    /// Colour goes index by index between equal formats, and depth between equal formats, leaving
    /// stencil alone; hidden samples give and take their textures. Multisampled depth also goes
    /// into a single-sampled `R32F` colour buffer, by the source's depth resolve mode. Rows are
    /// reversed if the row orders differ. Any error comes from [`Frame::submit`].
    pub fn copy(&self, frame: &mut Frame<'_>, source: &RenderTarget, aspects: Aspects) {
        frame.record(|state| {
            self.record_copy(state, source, aspects)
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
        frame.record(|state| {
            self.record_resolve(state, aspects)
                .map_err(|error| error.within("resolve of", &self.name()))
        });
    }

    fn record_resolve(&self, state: &mut State, aspects: Aspects) -> Result<()> {
        self.check_usable(state)?;
        let colors = self.0.colors.iter().filter(|_| aspects.contains(Aspects::COLOR));
        for attached in
            colors.chain(self.0.depth.iter().filter(|_| aspects.contains(Aspects::DEPTH)))
        {
            let (from, to) = (attached.drawn(), attached.resolved());
            if from != to {
                let kind = if from.is_hidden() {
                    TransferKind::ResolveHidden
                } else {
                    TransferKind::Resolve
                };
                self.record_transfer(state, kind, (self, from), to)?;
            }
        }
        Ok(())
    }

    fn record_copy(&self, state: &mut State, source: &Self, aspects: Aspects) -> Result<()> {
        self.check_usable(state)?;
        source.check_usable(state)?;
        ensure!(
            aspects.intersects(Aspects::all()),
            Invalid,
            "no aspect was named; copy COLOR, DEPTH or both"
        );
        if !self.is_visible() || !source.is_visible() {
            return state.push_op(Op::Separate(Split::Copy));
        }
        let ([width, height], [from_width, from_height], name) =
            (self.size(), source.size(), || source.name());
        ensure!(
            self.size() == source.size(),
            Size,
            "it is {width}x{height} and \"{}\" is {from_width}x{from_height}; to scale, draw a \
             quad",
            name()
        );
        if aspects.contains(Aspects::COLOR) {
            let (count, from_count) = (self.color_buffer_count(), source.color_buffer_count());
            ensure!(
                count == from_count && count > 0,
                Invalid,
                "it has {count} colour buffers and \"{}\" has {from_count}; they need the same, \
                 and some",
                name()
            );
            for (from, to) in source.0.colors.iter().zip(&self.0.colors) {
                // A buffer that is written early may be one that is still to be read.
                if source.0.colors.iter().any(|other| given(other) == given(to)) {
                    let part = |side: &Self| side.part(state, given(to), self.size());
                    check_distinct(part(source)?, part(self)?, given(to))?;
                }
                self.copy_alike(state, source, given(from), given(to))?;
            }
        }
        if aspects.contains(Aspects::DEPTH) {
            let Some(depth) = &source.0.depth else {
                bail!(Invalid, "\"{}\" has no depth to copy", name())
            };
            let takes_depth_as_color = self.format() == Some(Format::R32F)
                && self.samples() == 1
                && self.depth_buffer().is_none();
            match (self.color_texture(), &self.0.depth) {
                (Some(color), _)
                    if source.samples() > 1
                        && takes_depth_as_color
                        && aspects == Aspects::DEPTH =>
                {
                    self.record_transfer(
                        state,
                        TransferKind::Copy,
                        (source, depth.drawn()),
                        color,
                    )?;
                }
                (_, Some(to)) => self.copy_alike(state, source, given(depth), given(to))?,
                (_, None) => bail!(Invalid, "it has no depth to copy into"),
            }
        }
        Ok(())
    }

    fn copy_alike(
        &self,
        state: &mut State,
        source: &Self,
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
            state.caps.require(Capability::MultisampledCopy, "copying samples")?;
        }
        self.record_transfer(state, TransferKind::Copy, (source, from), to)
    }

    /// Moves one of `source`'s textures into one of this target's. Their formats and samples are
    /// equal, or it is a resolve, or depth into `R32F`.
    pub(crate) fn record_transfer(
        &self,
        state: &mut State,
        kind: TransferKind,
        (source, from): (&Self, &Texture),
        to: &Texture,
    ) -> Result<()> {
        let size = self.size();
        let depth = source.0.depth.as_ref().filter(|depth| depth.hidden.as_ref() == Some(from));
        let texture =
            depth.and_then(|depth| depth.buffer.as_ref()).filter(|texture| *texture != to);
        let texture = texture.map(|texture| source.part(state, texture, size)).transpose()?;
        let (from, to_part) = (source.part(state, from, size)?, self.part(state, to, size)?);
        check_distinct(from, to_part, to)?;
        if self.0.purpose == Purpose::BackBuffer {
            state.note_screen_drawn(self);
        }
        state.push_op(Op::Transfer(Transfer {
            kind,
            from,
            texture,
            to: to_part,
            flip: source.row_order() != self.row_order(),
            row_order: self.row_order(),
            depth_mode: source.depth_mode(),
            mipmaps: self.rebuilds_mipmaps(state, to_part),
        }))
    }

    /// Whether writing this part of one of its textures makes mipmaps fall due.
    #[inline]
    pub(crate) fn rebuilds_mipmaps(&self, state: &State, part: Part) -> bool {
        let desc = &state.contents[part.image].desc;
        desc.levels > 1 && self.mipmaps() && !desc.format.is_integer() && !desc.format.is_depth()
    }
}

/// What a copy gives and takes of an attachment.
fn given(attached: &Attached) -> &Texture {
    attached.buffer.as_ref().unwrap_or_else(|| attached.drawn())
}

fn check_distinct(from: Part, to: Part, texture: &Texture) -> Result<()> {
    ensure!(
        from != to,
        Feedback,
        "texture \"{}\" is on both sides; copy through another target",
        texture.name()
    );
    Ok(())
}
