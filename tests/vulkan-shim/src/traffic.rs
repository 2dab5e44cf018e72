//! Counts the bytes that a tiling GPU would move, from the commands that are recorded.
//!
//! An attachment counts when it is loaded and when it is stored. A sampled image counts whole, once
//! for each render pass in which it is bound during a draw. A copy counts on both sides.

use crate::device::{Image, newest};
use crate::{Allocator, Shim, slice, with};
use ash::vk::{self, Result as Code};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Bytes between a GPU's tiles and its memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// Into attachments, as passes begin.
    pub loaded: u64,
    /// Out of attachments, as passes end.
    pub stored: u64,
    /// By shaders.
    pub sampled: u64,
    /// Read and written by copies, blits and resolve commands.
    pub copied: u64,
}

impl Traffic {
    /// All of them.
    pub fn total(&self) -> u64 {
        self.loaded + self.stored + self.sampled + self.copied
    }
}

#[derive(Default)]
struct Recording {
    sets: BTreeMap<u32, vk::DescriptorSet>,
    /// During the open pass, or in all of a secondary.
    sampled: HashSet<vk::ImageView>,
}

#[derive(Default)]
pub(crate) struct Counter {
    view_bytes: HashMap<vk::ImageView, u64>,
    /// Each set's sampled images, by binding.
    sets: HashMap<vk::DescriptorSet, HashMap<u32, Vec<vk::ImageView>>>,
    recordings: HashMap<vk::CommandBuffer, Recording>,
}

/// Compressed formats count as one byte, which is the most that they take.
fn texel_bytes(format: vk::Format) -> u64 {
    use vk::Format as F;
    let ends = [
        (F::R8_SRGB, 1),
        (F::R8G8_SRGB, 2),
        (F::A2B10G10R10_SINT_PACK32, 4),
        (F::R16_SFLOAT, 2),
        (F::R16G16_SFLOAT, 4),
        (F::R16G16B16A16_SFLOAT, 8),
        (F::R32_SFLOAT, 4),
        (F::R32G32_SFLOAT, 8),
        (F::R32G32B32A32_SFLOAT, 16),
        (F::E5B9G9R9_UFLOAT_PACK32, 4),
        (F::D16_UNORM, 2),
        (F::D24_UNORM_S8_UINT, 4),
        (F::D32_SFLOAT_S8_UINT, 5),
    ];
    ends.iter().find(|(last, _)| format <= *last).map_or(1, |(_, bytes)| *bytes)
}

fn has_stencil(format: vk::Format) -> bool {
    (vk::Format::S8_UINT..=vk::Format::D32_SFLOAT_S8_UINT).contains(&format)
}

fn bytes(image: &Image, [width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height) * u64::from(image.samples) * texel_bytes(image.format)
}

/// Counts one side of a copy.
fn copy(image: vk::Image, extents: impl Iterator<Item = vk::Extent3D>) {
    with(|shim| {
        let image = *newest(&mut shim.images, image);
        let each = extents.map(|it| bytes(&image, [it.width, it.height]) * u64::from(it.depth));
        shim.traffic.copied += each.sum::<u64>();
    });
}

fn draw(commands: vk::CommandBuffer) {
    with(|Shim { counter: Counter { sets, recordings, .. }, .. }| {
        let Recording { sets: bound, sampled } = recordings.entry(commands).or_default();
        sampled.extend(
            bound.values().filter_map(|set| sets.get(set)).flat_map(HashMap::values).flatten(),
        );
    });
}

