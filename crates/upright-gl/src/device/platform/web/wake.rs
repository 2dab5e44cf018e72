//! Wakes the tasks that await a readback, so that they ask the GPU again. The driver calls it.
//!
//! Fences change only between the page's tasks, so this goes through its event loop. A timer costs
//! least, but a hidden page gets only one a second. There messages pass the time instead. They keep
//! the CPU busy, so they end when the GPU has been at one submission for long.

use super::js;
use std::{cell::Cell, task::Waker};
use wasm_bindgen::prelude::*;

/// Browsers give a chain of timers the same pace.
const PAUSE_MS: f64 = 4.0;
/// Firefox warns of a fence that is asked about 100 times.
const MOST_BUSY_MS: f64 = 250.0;

#[derive(Default)]
pub struct Wakes {
    /// The submission that a hidden page last waited for, and since when.
    awaited: Cell<(u64, f64)>,
}

impl Wakes {
    /// `serial` is the oldest submission that has not finished.
    pub fn soon(&self, waker: Waker, serial: u64) {
        // A worker has no document, and its timers are not slowed.
        if js::get(&js::get(&js_sys::global(), "document"), "hidden").is_truthy() {
            let now = js::now();
            if self.awaited.get().0 != serial {
                self.awaited.set((serial, now));
            }
            if now - self.awaited.get().1 < MOST_BUSY_MS {
                return relay(js::MessageChannel::new(), now + PAUSE_MS, waker);
            }
        }
        js::set_timeout(&Closure::once_into_js(move || waker.wake()), 1);
    }
}

/// Sends one message after another, at least one, until it is time to wake.
fn relay(channel: js::MessageChannel, due: f64, waker: Waker) {
    channel.port2().post(&JsValue::NULL);
    channel.port1().set_listener(&Closure::once_into_js(move || {
        if js::now() < due {
            return relay(channel, due, waker);
        }
        channel.port1().close();
        waker.wake();
    }));
}
