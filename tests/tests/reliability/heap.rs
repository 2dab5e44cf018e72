//! An allocator that counts each thread's bytes, and caps them.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

static HELD_BY_ALL: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static HELD: Cell<isize> = const { Cell::new(0) };
 /// An allocation past this fails, which aborts the tests unless its caller is ready for that.
 static CAP: Cell<isize> = const { Cell::new(3 << 29) };
}

/// What this thread has allocated, less what it has freed.
pub fn held() -> isize {
    HELD.get()
}

/// The same for the process, which tells something only in a test that runs alone.
#[cfg(target_os = "linux")]
pub fn held_by_all() -> isize {
    HELD_BY_ALL.load(Relaxed)
}

/// Does some work while this thread can allocate only so many more bytes.
#[cfg(target_os = "linux")]
pub fn with_room<T>(bytes: isize, work: impl FnOnce() -> T) -> T {
    let usual = CAP.replace(held() + bytes);
    let result = work();
    CAP.set(usual);
    result
}

struct Capped;

fn admit(change: isize) -> bool {
    let fits = change <= 0 || HELD.get() + change <= CAP.get();
    if fits {
        HELD.set(HELD.get() + change);
        HELD_BY_ALL.fetch_add(change, Relaxed);
    }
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
