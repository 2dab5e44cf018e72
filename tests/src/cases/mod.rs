//! The cases, a topic a file.

mod bindings;
mod builtins;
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
mod indices;
mod insight;
mod interpolation;
mod languages;
mod lifetimes;
mod lists;
mod locals;
mod memoryless;
mod merging;
mod mipmaps;
mod mistakes;
mod origin;
mod passes;
mod pipelines;
mod random;
mod rasterizer;
mod readbacks;
mod ready_made;
mod rectangles;
mod resizing;
mod samplers;
mod shared_samples;
mod state;
mod targets;
mod texture_functions;
mod textures;
mod translation;
mod uniforms;
mod uses;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    bindings::CASES,
    builtins::CASES,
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
    indices::CASES,
    interpolation::CASES,
    languages::CASES,
    lifetimes::CASES,
    lists::CASES,
    memoryless::CASES,
    mipmaps::CASES,
    mistakes::CASES,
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
    rasterizer::CASES,
    ready_made::CASES,
    readbacks::CASES,
    rectangles::CASES,
    resizing::CASES,
    samplers::CASES,
    shared_samples::CASES,
    state::CASES,
    targets::CASES,
    texture_functions::CASES,
    textures::CASES,
    translation::CASES,
    uniforms::CASES,
    uses::CASES,
];
