//! Cached framebuffers, and the start of a physical pass.

use crate::render_pass::{Attachment, Ops, PerAttachment, Role};
use crate::{Vulkan, convert};
use ash::vk;
use rustc_hash::FxHashMap;
use upright_core::backend::{ImageId, View};
use upright_core::step::{ColorAttachment, Load, Render, Subimage};
use upright_core::{Rect, Result, Slab, TextureKind};

/// A framebuffer lives until one of its images is destroyed, so a reused id never finds one.
#[derive(Default)]
pub(crate) struct Framebuffers {
    by_images: FxHashMap<Box<[Subimage]>, Framebuffer>,
    /// The keys, under the numbers that images remember.
    keys: Slab<Box<[Subimage]>>,
}

struct Framebuffer {
    raw: vk::Framebuffer,
    /// The render passes that it has been begun with, so that one lookup finds both.
    passes: Vec<(Box<[Use]>, vk::RenderPass)>,
}

/// What a pass does with an attachment: its role, then the ops of colour or depth, and of stencil.
type Use = (Role, Ops, Ops);

fn cleared<T: Copy>(load: &Load<T>) -> Option<T> {
    if let Load::Clear(value) = load { Some(*value) } else { None }
}

impl Vulkan {
    /// Begins a native render pass.
    #[inline]
    pub(crate) fn begin_pass(
        &mut self,
        commands: vk::CommandBuffer,
        render: &Render,
        colors: &[ColorAttachment],
        contents: vk::SubpassContents,
    ) -> Result<vk::RenderPass> {
        let (mut uses, mut subimages, mut clears) =
            (PerAttachment::new(), PerAttachment::new(), PerAttachment::new());
        let mut attach = |role, subimage, main, stencil, clear: Option<vk::ClearValue>| {
            uses.push((role, main, stencil));
            subimages.push(subimage);
            clears.push(clear.unwrap_or_default());
        };
        let (unused, resolved) = (Ops::default(), Ops::new(&Load::<()>::DontCare, true));
        for color in colors {
            let clear = cleared(&color.load).map(convert::clear_color);
            attach(Role::Color, color.target, Ops::new(&color.load, color.store), unused, clear);
            if let Some(resolve) = color.resolve {
                attach(Role::ColorResolve, resolve, resolved, unused, None);
            }
        }
        if let Some(it) = &render.depth {
            let clear = convert::clear_depth_stencil(
                cleared(&it.depth_load).unwrap_or(0.0),
                cleared(&it.stencil_load).unwrap_or(0),
            );
            let depth = Ops::new(&it.depth_load, it.depth_store);
            let stencil = Ops::new(&it.stencil_load, it.stencil_store);
            attach(Role::Depth, it.target, depth, stencil, Some(clear));
            if let Some((resolve, mode)) = it.resolve {
                attach(Role::DepthResolve(mode), resolve, resolved, resolved, None);
            }
        }
        let known = self.framebuffers.by_images.get(&subimages[..]).and_then(|framebuffer| {
            let (_, pass) = framebuffer.passes.iter().find(|known| *known.0 == uses[..])?;
            Some((*pass, framebuffer.raw))
        });
        let (pass, framebuffer) = match known {
            Some(known) => known,
            None => self.add_pass(&subimages, &uses, render.size)?,
        };
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(pass)
            .framebuffer(framebuffer)
            .render_area(convert::rect(Rect::covering(render.size)))
            .clear_values(&clears);
        // SAFETY: the command buffer is recording outside a pass, the framebuffer was made for a
        // compatible pass, and every image is in its resting layout.
        unsafe { self.gpu.device.cmd_begin_render_pass(commands, &info, contents) };
        Ok(pass)
    }

    #[cold]
    fn add_pass(
        &mut self,
        subimages: &[Subimage],
        uses: &[Use],
        size: [u32; 2],
    ) -> Result<(vk::RenderPass, vk::Framebuffer)> {
        let describe = |(subimage, &(role, main, stencil)): (&Subimage, &Use)| {
            let image = &self.images[subimage.image];
            let (format, samples, rest) = (image.format, image.desc.samples, image.rest);
            Attachment { role, format, samples, rest, main, stencil }
        };
        let attachments: PerAttachment<_> = subimages.iter().zip(uses).map(describe).collect();
        let pass = self.render_passes.get(&self.gpu, &attachments)?;
        if !self.framebuffers.by_images.contains_key(subimages) {
            self.add_framebuffer(pass, subimages, size)?;
        }
        let framebuffer = self.framebuffers.by_images.get_mut(subimages).expect("just added");
        framebuffer.passes.push((uses.into(), pass));
        Ok((pass, framebuffer.raw))
    }

    fn add_framebuffer(
        &mut self,
        pass: vk::RenderPass,
        subimages: &[Subimage],
        [width, height]: [u32; 2],
    ) -> Result<()> {
        let mut views = PerAttachment::new();
        for &Subimage { image, level, layer, reinterpreted } in subimages {
            let view = View {
                image,
                kind: TextureKind::D2,
                layer,
                first_level: level as u8,
                levels: 1,
                reinterpreted,
            };
            views.push(self.images[image].view(&self.gpu, view, true)?);
        }
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(pass)
            .attachments(&views)
            .width(width)
            .height(height)
            .layers(1);
        // SAFETY: the pass describes these views, and by the contract they all have this size.
        let raw = unsafe { self.gpu.device.create_framebuffer(&info, None) };
        let raw = self.gpu.made(raw, "make a framebuffer")?;
        self.framebuffers
            .by_images
            .insert(subimages.into(), Framebuffer { raw, passes: Vec::new() });
        let number = self.framebuffers.keys.insert(subimages.into());
        for subimage in subimages {
            self.images[subimage.image].framebuffers.insert(number);
        }
        Ok(())
    }

    pub(crate) fn evict_framebuffers(&mut self, image: ImageId) {
        for number in std::mem::take(&mut self.images[image].framebuffers) {
            let key = self.framebuffers.keys.remove(number);
            for subimage in &key {
                self.images[subimage.image].framebuffers.remove(&number);
            }
            let raw = self.framebuffers.by_images.remove(&key).map(|it| it.raw).unwrap_or_default();
            // SAFETY: a submission that used it used the image, and by the contract has finished.
            unsafe { self.gpu.destroy(raw) };
        }
    }
}
