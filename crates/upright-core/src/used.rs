//! Which features a program uses, so that one for the web holds no code for the others.
//!
//! The public call that starts a feature marks its flag, and the layers below ask for the flag before
//! they do that feature's work. Where a program never makes the call, link-time optimisation sees
//! that nothing writes the flag, and drops all that it guards. So a mark must not be reachable from
//! any call that every program makes.
//!
//! On other platforms every flag is always set, and costs nothing. A process there may hold two
//! copies of this crate, which would not see each other's marks.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const ON_THE_WEB: bool = cfg!(target_arch = "wasm32");

/// Whether a feature has been used, on any device. Its methods are always inlined, since a flag
/// whose address is passed on is never folded.
pub struct Flag(AtomicBool);

impl Flag {
    /// Precedes the feature's first work.
    #[inline(always)]
    pub fn mark(&self) {
        if ON_THE_WEB {
            self.0.store(true, Relaxed);
        }
    }

    /// Guards upkeep that has nothing to do until the feature is used.
    #[inline(always)]
    pub fn get(&self) -> bool {
        !ON_THE_WEB || self.0.load(Relaxed)
    }

    /// Precedes work that only the feature asks for, so it belongs where the request arrives and not in
    /// a helper that others may call. A missing mark is a bug, and panics.
    #[inline(always)]
    #[cfg_attr(debug_assertions, track_caller)]
    pub fn require(&self) {
        if !self.get() {
            unmarked()
        }
    }
}

#[cold]
#[inline(never)]
#[cfg_attr(debug_assertions, track_caller)]
fn unmarked() -> ! {
    unreachable!("a feature was used without its mark")
}

macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        $($(#[$doc])* pub static $name: Flag = Flag(AtomicBool::new(false));)+

        /// For tests, while no device exists: what follows must make its own marks.
        pub fn forget_all() {
            $($name.0.store(false, Relaxed);)+
        }
    };
}

flags! {
    /// Users' buffers, and the mesh pool.
    BUFFERS,
    /// Textures that are built apart from a target, and uploads into any texture.
    TEXTURES,
    /// Textures with several levels.
    MIPMAPS,
    /// Targets whose depth is in a texture, or is resolved into one.
    DEPTH_TEXTURES,
    /// Targets with several views.
    MULTIVIEW,
    /// Frame-local targets.
    LOCALS,
    /// `Bindings`.
    BINDINGS,
    /// Draw lists.
    LISTS,
    /// Pipelines with a depth bias.
    DEPTH_BIAS,
    /// Copies of regions and targets, resolves on demand, grabs and captures.
    COPIES,
    /// Readbacks, and the results of queries.
    READBACKS,
    /// Occlusion queries.
    QUERIES,
    /// GPU time.
    TIMERS,
    /// Loaders.
    LOADERS,
    /// Sharing with a host, and raw commands.
    HOSTS,
}
