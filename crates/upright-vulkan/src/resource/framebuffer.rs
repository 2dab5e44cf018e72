//! Framebuffers, cached by their attachments, each with the render passes that it has begun.
//!
//! One lookup finds both for a render step. A framebuffer lives until one of its images is
//! destroyed, so a reused image id never finds an old one.

use crate::device::gpu::Gpu;
use crate::resource::image::Images;
use crate::resource::render_pass::{Attachment, Ops, RenderPasses, Role};
use ash::vk::{self, Handle};
use upright_core::backend::ImageId;
use upright_core::step::Subimage;
use upright_core::{Map, Result, Set, Slab, define_ids};

define_ids! { FramebufferId, }

/// A subimage and a number of views from it on, in one word that hashes quickly.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Layers(u64);

impl Layers {
    #[inline]
    pub fn new(at: Subimage, views: u32) -> Self {
        let rest =
            u32::from(at.layer) << 16 | u32::from(at.level) << 8 | u32::from(at.reinterpreted) << 7;
        Self(u64::from(at.image.0) << 32 | u64::from(rest | views))
    }

    fn first(self) -> Subimage {
        Subimage {
            image: ImageId((self.0 >> 32) as u32),
            layer: (self.0 >> 16) as u16,
            level: (self.0 >> 8) as u16 & 0xFF,
            reinterpreted: self.0 & 0x80 != 0,
        }
    }

    fn views(self) -> u32 {
        self.0 as u32 & 0x7F
    }
}

/// What a pass does with an attachment: its role, then the ops of colour or depth, and of stencil.
pub(crate) type Use = (Role, Ops, Ops);

pub(crate) fn describe(images: &Images, layers: Layers, (role, main, stencil): Use) -> Attachment {
    let image = &images[layers.first().image];
    let format = image.format(layers.first().reinterpreted);
    let (samples, is_slice, rest) = (image.desc.samples, image.is_volume(), image.rest);
    Attachment { role, format, samples, is_slice, rest, main, stencil }
}

/// All that is cached for one list of attachments.
#[derive(Default)]
struct Entry {
    /// For passes of one subpass, which are all compatible. Null until there is one.
    raw: vk::Framebuffer,
    passes: Vec<(Box<[Use]>, vk::RenderPass)>,
    /// For chains, by the pass that they are compatible with.
    chains: Vec<(vk::RenderPass, vk::Framebuffer)>,
}

impl Entry {
    /// # Safety
    /// No submission uses its framebuffers.
    unsafe fn destroy(self, gpu: &Gpu) {
        let all = self.chains.into_iter().map(|it| it.1).chain([self.raw]);
        // SAFETY: the caller's promise.
        all.for_each(|raw| unsafe { gpu.destroy(raw) });
    }
}

#[derive(Default)]
pub(crate) struct Framebuffers {
    by_layers: Map<Box<[Layers]>, Entry>,
    keys: Slab<Box<[Layers]>, FramebufferId>,
    by_image: Map<ImageId, Set<FramebufferId>>,
}

impl Framebuffers {
    #[inline]
    pub fn find(
        &self,
        layers: &[Layers],
        uses: &[Use],
    ) -> Option<(vk::RenderPass, vk::Framebuffer)> {
        let framebuffer = self.by_layers.get(layers)?;
        let (_, pass) = framebuffer.passes.iter().find(|known| *known.0 == *uses)?;
        Some((*pass, framebuffer.raw))
    }

    /// Makes what [`Framebuffers::find`] did not find.
    #[cold]
    pub fn add(
        &mut self,
        gpu: &Gpu,
        (images, passes): (&mut Images, &mut RenderPasses),
        layers: &[Layers],
        uses: &[Use],
        size: [u32; 2],
    ) -> Result<(vk::RenderPass, vk::Framebuffer)> {
        let attachments = layers.iter().zip(uses).map(|(&it, &usage)| describe(images, it, usage));
        let pass = passes.get(gpu, attachments.collect(), layers[0].views())?;
        let entry = self.entry(layers);
        if entry.raw.is_null() {
            entry.raw = create(gpu, images, pass, layers, size)?;
        }
        entry.passes.push((uses.into(), pass));
        Ok((pass, entry.raw))
    }

    pub fn for_chain(
        &mut self,
        gpu: &Gpu,
        images: &mut Images,
        compatible: vk::RenderPass,
        layers: &[Layers],
        size: [u32; 2],
    ) -> Result<vk::Framebuffer> {
        let chains = &mut self.entry(layers).chains;
        if let Some(&(_, raw)) = chains.iter().find(|it| it.0 == compatible) {
            return Ok(raw);
        }
        create(gpu, images, compatible, layers, size).inspect(|&raw| chains.push((compatible, raw)))
    }

    fn entry(&mut self, layers: &[Layers]) -> &mut Entry {
        if !self.by_layers.contains_key(layers) {
            self.by_layers.insert(layers.into(), Entry::default());
            let id = self.keys.insert(layers.into());
            for it in layers {
                self.by_image.get_or_insert_with(it.first().image, Default::default).insert(id);
            }
        }
        self.by_layers.get_mut(layers).expect("it is there now")
    }

    /// Destroys those that an image is part of.
    ///
    /// # Safety
    /// No submission uses the image.
    pub unsafe fn evict(&mut self, gpu: &Gpu, image: ImageId) {
        for id in self.by_image.remove(&image).unwrap_or_default() {
            let key = self.keys.remove(id);
            for it in &key {
                if let Some(others) = self.by_image.get_mut(&it.first().image) {
                    others.remove(&id);
                }
            }
            let entry = self.by_layers.remove(&key).expect("each key has its entry");
            // SAFETY: a submission that used it used the image too.
            unsafe { entry.destroy(gpu) };
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.by_layers.drain().for_each(|(_, it)| unsafe { it.destroy(gpu) });
    }
}

fn create(
    gpu: &Gpu,
    images: &mut Images,
    pass: vk::RenderPass,
    layers: &[Layers],
    [width, height]: [u32; 2],
) -> Result<vk::Framebuffer> {
    let view = |it: &Layers| images[it.first().image].attachment_view(gpu, it.first(), it.views());
    let views = layers.iter().map(view).collect::<Result<Vec<_>>>()?;
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    // SAFETY: the pass describes these views, and by the contract they all have this size.
    gpu.made(unsafe { gpu.device.create_framebuffer(&info, None) }, "make a framebuffer")
}
