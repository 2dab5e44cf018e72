//! What recording works on: the command buffer, and the two layers below it.

use super::buffer::CommandBuffer;
use super::names::Names;
use crate::gpu::{Gpu, Inbox};
use crate::handle::job::QueuedJob;
use crate::handle::target::RenderTarget;
use crate::handle::texture::Texture;
use crate::resource::Resources;
use std::collections::VecDeque;
use std::sync::Arc;
use upright_core::plan::{ImageKey, Op, Part};
use upright_core::{Error, Result, error};

pub(crate) struct Recorder {
    pub commands: CommandBuffer,
    /// What loaders have sent.
    pub inbox: Arc<Inbox<QueuedJob>>,
    /// What has been taken from the inbox. It stays here behind a job that cannot be done yet.
    pub jobs: VecDeque<QueuedJob>,
    /// Empty, for the next encoder that is given a name.
    pub(super) spare_names: Option<Box<Names>>,
    pub resources: Resources,
    pub gpu: Gpu,
}

impl Recorder {
    pub fn new(gpu: Gpu) -> Self {
        Self {
            commands: CommandBuffer::default(),
            inbox: Arc::default(),
            jobs: VecDeque::new(),
            spare_names: None,
            resources: Resources::default(),
            gpu,
        }
    }

    #[inline(always)]
    pub fn image(&self, texture: &Texture) -> Result<ImageKey> {
        self.resources.image(&self.gpu, texture)
    }

    /// What the first view of a target draws into, of one of its textures. Another target may have
    /// resized or destroyed that.
    #[inline(always)]
    pub fn part(&self, target: &RenderTarget, texture: &Texture, size: [u32; 2]) -> Result<Part> {
        let (image, level, own) =
            (self.image(texture)?, target.level_of(texture), target.size_of(texture));
        if own != size || level > 0 && level >= self.resources.images.contents[image].desc.levels {
            return Err(resized_apart(target, size, own));
        }
        Ok(Part { image, level: level as u16, layer: target.layer_of(texture) })
    }

    /// Whether a target's write to this part of one of its textures makes mipmaps fall due.
    #[inline]
    pub fn rebuilds_mipmaps(&self, target: &RenderTarget, part: Part) -> bool {
        let desc = &self.resources.images.contents[part.image].desc;
        desc.levels > 1 && target.mipmaps() && !desc.format.is_integer() && !desc.format.is_depth()
    }

    /// Zeros what is unwritten of an image, for readers that the planner will not hear of.
    pub fn initialize(&mut self, image: ImageKey) -> Result<()> {
        if self.resources.images.contents.is_readable(image) {
            return Ok(());
        }
        self.commands.push(Op::Initialize(image))
    }
}

#[cold]
fn resized_apart(target: &RenderTarget, [width, height]: [u32; 2], own: [u32; 2]) -> Error {
    error!(
        Size,
        "target \"{}\" is {width}x{height} but has an attachment of {}x{}, as a texture that it \
         shares was resized; resize this target too, or build it again",
        target.name(),
        own[0],
        own[1]
    )
}
