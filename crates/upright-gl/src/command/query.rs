//! Occlusion queries, from their submission until their results have gone to its read.

use crate::device::{api::Api, open::Device};
use crate::resource::readback::Reads;
use glow::HasContext;
use std::collections::VecDeque;
use upright_core::backend::ReadId;
use upright_core::{Pool, Result, Trim};

/// Query objects of one target, which an object keeps for life.
pub(crate) struct QueryPool(Pool<(), glow::Query>);

impl Default for QueryPool {
    fn default() -> Self {
        Self(Pool::new(16, u64::MAX))
    }
}

impl QueryPool {
    /// Adds queries to `into` until it has so many.
    pub fn fill(&mut self, api: &Api, into: &mut Vec<glow::Query>, count: usize) -> Result<()> {
        while into.len() < count {
            into.push(self.0.take(&()).map_or_else(|| api.create_query(), Ok)?);
        }
        Ok(())
    }

    pub fn put(&mut self, query: glow::Query) {
        self.0.put((), query, 0);
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.0.trim(trim, |query| device.for_deleting().api.delete_query(query));
    }
}

/// Comes between beginning or ending a query and binding another framebuffer.
pub(crate) fn flush(api: &Api) {
    // A tiling GPU's driver may put `glFlush` off, but not a wait for a fence, however short.
    // SAFETY: the context is current, and the fence is deleted by its maker.
    unsafe {
        if api.workarounds.flush_queries
            && let Ok(fence) = api.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0)
        {
            api.gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, 0);
            api.gl.delete_sync(fence);
        }
    }
}

pub(crate) fn is_ready(api: &Api, query: glow::Query) -> bool {
    api.extensions.query_u32(&api.gl, query, glow::QUERY_RESULT_AVAILABLE) != 0
}

#[derive(Default)]
pub(crate) struct Queries {
    idle: QueryPool,
    /// Those of the submission in hand, by index.
    pub current: Vec<glow::Query>,
    /// Those of earlier submissions, in order.
    running: VecDeque<glow::Query>,
    /// The serial of each such submission, how many it has, and its read.
    batches: VecDeque<(u64, usize, ReadId)>,
}

impl Queries {
    pub fn reserve(&mut self, api: &Api, count: u32) -> Result<()> {
        self.release_current();
        self.idle.fill(api, &mut self.current, count as usize)
    }

    /// Follows the submission that ran `current`.
    pub fn submitted(&mut self, serial: u64, read: ReadId) {
        self.batches.push_back((serial, self.current.len(), read));
        self.running.extend(self.current.drain(..));
    }

    /// Gives a finished submission's read its results, if it has queries. Without `wait`, returns
    /// false if those have yet to come.
    #[inline]
    pub fn collect(&mut self, api: &Api, reads: &mut Reads, serial: u64, wait: bool) -> bool {
        let Some(&(_, count, read)) = self.batches.front().filter(|it| it.0 == serial) else {
            return true;
        };
        if !wait && !self.running.iter().take(count).rev().all(|&query| is_ready(api, query)) {
            return false;
        }
        let mut bytes = Vec::with_capacity(count * 4);
        for query in self.running.drain(..count) {
            bytes
                .extend(api.extensions.query_u32(&api.gl, query, glow::QUERY_RESULT).to_ne_bytes());
            self.idle.put(query);
        }
        reads[read].outcome.get_or_insert(Ok(bytes));
        self.batches.pop_front();
        true
    }

    fn release_current(&mut self) {
        self.current.drain(..).for_each(|query| self.idle.put(query));
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        if trim == Trim::All {
            self.release_current();
            self.current.shrink_to_fit();
            self.running.shrink_to_fit();
        }
        self.idle.trim(device, trim);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.current.extend(self.running.drain(..));
        self.trim(device, Trim::All);
    }
}
