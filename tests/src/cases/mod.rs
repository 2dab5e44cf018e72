//! The cases, a topic a file.

mod clears;
mod combinations;
mod compute;
mod copies;
mod cubes;
mod depth_resolve;
mod explicit_samples;
mod following;
mod formats;
mod frames;
mod graph;
mod harness;
mod hidden_samples;
mod insight;
mod lifetimes;
mod locals;
mod memoryless;
mod merging;
mod mipmaps;
mod origin;
mod passes;
mod random;
mod readbacks;
mod ready_made;
mod rectangles;
mod resizing;
mod targets;
mod translation;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    clears::CASES,
    combinations::CASES,
    copies::CASES,
    cubes::CASES,
    depth_resolve::CASES,
    explicit_samples::CASES,
    formats::CASES,
    frames::CASES,
    harness::CASES,
    hidden_samples::CASES,
    lifetimes::CASES,
    memoryless::CASES,
    mipmaps::CASES,
    origin::CASES,
    passes::CASES,
    random::CASES,
    compute::CASES,
    following::CASES,
    graph::CASES,
    insight::CASES,
    locals::CASES,
    merging::CASES,
    ready_made::CASES,
    readbacks::CASES,
    rectangles::CASES,
    resizing::CASES,
    targets::CASES,
    translation::CASES,
];
