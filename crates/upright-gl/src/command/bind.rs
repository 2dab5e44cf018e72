//! Binds a group's resources to the units that a program reads them from.

use crate::convert;
use crate::device::features::{MAX_UNITS, NATIVE};
use crate::device::{api::Api, state::State};
use crate::resource::bind_group::{Resource, Texture};
use crate::resource::glsl::{Place, Role};
use crate::resource::{image::Images, program::Linked};
use glow::HasContext;
use upright_core::{MAX_GROUPS, used};

/// What binding needs to look at.
#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub api: &'a Api,
    pub images: &'a Images,
    pub nearest: glow::Sampler,
}

impl Binder<'_> {
    /// Binds a group for the program in use. Returns whether `settle_levels` has become due.
    #[inline(always)]
    pub fn bind(
        &self,
        state: &mut State,
        program: &Linked,
        index: usize,
        group: &[Resource],
    ) -> bool {
        let (api, mut unsettled) = (self.api, false);
        for place in &program.places[index] {
            let unit = place.unit.into();
            match (&group[usize::from(place.entry)], place.role) {
                (Resource::Texture(texture), role @ (Role::Sampled | Role::Loaded)) => {
                    state.bind_texture(api, unit, texture.target, texture.raw);
                    if role == Role::Loaded {
                        state.bind_sampler(api, unit, self.nearest);
                    }
                    if texture.levels_vary && self.shown(texture) != Some(texture.levels) {
                        state.activate(api, unit);
                        self.images.show_levels(
                            api,
                            texture.image,
                            texture.reinterpreted,
                            texture.levels,
                        );
                        unsettled = true;
                    }
                }
                (&Resource::Sampler(sampler), _) => state.bind_sampler(api, unit, sampler),
                (&Resource::Buffer(buffer, offset, size), Role::UniformBlock) => {
                    // A std140 block is a multiple of 16 bytes, and buffers are padded to match.
                    state.bind_uniform_buffer(api, unit, (buffer, offset, (size + 15) & !15));
                }
                (resource, _) => unsettled |= self.bind_rare(state, program, place, resource),
            }
        }
        unsettled
    }

    #[inline]
    fn shown(&self, texture: &Texture) -> Option<[u8; 2]> {
        self.images[texture.image].shown_levels(texture.reinterpreted)
    }

    #[inline(never)]
    fn bind_rare(
        &self,
        state: &mut State,
        program: &Linked,
        place: &Place,
        resource: &Resource,
    ) -> bool {
        let (api, unit) = (self.api, place.unit.into());
        match (*resource, place.role) {
            (Resource::Texture(Texture { image, levels: [first, last], .. }), Role::Count) => {
                let count = self.images[image].desc.samples.max((last - first + 1).into());
                program.counts[unit as usize].set(api, count);
            }
            _ if !api.features.es31() => {}
            (Resource::Buffer(buffer, offset, size), _) => {
                state.bind_storage_buffer(api, unit, (buffer, offset, size))
            }
            (Resource::Texture(texture), Role::StorageTexture { writable }) => {
                let image = &self.images[texture.image];
                let format = convert::texel(image.desc.format).sized;
                let access = if writable { glow::READ_WRITE } else { glow::READ_ONLY };
                let (level, layered) =
                    (texture.levels[0].into(), texture.target != glow::TEXTURE_2D);
                let raw = image.storage_view.or(Some(texture.raw));
                // SAFETY: the context is current and has image units, and the texture is alive.
                unsafe { api.gl.bind_image_texture(unit, raw, level, layered, 0, access, format) };
                return texture.levels_vary && image.storage_view.is_none();
            }
            _ => {}
        }
        false
    }

    /// Gives every bound texture the levels that it needs, whatever order the groups came in.
    #[inline(never)]
    pub fn settle_levels(
        &self,
        state: &mut State,
        program: &Linked,
        bound: [&[Resource]; MAX_GROUPS],
    ) {
        used::MIPMAPS.require();
        // An image unit reaches only the levels that its texture shows. Where there is no view for
        // it, the texture shows them all, or if it is also sampled, all from the sampled ones on.
        let stored = || {
            let places = program.places.iter().zip(bound);
            let places =
                places.flat_map(|(places, group)| places.iter().map(move |it| (it, group)));
            places.filter_map(|(place, group)| {
                match (&group[usize::from(place.entry)], place.role) {
                    (Resource::Texture(it), Role::StorageTexture { .. })
                        if NATIVE && it.levels_vary =>
                    {
                        self.images[it.image].storage_view.is_none().then_some(it)
                    }
                    _ => None,
                }
            })
        };
        stored().for_each(|it| self.show_stored(state, it, self.images[it.image].all_levels()));
        for (index, group) in bound.into_iter().enumerate() {
            self.bind(state, program, index, group);
        }
        for texture in stored() {
            if let Some([first, last]) = self.shown(texture) {
                self.show_stored(state, texture, [first, last.max(texture.levels[0])]);
            }
        }
    }

    fn show_stored(&self, state: &mut State, texture: &Texture, levels: [u8; 2]) {
        if self.shown(texture) != Some(levels) {
            // ES 3.1 has more units than programs are given, so this disturbs none of theirs.
            state.activate(self.api, MAX_UNITS as u32);
            // SAFETY: the context is current, and the texture is alive and of this target.
            unsafe {
                self.api.gl.bind_texture(texture.target, Some(texture.raw));
                self.images.show_levels(self.api, texture.image, texture.reinterpreted, levels);
                self.api.gl.bind_texture(texture.target, None);
            }
        }
    }
}
