//! Textures and renderbuffers, and which of its levels each texture shows.
//!
//! GL has no views of levels, so a texture's base and max level are set as it is bound. A host that
//! shares a texture finds its own two back whenever it has the context.

use super::{kept_blocks::KeptBlocks, memory};
use crate::convert;
use crate::device::api::{Api, LARGE, out_of_memory};
use crate::device::debug::label;
use crate::device::features::NATIVE;
use crate::device::formats::has_aliases;
use crate::device::{open::Device, state::State};
use glow::HasContext;
use std::cell::{Cell, RefCell};
use std::ops::Index;
use upright_core::backend::ImageId;
use upright_core::{Format, ImageDesc, ImageUsage, Result, Slab, bail, ensure, used};

const LEVEL_NAMES: [u32; 2] = [glow::TEXTURE_BASE_LEVEL, glow::TEXTURE_MAX_LEVEL];

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Texture(glow::Texture),
    Renderbuffer(glow::Renderbuffer),
}

pub(crate) struct Image {
    pub desc: ImageDesc,
    /// What its textures are bound to.
    pub target: u32,
    /// Whether the host made the first storage, and will delete it.
    pub is_hosts: bool,
    /// One, or one for each layer of a multisampled array, which few contexts have as such. If the
    /// image is reinterpretable, each is followed by its view in the other colour space.
    storages: Vec<Storage>,
    /// A view that always shows all levels, for image units: they reach no others.
    pub storage_view: Option<glow::Texture>,
    /// The base and max level of the texture and of its other view. `None` while a host has it.
    levels: [Cell<Option<[u8; 2]>>; 2],
    /// The base and max level that a host expects to find, if it sees the texture.
    hosts_levels: Option<[i32; 2]>,
    /// Its contents, where the driver cannot change a part of a layer.
    pub kept_blocks: Option<Box<RefCell<KeptBlocks>>>,
}

impl Image {
    fn empty(desc: &ImageDesc) -> Self {
        Self {
            desc: *desc,
            target: convert::texture_target(desc),
            is_hosts: false,
            storages: Vec::new(),
            storage_view: None,
            levels: [(); 2].map(|()| Cell::new(Some([0, desc.levels as u8 - 1]))),
            hosts_levels: None,
            kept_blocks: None,
        }
    }

    /// The object that holds a layer.
    pub fn storage(&self, layer: u16, reinterpreted: bool) -> Storage {
        let layer = if self.desc.samples > 1 { layer.into() } else { 0 };
        let views = 1 + usize::from(self.desc.reinterpretable);
        self.storages[layer * views + usize::from(reinterpreted)]
    }

    /// Images that are renderbuffers are only ever attached.
    pub fn texture(&self, layer: u16, reinterpreted: bool) -> glow::Texture {
        match self.storage(layer, reinterpreted) {
            Storage::Texture(texture) => texture,
            Storage::Renderbuffer(_) => unreachable!("a renderbuffer is only attached"),
        }
    }

    pub fn all_levels(&self) -> [u8; 2] {
        [0, self.desc.levels as u8 - 1]
    }

    /// The first and last level that shaders see, if that is known.
    #[inline]
    pub fn shown_levels(&self, reinterpreted: bool) -> Option<[u8; 2]> {
        self.levels[usize::from(reinterpreted)].get()
    }

    /// Precedes a write by anything but a pass.
    pub fn before_write(&self, api: &Api) {
        if api.workarounds.flush_before_layer_writes && self.desc.depth * self.desc.levels > 1 {
            // SAFETY: the context is current.
            unsafe { api.gl.flush() }
        }
    }