hooks! {
    next = crate::below::<1>;

    fn vkCreateImageView(
        device: vk::Device, info: *const vk::ImageViewCreateInfo, host: Allocator,
        out: *mut vk::ImageView,
    ) -> Code = |next| {
        let (code, range) = (next(device, info, host, out), (*info).subresource_range);
        with(|shim| {
            let image = *newest(&mut shim.images, (*info).image);
            // Either count may stand for all that remain.
            let levels = (range.base_mip_level..image.levels).take(range.level_count as usize);
            let layers = match range.layer_count {
                vk::REMAINING_ARRAY_LAYERS => image.layers - range.base_array_layer,
                count => count,
            };
            let layer: u64 = levels.map(|it| bytes(&image, image.size.map(|side| (side >> it).max(1)))).sum();
            shim.counter.view_bytes.insert(*out, layer * u64::from(layers));
        });
        code
    };
    fn vkAllocateDescriptorSets(
        device: vk::Device, info: *const vk::DescriptorSetAllocateInfo, out: *mut vk::DescriptorSet,
    ) -> Code = |next| {
        let code = next(device, info, out);
        for set in slice(out, (*info).descriptor_set_count) {
            with(|shim| shim.counter.sets.remove(set));
        }
        code
    };
    fn vkUpdateDescriptorSets(
        device: vk::Device, write_count: u32, writes: *const vk::WriteDescriptorSet, copy_count: u32,
        copies: *const vk::CopyDescriptorSet,
    ) = |next| {
        with(|Shim { counter: Counter { sets, .. }, .. }| {
            let is_sampled = |it: &&vk::WriteDescriptorSet| it.descriptor_type == vk::DescriptorType::SAMPLED_IMAGE;
            for it in slice(writes, write_count).iter().filter(is_sampled) {
                let views = slice(it.p_image_info, it.descriptor_count).iter().map(|it| it.image_view);
                sets.entry(it.dst_set).or_default().insert(it.dst_binding, views.collect());
            }
            for it in slice(copies, copy_count) {
                let views = sets.get(&it.src_set).and_then(|set| set.get(&it.src_binding)).cloned();
                sets.entry(it.dst_set).or_default().insert(it.dst_binding, views.unwrap_or_default());
            }
        });
        next(device, write_count, writes, copy_count, copies)
    };
    fn vkBeginCommandBuffer(commands: vk::CommandBuffer, info: *const vk::CommandBufferBeginInfo)
    -> Code = |next| {
        with(|shim| shim.counter.recordings.remove(&commands));
        next(commands, info)
    };
    fn vkCmdBindDescriptorSets(
        commands: vk::CommandBuffer, point: vk::PipelineBindPoint, layout: vk::PipelineLayout,
        first: u32, count: u32, sets: *const vk::DescriptorSet, offset_count: u32, offsets: *const u32,
    ) = |next| {
        if point == vk::PipelineBindPoint::GRAPHICS {
            let bound = (first..).zip(slice(sets, count).iter().copied());
            with(|shim| shim.counter.recordings.entry(commands).or_default().sets.extend(bound));
        }
        next(commands, point, layout, first, count, sets, offset_count, offsets)
    };

    fn vkCmdBeginRenderPass(
        commands: vk::CommandBuffer, info: *const vk::RenderPassBeginInfo,
        contents: vk::SubpassContents,
    ) = |next| {
        next(commands, info, contents);
        let vk::Extent2D { width, height } = (*info).render_area.extent;
        with(|shim| {
            for it in &shim.passes.last().expect("the pass has been noted").attachments {
                let all = bytes(&it.image, [width, height]);
                // Vulkan ignores the stencil operations of a format without stencil.
                let aspects = if has_stencil(it.image.format) { 2 } else { 1 };
                let stores = [it.store, it.stencil_store][..aspects].contains(&vk::AttachmentStoreOp::STORE);
                let loads = [it.load, it.stencil_load][..aspects].contains(&vk::AttachmentLoadOp::LOAD);
                shim.traffic.loaded += all * u64::from(loads);
                shim.traffic.stored += all * u64::from(stores);
            }
        });
    };
    fn vkCmdDraw(commands: vk::CommandBuffer, count: u32, instances: u32, first: u32, base: u32)
    = |next| {
        draw(commands);
        next(commands, count, instances, first, base)
    };
    fn vkCmdDrawIndexed(
        commands: vk::CommandBuffer, count: u32, instances: u32, first: u32, offset: i32, base: u32,
    ) = |next| {
        draw(commands);
        next(commands, count, instances, first, offset, base)
    };
    fn vkCmdDrawIndirect(commands: vk::CommandBuffer, from: vk::Buffer, at: u64, count: u32, stride: u32)
    = |next| {
        draw(commands);
        next(commands, from, at, count, stride)
    };
    fn vkCmdDrawIndexedIndirect(
        commands: vk::CommandBuffer, from: vk::Buffer, at: u64, count: u32, stride: u32,
    ) = |next| {
        draw(commands);
        next(commands, from, at, count, stride)
    };
    fn vkCmdExecuteCommands(commands: vk::CommandBuffer, count: u32, secondaries: *const vk::CommandBuffer)
    = |next| {
        with(|Shim { counter: Counter { recordings, .. }, .. }| {
            let inner = slice(secondaries, count).iter().filter_map(|it| recordings.get(it));
            let sampled: Vec<_> = inner.flat_map(|it| &it.sampled).copied().collect();
            recordings.entry(commands).or_default().sampled.extend(sampled);
        });
        next(commands, count, secondaries)
    };
    fn vkCmdEndRenderPass(commands: vk::CommandBuffer) = |next| {
        with(|Shim { counter: Counter { recordings, view_bytes, .. }, traffic, .. }| {
            let sampled = recordings.entry(commands).or_default().sampled.drain();
            traffic.sampled += sampled.map(|view| view_bytes[&view]).sum::<u64>();
        });
        next(commands)
    };

    fn vkCmdCopyImage(
        commands: vk::CommandBuffer, from: vk::Image, from_layout: vk::ImageLayout, to: vk::Image,
        to_layout: vk::ImageLayout, count: u32, regions: *const vk::ImageCopy,
    ) = |next| {
        [from, to].into_iter().for_each(|it| copy(it, slice(regions, count).iter().map(|it| it.extent)));
        next(commands, from, from_layout, to, to_layout, count, regions)
    };
    fn vkCmdResolveImage(
        commands: vk::CommandBuffer, from: vk::Image, from_layout: vk::ImageLayout, to: vk::Image,
        to_layout: vk::ImageLayout, count: u32, regions: *const vk::ImageResolve,
    ) = |next| {
        [from, to].into_iter().for_each(|it| copy(it, slice(regions, count).iter().map(|it| it.extent)));
        next(commands, from, from_layout, to, to_layout, count, regions)
    };
    fn vkCmdBlitImage(
        commands: vk::CommandBuffer, from: vk::Image, from_layout: vk::ImageLayout, to: vk::Image,
        to_layout: vk::ImageLayout, count: u32, regions: *const vk::ImageBlit, filter: vk::Filter,
    ) = |next| {
        let between = |[a, b]: [vk::Offset3D; 2]| vk::Extent3D {
            width: a.x.abs_diff(b.x),
            height: a.y.abs_diff(b.y),
            depth: a.z.abs_diff(b.z),
        };
        copy(from, slice(regions, count).iter().map(|it| between(it.src_offsets)));
        copy(to, slice(regions, count).iter().map(|it| between(it.dst_offsets)));
        next(commands, from, from_layout, to, to_layout, count, regions, filter)
    };
}
