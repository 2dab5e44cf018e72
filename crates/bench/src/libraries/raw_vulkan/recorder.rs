//! Raw Vulkan's commands, for passes and for the copies around them.

use super::assets::{Assets, Mesh, Surface, Uniforms, index_type};
use super::device::Mapped;
use super::pipelines::{Pipeline, uniform_stages};
use crate::player::{Result, unplayed};
use crate::scene::{Call, Calls, Depth, Draws, Part, Pass, Scene, Sprite};
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// A command buffer that is recording, and whose slot of the arena is idle. Every `unsafe` block
/// of its methods rests on that, and on the scene being valid.
pub struct Recorder<'a> {
    device: &'a ash::Device,
    scene: &'a Scene,
    assets: &'a Assets,
    commands: vk::CommandBuffer,
    slot: usize,
    stages: vk::ShaderStageFlags,
    /// Of the next uniforms in the arena.
    offset: usize,
    pipeline: Pipeline,
    /// The side of the viewport and scissor, while they cover a target. They outlast a pass.
    covered: Option<u32>,
}

impl<'a> Recorder<'a> {
    pub fn new(
        device: &'a ash::Device,
        scene: &'a Scene,
        assets: &'a Assets,
        commands: vk::CommandBuffer,
        slot: usize,
    ) -> Self {
        let (stages, offset) =
            (uniform_stages(scene), assets.uniforms.map_or(0, |it| it.starts[slot] as usize));
        Self {
            device,
            scene,
            assets,
            commands,
            slot,
            stages,
            offset,
            pipeline: Pipeline::default(),
            covered: None,
        }
    }

    /// Runs a copy of a whole image between two full barriers. None of this is in a timed frame.
    fn transfer(&self, surface: &Surface, from: Layout, copy: impl Fn(&[vk::BufferImageCopy])) {
        let barrier = |from| {
            let any = Access::MEMORY_READ | Access::MEMORY_WRITE;
            let image = vk::ImageMemoryBarrier::default().image(surface.image);
            let image = image.subresource_range(surface.whole).old_layout(from);
            let images =
                [image.new_layout(Layout::GENERAL).src_access_mask(any).dst_access_mask(any)];
            let memory = [vk::MemoryBarrier::default().src_access_mask(any).dst_access_mask(any)];
            let (all, flags) = (Stage::ALL_COMMANDS, Default::default());
            let (device, then) = (self.device, all | Stage::HOST);
            // SAFETY: see the type; no pass is open.
            unsafe {
                device.cmd_pipeline_barrier(self.commands, all, then, flags, &memory, &[], &images)
            };
        };
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(surface.whole.aspect_mask);
        let region = vk::BufferImageCopy::default().image_extent(surface.extent.into());
        barrier(from);
        copy(&[region.image_subresource(layers.layer_count(surface.whole.layer_count))]);
        barrier(Layout::GENERAL);
    }

    /// Gives an image its layout and any pixels, which are staged at an offset.
    pub fn initialize(&self, to: &Surface, host: &Mapped, pixels: Option<(&[u8], usize)>) {
        self.transfer(to, Layout::UNDEFINED, |whole| {
            let Some((pixels, offset)) = pixels else { return };
            let (commands, regions) = (self.commands, [whole[0].buffer_offset(offset as u64)]);
            // SAFETY: see the type; the staging buffer is idle, and the pixels fill the image.
            unsafe {
                host.write(offset, pixels);
                self.device.cmd_copy_buffer_to_image(
                    commands,
                    host.buffer,
                    to.image,
                    Layout::GENERAL,
                    &regions,
                );
            }
        });
    }

    pub fn download(&self, from: &Surface, host: &Mapped) -> usize {
        // SAFETY: see the type; the buffer has room for every image.
        self.transfer(from, Layout::GENERAL, |whole| unsafe {
            self.device.cmd_copy_image_to_buffer(
                self.commands,
                from.image,
                Layout::GENERAL,
                host.buffer,
                whole,
            );
        });
        (4 * from.extent.width * from.extent.height) as usize
    }

    fn set_pipeline(&mut self, index: usize) {
        let next = self.assets.pipelines[index];
        if std::mem::replace(&mut self.pipeline, next).pipeline != next.pipeline {
            // SAFETY: see the type.
            unsafe { self.device.cmd_bind_pipeline(self.commands, GRAPHICS, next.pipeline) };
        }
    }

    fn set_viewport(&self, [x, y, width, height]: [f32; 4]) {
        let (y, height) = (y + height, -height);
        let viewport = vk::Viewport { x, y, width, height, min_depth: 0.0, max_depth: 1.0 };
        // SAFETY: see the type.
        unsafe { self.device.cmd_set_viewport(self.commands, 0, &[viewport]) };
    }

