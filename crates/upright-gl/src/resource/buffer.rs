//! Users' buffers. One that holds indices has a shadow, which whoever writes it must tell.

use super::indices::IndexShadow;
use super::memory;
use crate::device::debug::label;
use crate::device::{api::Api, open::Device};
use std::cell::{Cell, RefCell, RefMut};
use std::ops::Index;
use upright_core::backend::BufferId;
use upright_core::{BufferUsage, Result, Table, used};

pub(crate) struct Buffer {
    pub raw: glow::Buffer,
    pub size: u32,
    pub is_storage: bool,
    is_written_by_gpu: Cell<bool>,
    shadow: Option<Box<RefCell<IndexShadow>>>,
}

impl Buffer {
    /// One of the backend's own, which holds no indices.
    pub fn internal(raw: glow::Buffer, size: u32) -> Self {
        Self { raw, size, is_storage: false, is_written_by_gpu: false.into(), shadow: None }
    }

    pub fn holds_indices(&self) -> bool {
        self.shadow.is_some()
    }

    pub fn shadow(&self) -> Option<RefMut<'_, IndexShadow>> {
        self.shadow.as_ref().map(|shadow| shadow.borrow_mut())
    }

    /// Follows a write whose bytes the host has not seen.
    pub fn forget_contents(&self) {
        if let Some(mut shadow) = self.shadow() {
            shadow.forget();
            self.is_written_by_gpu.set(true);
        }
    }

    /// Makes its indices known, and returns true, unless the GPU may change them unseen.
    pub fn load_lasting_shadow(&self, api: &Api) -> Result<bool> {
        let shadow = self.shadow().filter(|_| !self.is_written_by_gpu.get());
        shadow.map_or(Ok(false), |mut it| it.load(api, self.raw, self.size, 0).map(|()| true))
    }

    fn delete(&self, Device { api, state, .. }: &mut Device) {
        if let Some(mut shadow) = self.shadow() {
            shadow.delete(api, state);
        }
        state.delete_buffer(api, self.raw);
    }
}

pub(crate) struct Buffers {
    all: Table<Buffer, BufferId>,
    /// Sixteen zero bytes: what a vertex buffer slot reads until something is bound to it.
    pub zeros: Buffer,
    /// Counts the steps in which shaders may have written storage buffers.
    pub storage_writes: u64,
}

impl Index<BufferId> for Buffers {
    type Output = Buffer;
    #[inline]
    fn index(&self, id: BufferId) -> &Buffer {
        &self.all[id]
    }
}

impl Buffers {
    pub fn new(Device { api, state, .. }: &mut Device) -> Result<Self> {
        let raw = memory::allocate(api, state, 16, false, glow::STATIC_DRAW)?;
        memory::write(api, state, (raw, 0), &[0; 16]);
        let zeros = Buffer::internal(raw, 16);
        Ok(Self { all: Table::default(), zeros, storage_writes: 0 })
    }

    /// A buffer for the caller to fill, as far as `size` rounded up to 16. With `shadowed`, indices
    /// are kept from the start, which spares reading them back.
    pub fn create(
        &mut self,
        Device { api, state, .. }: &mut Device,
        id: BufferId,
        (size, usage, hint): (u32, BufferUsage, u32),
        shadowed: bool,
        name: &str,
    ) -> Result<()> {
        let [holds_indices, is_storage] =
            [BufferUsage::INDEX, BufferUsage::STORAGE].map(|flag| usage.contains(flag));
        let padded = size.next_multiple_of(16);
        let shadow = match holds_indices {
            true if shadowed && !is_storage => Some(IndexShadow::of_zeros(padded)?),
            true => Some(IndexShadow::default()),
            false => None,
        };
        let raw = memory::allocate(api, state, padded, holds_indices, hint)?;
        label!(api, BUFFER, raw, name);
        let shadow = shadow.map(|shadow| Box::new(RefCell::new(shadow)));
        self.all.insert(
            id,
            Buffer { raw, size, is_storage, is_written_by_gpu: is_storage.into(), shadow },
        );
        Ok(())
    }

    pub fn destroy(&mut self, device: &mut Device, id: BufferId) {
        if let Some(buffer) = self.all.remove(id) {
            buffer.delete(device);
        }
    }

    pub fn destroy_all(&mut self, device: &mut Device) {
        if used::BUFFERS.get() {
            self.all.drain().for_each(|buffer| buffer.delete(device));
        }
        device.state.delete_buffer(&device.api, self.zeros.raw);
    }
}
