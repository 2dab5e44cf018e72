// The area average of the source texels under each pixel. At equal sizes that is a copy; at half
// size, a mip level that also covers the last row and column of odd sizes.

struct Job {
    source_size: vec2u,
    size: vec2u,
    // The slices of both levels of a volume.
    depths: vec2u,
    layer: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var layers: texture_2d_array<f32>;
@group(0) @binding(2) var cube: texture_cube<f32>;
@group(0) @binding(3) var cubes: texture_cube_array<f32>;
@group(0) @binding(4) var volume: texture_3d<f32>;
@group(0) @binding(5) var nearest: sampler;

struct Footprint {
    first: vec2u,
    count: vec2u,
    // In units of 1 / size of a source texel, so that weights are exact.
    start: vec2u,
}

fn footprint(position: vec4f) -> Footprint {
    let start = vec2u(position.xy) * job.source_size;
    let first = start / job.size;
    let last = (start + job.source_size - 1u) / job.size;
    return Footprint(first, last - first + 1u, start);
}

fn weight(under: Footprint, texel: vec2u) -> f32 {
    let low = max(texel * job.size, under.start);
    let high = min((texel + 1u) * job.size, under.start + job.source_size);
    let share = select(vec2f(high - low) / vec2f(job.source_size), vec2f(1.0), under.count == vec2u(1u));
    return share.x * share.y;
}

fn centre(texel: vec2u) -> vec2f {
    return (vec2f(texel) + 0.5) / vec2f(job.source_size);
}

// Cubes cannot be loaded by texel, so this is the direction through the texel's centre.
fn direction(texel: vec2u) -> vec3f {
    let p = centre(texel) * 2.0 - 1.0;
    let face = job.layer % 6u;
    let side = 1.0 - 2.0 * f32(face & 1u);
    if face < 2u {
        return vec3f(side, -p.y, -side * p.x);
    }
    if face < 4u {
        return vec3f(p.x, side, side * p.y);
    }
    return vec3f(side * p.x, -p.y, side);
}

@fragment
fn from_2d(@builtin(position) position: vec4f) -> @location(0) vec4f {
    // The usual case needs no integer division, and a sampler needs no bounds checks.
    if all(job.source_size == 2u * job.size) {
        let texel = 1.0 / vec2f(job.source_size);
        let low = (2.0 * position.xy - 0.5) * texel;
        let high = low + texel;
        return 0.25 * textureSampleLevel(picture, nearest, low, 0.0)
            + 0.25 * textureSampleLevel(picture, nearest, vec2f(high.x, low.y), 0.0)
            + 0.25 * textureSampleLevel(picture, nearest, vec2f(low.x, high.y), 0.0)
            + 0.25 * textureSampleLevel(picture, nearest, high, 0.0);
    }
    let under = footprint(position);
    var sum = vec4f(0.0);
    for (var i = 0u; i < under.count.x * under.count.y; i++) {
        let texel = under.first + vec2u(i % under.count.x, i / under.count.x);
        sum += weight(under, texel) * textureSampleLevel(picture, nearest, centre(texel), 0.0);
    }
    return sum;
}

@fragment
fn from_array(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let under = footprint(position);
    var sum = vec4f(0.0);
    for (var i = 0u; i < under.count.x * under.count.y; i++) {
        let texel = under.first + vec2u(i % under.count.x, i / under.count.x);
        sum += weight(under, texel) * textureLoad(layers, texel, job.layer, 0);
    }
    return sum;
}

@fragment
fn from_cube(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let under = footprint(position);
    var sum = vec4f(0.0);
    for (var i = 0u; i < under.count.x * under.count.y; i++) {
        let texel = under.first + vec2u(i % under.count.x, i / under.count.x);
        sum += weight(under, texel) * textureSampleLevel(cube, nearest, direction(texel), 0.0);
    }
    return sum;
}

@fragment
fn from_cubes(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let under = footprint(position);
    var sum = vec4f(0.0);
    for (var i = 0u; i < under.count.x * under.count.y; i++) {
        let texel = under.first + vec2u(i % under.count.x, i / under.count.x);
        sum += weight(under, texel) * textureSampleLevel(cubes, nearest, direction(texel), job.layer / 6u, 0.0);
    }
    return sum;
}

@fragment
fn from_volume(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let under = footprint(position);
    // As for the footprint, in units of 1 / depths.y of a source slice.
    let start = job.layer * job.depths.x;
    let end = start + job.depths.x;
    var sum = vec4f(0.0);
    for (var z = start / job.depths.y; z * job.depths.y < end; z++) {
        let share = f32(min((z + 1u) * job.depths.y, end) - max(z * job.depths.y, start)) / f32(job.depths.x);
        for (var i = 0u; i < under.count.x * under.count.y; i++) {
            let texel = under.first + vec2u(i % under.count.x, i / under.count.x);
            sum += share * weight(under, texel) * textureLoad(volume, vec3u(texel, z), 0);
        }
    }
    return sum;
}
