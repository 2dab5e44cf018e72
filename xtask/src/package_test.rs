//! `cargo xtask package-test`.

use crate::Result;

/// Runs it.
pub fn run() -> Result {
    Err("package-test needs the public API".into())
}
