//! All of a device's resources, and the changes that reach across their tables.
//!
//! Bind groups and encoded lists name images directly, and draws do not check them again. That is
//! safe because every change to a texture comes through here, and invalidates its dependents.

use super::bind_groups::BindGroups;
use super::images::{Images, Memory};
use super::lists::Lists;
use super::locals::Locals;
use super::mesh_pool::MeshPool;
use super::pipelines::Pipelines;
use super::textures::{Dependent, TextureSlot, Textures};
use crate::gpu::{Dropped, Gpu, TextureId, lock};
use crate::handle::pipeline::PipelineCache;
use crate::handle::resource::textures_of;
use crate::handle::texture::{Backing, NewTexture, Texture, TextureInner, destroyed};
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::backend::{BufferId, Object};
use upright_core::plan::{ImageKey, Role};
use upright_core::{ImageDesc, ImageUsage, Result, Table, Trim, used};

#[derive(Default)]
pub(crate) struct Resources {
    /// The size of each buffer that the driver has made.
    pub buffers: Table<u32, BufferId>,
    pub meshes: MeshPool,
    pub images: Images,
    pub textures: Textures,
    pub groups: BindGroups,
    pub pipelines: Pipelines,
    pub pipeline_cache: Arc<PipelineCache>,
    pub lists: Lists,
    pub locals: Locals,
    /// Empty between uses; exchanged with the inbox of dropped handles.
    dropped: Vec<Dropped>,
}

impl Resources {
    /// The image of a texture that can be used on this device.
    #[inline(always)]
    pub fn image(&self, gpu: &Gpu, texture: &Texture) -> Result<ImageKey> {
        texture.check_usable(gpu.shared.id)?;
        let slot = self.textures.slots.get(texture.id());
        slot.and_then(|slot| slot.image).ok_or_else(|| destroyed(texture.name()))
    }

    /// Makes a handle and its image. Messages call it `label`.
    pub fn new_texture(
        &mut self,
        gpu: &Gpu,
        new: NewTexture,
        label: SmolStr,
        memory: Option<Memory>,
    ) -> Texture {
        let (desc, role, local) = (new.desc, new.role, new.backing == Backing::Local);
        let inner = TextureInner::new(&gpu.shared, new);
        let texture = if local { self.locals.texture(inner) } else { Texture::of(Arc::new(inner)) };
        self.add_texture(texture.id(), desc, label, role, local, memory);
        texture.recount();
        texture
    }

    pub fn add_texture(
        &mut self,
        id: TextureId,
        desc: ImageDesc,
        name: SmolStr,
        role: Role,
        local: bool,
        memory: Option<Memory>,
    ) {
        let slot = TextureSlot {
            image: Some(self.images.add(desc, name.clone(), role, local, memory)),
            name,
            tracked: role != Role::Texture || desc.usage == ImageUsage::Storage,
            initialized: false,
            dependents: Default::default(),
            samples_key: None,
            lends_image: false,
        };
        self.textures.slots.insert(id, slot);
    }

    /// From now on the planner hears of each use of a texture.
    pub fn track(&mut self, gpu: &mut Gpu, id: TextureId) {
        if !std::mem::replace(&mut self.textures.slots[id].tracked, true) {
            self.groups.loose.forget();
            self.invalidate_dependents(gpu, id);
        }
    }

    /// Swaps in an empty image of another size. Recorded work keeps the old one.
    pub fn resize_texture(
        &mut self,
        gpu: &mut Gpu,
        texture: &Texture,
        size: [u32; 2],
        memory: Option<Memory>,
    ) {
        let slot = &mut self.textures.slots[texture.id()];
        let new = self.images.add(
            texture.desc_at(size),
            slot.name.clone(),
            texture.inner.role,
            false,
            memory,
        );
        slot.image.replace(new).into_iter().for_each(|old| self.images.retire(old));
        self.invalidate_dependents(gpu, texture.id());
        texture.note_resized(size);
        let samples_of = |dependent: &Dependent| {
            let Dependent::Samples(id) = *dependent else { return None };
            let key = self.textures.slots.get(id)?.samples_key?;
            Some((self.textures.find_samples(&key)?.0, key.level)).filter(|(it, _)| it.id() == id)
        };
        let all: Vec<_> =
            self.textures.slots[texture.id()].dependents.iter().filter_map(samples_of).collect();
        for (samples, level) in all {
            self.resize_texture(gpu, &samples, texture.desc().level_size(level), None);
        }
    }

