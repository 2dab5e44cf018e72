//! Has the CPU fetch the memory that later draws will write their uniforms to.
//!
//! A large frame's uniforms do not stay in a core's cache from one frame to the next. Stores leave a
//! core in order, so each that misses holds up all those of the following draws.
#![allow(unsafe_code)]

/// Far enough for a fetch to have ended by the time that its line is written.
const AHEAD_BYTES: usize = 2048;
const LINE_BYTES: usize = 64;

/// Precedes a write of so many bytes to the end of `data`. Other CPUs than x86 have not been timed.
#[inline(always)]
pub(super) fn beyond<T>(data: &[T], bytes: usize) {
    let mut offset = 0;
    while cfg!(target_arch = "x86_64") && offset < bytes {
        let _line = data.as_ptr_range().end.cast::<i8>().wrapping_add(AHEAD_BYTES + offset);
        // SAFETY: every such CPU has the instruction, and it may name any address.
        #[cfg(target_arch = "x86_64")]
        unsafe {
            std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T0 }>(_line)
        };
        offset += LINE_BYTES;
    }
}
