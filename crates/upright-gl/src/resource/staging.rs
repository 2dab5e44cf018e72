//! The memory that uploads wait in: host memory until their submission, and for large ones a
//! buffer from which the GPU fetches them in its own time.

use super::memory;
use crate::device::open::Device;
use glow::HasContext;
use upright_core::backend::Staged;
use upright_core::{Pool, Result, Trim, try_with_capacity};

const SMALLEST_CHUNK: usize = 256 << 10;

/// Rounds a size up by an eighth at most, so that near sizes share their memory.
fn size_class(bytes: usize) -> usize {
    let step = (1 << bytes.ilog2()) / 8;
    bytes.checked_next_multiple_of(step).unwrap_or(bytes)
}

/// The bytes of the upload steps that are still to be submitted.
pub(crate) struct Staging {
    /// With their size classes. Only the last still grows, and none ever moves.
    chunks: Vec<(usize, Vec<u8>)>,
    idle: Pool<usize, Vec<u8>>,
}

impl Default for Staging {
    fn default() -> Self {
        Self { chunks: Vec::new(), idle: Pool::new(16, 4 << 20) }
    }
}

impl Staging {
    pub fn push(&mut self, bytes: &[u8]) -> Result<Staged> {
        let has_room = |(size, chunk): &(usize, Vec<u8>)| {
            size.saturating_sub(chunk.len().next_multiple_of(4)) >= bytes.len()
        };
        if !self.chunks.last().is_some_and(has_room) {
            let size = size_class(bytes.len().max(SMALLEST_CHUNK));
            let chunk = self.idle.take(&size).map_or_else(|| try_with_capacity(size), Ok)?;
            self.chunks.push((size, chunk));
        }
        let index = self.chunks.len() - 1;
        let chunk = &mut self.chunks[index].1;
        let offset = chunk.len().next_multiple_of(4);
        chunk.resize(offset, 0);
        chunk.extend_from_slice(bytes);
        Ok(Staged { chunk: index as u32, offset: offset as u32, length: bytes.len() as u32 })
    }

    pub fn get(&self, staged: Staged) -> &[u8] {
        &self.chunks[staged.chunk as usize].1[staged.offset as usize..][..staged.length as usize]
    }

    /// Follows a submission that succeeded.
    #[inline]
    pub fn clear(&mut self) {
        while let Some((size, mut chunk)) = self.chunks.pop() {
            chunk.clear();
            self.idle.put(size, chunk, size as u64);
        }
    }

    pub fn trim(&mut self, trim: Trim) {
        self.idle.trim(trim, drop);
        if trim == Trim::All {
            self.chunks.shrink_to_fit();
        }
    }
}

/// One buffer for each size class. The driver replaces the memory of one that is still in use.
pub(crate) struct UploadBuffers(Pool<usize, glow::Buffer>);

impl Default for UploadBuffers {
    fn default() -> Self {
        Self(Pool::new(16, 16 << 20))
    }
}

impl UploadBuffers {
    /// A buffer that starts with these bytes, unless GL has no memory for one. Not for WebGL2,
    /// which cannot map.
    pub fn fill(&mut self, device: &mut Device, bytes: &[u8]) -> Option<glow::Buffer> {
        let (Device { api, state, .. }, size) = (device, bytes.len().max(4096).next_power_of_two());
        let raw = match self.0.touch(&size) {
            Some(&raw) => raw,
            None => {
                let raw =
                    memory::allocate(api, state, size as u32, false, glow::STREAM_DRAW).ok()?;
                self.0.put(size, raw, size as u64);
                raw
            }
        };
        let (target, access) =
            (glow::COPY_READ_BUFFER, glow::MAP_WRITE_BIT | glow::MAP_INVALIDATE_BUFFER_BIT);
        // SAFETY: the context is current, and a mapping that is not null has room for the bytes.
        unsafe {
            api.gl.bind_buffer(target, Some(raw));
            let mapped = api.gl.map_buffer_range(target, 0, bytes.len() as i32, access);
            if mapped.is_null() {
                api.take_errors().for_each(drop);
                return None;
            }
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            api.gl.unmap_buffer(target);
        }
        Some(raw)
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.0.trim(trim, |raw| device.release_buffer(raw));
    }
}
