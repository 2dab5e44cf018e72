// Three bands, one in each third of the picture's height, over a black background.

struct Band { color: vec4f, index: f32 }
var<immediate> band: Band;

@vertex fn place(@builtin(vertex_index) corner: u32) -> @builtin(position) vec4f {
    let down = (band.index + f32(corner >> 1u)) / 3.0;
    return vec4f(f32(corner & 1u) - 1.0, 1.0 - 2.0 * down, 0.5, 1.0);
}

@fragment fn shade() -> @location(0) vec4f {
    return band.color;
}

struct Surface { @location(0) albedo: vec4f, @location(1) normal: vec4f, @location(2) glow: vec4f }

@fragment fn fill() -> Surface {
    return Surface(band.color, vec4f(0.5, 0.5, 1.0, 0.0), band.color);
}

@group(0) @binding(0) var color: texture_2d<f32>;
@group(0) @binding(1) var normal: texture_2d<f32>;
@group(0) @binding(2) var glow: texture_2d<f32>;
@group(0) @binding(3) var depth: texture_depth_2d;

// At a depth of 0.5 this gives the band's colour, half by reflection and half by glow.
@fragment fn light(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(at.xy);
    let lit = textureLoad(normal, pixel, 0).z * textureLoad(depth, pixel, 0);
    return vec4f(textureLoad(color, pixel, 0).rgb * lit + textureLoad(glow, pixel, 0).rgb / 2.0, 1.0);
}

// Keeps 0 and 1 as they are.
@fragment fn tone_map(@builtin(position) at: vec4f) -> @location(0) vec4f {
    let light = textureLoad(color, vec2i(at.xy), 0).rgb;
    return vec4f(2.0 * light / (1.0 + light), 1.0);
}