    /// Passes a draw's uniforms, and in the same call where it can, binds the set before theirs.
    #[inline(always)]
    fn set_uniforms(&mut self, bytes: &[u8], before: Option<vk::DescriptorSet>) {
        let Self { device, commands, pipeline: Pipeline { layout, uniforms_group, .. }, .. } =
            *self;
        // SAFETY: see the type; the slot has room for the uniforms of every draw.
        let bind = |first, sets: &[_], offsets: &[_]| unsafe {
            device.cmd_bind_descriptor_sets(commands, GRAPHICS, layout, first, sets, offsets);
        };
        let Some(Uniforms { set, alignment, .. }) = self.assets.uniforms else {
            before.into_iter().for_each(|set| bind(uniforms_group - 1, &[set], &[]));
            // SAFETY: see the type.
            return unsafe { device.cmd_push_constants(commands, layout, self.stages, 0, bytes) };
        };
        // SAFETY: see the type.
        unsafe { self.assets.arena.write(self.offset, bytes) };
        match before {
            Some(before) => bind(uniforms_group - 1, &[before, set], &[self.offset as u32]),
            None => bind(uniforms_group, &[set], &[self.offset as u32]),
        }
        self.offset += (bytes.len() + alignment - 1) & !(alignment - 1);
    }

    fn sprites(&mut self, sprites: &[Sprite]) {
        self.set_pipeline(0);
        for sprite in sprites {
            let set = self.assets.groups[sprite.image].1[0];
            self.set_uniforms(bytemuck::bytes_of(&sprite.uniforms), Some(set));
            // SAFETY: see the type.
            unsafe { self.device.cmd_draw(self.commands, 3, 1, 0, 0) };
        }
    }

    fn calls(&mut self, all: &Calls) -> Result<()> {
        let Self { device, commands, assets, slot, .. } = *self;
        let (arena, mut uniforms) = (assets.arena.buffer, all.uniforms());
        let place = |buffer: usize| assets.offsets[buffer][slot];
        for call in &all.calls {
            if let Some(bytes) = call.uniforms(&mut uniforms) {
                self.set_uniforms(bytes, None);
            }
            // SAFETY: see the type.
            unsafe {
                match *call {
                    Call::Pipeline(pipeline) => self.set_pipeline(pipeline),
                    Call::Bind(group) => {
                        let ((number, sets), layout) =
                            (&assets.groups[group], self.pipeline.layout);
                        device.cmd_bind_descriptor_sets(
                            commands,
                            GRAPHICS,
                            layout,
                            *number,
                            &[sets[slot]],
                            &[],
                        );
                    }
                    Call::Vertices { slot, buffer } => {
                        device.cmd_bind_vertex_buffers(commands, slot, &[arena], &[place(buffer)]);
                    }
                    Call::Indices(buffer) => {
                        let kind = index_type(&self.scene.buffers[buffer]);
                        let (from, at) =
                            assets.apart[buffer].map_or((arena, place(buffer)), |own| (own, 0));
                        device.cmd_bind_index_buffer(commands, from, at, kind);
                    }
                    Call::Viewport(area) => {
                        self.set_viewport(area.map(f32::from));
                        self.covered = None;
                    }
                    Call::Scissor([x, y, width, height]) => {
                        let offset = vk::Offset2D { x: x.into(), y: y.into() };
                        let extent = vk::Extent2D { width: width.into(), height: height.into() };
                        device.cmd_set_scissor(commands, 0, &[vk::Rect2D { offset, extent }]);
                        self.covered = None;
                    }
                    Call::Triangles(instances) => device.cmd_draw(commands, 3, instances, 0, 0),
                    Call::Mesh(mesh) => {
                        let Mesh { vertices, indices, index_type, count } = assets.meshes[mesh];
                        device.cmd_bind_vertex_buffers(commands, 0, &[arena], &[vertices]);
                        device.cmd_bind_index_buffer(commands, arena, indices, index_type);
                        device.cmd_draw_indexed(commands, count, 1, 0, 0, 0);
                    }
                    Call::Indexed(Part { count, first, base_vertex, instance, .. }) => {
                        device.cmd_draw_indexed(commands, count, 1, first, base_vertex, instance);
                    }
                    Call::Indirect { buffer, offset, count } => {
                        let offset = place(buffer) + u64::from(offset);
                        device.cmd_draw_indexed_indirect(
                            commands,
                            arena,
                            offset,
                            count,
                            Part::BYTES,
                        );
                    }
                    Call::Queried(_) => return unplayed(),
                }
            }
        }
        Ok(())
    }

    pub fn pass(&mut self, pass: &Pass) -> Result<()> {
        let Some(clear) = pass.start.clear() else { return unplayed() };
        let Surface { framebuffer, render_pass, extent, .. } = self.assets.images[pass.target];
        let clears = [
            vk::ClearValue { color: vk::ClearColorValue { float32: [clear; 4] } },
            vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } },
        ];
        let clears = match self.scene.images[pass.target].depth {
            Depth::Only => &clears[1..],
            Depth::Own => &clears,
            Depth::None | Depth::Of(_) => &clears[..1],
        };
        let begin = vk::RenderPassBeginInfo::default().render_pass(render_pass);
        let begin = begin.framebuffer(framebuffer).render_area(extent.into()).clear_values(clears);
        // SAFETY: see the type.
        unsafe {
            self.device.cmd_begin_render_pass(self.commands, &begin, vk::SubpassContents::INLINE);
            if self.covered.replace(extent.width) != Some(extent.width) {
                self.set_viewport([0.0, 0.0, extent.width as f32, extent.height as f32]);
                self.device.cmd_set_scissor(self.commands, 0, &[extent.into()]);
            }
            match &pass.draws {
                Draws::Sprites(sprites) => self.sprites(sprites),
                Draws::Calls(all) => self.calls(all)?,
                Draws::Recorded => return unplayed(),
            }
            self.device.cmd_end_render_pass(self.commands);
        }
        Ok(())
    }
}
