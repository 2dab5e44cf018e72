//! Batched barriers around work that is not a render pass.

use crate::gpu::Gpu;
use crate::image::Image;
use ash::vk::{self, AccessFlags as Access, ImageLayout, PipelineStageFlags as Stages};

/// One side of a barrier: some stages, and their accesses.
#[derive(Clone, Copy)]
pub(crate) struct Scope(Stages, Access);

impl Scope {
    pub const EARLIER: Self = Self(Stages::ALL_COMMANDS, Access::MEMORY_WRITE);
    pub const LATER: Self =
        Self(Stages::ALL_COMMANDS, either(Access::MEMORY_READ, Access::MEMORY_WRITE));
    pub const TRANSFER: Self =
        Self(Stages::TRANSFER, either(Access::TRANSFER_READ, Access::TRANSFER_WRITE));
    pub const HOST: Self = Self(Stages::HOST, Access::HOST_READ);
    /// Presentation waits on a semaphore, which needs no access.
    pub const NOTHING: Self = Self(Stages::BOTTOM_OF_PIPE, Access::empty());
}

const fn either(a: Access, b: Access) -> Access {
    Access::from_raw(a.as_raw() | b.as_raw())
}

/// The layout transitions that the next barrier makes.
#[derive(Default)]
pub(crate) struct Barrier(Vec<vk::ImageMemoryBarrier<'static>>);

impl Barrier {
    pub fn transition_range(
        &mut self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        [old, new]: [ImageLayout; 2],
    ) {
        self.0.push(
            vk::ImageMemoryBarrier::default()
                .old_layout(old)
                .new_layout(new)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(image)
                .subresource_range(range),
        );
    }

    /// Moves some layers of one level from the first layout to the second.
    pub fn transition(
        &mut self,
        image: &Image,
        layers: vk::ImageSubresourceLayers,
        layouts: [ImageLayout; 2],
    ) {
        let range = vk::ImageSubresourceRange {
            aspect_mask: image.all_aspects(),
            base_mip_level: layers.mip_level,
            level_count: 1,
            base_array_layer: layers.base_array_layer,
            layer_count: layers.layer_count,
        };
        self.transition_range(image.raw, range, layouts);
    }

    /// Orders all memory, and the collected transitions, between two scopes.
    pub fn record(&mut self, gpu: &Gpu, commands: vk::CommandBuffer, before: Scope, after: Scope) {
        for image in &mut self.0 {
            (image.src_access_mask, image.dst_access_mask) = (before.1, after.1);
        }
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(before.1).dst_access_mask(after.1)];
        let flags = vk::DependencyFlags::empty();
        // SAFETY: the command buffer is recording outside a pass, and each transition starts from
        // the layout that its subresources are in, or from an undefined one.
        unsafe {
            gpu.device.cmd_pipeline_barrier(
                commands,
                before.0,
                after.0,
                flags,
                &memory,
                &[],
                &self.0,
            )
        };
        self.0.clear();
    }
}

/// Every level and layer.
pub(crate) fn whole(aspect_mask: vk::ImageAspectFlags) -> vk::ImageSubresourceRange {
    vk::ImageSubresourceRange::default()
        .aspect_mask(aspect_mask)
        .level_count(vk::REMAINING_MIP_LEVELS)
        .layer_count(vk::REMAINING_ARRAY_LAYERS)
}
