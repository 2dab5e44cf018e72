//! The calls that make, write, copy and read the memory of any GL buffer.

use crate::device::api::Api;
use crate::device::features::NATIVE;
use crate::device::state::State;
use glow::HasContext;
use upright_core::{Result, try_with_capacity};

/// A buffer with undefined contents, bound for writing.
pub(crate) fn allocate(
    api: &Api,
    state: &mut State,
    size: u32,
    holds_indices: bool,
    hint: u32,
) -> Result<glow::Buffer> {
    let raw = api.create_buffer()?;
    // In WebGL the first binding decides for good whether it holds indices.
    if holds_indices {
        state.vertex.bind_indices(api, raw);
    }
    state.bind_write_buffer(api, raw);
    // SAFETY: the context is current, and the buffer is bound.
    let allocate =
        || unsafe { api.gl.buffer_data_size(glow::COPY_WRITE_BUFFER, size as i32, hint) };
    api.allocate(size.into(), allocate).inspect_err(|_| state.delete_buffer(api, raw))?;
    Ok(raw)
}

pub(crate) fn write(
    api: &Api,
    state: &mut State,
    (raw, offset): (glow::Buffer, u32),
    bytes: &[u8],
) {
    state.bind_write_buffer(api, raw);
    // SAFETY: the context is current, the buffer is bound, and GL reads only the slice.
    unsafe { api.gl.buffer_sub_data_u8_slice(glow::COPY_WRITE_BUFFER, offset as i32, bytes) }
}

/// Copies on the GPU. In WebGL both sides hold indices, or neither does.
pub(crate) fn copy(
    api: &Api,
    state: &mut State,
    from: (glow::Buffer, u32),
    to: (glow::Buffer, u32),
    bytes: u32,
) {
    state.bind_write_buffer(api, to.0);
    let (source, target) = (glow::COPY_READ_BUFFER, glow::COPY_WRITE_BUFFER);
    // SAFETY: the context is current, and both buffers are alive.
    unsafe {
        api.gl.bind_buffer(source, Some(from.0));
        api.gl.copy_buffer_sub_data(source, target, from.1 as i32, to.1 as i32, bytes as i32);
    }
}

/// Shows `take` so many bytes of a buffer. It waits for the GPU if that has yet to write them.
pub(crate) fn read<T>(
    api: &Api,
    (raw, offset): (glow::Buffer, u32),
    length: u32,
    take: impl FnOnce(&[u8]) -> T,
) -> Result<T> {
    let (gl, target, offset) = (&api.gl, glow::COPY_READ_BUFFER, offset as i32);
    // SAFETY: the context is current and the buffer is alive. A mapping that is not null has
    // `length` bytes, and is read only until it is unmapped.
    unsafe {
        gl.bind_buffer(target, Some(raw));
        if !NATIVE {
            let mut bytes = zeroed(length as usize)?;
            gl.get_buffer_sub_data(target, offset, &mut bytes);
            return Ok(take(&bytes));
        }
        let mapped = gl.map_buffer_range(target, offset, length as i32, glow::MAP_READ_BIT);
        if mapped.is_null() {
            api.take_errors().for_each(drop);
            return Err(api.refusal());
        }
        let taken = take(std::slice::from_raw_parts(mapped, length as usize));
        gl.unmap_buffer(target);
        Ok(taken)
    }
}

/// `read`, into host memory.
pub(crate) fn fetch(api: &Api, from: (glow::Buffer, u32), length: u32) -> Result<Vec<u8>> {
    let mut bytes = try_with_capacity(length as usize)?;
    read(api, from, length, |mapped| bytes.extend_from_slice(mapped)).map(|()| bytes)
}

/// So many zeros in host memory.
pub(crate) fn zeroed(length: usize) -> Result<Vec<u8>> {
    let mut bytes = try_with_capacity(length)?;
    bytes.resize(length, 0);
    Ok(bytes)
}
