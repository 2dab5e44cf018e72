//! Misuse, limits, memory, threads and long runs: what a browser's single thread cannot test.
#![cfg(not(target_arch = "wasm32"))]

mod agreement;
#[cfg(target_os = "linux")]
mod alone;
mod devices;
#[cfg(target_os = "linux")]
mod exhaustion;
mod heap;
mod limits;
mod misuse;
mod random_calls;
mod raw_passes;
mod soak;
mod support;
mod threads;
