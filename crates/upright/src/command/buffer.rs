//! The command buffer: all that has been asked for since the last submission, and the first error.
//!
//! Between frames it holds only uploads. Its vectors are reused, so a steady frame allocates
//! nothing. A draw list is encoded into one of its own.

use super::ticket::{PendingRead, Ticket};
use crate::handle::resource::BoundSet;
use crate::handle::target::RenderTargetId;
use crate::limits;
use crate::resource::bind_groups::PlannedEntry;
use std::ops::Range;
use std::rc::Rc;
use upright_core::backend::{BufferId, LayoutId};
use upright_core::command::Stream;
use upright_core::plan::{ImageKey, Op, Recording};
use upright_core::step::RawRecorder;
use upright_core::{Error, MAX_GROUPS, Result, ensure};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FrameKind {
    /// One that ends by showing its back buffers.
    Frame,
    /// A single render or readback, which shows nothing.
    Standalone,
}

/// A `Bind` command whose group is found at submit.
pub(crate) struct DeferredBind {
    pub command: u32,
    pub layout: LayoutId,
    /// Its part of [`CommandBuffer::entries`].
    pub entries: Range<u32>,
}

/// Indirect draws or a dispatch, whose arguments are clamped before their pass.
#[derive(Clone, Copy)]
pub(crate) struct IndirectCall {
    pub command: u32,
    pub arguments: (BufferId, u32),
    /// Where a count says how many of the draws are made.
    pub count: Option<(BufferId, u32)>,
    pub draws: u32,
    /// Of one draw's arguments: 4 or 5, or 3 for a dispatch.
    pub words: u32,
    /// Vertices, indices or workgroups per axis.
    pub most: u32,
    pub most_instances: u32,
}

/// A user's own driver calls, whose images get their memory at submit.
pub(crate) struct RawCall {
    pub images: Vec<ImageKey>,
    pub buffers: Vec<BufferId>,
    pub record: Option<RawRecorder>,
}

/// How much of its limits the open frame has used.
#[derive(Default)]
pub(crate) struct Usage {
    pub draws: u32,
    pub encoded_lists: u32,
    uploaded_bytes: u64,
    read_bytes: u64,
    /// The ops from before the frame, and from loaders, which do not count.
    pub other_ops: usize,
}

#[derive(Default)]
pub(crate) struct CommandBuffer {
    /// `None` between frames.
    pub open: Option<FrameKind>,
    /// Whether it is that of a draw list being encoded.
    pub is_list: bool,
    pub error: Option<Error>,
    /// On while a user's closure runs, so it is left on by one that panics.
    pub in_closure: bool,
    pub usage: Usage,
    pub recording: Recording,
    pub stream: Stream,
    pub deferred_binds: Vec<DeferredBind>,
    pub entries: Vec<PlannedEntry>,
    pub indirect: Vec<IndirectCall>,
    pub raw: Vec<RawCall>,
    pub reads: Vec<PendingRead>,
    /// Each with the indices of its views.
    pub queries: Vec<(Rc<Ticket>, Range<u32>)>,
    pub drawn_back_buffers: Vec<RenderTargetId>,
    /// What the open pass has set one by one, by group.
    pub loose: [BoundSet; MAX_GROUPS],

    /// The last upload that had to be packed otherwise than it was given.
    pub repacked: Vec<u8>,
}

impl CommandBuffer {
    pub fn open(&mut self, kind: FrameKind) {
        (self.open, self.error, self.in_closure) = (Some(kind), None, false);
        self.usage = Usage { other_ops: self.recording.ops.len(), ..Usage::default() };
        self.drawn_back_buffers.clear();
    }

    #[cold]
    pub fn fail(&mut self, error: Error) {
        self.error.get_or_insert(error);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        if let Some(error) = &self.error {
            return Err(error.clone());
        }
        ensure!(
            !self.in_closure,
            Invalid,
            "a pass's closure panicked, so the frame is incomplete; record a new one"
        );
        Ok(())
    }

    #[inline]
    pub fn check_room_for_op(&self) -> Result<()> {
        ensure!(
            self.recording.ops.len() < self.usage.other_ops + limits::PASSES_PER_FRAME as usize,
            Limit,
            "a frame holds at most {} passes, copies, uploads and readbacks; split it",
            limits::PASSES_PER_FRAME
        );
        Ok(())
    }

    pub fn push(&mut self, op: Op) -> Result<()> {
        self.check_room_for_op()?;
        self.recording.ops.push(op);
        Ok(())
    }

    /// Outside a frame each upload is limited alone, and counts against nothing.
    #[inline]
    pub fn check_upload(&self, bytes: u64) -> Result<()> {
        if self.open.is_none() {
            return limits::check_upload(0, bytes);
        }
        limits::check_upload(self.usage.uploaded_bytes, bytes)?;
        self.check_room_for_op()
    }

    #[inline]
    pub fn count_upload(&mut self, bytes: u64) {
        self.usage.uploaded_bytes += bytes;
    }

    pub fn count_read(&mut self, bytes: u64) -> Result<()> {
        let most = limits::READBACK_BYTES_PER_FRAME;
        self.usage.read_bytes += bytes;
        ensure!(
            self.usage.read_bytes <= u64::from(most),
            Limit,
            "{bytes} more bytes pass the {most} that one frame may read back; read in parts"
        );
        Ok(())
    }

    pub fn note_back_buffer_drawn(&mut self, target: RenderTargetId) {
        if !self.drawn_back_buffers.contains(&target) {
            self.drawn_back_buffers.push(target);
        }
    }

    /// About how many bytes of its vectors are in use.
    pub fn used_bytes(&self) -> usize {
        size_of_val(&self.recording.ops[..])
            + size_of_val(&self.recording.accesses[..])
            + size_of_val(&self.stream.commands[..])
            + size_of_val(&self.stream.items[..])
            + size_of_val(&self.stream.data[..])
            + size_of_val(&self.entries[..])
            + self.repacked.len()
    }

    /// Forgets the commands, and keeps the ops and reads.
    pub fn clear_commands(&mut self) {
        self.stream.clear();
        self.deferred_binds.clear();
        self.entries.clear();
        self.indirect.clear();
        self.raw.clear();
        self.repacked.clear();
    }
}
