//! Devices open and close one at a time in a process.
//!
//! Loaders, layers and drivers all have races between those. NVIDIA's driver 580 stalls when a GL
//! device opens while a Vulkan one opens or closes, so one lock serves all backends.

use std::cell::Cell;
use std::sync::{Mutex, MutexGuard, PoisonError};

thread_local! {
    static IS_HELD: Cell<bool> = const { Cell::new(false) };
}

/// The right to open or close a device. It is reentrant, as a device's window may own another device.
pub(crate) struct OpenLock(Option<MutexGuard<'static, ()>>);

impl OpenLock {
    pub fn take() -> Self {
        static LOCK: Mutex<()> = Mutex::new(());
        let is_outermost = !IS_HELD.replace(true);
        Self(is_outermost.then(|| LOCK.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Drop for OpenLock {
    fn drop(&mut self) {
        if self.0.is_some() {
            IS_HELD.set(false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

    #[test]
    fn it_is_reentrant_and_excludes_other_threads() {
        let inside = AtomicU32::new(0);
        let work = || {
            for _ in 0..200 {
                let _outer = OpenLock::take();
                assert_eq!(inside.fetch_add(1, SeqCst), 0);
                drop(OpenLock::take());
                std::thread::yield_now();
                inside.fetch_sub(1, SeqCst);
            }
        };
        std::thread::scope(|scope| (0..4).for_each(|_| drop(scope.spawn(work))));
    }
}
