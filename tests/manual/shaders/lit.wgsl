// The shader that docs/shaders.md speaks of.

struct Object { tint: vec3f, model: mat4x4f }
struct Vertex { @location(0) position: vec3f, @location(1) uv: vec2f }

var<immediate> object: Object;

@vertex
fn place(vertex: Vertex) -> @builtin(position) vec4f {
    return object.model * vec4f(vertex.position, 1);
}
