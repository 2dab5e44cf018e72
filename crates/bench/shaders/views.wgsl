// A mesh as each of two eyes sees it, and both views summed in one picture.
struct Uniforms {
    model: mat4x4<f32>,
    camera: mat4x4<f32>,
}

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;
@group(0) @binding(2) var eyes: texture_2d_array<f32>;

struct Vertex { @location(0) point: vec2<f32>, @location(1) texel: vec2<f32> }

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(in: Vertex, @builtin(view_index) eye: u32) -> Varyings {
    let world = uniforms.model * vec4<f32>(in.point, 0.0, 1.0);
    return Varyings(uniforms.camera * (world + vec4<f32>(f32(eye), 0.0, 0.0, 0.0)), in.texel / 4.0);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return textureSample(image, taps, in.uv);
}

@vertex
fn cover(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = 2.0 * vec2<f32>(f32(index & 1u), f32(index >> 1u));
    return Varyings(vec4<f32>(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), uv);
}

@fragment
fn sum(in: Varyings) -> @location(0) vec4<f32> {
    let both = textureSample(eyes, taps, in.uv, 0) + 2.0 * textureSample(eyes, taps, in.uv, 1);
    return vec4<f32>(vec4<u32>(both * 255.0 + 0.5) & vec4<u32>(255u)) / 255.0;
}
