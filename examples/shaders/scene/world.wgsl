// Objects, the floor and the sky, in linear light.
// Alpha says how close to the floor a thing is, so that the floor can blur its reflection to suit.

// A light that casts no shadow, and stands in for what glows.
struct Lamp {
    position: vec3f,
    radius: f32,
    color: vec3f,
}

struct View {
    view_projection: mat4x4f,
    inverse: mat4x4f,
    sun_projection: mat4x4f,
    eye: vec3f,
    sun: vec3f,
    shadow_radius: f32,
    sunlight: vec3f,
    lamps: array<Lamp, 3>,
}

struct Placement {
    u: vec4f,
    v: vec4f,
    offset: vec4f,
}

struct Material {
    color: vec4f,
    emission: vec3f,
    alpha_cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion: f32,
    placements: array<Placement, 5>,
    flags: u32,
}

const COLOR = 0u;
const METAL = 1u;
const NORMAL = 2u;
const OCCLUSION = 3u;
const EMISSION = 4u;
const UNLIT = 5u;

var<immediate> model: mat4x4f;
@group(0) @binding(0) var<uniform> view: View;

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var color_map: texture_2d<f32>;
@group(1) @binding(2) var color_sampler: sampler;
@group(1) @binding(3) var metal_map: texture_2d<f32>;
@group(1) @binding(4) var metal_sampler: sampler;
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emission_map: texture_2d<f32>;
@group(1) @binding(10) var emission_sampler: sampler;

@group(2) @binding(0) var shadow_map: texture_depth_2d;
@group(2) @binding(1) var comparing: sampler_comparison;
@group(2) @binding(2) var clouds: texture_2d<f32>;
@group(2) @binding(3) var tiling: sampler;

@group(3) @binding(0) var mirror: texture_2d<f32>;
@group(3) @binding(1) var filtering: sampler;
@group(3) @binding(2) var marble: texture_2d<f32>;

// The sky

// What a surface of this roughness sees in a direction: the sky, or the floor's dim image of it.
fn sky(direction: vec3f, roughness: f32) -> vec3f {
    let height = abs(direction.y) + 0.4 * roughness * roughness;
    let sunward = 0.5 + 0.5 * dot(direction.xz, normalize(view.sun.xz));
    let horizon = mix(vec3f(0.09, 0.08, 0.19), vec3f(2.0, 0.62, 0.13), sunward * sunward * sunward);
    let middle = mix(vec3f(0.015, 0.045, 0.13), vec3f(0.06, 0.16, 0.3), sunward * sunward);
    let upper = mix(vec3f(0.006, 0.022, 0.07), middle, exp(-3.0 * height));
    let above = smoothstep(-0.02 - roughness, 0.02 + roughness, direction.y);
    return mix(upper, horizon, exp(-height * mix(20.0, 10.0, sunward))) * mix(0.3, 1.0, above);
}

// The sky with a halo and a fill light that are never in the picture, as a photographer would add.
fn surroundings(direction: vec3f, roughness: f32) -> vec3f {
    let spread = 0.06 + 1.4 * roughness * roughness;
    let overhead = smoothstep(0.75 - spread, 0.85 + spread, direction.y);
    let fill = smoothstep(0.1 - spread, 1.0, dot(direction, vec3f(0.5, 0.2, 0.84)));
    return sky(direction, roughness)
        + vec3f(1.3, 1.3, 1.6) * overhead / (1.0 + 4.0 * spread)
        + vec3f(0.34, 0.33, 0.42) * fill * mix(0.3, 1.0, smoothstep(-spread, spread, direction.y));
}

struct Ray {
    @builtin(position) pixel: vec4f,
    @location(0) through: vec4f,
}

@vertex
fn spread_sky(@builtin(vertex_index) index: u32) -> Ray {
    let corner = vec2f(f32(index & 1u) * 4.0, f32(index & 2u) * 2.0) - 1.0;
    return Ray(vec4f(corner, 1.0, 1.0), view.inverse * vec4f(corner, 0.9, 1.0));
}

@fragment
fn open_sky(ray: Ray) -> @location(0) vec4f {
    let direction = normalize(ray.through.xyz / ray.through.w - view.eye);
    let up = vec3f(direction.x, abs(direction.y), direction.z);
    let clear = sky(up, 0.0) / mix(0.3, 1.0, smoothstep(-0.02, 0.02, up.y));
    let ceiling = up.xz / (up.y + 0.12) * vec2f(0.04, 0.09);
    let puffs = textureSampleLevel(clouds, tiling, ceiling, 0.0).r;
    let cover = smoothstep(0.5, 0.75, puffs) * smoothstep(0.0, 0.1, up.y);
    let lit = sky(normalize(vec3f(up.x, 0.03 + up.y * 0.3, up.z)), 0.0) * vec3f(1.6, 0.85, 0.75);
    return vec4f(mix(clear, lit, cover * 0.8), 0.0);
}

// Light

