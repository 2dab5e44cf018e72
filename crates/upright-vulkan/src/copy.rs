//! Copies between images, and the layouts that a run of copies and reads holds them in.

use crate::barrier::Scope;
use crate::submit::Frame;
use crate::{Vulkan, convert};
use arrayvec::ArrayVec;
use ash::vk::{self, ImageLayout};
use upright_core::Format;
use upright_core::step::Subimage;

pub(crate) const SOURCE: ImageLayout = ImageLayout::TRANSFER_SRC_OPTIMAL;
pub(crate) const DESTINATION: ImageLayout = ImageLayout::TRANSFER_DST_OPTIMAL;

/// The subimages that the last transfer took out of their resting layout.
pub(crate) type Held = ArrayVec<(Subimage, ImageLayout), 2>;

/// The source and the destination of a copy.
type Sides = [(vk::Image, vk::ImageSubresourceLayers); 2];

/// Whether a blit, which converts each texel to numbers and back, keeps every bit.
fn survives_blit(format: Format) -> bool {
    format.is_integer()
        || matches!(format, Format::R8 | Format::Rg8 | Format::Rgba8 | Format::Rgb10A2)
}

impl Vulkan {
    pub(crate) fn layers_of(&self, at: Subimage) -> vk::ImageSubresourceLayers {
        self.images[at.image].layers(at.level.into(), at.layer.into(), 1)
    }

    fn queue_transitions(&self, frame: &mut Frame, wanted: &[(Subimage, ImageLayout)]) {
        let held = frame.held.take().unwrap_or_default();
        let find = |list: &[(Subimage, ImageLayout)], at: Subimage| {
            list.iter().find(|it| it.0 == at).map_or(self.images[at.image].rest, |it| it.1)
        };
        let released = held.iter().filter(|it| wanted.iter().all(|other| other.0 != it.0));
        for &(at, _) in released.chain(wanted) {
            let layouts = [find(&held, at), find(wanted, at)];
            if layouts[0] != layouts[1] {
                frame.barrier.transition(&self.images[at.image], self.layers_of(at), layouts);
            }
        }
    }

    /// Readies a transfer. One barrier ends the transfer before it too.
    pub(crate) fn begin_transfer(&self, frame: &mut Frame, wanted: &[(Subimage, ImageLayout)]) {
        self.queue_transitions(frame, wanted);
        frame.barrier.record(&self.gpu, frame.commands, Scope::EARLIER, Scope::TRANSFER);
        frame.held = Some(wanted.iter().copied().collect());
    }

    /// Ends a run of transfers, if there was one.
    #[inline]
    pub(crate) fn end_transfers(&self, frame: &mut Frame) {
        if frame.held.is_some() {
            self.queue_transitions(frame, &[]);
            frame.barrier.record(&self.gpu, frame.commands, Scope::EARLIER, Scope::LATER);
        }
    }

    pub(crate) fn record_copy(&self, frame: &mut Frame, from: Subimage, to: Subimage, flip: bool) {
        self.begin_transfer(frame, &[(from, SOURCE), (to, DESTINATION)]);
        let desc = &self.images[from.image].desc;
        let size = desc.level_size(from.level.into());
        let sides = [from, to].map(|at| (self.images[at.image].raw, self.layers_of(at)));
        if flip && survives_blit(desc.format) && self.formats.can_blit(desc.format) {
            self.blit(frame.commands, sides, size, true);
        } else {
            self.copy(frame.commands, sides, size, flip);
        }
    }

    /// Copies bit for bit; a row at a time if it flips.
    pub(crate) fn copy(
        &self,
        commands: vk::CommandBuffer,
        [from, to]: Sides,
        [width, height]: [u32; 2],
        flip: bool,
    ) {
        const BATCH: u32 = 64;
        let (bands, rows) = if flip { (height, 1) } else { (1, height) };
        let band = |row| vk::ImageCopy {
            src_subresource: from.1,
            src_offset: convert::offset([0, row, 0]),
            dst_subresource: to.1,
            dst_offset: convert::offset([0, bands - 1 - row, 0]),
            extent: convert::extent([width, rows], 1),
        };
        for first in (0..bands).step_by(BATCH as usize) {
            let batch: ArrayVec<_, { BATCH as usize }> =
                (first..bands.min(first + BATCH)).map(band).collect();
            // SAFETY: the images are in these layouts, have texels of one size, and hold the bands.
            unsafe {
                self.gpu.device.cmd_copy_image(commands, from.0, SOURCE, to.0, DESTINATION, &batch)
            };
        }
    }

    pub(crate) fn blit(
        &self,
        commands: vk::CommandBuffer,
        [from, to]: Sides,
        [width, height]: [u32; 2],
        flip: bool,
    ) {
        let corners = |top, bottom| [[0, top, 0], [width, bottom, 1]].map(convert::offset);
        let regions = [vk::ImageBlit {
            src_subresource: from.1,
            src_offsets: if flip { corners(height, 0) } else { corners(0, height) },
            dst_subresource: to.1,
            dst_offsets: corners(0, height),
        }];
        let (device, filter) = (&self.gpu.device, vk::Filter::NEAREST);
        // SAFETY: the images are in these layouts, can be blitted, and are at least this large.
        unsafe {
            device.cmd_blit_image(commands, from.0, SOURCE, to.0, DESTINATION, &regions, filter)
        };
    }
}
