//! Raw Vulkan and GL commands between two passes of a frame.

use crate::support::*;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{cell::Cell, rc::Rc};
use upright::gl::glow::{self, HasContext};
use upright::vulkan::ash::vk;
use upright_conformance::kit::*;

/// Moves an image's first level and layer from one layout to another.
unsafe fn transition(
    device: &vulkan::ash::Device,
    commands: vk::CommandBuffer,
    image: vk::Image,
    [from, to]: [vk::ImageLayout; 2],
) {
    let range = vk::ImageSubresourceRange::default().aspect_mask(vk::ImageAspectFlags::COLOR);
    let access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
    let barrier = vk::ImageMemoryBarrier::default()
        .image(image)
        .subresource_range(range.level_count(1).layer_count(1))
        .src_access_mask(access)
        .dst_access_mask(access)
        .old_layout(from)
        .new_layout(to);
    let (all, flags) = (vk::PipelineStageFlags::ALL_COMMANDS, vk::DependencyFlags::empty());
    // SAFETY: the caller gives a recording command buffer, and an image in `from`.
    unsafe { device.cmd_pipeline_barrier(commands, all, all, flags, &[], &[], &[barrier]) };
}

/// Copies a 1x1 texture into the right texel of a 2x1 one, and sets a buffer's word to 7.
fn raw_copy(frame: &mut Frame<'_>, from: &RenderTarget, to: &Texture, word: &Buffer) -> Result<()> {
    let (reads, writes) = ([from.into()], [to.into(), word.into()]);
    if frame.caps().backend == Backend::Gl {
        // SAFETY: the calls read and write what was declared, and delete what they make.
        unsafe {
            frame.raw_gl(
                "copy",
                &reads,
                &writes,
                |gl::RawPass { gl, textures, buffers, .. }| {
                    let (framebuffer, flat) = (gl.create_framebuffer().unwrap(), glow::TEXTURE_2D);
                    let (read, color) = (glow::READ_FRAMEBUFFER, glow::COLOR_ATTACHMENT0);
                    gl.bind_framebuffer(read, Some(framebuffer));
                    gl.framebuffer_texture_2d(read, color, flat, Some(textures[0]), 0);
                    gl.bind_texture(flat, Some(textures[1]));
                    gl.copy_tex_sub_image_2d(flat, 0, 1, 0, 0, 0, 1, 1);
                    gl.delete_framebuffer(framebuffer);
                    gl.bind_buffer(glow::ARRAY_BUFFER, Some(buffers[0]));
                    gl.buffer_sub_data_u8_slice(glow::ARRAY_BUFFER, 0, &[7, 0, 0, 0]);
                    // What it leaves behind must not reach the next pass.
                    gl.enable(glow::RASTERIZER_DISCARD);
                    gl.color_mask(false, false, false, false);
                },
            );
        }
        return Ok(());
    }
    // SAFETY: the commands read and write what was declared, and put the layouts back.
    unsafe {
        let device = frame.vulkan_handles()?.device;
        frame.raw_vulkan("copy", &reads, &writes, move |raw| {
            let commands = raw.command_buffer;
            let layouts =
                [vk::ImageLayout::TRANSFER_SRC_OPTIMAL, vk::ImageLayout::TRANSFER_DST_OPTIMAL];
            let layers = vk::ImageSubresourceLayers::default().layer_count(1);
            let layers = layers.aspect_mask(vk::ImageAspectFlags::COLOR);
            let region = vk::ImageCopy::default()
                .src_subresource(layers)
                .dst_subresource(layers)
                .dst_offset(vk::Offset3D { x: 1, y: 0, z: 0 })
                .extent(vk::Extent3D { width: 1, height: 1, depth: 1 });
            for (image, layout) in raw.images.iter().zip(layouts) {
                transition(&device, commands, image.raw, [image.layout, layout]);
            }
            let (from, to) = (raw.images[0].raw, raw.images[1].raw);
            device.cmd_copy_image(commands, from, layouts[0], to, layouts[1], &[region]);
            device.cmd_fill_buffer(commands, raw.buffers[0], 0, 4, 7);
            for (image, layout) in raw.images.iter().zip(layouts) {
                transition(&device, commands, image.raw, [layout, image.layout]);
            }
        });
    }
    Ok(())
}

