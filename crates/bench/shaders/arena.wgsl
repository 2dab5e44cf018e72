// Surfaces that follow a depth prepass, lit from a shadow atlas. Colours are whole 255ths.
struct Uniforms {
    clip: mat4x4<f32>,
    // The model matrix, by rows.
    x: vec4<f32>,
    y: vec4<f32>,
    z: vec4<f32>,
    tint: vec4<f32>,
}

struct Lights { atlas: array<mat4x4<f32>, 4> }
struct Material { color: vec4<f32> }

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var<uniform> lights: Lights;
@group(0) @binding(1) var atlas: texture_depth_2d;
@group(0) @binding(2) var comparison: sampler_comparison;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var albedo: texture_2d<f32>;
@group(1) @binding(2) var detail: texture_2d<f32>;
@group(1) @binding(3) var taps: sampler;

struct Vertex {
    @location(0) point: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
}

struct Varyings {
    @builtin(position) @invariant position: vec4<f32>,
    @location(0) world: vec3<f32>,
    @location(1) uv: vec2<f32>,
    @location(2) color: vec4<f32>,
}

fn place(in: Vertex, color: vec4<f32>) -> Varyings {
    let point = vec4<f32>(in.point, 1.0);
    var out: Varyings;
    out.position = uniforms.clip * point;
    out.world = vec3<f32>(dot(uniforms.x, point), dot(uniforms.y, point), dot(uniforms.z, point));
    out.uv = in.uv;
    out.color = color * 255.0 + uniforms.tint + 8.0 * max(dot(uniforms.x.xyz, in.normal), 0.0);
    return out;
}

@vertex
fn rigid(in: Vertex) -> Varyings {
    return place(in, vec4<f32>(0.0));
}

@vertex
fn painted(in: Vertex, @location(3) color: vec4<f32>) -> Varyings {
    return place(in, color);
}

fn bytes(sum: vec4<f32>) -> vec4<f32> {
    return vec4<f32>(vec4<u32>(sum + 0.5) & vec4<u32>(255u)) / 255.0;
}

fn base(in: Varyings) -> vec4<f32> {
    return textureSample(albedo, taps, in.uv) * 255.0 + material.color + in.color;
}

@fragment
fn lit(in: Varyings) -> @location(0) vec4<f32> {
    var sum = base(in) + textureSample(detail, taps, in.uv) * 255.0;
    for (var light = 0; light < 4; light++) {
        let seen = lights.atlas[light] * vec4<f32>(in.world, 1.0);
        sum += 16.0 * textureSampleCompareLevel(atlas, comparison, seen.xy, seen.z);
    }
    return bytes(sum);
}

@fragment
fn unlit(in: Varyings) -> @location(0) vec4<f32> {
    return bytes(base(in));
}