    /// Makes all of its objects. Those made before a failure are left for `delete`.
    fn allocate(&mut self, device: &mut Device, name: &str) -> Result<()> {
        let (desc, es31) = (self.desc, device.api.features.es31());
        if device.api.workarounds.write_whole_astc_layers && desc.format.astc_index().is_some() {
            self.kept_blocks = Some(Box::default());
        }
        let only_attached = desc.usage == ImageUsage::Transient && !desc.reinterpretable
            || desc.samples > 1 && !es31;
        for _ in 0..if desc.samples > 1 { desc.depth } else { 1 } {
            if only_attached {
                let renderbuffer = device.api.create_renderbuffer()?;
                self.storages.push(Storage::Renderbuffer(renderbuffer));
                allocate_renderbuffer(&device.api, renderbuffer, &desc)?;
                label!(device.api, RENDERBUFFER, renderbuffer, name);
            } else {
                let texture = device.api.create_texture()?;
                self.storages.push(Storage::Texture(texture));
                device.state.edit_texture(&device.api, 0, self.target, texture);
                allocate_texture(&device.api, &desc)?;
                label!(device.api, TEXTURE, texture, name);
                self.add_views(device, texture)?;
            }
        }
        Ok(())
    }

    fn add_views(&mut self, device: &mut Device, texture: glow::Texture) -> Result<()> {
        if !NATIVE {
            return Ok(());
        }
        let (Device { api, state, .. }, desc, target) = (device, self.desc, self.target);
        let mut view = |format| -> Result<_> {
            let view = api.create_texture()?;
            let layers = if desc.samples > 1 { 1 } else { desc.layers() };
            api.extensions.view(view, (texture, target), sized(api, format), [desc.levels, layers]);
            state.edit_texture(api, 0, target, view);
            make_complete(api, &desc);
            Ok(view)
        };
        if let Some(format) = desc.format.counterpart().filter(|_| desc.reinterpretable) {
            ensure!(
                has_aliases(api, format),
                Format,
                "desktop GL cannot view {:?} in the other colour space; use a texture for each",
                desc.format
            );
            self.storages.push(Storage::Texture(view(format)?));
        }
        if desc.usage == ImageUsage::Storage
            && desc.levels > 1
            && !self.is_hosts
            && api.extensions.has_texture_views()
        {
            self.storage_view = Some(view(desc.format)?);
        }
        Ok(())
    }

    fn delete(self, Device { api, state, .. }: &mut Device) {
        let ours = self.storages.into_iter().skip(self.is_hosts.into());
        for storage in ours.chain(self.storage_view.map(Storage::Texture)) {
            match storage {
                Storage::Texture(texture) => state.delete_texture(api, texture),
                Storage::Renderbuffer(renderbuffer) => api.delete_renderbuffer(renderbuffer),
            }
        }
    }
}

/// The sized format that images of a format are made with.
pub(crate) fn sized(api: &Api, format: Format) -> u32 {
    match format {
        Format::Depth16 if api.workarounds.depth16_as_depth24 => glow::DEPTH_COMPONENT24,
        _ => convert::texel(format).sized,
    }
}

/// Mesa (22.3) raises no error when a renderbuffer or multisampled texture does not fit, and leaves
/// it with no size. `width` asks for that.
fn check_made(bytes: u64, width: impl FnOnce() -> i32) -> Result<()> {
    if (NATIVE || bytes >= LARGE) && width() == 0 { Err(out_of_memory()) } else { Ok(()) }
}

fn allocate_renderbuffer(api: &Api, raw: glow::Renderbuffer, desc: &ImageDesc) -> Result<()> {
    let (gl, target, format) = (&api.gl, glow::RENDERBUFFER, sized(api, desc.format));
    let ([width, height], bytes) = (desc.size.map(u32::cast_signed), desc.bytes(false));
    let samples = if desc.samples > 1 { desc.samples as i32 } else { 0 };
    // SAFETY: the context is current, and the renderbuffer was just made in it.
    unsafe {
        gl.bind_renderbuffer(target, Some(raw));
        api.allocate(bytes, || {
            gl.renderbuffer_storage_multisample(target, samples, format, width, height)
        })?;
        check_made(bytes, || gl.get_renderbuffer_parameter_i32(target, glow::RENDERBUFFER_WIDTH))
    }
}

