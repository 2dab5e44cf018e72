// Writes the vertices of a row of 16 small quads.
struct Uniforms {
    // The row's corner, and its first vertex.
    row: vec4<f32>,
}

var<immediate> uniforms: Uniforms;
@group(0) @binding(0) var<storage, read_write> vertices: array<vec4<f32>>;

@compute @workgroup_size(64)
fn emit(@builtin(local_invocation_index) index: u32) {
    let corner = vec2<f32>(f32(index & 1u), f32((index >> 1u) & 1u)) * 2.0;
    let point = uniforms.row.xy + vec2<f32>(f32(index / 4u * 3u), 0.0) + corner;
    vertices[u32(uniforms.row.z) + index] = vec4<f32>(point, corner);
}
