//! The buffer handle, ranges of it, and meshes made of two.

use crate::debug::debug_as;
use crate::gpu::{DeviceId, DropGuard, check_device};
use bytemuck::NoUninit;
use smol_str::SmolStr;
use std::ops::Range;
use std::sync::Arc;
use upright_core::backend::BufferId;
use upright_core::{BufferUsage, IndexFormat, Result, ensure};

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
    pub(crate) device: DeviceId,
    pub(crate) size: u32,
    pub(crate) usage: BufferUsage,
    pub(crate) index_format: IndexFormat,
    /// The bytes of each item that its vertices were given as; 1 if that is not known.
    pub(crate) element: u32,
    pub(crate) rest: Arc<(SmolStr, DropGuard)>,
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

pub(crate) fn bytes_of<T: NoUninit>(data: &[T]) -> &[u8] {
    bytemuck::try_cast_slice(data).unwrap_or_default()
}

impl Buffer {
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

    /// Some of its bytes, to copy, clear, read or bind. To be bound, they start at a multiple of
    /// `caps().limits.binding_alignment`.
    pub fn range(&self, bytes: Range<u32>) -> BufferPart<'_> {
        BufferPart { buffer: self, bytes, pitch: None }
    }

    #[inline(always)]
    pub(crate) fn index_count(&self) -> u32 {
        self.size >> if self.index_format == IndexFormat::U16 { 1 } else { 2 }
    }

    pub(crate) fn check_device(&self, device: DeviceId) -> Result<()> {
        check_device(self.device, device, "buffer", self.name())
    }

    pub(crate) fn check_usage(&self, device: DeviceId, usage: BufferUsage) -> Result<()> {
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

/// A range of a buffer's bytes; see [`Buffer::range`]. `&Buffer` converts to all of them.
#[derive(Clone, Debug)]
pub struct BufferPart<'a> {
    pub(crate) buffer: &'a Buffer,
    pub(crate) bytes: Range<u32>,
    pub(crate) pitch: Option<u32>,
}

impl<'a> From<&'a Buffer> for BufferPart<'a> {
    fn from(buffer: &'a Buffer) -> Self {
        buffer.range(0..buffer.size)
    }
}

impl<'a, T: std::ops::Deref<Target = Buffer>> From<&'a T> for BufferPart<'a> {
    fn from(buffer: &'a T) -> Self {
        (&**buffer).into()
    }
}

impl BufferPart<'_> {
    /// In a copy to or from a texture, the bytes from the start of one row to that of the next.
    /// Without it, rows are tightly packed.
    #[must_use]
    pub fn row_pitch(self, bytes: u32) -> Self {
        Self { pitch: Some(bytes), ..self }
    }

    pub(crate) fn length(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub(crate) fn check(&self, device: DeviceId) -> Result<()> {
        self.buffer.check_device(device)?;
        ensure!(
            !self.bytes.is_empty(),
            OutOfRange,
            "bytes {:?} of buffer \"{}\" are none",
            self.bytes,
            self.buffer.name()
        );
        self.buffer.check_range(self.bytes.start, self.length().into())
    }

    pub(crate) fn check_no_pitch(&self) -> Result<()> {
        ensure!(
            self.pitch.is_none(),
            Invalid,
            "buffer \"{}\" is given a row pitch, which is only for copies with a texture",
            self.buffer.name()
        );
        Ok(())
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
    /// How many indices it has.
    #[inline]
    pub fn index_count(&self) -> u32 {
        self.indices.index_count()
    }
}
