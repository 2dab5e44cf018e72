//! Records a run of region copies into one buffer or image behind one barrier.
//!
//! The run's sources are not its destination, so only copies whose writes overlap must wait for
//! each other. Those between one pair of objects are one command.

use crate::command::barrier::Recorder;
use crate::command::copy::{self, Site};
use crate::command::overlap::{Span, Written};
use crate::resource::resources::Resources;
use ash::vk::{self, PipelineStageFlags as Stages};
use upright_core::backend::BufferId;
use upright_core::step::{RegionCopy, Step, Upload};

/// Scratch space, kept from run to run.
#[derive(Default)]
pub(crate) struct Regions {
    written: Written,
    buffer_copies: Vec<(BufferId, vk::BufferCopy)>,
    regions: Vec<vk::BufferCopy>,
    image_copies: Vec<vk::ImageCopy>,
}

impl Regions {
    /// Records `first`, and the copies after it in `steps` that can go with it. Returns how many
    /// steps that is.
    pub fn record(
        &mut self,
        recorder: &mut Recorder<'_>,
        resources: &Resources,
        first: RegionCopy,
        steps: &[Step],
    ) -> usize {
        let Resources { images, buffers, .. } = resources;
        let copies = steps.iter().map_while(|step| match *step {
            Step::CopyRegion(copy) => Some(copy),
            _ => None,
        });
        let (device, commands) = (&recorder.gpu.device, recorder.commands);
        self.written.clear();
        match first {
            RegionCopy::Buffer((source, _), (target, _), _) if source != target => {
                let mut stages = buffers.draw_stages(target);
                self.buffer_copies.clear();
                self.buffer_copies.extend(copies.map_while(|copy| {
                    let RegionCopy::Buffer((from, start), (to, offset), length) = copy else {
                        return None;
                    };
                    let span = Span::of(&Upload::Buffer(to, offset), length);
                    (to == target && from != to && !self.written.needs_barrier(span)).then(|| {
                        stages |= buffers.draw_stages(from);
                        let [src_offset, dst_offset, size] = [start, offset, length].map(u64::from);
                        (from, vk::BufferCopy { src_offset, dst_offset, size })
                    })
                }));
                recorder.begin_transfer(None, None, stages);
                for alike in self.buffer_copies.chunk_by(|a, b| a.0 == b.0) {
                    self.regions.clear();
                    self.regions.extend(alike.iter().map(|it| it.1));
                    // SAFETY: by the contract the ranges lie inside their buffers, and no two overlap.
                    unsafe {
                        device.cmd_copy_buffer(
                            commands,
                            buffers[alike[0].0],
                            buffers[target],
                            &self.regions,
                        )
                    };
                }
                self.buffer_copies.len()
            }
            RegionCopy::Image(source, target) if source.0 != target.0 => {
                let site = |(image, region)| Site::new(&images[image], region);
                let parts = [source, target].map(|side| site(side).part);
                self.image_copies.clear();
                self.image_copies.extend(copies.map_while(|copy| {
                    let RegionCopy::Image(from, to) = copy else { return None };
                    let (span, [from, to]) =
                        (Span::of(&Upload::Image(to.0, to.1), 0), [from, to].map(site));
                    ([from.part, to.part] == parts && !self.written.needs_barrier(span))
                        .then(|| from.copy_to(&to))
                }));
                let [from, to] = parts;
                let layouts = recorder.begin_transfer(Some(from), Some(to), Stages::empty());
                // SAFETY: the images are in these layouts, and by the contract hold the regions.
                unsafe {
                    device.cmd_copy_image(
                        commands,
                        from.image,
                        layouts[0],
                        to.image,
                        layouts[1],
                        &self.image_copies,
                    )
                };
                self.image_copies.len()
            }
            _ => {
                copy::region(recorder, resources, first);
                1
            }
        }
    }
}
