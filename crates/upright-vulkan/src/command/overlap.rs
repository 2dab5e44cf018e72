//! Tells which writes to one destination overlap, and so need a barrier between them.

use upright_core::step::{Region, Upload};

/// Writes are compared one by one with at most this many earlier ones. Past that, a barrier is
/// cheaper, and keeps the time linear.
const MOST_COMPARED: usize = 64;

/// A box of texels, or of bytes along x.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub start: [u32; 3],
    pub end: [u32; 3],
}

impl Span {
    fn overlaps(&self, other: &Self) -> bool {
        // One comparison to an axis, whose outcome a CPU can foresee for scattered writes.
        (0..3).all(|at| self.start[at].max(other.start[at]) < self.end[at].min(other.end[at]))
    }

    pub fn around(self, other: Self) -> Self {
        Self {
            start: std::array::from_fn(|axis| self.start[axis].min(other.start[axis])),
            end: std::array::from_fn(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    /// What an upload or copy writes. `length` counts only in a buffer.
    pub fn of(to: &Upload, length: u32) -> Self {
        match *to {
            Upload::Buffer(_, start) => Self { start: [start, 0, 0], end: [start + length, 1, 1] },
            Upload::Image(_, Region { offset, size, .. }) => {
                Self { start: offset, end: std::array::from_fn(|axis| offset[axis] + size[axis]) }
            }
        }
    }
}

/// What has been written to one buffer or level since the last barrier.
#[derive(Default)]
pub(crate) struct Written {
    spans: Vec<Span>,
    bounds: Option<Span>,
}

impl Written {
    /// Notes a write, and tells whether a barrier must come before it.
    pub fn needs_barrier(&mut self, span: Span) -> bool {
        let clash = self.bounds.is_some_and(|bounds| bounds.overlaps(&span))
            && (self.spans.len() > MOST_COMPARED || self.spans.iter().any(|it| it.overlaps(&span)));
        if clash {
            self.clear();
        }
        if self.spans.len() <= MOST_COMPARED {
            self.spans.push(span);
        }
        self.bounds = Some(self.bounds.map_or(span, |bounds| bounds.around(span)));
        clash
    }

    pub fn clear(&mut self) {
        self.spans.clear();
        self.bounds = None;
    }
}
