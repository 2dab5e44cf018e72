//! Bytes from the GPU, without stalling it.

use crate::device::State;
use crate::target::Purpose;
use crate::{Buffer, Frame, RenderTarget, TexturePart, limits};
use bytemuck::Pod;
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{Context, Poll};
use upright_core::backend::{Object, ReadId};
use upright_core::plan::{Op, Part};
use upright_core::{
    Capability, DepthResolveMode, Error, Format, Rect, Result, RowOrder, TextureKind, bail, ensure,
    error,
};

/// Tightly packed rows of texels, in the order in which they were stored.
#[derive(Clone, PartialEq, Eq)]
pub struct Pixels {
    size: [u32; 2],
    format: Format,
    row_order: RowOrder,
    bytes: Vec<u8>,
}

impl Pixels {
    /// Texels per row.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// Rows.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// The texture's format; `Depth32F` for any depth, which comes as `f32`.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The order in which the rows were drawn; `TopFirst` if they were uploaded.
    pub fn row_order(&self) -> RowOrder {
        self.row_order
    }

    /// The texels.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The texels, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// The texels as values such as `[u8; 4]`, `f32` or `u32`. Bytes left over are left out.
    pub fn to_vec<T: Pod>(&self) -> Vec<T> {
        let values = self.bytes.chunks_exact(size_of::<T>().max(1));
        values.filter_map(|bytes| bytemuck::try_pod_read_unaligned(bytes).ok()).collect()
    }

    /// The same picture with its top row first.
    pub fn upright(mut self) -> Self {
        if self.row_order == RowOrder::BottomFirst {
            let row = self.bytes.len() / self.size[1] as usize;
            self.bytes = self.bytes.rchunks(row).collect::<Vec<_>>().concat();
            self.row_order = RowOrder::TopFirst;
        }
        self
    }
}

crate::resource::debug_as!(Pixels, |pixels| (pixels.size, pixels.format));

/// A ticket for what a frame reads back: [`poll`](Self::poll) it, `.await` it or
/// [`wait`](Self::wait) for it, once the frame is submitted.
#[must_use = "the pixels arrive through this ticket"]
pub struct Readback<T = Pixels> {
    ticket: Rc<Ticket>,
    state: Weak<RefCell<State>>,
    finish: fn(Pixels) -> T,
}

#[derive(Default)]
struct Ticket {
    serial: Cell<Option<u64>>,
    outcome: RefCell<Option<Result<Pixels>>>,
    taken: Cell<bool>,
}

impl<T> Readback<T> {
    /// The result, if it has arrived; it is given once. This never blocks.
    pub fn poll(&mut self) -> Option<Result<T>> {
        if self.ticket.taken.get() {
            return Some(Err(error!(Invalid, "this readback has given its result already")));
        }
        if self.ticket.outcome.borrow().is_none() {
            match self.state.upgrade() {
                // The device is busy only while a draw closure runs.
                Some(state) => _ = state.try_borrow_mut().ok()?.collect(),
                None => {
                    return Some(Err(error!(
                        DeviceLost,
                        "the device was dropped before the readback finished"
                    )));
                }
            }
        }
        let outcome = self.ticket.outcome.take()?;
        self.ticket.taken.set(true);
        Some(outcome.map(self.finish))
    }

    /// Blocks until the result arrives. Browsers cannot: it needs [`Capability::BlockingWait`].
    pub fn wait(mut self) -> Result<T> {
        let failed = matches!(*self.ticket.outcome.borrow(), Some(Err(_)));
        if let Some(state) = self.state.upgrade()
            && !failed
            && let Ok(mut state) = state.try_borrow_mut()
        {
            state.caps.require(
                Capability::BlockingWait,
                "waiting for a readback, rather than polling or awaiting it,",
            )?;
            if let Some(serial) = self.ticket.serial.get() {
                state.wait_if_possible(serial)?;
            }
        }
        self.poll().unwrap_or_else(|| Err(not_submitted()))
    }
}

fn not_submitted() -> Error {
    error!(
        NotSubmitted,
        "a readback can be waited for only after its frame is submitted, and outside a pass"
    )
}

impl<T> Future for Readback<T> {
    type Output = Result<T>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        if let Some(result) = Readback::poll(&mut self) {
            return Poll::Ready(result);
        }
        match self.state.upgrade().as_deref().map(RefCell::try_borrow) {
            Some(Ok(state)) if self.ticket.serial.get().is_some() => {
                state.driver.wake_soon(context.waker());
                Poll::Pending
            }
            // Its own task holds the frame, and would wait for ever.
            _ => Poll::Ready(Err(not_submitted())),
        }
    }
}

impl<T> std::fmt::Debug for Readback<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Readback")
    }
}

