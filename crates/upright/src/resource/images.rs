//! Images and the memory behind them: their own, lent by the pool, or not needed yet.
//!
//! Recorded work names an image by its key, so an image that is replaced or dropped is first only
//! retired. Its key and memory go once nothing is recorded any more.

use crate::gpu::Gpu;
use crate::limits;
use smol_str::SmolStr;
use upright_core::backend::{ImageId, Object};
use upright_core::plan::{Contents, ImageKey, Role};
use upright_core::{ImageDesc, ImageUsage, Pool, Result, Table, Trim};

/// A driver's image.
#[derive(Clone, Copy)]
pub(crate) struct Memory {
    pub id: ImageId,
    /// As it is stored.
    pub desc: ImageDesc,
    /// Whether no step has seen it since it was made or recycled.
    pub fresh: bool,
}

impl Memory {
    pub fn allocate(gpu: &mut Gpu, desc: ImageDesc, name: &str) -> Result<Self> {
        let desc = ImageDesc { format: desc.format.stored(), ..desc };
        Ok(Self { id: gpu.create_image(&desc, name)?, desc, fresh: true })
    }

    /// Whether it holds nothing outside a physical pass or chain.
    pub fn is_memoryless(&self) -> bool {
        matches!(self.desc.usage, ImageUsage::Transient | ImageUsage::Tile)
    }

    fn bytes(&self) -> u64 {
        self.desc.bytes(false)
    }

    fn retire(self, gpu: &mut Gpu) {
        gpu.retire(Object::Image(self.id), self.bytes());
    }
}

pub(crate) struct Images {
    pub contents: Contents,
    memory: Table<Memory, ImageKey>,
    retired: Vec<ImageKey>,
    retired_bytes: u64,
    pool: Pool<ImageDesc, Memory>,
}

impl Default for Images {
    fn default() -> Self {
        Self {
            contents: Contents::default(),
            memory: Table::default(),
            retired: Vec::new(),
            retired_bytes: 0,
            pool: Pool::new(limits::POOL_FRAMES, limits::POOL_BYTES),
        }
    }
}

impl Images {
    /// Adds an image. Unless it is given memory, it gets that when it is first needed.
    pub fn add(
        &mut self,
        desc: ImageDesc,
        name: SmolStr,
        role: Role,
        local: bool,
        memory: Option<Memory>,
    ) -> ImageKey {
        let key = self.contents.insert(desc, name, role, local);
        if let Some(memory) = memory {
            self.memory.insert(key, memory);
        }
        key
    }

    pub fn allocated(&self, key: ImageKey) -> Option<&Memory> {
        self.memory.get(key)
    }

    /// The memory of an image. A hidden one stays memoryless until it first must `outlast` a
    /// physical pass; it holds nothing then, so nothing has to move.
    #[inline]
    pub fn memory(&mut self, gpu: &mut Gpu, key: ImageKey, outlast: bool) -> Result<&mut Memory> {
        let suits = |memory: &Memory| !outlast || memory.desc.usage != ImageUsage::Transient;
        if !self.memory.get(key).is_some_and(suits) {
            self.give_memory(gpu, key, outlast)?;
        }
        Ok(&mut self.memory[key])
    }

    fn give_memory(&mut self, gpu: &mut Gpu, key: ImageKey, outlast: bool) -> Result<()> {
        let image = &self.contents[key];
        let (mut desc, name, local) = (image.desc, image.name.clone(), image.local);
        let may_be_memoryless =
            image.role == Role::Transient || image.is_hidden() && gpu.switches.optimizes();
        if !outlast && may_be_memoryless {
            desc.usage = ImageUsage::Transient;
        }
        let new = if local { self.borrow(gpu, desc) } else { Memory::allocate(gpu, desc, &name) };
        let new = new.map_err(|error| error.within("target", &name))?;
        match self.memory.remove(key) {
            Some(old) if local => self.give_back(old),
            Some(old) => old.retire(gpu),
            None => {}
        }
        self.memory.insert(key, new);
        Ok(())
    }

    /// Lends a frame-local image memoryless storage for one chain, unless it has memory already.
    pub fn keep_on_tile(&mut self, gpu: &mut Gpu, key: ImageKey) -> Result<()> {
        let image = &self.contents[key];
        let is_plain = image.desc == ImageDesc::plain(image.desc.format, image.desc.size);
        if image.local && image.role == Role::Texture && is_plain && self.memory.get(key).is_none()
        {
            let memory = self.borrow(gpu, ImageDesc { usage: ImageUsage::Tile, ..image.desc })?;
            self.memory.insert(key, memory);
        }
        Ok(())
    }

    pub fn borrow(&mut self, gpu: &mut Gpu, desc: ImageDesc) -> Result<Memory> {
        match self.pool.take(&ImageDesc { format: desc.format.stored(), ..desc }) {
            Some(memory) => Ok(Memory { fresh: true, ..memory }),
            None => Memory::allocate(gpu, desc, "pool"),
        }
    }

    pub fn give_back(&mut self, memory: Memory) {
        self.pool.put(memory.desc, memory, memory.bytes());
    }

    /// Ends a frame-local image's loan.
    pub fn end_loan(&mut self, key: ImageKey) {
        if let Some(memory) = self.memory.remove(key) {
            self.give_back(memory);
        }
    }

    pub fn pooled(&self) -> impl Iterator<Item = &Memory> {
        self.pool.iter().map(|(_, memory)| memory)
    }

    pub fn retire(&mut self, key: ImageKey) {
        self.retired.push(key);
        self.retired_bytes += self.memory.get(key).map_or(0, Memory::bytes);
    }

    /// The retired images, and the bytes that they hold.
    #[inline]
    pub fn retired(&self) -> (&[ImageKey], u64) {
        (&self.retired, self.retired_bytes)
    }

    /// No recorded work names a retired image any more.
    pub fn remove_retired(&mut self, gpu: &mut Gpu) {
        for key in self.retired.drain(..) {
            self.contents.remove(key);
            self.memory.remove(key).into_iter().for_each(|memory| memory.retire(gpu));
        }
        self.retired_bytes = 0;
    }

    pub fn trim(&mut self, gpu: &mut Gpu, trim: Trim) {
        self.pool.trim(trim, |memory| memory.retire(gpu));
    }

    pub fn shrink(&mut self) {
        self.contents.shrink();
        self.retired.shrink_to_fit();
    }
}
