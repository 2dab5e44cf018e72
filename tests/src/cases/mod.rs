//! The cases, a topic a file.

mod bindings;
mod clears;
mod combinations;
mod compressed;
mod compute;
mod copies;
mod cubes;
mod depth_resolve;
mod explicit_samples;
mod following;
mod formats;
mod frames;
mod geometry;
mod graph;
mod harness;
mod hidden_samples;
mod insight;
mod languages;
mod lifetimes;
mod lists;
mod locals;
mod memoryless;
mod merging;
mod mipmaps;
mod origin;
mod passes;
mod pipelines;
mod random;
mod readbacks;
mod ready_made;
mod rectangles;
mod resizing;
mod samplers;
mod state;
mod targets;
mod textures;
mod translation;
mod uniforms;
mod uses;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    bindings::CASES,
    clears::CASES,
    combinations::CASES,
    compressed::CASES,
    copies::CASES,
    cubes::CASES,
    depth_resolve::CASES,
    explicit_samples::CASES,
    formats::CASES,
    frames::CASES,
    geometry::CASES,
    harness::CASES,
    hidden_samples::CASES,
    languages::CASES,
    lifetimes::CASES,
    lists::CASES,
    memoryless::CASES,
    mipmaps::CASES,
    origin::CASES,
    passes::CASES,
    pipelines::CASES,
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
    samplers::CASES,
    state::CASES,
    targets::CASES,
    textures::CASES,
    translation::CASES,
    uniforms::CASES,
    uses::CASES,
];
