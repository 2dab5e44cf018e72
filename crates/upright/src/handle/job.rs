//! Making and filling resources, as plain data that has been checked.
//!
//! A device runs such a job at once. A loader sends it to the device's thread, with a copy of its
//! bytes.

use super::pipeline::PipelineInfo;
use crate::gpu::{PipelineIndex, TextureId};
use smol_str::SmolStr;
use std::borrow::Cow;
use std::sync::{Arc, Weak};
use upright_core::backend::BufferId;
use upright_core::step::Region;
use upright_core::{BufferUsage, ImageDesc, IndexFormat, Result, try_with_capacity};

pub(crate) struct Job<'a> {
    pub task: Task,
    pub bytes: Cow<'a, [u8]>,
    /// Whether it fills a texture that is being built, which nothing can have used yet.
    pub is_setup: bool,
}

pub(crate) enum Task {
    CreateBuffer {
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        index_format: IndexFormat,
        name: SmolStr,
    },
    WriteBuffer {
        id: BufferId,
        offset: u32,
    },
    CreateTexture {
        id: TextureId,
        desc: ImageDesc,
        name: SmolStr,
    },
    /// `size` is the texture's when it was asked for, and `pitch` the bytes from row to row.
    WriteTexture {
        id: TextureId,
        size: [u32; 2],
        region: Region,
        pitch: u32,
    },
    BuildMipmaps(TextureId),
    CreatePipeline {
        id: PipelineIndex,
        info: Arc<PipelineInfo>,
        background: bool,
    },
}

/// The handle that a job is for. The job is void once the device has acted on its drop.
pub(crate) type Subject = Weak<dyn Send + Sync>;

/// A job from a loader.
pub(crate) type QueuedJob = (Subject, Job<'static>);

impl<'a> Job<'a> {
    pub fn new(task: Task, bytes: &'a [u8]) -> Self {
        Self { task, bytes: Cow::Borrowed(bytes), is_setup: false }
    }

    pub fn into_owned(self) -> Result<Job<'static>> {
        let mut bytes = try_with_capacity(self.bytes.len())?;
        bytes.extend_from_slice(&self.bytes);
        Ok(Job { task: self.task, bytes: Cow::Owned(bytes), is_setup: self.is_setup })
    }
}
