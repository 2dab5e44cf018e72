// Something to try `shade` on: rings that spread from the top left.

@fragment
fn rings(@location(0) uv: vec2f) -> @location(0) vec4f {
    let wave = 0.6 + 0.4 * cos(40.0 * distance(uv, vec2f(0.3, 0.2)));
    return vec4f(vec3f(uv, 1.0 - uv.x) * wave, 1.0);
}
