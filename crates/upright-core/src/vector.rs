//! Growing vectors: without aborting, and without a copy.

use crate::{Error, ErrorKind, Result};

/// An empty vector with room for a length that a user chose. Running out of memory is an error.
pub fn try_with_capacity<T>(length: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    try_reserve(&mut vector, length).map(|()| vector)
}

/// Makes room for so many more items, which a user chose. Running out of memory is an error.
#[inline]
pub fn try_reserve<T>(vector: &mut Vec<T>, more: usize) -> Result<()> {
    vector.try_reserve(more).map_err(|_| out_of_memory(more.saturating_mul(size_of::<T>())))
}

#[cold]
fn out_of_memory(bytes: usize) -> Error {
    let message = format_args!("the host has no {bytes} more bytes; drop something and try again");
    Error::from_arguments(ErrorKind::OutOfMemory, message)
}

/// Makes an item where it is to stay. `push` would make it on the stack, and copy it with wide loads
/// that must wait for the narrow stores of its fields.
#[inline(always)]
pub fn push_with<T>(vector: &mut Vec<T>, make: impl FnOnce() -> T) {
    vector.extend(std::iter::once_with(make));
}
