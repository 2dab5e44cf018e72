//! Buffers, and meshes made of two.

use super::{UNTITLED, debug_as};
use crate::device::handle::{Guard, Released, check_device};
use crate::{Device, Resource};
use bytemuck::NoUninit;
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::Arc;
use upright_core::backend::{BufferId, Object};
use upright_core::{BufferUsage, Capability, IndexFormat, Result, ensure};

/// Bytes on the GPU: vertices, indices, a uniform block or storage.
///
/// ```
/// # let device = upright::Device::headless()?;
/// let tint = upright::Buffer::uniform(&[1.0f32, 0.5, 0.0, 1.0]).build(&device)?;
/// tint.write(&device, 4, &[0.25f32])?;
/// # Ok::<(), upright::Error>(())
/// ```
#[derive(Clone)]
pub struct Buffer {
    pub(crate) id: BufferId,
    pub(crate) device: u32,
    pub(crate) size: u32,
    pub(crate) usage: BufferUsage,
    pub(crate) index_format: IndexFormat,
    /// The bytes of each item that its vertices were given as; 1 if that is not known.
    pub(crate) element: u32,
    rest: Arc<(SmolStr, Guard)>,
}

/// `u16` or `u32`.
pub trait Index: NoUninit {
    /// Its width.
    const FORMAT: IndexFormat;
}

impl Index for u16 {
    const FORMAT: IndexFormat = IndexFormat::U16;
}

impl Index for u32 {
    const FORMAT: IndexFormat = IndexFormat::U32;
}

pub(super) fn bytes_of<T: NoUninit>(data: &[T]) -> &[u8] {
    bytemuck::try_cast_slice(data).unwrap_or_default()
}

impl Buffer {
    /// Starts a buffer of vertices or instances. An item is one of them, or an even part of one
    /// such as a number.
    pub fn vertices<T: NoUninit>(data: &[T]) -> BufferBuilder<'_> {
        BufferBuilder {
            element: size_of::<T>() as u32,
            ..BufferBuilder::new(BufferUsage::VERTEX, data)
        }
    }

    /// Starts a buffer of indices. The type's largest value restarts a strip; WebGL takes it for
    /// a restart in every topology, so use `u32` for more than 65,535 vertices.
    pub fn indices<T: Index>(data: &[T]) -> BufferBuilder<'_> {
        BufferBuilder::new(BufferUsage::INDEX, data).index_format(T::FORMAT)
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

    /// Its name, or "Untitled".
    pub fn name(&self) -> &str {
        &self.rest.0
    }

    /// Its size in bytes.
    pub fn size(&self) -> u32 {
        self.size
    }

    /// What it can be used for.
    pub fn usage(&self) -> BufferUsage {
        self.usage
    }

    /// Some of its bytes, to bind. They start at a multiple of `caps().limits.binding_alignment`.
    pub fn range(&self, bytes: Range<u32>) -> Resource<'_> {
        Resource::buffer(self, bytes)
    }

    pub(crate) fn check_device(&self, device: u32) -> Result<()> {
        check_device(self.device, device, "buffer", self.name())
    }

    pub(crate) fn check_usage(&self, device: u32, usage: BufferUsage) -> Result<()> {
        self.check_device(device)?;
        ensure!(
            self.usage.contains(usage),
            Binding,
            "buffer \"{}\" has {:?} and is used as {usage:?}; build it with that usage",
            self.name(),
            self.usage
        );
        Ok(())
    }

    pub(crate) fn check_range(&self, offset: u32, length: u64) -> Result<()> {
        ensure!(
            u64::from(offset) + length <= u64::from(self.size),
            OutOfRange,
            "{length} bytes from {offset} reach outside the {} of buffer \"{}\"",
            self.size,
            self.name()
        );
        Ok(())
    }
}

debug_as!(Buffer, |buffer| buffer.name());

/// The options of a [`Buffer`].
#[derive(Clone, Debug)]
#[must_use]
pub struct BufferBuilder<'a> {
    usage: BufferUsage,
    size: u64,
    data: &'a [u8],
    checked: Result<()>,
    element: u32,
    index_format: IndexFormat,
    name: SmolStr,
}

impl<'a> BufferBuilder<'a> {
    fn new<T: NoUninit>(usage: BufferUsage, data: &'a [T]) -> Self {
        Self {
            usage,
            size: size_of_val(data) as u64,
            data: bytes_of(data),
            checked: crate::number::refuse_f64::<T>(),
            element: 1,
            index_format: IndexFormat::U32,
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
        self.index_format = format;
        self
    }

    /// The name in errors and debuggers.
    pub fn name(mut self, name: &str) -> Self {
        self.name = name.into();
        self
    }

    /// Makes the buffer.
    pub fn build(self, device: &Device) -> Result<Buffer> {
        self.make(device).map_err(|error| error.within("buffer", &self.name))
    }

    fn make(&self, device: &Device) -> Result<Buffer> {
        self.checked.clone()?;
        let Self { mut usage, size, data, index_format, element, .. } = *self;
        let (state, caps) = (&mut *device.state(), device.caps());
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
        state.make_room()?;
        state.check_room_for_upload(data.len() as u64)?;
        let id = state.buffer_ids.allocate();
        let id = state.driver.create_buffer(id, size as u32, usage, data, &self.name).map(|()| id);
        let id = state.note_loss(id)?;
        state.frame.uploaded_bytes += data.len() as u64;
        // Its zeros wait for a submission too.
        state.staged_bytes += data.len().max(1) as u64;
        state.has_new_objects = true;
        let guard = Guard::new(&state.shared, Released::Object(Object::Buffer(id)));
        let rest = Arc::new((self.name.clone(), guard));
        Ok(Buffer {
            id,
            device: state.shared.id,
            size: size as u32,
            usage,
            index_format,
            element,
            rest,
        })
    }
}

/// Vertices with their indices, for [`Draw::mesh`](crate::Draw::mesh).
#[derive(Clone, Debug)]
pub struct Mesh {
    /// Bound to vertex buffer slot 0.
    pub vertices: Buffer,
    /// All of them are drawn.
    pub indices: Buffer,
}

impl Mesh {
    /// Uploads both buffers.
    pub fn new<V: NoUninit, I: Index>(
        device: &Device,
        vertices: &[V],
        indices: &[I],
    ) -> Result<Self> {
        Ok(Self {
            vertices: Buffer::vertices(vertices).name("mesh vertices").build(device)?,
            indices: Buffer::indices(indices).name("mesh indices").build(device)?,
        })
    }

    /// How many indices it has.
    #[inline]
    pub fn index_count(&self) -> u32 {
        self.indices.size / self.indices.index_format.bytes()
    }
}
