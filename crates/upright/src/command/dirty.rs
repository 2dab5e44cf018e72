//! What an encoder must emit before its next draw, as the bits of one word.

use upright_core::MAX_GROUPS;

/// A flag has a bit in both halves of the word. The compiler would set a lone bit by a store of one
/// byte, and the next draw's load of the word would then wait until all earlier stores, the uniforms
/// among them, have reached the cache.
const fn flag(index: usize) -> u32 {
    0x1_0001 << (MAX_GROUPS + index)
}

/// Group `n` is bit `n`.
pub(super) const GROUPS: u32 = (1 << MAX_GROUPS) - 1;
pub(super) const UNIFORMS: u32 = flag(0);
pub(super) const PIPELINE: u32 = flag(1);
pub(super) const VERTICES: u32 = flag(2);
pub(super) const INDICES: u32 = flag(3);
pub(super) const VIEWPORT: u32 = flag(4);
pub(super) const SCISSOR: u32 = flag(5);
pub(super) const REFERENCE: u32 = flag(6);
pub(super) const CONSTANT: u32 = flag(7);
pub(super) const NAMES: u32 = flag(8);
/// No run of draws without indices is open, and none with.
pub(super) const NO_RUN: [u32; 2] = [flag(9), flag(10)];

pub(super) const NO_RUNS: u32 = NO_RUN[0] | NO_RUN[1];
pub(super) const BUFFERS: u32 = VERTICES | INDICES;
pub(super) const DYNAMIC: u32 = VIEWPORT | SCISSOR | REFERENCE | CONSTANT;
pub(super) const STATE: u32 = PIPELINE | BUFFERS | DYNAMIC | NAMES;
