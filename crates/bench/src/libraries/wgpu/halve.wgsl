// One mip level from the level above, for wgpu, which has no mipmap generation of its own.
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = 2.0 * vec2<f32>(f32(index & 1u), f32(index >> 1u));
    return Varyings(vec4<f32>(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return textureSample(image, taps, in.uv);
}
