//! Floats in data.

use std::any::type_name;
use upright_core::{Result, ensure};

/// Refuses `f64` and arrays of it, which literals without a suffix become. Their bytes often fit,
/// and would be read as other numbers. For other data, the alignment decides at compile time.
#[inline(always)]
pub(crate) fn refuse_f64<T>() -> Result<()> {
    if align_of::<T>() == align_of::<f64>() { refuse_named(type_name::<T>()) } else { Ok(()) }
}

fn refuse_named(name: &str) -> Result<()> {
    ensure!(
        name.trim_start_matches('[').split(';').next() != Some("f64"),
        Invalid,
        "the data is {name}, and shaders have no 64-bit numbers; use f32, as in 1.0_f32"
    );
    Ok(())
}
