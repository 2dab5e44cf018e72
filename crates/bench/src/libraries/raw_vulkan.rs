//! The floor on Vulkan: only the calls that a frame of sprites needs, with robust buffer access.

use super::{Library, Player, unplayed};
use crate::Result;
use crate::scene::{self, Draws, Image, Op, Pass, Scene};
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

mod device;
pub use device::RawVulkan;

const IMAGE_BYTES: u64 = 8 << 20;
const FORMAT: vk::Format = vk::Format::R8G8B8A8_UNORM;
const COLOR: vk::ImageAspectFlags = vk::ImageAspectFlags::COLOR;
const ALL_TEXELS: vk::ImageSubresourceRange = vk::ImageSubresourceRange {
    aspect_mask: COLOR,
    base_mip_level: 0,
    level_count: 1,
    base_array_layer: 0,
    layer_count: 1,
};

#[derive(Clone, Copy, Default)]
struct Surface {
    image: vk::Image,
    view: vk::ImageView,
    set: vk::DescriptorSet,
    framebuffer: vk::Framebuffer,
    extent: vk::Extent2D,
}

/// Images stay in the general layout, which spares the driver its transitions.
/// All of it is idle between `finish` and `submit`.
struct Loaded<'a> {
    gpu: &'a RawVulkan,
    images: Vec<Surface>,
    memory: vk::DeviceMemory,
    /// How far that is filled.
    image_bytes: u64,
    read_bytes: Option<usize>,
}

impl Library for RawVulkan {
    fn device_name(&self) -> String {
        self.name.clone()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        let info = vk::MemoryAllocateInfo::default().memory_type_index(self.image_memory_type);
        // SAFETY: the memory type is this device's.
        let memory =
            unsafe { self.device.allocate_memory(&info.allocation_size(IMAGE_BYTES), None) }?;
        let mut loaded =
            Loaded { gpu: self, memory, images: Vec::new(), image_bytes: 0, read_bytes: None };
        assert!(scene::draw_count(&scene.frames[0]) <= device::MAX_DRAWS);
        let mut staged = 0;
        self.begin()?;
        for image in &scene.images {
            let surface = loaded.surface(image)?;
            loaded.images.push(surface);
            if let Some(pixels) = &image.pixels {
                self.upload(&surface, pixels, staged);
                staged += pixels.len();
            } else {
                self.transfer(&surface, [Layout::UNDEFINED, Layout::GENERAL], |_| {});
            }
        }
        self.end()?;
        loaded.finish()?;
        Ok(Some(Box::new(loaded)))
    }
}

impl RawVulkan {
    fn begin(&self) -> Result<()> {
        let flags = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        let info = vk::CommandBufferBeginInfo::default().flags(flags);
        // SAFETY: the last submission has been waited for.
        unsafe {
            self.device.reset_command_pool(self.pool, Default::default())?;
            Ok(self.device.begin_command_buffer(self.commands, &info)?)
        }
    }

    fn end(&self) -> Result<()> {
        let commands = [self.commands];
        let info = vk::SubmitInfo::default().command_buffers(&commands);
        // SAFETY: the command buffer is recording, outside a pass, and the fence is unsignalled.
        unsafe {
            self.device.end_command_buffer(self.commands)?;
            Ok(self.device.queue_submit(self.queue, &[info], self.fence)?)
        }
    }

