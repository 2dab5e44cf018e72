struct Scene { camera: mat4x4f, sun_camera: mat4x4f, sun: vec3f }
struct Object { model: mat4x4f, tint: vec3f }

@group(0) @binding(0) var<uniform> scene: Scene;
@group(0) @binding(1) var shadow_map: texture_depth_2d;
@group(0) @binding(2) var nearer: sampler_comparison;
@group(1) @binding(0) var albedo: texture_2d<f32>;
@group(1) @binding(1) var linear: sampler;
var<immediate> object: Object;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
}

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) normal: vec3f,
    @location(1) uv: vec2f,
    @location(2) from_sun: vec3f,
}

@vertex
fn place_for_sun(vertex: Vertex) -> @builtin(position) vec4f {
    return scene.sun_camera * object.model * vec4f(vertex.position, 1);
}

@vertex
fn place(vertex: Vertex) -> Varyings {
    let world = object.model * vec4f(vertex.position, 1);
    let normal = (object.model * vec4f(vertex.normal, 0)).xyz;
    return Varyings(scene.camera * world, normal, vertex.uv, (scene.sun_camera * world).xyz);
}

@fragment
fn paint(in: Varyings) -> @location(0) vec4f {
    let color = textureSample(albedo, linear, in.uv).rgb * object.tint;
    // Clip Y points up, and texture coordinates count down from the top.
    let shadow_uv = in.from_sun.xy * vec2f(0.5, -0.5) + 0.5;
    let unshadowed = textureSampleCompare(shadow_map, nearer, shadow_uv, in.from_sun.z);
    let sunlight = unshadowed * max(dot(normalize(in.normal), scene.sun), 0.0);
    return vec4f(color * (0.15 + sunlight), 1);
}
