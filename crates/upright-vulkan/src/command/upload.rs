//! Moves staged bytes to where they belong, and sets up new images and buffers.
//!
//! A run of upload steps becomes as few copy commands as can be, between one pair of barriers. They
//! are sorted by destination, and only writes that overlap get a barrier between them.

use crate::command::barrier::{Recorder, Scope};
use crate::command::copy::Site;
use crate::command::overlap::{Span, Written};
use crate::resource::resources::Resources;
use crate::resource::subpass::IMAGE_STAGES;
use ash::vk::{self, ImageLayout};
use upright_core::backend::Staged;
use upright_core::step::{Region, Step, Upload};

/// Scratch space, kept from run to run.
#[derive(Default)]
pub(crate) struct Uploads {
    /// Each upload's destination above its index, so that sorting keeps each destination's order.
    order: Vec<u64>,
    written: Written,
    buffer_copies: Vec<vk::BufferCopy>,
    image_copies: Vec<vk::BufferImageCopy>,
}

const IS_IMAGE: u64 = 1 << 63;

fn sort_key(index: u64, to: &Upload) -> u64 {
    match *to {
        Upload::Buffer(id, _) => u64::from(id.0) << 32 | index,
        Upload::Image(id, region) => {
            IS_IMAGE | u64::from(id.0) << 37 | u64::from(region.level) << 32 | index
        }
    }
}

fn by_destination(order: &[u64]) -> impl Iterator<Item = &[u64]> {
    order.chunk_by(|a, b| a >> 32 == b >> 32)
}

fn upload(steps: &[Step], key: u64) -> (&Upload, &Staged) {
    match &steps[key as u32 as usize] {
        Step::Upload(to, staged) => (to, staged),
        _ => unreachable!("keys are made only for uploads"),
    }
}

impl Uploads {
    /// Records the uploads that `steps` starts with, and returns how many there are.
    pub fn record(
        &mut self,
        recorder: &mut Recorder<'_>,
        resources: &Resources,
        steps: &[Step],
    ) -> usize {
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend((0..).zip(steps).map_while(|(index, step)| match step {
            Step::Upload(to, _) => Some(sort_key(index, to)),
            _ => None,
        }));
        order.sort_unstable();
        let images = &order[order.partition_point(|key| key & IS_IMAGE == 0)..];
        let written = ImageLayout::TRANSFER_DST_OPTIMAL;

        let stages = by_destination(&order).map(|keys| match *upload(steps, keys[0]).0 {
            Upload::Buffer(id, _) => resources.buffers.draw_stages(id),
            Upload::Image(..) => IMAGE_STAGES,
        });
        let stages = stages.fold(vk::PipelineStageFlags::empty(), |all, some| all | some);
        recorder.end_transfers();
        for Site { part, .. } in destinations(resources, steps, images) {
            recorder.transition(&part, [part.rest, written]);
        }
        recorder.barrier(Scope::earlier(stages), Scope::TRANSFER);
        for keys in by_destination(&order) {
            self.write_destination(recorder, resources, steps, keys);
        }
        for Site { part, .. } in destinations(resources, steps, images) {
            recorder.transition(&part, [written, part.rest]);
        }
        recorder.barrier(Scope::TRANSFER, Scope::later(stages));
        self.order = order;
        self.order.len()
    }

    /// Records the uploads to one buffer or level, in order where they overlap.
    fn write_destination(
        &mut self,
        recorder: &mut Recorder<'_>,
        resources: &Resources,
        steps: &[Step],
        keys: &[u64],
    ) {
        let (destination, &Staged { mut chunk, .. }) = upload(steps, keys[0]);
        self.written.clear();
        for &key in keys {
            let (to, staged) = upload(steps, key);
            let clash = self.written.needs_barrier(Span::of(to, staged.length));
            if clash || staged.chunk != chunk {
                self.flush_copies(recorder, resources, destination, chunk);
                chunk = staged.chunk;
            }
            if clash {
                recorder.barrier(Scope::TRANSFER, Scope::TRANSFER);
            }
            let (src_offset, size) = (staged.offset.into(), staged.length.into());
            match *to {
                Upload::Buffer(_, offset) => {
                    let copy = vk::BufferCopy { src_offset, dst_offset: offset.into(), size };
                    append(&mut self.buffer_copies, copy);
                }
                Upload::Image(id, region) => {
                    self.image_copies
                        .push(Site::new(&resources.images[id], region).packed_at(src_offset));
                }
            }
        }
        self.flush_copies(recorder, resources, destination, chunk);
    }

