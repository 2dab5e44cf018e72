//! Notices when frames have become much smaller than the scratch memory that one has left behind.
//!
//! Vectors that are reused from frame to frame never shrink by themselves. Shrinking each as it is
//! cleared would make frames of changing size allocate, so all shrink together, and seldom.

/// Frames over which the demand is measured.
const WINDOW: u32 = 32;
/// Less than this is not worth giving back.
const SMALL_BYTES: usize = 256 << 10;

#[derive(Default)]
pub(super) struct Demand {
    /// The most bytes in one submission: since the last shrink, and in this window.
    peak: usize,
    recent: usize,
    frames: u32,
}

impl Demand {
    #[inline]
    pub fn note(&mut self, bytes: usize) {
        self.recent = self.recent.max(bytes);
    }

    /// Counts a frame, and tells whether it is time to shrink.
    pub fn has_fallen(&mut self) -> bool {
        self.frames = (self.frames + 1) % WINDOW;
        if self.frames != 0 {
            return false;
        }
        let recent = std::mem::take(&mut self.recent);
        let has_fallen = self.peak > SMALL_BYTES && recent < self.peak / 4;
        self.peak = if has_fallen { recent } else { self.peak.max(recent) };
        has_fallen
    }
}
