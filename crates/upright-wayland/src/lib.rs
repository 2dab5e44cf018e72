//! Vsync on Wayland that a hidden window cannot stall. Programs use the `upright` crate.
//!
//! A compositor asks for the next picture through a frame callback, and sends none to a window that
//! nobody sees. Drivers wait for it without a limit, inside their present call. So both backends
//! present without vsync there, and wait for a callback of their own, for a limited time.

mod client;

use client::FrameCallback;
use std::rc::Rc;
use std::time::Instant;
use upright_core::backend::{HIDDEN_AFTER, Pace, Window};

/// Keeps the presents of one window in step with its compositor. For a window of another system it
/// does nothing.
pub struct Vsync(Option<Watch>);

struct Watch {
    callback: FrameCallback,
    /// The submission whose picture the callback will answer.
    serial: u64,
    /// When the window counts as hidden, if no answer has come.
    deadline: Instant,
}

impl Vsync {
    /// For a window, which it keeps alive.
    pub fn new(window: &Rc<dyn Window>) -> Self {
        let watch = |callback| Watch { callback, serial: 0, deadline: Instant::now() };
        Self(FrameCallback::new(window).map(watch))
    }

    /// Whether the driver's own present must wait for the display.
    pub fn is_left_to_driver(&self, pace: Pace) -> bool {
        pace.vsync && self.0.is_none()
    }

    /// Calls `present` when it is time, and also tells whether the window is on screen. The picture
    /// is that of the submission `serial`, and those up to `completed` have finished.
    ///
    /// A hidden window gets its picture too: a compositor may wait for one before it shows it again.
    pub fn present<T>(
        &mut self,
        pace: Pace,
        [serial, completed]: [u64; 2],
        present: impl FnOnce() -> T,
    ) -> (T, bool) {
        let Some(watch) = &mut self.0 else { return (present(), true) };
        let is_seen = watch.wait(completed, pace.vsync);
        if !watch.callback.is_pending() {
            watch.callback.request();
            (watch.serial, watch.deadline) = (serial, Instant::now() + HIDDEN_AFTER);
        }
        let outcome = present();
        // The next frame then starts when it is wanted, and does not grow old waiting for that.
        if pace.vsync && pace.low_latency {
            watch.wait(completed, true);
        }
        (outcome, is_seen)
    }
}

impl Watch {
    /// Whether the window is on screen. One that is known to be hidden is not waited for.
    fn wait(&mut self, completed: u64, may_block: bool) -> bool {
        // A compositor does not answer a picture that the GPU is still drawing.
        let (is_drawn, now) = (self.serial <= completed, Instant::now());
        if !is_drawn {
            self.deadline = now + HIDDEN_AFTER;
        }
        self.callback.wait(if may_block { self.deadline } else { now })
            || !is_drawn
            || Instant::now() < self.deadline
    }
}
