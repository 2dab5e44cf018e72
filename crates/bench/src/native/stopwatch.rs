//! Times frames, and counts the heap allocations in them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::time::Instant;
use upright_bench::player::{Player, Result};
use upright_bench::scene::Op;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

fn counted(memory: *mut u8) -> *mut u8 {
    ALLOCATIONS.set(ALLOCATIONS.get() + 1);
    memory
}

// SAFETY: every call is the system allocator's, and the count neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the same contract.
        counted(unsafe { System.realloc(memory, layout, size) })
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(memory, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Microseconds to the return of submit and to completion, and heap allocations to the first.
pub type Sample = [f64; 3];

pub struct Stopwatch(Instant, u64);

impl Stopwatch {
    pub fn start() -> Self {
        Self(Instant::now(), ALLOCATIONS.get())
    }

    pub fn micros(&self) -> f64 {
        self.0.elapsed().as_nanos() as f64 / 1e3
    }

    pub fn frame(&self, player: &mut dyn Player, ops: &[Op]) -> Result<Sample> {
        player.submit(ops)?;
        let (cpu, allocations) = (self.micros(), ALLOCATIONS.get() - self.1);
        player.finish()?;
        Ok([cpu, self.micros(), allocations as f64])
    }
}
