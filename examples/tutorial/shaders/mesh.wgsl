struct Scene { camera: mat4x4f, sun: vec3f }
struct Object { model: mat4x4f, tint: vec3f }

@group(0) @binding(0) var<uniform> scene: Scene;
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
}

@vertex
fn place(vertex: Vertex) -> Varyings {
    let world = object.model * vec4f(vertex.position, 1);
    let normal = (object.model * vec4f(vertex.normal, 0)).xyz;
    return Varyings(scene.camera * world, normal, vertex.uv);
}

@fragment
fn paint(in: Varyings) -> @location(0) vec4f {
    let color = textureSample(albedo, linear, in.uv).rgb * object.tint;
    let sunlight = max(dot(normalize(in.normal), scene.sun), 0.0);
    return vec4f(color * (0.15 + sunlight), 1);
}