impl Frame<'_> {
    /// Reads a texture or target back as it is at this point of the frame, resolved.
    ///
    /// Without a level, layer or rectangle, that is all of level 0 of the first layer, or of what
    /// the target draws into: `frame.read(texture.level(2).layer(1).rect(rect))`.
    pub fn read<'a>(&mut self, part: impl Into<TexturePart<'a>>) -> Readback {
        let part = part.into();
        self.issue(|pixels| pixels, |state, ticket| state.record_read(&part, ticket))
    }

    /// Reads a target's depth back, internal depth too, as `f32`.
    pub fn read_depth(&mut self, target: &RenderTarget) -> Readback {
        self.issue(
            |pixels| pixels,
            |state, ticket| {
                target.check_usable(state)?;
                let Some(depth) = &target.0.depth else {
                    bail!(Invalid, "target \"{}\" has no depth to read", target.name())
                };
                let texture = depth.buffer.as_ref().unwrap_or_else(|| depth.drawn());
                state.record_read(&TexturePart::of_target(target, 0, Some(texture)), ticket)
            },
        )
    }

    /// Reads a buffer back as it is at this point of the frame.
    pub fn read_buffer(&mut self, buffer: &Buffer) -> Readback<Vec<u8>> {
        self.issue(Pixels::into_bytes, |state, ticket| {
            buffer.check_device(state.shared.id)?;
            let id = state.add_read(ticket, [buffer.size, 1], Format::R8)?;
            state.push_op(Op::ReadBuffer(buffer.id, 0, id))
        })
    }

    fn issue<T>(
        &mut self,
        finish: fn(Pixels) -> T,
        record: impl FnOnce(&mut State, &Rc<Ticket>) -> Result<()>,
    ) -> Readback<T> {
        let ticket = Rc::new(Ticket::default());
        self.record(|state| record(state, &ticket));
        if let Some(error) = &self.state().frame.error {
            ticket.outcome.replace(Some(Err(error.clone())));
        }
        Readback { ticket, state: Rc::downgrade(&self.state), finish }
    }
}

struct PendingRead {
    id: ReadId,
    ticket: Rc<Ticket>,
    /// Without its bytes.
    pixels: Pixels,
}

/// The readbacks that have not been handed out, oldest first.
#[derive(Default)]
pub(crate) struct Reads {
    submitted: VecDeque<PendingRead>,
    recorded: Vec<PendingRead>,
}

impl Reads {
    pub fn any_submitted(&self) -> bool {
        !self.submitted.is_empty()
    }

    /// For the `index`th readback of the frame.
    pub fn set_row_order(&mut self, index: usize, row_order: RowOrder) {
        self.recorded[index].pixels.row_order = row_order;
    }

    pub fn note_submitted(&mut self, serial: u64) {
        self.recorded.iter().for_each(|read| read.ticket.serial.set(Some(serial)));
        self.submitted.extend(self.recorded.drain(..));
    }

    pub fn fail_unsubmitted(&mut self, error: &Error, dying: &mut Vec<Object>) {
        for read in self.recorded.drain(..) {
            read.ticket.outcome.replace(Some(Err(error.clone())));
            dying.push(Object::Read(read.id));
        }
    }
}

impl State {
    fn record_read(&mut self, part: &TexturePart<'_>, ticket: &Rc<Ticket>) -> Result<()> {
        let (texture, image) = part.image(self)?;
        let (desc, name) = (self.contents[image].desc, texture.name());
        let (region, format) = (part.region(texture, &desc)?, desc.format);
        ensure!(
            self.caps.format(format).renderable && desc.kind != TextureKind::D3,
            Format,
            "texture \"{name}\" is {:?} {format:?}, which cannot be drawn into or read back; \
             sample it into a target",
            desc.kind
        );
        ensure!(
            desc.samples == 1 || format.is_depth() || format.is_resolvable(),
            Format,
            "the samples of texture \"{name}\" are {format:?} and cannot be averaged; resolve \
             them in a pass"
        );
        let target = part.target.map(|(target, _)| target);
        let ([x, y, layer], [width, height, _]) = (region.offset, region.size);
        if target
            .is_some_and(|target| target.0.purpose == Purpose::BackBuffer && !target.is_visible())
        {
            ticket.outcome.replace(Some(Err(error!(
                Surface,
                "the back buffer is not visible, so nothing was drawn"
            ))));
            return Ok(());
        }
        let id = self.add_read(
            ticket,
            [width, height],
            if format.is_depth() { Format::Depth32F } else { format },
        )?;
        let mode = target.map_or(DepthResolveMode::Min, RenderTarget::depth_mode);
        let part = Part { image, level: region.level as u16, layer: layer as u16 };
        self.push_op(Op::ReadImage(part, Rect::new(x as i32, y as i32, width, height), mode, id))
    }

    fn add_read(&mut self, ticket: &Rc<Ticket>, size: [u32; 2], format: Format) -> Result<ReadId> {
        let (bytes, most) =
            (format.stored().packed_bytes(size[0], size[1], 1), limits::READBACK_BYTES_PER_FRAME);
        self.frame.read_bytes += bytes;
        ensure!(
            self.frame.read_bytes <= u64::from(most),
            Limit,
            "{bytes} more bytes pass the {most} that one frame may read back; read in parts"
        );
        let id = self.driver.create_read(bytes as u32);
        let id = self.note_loss(id)?;
        let pixels = Pixels { size, format, row_order: RowOrder::TopFirst, bytes: Vec::new() };
        self.reads.recorded.push(PendingRead { id, ticket: ticket.clone(), pixels });
        Ok(id)
    }

    pub fn deliver_reads(&mut self) {
        let finished = if self.lost.is_some() { u64::MAX } else { self.completed };
        while let Some(PendingRead { id, ticket, pixels }) =
            self.reads.submitted.pop_front_if(|read| read.ticket.serial.get() <= Some(finished))
        {
            if Rc::strong_count(&ticket) > 1 {
                let bytes = self.check_alive().and_then(|()| self.driver.read(id));
                let bytes = self.note_loss(bytes).map(|bytes| match pixels.format {
                    Format::Rgb8 => {
                        bytes.as_chunks().0.iter().flat_map(|[r, g, b, _]| [*r, *g, *b]).collect()
                    }
                    _ => bytes,
                });
                ticket.outcome.replace(Some(bytes.map(|bytes| Pixels { bytes, ..pixels })));
            }
            self.driver.destroy(Object::Read(id));
        }
    }
}
