//! Buffers, and the copy of index data that a context without robust access needs.

use crate::{Gl, NATIVE, api::out_of_memory, debug::label, upload::STREAMED};
use glow::HasContext;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use upright_core::backend::BufferId;
use upright_core::{BufferUsage, IndexFormat, Result};

pub(crate) struct Buffer {
    pub raw: glow::Buffer,
    pub size: u32,
    pub holds_indices: bool,
    is_storage: bool,
    pub copy: Option<Box<IndexCopy>>,
}

/// Some of a buffer's indices.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct IndexRange {
    pub format: IndexFormat,
    pub first: u32,
    pub count: u32,
    /// Whether the largest value starts a new strip rather than naming a vertex.
    pub restart: bool,
}

/// What an index buffer holds.
pub(crate) struct IndexCopy {
    bytes: Vec<u8>,
    /// Answers since the last write, so that an unchanged mesh is scanned once.
    largest: RefCell<FxHashMap<IndexRange, u32>>,
}

impl IndexCopy {
    const MOST_ANSWERS: usize = 1 << 17;

    fn new(size: usize) -> Result<Self> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| out_of_memory())?;
        bytes.resize(size, 0);
        Ok(Self { bytes, largest: RefCell::default() })
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
        self.largest.get_mut().clear();
    }

    /// The last vertex that a draw of these indices reads.
    pub fn largest(&self, range: IndexRange) -> u32 {
        let mut answers = self.largest.borrow_mut();
        if answers.len() == Self::MOST_ANSWERS {
            answers.clear();
        }
        *answers.entry(range).or_insert_with(|| {
            let width = range.format.bytes() as usize;
            let bytes = &self.bytes[range.first as usize * width..][..range.count as usize * width];
            let vertex = |index, restart| if range.restart && index == restart { 0 } else { index };
            let largest = match range.format {
                IndexFormat::U16 => (bytes.as_chunks().0.iter())
                    .map(|&index| vertex(u16::from_ne_bytes(index).into(), u16::MAX.into()))
                    .max(),
                IndexFormat::U32 => (bytes.as_chunks().0.iter())
                    .map(|&index| vertex(u32::from_ne_bytes(index), u32::MAX))
                    .max(),
            };
            largest.unwrap_or(0)
        })
    }
}

impl Gl {
    pub(crate) fn new_buffer(
        &mut self,
        id: BufferId,
        size: u32,
        usage: BufferUsage,
        contents: &[u8],
        name: &str,
    ) -> Result<()> {
        let holds_indices = usage.contains(BufferUsage::INDEX);
        let padded = size.next_multiple_of(16);
        let copy = match holds_indices && self.api.features.checks_indices() {
            true => Some(Box::new(IndexCopy::new(padded as usize)?)),
            false => None,
        };
        let rewritten = contents.is_empty() || usage.contains(BufferUsage::UNIFORM);
        let hint = if rewritten { glow::DYNAMIC_DRAW } else { glow::STATIC_DRAW };
        let raw = self.allocate_buffer(padded, holds_indices, hint)?;
        label!(self.api, BUFFER, raw, name);
        let is_storage = usage.contains(BufferUsage::STORAGE);
        self.buffers.insert(id.0, Buffer { raw, size, holds_indices, is_storage, copy });
        if !contents.is_empty() {
            self.write_buffer(id, 0, contents);
        }
        // WebGL zeroes new buffers itself.
        if NATIVE {
            let mut start = contents.len() as u32;
            let zeros = vec![0; (padded - start).min(1 << 20) as usize];
            while start < padded {
                let length = zeros.len().min((padded - start) as usize);
                self.write_buffer(id, start, &zeros[..length]);
                start += length as u32;
            }
        }
        Ok(())
    }

    /// A buffer with undefined contents, bound for writing.
    pub(crate) fn allocate_buffer(
        &mut self,
        size: u32,
        holds_indices: bool,
        hint: u32,
    ) -> Result<glow::Buffer> {
        let raw = self.api.create_buffer()?;
        self.api.announce_allocation(size.into());
        // In WebGL the first binding decides for good whether it holds indices.
        if holds_indices {
            self.state.vertex.bind_indices(&self.api, raw);
        }
        self.state.bind_write_buffer(&self.api, raw);
        // SAFETY: the context is current, and the buffer is bound.
        unsafe { self.api.gl.buffer_data_size(glow::COPY_WRITE_BUFFER, size as i32, hint) };
        self.api.check_allocation(size.into()).inspect_err(|_| self.delete_buffer(raw))?;
        Ok(raw)
    }

    pub(crate) fn write_buffer(&mut self, id: BufferId, offset: u32, bytes: &[u8]) {
        let buffer = &mut self.buffers[id.0];
        if let Some(copy) = &mut buffer.copy {
            copy.write(offset as usize, bytes);
        }
        self.state.bind_write_buffer(&self.api, buffer.raw);
        // On NVIDIA (580) a dispatch can miss a direct write, so the GPU copies those in order.
        let streamed = NATIVE && (buffer.is_storage || bytes.len() >= *STREAMED.start());
        let (from, to, most) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER, *STREAMED.end());
        for (start, piece) in (offset as usize..).step_by(most).zip(bytes.chunks(most)) {
            let bound = streamed && self.bind_upload(from, piece);
            let (gl, start) = (&self.api.gl, start as i32);
            // SAFETY: the context is current, the buffers are bound and hold the bytes, and GL
            // reads only the slice.
            unsafe {
                match bound {
                    true => gl.copy_buffer_sub_data(from, to, 0, start, piece.len() as i32),
                    false => gl.buffer_sub_data_u8_slice(to, start, piece),
                }
            }
        }
    }

    pub(crate) fn delete_buffer(&mut self, raw: glow::Buffer) {
        self.state.forget_buffer(raw);
        self.api.delete_buffer(raw);
    }

    pub(crate) fn destroy_buffer(&mut self, id: BufferId) {
        let buffer = self.buffers.remove(id.0).expect("a live buffer");
        self.delete_buffer(buffer.raw);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_index_follows_range_restart_and_writes() {
        let mut copy = IndexCopy::new(16).unwrap();
        copy.write(0, bytemuck::cast_slice(&[9_u16, 2, u16::MAX, 5]));
        let range = IndexRange { format: IndexFormat::U16, first: 1, count: 3, restart: true };
        assert_eq!(copy.largest(range), 5);
        assert_eq!(copy.largest(IndexRange { restart: false, ..range }), 65535);
        assert_eq!(copy.largest(IndexRange { first: 0, ..range }), 9);
        copy.write(2, &700_u16.to_ne_bytes());
        assert_eq!(copy.largest(range), 700);
    }
}
