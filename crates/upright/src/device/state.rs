//! Everything that a device keeps, and the release of what is no longer used.

use super::handle::{Notices, Released, Shared};
use super::insight::{Counters, Switches, Timings};
use super::memory::Memory;
use super::screen::Screen;
use super::turn::Turn;
use crate::builtin::Builtins;
use crate::limits;
use crate::record::{Lists, Locals, OpenFrame, Reads};
use crate::resource::{Groups, Pipelines, TextureSlot};
use std::collections::VecDeque;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use upright_core::backend::{BufferId, Driver, Object};
use upright_core::plan::{Contents, Op, Recording, Schedule};
use upright_core::step::Submission;
use upright_core::{Capability, Caps, Error, ErrorKind, Result, Slab, ensure};

/// How far a frame moves [`State::clock`]. A standalone render moves it by one, so that many of
/// them between two frames do not age out what the frames use.
pub(crate) const FRAME_TICKS: u64 = 16;

pub(crate) struct State {
    pub driver: Box<dyn Driver>,
    /// What users may do; the driver's own capabilities may be wider.
    pub caps: Rc<Caps>,
    pub shared: Arc<Shared>,
    pub switches: Switches,
    pub lost: Option<Error>,

    pub contents: Contents,
    pub memory: Memory,
    pub textures: Slab<TextureSlot>,
    pub groups: Groups,
    pub pipelines: Pipelines,
    pub lists: Lists,
    pub builtins: Builtins,
    pub locals: Locals,
    pub screens: Vec<Screen>,
    pub buffer_ids: upright_core::FreeList,
    pub sampler_ids: upright_core::FreeList,
    /// Where indirect arguments are clamped into, and its size.
    pub clamped_arguments: Option<(BufferId, u32)>,

    pub frame: OpenFrame,
    pub recording: Recording,
    pub schedule: Schedule,
    pub submission: Submission,
    /// Bytes given to the driver since the last submission.
    pub staged_bytes: u64,
    pub reads: Reads,
    pub counters: Counters,
    pub timings: Timings,

    pub clock: u64,
    pub submitted: u64,
    pub completed: u64,
    pub frames_in_flight: VecDeque<u64>,
    /// Objects that recorded work may still name.
    pub dying: Vec<Object>,
    /// Objects with the submission that they wait for.
    graveyard: VecDeque<(u64, Object)>,
    /// Whether images or buffers were made since the last submission. The next may set them up.
    pub has_new_objects: bool,
    /// How many at the graveyard's end may be among those.
    buried_while_new: usize,
    notices: Notices,
    /// Held while the driver is dropped, so it comes after that.
    closing: Option<Turn>,
}

impl State {
    pub fn new(driver: Box<dyn Driver>, caps: Rc<Caps>, markers: bool) -> Self {
        Self {
            driver,
            shared: Shared::new(caps.native.wide_depth_stencil),
            caps,
            switches: Switches { markers, ..Switches::default() },
            lost: None,
            contents: Contents::default(),
            memory: Memory::default(),
            textures: Slab::default(),
            groups: Groups::default(),
            pipelines: Pipelines::default(),
            lists: Lists::default(),
            builtins: Builtins::default(),
            locals: Locals::default(),
            screens: Vec::new(),
            buffer_ids: Default::default(),
            sampler_ids: Default::default(),
            clamped_arguments: None,
            frame: OpenFrame::default(),
            recording: Recording::default(),
            schedule: Schedule::default(),
            submission: Submission::default(),
            staged_bytes: 0,
            reads: Reads::default(),
            counters: Counters::default(),
            timings: Timings::default(),
            clock: 0,
            submitted: 0,
            completed: 0,
            frames_in_flight: VecDeque::new(),
            dying: Vec::new(),
            graveyard: VecDeque::new(),
            has_new_objects: false,
            buried_while_new: 0,
            notices: Notices::default(),
            closing: None,
        }
    }

    pub fn check_alive(&self) -> Result<()> {
        self.lost.clone().map_or(Ok(()), Err)
    }

    /// Passes a driver's result on, and remembers a loss.
    pub fn note_loss<T>(&mut self, result: Result<T>) -> Result<T> {
        if let Err(error) = &result
            && error.kind() == ErrorKind::DeviceLost
        {
            self.lost.get_or_insert_with(|| error.clone());
        }
        result
    }

    pub fn check_room_for_op(&self) -> Result<()> {
        ensure!(
            self.recording.ops.len() < limits::PASSES_PER_FRAME as usize,
            Limit,
            "a frame holds at most {} passes, copies, uploads and readbacks; split it",
            limits::PASSES_PER_FRAME
        );
        Ok(())
    }

    pub fn push_op(&mut self, op: Op) -> Result<()> {
        self.check_room_for_op()?;
        self.recording.ops.push(op);
        Ok(())
    }

