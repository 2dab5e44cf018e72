//! Has the code in the manual's page on egui compiled and run.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/egui.md")]
struct Manual;