/// Gives the bound texture its memory.
fn allocate_texture(api: &Api, desc: &ImageDesc) -> Result<()> {
    let (gl, target, format) = (&api.gl, convert::texture_target(desc), sized(api, desc.format));
    let ([width, height], bytes) = (desc.size.map(u32::cast_signed), desc.bytes(false));
    let [levels, samples, depth] = [desc.levels, desc.samples, desc.depth].map(u32::cast_signed);
    // SAFETY: the context is current, the texture is bound, and only ES 3.1 gets here with samples.
    unsafe {
        if NATIVE && samples > 1 {
            // Fixed sample locations let it share a framebuffer with renderbuffers.
            api.allocate(bytes, || {
                gl.tex_storage_2d_multisample(target, samples, format, width, height, true)
            })?;
            return check_made(bytes, || {
                gl.get_tex_level_parameter_i32(target, 0, glow::TEXTURE_WIDTH)
            });
        }
        if !convert::is_layered(target) {
            api.allocate(bytes, || gl.tex_storage_2d(target, levels, format, width, height))?;
        } else if desc.format.is_compressed() {
            used::TEXTURES.require();
            // Drivers take some compressed formats only in 2D, as Firefox (153) does BC4 and BC5.
            api.collect_errors();
            // Only an immutable texture can have a view.
            match api.workarounds.mutable_compressed_arrays && !desc.reinterpretable {
                true => allocate_compressed_levels(api, desc)?,
                false => gl.tex_storage_3d(target, levels, format, width, height, depth),
            }
            match api.take_errors().last() {
                None => {}
                Some(glow::INVALID_OPERATION | glow::INVALID_ENUM) => bail!(
                    Format,
                    "the GL driver has no {:?} textures of {:?}; use another format or 2D textures",
                    desc.kind,
                    desc.format
                ),
                Some(_) => return Err(api.refusal()),
            }
        } else {
            api.allocate(bytes, || {
                gl.tex_storage_3d(target, levels, format, width, height, depth)
            })?;
        }
    }
    make_complete(api, desc);
    Ok(())
}

/// Gives the bound array its levels one by one, which leaves it mutable.
fn allocate_compressed_levels(api: &Api, desc: &ImageDesc) -> Result<()> {
    let (target, format) = (convert::texture_target(desc), sized(api, desc.format) as i32);
    for level in 0..desc.levels {
        let [width, height] = desc.level_size(level);
        let bytes = desc.format.packed_bytes(width, height, desc.depth);
        let bytes = i32::try_from(bytes).map_err(|_| out_of_memory())?;
        let zeros = memory::zeroed(bytes as usize)?;
        let [level, w, h, d] = [level, width, height, desc.depth].map(u32::cast_signed);
        // SAFETY: the context is current, the texture is bound, and there are so many bytes.
        unsafe { api.gl.compressed_tex_image_3d(target, level, format, w, h, d, 0, bytes, &zeros) };
    }
    set(api, desc, [glow::TEXTURE_MAX_LEVEL], desc.levels - 1);
    Ok(())
}

/// Image units and `glCopyImageSubData` use no sampler, so the bound texture's own filters must
/// suit its format.
fn make_complete(api: &Api, desc: &ImageDesc) {
    if NATIVE && desc.samples == 1 {
        set(api, desc, [glow::TEXTURE_MIN_FILTER], glow::NEAREST_MIPMAP_NEAREST);
        set(api, desc, [glow::TEXTURE_MAG_FILTER], glow::NEAREST);
    }
}

/// Sets parameters of the bound texture.
fn set<const N: usize>(api: &Api, desc: &ImageDesc, names: [u32; N], value: u32) {
    for name in names {
        // SAFETY: the context is current.
        unsafe { api.gl.tex_parameter_i32(convert::texture_target(desc), name, value as i32) }
    }
}

#[derive(Default)]
pub(crate) struct Images {
    all: Slab<Image, ImageId>,
    /// The textures that a host sees whose levels have been changed, to be put back.
    changed: RefCell<Vec<ImageId>>,
}

impl Index<ImageId> for Images {
    type Output = Image;
    #[inline]
    fn index(&self, id: ImageId) -> &Image {
        &self.all[id]
    }
}