// The sunlight that reaches a point, from taps that spiral out to a share of the map's radius.
fn sunshine(position: vec3f, normal: vec3f, softness: f32) -> vec3f {
    let lifted = position + normal * softness * view.shadow_radius * 1.3;
    let clip = view.sun_projection * vec4f(lifted, 1.0);
    let uv = clip.xy * vec2f(0.5, -0.5) + 0.5;
    var lit = 0.0;
    var arm = vec2f(0.5 * softness, 0.0);
    for (var tap = 0.5; tap < 12.0; tap += 1.0) {
        let at = uv + arm * sqrt(tap / 12.0);
        lit += textureSampleCompareLevel(shadow_map, comparing, at, min(clip.z, 1.0));
        arm = mat2x2f(-0.7374, 0.6755, -0.6755, -0.7374) * arm;
    }
    return view.sunlight * lit / 12.0;
}

struct Point {
    position: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    diffuse: vec3f,
    specular: vec3f,
    roughness: f32,
}

// Lambert and GGX, for light of strength 1 from one direction.
fn reflected(point: Point, to_light: vec3f) -> vec3f {
    let halfway = normalize(to_light + point.to_eye);
    let width = max(point.roughness * point.roughness, 0.05);
    let aligned = saturate(dot(point.normal, halfway));
    let lobe = width / (aligned * aligned * (width * width - 1.0) + 1.0);
    let glancing = max(dot(to_light, halfway), 0.3);
    let gloss = lobe * lobe / (4.0 * glancing * glancing * (point.roughness + 0.5));
    return (point.diffuse + point.specular * gloss) * saturate(dot(point.normal, to_light));
}

fn lamplight(point: Point) -> vec3f {
    var light = vec3f(0.0);
    for (var index = 0; index < 3; index++) {
        let lamp = view.lamps[index];
        let to_lamp = lamp.position - point.position;
        let size = lamp.radius * lamp.radius + 0.0001;
        let falloff = dot(to_lamp, to_lamp) + size;
        let reach = exp(-0.02 * falloff / size);
        light += reflected(point, to_lamp * inverseSqrt(falloff)) * lamp.color * reach / falloff;
    }
    return light;
}

// Objects

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
}

@vertex
fn place(
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uvs: vec4f,
    @location(3) color: vec4f,
) -> Surface {
    let world = model * vec4f(position, 1.0);
    // Cofactors keep normals upright under uneven scales.
    let x = model[0].xyz;
    let y = model[1].xyz;
    let z = model[2].xyz;
    let turned = mat3x3f(cross(y, z), cross(z, x), cross(x, y)) * normal;
    let outwards = select(1.0, -1.0, dot(cross(x, y), z) < 0.0) / max(length(turned), 1e-18);
    return Surface(view.view_projection * world, world.xyz, turned * outwards, uvs, color);
}

fn has(flag: u32) -> bool {
    return (material.flags & (1u << flag)) != 0u;
}

fn uv_of(surface: Surface, map: u32) -> vec2f {
    let placement = material.placements[map];
    return surface.uvs * mat2x4f(placement.u, placement.v) + placement.offset.xy;
}

fn base_color(surface: Surface) -> vec4f {
    var color = material.color * surface.color;
    if has(COLOR) {
        color *= textureSample(color_map, color_sampler, uv_of(surface, COLOR));
    }
    return color;
}

// The mesh's normal, or else the triangle's, on the side that is seen.
fn outward(surface: Surface, is_front: bool, to_eye: vec3f) -> vec3f {
    let flat = normalize(cross(dpdx(surface.position), dpdy(surface.position)));
    if dot(surface.normal, surface.normal) < 1e-6 {
        return flat * sign(dot(flat, to_eye));
    }
    return normalize(surface.normal) * select(-1.0, 1.0, is_front);
}

