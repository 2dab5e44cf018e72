//! Settings that change how a device lowers its frames.

use upright_core::batch::Batching;

/// The last three exist to test upright itself. Without the `testing` feature they are constants,
/// and the code behind them is not built.
#[derive(Default)]
pub(crate) struct Switches {
    /// Whether steps get debugger markers.
    pub markers: bool,
    /// Whether steps are timed on the GPU.
    pub timing: bool,
    pub batching: Batching,
    pub unoptimized: bool,
    pub poison: bool,
    pub drop_stores: bool,
}

const TESTING: bool = cfg!(feature = "testing");

impl Switches {
    #[inline]
    pub fn optimizes(&self) -> bool {
        !(TESTING && self.unoptimized)
    }

    #[inline]
    pub fn poisons(&self) -> bool {
        TESTING && self.poison
    }

    #[inline]
    pub fn drops_stores(&self) -> bool {
        TESTING && self.drop_stores
    }
}