    /// Runs a copy of a whole image between two full barriers. None of this is in a timed frame.
    fn transfer(
        &self,
        surface: &Surface,
        layouts: [Layout; 2],
        copy: impl Fn(vk::BufferImageCopy),
    ) {
        let barrier = |from, to| {
            let any = Access::MEMORY_READ | Access::MEMORY_WRITE;
            let image = vk::ImageMemoryBarrier::default().image(surface.image);
            let image = image.subresource_range(ALL_TEXELS).old_layout(from).new_layout(to);
            let images = [image.src_access_mask(any).dst_access_mask(any)];
            let memory = [vk::MemoryBarrier::default().src_access_mask(any).dst_access_mask(any)];
            let (all, flags) = (Stage::ALL_COMMANDS, Default::default());
            let (device, then) = (&self.device, all | Stage::HOST);
            // SAFETY: the command buffer is recording, outside a pass.
            unsafe {
                device.cmd_pipeline_barrier(self.commands, all, then, flags, &memory, &[], &images)
            };
        };
        let layer = vk::ImageSubresourceLayers::default().aspect_mask(COLOR).layer_count(1);
        barrier(layouts[0], layouts[1]);
        copy(
            vk::BufferImageCopy::default()
                .image_subresource(layer)
                .image_extent(surface.extent.into()),
        );
        barrier(layouts[1], Layout::GENERAL);
    }

    fn upload(&self, to: &Surface, pixels: &[u8], offset: usize) {
        assert!(offset + pixels.len() <= device::HOST_BYTES);
        let layout = Layout::TRANSFER_DST_OPTIMAL;
        // SAFETY: the range is inside the idle, mapped buffer, and the pixels fill the image.
        self.transfer(to, [Layout::UNDEFINED, layout], |region| unsafe {
            self.mapped.add(offset).copy_from_nonoverlapping(pixels.as_ptr(), pixels.len());
            let regions = [region.buffer_offset(offset as u64)];
            self.device.cmd_copy_buffer_to_image(
                self.commands,
                self.host,
                to.image,
                layout,
                &regions,
            );
        });
    }

    fn download(&self, from: &Surface) -> usize {
        let bytes = (4 * from.extent.width * from.extent.height) as usize;
        assert!(bytes <= device::HOST_BYTES);
        let layout = Layout::TRANSFER_SRC_OPTIMAL;
        // SAFETY: the image fits in the buffer.
        self.transfer(from, [Layout::GENERAL, layout], |region| unsafe {
            self.device.cmd_copy_image_to_buffer(
                self.commands,
                from.image,
                layout,
                self.host,
                &[region],
            );
        });
        bytes
    }
}

