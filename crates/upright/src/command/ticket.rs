//! Where the result of a readback or query waits for its user.

use crate::handle::pixels::Pixels;
use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use upright_core::Result;
use upright_core::backend::ReadId;

#[derive(Default)]
pub(crate) struct Ticket {
    /// `None` until its frame is submitted.
    pub serial: Cell<Option<u64>>,
    /// A buffer's bytes, and a query's one, come as a row of pixels.
    pub outcome: RefCell<Option<Result<Pixels>>>,
}

/// A driver's read, with whoever waits for it.
pub(crate) struct PendingRead {
    pub id: ReadId,
    pub receiver: Receiver,
}

pub(crate) enum Receiver {
    /// With its pixels, less their bytes.
    Readback(Rc<Ticket>, Pixels),
    /// The occlusion queries of a frame, each with the indices of its views.
    Queries(Vec<(Rc<Ticket>, Range<u32>)>),
    /// One word, which is not 0 if an indirect draw was left out for its first instance.
    FirstInstanceCheck,
}

impl Receiver {
    pub fn tickets(&self) -> impl Iterator<Item = &Rc<Ticket>> {
        let (one, queries) = match self {
            Self::Readback(ticket, _) => (Some(ticket), &[][..]),
            Self::Queries(queries) => (None, &queries[..]),
            Self::FirstInstanceCheck => (None, &[][..]),
        };
        one.into_iter().chain(queries.iter().map(|(ticket, _)| ticket))
    }
}
