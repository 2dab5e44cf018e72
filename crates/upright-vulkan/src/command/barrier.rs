//! Barriers and layout transitions around all work that is not a render pass.
//!
//! Every barrier orders all memory, so nothing is tracked. A transfer or dispatch waits only for the
//! stages that can use its images and buffers, and only those wait for it. A transfer leaves its
//! images in their transfer layouts, and the next barrier brings them back to rest. A run of copies
//! thus costs one barrier each.

use crate::device::gpu::Gpu;
use crate::resource::subpass::IMAGE_STAGES;
use arrayvec::ArrayVec;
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
    pub const DISPATCH: Self =
        Self(Stages::COMPUTE_SHADER, either(Access::SHADER_READ, Access::SHADER_WRITE));
    pub const HOST: Self = Self(Stages::HOST, Access::HOST_READ);
    /// Presentation waits on a semaphore, which needs no access.
    pub const NOTHING: Self = Self(Stages::BOTTOM_OF_PIPE, Access::empty());
    pub const VERTEX_READS: Self = Self(Stages::VERTEX_SHADER, Access::SHADER_READ);

    /// The writes of transfers, of dispatches and of these stages of drawing.
    pub fn earlier(stages: Stages) -> Self {
        Self(stages | Stages::TRANSFER | Stages::COMPUTE_SHADER, Self::EARLIER.1)
    }

    /// All accesses of those.
    pub fn later(stages: Stages) -> Self {
        Self(Self::earlier(stages).0, Self::LATER.1)
    }
}

const fn either(a: Access, b: Access) -> Access {
    Access::from_raw(a.as_raw() | b.as_raw())
}

/// Layers of one level, which change layout together. A volume's level is all its
/// remaining layers, which means every slice in each version of Vulkan.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Subresources {
    pub image: vk::Image,
    pub aspects: vk::ImageAspectFlags,
    pub level: u32,
    /// The first, and one past the last.
    pub layers: [u32; 2],
    pub rest: ImageLayout,
}

impl Subresources {
    fn overlap(&self, other: &Self) -> bool {
        (self.image, self.level) == (other.image, other.level)
            && self.layers[0] < other.layers[1]
            && other.layers[0] < self.layers[1]
    }
}

/// What a transfer has taken out of its resting layout, and into which.
type Held = ArrayVec<(Subresources, ImageLayout), 2>;

pub(crate) type Transitions = Vec<vk::ImageMemoryBarrier<'static>>;

/// A primary command buffer that is recording, with the barriers that it is still owed.
pub(crate) struct Recorder<'a> {
    pub gpu: &'a Gpu,
    pub commands: vk::CommandBuffer,
    /// For the next barrier to make.
    transitions: &'a mut Transitions,
    /// Set during a run of transfers.
    held: Option<Held>,
    /// The stages of drawing that must wait for that run.
    waiting: Stages,
}

impl<'a> Recorder<'a> {
    pub fn new(gpu: &'a Gpu, commands: vk::CommandBuffer, scratch: &'a mut Transitions) -> Self {
        scratch.clear();
        Self { gpu, commands, transitions: scratch, held: None, waiting: Stages::empty() }
    }

