//! Groups, resolved to GL's names, and what binding one does for a program.

use crate::image::{Image, LEVEL_NAMES, Owner};
use crate::{Gl, api::Api, convert, state::State};
use glow::HasContext;
use upright_core::Slab;
use upright_core::backend::{Entry, GroupId, ImageId};

#[derive(Clone, Copy)]
pub(crate) enum Resource {
    /// With an offset and a size.
    Buffer(glow::Buffer, u32, u32),
    Texture(Texture),
    Sampler(glow::Sampler),
}

#[derive(Clone, Copy)]
pub(crate) struct Texture {
    raw: glow::Texture,
    target: u32,
    pub image: ImageId,
    /// The first and last level.
    levels: [u8; 2],
    /// Whether the texture may be showing other levels than these.
    levels_vary: bool,
}

pub(crate) type Group = Box<[Resource]>;

/// One of a group's entries, and the unit or binding point that a program reads it from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Place {
    pub entry: u8,
    pub unit: u8,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    UniformBlock,
    StorageBlock,
    /// A texture that a sampler of some group reads.
    Sampled,
    /// A texture with no sampler.
    Loaded,
    Sampler,
    StorageTexture {
        writable: bool,
    },
}

impl Gl {
    pub(crate) fn new_group(&mut self, entries: &[Entry]) -> GroupId {
        for mirror in &mut self.mirrors {
            let shows =
                |entry: &Entry| matches!(entry, Entry::Image(view) if view.image == mirror.image);
            mirror.sampled |= entries.iter().any(shows);
        }
        let resolve = |entry: &Entry| match *entry {
            Entry::Buffer(id, offset, size) => {
                Resource::Buffer(self.buffers[id.0].raw, offset, size)
            }
            Entry::Sampler(id) => Resource::Sampler(self.samplers[id.0]),
            Entry::Image(view) => {
                let image = &self.images[view.image.0];
                let (raw, target) = image.texture();
                Resource::Texture(Texture {
                    raw,
                    target,
                    image: view.image,
                    levels: [view.first_level, view.first_level + view.levels - 1],
                    levels_vary: image.desc.levels > 1
                        || image.owner == Owner::Host && image.desc.samples == 1,
                })
            }
        };
        let group = entries.iter().map(resolve).collect();
        GroupId(self.groups.insert(group))
    }
}

/// What binding needs to look at.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub api: &'a Api,
    pub images: &'a Slab<Image>,
    pub nearest: glow::Sampler,
}

impl Binder<'_> {
    /// Binds a group. Returns whether some texture now shows other levels than before.
    #[inline(always)]
    pub fn bind(&self, state: &mut State, places: &[Place], group: &[Resource]) -> bool {
        let (api, mut levels_changed) = (self.api, false);
        for place in places {
            let unit = place.unit.into();
            match (&group[usize::from(place.entry)], place.role) {
                (Resource::Texture(texture), role @ (Role::Sampled | Role::Loaded)) => {
                    state.bind_texture(api, unit, texture.target, texture.raw);
                    if role == Role::Loaded {
                        state.bind_sampler(api, unit, self.nearest);
                    }
                    if texture.levels_vary {
                        levels_changed |=
                            self.show_levels(state, unit, texture.image, texture.levels);
                    }
                }
                (&Resource::Sampler(sampler), _) => state.bind_sampler(api, unit, sampler),
                (&Resource::Buffer(buffer, offset, size), Role::UniformBlock) => {
                    // A std140 block is a multiple of 16 bytes, and buffers are padded to match.
                    state.bind_uniform_buffer(api, unit, (buffer, offset, (size + 15) & !15));
                }
                (resource, role) => self.bind_storage(unit, resource, role),
            }
        }
        levels_changed
    }

    /// Shows shaders these levels alone, and tells whether that is a change. If it is, the texture
    /// ends up bound to `unit`.
    #[inline]
    fn show_levels(&self, state: &mut State, unit: u32, id: ImageId, levels: [u8; 2]) -> bool {
        let changed = self.images[id.0].levels.get() != Some(levels);
        if changed {
            self.change_levels(state, unit, id, levels);
        }
        changed
    }

    #[inline(never)]
    fn change_levels(&self, state: &mut State, unit: u32, id: ImageId, levels: [u8; 2]) {
        let image = &self.images[id.0];
        let (before, (texture, target)) = (image.levels.replace(Some(levels)), image.texture());
        if before.is_none() {
            state.borrowed.push(id);
        }
        state.edit_texture(self.api, unit, target, texture);
        for (i, name) in LEVEL_NAMES.into_iter().enumerate() {
            if before.is_none_or(|before| before[i] != levels[i]) {
                // SAFETY: the context is current, and the texture is bound.
                unsafe { self.api.gl.tex_parameter_i32(target, name, levels[i].into()) }
            }
        }
    }

    #[inline(never)]
    fn bind_storage(&self, unit: u32, resource: &Resource, role: Role) {
        if !self.api.features.es31() {
            return;
        }
        let gl = &self.api.gl;
        // SAFETY: the context is current and has storage bindings, and the resource is alive.
        unsafe {
            match (*resource, role) {
                (Resource::Buffer(buffer, offset, size), _) => {
                    let target = glow::SHADER_STORAGE_BUFFER;
                    gl.bind_buffer_range(target, unit, Some(buffer), offset as i32, size as i32);
                }
                (Resource::Texture(texture), Role::StorageTexture { writable }) => {
                    let format = convert::texel(self.images[texture.image.0].desc.format).sized;
                    let access = if writable { glow::READ_WRITE } else { glow::READ_ONLY };
                    let (level, layered) = (texture.levels[0], texture.target != glow::TEXTURE_2D);
                    let raw = Some(texture.raw);
                    gl.bind_image_texture(unit, raw, level.into(), layered, 0, access, format);
                }
                _ => {}
            }
        }
    }

    /// An image unit reaches only the levels that its texture shows, so this shows all of those
    /// that `group` stores to. It takes unit 0, and sampled views are to be bound after it.
    pub fn show_storage_levels(&self, state: &mut State, places: &[Place], group: &[Resource]) {
        for place in places {
            if let (Resource::Texture(texture), Role::StorageTexture { .. }) =
                (&group[usize::from(place.entry)], place.role)
            {
                self.show_levels(
                    state,
                    0,
                    texture.image,
                    self.images[texture.image.0].all_levels(),
                );
            }
        }
    }
}
