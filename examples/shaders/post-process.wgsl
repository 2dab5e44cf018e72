var<immediate> direction: vec2f;
@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

@fragment
fn blur(@location(0) uv: vec2f) -> @location(0) vec4f {
    let size = vec2f(textureDimensions(source));
    let step = direction * 0.004 * size.y / size;
    var sum = vec4f(0.0);
    for (var tap = -5.0; tap <= 5.0; tap += 1.0) {
        let color = textureSampleLevel(source, filtering, uv + step * tap, 0.0).rgb;
        sum += vec4f(color, 1.0) * exp(-tap * tap / 14.0);
    }
    return sum / sum.a;
}

@fragment
fn overlay(@location(0) uv: vec2f) -> @location(0) vec4f {
    let out_of_focus = smoothstep(0.04, 0.14, abs(uv.y - 0.56));
    return vec4f(textureSample(source, filtering, uv).rgb, out_of_focus);
}
