//! What the checks of the manual share, and its pages as doc tests.

mod picture;

pub use picture::Picture;

use std::path::{Path, PathBuf};

/// The result of a check.
pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A file or folder of the checkout.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/pages.rs"));
