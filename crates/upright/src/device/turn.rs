//! Devices open and close one at a time in a process.
//!
//! Loaders, layers and drivers all have races between those. NVIDIA's has stalled where only Vulkan
//! took turns and GL did not, so the turns are common to all backends.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

thread_local! {
    static HAS_TURN: Cell<bool> = const { Cell::new(false) };
}

/// The right to open or close a device. Turns nest, as a device's window may own another device.
pub(crate) struct Turn(Option<MutexGuard<'static, ()>>);

impl Turn {
    pub fn take() -> Self {
        static TURNS: Mutex<()> = Mutex::new(());
        let is_outermost = !HAS_TURN.replace(true);
        Self(is_outermost.then(|| TURNS.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if self.0.is_some() {
            HAS_TURN.set(false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    #[test]
    fn turns_nest_on_a_thread_and_exclude_the_others() {
        let inside = AtomicU32::new(0);
        let work = || {
            for _ in 0..200 {
                let _outer = Turn::take();
                assert_eq!(inside.fetch_add(1, SeqCst), 0);
                drop(Turn::take());
                std::thread::yield_now();
                inside.fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    }
}
