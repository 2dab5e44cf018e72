// A forward renderer's surfaces, with three shadow cascades. Colours are whole numbers of 255ths.
struct Uniforms {
    model: mat4x4<f32>,
    tint: vec4<f32>,
}

struct View {
    clip: mat4x4<f32>,
    cascades: array<mat4x4<f32>, 3>,
    sun: vec4<f32>,
}

struct Material { color: vec4<f32> }
struct Skeleton { bones: array<mat4x4<f32>, 16> }

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var<uniform> view: View;
@group(0) @binding(1) var near: texture_depth_2d;
@group(0) @binding(2) var middle: texture_depth_2d;
@group(0) @binding(3) var far: texture_depth_2d;
@group(0) @binding(4) var comparison: sampler_comparison;
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var albedo: texture_2d<f32>;
@group(1) @binding(2) var detail: texture_2d<f32>;
@group(1) @binding(3) var taps: sampler;
@group(2) @binding(0) var<uniform> skeleton: Skeleton;

struct Vertex {
    @location(0) point: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
}

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) world: vec3<f32>,
    @location(1) normal: vec3<f32>,
    @location(2) uv: vec2<f32>,
    @location(3) color: vec4<f32>,
}

fn place(in: Vertex, model: mat4x4<f32>, color: vec4<f32>) -> Varyings {
    let world = model * vec4<f32>(in.point, 1.0);
    var out: Varyings;
    out.position = view.clip * world;
    out.world = world.xyz;
    out.normal = (model * vec4<f32>(in.normal, 0.0)).xyz;
    out.uv = in.uv;
    out.color = color * 255.0;
    return out;
}

@vertex
fn rigid(in: Vertex) -> Varyings {
    return place(in, uniforms.model, vec4<f32>(0.0));
}

@vertex
fn painted(in: Vertex, @location(3) color: vec4<f32>) -> Varyings {
    return place(in, uniforms.model, color);
}

@vertex
fn skinned(in: Vertex, @location(3) joints: vec4<u32>, @location(4) weights: vec4<f32>) -> Varyings {
    let skin = skeleton.bones[joints.x] * weights.x + skeleton.bones[joints.y] * weights.y
        + skeleton.bones[joints.z] * weights.z + skeleton.bones[joints.w] * weights.w;
    return place(in, uniforms.model * skin, vec4<f32>(0.0));
}

fn bytes(sum: vec4<f32>) -> vec4<f32> {
    return vec4<f32>(vec4<u32>(sum + 0.5) & vec4<u32>(255u)) / 255.0;
}

fn base(in: Varyings) -> vec4<f32> {
    return textureSample(albedo, taps, in.uv) * 255.0 + material.color + uniforms.tint + in.color;
}

fn shade(in: Varyings) -> vec4<f32> {
    let world = vec4<f32>(in.world, 1.0);
    let a = view.cascades[0] * world;
    let b = view.cascades[1] * world;
    let c = view.cascades[2] * world;
    let light = textureSampleCompareLevel(near, comparison, a.xy, a.z)
        + textureSampleCompareLevel(middle, comparison, b.xy, b.z)
        + textureSampleCompareLevel(far, comparison, c.xy, c.z);
    let sun = max(dot(in.normal, view.sun.xyz), 0.0) + light * view.sun.w;
    return bytes(base(in) + textureSample(detail, taps, in.uv) * 255.0 + sun);
}

fn is_hole(in: Varyings) -> bool {
    return textureSample(albedo, taps, in.uv).a < 0.25;
}

@fragment
fn lit(in: Varyings) -> @location(0) vec4<f32> {
    return shade(in);
}

@fragment
fn cutout(in: Varyings) -> @location(0) vec4<f32> {
    let color = shade(in);
    if is_hole(in) { discard; }
    return color;
}

@fragment
fn cutout_depth(in: Varyings) {
    if is_hole(in) { discard; }
}

@fragment
fn unlit(in: Varyings) -> @location(0) vec4<f32> {
    return bytes(base(in));
}