    /// Before anything is made or uploaded: a program that never submits must not pile things up.
    pub fn make_room(&mut self) -> Result<()> {
        const STAGED_BYTES: u64 = 64 << 20;
        const OPS: usize = 1 << 16;
        const GARBAGE: usize = 32;
        self.check_alive()?;
        if self.frame.is_open {
            return Ok(());
        }
        let garbage =
            if self.shared.any_released.load(Relaxed) || self.shared.any_ended.load(Relaxed) {
                let notices = self.shared.notices();
                notices.ended.len() + notices.released.len()
            } else {
                0
            } + self.memory.retired_count();
        // Freeing costs a submission while uploads are waiting, so then it is done in batches.
        let idle = self.recording.ops.is_empty() && self.staged_bytes == 0;
        if garbage > if idle { 0 } else { GARBAGE }
            || self.staged_bytes > STAGED_BYTES
            || self.recording.ops.len() > OPS
        {
            self.flush()?;
            self.collect()?;
        }
        Ok(())
    }

    /// Acts on `destroy` calls, which may come at any time and from any thread.
    #[inline]
    pub fn notice_destruction(&mut self) {
        if self.shared.any_ended.load(Relaxed) {
            self.take_notices(false);
        }
    }

    fn take_notices(&mut self, releases_too: bool) {
        let mut taken = std::mem::take(&mut self.notices);
        {
            let mut notices = self.shared.notices();
            std::mem::swap(&mut taken.ended, &mut notices.ended);
            self.shared.any_ended.store(false, Relaxed);
            if releases_too {
                std::mem::swap(&mut taken.released, &mut notices.released);
                self.shared.any_released.store(false, Relaxed);
            }
        }
        for slot in taken.ended.drain(..) {
            self.end_texture(slot);
        }
        for released in taken.released.drain(..) {
            match released {
                Released::Object(object) => self.dying.push(object),
                Released::Texture(slot) => {
                    self.end_texture(slot);
                    self.textures.remove(slot);
                }
                Released::Bindings(slot) => self.groups.remove(slot, &mut self.dying),
                Released::Pipeline(slot) => self.pipelines.release(slot, &mut self.dying),
            }
        }
        self.notices = taken;
    }

    pub fn end_texture(&mut self, slot: u32) {
        if let Some(image) = self.textures[slot].image.take() {
            self.memory.retire(image);
            self.groups.forget_pass();
        }
    }

    /// New objects that were dropped, and are not yet freed, now wait for this submission too.
    pub fn note_submission(&mut self, serial: u64) {
        let new = std::mem::take(&mut self.buried_while_new);
        self.graveyard.iter_mut().rev().take(new).for_each(|(waits_for, _)| *waits_for = serial);
        (self.submitted, self.has_new_objects) = (serial, false);
    }

    /// Hands out what the GPU has finished, and frees what nothing can name any more.
    pub fn collect(&mut self) -> Result<()> {
        if !self.frame.is_open && self.recording.ops.is_empty() {
            self.notice_destruction();
            if self.shared.any_released.load(Relaxed) {
                self.take_notices(true);
            }
            self.close_unused_screens();
            self.memory.remove_retired(&mut self.contents, &mut self.dying);
            let serial = self.submitted;
            self.buried_while_new += if self.has_new_objects { self.dying.len() } else { 0 };
            self.graveyard.extend(self.dying.drain(..).map(|object| (serial, object)));
        }
        if self.completed < self.submitted && self.lost.is_none() {
            let completed = self.driver.completed();
            match self.note_loss(completed) {
                Ok(completed) => self.completed = completed,
                Err(error) if self.lost.is_none() => return Err(error),
                Err(_) => {}
            }
        }
        self.deliver_reads();
        self.deliver_timings();
        let finished = if self.lost.is_some() { u64::MAX } else { self.completed };
        while let Some((_, object)) = self.graveyard.pop_front_if(|(serial, _)| *serial <= finished)
        {
            self.groups.note_destroyed(object);
            self.driver.destroy(object);
            match object {
                Object::Buffer(id) => self.buffer_ids.free(id),
                Object::Sampler(id) => self.sampler_ids.free(id),
                _ => {}
            }
        }
        self.check_alive()
    }

    /// Lets go of cached objects that were last used before these times.
    pub fn evict(&mut self, pool_before: u64, cache_before: u64) {
        self.memory.evict(pool_before, &mut self.dying);
        self.groups.evict(cache_before, &mut self.dying);
        self.lists.evict(cache_before, &mut self.dying);
    }

    /// Blocks until a submission has finished, where the thread may block.
    pub fn wait_if_possible(&mut self, serial: u64) -> Result<()> {
        if serial > self.completed && self.driver.caps().has(Capability::BlockingWait) {
            self.check_alive()?;
            let waited = self.driver.wait(serial);
            self.note_loss(waited)?;
            self.completed = serial;
        }
        Ok(())
    }
}

impl Drop for State {
    fn drop(&mut self) {
        // Readbacks outlive the device if their pixels can still be had.
        if self.reads.any_submitted() {
            _ = self.wait_if_possible(self.submitted);
            self.deliver_reads();
        }
        self.closing = Some(Turn::take());
    }
}
