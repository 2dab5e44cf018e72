//! The memory that readbacks land in, and taking their bytes out of it once a fence has passed.

use super::{memory, repack};
use crate::device::api::{Api, out_of_memory};
use crate::device::features::{MAX_BUFFER_BYTES, NATIVE};
use crate::device::open::Device;
use std::ops::{Index, IndexMut};
use upright_core::backend::ReadId;
use upright_core::{Error, Pool, Result, Slab, Trim, try_with_capacity};

/// What a read's buffer must be like.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub size: u32,
    /// WebGL copies indices only to a buffer of indices.
    pub holds_indices: bool,
}

pub(crate) struct Read {
    /// How many bytes the reader gets.
    pub bytes: u32,
    /// Made by the step that fills it, which alone knows how large it has to be.
    pub buffer: Option<(glow::Buffer, Shape)>,
    /// How that buffer holds texels, if it does.
    pub texels: Option<repack::Layout>,
    /// What the reader gets in place of a buffer's bytes: queries' results, or a failure.
    pub outcome: Option<Result<Vec<u8>, Error>>,
}

pub(crate) struct Reads {
    all: Slab<Read, ReadId>,
    /// A new buffer would cost a page fault for each page that is read.
    idle: Pool<Shape, glow::Buffer>,
}

impl Default for Reads {
    fn default() -> Self {
        Self { all: Slab::default(), idle: Pool::new(16, 64 << 20) }
    }
}

impl Index<ReadId> for Reads {
    type Output = Read;
    fn index(&self, id: ReadId) -> &Read {
        &self.all[id]
    }
}

impl IndexMut<ReadId> for Reads {
    fn index_mut(&mut self, id: ReadId) -> &mut Read {
        &mut self.all[id]
    }
}

impl Reads {
    pub fn create(&mut self, bytes: u32) -> ReadId {
        self.all.insert(Read { bytes, buffer: None, texels: None, outcome: None })
    }

    /// Gives a read its buffer.
    pub fn prepare(&mut self, device: &mut Device, id: ReadId, shape: Shape) -> Result<()> {
        if shape.size > MAX_BUFFER_BYTES {
            return Err(out_of_memory());
        }
        let old = self.all[id].buffer.take();
        self.recycle(device, old);
        // Chromium shadows buffers that are to be read, by calls that index buffers refuse.
        let hint = if shape.holds_indices { glow::STREAM_COPY } else { glow::DYNAMIC_READ };
        let raw = match self.idle.take(&shape) {
            Some(raw) => raw,
            None => {
                let Device { api, state, .. } = device;
                memory::allocate(api, state, shape.size, shape.holds_indices, hint)?
            }
        };
        self.all[id].buffer = Some((raw, shape));
        Ok(())
    }

    pub fn fetch(&self, api: &Api, id: ReadId) -> Result<Vec<u8>> {
        let read = &self.all[id];
        if let Some(outcome) = &read.outcome {
            return outcome.clone();
        }
        let (raw, shape) = read.buffer.expect("a read that was submitted");
        let mut packed = try_with_capacity(read.bytes as usize)?;
        memory::read(api, (raw, 0), shape.size, |bytes| match read.texels {
            Some(layout) => layout.pack(bytes, &mut packed),
            None => packed.extend_from_slice(bytes),
        })?;
        api.check_reset().map(|()| packed)
    }

    /// Chromium warns of a buffer that is written again before it has been read, so there none is kept.
    fn recycle(&mut self, device: &mut Device, buffer: Option<(glow::Buffer, Shape)>) {
        match buffer {
            Some((raw, shape)) if NATIVE => self.idle.put(shape, raw, shape.size.into()),
            Some((raw, _)) => device.state.delete_buffer(&device.api, raw),
            None => {}
        }
    }

    pub fn destroy(&mut self, device: &mut Device, id: ReadId) {
        let read = self.all.remove(id);
        self.recycle(device, read.buffer);
    }

    pub fn trim(&mut self, device: &mut Device, trim: Trim) {
        self.idle.trim(trim, |raw| device.release_buffer(raw));
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        for (raw, _) in self.all.drain().filter_map(|read| read.buffer) {
            device.state.delete_buffer(&device.api, raw);
        }
        self.trim(device, Trim::All);
    }
}
