// One textured triangle, placed by 64 bytes. Every result is a whole number of 255ths, so that
// all drivers give the same bytes.
struct Uniforms {
    place: vec4<f32>,
    uv: vec4<f32>,
    add: vec4<f32>,
    level: vec4<f32>,
}

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec3<f32>,
    @location(1) add: vec4<f32>,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Varyings {
    let corner = vec2<f32>(f32(index & 1u), f32(index >> 1u));
    let position = uniforms.place.xy + corner * uniforms.place.zw;
    let uv = uniforms.uv.xy + corner * uniforms.uv.zw;
    var out: Varyings;
    out.position = vec4<f32>(position, 0.0, 1.0);
    out.uv = vec3<f32>(uv, uniforms.level.x);
    out.add = uniforms.add;
    return out;
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    let sum = textureSampleLevel(image, taps, in.uv.xy, in.uv.z) * 255.0 + in.add;
    return vec4<f32>(vec4<u32>(sum + 0.5) & vec4<u32>(255u)) / 255.0;
}
