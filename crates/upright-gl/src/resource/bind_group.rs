//! Layouts, and groups resolved to GL's names. `command/bind.rs` binds them for a program.

use super::buffer::Buffers;
use super::image::Images;
use super::sampler::Samplers;
use std::ops::Index;
use upright_core::Slab;
use upright_core::backend::{Entry, GroupId, ImageId, LayoutId};

#[derive(Clone, Copy)]
pub(crate) enum Resource {
    /// With an offset and a size.
    Buffer(glow::Buffer, u32, u32),
    Texture(Texture),
    Sampler(glow::Sampler),
}

#[derive(Clone, Copy)]
pub(crate) struct Texture {
    pub raw: glow::Texture,
    pub target: u32,
    pub image: ImageId,
    pub reinterpreted: bool,
    /// The first and last level.
    pub levels: [u8; 2],
    /// Whether the texture may be showing other levels than these.
    pub levels_vary: bool,
}

#[derive(Default)]
pub(crate) struct BindGroups {
    /// Each binding's number, and the index of its first entry.
    layouts: Slab<Box<[(u32, u32)]>, LayoutId>,
    groups: Slab<Box<[Resource]>, GroupId>,
}

impl Index<GroupId> for BindGroups {
    type Output = [Resource];
    #[inline]
    fn index(&self, id: GroupId) -> &[Resource] {
        &self.groups[id]
    }
}

impl BindGroups {
    /// Takes each binding's number and how many entries it has.
    pub fn create_layout(&mut self, bindings: impl Iterator<Item = (u32, u32)>) -> LayoutId {
        let firsts = bindings.scan(0, |next, (number, count)| {
            *next += count;
            Some((number, *next - count))
        });
        self.layouts.insert(firsts.collect())
    }

    pub fn first_entry(&self, layout: LayoutId, binding: u32) -> Option<u32> {
        self.layouts[layout].iter().find(|(number, _)| *number == binding).map(|&(_, first)| first)
    }

    pub fn create(
        &mut self,
        entries: &[Entry],
        images: &Images,
        buffers: &Buffers,
        samplers: &Samplers,
    ) -> GroupId {
        let resolve = |entry: &Entry| match *entry {
            Entry::Buffer(id, offset, size) => Resource::Buffer(buffers[id].raw, offset, size),
            Entry::Sampler(id) => Resource::Sampler(samplers.get(id)),
            Entry::Image(view) => {
                let image = &images[view.image];
                Resource::Texture(Texture {
                    raw: image.texture(view.layer, view.reinterpreted),
                    target: image.target,
                    image: view.image,
                    reinterpreted: view.reinterpreted,
                    levels: [view.first_level, view.first_level + view.levels - 1],
                    levels_vary: image.desc.levels > 1 || image.is_hosts && image.desc.samples == 1,
                })
            }
        };
        self.groups.insert(entries.iter().map(resolve).collect())
    }

    pub fn destroy_layout(&mut self, id: LayoutId) {
        self.layouts.remove(id);
    }

    pub fn destroy(&mut self, id: GroupId) {
        self.groups.remove(id);
    }
}