impl Images {
    pub fn create(&mut self, device: &mut Device, desc: &ImageDesc, name: &str) -> Result<ImageId> {
        let mut image = Image::empty(desc);
        let made = image.allocate(device, name);
        self.keep(device, image, made)
    }

    /// An image whose texture stays the host's. The caller vouches for it.
    pub fn wrap(
        &mut self,
        device: &mut Device,
        raw: glow::Texture,
        desc: &ImageDesc,
    ) -> Result<ImageId> {
        // A host's texture may have any levels.
        used::MIPMAPS.mark();
        let mut image = Image { is_hosts: true, ..Image::empty(desc) };
        image.storages.push(Storage::Texture(raw));
        if desc.samples == 1 {
            device.state.edit_texture(&device.api, 0, image.target, raw);
            // SAFETY: the context is current, and the texture is bound.
            let level = |name| unsafe { device.api.gl.get_tex_parameter_i32(image.target, name) };
            image.hosts_levels = Some(LEVEL_NAMES.map(level));
            image.levels[0].set(None);
        }
        let made = image.add_views(device, raw);
        self.keep(device, image, made)
    }

    fn keep(&mut self, device: &mut Device, image: Image, made: Result<()>) -> Result<ImageId> {
        match made {
            Ok(()) => Ok(self.all.insert(image)),
            Err(error) => {
                image.delete(device);
                Err(error)
            }
        }
    }

    /// The texture of an image, set up so that a host can sample it with no sampler. `None` if the
    /// image is a renderbuffer.
    pub fn lend(&mut self, device: &mut Device, id: ImageId) -> Option<glow::Texture> {
        let (image, api) = (&mut self.all[id], &device.api);
        let (Storage::Texture(texture), desc) = (image.storage(0, false), image.desc) else {
            return None;
        };
        if image.hosts_levels.is_none() && desc.samples == 1 {
            image.hosts_levels = Some(image.all_levels().map(i32::from));
            self.changed.get_mut().push(id);
            let [min, mag] = match device.caps.format(desc.format).filterable {
                true if !desc.format.is_depth() => [glow::LINEAR_MIPMAP_LINEAR, glow::LINEAR],
                _ => [glow::NEAREST_MIPMAP_NEAREST, glow::NEAREST],
            };
            device.state.edit_texture(api, 0, image.target, texture);
            set(api, &desc, [glow::TEXTURE_MIN_FILTER], min);
            set(api, &desc, [glow::TEXTURE_MAG_FILTER], mag);
            set(api, &desc, [glow::TEXTURE_WRAP_S, glow::TEXTURE_WRAP_T], glow::CLAMP_TO_EDGE);
        }
        Some(texture)
    }

    /// Shows shaders these levels alone. The texture is bound to the active unit.
    #[inline(never)]
    pub fn show_levels(&self, api: &Api, id: ImageId, reinterpreted: bool, levels: [u8; 2]) {
        used::MIPMAPS.require();
        let image = &self.all[id];
        let before = image.levels[usize::from(reinterpreted)].replace(Some(levels));
        if before.is_none() {
            self.changed.borrow_mut().push(id);
        }
        for (i, name) in LEVEL_NAMES.into_iter().enumerate() {
            if before.is_none_or(|before| before[i] != levels[i]) {
                set(api, &image.desc, [name], levels[i].into());
            }
        }
    }

    /// Precedes a host's use of the context.
    pub fn restore_hosts_levels(&mut self, api: &Api, state: &mut State) {
        for id in self.changed.get_mut().drain(..) {
            let image = &self.all[id];
            image.levels[0].set(None);
            state.edit_texture(api, 0, image.target, image.texture(0, false));
            for (name, level) in
                LEVEL_NAMES.into_iter().zip(image.hosts_levels.into_iter().flatten())
            {
                set(api, &image.desc, [name], level as u32);
            }
        }
    }

    /// Its framebuffers have been evicted.
    pub fn destroy(&mut self, device: &mut Device, id: ImageId) {
        self.changed.get_mut().retain(|&changed| changed != id);
        self.all.remove(id).delete(device);
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        self.changed.get_mut().clear();
        self.all.drain().for_each(|image| image.delete(device));
    }
}
