//! Limits that are the same on every device. Passing one is [`ErrorKind::Limit`](crate::ErrorKind).
//!
//! A device's own limits are in [`Caps::limits`](crate::Caps::limits).

use upright_core::{Result, ensure};

/// Draws, clears and dispatches in one frame, and draws in one draw list.
pub const DRAWS_PER_FRAME: u32 = 1 << 22;
/// Passes, dispatches, copies, uploads and readbacks in one frame.
pub const PASSES_PER_FRAME: u32 = 1 << 20;
/// Occlusion queries in one frame. One in a multiview pass counts once for each view.
pub const QUERIES_PER_FRAME: u32 = 1 << 16;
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
/// Bytes that the pool keeps beyond what the last frame has used.
pub const POOL_BYTES: u64 = 256 << 20;
/// Bytes of the copies of meshes that the device may keep, to batch their draws.
pub const MESH_POOL_BYTES: u64 = 64 << 20;
/// The largest vertex or index buffer that gets such a copy.
pub const POOLED_BUFFER_BYTES: u32 = 4 << 20;
/// Frames for which the device keeps other cached driver objects that are no longer used.
pub const CACHE_FRAMES: u32 = 8;
/// The bytes of such objects that it keeps beyond what the last frame has used.
pub(crate) const CACHE_BYTES: u64 = 16 << 20;

/// Refuses an upload that passes the limit, after so many bytes in its frame.
#[inline]
pub(crate) fn check_upload(before: u64, bytes: u64) -> Result<()> {
    ensure!(
        before + bytes <= u64::from(UPLOAD_BYTES_PER_FRAME),
        Limit,
        "{bytes} more bytes pass the {UPLOAD_BYTES_PER_FRAME} that one frame or upload may send; send \
         them in parts"
    );
    Ok(())
}
