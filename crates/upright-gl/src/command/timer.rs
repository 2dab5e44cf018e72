//! GPU time, by elapsed-time queries, which are kept until their results have been asked for.

use super::query::{self, QueryPool};
use crate::device::{api::Api, open::Device};
use crate::resource::framebuffer::FramebufferId;
use crate::resource::resources::{Resources, first_of};
use glow::HasContext;
use std::collections::VecDeque;
use upright_core::{Format, ImageDesc, Result, Trim};

/// Results that nobody has asked for this many submissions after they were due are dropped.
const PATIENCE: u64 = 16;

#[derive(Default)]
pub(crate) struct Timers {
    idle: QueryPool,
    /// For the submission in hand.
    reserved: Vec<glow::Query>,
    /// With the serials of their submissions, in order.
    started: VecDeque<(u64, glow::Query)>,
    /// Submissions up to this one may have been running when the GPU's clock jumped.
    spoiled: u64,
    /// What the submission in hand begins its timers with, where the driver needs one.
    framebuffer: Option<FramebufferId>,
}

impl Timers {
    /// Has `count` queries ready for `begin`.
    pub fn reserve(
        &mut self,
        device: &mut Device,
        resources: &mut Resources,
        count: usize,
        completed: u64,
    ) -> Result<()> {
        if device.api.workarounds.bind_framebuffer_for_timers {
            let pixel = resources.intermediate(device, &ImageDesc::plain(Format::Rgba8, [1, 1]))?;
            self.framebuffer = Some(resources.framebuffer(device, &[first_of(pixel)])?);
        }
        let api = &device.api;
        self.recycle_before(completed.saturating_sub(PATIENCE));
        if self.started.is_empty() {
            // A jump from before now spoils nothing.
            was_disjoint(api);
        }
        self.idle.fill(api, &mut self.reserved, count)
    }

    pub fn begin(
        &mut self,
        Device { api, state, .. }: &mut Device,
        resources: &Resources,
        serial: u64,
    ) {
        if let Some(id) = self.framebuffer {
            state.bind_draw_framebuffer(api, resources.framebuffers[id].raw);
        }
        let query = self.reserved.pop().expect("a reserved query");
        self.started.push_back((serial, query));
        // SAFETY: the context is current and has timers, and no other is running.
        unsafe { api.gl.begin_query(glow::TIME_ELAPSED, query) };
        query::flush(api);
    }

    pub fn end(&self, api: &Api) {
        // SAFETY: the context is current, and a timer is running.
        unsafe { api.gl.end_query(glow::TIME_ELAPSED) };
        query::flush(api);
    }

    /// Whether any timers that a submission has are done. They finish in order.
    pub fn ready(&self, api: &Api, serial: u64) -> bool {
        let last = self.started.iter().rfind(|started| started.0 == serial);
        last.is_none_or(|&(_, query)| query::is_ready(api, query))
    }

    pub fn collect(&mut self, api: &Api, serial: u64, nanoseconds: &mut Vec<u64>) -> bool {
        self.recycle_before(serial);
        let before = nanoseconds.len();
        let finished = self.started.iter().take_while(|started| started.0 == serial);
        nanoseconds.extend(finished.map(|&(_, query)| api.extensions.timer_result(&api.gl, query)));
        if was_disjoint(api) {
            self.spoiled = self.started.back().map_or(serial, |started| started.0);
        }
        self.recycle_before(serial + 1);
        if serial <= self.spoiled {
            nanoseconds.truncate(before);
        }
        nanoseconds.len() > before
    }

    fn recycle_before(&mut self, serial: u64) {
        while let Some((_, query)) = self.started.pop_front_if(|started| started.0 < serial) {
            self.idle.put(query);
        }
    }

    /// Forgets the timers of a submission that was given up.
    pub fn abandon(&mut self, serial: u64) {
        while let Some((_, query)) = self.started.pop_back_if(|started| started.0 == serial) {
            self.idle.put(query);
        }
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        if trim == Trim::All {
            std::mem::take(&mut self.reserved).into_iter().for_each(|query| self.idle.put(query));
            self.started.shrink_to_fit();
        }
        self.idle.trim(device, trim);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.recycle_before(u64::MAX);
        self.trim(device, Trim::All);
    }
}

/// Whether the GPU's clock has jumped since this was last asked. Desktop GL does not say.
fn was_disjoint(api: &Api) -> bool {
    const GPU_DISJOINT: u32 = 0x8FBB;
    // SAFETY: the context is current, and ES timers come with this name.
    !api.features.desktop() && unsafe { api.gl.get_parameter_bool(GPU_DISJOINT) }
}
