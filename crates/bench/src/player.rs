//! What the benchmark asks of each library.

use crate::scene::{Op, Scene};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How many frames the GPU may still have when the next one starts.
pub const FRAMES_IN_FLIGHT: usize = 2;

/// An open device.
pub trait Library {
    fn device_name(&self) -> String;
    /// Makes a scene's resources; `None` if the device cannot play it this way.
    fn load<'a>(&'a mut self, scene: &'a Scene) -> Result<Option<Box<dyn Player + 'a>>>;
}

/// A loaded scene.
pub trait Player {
    /// Records and submits a frame. `finish` or `pace` has followed the one before.
    fn submit(&mut self, ops: &[Op]) -> Result<()>;
    /// Waits for every frame, and returns what the last read back: pixels, or a byte a query.
    fn finish(&mut self) -> Result<Option<Vec<u8>>>;
    /// Waits until at most [`FRAMES_IN_FLIGHT`] are left; false if it plays only one at a time.
    fn pace(&mut self) -> Result<bool> {
        Ok(false)
    }
    /// Plays and finishes a frame, and returns the microseconds that the GPU spent in its passes.
    fn gpu_time(&mut self, _: &[Op]) -> Result<Option<f64>> {
        Ok(None)
    }
    /// The GPU memory that the library's allocator has handed out, where it tells.
    fn gpu_bytes(&self) -> Option<u64> {
        None
    }
}

/// The error for an operation that no workload asks of a library.
pub fn unplayed<T>() -> Result<T> {
    Err("this library does not play that operation".into())
}