    /// Has the next barrier move a whole image from the first layout to the second.
    pub fn transition_image(
        &mut self,
        image: vk::Image,
        aspects: vk::ImageAspectFlags,
        layouts: [ImageLayout; 2],
    ) {
        let range = vk::ImageSubresourceRange::default()
            .aspect_mask(aspects)
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS);
        self.push(image, range, layouts);
    }

    /// Likewise, for a part of one.
    pub fn transition(&mut self, part: &Subresources, layouts: [ImageLayout; 2]) {
        let range = vk::ImageSubresourceRange {
            aspect_mask: part.aspects,
            base_mip_level: part.level,
            level_count: 1,
            base_array_layer: part.layers[0],
            layer_count: part.layers[1] - part.layers[0],
        };
        if layouts[0] != layouts[1] {
            self.push(part.image, range, layouts);
        }
    }

    fn push(
        &mut self,
        image: vk::Image,
        range: vk::ImageSubresourceRange,
        [old, new]: [ImageLayout; 2],
    ) {
        self.transitions.push(
            vk::ImageMemoryBarrier::default()
                .old_layout(old)
                .new_layout(new)
                .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
                .image(image)
                .subresource_range(range),
        );
    }

    /// Orders all memory, and the collected transitions, between two scopes.
    pub fn barrier(&mut self, before: Scope, after: Scope) {
        for image in self.transitions.iter_mut() {
            (image.src_access_mask, image.dst_access_mask) = (before.1, after.1);
        }
        let memory =
            [vk::MemoryBarrier::default().src_access_mask(before.1).dst_access_mask(after.1)];
        let (device, flags) = (&self.gpu.device, vk::DependencyFlags::empty());
        // SAFETY: the command buffer is recording outside a pass, and each transition starts from
        // the layout that its subresources are in, or from an undefined one.
        unsafe {
            device.cmd_pipeline_barrier(
                self.commands,
                before.0,
                after.0,
                flags,
                &memory,
                &[],
                self.transitions,
            )
        };
        self.transitions.clear();
    }

    /// Orders all that came before against all that follows, and leaves every image at rest.
    pub fn full_barrier(&mut self) {
        self.release(Scope::EARLIER, Scope::LATER);
    }

    /// Ends a run of transfers, if there was one.
    #[inline]
    pub fn end_transfers(&mut self) {
        if self.held.is_some() {
            self.release(Scope::TRANSFER, Scope::later(self.waiting));
        }
    }

    fn release(&mut self, before: Scope, after: Scope) {
        for (part, layout) in self.held.take().unwrap_or_default() {
            self.transition(&part, [layout, part.rest]);
        }
        self.barrier(before, after);
        self.waiting = Stages::empty();
    }

    /// Readies a transfer, and gives the layouts of its source and destination images. `stages`
    /// are those of drawing that can use its buffers.
    pub fn begin_transfer(
        &mut self,
        from: Option<Subresources>,
        to: Option<Subresources>,
        mut stages: Stages,
    ) -> [ImageLayout; 2] {
        if from.or(to).is_some() {
            stages |= IMAGE_STAGES;
        }
        let mut layouts = [ImageLayout::TRANSFER_SRC_OPTIMAL, ImageLayout::TRANSFER_DST_OPTIMAL];
        let wanted: Held = match (from, to) {
            (Some(from), Some(to)) if from.overlap(&to) => {
                let layers = [from.layers[0].min(to.layers[0]), from.layers[1].max(to.layers[1])];
                layouts = [ImageLayout::GENERAL; 2];
                Held::from_iter([(Subresources { layers, ..from }, ImageLayout::GENERAL)])
            }
            _ => [from, to]
                .into_iter()
                .zip(layouts)
                .filter_map(|(part, layout)| Some((part?, layout)))
                .collect(),
        };
        // One barrier must not move a subresource twice.
        let straddles =
            |old: &Subresources| wanted.iter().any(|(new, _)| new != old && new.overlap(old));
        if self.held.iter().flatten().any(|(old, _)| straddles(old)) {
            self.end_transfers();
        }
        let held = self.held.take().unwrap_or_default();
        let layout_in = |list: &Held, part: &Subresources| {
            list.iter().find(|it| it.0 == *part).map_or(part.rest, |it| it.1)
        };
        let released = held.iter().filter(|old| wanted.iter().all(|new| new.0 != old.0));
        for (part, _) in released.chain(&wanted) {
            self.transition(part, [layout_in(&held, part), layout_in(&wanted, part)]);
        }
        self.barrier(Scope::earlier(stages), Scope::TRANSFER);
        (self.held, self.waiting) = (Some(wanted), self.waiting | stages);
        layouts
    }
}
