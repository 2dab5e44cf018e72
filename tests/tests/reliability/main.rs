//! Misuse, limits, memory, threads and long runs: what a browser's single thread cannot test.
#![cfg(not(target_arch = "wasm32"))]

mod agreement;
#[cfg(target_os = "linux")]
mod alone;
#[cfg(target_os = "linux")]
mod exhaustion;
mod heap;
mod limits;
mod misuse;
mod random_calls;
mod soak;
mod support;
mod threads;