impl Loaded<'_> {
    fn surface(&mut self, desc: &Image) -> Result<Surface> {
        use vk::ImageUsageFlags as Usage;
        let (gpu, device, side) = (self.gpu, &self.gpu.device, desc.side);
        let extent = vk::Extent2D { width: side, height: side };
        let usage = match desc.pixels {
            Some(_) => Usage::TRANSFER_DST,
            None => Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC,
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(FORMAT)
            .extent(extent.into())
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::SAMPLED);
        // SAFETY: every handle is this device's, and the image's memory is checked to suit it.
        unsafe {
            let image = device.create_image(&info, None)?;
            let needs = device.get_image_memory_requirements(image);
            let offset = self.image_bytes.next_multiple_of(needs.alignment);
            self.image_bytes = offset + needs.size;
            assert!(self.image_bytes <= IMAGE_BYTES);
            assert!(needs.memory_type_bits >> gpu.image_memory_type & 1 == 1);
            device.bind_image_memory(image, self.memory, offset)?;

            let info = vk::ImageViewCreateInfo::default().image(image).format(FORMAT);
            let info = info.view_type(vk::ImageViewType::TYPE_2D).subresource_range(ALL_TEXELS);
            let view = device.create_image_view(&info, None)?;

            let layouts = [gpu.set_layout];
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(gpu.descriptors);
            let set = device.allocate_descriptor_sets(&info.set_layouts(&layouts))?[0];
            let sampled = vk::DescriptorImageInfo::default().image_view(view);
            let sampled = [sampled.image_layout(Layout::GENERAL)];
            let write = vk::WriteDescriptorSet::default().dst_set(set).image_info(&sampled);
            let write = write.descriptor_type(vk::DescriptorType::SAMPLED_IMAGE);
            device.update_descriptor_sets(&[write], &[]);

            let mut surface = Surface { image, view, set, extent, ..Default::default() };
            if desc.pixels.is_none() {
                let views = [view];
                let info = vk::FramebufferCreateInfo::default().render_pass(gpu.render_pass);
                let info = info.attachments(&views).width(side).height(side).layers(1);
                surface.framebuffer = device.create_framebuffer(&info, None)?;
            }
            Ok(surface)
        }
    }

    fn pass(&self, pass: &Pass, first: bool, offset: &mut usize) -> Result<()> {
        let (Draws::Sprites(sprites), Some(clear)) = (&pass.draws, pass.start.clear()) else {
            return unplayed();
        };
        let &RawVulkan { ref device, commands, layout, pipeline, render_pass, .. } = self.gpu;
        let Surface { framebuffer, extent, .. } = self.images[pass.target];
        let clears = [vk::ClearValue { color: vk::ClearColorValue { float32: [clear; 4] } }];
        let begin = vk::RenderPassBeginInfo::default().render_pass(render_pass);
        let begin = begin.framebuffer(framebuffer).render_area(extent.into()).clear_values(&clears);
        let graphics = vk::PipelineBindPoint::GRAPHICS;
        // SAFETY: the command buffer is recording, no pass samples its own target, and the idle
        // uniform buffer has room for every draw.
        unsafe {
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            // State outlasts a pass, and a scene's targets are all of one size.
            if first {
                let side = extent.width as f32;
                let viewport = vk::Viewport::default().y(side).width(side).height(-side);
                device.cmd_bind_pipeline(commands, graphics, pipeline);
                device.cmd_set_viewport(commands, 0, &[viewport.max_depth(1.0)]);
                device.cmd_set_scissor(commands, 0, &[extent.into()]);
            }
            for sprite in sprites {
                let (set, bytes) =
                    (self.images[sprite.image].set, bytemuck::bytes_of(&sprite.uniforms));
                if let Some(uniforms) = &self.gpu.uniforms {
                    uniforms
                        .mapped
                        .add(*offset)
                        .copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
                    let (sets, offsets) = ([set, uniforms.set], [*offset as u32]);
                    device.cmd_bind_descriptor_sets(commands, graphics, layout, 0, &sets, &offsets);
                    *offset += uniforms.stride;
                } else {
                    device.cmd_bind_descriptor_sets(commands, graphics, layout, 0, &[set], &[]);
                    device.cmd_push_constants(
                        commands,
                        layout,
                        vk::ShaderStageFlags::VERTEX,
                        0,
                        bytes,
                    );
                }
                device.cmd_draw(commands, 3, 1, 0, 0);
            }
            device.cmd_end_render_pass(commands);
        }
        Ok(())
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        self.gpu.begin()?;
        let mut offset = 0;
        for (i, op) in ops.iter().enumerate() {
            match op {
                Op::Pass(pass) => self.pass(pass, i == 0, &mut offset)?,
                Op::Read(image) => self.read_bytes = Some(self.gpu.download(&self.images[*image])),
                _ => return unplayed(),
            }
        }
        self.gpu.end()
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        let RawVulkan { device, fence, mapped, .. } = self.gpu;
        // SAFETY: the fence has been submitted, and after it the coherent buffer holds the bytes.
        unsafe {
            device.wait_for_fences(&[*fence], true, u64::MAX)?;
            device.reset_fences(&[*fence])?;
            let read = |bytes| std::slice::from_raw_parts(*mapped, bytes).to_vec();
            Ok(self.read_bytes.take().map(read))
        }
    }

    fn gpu_bytes(&self) -> Option<u64> {
        Some(self.image_bytes)
    }
}

impl Drop for Loaded<'_> {
    fn drop(&mut self) {
        let device = &self.gpu.device;
        // SAFETY: the device is idle, or lost, and these objects are this scene's alone.
        unsafe {
            let _ = device.device_wait_idle();
            let _ = device.reset_descriptor_pool(self.gpu.descriptors, Default::default());
            for surface in &self.images {
                device.destroy_framebuffer(surface.framebuffer, None);
                device.destroy_image_view(surface.view, None);
                device.destroy_image(surface.image, None);
            }
            device.free_memory(self.memory, None);
        }
    }
}
