//! Making and filling buffers and meshes.

use super::loader::{Factory, Route};
use crate::gpu::{DropGuard, Dropped, lock};
use crate::handle::buffer::{Buffer, Index, Mesh, bytes_of};
use crate::handle::job::{Job, Task};
use crate::name::UNTITLED;
use crate::number::refuse_f64;
use bytemuck::NoUninit;
use smol_str::SmolStr;
use std::sync::Arc;
use upright_core::{BufferUsage, Capability, IndexFormat, Result, ensure, used};

impl Buffer {
    /// Starts a buffer of vertices or instances. An item is one of them, or an even part of one
    /// such as a number.
    pub fn vertices<T: NoUninit>(data: &[T]) -> BufferBuilder<'_> {
        BufferBuilder {
            element: size_of::<T>() as u32,
            ..BufferBuilder::new(BufferUsage::VERTEX, data)
        }
    }

    /// Starts a buffer of indices. In a strip, the type's largest value starts a new one.
    pub fn indices<T: Index>(data: &[T]) -> BufferBuilder<'_> {
        BufferBuilder {
            index_format: Some(T::FORMAT),
            ..BufferBuilder::new(BufferUsage::INDEX, data)
        }
    }

    /// Starts a buffer that holds one uniform block.
    pub fn uniform<T: NoUninit>(value: &T) -> BufferBuilder<'_> {
        BufferBuilder::new(BufferUsage::UNIFORM, std::slice::from_ref(value))
    }

    /// Starts a storage buffer.
    pub fn storage<T: NoUninit>(data: &[T]) -> BufferBuilder<'_> {
        BufferBuilder::new(BufferUsage::STORAGE, data)
    }

    /// Starts a buffer of so many zero bytes.
    pub fn zeroed(usage: BufferUsage, bytes: u32) -> BufferBuilder<'static> {
        BufferBuilder { size: bytes.into(), ..BufferBuilder::new::<u8>(usage, &[]) }
    }

    /// Overwrites bytes from `offset` on. Draws recorded before this do not see them.
    ///
    /// # Errors
    /// `OutOfRange` if they reach past its end, `Invalid` for `f64`, `Limit` and `OutOfMemory`.
    pub fn write<T: NoUninit>(&self, device: &impl Factory, offset: u32, data: &[T]) -> Result<()> {
        refuse_f64::<T>().map_err(|error| error.within("buffer", self.name()))?;
        self.write_bytes(device.route(), offset, bytes_of(data))
    }

    fn write_bytes(&self, route: Route<'_>, offset: u32, bytes: &[u8]) -> Result<()> {
        self.check_device(route.shared().id)?;
        self.check_range(offset, bytes.len() as u64)?;
        if bytes.is_empty() {
            return Ok(());
        }
        let job = Job::new(Task::WriteBuffer { id: self.id, offset }, bytes);
        route
            .run(job, &|| Arc::downgrade(&self.rest) as _)
            .map_err(|error| error.within("buffer", self.name()))
    }
}

/// The options of a [`Buffer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferBuilder<'a> {
    usage: BufferUsage,
    size: u64,
    data: &'a [u8],
    checked: Result<()>,
    element: u32,
    index_format: Option<IndexFormat>,
    name: SmolStr,
}

impl<'a> BufferBuilder<'a> {
    fn new<T: NoUninit>(usage: BufferUsage, data: &'a [T]) -> Self {
        Self {
            usage,
            size: size_of_val(data) as u64,
            data: bytes_of(data),
            checked: refuse_f64::<T>(),
            element: 1,
            index_format: None,
            name: UNTITLED,
        }
    }

    /// Adds further uses.
    pub fn also(mut self, usage: BufferUsage) -> Self {
        self.usage |= usage;
        self
    }

    /// The width of its indices, if it is not made from them; 32 bits by default.
    pub fn index_format(mut self, format: IndexFormat) -> Self {
        if let Some(other) = self.index_format.replace(format).filter(|other| *other != format) {
            self.checked = Err(upright_core::error!(
                Invalid,
                "its indices are {other:?}, and cannot also be {format:?}; leave index_format out"
            ));
        }
        self
    }

    /// The name in errors and debuggers.
    pub fn name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Makes the buffer.
    ///
    /// # Errors
    /// `Size` if it is empty or too large, `Invalid` if its uses or options conflict, `Unsupported`
    /// for storage without compute, `Limit` and `OutOfMemory`.
    pub fn build(self, device: &impl Factory) -> Result<Buffer> {
        self.make(device.route()).map_err(|error| error.within("buffer", &self.name))
    }

    fn make(&self, route: Route<'_>) -> Result<Buffer> {
        used::BUFFERS.mark();
        self.checked.clone()?;
        let Self { mut usage, size, data, index_format, element, .. } = *self;
        let (shared, caps) = (route.shared(), &route.shared().caps);
        let most = caps.limits.buffer_bytes.min(i32::MAX as u32 - 15);
        ensure!((1..=most.into()).contains(&size), Size, "{size} bytes is outside 1..={most}");
        ensure!(
            !usage.is_empty() && BufferUsage::all().contains(usage),
            Invalid,
            "{usage:?} names no use"
        );
        ensure!(
            !usage.contains(BufferUsage::INDEX)
                || (BufferUsage::INDEX | BufferUsage::STORAGE).contains(usage),
            Invalid,
            "indices cannot share a buffer with {:?}; use two buffers",
            usage - BufferUsage::INDEX
        );
        if usage.intersects(BufferUsage::STORAGE | BufferUsage::INDIRECT) {
            caps.require(Capability::Compute, "a storage or indirect buffer")?;
            // A shader clamps indirect arguments.
            usage |= BufferUsage::STORAGE;
        }
        ensure!(
            index_format.is_none() || usage.contains(BufferUsage::INDEX),
            Invalid,
            "it has an index format and holds no indices; add also(BufferUsage::INDEX)"
        );
        let (id, size, name) =
            (lock(&shared.ids).buffers.allocate(), size as u32, self.name.clone());
        let rest = Arc::new((name.clone(), DropGuard::new(shared, Dropped::Buffer(id))));
        let index_format = index_format.unwrap_or(IndexFormat::U32);
        let task = Task::CreateBuffer { id, size, usage, index_format, name };
        route.run(Job::new(task, data), &|| Arc::downgrade(&rest) as _)?;

        Ok(Buffer { id, device: shared.id, size, usage, index_format, element, rest })
    }
}

impl Mesh {
    /// Uploads both buffers.
    ///
    /// # Errors
    /// As for [`BufferBuilder::build`].
    pub fn new<V: NoUninit, I: Index>(
        device: &impl Factory,
        vertices: &[V],
        indices: &[I],
    ) -> Result<Self> {
        Ok(Self {
            vertices: Buffer::vertices(vertices).name("mesh vertices").build(device)?,
            indices: Buffer::indices(indices).name("mesh indices").build(device)?,
        })
    }
}
