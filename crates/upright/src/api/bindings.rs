//! Putting the resources of a group together.

use super::device::Device;
use crate::command::Recorder;
use crate::gpu::{DropGuard, Dropped};
use crate::handle::bindings::Bindings;
use crate::handle::resource::{BoundSet, Resource, textures_of};
use crate::handle::shader::{Shader, no_such_name, slots_named};
use crate::resource::textures::Dependent;
use std::sync::Arc;
use upright_core::{MAX_GROUPS, Result, ensure, error, used};

impl Bindings {
    /// Starts the resources of a group: WGSL's `@group`, GLSL's `set`.
    pub fn group<'a>(group: u32) -> BindingsBuilder<'a> {
        BindingsBuilder { group, resources: Vec::new() }
    }

    /// Starts the resources of a group by their names in a shader, which also tell the group. The
    /// bindings then suit every pipeline that numbers them as this shader does.
    ///
    /// ```no_run
    /// # use upright::*;
    /// # fn make(device: &Device, lit: &Shader, map: &Texture, linear: &Sampler) -> Result<Bindings> {
    /// Bindings::named(lit).set("albedo", map).set("linear", linear).build(device)
    /// # }
    /// ```
    pub fn named(shader: &Shader) -> NamedBindingsBuilder<'_> {
        NamedBindingsBuilder { shader, resources: Vec::new() }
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
        used::BINDINGS.mark();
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

/// The resources of [`Bindings`], by name.
#[derive(Clone, Debug)]
#[must_use]
pub struct NamedBindingsBuilder<'a> {
    shader: &'a Shader,
    resources: Vec<(&'a str, Resource<'a>)>,
}

impl<'a> NamedBindingsBuilder<'a> {
    /// Puts a resource where the shader has this name: that of a variable, or in GLSL, of a block
    /// that has no variable.
    pub fn set(mut self, name: &'a str, resource: impl Into<Resource<'a>>) -> Self {
        self.resources.push((name, resource.into()));
        self
    }

    /// Makes the bindings. They keep their resources alive.
    ///
    /// # Errors
    /// `Binding` for a name that the shader does not use, or for names of several groups; `Invalid`
    /// if there is none; and those of [`BindingsBuilder::build`].
    pub fn build(self, device: &Device) -> Result<Bindings> {
        self.numbered().map_err(|error| error.within("shader", self.shader.name()))?.build(device)
    }

    fn numbered(&self) -> Result<BindingsBuilder<'a>> {
        let entry_points = || self.shader.module.entry_points.iter();
        let (mut first, mut resources) = (None, Vec::new());
        for (name, resource) in &self.resources {
            let count = resources.len();
            for slot in slots_named(entry_points(), name) {
                let (other, group) = *first.get_or_insert((name, slot.group));
                ensure!(
                    slot.group == group,
                    Binding,
                    "{other:?} is in group {group} and {name:?} in group {}; make Bindings for each",
                    slot.group
                );
                resources.push((slot.binding, resource.clone()));
            }
            if resources.len() == count {
                return Err(no_such_name(&mut entry_points(), name));
            }
        }
        let nameless = || error!(Invalid, "bindings without a name have no group; set one");
        Ok(BindingsBuilder { group: first.ok_or_else(nameless)?.1, resources })
    }
}
