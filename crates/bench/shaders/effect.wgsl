// Effects over a whole target.
struct Uniforms {
    // From one tap to the next, and then what keeps taps off the edges of texels.
    taps: vec4<f32>,
}

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;
@group(0) @binding(2) var glow: texture_2d<f32>;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = 2.0 * vec2<f32>(f32(index & 1u), f32(index >> 1u));
    return Varyings(vec4<f32>(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv + uniforms.taps.zw);
}

fn tap(uv: vec2<f32>) -> vec4<u32> {
    return vec4<u32>(textureSample(image, taps, uv) * 255.0 + 0.5);
}

@fragment
fn blur(in: Varyings) -> @location(0) vec4<f32> {
    let sum = tap(in.uv - uniforms.taps.xy) + 2u * tap(in.uv) + tap(in.uv + uniforms.taps.xy);
    return vec4<f32>(sum / 4u) / 255.0;
}

@fragment
fn combine(in: Varyings) -> @location(0) vec4<f32> {
    let added = vec4<u32>(textureSample(glow, taps, in.uv) * 255.0 + 0.5) / 4u;
    return vec4<f32>((tap(in.uv) + added) & vec4<u32>(255u)) / 255.0;
}
