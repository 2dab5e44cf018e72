//! Putting the resources of a group together.

use super::device::Device;
use crate::command::Recorder;
use crate::gpu::{DropGuard, Dropped};
use crate::handle::bindings::Bindings;
use crate::handle::resource::{BoundSet, Resource, textures_of};
use crate::resource::textures::Dependent;
use std::sync::Arc;
use upright_core::{MAX_GROUPS, Result, ensure};

impl Bindings {
    /// Starts the resources of a group: WGSL's `@group`, GLSL's `set`.
    pub fn group<'a>(group: u32) -> BindingsBuilder<'a> {
        BindingsBuilder { group, resources: Vec::new() }
    }
}

/// The resources of [`Bindings`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BindingsBuilder<'a> {
    group: u32,
    resources: Vec<(u32, Resource<'a>)>,
}

impl<'a> BindingsBuilder<'a> {
    /// Puts a resource at a binding.
    pub fn set(mut self, binding: u32, resource: impl Into<Resource<'a>>) -> Self {
        self.resources.push((binding, resource.into()));
        self
    }

    /// Makes the bindings. They keep their resources alive.
    ///
    /// # Errors
    /// `OutOfRange` for a group, binding, level, layer or range that does not exist, `Destroyed`
    /// and `WrongDevice`. Whether they suit a shader is checked at the draw.
    pub fn build(self, device: &Device) -> Result<Bindings> {
        let (context, group) = (&mut *device.context(), self.group);
        ensure!(
            (group as usize) < MAX_GROUPS,
            OutOfRange,
            "group {group} is outside 0..{MAX_GROUPS}"
        );
        context.prepare()?;
        let (mut set, mut owned) = (BoundSet::new(), Vec::new());
        for (binding, resource) in &self.resources {
            resource.put_into(&device.shared, &mut set, *binding)?;
            owned.push(resource.to_owned_resource()?);
        }
        // Draws will not tell the planner of textures that only uploads and copies write.
        let recorder = &mut context.recorder;
        for texture in textures_of(&set) {
            let slot = &recorder.resources.textures.slots[texture];
            if !slot.tracked && !slot.initialized {
                recorder.initialize(slot.live_image()?)?;
                recorder.resources.textures.slots[texture].initialized = true;
            }
        }
        let Recorder { resources, .. } = recorder;
        let id = resources.groups.add(set);
        for texture in textures_of(&resources.groups.bindings[id].set) {
            resources.textures.add_dependent(texture, Dependent::Bindings(id));
        }
        let guard = DropGuard::new(&device.shared, Dropped::Bindings(id));
        Ok(Bindings { id, device: device.shared.id, group, rest: Arc::new((guard, owned)) })
    }
}
