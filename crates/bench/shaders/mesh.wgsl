// A textured mesh with 256 bytes of uniforms, which both stages read.
struct Uniforms {
    model: mat4x4<f32>,
    camera: mat4x4<f32>,
    uv: mat4x4<f32>,
    color: mat4x4<f32>,
}

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;

struct Vertex { @location(0) point: vec2<f32>, @location(1) texel: vec2<f32> }

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
}

@vertex
fn vertex(in: Vertex) -> Varyings {
    var out: Varyings;
    out.position = uniforms.camera * (uniforms.model * vec4<f32>(in.point, 0.0, 1.0));
    out.uv = (uniforms.uv * vec4<f32>(in.texel, 0.0, 1.0)).xy;
    return out;
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return uniforms.color * textureSample(image, taps, in.uv);
}
