//! The cases, a topic a file.

mod batching;
mod bindings;
mod builtins;
mod captures;
mod clears;
mod color_spaces;
mod combinations;
mod compressed;
mod compute;
mod copies;
mod cube_arrays;
mod cubes;
mod depth_resolve;
mod draw_ranges;
mod edges;
mod explicit_samples;
mod following;
mod formats;
mod frames;
mod generated_structs;
mod geometry;
mod glsl;
mod graph;
mod harness;
mod hidden_samples;
mod indices;
mod insight;
mod interpolation;
mod languages;
mod lifetimes;
mod lists;
mod loading;
mod locals;
mod memoryless;
mod merging;
mod mipmaps;
mod mistakes;
mod multiview;
mod names;
mod occlusion;
mod opengl_glsl;
mod origin;
mod overrides;
mod passes;
mod pipelines;
mod portable;
mod programs;
mod random;
mod rasterizer;
mod read_only_depth;
mod readbacks;
mod ready_made;
mod rectangles;
mod regions;
mod resizing;
mod samplers;
mod shader_features;
mod shader_storage;
mod shared_samples;
mod short_forms;
mod state;
mod stored_shaders;
mod targets;
mod texture_functions;
mod textures;
mod tiles;
mod translation;
mod uniforms;
mod uses;
mod volumes;

#[rustfmt::skip]
pub const ALL: &[&[crate::runner::Case]] = &[
    batching::CASES,
    bindings::CASES,
    builtins::CASES,
    captures::CASES,
    clears::CASES,
    color_spaces::CASES,
    combinations::CASES,
    compressed::CASES,
    copies::CASES,
    cube_arrays::CASES,
    cubes::CASES,
    depth_resolve::CASES,
    draw_ranges::CASES,
    edges::CASES,
    explicit_samples::CASES,
    formats::CASES,
    frames::CASES,
    generated_structs::CASES,
    geometry::CASES,
    glsl::CASES,
    harness::CASES,
    hidden_samples::CASES,
    indices::CASES,
    interpolation::CASES,
    languages::CASES,
    lifetimes::CASES,
    lists::CASES,
    loading::CASES,
    memoryless::CASES,
    mipmaps::CASES,
    mistakes::CASES,
    multiview::CASES,
    names::CASES,
    occlusion::CASES,
    origin::CASES,
    passes::CASES,
    pipelines::CASES,
    portable::CASES,
    opengl_glsl::CASES,
    programs::CASES,
    random::CASES,
    compute::CASES,
    following::CASES,
    graph::CASES,
    insight::CASES,
    locals::CASES,
    merging::CASES,
    rasterizer::CASES,
    read_only_depth::CASES,
    ready_made::CASES,
    readbacks::CASES,
    rectangles::CASES,
    regions::CASES,
    resizing::CASES,
    samplers::CASES,
    shared_samples::CASES,
    short_forms::CASES,
    state::CASES,
    targets::CASES,
    texture_functions::CASES,
    textures::CASES,
    tiles::CASES,
    translation::CASES,
    overrides::CASES,
    shader_features::CASES,
    shader_storage::CASES,
    stored_shaders::CASES,
    uniforms::CASES,
    uses::CASES,
    volumes::CASES,
];
