// One entry point for each feature that needs a capability or is emulated.
enable f16;
enable clip_distances;
enable dual_source_blending;
enable primitive_index;
enable draw_index;
enable wgpu_binding_array;

@group(0) @binding(0) var plain: sampler;
@group(0) @binding(1) var compare: sampler_comparison;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(linear) centre: vec2f,
    @location(1) @interpolate(linear, centroid) centroid: f32,
    @location(2) @interpolate(flat, either) either: u32,
}

@vertex fn linear_out(@builtin(vertex_index) v: u32, @builtin(instance_index) i: u32, @builtin(view_index) view: u32) -> Varyings {
    return Varyings(vec4f(f32(v)), vec2f(), f32(view), i);
}

@fragment fn linear_in(in: Varyings) -> @location(0) vec4f {
    return vec4(in.centre, in.centroid, f32(in.either));
}

@fragment fn first_vertex(@location(0) @interpolate(flat) id: u32, @builtin(view_index) view: u32) -> @location(0) u32 {
    return id + view;
}

struct Clipped { @builtin(clip_distances) planes: array<f32, 3>, @builtin(position) @invariant position: vec4f }

@vertex fn clips(@location(0) at: vec4f) -> Clipped {
    return Clipped(array(at.x, at.y, at.z), at);
}

@vertex fn draws(@builtin(draw_index) draw: u32) -> @builtin(position) vec4f {
    return vec4f(f32(draw));
}

struct Two { @location(0) @blend_src(0) color: vec4f, @location(0) @blend_src(1) weight: vec4f }

@fragment fn two_sources() -> Two {
    return Two(vec4(1), vec4(0.5));
}

@fragment fn primitives(@builtin(primitive_index) index: u32) -> @location(0) u32 {
    return index;
}

@fragment fn masks(@builtin(sample_mask) mask: u32) -> @builtin(sample_mask) u32 {
    return mask & 5;
}

@group(1) @binding(0) var<storage, read_write> counter: atomic<u32>;
@group(1) @binding(1) var heads: texture_storage_2d<r32uint, atomic>;
@group(1) @binding(2) var both_ways: texture_storage_2d_array<rg16float, read_write>;
@group(1) @binding(3) var row: texture_storage_1d<bgra8unorm, read_write>;

@fragment @early_depth_test(force) fn writes(@builtin(position) at: vec4f) {
    textureAtomicMax(heads, vec2i(at.xy), atomicCompareExchangeWeak(&counter, 1, 2).old_value);
}

@fragment @early_depth_test(force) fn needlessly_early() -> @location(0) f32 {
    return 1;
}

@compute @workgroup_size(1) fn formats() {
    textureStore(both_ways, vec2(0), 1, textureLoad(both_ways, vec2(1), textureNumLayers(both_ways) - 1));
    textureStore(row, textureDimensions(row) - 1, textureLoad(row, 0));
}

@group(2) @binding(0) var cubes: texture_cube_array<f32>;
@group(2) @binding(1) var shadows: texture_depth_cube_array;
@group(2) @binding(2) var line: texture_1d<f32>;
@group(2) @binding(3) var video: texture_external;

@fragment fn cube_arrays(@location(0) to: vec3f) -> @location(0) vec4f {
    return textureSample(cubes, plain, to, 1) * textureSampleCompare(shadows, compare, to, 2, 0.5)
        + textureGatherCompare(shadows, compare, to, textureNumLayers(cubes), 0.5);
}

@fragment fn cube_array_level(@location(0) to: vec3f) -> @location(0) f32 {
    return textureSampleCompareLevel(shadows, compare, to, 2, 0.5);
}

@fragment fn other_kinds(@location(0) at: vec2f) -> @location(0) vec4f {
    return textureSample(line, plain, at.x) + textureLoad(line, textureDimensions(line) - 1, i32(at.y))
        + textureSampleBaseClampToEdge(video, plain, at) + textureLoad(video, vec2(1));
}

@group(3) @binding(0) var few: binding_array<texture_2d<f32>, 3>;
@group(3) @binding(1) var few_samplers: binding_array<sampler, 3>;
@group(3) @binding(2) var many: binding_array<texture_2d<f32>, 100>;
@group(3) @binding(3) var open_ended: binding_array<texture_2d<f32>>;

fn corner(t: texture_2d<f32>) -> vec4f {
    return textureLoad(t, vec2(0), 0);
}

@fragment fn short_arrays(@location(0) @interpolate(flat) i: i32, @location(1) at: vec2f) -> @location(0) vec4f {
    return textureSampleBias(few[i], few_samplers[i], at, 1, vec2(1)) + corner(few[i + 1]) + corner(few[2]);
}

@fragment fn long_arrays(@location(0) @interpolate(flat) i: i32, @location(1) at: vec2f) -> @location(0) vec4f {
    return textureSample(many[i], plain, at) + corner(open_ended[i]) + corner(open_ended[7]);
}

struct Halves { one: f16, three: vec3h, some: array<f16, 5>, turn: mat3x2h }
var<immediate> pushed: Halves;
@group(1) @binding(4) var<storage, read_write> stored: Halves;
@group(1) @binding(5) var<uniform> bound: Halves;

@compute @workgroup_size(1) fn halves(@builtin(local_invocation_index) i: u32) {
    stored = pushed;
    stored.some[i] = pushed.some[i] * bound.turn[i][i] + bound.three[i];
}

@fragment fn half_varyings(@location(0) color: vec4h) -> @location(0) vec4h {
    return color * 2;
}

@fragment fn nested(@location(0) @interpolate(flat) i: u32) -> @location(0) f32 {
    var grid = array(array(array(1f, 2f), array(3f, 4f), array(5f, 6f)), array<array<f32, 2>, 3>());
    grid[i][1] = grid[0][i];
    return grid[i][i][i];
}
