// Textures that tile. The noise is made of integers, so that every GPU paints the same.

const TAU = 6.2831853;

fn random(cell: vec2f, period: f32) -> vec2f {
    let wrapped = vec2u(cell - floor(cell / period) * period + 0.5);
    var bits = wrapped.x * 1597334677u ^ wrapped.y * 3812015801u ^ u32(period) * 2798796415u;
    bits = (bits ^ (bits >> 16u)) * 2246822519u;
    bits = (bits ^ (bits >> 13u)) * 3266489917u;
    return vec2f(vec2u(bits >> 16u, (bits ^ (bits >> 15u)) & 65535u)) / 65535.0;
}

// Two channels of smooth noise in 0..1, each octave half as strong as the one before.
fn noise(uv: vec2f, cells: f32, octaves: i32) -> vec2f {
    var sum = vec2f(0.5);
    var period = cells;
    for (var octave = 0; octave < octaves; octave++) {
        let cell = floor(uv * period);
        let blend = smoothstep(vec2f(0.0), vec2f(1.0), uv * period - cell);
        let below = cell + vec2f(0.0, 1.0);
        let top = mix(random(cell, period), random(cell + vec2f(1.0, 0.0), period), blend.x);
        let bottom = mix(random(below, period), random(cell + 1.0, period), blend.x);
        sum += (mix(top, bottom, blend.y) - 0.5) * 0.5 * cells / period;
        period *= 2.0;
    }
    return sum;
}

@fragment
fn clouds(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(noise(uv, 8.0, 5), 0.0, 1.0);
}

@fragment
fn marble(@location(0) uv: vec2f) -> @location(0) vec4f {
    let drift = noise(uv, 4.0, 6);
    let wide = abs(sin(TAU * (uv.x + uv.y + drift.x * 1.6)));
    let fine = abs(sin(TAU * (uv.x * 2.0 - uv.y + drift.y * 2.4)));
    let vein = 0.5 * exp(-wide * 7.0) + 0.3 * exp(-fine * 14.0) + 0.35 * (drift.y - 0.3);
    return vec4f(mix(vec3f(0.9), vec3f(0.16, 0.17, 0.2), saturate(vein)), 1.0);
}

@fragment
fn agate(@location(0) uv: vec2f) -> @location(0) vec4f {
    let depth = TAU * (uv.y * 4.0 + noise(uv, 4.0, 3).x * 2.0 * sin(uv.y * TAU / 2.0));
    let stone = mix(vec3f(0.004, 0.05, 0.09), vec3f(0.02, 0.42, 0.45), 0.5 + 0.5 * sin(depth));
    let band = smoothstep(0.8, 0.95, sin(depth * 2.0 + sin(depth * 3.0)));
    return vec4f(mix(stone, vec3f(0.75, 0.8, 0.75), band), 1.0);
}

// A normal map of hammered metal: each texel leans towards the nearest blow.
@fragment
fn dents(@location(0) uv: vec2f) -> @location(0) vec4f {
    var nearest = vec2f(9.0);
    for (var index = 0; index < 9; index++) {
        let cell = floor(uv * 6.0) + vec2f(f32(index % 3), f32(index / 3)) - 1.0;
        let to_blow = cell + random(cell, 6.0) - uv * 6.0;
        nearest = select(nearest, to_blow, length(to_blow) < length(nearest));
    }
    return vec4f(normalize(vec3f(nearest * vec2f(0.14, -0.14), 1.0)) * 0.5 + 0.5, 1.0);
}

// A normal map of one upright groove.
@fragment
fn flute(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(normalize(vec3f(0.55 * sin(uv.x * TAU), 0.0, 1.0)) * 0.5 + 0.5, 1.0);
}
