// The shared stage: a sky, a chequered floor and glossy props.

struct Uniforms {
    view_projection: mat4x4f,
    // For the sky, clip space to world space.
    model: mat4x4f,
    eye: vec3f,
    color: vec3f,
}
var<immediate> object: Uniforms;

const SUN = vec3f(-0.36, 0.8, 0.48);
const HORIZON = vec3f(0.62, 0.66, 0.72);

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f) -> Surface {
    let world = object.model * vec4f(position, 1.0);
    let turned = object.model * vec4f(normal, 0.0);
    return Surface(object.view_projection * world, world.xyz, turned.xyz);
}

fn sky_color(direction: vec3f) -> vec3f {
    return mix(vec3f(0.07, 0.2, 0.55), HORIZON, exp(-4.0 * max(direction.y, 0.0)));
}

@fragment
fn sky(@location(0) uv: vec2f) -> @location(0) vec4f {
    let point = object.model * vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.5, 1.0);
    return vec4f(sky_color(normalize(point.xyz / point.w - object.eye)), 1.0);
}

fn zigzag(at: vec2f) -> vec2f {
    return abs(fract(at / 2.0) * 2.0 - 1.0);
}

@fragment
fn ground(surface: Surface) -> @location(0) vec4f {
    let at = surface.position.xz;
    // A square wave, averaged over the pixel so that it does not shimmer.
    let width = fwidth(at) + 0.001;
    let wave = (zigzag(at - width / 2.0) - zigzag(at + width / 2.0)) / width;
    // The props stand every sixth of a turn, 2.6 from the centre.
    let folded = abs(at);
    let to_prop = min(distance(folded, vec2f(0.0, 2.6)), distance(folded, vec2f(2.25, 1.3)));
    let shade = mix(0.3, 1.0, smoothstep(0.2, 1.1, to_prop));
    let color = vec3f(0.25, 0.26, 0.28) * (1.0 + 0.3 * wave.x * wave.y) * shade;
    return vec4f(mix(color, HORIZON, smoothstep(4.0, 30.0, length(at))), 1.0);
}

@fragment
fn prop(surface: Surface) -> @location(0) vec4f {
    let normal = normalize(surface.normal);
    let view = normalize(object.eye - surface.position);
    let light = 0.75 * max(dot(normal, SUN), 0.0) + 0.25 + 0.12 * normal.y;
    let glint = 0.6 * pow(max(dot(normal, normalize(SUN + view)), 0.0), 60.0);
    let fresnel = 0.02 + 0.4 * pow(1.0 - saturate(dot(normal, view)), 4.0);
    let mirrored = sky_color(reflect(-view, normal));
    return vec4f(mix(object.color * light, mirrored, fresnel) + glint, 1.0);
}