    /// Gives a new texture the image of a frame-local one, with all that has been recorded for it.
    pub fn take_over_image(&mut self, local: &Texture, new: &Texture) {
        let Some(image) = self.textures.slots[local.id()].image else { return };
        self.textures.slots[local.id()].lends_image = true;
        self.images.contents.keep_beyond_frame(image);
        self.textures.slots[new.id()]
            .image
            .replace(image)
            .into_iter()
            .for_each(|unused| self.images.retire(unused));
    }

    fn end_texture(&mut self, gpu: &mut Gpu, id: TextureId) {
        let Some(slot) = self.textures.slots.get_mut(id) else { return };
        let Some(image) = slot.image.take() else { return };
        if let Some(key) = slot.samples_key.take() {
            self.textures.unshare_samples(
                id,
                key,
                0..self.images.contents[image].desc.depth as u16,
            );
        }
        if !self.textures.slots[id].lends_image {
            self.images.retire(image);
        }
        self.invalidate_dependents(gpu, id);
    }

    fn invalidate_dependents(&mut self, gpu: &mut Gpu, id: TextureId) {
        if !self.textures.slots[id].tracked {
            self.groups.loose.forget();
        }
        for dependent in self.textures.slots[id].dependents.iter() {
            match *dependent {
                Dependent::Bindings(id) => self.groups.invalidate(gpu, id),
                Dependent::List(id) => self.lists.invalidate(gpu, &mut self.groups.layouts, id),
                Dependent::Samples(_) => {}
            }
        }
    }

    /// Acts on `destroy` calls, which may come at any time and from any thread.
    #[inline]
    pub fn end_destroyed(&mut self, gpu: &mut Gpu) {
        if gpu.shared.destroyed.has_any() {
            self.receive_destroyed(gpu);
        }
    }

    #[cold]
    fn receive_destroyed(&mut self, gpu: &mut Gpu) {
        let mut ids = Vec::new();
        gpu.shared.destroyed.receive(&mut ids);
        ids.into_iter().for_each(|id| self.end_texture(gpu, id));
    }

    /// Retires what no handle names any more. No frame is open, as that may still name it by id.
    pub fn release_dropped(&mut self, gpu: &mut Gpu) {
        let mut dropped = std::mem::take(&mut self.dropped);
        gpu.shared.dropped.receive(&mut dropped);
        // After the drops were taken, so that no `destroy` of theirs is left to hit a reused id.
        self.end_destroyed(gpu);
        dropped.drain(..).for_each(|what| self.release(gpu, what));
        dropped.shrink_to(1 << 12);
        self.dropped = dropped;
    }

    fn release(&mut self, gpu: &mut Gpu, what: Dropped) {
        if let Dropped::Buffer(_) | Dropped::Sampler(_) = what {
            self.groups.loose.forget();
        }
        match what {
            Dropped::Buffer(id) => match self.buffers.remove(id) {
                Some(size) => {
                    self.meshes.forget(id);
                    gpu.retire(Object::Buffer(id), size.into());
                }
                None => lock(&gpu.shared.ids).buffers.free(id),
            },
            Dropped::Sampler(id) => gpu.retire(Object::Sampler(id), 0),
            Dropped::Texture(id) => {
                self.end_texture(gpu, id);
                self.textures.slots.remove(id);
                lock(&gpu.shared.ids).textures.free(id);
            }
            Dropped::Bindings(id) => {
                used::BINDINGS.require();
                for texture in textures_of(&self.groups.remove(gpu, id)) {
                    self.textures.remove_dependent(texture, Dependent::Bindings(id));
                }
            }
            Dropped::Pipeline(id, hash) => {
                self.pipelines.remove(gpu, &mut self.groups.layouts, id);
                self.pipeline_cache.forget_dropped(hash);
                lock(&gpu.shared.ids).pipelines.free(id);
            }
            Dropped::List(id) => {
                used::LISTS.require();
                for texture in self.lists.remove(gpu, &mut self.groups.layouts, id) {
                    self.textures.remove_dependent(texture, Dependent::List(id));
                }
            }
        }
    }

    /// Ends the frame's local targets and textures.
    pub fn end_locals(&mut self, gpu: &mut Gpu) {
        if !used::LOCALS.get() || self.locals.holds_nothing() {
            return;
        }
        let mut locals = std::mem::take(&mut self.locals);
        locals.end_frame(|id| self.end_texture(gpu, id));
        self.locals = locals;
    }

    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.images.trim(gpu, trim);
        self.meshes.trim(gpu, trim);
        self.groups.trim(gpu, trim);
        self.lists.trim(gpu, &mut self.groups.layouts, trim);
    }

    /// Frees the host memory that large frames have left behind. No frame is open.
    pub fn shrink(&mut self) {
        self.images.shrink();
        self.groups.loose = Default::default();
        self.locals = Locals::default();
    }
}
