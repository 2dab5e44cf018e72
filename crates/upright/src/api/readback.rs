//! Results from the GPU, without stalling it.

use crate::command::ticket::Ticket;
use crate::handle::pixels::Pixels;
use crate::submit::Context;
use std::cell::RefCell;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::task::{self, Poll};
use upright_core::{Capability, Error, Result, error, used};

/// A ticket for what a frame reads back: [`poll`](Self::poll) it, `.await` it or
/// [`wait`](Self::wait) for it, once the frame is submitted.
///
/// ```
/// # use upright::*;
/// # let mut device = Device::headless()?;
/// # let target = RenderTarget::sized(4, 4).build(&device)?;
/// let mut frame = device.frame();
/// let mut id = frame.read(target.rect(Rect::new(2, 3, 1, 1)));
/// frame.submit()?;
/// // In a later frame:
/// if let Some(pixels) = id.poll() {
///     println!("{:?}", pixels?.bytes());
/// }
/// # Ok::<(), Error>(())
/// ```
#[must_use = "the pixels arrive through this ticket"]
pub struct Readback<T = Pixels> {
    pub(super) ticket: Rc<Ticket>,
    context: Weak<RefCell<Context>>,
    taken: bool,
    finish: fn(Pixels) -> T,
}

impl<T> Readback<T> {
    pub(super) fn new(context: Weak<RefCell<Context>>, finish: fn(Pixels) -> T) -> Self {
        used::READBACKS.mark();
        Self { ticket: Rc::default(), context, taken: false, finish }
    }

    pub(super) fn fail(&self, error: Error) {
        self.ticket.outcome.replace(Some(Err(error)));
    }

    /// The result, if it has arrived; it is given once. This never blocks.
    pub fn poll(&mut self) -> Option<Result<T>> {
        if self.taken {
            return Some(Err(error!(Invalid, "this readback has given its result already")));
        }
        if self.ticket.outcome.borrow().is_none() {
            match self.context.upgrade() {
                // The device is busy only while a draw closure runs.
                Some(context) => _ = context.try_borrow_mut().ok()?.collect(),
                None => {
                    return Some(Err(error!(
                        DeviceLost,
                        "the device was dropped before the readback finished"
                    )));
                }
            }
        }
        let outcome = self.ticket.outcome.take()?;
        self.taken = true;
        Some(outcome.map(self.finish))
    }

    /// Blocks until the result arrives. Browsers cannot: it needs [`Capability::BlockingWait`].
    ///
    /// # Errors
    /// The error of its frame; `NotSubmitted` before that is submitted; `Unsupported`; `DeviceLost`.
    pub fn wait(mut self) -> Result<T> {
        let failed = matches!(*self.ticket.outcome.borrow(), Some(Err(_)));
        if let Some(context) = self.context.upgrade()
            && !failed
            && let Ok(mut context) = context.try_borrow_mut()
        {
            context.recorder.gpu.caps().require(
                Capability::BlockingWait,
                "waiting for a readback, rather than polling or awaiting it,",
            )?;
            if let Some(serial) = self.ticket.serial.get() {
                context.recorder.gpu.wait(serial)?;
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

    fn poll(mut self: Pin<&mut Self>, task: &mut task::Context<'_>) -> Poll<Result<T>> {
        if let Some(result) = Readback::poll(&mut self) {
            return Poll::Ready(result);
        }
        match self.context.upgrade().as_deref().map(RefCell::try_borrow) {
            Some(Ok(context)) if self.ticket.serial.get().is_some() => {
                context.recorder.gpu.driver().wake_soon(task.waker());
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