/// The source is frame-local and asks not to be stored, so only the declaration keeps its pass.
#[test]
fn raw_commands_see_the_passes_before_them_and_are_seen_by_those_after() -> Outcome {
    on_each_backend(|device| {
        device.diagnostics().set_poison(true);
        let (blit, output) = (Blit::new(device)?, RenderTarget::sized(2, 1).build(device)?);
        let to = Texture::sized(2, 1).build(device)?;
        let _neighbour = Buffer::vertices(&[1_u32; 2]).build(device)?;
        let word = Buffer::vertices(&[1_u32, 2]).build(device)?;
        let (mut frame, mut pictures) = (device.frame(), Vec::new());
        for ink in [RED, GREEN] {
            let from = frame.local(RenderTarget::sized(1, 1))?;
            let mut pass = clearing(&from, ink)?;
            pass.set_store_color(false);
            frame.run(&pass, |_| {});
            raw_copy(&mut frame, &from, &to, &word)?;
            frame.run(&clearing(&output, BLUE)?, |draw| blit.draw(draw, &to));
            pictures.push((frame.read(&output), ink));
        }
        let bytes = frame.read_buffer(&word);
        frame.submit()?;
        assert_eq!(bytes.wait()?, [7, 0, 0, 0, 2, 0, 0, 0]);
        pictures.into_iter().try_for_each(|(picture, ink)| picture.wait()?.expect(&[ZERO, ink]))
    })
}

fn raw_on(
    backend: Backend,
    frame: &mut Frame<'_>,
    reads: &[Resource<'_>],
    run: impl FnOnce() + 'static,
) {
    // SAFETY: no command is recorded.
    unsafe {
        match backend {
            Backend::Vulkan => frame.raw_vulkan("upscale", reads, &[], |_| run()),
            Backend::Gl => frame.raw_gl("upscale", reads, &[], |_| run()),
        }
    }
}

#[test]
fn raw_commands_of_a_frame_that_fails_never_run() -> Outcome {
    on_each_backend(|device| {
        let (own, runs) = (device.caps().backend, Rc::new(Cell::new(0)));
        let other = BACKENDS[usize::from(own == BACKENDS[0])];
        let count = || {
            let runs = runs.clone();
            move || runs.set(runs.get() + 1)
        };
        let (sampler, ended) =
            (Sampler::linear().build(device)?, RenderTarget::sized(1, 1).build(device)?);
        ended.destroy();
        for (backend, reads, kind) in [
            (other, vec![], ErrorKind::Invalid),
            (own, vec![(&sampler).into()], ErrorKind::Invalid),
            (own, vec![(&ended).into()], ErrorKind::Destroyed),
        ] {
            let mut frame = device.frame();
            raw_on(own, &mut frame, &[], count());
            raw_on(backend, &mut frame, &reads, count());
            expect_error(frame.submit(), kind, &["upscale"])?;
        }
        raw_on(own, &mut device.frame(), &[], count());
        let mut frame = device.frame();
        raw_on(own, &mut frame, &[], count());
        frame.plan()?;
        assert_eq!(runs.get(), 0);
        frame.submit()?;
        assert_eq!((runs.get(), Rc::strong_count(&runs)), (1, 1));
        Ok(())
    })
}

#[test]
fn a_panic_in_raw_commands_leaves_the_device_working() -> Outcome {
    on_each_backend(|device| {
        let (backend, target) = (device.caps().backend, RenderTarget::sized(1, 1).build(device)?);
        let mut frame = device.frame();
        frame.run(&clearing(&target, RED)?, |_| {});
        raw_on(backend, &mut frame, &[(&target).into()], || {
            std::panic::resume_unwind(Box::new(()))
        });
        assert!(catch_unwind(AssertUnwindSafe(|| frame.submit())).is_err());
        clearing(&target, GREEN)?.render(device, |_| {})?;
        device.read(&target).wait()?.expect(&[GREEN])
    })
}
