@group(0) @binding(0) var pattern: texture_2d<f32>;
@group(0) @binding(1) var tiling: sampler;
@group(0) @binding(2) var normals: texture_2d<f32>;

const STONES = 6.0;

// Three numbers in 0..1 for each cell, the same again in each tile.
fn random(cell: vec2f) -> vec3f {
    let wrapped = vec2u(cell + STONES) % u32(STONES);
    let seed = (wrapped.x * 7u + wrapped.y * 131u + 1u) * 2654435761u;
    let bits = (seed ^ (seed >> 15u)) * vec3u(2246822519u, 3266489917u, 668265263u);
    return vec3f(bits >> vec3u(24u)) / 255.0;
}

// Colour, with the height in alpha.
@fragment
fn paint(@location(0) uv: vec2f) -> @location(0) vec4f {
    var nearest = vec2f(9.0);
    var tint = 0.0;
    for (var index = 0; index < 9; index++) {
        let cell = floor(uv * STONES) + vec2f(f32(index % 3), f32(index / 3)) - 1.0;
        let stone = random(cell);
        let gap = distance(cell + 0.15 + 0.7 * stone.xy, uv * STONES);
        tint = select(tint, stone.z, gap < nearest.x);
        nearest = vec2f(min(nearest.x, gap), clamp(gap, nearest.x, nearest.y));
    }
    let rise = smoothstep(0.02, 0.3, nearest.y - nearest.x);
    let stone = mix(vec3f(0.25, 0.27, 0.3), vec3f(0.6, 0.36, 0.2), tint);
    return vec4f(stone * mix(0.1, 1.0, sqrt(rise)), rise * (1.0 - 0.6 * nearest.x * nearest.x));
}

fn height(uv: vec2f) -> f32 {
    return textureSampleLevel(pattern, tiling, uv, 0.0).a;
}

@fragment
fn derive_normals(@location(0) uv: vec2f) -> @location(0) vec4f {
    let step = vec3f(1.0 / vec2f(textureDimensions(pattern)), 0.0);
    let right = height(uv - step.xz) - height(uv + step.xz);
    let up = height(uv + step.zy) - height(uv - step.zy);
    return vec4f(normalize(vec3f(right, up, 0.2)) * 0.5 + 0.5, 1.0);
}

struct Show {
    time: f32,
    aspect: f32,
}
var<immediate> show: Show;

@fragment
fn light(@location(0) uv: vec2f) -> @location(0) vec4f {
    let at = uv * vec2f(show.aspect, 1.0);
    let normal = normalize(textureSample(normals, tiling, at * 1.2).xyz * 2.0 - 1.0);
    let lamp = vec2f(0.64 * show.aspect, 0.5) + 0.25 * vec2f(sin(show.time), -cos(show.time));
    let to_lamp = vec3f((lamp - at) * vec2f(1.0, -1.0), 0.35);
    let diffuse = saturate(dot(normal, normalize(to_lamp))) * 0.22 / dot(to_lamp, to_lamp);
    let halfway = normalize(normalize(to_lamp) + vec3f(0.0, 0.0, 1.0));
    let gloss = 0.2 * pow(saturate(dot(normal, halfway)), 50.0);
    let color = textureSample(pattern, tiling, at * 1.2).rgb;
    return vec4f(color * (0.06 + diffuse) + gloss * diffuse, 1.0);
}
