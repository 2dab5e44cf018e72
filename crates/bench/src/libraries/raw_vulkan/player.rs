//! A frame's commands in raw Vulkan.

use super::assets::{Assets, Mesh, SLOTS, Surface, Uniforms, index_type};
use super::device::{Mapped, Owner, RawVulkan};
use super::pipelines::{Pipeline, uniform_stages};
use crate::player::{Library, Player, Result, unplayed};
use crate::scene::{self, Call, Calls, Depth, Draws, Op, Part, Pass, Scene, Sprite};
use crate::wgsl::Form;
use ash::vk::{self, AccessFlags as Access, ImageLayout as Layout, PipelineStageFlags as Stage};

const GRAPHICS: vk::PipelineBindPoint = vk::PipelineBindPoint::GRAPHICS;

/// What one frame records into.
#[derive(Clone, Copy, Default)]
struct Slot {
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    fence: vk::Fence,
    is_pending: bool,
}

struct Loaded<'a> {
    owner: Owner<'a>,
    scene: &'a Scene,
    assets: Assets,
    /// For uploads and readbacks.
    host: Mapped,
    slots: [Slot; SLOTS],
    /// The next frame's slot. It is idle.
    slot: usize,
    read_bytes: Option<usize>,
}

impl Library for RawVulkan {
    fn device_name(&self) -> String {
        self.name.clone()
    }

    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>> {
        if self.form == Form::Pushed
            && scene.most_uniform_bytes() > self.limits.max_push_constants_size
        {
            return Ok(None);
        }
        let (owner, device, mut slots) = (Owner::new(self), &self.device, [Slot::default(); SLOTS]);
        for slot in &mut slots {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(self.family);
            let one = vk::CommandBufferAllocateInfo::default().command_buffer_count(1);
            // SAFETY: the descriptions are valid.
            unsafe {
                slot.pool = owner.keep(device.create_command_pool(&info, None))?;
                slot.commands = device.allocate_command_buffers(&one.command_pool(slot.pool))?[0];
                slot.fence = owner.keep(device.create_fence(&Default::default(), None))?;
            }
        }
        let bytes =
            scene.images.iter().map(|it| (4 * it.side * it.side * it.layers) as usize).sum();
        let usage = vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST;
        let (host, assets) =
            (owner.mapped(bytes, usage, Default::default())?, Assets::new(&owner, scene)?);
        let mut loaded = Loaded { owner, scene, assets, host, slots, slot: 0, read_bytes: None };
        let (recorder, mut staged) = (loaded.begin()?, 0);
        for (index, surface) in loaded.assets.images.iter().enumerate() {
            let pixels = scene.images.get(index).and_then(|image| image.pixels.as_deref());
            recorder.initialize(surface, &loaded.host, pixels.map(|pixels| (pixels, staged)));
            staged += pixels.map_or(0, <[u8]>::len);
        }
        loaded.end()?;
        loaded.finish()?;
        Ok(Some(Box::new(loaded)))
    }
}

/// A command buffer that is recording, and whose slot of the arena is idle. Every `unsafe` block
/// of its methods rests on that, and on the scene being valid.
struct Recorder<'a> {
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

