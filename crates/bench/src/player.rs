//! What the benchmark asks of each library.

use crate::scene::{Op, Scene};
use std::hash::{DefaultHasher, Hasher};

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
    /// Like `finish`, for a browser, which cannot wait: the pixels, if they have arrived.
    fn poll(&mut self) -> Result<Option<Vec<u8>>> {
        self.finish()
    }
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

/// A hash of both frames' pictures, which must show something, and of what else they read back.
pub fn checksum(pictures: &[Vec<u8>], read: &[Vec<u8>]) -> Result<String> {
    let blank = |bytes: &Vec<u8>| bytes.chunks(4).all(|pixel| pixel == &bytes[..4]);
    if pictures.iter().any(blank) || matches!(pictures, [even, odd] if even == odd) {
        return Err("a picture is blank, or the same in both frames".into());
    }
    let mut hasher = DefaultHasher::new();
    pictures.iter().chain(read).for_each(|bytes| hasher.write(bytes));
    Ok(format!("{:016x}", hasher.finish()))
}

/// The error for an operation that no workload asks of a library.
pub fn unplayed<T>() -> Result<T> {
    Err("this library does not play that operation".into())
}
