//! What conformance cases are written with, and what runs them, natively and in a browser.
//!
//! The cases themselves belong to the programs: `src/cases` and `screen`.
#![deny(unsafe_code)]

pub mod kit;
pub mod runner;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/passes.md")]
struct Manual;
