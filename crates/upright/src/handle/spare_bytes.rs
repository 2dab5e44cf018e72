//! The memory in which loaders' bytes wait for the device's thread, kept for their next jobs.
//!
//! What one thread allocates and another frees tends to go back to the system, and each of its pages
//! then faults anew.

use crate::gpu::lock;
use std::ops::RangeInclusive;
use std::sync::Mutex;
use upright_core::{Pool, Result, Trim, try_with_capacity};

/// The sizes that are kept. Each is rounded up to a power of two.
const KEPT: RangeInclusive<usize> = 4 << 10..=1 << 20;
const IDLE_FRAMES: u32 = 8;
const IDLE_BYTES: u64 = 8 << 20;

/// By capacity.
pub(crate) struct SpareBytes(Mutex<Pool<usize, Vec<u8>>>);

impl Default for SpareBytes {
    fn default() -> Self {
        Self(Mutex::new(Pool::new(IDLE_FRAMES, IDLE_BYTES)))
    }
}

impl SpareBytes {
    pub fn copy(&self, bytes: &[u8]) -> Result<Vec<u8>> {
        let (mut capacity, mut spare) = (bytes.len(), None);
        if KEPT.contains(&capacity) {
            capacity = capacity.next_power_of_two();
            spare = lock(&self.0).take(&capacity);
        }
        let mut copy = spare.map_or_else(|| try_with_capacity(capacity), Ok)?;
        copy.extend_from_slice(bytes);
        Ok(copy)
    }

    pub fn keep(&self, mut copy: Vec<u8>) {
        let (capacity, mut pool) = (copy.capacity(), lock(&self.0));
        if KEPT.contains(&capacity) && !pool.is_over_budget() {
            copy.clear();
            pool.put(capacity, copy, capacity as u64);
        }
    }

    pub fn trim(&self, trim: Trim) {
        lock(&self.0).trim(trim, drop);
    }
}
