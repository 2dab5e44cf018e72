//! Limits that are the same on every device. Passing one is [`ErrorKind::Limit`](crate::ErrorKind).
//!
//! A device's own limits are in [`Caps::limits`](crate::Caps::limits).

/// Draws and clears in one frame, and draws in one draw list.
pub const DRAWS_PER_FRAME: u32 = 1 << 22;
/// Passes, dispatches, copies, uploads and readbacks in one frame.
pub const PASSES_PER_FRAME: u32 = 1 << 20;
/// Levels of child passes in a frame graph, its own passes being the first.
pub const PASS_NESTING: u32 = 128;
/// Bytes of per-draw uniforms in one frame or draw list.
pub const UNIFORM_BYTES_PER_FRAME: u32 = 1 << 29;
/// Bytes uploaded in one frame. Outside a frame, this limits each upload alone.
pub const UPLOAD_BYTES_PER_FRAME: u32 = 1 << 30;
/// Bytes read back in one frame.
pub const READBACK_BYTES_PER_FRAME: u32 = 1 << 30;
/// Bytes of uniforms for one draw.
pub const UNIFORM_BYTES_PER_DRAW: u32 = upright_core::MAX_UNIFORM_BYTES;
/// Frames for which the pool keeps the memory of a frame-local target that is no longer asked for.
pub const POOL_FRAMES: u32 = 3;
/// Frames for which the device keeps other cached driver objects that are no longer used.
pub const CACHE_FRAMES: u32 = 8;
