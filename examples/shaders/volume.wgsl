// The texture fills a box in the world, with its first row at the top.
const CORNER = vec3f(-3.0, 6.0, -3.0);
const SIZE = vec3f(6.0, -4.0, 6.0);
const SUN = vec3f(-0.6, 0.64, 0.48);

struct Slice {
    w: f32,
    time: f32,
}
var<immediate> slice: Slice;

// A flat-bottomed heap, with billows of three sizes.
fn density(world: vec3f) -> f32 {
    let at = world - vec3f(0.0, 3.5, 0.0);
    var inside = 1.0 - length(at / vec3f(2.2, select(0.7, 1.7, at.y > 0.0), 1.9));
    var wave = at * 1.5;
    for (var size = 0.15; size > 0.03; size *= 0.6) {
        wave += slice.time * 0.2;
        inside += size * (abs(dot(sin(wave), cos(wave.yzx))) - 0.5);
        wave = wave.zxy * 1.9 + 1.0;
    }
    return saturate(inside * 5.0);
}

// The light that reaches this point, with the density in alpha.
@fragment
fn paint(@location(0) uv: vec2f) -> @location(0) vec4f {
    let world = CORNER + SIZE * vec3f(uv, slice.w);
    var cover = 0.0;
    for (var reach = 0.1; reach < 3.0; reach *= 1.8) {
        cover += density(world + SUN * reach) * reach;
    }
    return vec4f(vec3f(0.14, 0.18, 0.3) + vec3f(0.86, 0.72, 0.5) * exp(-cover), density(world));
}

struct View {
    clip_to_world: mat4x4f,
    eye: vec3f,
}
var<immediate> view: View;
@group(0) @binding(0) var cloud: texture_3d<f32>;
@group(0) @binding(1) var filtering: sampler;

const STEP = 0.05;

@fragment
fn march(@location(0) uv: vec2f) -> @location(0) vec4f {
    let point = view.clip_to_world * vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.5, 1.0);
    let start = (view.eye - CORNER) / SIZE;
    let ray = normalize(point.xyz / point.w - view.eye) / SIZE;
    let enter = min(-start / ray, (1.0 - start) / ray);
    let leave = max(-start / ray, (1.0 - start) / ray);
    let end = min(leave.x, min(leave.y, leave.z));

    var sum = vec4f(0.0);
    for (var reach = max(enter.x, max(enter.y, enter.z)); reach < end; reach += STEP) {
        let texel = textureSampleLevel(cloud, filtering, start + ray * reach, 0.0);
        sum += vec4f(texel.rgb, 1.0) * (1.0 - sum.a) * (1.0 - exp(-7.0 * STEP * texel.a));
    }
    return sum;
}
