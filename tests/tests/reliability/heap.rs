//! An allocator that counts each thread's bytes, and caps them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// A thread that asks for more aborts the tests.
const CAP: isize = 3 << 29;

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
}

/// What this thread has allocated, less what it has freed.
pub fn held() -> isize {
    HELD.get()
}

struct Capped;

fn admit(change: isize) -> bool {
    let fits = HELD.get() + change <= CAP;
    HELD.set(HELD.get() + if fits { change } else { 0 });
    fits
}

// SAFETY: every call goes to the system allocator unchanged, or fails with null.
unsafe impl GlobalAlloc for Capped {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if admit(layout.size() as isize) {
            // SAFETY: the caller keeps this method's contract, which is the system allocator's.
            unsafe { System.alloc(layout) }
        } else {
            std::ptr::null_mut()
        }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        admit(-(layout.size() as isize));
        // SAFETY: the system allocator made it with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !admit(size as isize - layout.size() as isize) {
            return std::ptr::null_mut();
        }
        // SAFETY: the system allocator made it with this layout.
        unsafe { System.realloc(pointer, layout, size) }
    }
}

#[global_allocator]
static ALLOCATOR: Capped = Capped;