    fn flush_copies(
        &mut self,
        recorder: &Recorder<'_>,
        resources: &Resources,
        to: &Upload,
        chunk: u32,
    ) {
        let (device, commands, from) =
            (&recorder.gpu.device, recorder.commands, resources.staging.chunk(chunk));
        // SAFETY: the command buffer is recording outside a pass. The regions do not overlap, by
        // the contract lie inside their destination, and an image is in the layout named.
        unsafe {
            match *to {
                Upload::Buffer(id, _) => {
                    device.cmd_copy_buffer(
                        commands,
                        from,
                        resources.buffers[id],
                        &self.buffer_copies,
                    );
                }
                Upload::Image(id, _) => {
                    let (image, layout) =
                        (resources.images[id].raw, ImageLayout::TRANSFER_DST_OPTIMAL);
                    device.cmd_copy_buffer_to_image(
                        commands,
                        from,
                        image,
                        layout,
                        &self.image_copies,
                    );
                }
            }
        }
        self.buffer_copies.clear();
        self.image_copies.clear();
    }
}

/// For each level that is uploaded to, the box around all its uploads.
fn destinations(
    resources: &Resources,
    steps: &[Step],
    images: &[u64],
) -> impl Iterator<Item = Site> {
    by_destination(images).filter_map(|keys| {
        let &Upload::Image(id, Region { level, .. }) = upload(steps, keys[0]).0 else {
            return None;
        };
        let spans =
            keys.iter().map(|&key| upload(steps, key)).map(|(to, from)| Span::of(to, from.length));
        let Span { start, end } = spans.reduce(Span::around)?;
        let size = std::array::from_fn(|axis| end[axis] - start[axis]);
        Some(Site::new(&resources.images[id], Region { level, offset: start, size }))
    })
}

/// Brings new images into their resting layouts, and gives new buffers their contents and zeros.
pub(crate) fn initialize_fresh(recorder: &mut Recorder<'_>, resources: &Resources) {
    let (images, buffers) = (resources.images.fresh(), resources.buffers.fresh());
    if images.len() == 0 && buffers.len() == 0 {
        return;
    }
    for image in images {
        recorder.transition_image(
            image.raw,
            image.all_aspects(),
            [ImageLayout::UNDEFINED, image.rest],
        );
    }
    let (device, commands) = (&recorder.gpu.device, recorder.commands);
    for (buffer, size, staged) in buffers {
        let filled = staged.map_or(0, |staged| staged.length.into());
        // SAFETY: the command buffer is recording outside a pass. Contents are padded to 16 bytes,
        // as the buffer is, so both ranges are aligned and inside it.
        unsafe {
            if let Some(Staged { chunk, offset, .. }) = staged {
                let region =
                    vk::BufferCopy { src_offset: offset.into(), dst_offset: 0, size: filled };
                device.cmd_copy_buffer(commands, resources.staging.chunk(chunk), buffer, &[region]);
            }
            if filled < size {
                device.cmd_fill_buffer(commands, buffer, filled, size - filled, 0);
            }
        }
    }
    recorder.barrier(Scope::TRANSFER, Scope::LATER);
}

/// Adds a copy, as part of the last one if it continues that on both sides.
fn append(copies: &mut Vec<vk::BufferCopy>, next: vk::BufferCopy) {
    match copies.last_mut() {
        Some(last)
            if last.src_offset + last.size == next.src_offset
                && last.dst_offset + last.size == next.dst_offset =>
        {
            last.size += next.size;
        }
        _ => copies.push(next),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn barriers(ranges: impl IntoIterator<Item = (u32, u32)>) -> Vec<usize> {
        let mut written = Written::default();
        let span = |(start, end)| Span { start: [start, 0, 0], end: [end, 1, 1] };
        let needed = ranges.into_iter().map(|range| written.needs_barrier(span(range)));
        needed.enumerate().filter_map(|(index, needed)| needed.then_some(index)).collect()
    }

    #[test]
    fn only_overlapping_writes_are_separated() {
        assert_eq!(barriers([(0, 4), (8, 12), (4, 8), (7, 9), (0, 4), (3, 4)]), [3, 5]);
    }

    #[test]
    fn a_long_run_still_sees_a_write_over_its_end() {
        let rising = (0..1000).map(|index| (index * 4, index * 4 + 4));
        assert_eq!(barriers(rising.chain([(3999, 4001)])), [1000]);
    }
}
