// Red on the right, and green at the bottom.
@fragment
fn corners(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(step(vec2f(0.5), uv), 0.0, 1.0);
}