// Applies the normal map, along the directions in which its picture runs right and up.
fn bumped(surface: Surface, normal: vec3f) -> vec3f {
    let uv = uv_of(surface, NORMAL);
    let bump = textureSample(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
    let steps = mat2x3f(dpdx(surface.position), dpdy(surface.position));
    let du = vec2f(dpdx(uv.x), dpdy(uv.x));
    let dv = vec2f(dpdx(uv.y), dpdy(uv.y));
    let handed = sign(du.x * dv.y - du.y * dv.x);
    let right = along(steps * vec2f(dv.y, -dv.x) * handed, normal);
    let up = along(steps * vec2f(du.y, -du.x) * handed, normal);
    let lean = (right * bump.x + up * bump.y) * material.normal_scale;
    return normalize(lean + normal * max(bump.z, 0.01));
}

fn along(direction: vec3f, normal: vec3f) -> vec3f {
    let level = direction - normal * dot(direction, normal);
    return level / max(length(level), 1e-15);
}

// `color`'s alpha thins all but the reflections, as in glass.
fn shade(surface: Surface, is_front: bool, color: vec4f) -> vec3f {
    let to_eye = normalize(view.eye - surface.position);
    let smooth_normal = outward(surface, is_front, to_eye);
    var normal = smooth_normal;
    var finish = vec2f(material.roughness, material.metallic);
    var open = mix(0.35, 1.0, smoothstep(-0.1, 0.45, surface.position.y + 0.3 * normal.y));
    var emission = material.emission;
    if has(NORMAL) {
        normal = bumped(surface, normal);
    }
    if has(METAL) {
        finish *= textureSample(metal_map, metal_sampler, uv_of(surface, METAL)).gb;
    }
    if has(OCCLUSION) {
        let baked = textureSample(occlusion_map, occlusion_sampler, uv_of(surface, OCCLUSION)).r;
        open *= mix(1.0, baked, material.occlusion);
    }
    if has(EMISSION) {
        emission *= textureSample(emission_map, emission_sampler, uv_of(surface, EMISSION)).rgb;
    }
    let diffuse = color.rgb * (1.0 - finish.y) * color.a;
    let specular = mix(vec3f(0.04) * min(color.a * 4.0, 1.0), color.rgb * color.a, finish.y);
    let point = Point(surface.position, normal, to_eye, diffuse, specular, finish.x);
    let rim = pow(1.0 - saturate(dot(normal, to_eye)), 5.0) * (1.0 - finish.x) * color.a;
    let fresnel = mix(specular, vec3f(1.0), rim);
    let mirrored = surroundings(reflect(-to_eye, normal), finish.x) * fresnel;
    let ambient = (diffuse * surroundings(normal, 1.0) + mirrored) * open;
    let sun = reflected(point, view.sun) * sunshine(surface.position, smooth_normal, 0.004);
    let light = ambient + sun + lamplight(point) + emission * color.a;
    // Very bright samples would outweigh their neighbours in the resolve, and leave jagged edges.
    let bounded = light / max(1.0, max(light.r, max(light.g, light.b)) / 16.0);
    return select(bounded, color.rgb * color.a, has(UNLIT));
}

fn closeness(surface: Surface) -> f32 {
    return exp(-1.2 * max(surface.position.y, 0.0));
}

@fragment
fn opaque(surface: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    return vec4f(shade(surface, is_front, vec4f(base_color(surface).rgb, 1.0)), closeness(surface));
}

@fragment
fn masked(surface: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = base_color(surface);
    let light = shade(surface, is_front, vec4f(color.rgb, 1.0));
    if color.a < material.alpha_cutoff {
        discard;
    }
    return vec4f(light, closeness(surface));
}

@fragment
fn blended(surface: Surface, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = base_color(surface);
    return vec4f(shade(surface, is_front, color), color.a);
}

@fragment
fn masked_shadow(surface: Surface) {
    if base_color(surface).a < material.alpha_cutoff {
        discard;
    }
}

// The floor

struct Ground {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
}

// Four triangles around the origin.
@vertex
fn spread_floor(@builtin(vertex_index) index: u32) -> Ground {
    let angle = f32(index / 3u + index % 3u) * 1.5707963;
    let position = round(vec3f(sin(angle), 0.0, cos(angle))) * select(300.0, 0.0, index % 3u == 2u);
    return Ground(view.view_projection * vec4f(position, 1.0), position);
}

// What the mirror pass saw, sharp where things touch the floor and smeared further up.
fn reflection(uv: vec2f, roughness: f32) -> vec4f {
    let rows = f32(textureDimensions(mirror).y);
    let near = textureSampleLevel(mirror, filtering, uv, log2(rows * 0.015)).a;
    let smear = roughness * mix(0.026, 0.003, sqrt(near));
    let level = log2(max(smear * rows * 0.8, 1.0));
    var sum = vec3f(0.0);
    for (var tap = -0.75; tap < 1.0; tap += 0.5) {
        sum += textureSampleLevel(mirror, filtering, uv + vec2f(0.0, tap * smear), level).rgb;
    }
    return vec4f(sum / 4.0, near);
}

@fragment
fn polished_floor(ground: Ground) -> @location(0) vec4f {
    let tile = ground.position.xz / 1.5 + 0.5;
    let blur = fwidth(tile) + 0.004;
    let seams = saturate(1.0 - abs(tile - round(tile)) / blur) * 0.006 / blur;
    let unbroken = 1.0 - 0.8 * saturate(seams.x + seams.y);
    let stone = textureSample(marble, tiling, tile * 0.31).g;

    let clip = view.view_projection * vec4f(ground.position, 1.0);
    let mirrored = reflection(clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5, 1.0 - 0.6 * stone);
    let to_eye = normalize(view.eye - ground.position);
    let fresnel = (0.2 + 0.75 * pow(1.0 - saturate(to_eye.y), 7.0)) * unbroken;

    let up = vec3f(0.0, 1.0, 0.0);
    let diffuse = mix(vec3f(0.1, 0.12, 0.16), vec3f(0.03, 0.048, 0.085), stone) * unbroken;
    let point = Point(ground.position, up, to_eye, diffuse, vec3f(0.0), 1.0);
    let sun = view.sun.y * sunshine(ground.position, vec3f(0.0), 0.014);
    let ambient = surroundings(up, 1.0) * (1.0 - 0.9 * mirrored.a * mirrored.a);
    let light = mix(diffuse * (sun + ambient) + lamplight(point), mirrored.rgb, fresnel);
    return vec4f(mix(light, mirrored.rgb, smoothstep(15.0, 160.0, length(ground.position))), 1.0);
}
