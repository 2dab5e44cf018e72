//! One fence for each submission in flight, and with them the serial that has finished.

use crate::device::api::Api;
use glow::HasContext;
use std::collections::VecDeque;
use upright_core::Result;

#[derive(Default)]
pub(crate) struct Fences {
    /// One for each submission after `completed`.
    pending: VecDeque<glow::Fence>,
    completed: u64,
}

impl Fences {
    pub fn completed(&self) -> u64 {
        self.completed
    }

    pub fn next_serial(&self) -> u64 {
        self.completed + self.pending.len() as u64 + 1
    }

    pub fn is_idle(&self) -> bool {
        self.pending.is_empty()
    }

    /// Ends a submission, and sends it to the GPU.
    pub fn push(&mut self, api: &Api) -> Result<()> {
        // SAFETY: the context is current.
        let fence = unsafe {
            let fence = api.gl.fence_sync(glow::SYNC_GPU_COMMANDS_COMPLETE, 0);
            api.gl.flush();
            fence.ok()
        };
        #[cfg(not(target_arch = "wasm32"))]
        let fence = fence.filter(|fence| !fence.0.is_null());
        self.pending.push_back(fence.ok_or_else(|| api.lose())?);
        Ok(())
    }

    /// Whether the submission after `completed` has finished. A reset signals every fence too.
    pub fn next_is_signalled(&self, api: &Api) -> bool {
        // SAFETY: the context is current, and it made the fence.
        let status = self.pending.front().map(|&fence| unsafe { api.gl.get_sync_status(fence) });
        status == Some(glow::SIGNALED)
    }

    /// Blocks until it has. Not for WebGL2.
    pub fn wait_for_next(&self, api: &Api) -> Result<()> {
        const SECOND: i32 = 1_000_000_000;
        let Some(&fence) = self.pending.front() else { return Ok(()) };
        loop {
            // SAFETY: the context is current, and it made the fence.
            match unsafe { api.gl.client_wait_sync(fence, glow::SYNC_FLUSH_COMMANDS_BIT, SECOND) } {
                glow::ALREADY_SIGNALED | glow::CONDITION_SATISFIED => return api.check_reset(),
                glow::TIMEOUT_EXPIRED => api.check_reset()?,
                _ => return Err(api.lose()),
            }
        }
    }

    /// Counts the submission after `completed` as finished.
    pub fn retire(&mut self, api: &Api) {
        if let Some(fence) = self.pending.pop_front() {
            self.completed += 1;
            if api.check_alive().is_ok() {
                // SAFETY: the context is current, as it is not lost, and it made the fence.
                unsafe { api.gl.delete_sync(fence) }
            }
        }
    }
}
