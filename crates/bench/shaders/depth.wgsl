// Depth alone, for a prepass and for shadows.
struct Uniforms { clip: mat4x4<f32> }

var<immediate> uniforms: Uniforms;

@vertex
fn vertex(@location(0) point: vec3<f32>) -> @builtin(position) @invariant vec4<f32> {
    return uniforms.clip * vec4<f32>(point, 1.0);
}
