// Every way to read a texture, directly and through functions.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var smooth_sampler: sampler;
@group(0) @binding(2) var sharp_sampler: sampler;
@group(0) @binding(3) var comparing: sampler_comparison;
@group(1) @binding(0) var depth: texture_depth_2d;
@group(1) @binding(1) var depths: texture_depth_2d_array;
@group(1) @binding(2) var depth_cube: texture_depth_cube;
@group(2) @binding(0) var layers: texture_2d_array<u32>;
@group(2) @binding(1) var volume: texture_3d<i32>;
@group(2) @binding(2) var cube: texture_cube<f32>;
@group(3) @binding(62) var samples: texture_multisampled_2d<u32>;
@group(3) @binding(63) var depth_samples: texture_depth_multisampled_2d;

fn tap(t: texture_2d<f32>, uv: vec2f, s: sampler) -> vec4f {
    return textureSample(t, s, uv);
}

fn blur(s: sampler, t: texture_2d<f32>, uv: vec2f) -> vec4f {
    return tap(t, uv, s) + tap(t, uv + 0.1, s);
}

@fragment
fn two_samplers(@location(0) uv: vec2f) -> @location(0) vec4f {
    return blur(smooth_sampler, picture, uv) + blur(sharp_sampler, picture, uv)
        + textureSampleBias(picture, sharp_sampler, uv, 1.0, vec2(1, -1))
        + textureSampleGrad(picture, sharp_sampler, uv, dpdxFine(uv), dpdyCoarse(uv))
        + textureSampleBaseClampToEdge(picture, smooth_sampler, uv)
        + textureLoad(picture, vec2u(uv), u32(uv.x));
}

@fragment
fn depth_every_way(@location(0) uv: vec2f) -> @location(0) vec4f {
    let direction = vec3(uv, 1.0);
    return vec4(
        textureSample(depth, sharp_sampler, uv) + textureSampleLevel(depth, sharp_sampler, uv, 1),
        textureLoad(depth, vec2i(uv), 0) + textureLoad(depths, vec2i(uv), 1u, 2),
        textureSampleCompare(depth, comparing, uv, 0.5) + textureSampleCompareLevel(depths, comparing, uv, 1, 0.5, vec2(1)),
        textureSample(depth_cube, sharp_sampler, direction) + textureSampleCompareLevel(depth_cube, comparing, direction, 0.5)
            + f32(textureDimensions(depth).x + textureNumLayers(depths)),
    );
}

@fragment
fn gathers(@location(0) uv: vec2f) -> @location(0) vec4f {
    return textureGather(2, picture, sharp_sampler, uv) + textureGather(depth, sharp_sampler, uv, vec2(1, 2))
        + vec4f(textureGather(1, layers, sharp_sampler, uv, 3))
        + textureGatherCompare(depth, comparing, uv, 0.5) + textureGatherCompare(depths, comparing, uv, 1, 0.5, vec2(-1));
}

@fragment
fn gathers_a_cube(@location(0) direction: vec3f) -> @location(0) vec4f {
    return textureGather(0, cube, sharp_sampler, direction) + textureGather(0, picture, sharp_sampler, direction.xy)
        + textureGatherCompare(depth_cube, comparing, direction, 0.5);
}

@fragment
fn integers(@location(0) @interpolate(flat) at: vec3i) -> @location(0) vec4i {
    return textureLoad(volume, at, at.x) + vec4i(textureLoad(layers, at.xy, at.z, 0));
}

struct Covered {
    @location(0) color: vec4u,
    @builtin(frag_depth) depth: f32,
    @builtin(sample_mask) mask: u32,
}

@fragment
fn per_sample(
    @builtin(sample_index) index: u32,
    @builtin(sample_mask) mask: u32,
    @location(0) @interpolate(perspective, sample) at: vec2f,
) -> Covered {
    return Covered(textureLoad(samples, vec2i(at), index), textureLoad(depth_samples, vec2u(at), 1), mask & 5u);
}
