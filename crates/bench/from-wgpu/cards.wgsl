@group(0) @binding(0) var<uniform> transform: mat4x4f;
@group(0) @binding(1) var colors: texture_2d<f32>;
@group(0) @binding(2) var nearest: sampler;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) uv: vec2f) -> Varyings {
    return Varyings(transform * vec4f(position, 1), uv);
}

@fragment
fn paint(in: Varyings) -> @location(0) vec4f {
    return textureSample(colors, nearest, in.uv);
}
