//! A run of upload steps, as few copy commands between one pair of barriers.

use crate::barrier::Scope;
use crate::submit::Frame;
use crate::{Vulkan, convert};
use ash::vk::{self, ImageLayout};
use upright_core::TextureKind;
use upright_core::backend::{ImageId, Staged};
use upright_core::step::{Region, Step, Upload};

/// Writes are compared one by one with at most this many earlier ones. Past that, a barrier is
/// cheaper, and keeps the time linear.
const MOST_COMPARED: usize = 64;

/// A box of texels, or of bytes along x.
#[derive(Clone, Copy)]
struct Span {
    start: [u32; 3],
    end: [u32; 3],
}

impl Span {
    fn overlaps(&self, other: &Self) -> bool {
        (0..3).all(|axis| self.start[axis] < other.end[axis] && other.start[axis] < self.end[axis])
    }

    fn around(self, other: Self) -> Self {
        Self {
            start: std::array::from_fn(|axis| self.start[axis].min(other.start[axis])),
            end: std::array::from_fn(|axis| self.end[axis].max(other.end[axis])),
        }
    }

    fn of(to: &Upload, staged: &Staged) -> Self {
        match *to {
            Upload::Buffer(_, start) => {
                Self { start: [start, 0, 0], end: [start + staged.length, 1, 1] }
            }
            Upload::Image(_, Region { offset, size, .. }) => {
                Self { start: offset, end: std::array::from_fn(|axis| offset[axis] + size[axis]) }
            }
        }
    }
}

/// What has been written to one buffer or level since the last barrier.
#[derive(Default)]
struct Written {
    spans: Vec<Span>,
    bounds: Option<Span>,
}

impl Written {
    /// Notes a write, and tells whether a barrier must come before it.
    fn needs_barrier(&mut self, span: Span) -> bool {
        let clash = self.bounds.is_some_and(|bounds| bounds.overlaps(&span))
            && (self.spans.len() > MOST_COMPARED || self.spans.iter().any(|it| it.overlaps(&span)));
        if clash {
            self.clear();
        }
        if self.spans.len() <= MOST_COMPARED {
            self.spans.push(span);
        }
        self.bounds = Some(self.bounds.map_or(span, |bounds| bounds.around(span)));
        clash
    }

    fn clear(&mut self) {
        self.spans.clear();
        self.bounds = None;
    }
}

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

impl Vulkan {
    /// Records the uploads that `steps` starts with, and returns how many there are.
    pub(crate) fn record_uploads(&self, frame: &mut Frame, steps: &[Step]) -> usize {
        let mut order = std::mem::take(&mut frame.uploads.order);
        order.clear();
        order.extend((0..).zip(steps).map_while(|(index, step)| match step {
            Step::Upload(to, _) => Some(sort_key(index, to)),
            _ => None,
        }));
        order.sort_unstable();
        let images = &order[order.partition_point(|key| key & IS_IMAGE == 0)..];

        self.transition_destinations(frame, steps, images, true);
        frame.barrier.record(&self.gpu, frame.commands, Scope::EARLIER, Scope::TRANSFER);
        for keys in by_destination(&order) {
            self.write_destination(frame, steps, keys);
        }
        self.transition_destinations(frame, steps, images, false);
        frame.barrier.record(&self.gpu, frame.commands, Scope::TRANSFER, Scope::LATER);
        frame.uploads.order = order;
        frame.uploads.order.len()
    }

    fn transition_destinations(
        &self,
        frame: &mut Frame,
        steps: &[Step],
        images: &[u64],
        open: bool,
    ) {
        for keys in by_destination(images) {
            let &Upload::Image(id, region) = upload(steps, keys[0]).0 else { continue };
            let spans =
                keys.iter().map(|&key| upload(steps, key)).map(|(to, from)| Span::of(to, from));
            let Some(bounds) = spans.reduce(Span::around) else { continue };
            let (rest, written) = (self.images[id].rest, ImageLayout::TRANSFER_DST_OPTIMAL);
            let layers = self.image_copy(id, region.level, bounds, 0).image_subresource;
            let layouts = if open { [rest, written] } else { [written, rest] };
            frame.barrier.transition(&self.images[id], layers, layouts);
        }
    }

    fn image_copy(&self, id: ImageId, level: u32, span: Span, from: u64) -> vk::BufferImageCopy {
        let image = &self.images[id];
        let [x, y, z] = span.start;
        let (size, depth) = ([span.end[0] - x, span.end[1] - y], span.end[2] - z);
        let volume = image.desc.kind == TextureKind::D3;
        vk::BufferImageCopy::default()
            .buffer_offset(from)
            .image_subresource(if volume {
                image.layers(level, 0, 1)
            } else {
                image.layers(level, z, depth)
            })
            .image_offset(convert::offset([x, y, if volume { z } else { 0 }]))
            .image_extent(convert::extent(size, if volume { depth } else { 1 }))
    }

    /// Records the uploads to one buffer or level, in order where they overlap.
    fn write_destination(&self, frame: &mut Frame, steps: &[Step], keys: &[u64]) {
        let (destination, &Staged { mut chunk, .. }) = upload(steps, keys[0]);
        frame.uploads.written.clear();
        for &key in keys {
            let (to, staged) = upload(steps, key);
            let span = Span::of(to, staged);
            let clash = frame.uploads.written.needs_barrier(span);
            if clash || staged.chunk != chunk {
                self.flush_copies(frame, destination, chunk);
                chunk = staged.chunk;
            }
            if clash {
                frame.barrier.record(&self.gpu, frame.commands, Scope::TRANSFER, Scope::TRANSFER);
            }
            let (src_offset, size) = (staged.offset.into(), staged.length.into());
            match *to {
                Upload::Buffer(_, offset) => {
                    let copy = vk::BufferCopy { src_offset, dst_offset: offset.into(), size };
                    append(&mut frame.uploads.buffer_copies, copy);
                }
                Upload::Image(id, region) => {
                    frame.uploads.image_copies.push(self.image_copy(
                        id,
                        region.level,
                        span,
                        src_offset,
                    ));
                }
            }
        }
        self.flush_copies(frame, destination, chunk);
    }

    fn flush_copies(&self, frame: &mut Frame, to: &Upload, chunk: u32) {
        let (device, from) = (&self.gpu.device, self.staging.chunk(chunk));
        let Uploads { buffer_copies, image_copies, .. } = &mut frame.uploads;
        // SAFETY: the command buffer is recording outside a pass. The regions do not overlap, by
        // the contract lie inside their destination, and an image is in the layout named.
        unsafe {
            match *to {
                Upload::Buffer(id, _) => {
                    device.cmd_copy_buffer(frame.commands, from, self.buffers[id], buffer_copies);
                }
                Upload::Image(id, _) => {
                    let (image, layout) = (self.images[id].raw, ImageLayout::TRANSFER_DST_OPTIMAL);
                    device.cmd_copy_buffer_to_image(
                        frame.commands,
                        from,
                        image,
                        layout,
                        image_copies,
                    );
                }
            }
        }
        buffer_copies.clear();
        image_copies.clear();
    }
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
