// Bloom and the tone map.

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;
@group(0) @binding(2) var glow: texture_2d<f32>;

// The mean of four bilinear taps, so many texels out along the diagonals.
fn blur(uv: vec2f, reach: f32) -> vec3f {
    let step = reach / vec2f(textureDimensions(source));
    let across = vec2f(step.x, -step.y);
    return (textureSampleLevel(source, filtering, uv + step, 0.0).rgb
        + textureSampleLevel(source, filtering, uv - step, 0.0).rgb
        + textureSampleLevel(source, filtering, uv + across, 0.0).rgb
        + textureSampleLevel(source, filtering, uv - across, 0.0).rgb) / 4.0;
}

@fragment
fn pick_bright(@location(0) uv: vec2f) -> @location(0) vec4f {
    let light = blur(uv, 0.75);
    return vec4f(light * smoothstep(0.6, 3.0, max(light.r, max(light.g, light.b))), 1.0);
}

@fragment
fn halve(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(blur(uv, 1.0), 1.0);
}

@fragment
fn double(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(blur(uv, 0.75) * 0.9, 0.0);
}

// Mixing the channels before the S-curve lets very bright colours run to white, as on film.
fn filmic(light: vec3f) -> vec3f {
    let mixed = mix(light, vec3f(dot(light, vec3f(0.3, 0.55, 0.15))), 0.1);
    let raised = pow(mixed, vec3f(1.35));
    let shown = raised / (raised + 0.55) * 1.02;
    return mix(shown, vec3f(dot(shown, vec3f(0.3, 0.55, 0.15))), -0.08);
}

@fragment
fn tone_map(@location(0) uv: vec2f) -> @location(0) vec4f {
    let scene = textureSampleLevel(source, filtering, uv, 0.0).rgb;
    let light = scene + 0.16 * textureSampleLevel(glow, filtering, uv, 0.0).rgb;
    let vignette = 1.0 - 0.7 * dot(uv - 0.5, uv - 0.5);
    return vec4f(filmic(max(light * vignette, vec3f(0.0))), 1.0);
}
