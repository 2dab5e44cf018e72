//! The cases, a topic a file.

mod harness;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    harness::CASES,
];
