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
mod combinations;
mod copies;
mod depth_resolve;
mod explicit_samples;
mod harness;
mod hidden_samples;
mod lifetimes;
mod memoryless;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    combinations::CASES,
    copies::CASES,
    depth_resolve::CASES,
    explicit_samples::CASES,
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
    hidden_samples::CASES,
    lifetimes::CASES,
    memoryless::CASES,
];
