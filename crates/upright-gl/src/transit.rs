//! The buffers that large uploads and all readbacks pass through, kept while they are in demand.

use crate::readback::Shape;
use crate::{Gl, api::Api};
use glow::HasContext;

/// Their memory is given up after so many submissions without a use.
const PATIENCE: u64 = 16;
const MOST_SPARES: usize = 8;
const MOST_SPARE_BYTES: u64 = 64 << 20;

/// A read buffer, with the submission before which it became free.
type Spare = (glow::Buffer, Shape, u64);

pub(crate) struct Transit {
    upload: glow::Buffer,
    upload_bytes: usize,
    /// The submission that it last served.
    upload_used: u64,
    /// Oldest first. A new one would cost a page fault for each page that is read.
    spare_reads: Vec<Spare>,
}

impl Transit {
    pub fn new(upload: glow::Buffer) -> Self {
        Self { upload, upload_bytes: 0, upload_used: 0, spare_reads: Vec::new() }
    }

    /// Makes the upload buffer so large, and leaves it bound to `target`.
    fn resize(&mut self, api: &Api, target: u32, bytes: usize) {
        self.upload_bytes = bytes;
        // SAFETY: the context is current, and the buffer is alive.
        unsafe {
            api.gl.bind_buffer(target, Some(self.upload));
            api.gl.buffer_data_size(target, bytes as i32, glow::STREAM_DRAW);
        }
    }

    pub fn delete_all(&mut self, api: &Api) {
        self.spare_reads.drain(..).for_each(|(buffer, ..)| api.delete_buffer(buffer));
        api.delete_buffer(self.upload);
    }

    pub fn take_read(&mut self, shape: Shape) -> Option<glow::Buffer> {
        let newest = self.spare_reads.iter().rposition(|spare| spare.1 == shape)?;
        Some(self.spare_reads.remove(newest).0)
    }
}

impl Gl {
    /// Binds a buffer that starts with these bytes to `target`, unless GL has no memory for one.
    /// The GPU then fetches them in its own time. Not for WebGL2, which cannot map.
    pub(crate) fn bind_upload(&mut self, target: u32, bytes: &[u8]) -> bool {
        let (api, transit) = (&self.api, &mut self.transit);
        transit.upload_used = self.queue.next_serial();
        // The driver replaces the whole of a buffer that is still in use.
        if !(bytes.len()..=2 * bytes.len()).contains(&transit.upload_bytes) {
            transit.resize(api, target, bytes.len());
        }
        let access = glow::MAP_WRITE_BIT | glow::MAP_INVALIDATE_BUFFER_BIT;
        // SAFETY: the context is current, and a mapping that is not null has room for the bytes.
        unsafe {
            api.gl.bind_buffer(target, Some(transit.upload));
            let mapped = api.gl.map_buffer_range(target, 0, bytes.len() as i32, access);
            if mapped.is_null() {
                transit.resize(api, target, 0);
                api.gl.bind_buffer(target, None);
                api.take_errors().for_each(drop);
                return false;
            }
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            api.gl.unmap_buffer(target);
        }
        true
    }

    pub(crate) fn keep_read_buffer(&mut self, buffer: glow::Buffer, shape: Shape) {
        self.transit.spare_reads.push((buffer, shape, self.queue.next_serial()));
        self.delete_spares_while(|spares| {
            let bytes: u64 = spares.iter().map(|spare| u64::from(spare.1.size)).sum();
            spares.len() > MOST_SPARES || bytes > MOST_SPARE_BYTES
        });
    }

    fn delete_spares_while(&mut self, too_many: impl Fn(&[Spare]) -> bool) {
        while too_many(&self.transit.spare_reads) {
            let (oldest, ..) = self.transit.spare_reads.remove(0);
            self.delete_buffer(oldest);
        }
    }

    /// Frees what has been idle for too long by the time of this submission.
    pub(crate) fn age_transit(&mut self, serial: u64) {
        let before = serial.saturating_sub(PATIENCE);
        self.delete_spares_while(|spares| spares.first().is_some_and(|spare| spare.2 < before));
        let transit = &mut self.transit;
        if transit.upload_bytes > 0
            && transit.upload_used < before
            && self.api.check_alive().is_ok()
        {
            transit.resize(&self.api, glow::COPY_READ_BUFFER, 0);
        }
    }
}
