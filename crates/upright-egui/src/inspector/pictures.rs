//! Captures the attachments of one pass and draws them into targets that egui can show.
//!
//! Everything is drawn in the frame that it shows. Only the numbers beside the picture are read
//! back, and they arrive a frame or two later, so the GPU is never waited for.

use super::attachment::Description;
use super::mapping::{Job, Mapping, Shaders};
use std::collections::VecDeque;
use upright::plan::Plane;
use upright::{Device, Error, Frame, Pixels, Readback, RenderTarget, Result};

/// The pixels along a thumbnail's longer side.
const THUMBNAIL: u32 = 96;

/// The large picture that the viewer has made room for.
pub(super) struct Request {
    pub attachment: usize,
    pub mapping: Mapping,
    pub pixels: [u32; 2],
    /// What is shown, in texels from the picture's top left.
    pub area: egui::Rect,
    /// The texel under the pointer.
    pub texel: Option<[u32; 2]>,
}

/// What has been read back of an attachment.
pub(super) struct Reading {
    pub of: Description,
    /// The texel that was under the pointer, and the bits of its channels.
    pub value: Option<([u32; 2], [u32; 4])>,
    /// What black and white stand for, where the range is fitted.
    pub range: Option<[f32; 2]>,
}

struct PendingReading {
    value: Option<([u32; 2], Readback)>,
    range: Option<Readback>,
    /// With the parts that have arrived.
    reading: Reading,
}

pub(super) struct Thumbnail {
    pub target: RenderTarget,
    /// Why the attachment could not be captured.
    pub refusal: Option<Error>,
}

pub(super) struct Pictures {
    shaders: Shaders,
    pub large: RenderTarget,
    /// One for each attachment of the pass, and perhaps more.
    pub thumbnails: Vec<Thumbnail>,
    pending: VecDeque<PendingReading>,
    pub reading: Option<Reading>,
}

impl Pictures {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            shaders: Shaders::new(device)?,
            large: picture_target(device, "inspector picture")?,
            thumbnails: Vec::new(),
            pending: VecDeque::new(),
            reading: None,
        })
    }

    /// Makes the targets for so many attachments, and takes in the readings that have arrived.
    pub fn prepare(&mut self, device: &Device, attachments: usize) -> Result<()> {
        while self.thumbnails.len() < attachments {
            let target = picture_target(device, "inspector thumbnail")?;
            self.thumbnails.push(Thumbnail { target, refusal: None });
        }
        while let Some(done) = self.pending.pop_front_if(PendingReading::has_arrived) {
            self.reading = Some(done.reading);
        }
        Ok(())
    }

    /// Draws each attachment as it is after a pass, and one of them large.
    pub fn record(
        &mut self,
        frame: &mut Frame<'_>,
        pass: usize,
        attachments: &[Description],
        request: &Request,
    ) -> Result<()> {
        self.prepare(frame, attachments.len())?;
        // All come first: a capture that is read can revive a dropped pass, and so renumber them.
        let captures = Vec::from_iter((0..attachments.len()).map(|at| frame.capture(pass, at)));
        for (index, (capture, attachment)) in captures.into_iter().zip(attachments).enumerate() {
            let thumbnail = &mut self.thumbnails[index];
            thumbnail.refusal = capture.as_ref().err().cloned();
            let Ok(capture) = capture else { continue };
            // A plan names an image's own format, and a pass may draw it in the other colour space.
            let format = capture.format().filter(|_| attachment.plane == Plane::Color);
            let attachment =
                &Description { format: format.unwrap_or(attachment.format), ..attachment.clone() };

            let is_large = index == request.attachment;
            let mapping = if is_large { request.mapping } else { Mapping::default() };
            let mut job = Job { capture, attachment, mapping, range: None };
            if mapping.fits(attachment) {
                job.range = Some(self.shaders.find_range(frame, &job)?);
            }
            let size = egui::Vec2::from(attachment.size.map(|side| side as f32));
            let small = size * (THUMBNAIL as f32 / size.max_elem());
            let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, size);
            let pixels = [small.x, small.y].map(|side| side as u32);
            self.shaders.draw_picture(frame, &job, &thumbnail.target, pixels, whole)?;
            if is_large {
                self.shaders.draw_picture(
                    frame,
                    &job,
                    &self.large,
                    request.pixels,
                    request.area,
                )?;
                let probe =
                    |texel| Ok::<_, Error>((texel, self.shaders.probe(frame, &job, texel)?));
                let value = request.texel.map(probe).transpose()?;
                let range = job.range.as_ref().map(|range| frame.read(range));
                let reading = Reading { of: attachment.clone(), value: None, range: None };
                self.pending.push_back(PendingReading { value, range, reading });
            }
        }
        Ok(())
    }
}

impl PendingReading {
    /// The readbacks of a frame that failed arrive with nothing.
    fn has_arrived(&mut self) -> bool {
        fn first<T: bytemuck::Pod>(pixels: Result<Pixels>) -> Option<T> {
            pixels.ok()?.to_vec().first().copied()
        }
        if let Some((texel, readback)) = &mut self.value
            && let Some(pixels) = readback.poll()
        {
            self.reading.value = first(pixels).map(|bits| (*texel, bits));
            self.value = None;
        }
        if let Some(pixels) = self.range.as_mut().and_then(Readback::poll) {
            self.reading.range = first(pixels).filter(|[low, high]: &[f32; 2]| low < high);
            self.range = None;
        }
        self.value.is_none() && self.range.is_none()
    }
}

fn picture_target(device: &Device, name: &str) -> Result<RenderTarget> {
    RenderTarget::sized(1, 1).depth(false).name(name).build(device)
}