impl Recorder<'_> {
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
    fn initialize(&self, to: &Surface, host: &Mapped, pixels: Option<(&[u8], usize)>) {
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

    fn download(&self, from: &Surface, host: &Mapped) -> usize {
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

    fn pass(&mut self, pass: &Pass) -> Result<()> {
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

impl Loaded<'_> {
    fn begin(&self) -> Result<Recorder<'_>> {
        let (device, Slot { pool, commands, is_pending, .. }) =
            (&self.owner.gpu.device, self.slots[self.slot]);
        assert!(!is_pending);
        let flags = vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT;
        // SAFETY: the slot is idle.
        unsafe {
            device.reset_command_pool(pool, Default::default())?;
            device.begin_command_buffer(
                commands,
                &vk::CommandBufferBeginInfo::default().flags(flags),
            )?;
        }
        Ok(Recorder {
            device,
            scene: self.scene,
            assets: &self.assets,
            commands,
            slot: self.slot,
            stages: uniform_stages(self.scene),
            offset: self.assets.uniforms.map_or(0, |it| it.starts[self.slot] as usize),
            pipeline: Pipeline::default(),
            covered: None,
        })
    }

    fn end(&mut self) -> Result<()> {
        let (gpu, slot) = (self.owner.gpu, &mut self.slots[self.slot]);
        let info = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&slot.commands));
        // SAFETY: the command buffer is recording, outside a pass, and the fence is unsignalled.
        unsafe {
            gpu.device.end_command_buffer(slot.commands)?;
            gpu.device.queue_submit(gpu.queue, &[info], slot.fence)?;
        }
        (slot.is_pending, self.slot) = (true, (self.slot + 1) % SLOTS);
        Ok(())
    }

    fn wait(&mut self, slot: usize) -> Result<()> {
        let (device, slot) = (&self.owner.gpu.device, &mut self.slots[slot]);
        if std::mem::take(&mut slot.is_pending) {
            // SAFETY: the fence has been submitted.
            unsafe {
                device.wait_for_fences(&[slot.fence], true, u64::MAX)?;
                device.reset_fences(&[slot.fence])?;
            }
        }
        Ok(())
    }

    /// With timers, which are reset here, each pass writes two.
    fn play(&mut self, ops: &[Op], timers: Option<(vk::QueryPool, u32)>) -> Result<()> {
        let (mut recorder, mut read_bytes, mut written) = (self.begin()?, None, 0..);
        let Recorder { device, commands, assets, slot, .. } = recorder;
        let mut stamp = || {
            if let (Some((pool, count)), Some(query)) = (timers, written.next()) {
                // SAFETY: the command buffer is recording, outside a pass, and the pool is idle.
                unsafe {
                    (query == 0).then(|| device.cmd_reset_query_pool(commands, pool, 0, count));
                    device.cmd_write_timestamp(commands, Stage::BOTTOM_OF_PIPE, pool, query);
                }
            }
        };
        for op in ops {
            match *op {
                Op::Pass(ref pass) => {
                    stamp();
                    recorder.pass(pass)?;
                    stamp();
                }
                // SAFETY: a buffer that frames write has a part for this slot, which is idle.
                Op::WriteBuffer { buffer, offset: 0, ref bytes } => unsafe {
                    assets.arena.write(assets.offsets[buffer][slot] as usize, bytes);
                },
                Op::Read(image) => {
                    read_bytes = Some(recorder.download(&assets.images[image], &self.host))
                }
                _ => return unplayed(),
            }
        }
        self.read_bytes = read_bytes;
        self.end()
    }
}

impl Player for Loaded<'_> {
    fn submit(&mut self, ops: &[Op]) -> Result<()> {
        self.play(ops, None)
    }

    fn finish(&mut self) -> Result<Option<Vec<u8>>> {
        (0..SLOTS).try_for_each(|slot| self.wait(slot))?;
        self.slot = 0;
        // SAFETY: the copy is done, so the coherent buffer holds the bytes.
        let read = |bytes| unsafe { std::slice::from_raw_parts(self.host.bytes, bytes).to_vec() };
        Ok(self.read_bytes.take().map(read))
    }

    fn pace(&mut self) -> Result<bool> {
        self.wait(self.slot).map(|()| true)
    }

    fn gpu_time(&mut self, ops: &[Op]) -> Result<Option<f64>> {
        let (gpu, mut times) = (self.owner.gpu, vec![0u64; 2 * scene::passes(ops).count()]);
        let (owner, count) = (Owner::new(gpu), times.len() as u32);
        let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP);
        // SAFETY: the description is valid.
        let pool =
            owner.keep(unsafe { gpu.device.create_query_pool(&info.query_count(count), None) })?;
        self.play(ops, Some((pool, count)))?;
        self.finish()?;
        // SAFETY: every query has been written.
        unsafe {
            gpu.device.get_query_pool_results(pool, 0, &mut times, vk::QueryResultFlags::TYPE_64)
        }?;
        let ticks: u64 = times.chunks(2).map(|pass| pass[1].saturating_sub(pass[0])).sum();
        Ok(Some(ticks as f64 * f64::from(gpu.limits.timestamp_period) / 1e3))
    }

    fn gpu_bytes(&self) -> Option<u64> {
        Some(self.owner.allocated.get() - self.host.size as u64)
    }
}
