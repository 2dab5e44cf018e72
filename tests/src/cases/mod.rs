//! The cases, a topic a file.

mod clears;
mod cubes;
mod formats;
mod frames;
mod harness;
mod mipmaps;
mod origin;
mod passes;
mod random;
mod readbacks;
mod rectangles;
mod resizing;
mod targets;
mod translation;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    harness::CASES,
    clears::CASES,
    cubes::CASES,
    formats::CASES,
    frames::CASES,
    mipmaps::CASES,
    origin::CASES,
    passes::CASES,
    random::CASES,
    readbacks::CASES,
    rectangles::CASES,
    resizing::CASES,
    targets::CASES,
    translation::CASES,
];
