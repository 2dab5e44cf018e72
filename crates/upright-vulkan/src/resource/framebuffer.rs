//! Framebuffers, cached by their attachments, each with the render passes that it has begun.
//!
//! One lookup finds both for a render step. A framebuffer lives until one of its images is
//! destroyed, so a reused image id never finds an old one.

use crate::device::gpu::Gpu;
use crate::resource::image::Images;
use crate::resource::render_pass::{Attachment, Ops, PerAttachment, RenderPasses, Role};
use ash::vk;
use rustc_hash::{FxHashMap, FxHashSet};
use upright_core::backend::ImageId;
use upright_core::step::Subimage;
use upright_core::{Result, Slab, define_ids};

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

struct Framebuffer {
    raw: vk::Framebuffer,
    passes: Vec<(Box<[Use]>, vk::RenderPass)>,
}

#[derive(Default)]
pub(crate) struct Framebuffers {
    by_layers: FxHashMap<Box<[Layers]>, Framebuffer>,
    keys: Slab<Box<[Layers]>, FramebufferId>,
    by_image: FxHashMap<ImageId, FxHashSet<FramebufferId>>,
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
        let describe = |(layers, &(role, main, stencil)): (&Layers, &Use)| {
            let image = &images[layers.first().image];
            let format = image.format(layers.first().reinterpreted);
            let (samples, is_slice, rest) = (image.desc.samples, image.is_volume(), image.rest);
            Attachment { role, format, samples, is_slice, rest, main, stencil }
        };
        let pass =
            passes.get(gpu, layers.iter().zip(uses).map(describe).collect(), layers[0].views())?;
        if !self.by_layers.contains_key(layers) {
            let raw = create(gpu, images, pass, layers, size)?;
            self.by_layers.insert(layers.into(), Framebuffer { raw, passes: Vec::new() });
            let id = self.keys.insert(layers.into());
            for it in layers {
                self.by_image.entry(it.first().image).or_default().insert(id);
            }
        }
        let framebuffer = self.by_layers.get_mut(layers).expect("just added");
        framebuffer.passes.push((uses.into(), pass));
        Ok((pass, framebuffer.raw))
    }

    /// Destroys those that an image is part of.
    ///
    /// # Safety
    /// No submission uses the image.
    pub unsafe fn evict(&mut self, gpu: &Gpu, image: ImageId) {
        for id in self.by_image.remove(&image).unwrap_or_default() {
            let key = self.keys.remove(id);
            for it in &key {
                self.by_image.entry(it.first().image).and_modify(|others| _ = others.remove(&id));
            }
            let framebuffer = self.by_layers.remove(&key).expect("each key has its framebuffer");
            // SAFETY: a submission that used it used the image too.
            unsafe { gpu.destroy(framebuffer.raw) };
        }
    }

    pub fn destroy_all(&mut self, gpu: &Gpu) {
        // SAFETY: the device is idle and about to go.
        self.by_layers.drain().for_each(|(_, it)| unsafe { gpu.destroy(it.raw) });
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
    let views = layers.iter().map(view).collect::<Result<PerAttachment<_>>>()?;
    let info = vk::FramebufferCreateInfo::default()
        .render_pass(pass)
        .attachments(&views)
        .width(width)
        .height(height)
        .layers(1);
    // SAFETY: the pass describes these views, and by the contract they all have this size.
    gpu.made(unsafe { gpu.device.create_framebuffer(&info, None) }, "make a framebuffer")
}
