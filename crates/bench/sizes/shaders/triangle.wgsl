@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(f32(index) * 0.8 - 0.8, f32(index & 1u) * 1.6 - 0.8, 0.0, 1.0);
}

@fragment
fn fragment() -> @location(0) vec4f {
    return vec4f(1.0, 0.0, 1.0, 1.0);
}
