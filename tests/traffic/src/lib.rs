//! Counts the bytes that a tiling GPU would load, store, sample and copy for three typical frames.
//!
//! The counts come from the calls that reach a shim over the driver, and not from upright's own
//! plan. Each full image counts once for each use. Nothing here is timed.

pub mod frames;
#[cfg(target_os = "linux")]
pub mod gl;
pub mod vulkan;

use frames::Kind;

/// The width and height of every frame: a phone's screen.
pub const SIZE: [u32; 2] = [1080, 2400];
/// The bytes that any frame must write: its picture.
pub const FLOOR: u64 = SIZE[0] as u64 * SIZE[1] as u64 * 4;

/// What one frame moves on one set-up.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// What drew it.
    pub library: &'static str,
    /// Which frame.
    pub frame: Kind,
    /// On which driver and window.
    pub setup: &'static str,
    /// The count.
    pub bytes: u64,
}

impl Row {
    /// Its bytes as a multiple of [`FLOOR`].
    pub fn ratio(&self) -> f64 {
        self.bytes as f64 / FLOOR as f64
    }
}
