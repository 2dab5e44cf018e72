// Rings that spread from the last touch.

struct Ripples {
    // In pixels.
    centre: vec2f,
    pixels_per_point: f32,
    seconds: f32,
}

var<immediate> it: Ripples;

@fragment
fn ripples(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let points = distance(at.xy, it.centre) / it.pixels_per_point;
    let wave = 0.5 + 0.5 * cos(0.2 * points - 6.0 * it.seconds);
    return vec4f(vec3f(0.1, 0.5, 1.0) * wave * exp(-points / 200.0), 1.0);
}
