//! The handle of a group of resources that was put together ahead of time.

use super::resource::OwnedResource;
use crate::debug::debug_as;
use crate::gpu::{BindingsId, DeviceId, DropGuard};
use std::sync::Arc;

/// The resources of one group, made ahead of time so that binding them costs next to nothing.
///
/// They work with every pipeline whose shaders find what they use among them, and follow their
/// textures through resizes. For something bound once a frame, [`Draw::set`](crate::Draw::set)
/// is as good.
///
/// ```
/// # use upright::*;
/// # let device = Device::headless()?;
/// let albedo = Texture::sized(4, 4).build(&device)?;
/// let sampler = Sampler::linear().build(&device)?;
/// let material = Bindings::group(1).set(0, &albedo).set(1, &sampler).build(&device)?;
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone)]
pub struct Bindings {
    pub(crate) id: BindingsId,
    pub(crate) device: DeviceId,
    pub(crate) group: u32,
    pub(crate) rest: Arc<(DropGuard, Vec<OwnedResource>)>,
}

impl Bindings {
    pub(crate) fn resources(&self) -> &[OwnedResource] {
        &self.rest.1
    }
}

debug_as!(Bindings, |bindings| bindings.group);
