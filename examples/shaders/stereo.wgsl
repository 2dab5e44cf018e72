struct Object {
    eyes: array<mat4x4f, 2>,
    model: mat4x4f,
    color: vec4f,
}
var<immediate> object: Object;

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
}

@vertex
fn place(
    @builtin(view_index) eye: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
) -> Surface {
    let world = object.model * vec4f(position, 1.0);
    return Surface(object.eyes[eye] * world, world.xyz, (object.model * vec4f(normal, 0.0)).xyz);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let normal = normalize(surface.normal);
    let sun = vec3f(-0.36, 0.6, 0.71);
    let glint = pow(saturate(dot(reflect(normalize(surface.position), normal), sun)), 30.0);
    let color = object.color.rgb * (0.12 + saturate(dot(normal, sun))) + 0.6 * glint;
    return vec4f(color * pow(saturate(1.1 - length(surface.position) / 36.0), 3.0), 1.0);
}

var<immediate> eye_width: u32;
@group(0) @binding(0) var eyes: texture_2d_array<f32>;

@fragment
fn side_by_side(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = vec2u(pixel.xy);
    return vec4f(textureLoad(eyes, vec2u(at.x % eye_width, at.y), at.x / eye_width, 0).rgb, 1.0);
}

// Each eye gets brightness alone, since its filter would hide a thing of the other colour.
@fragment
fn anaglyph(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let left = dot(textureLoad(eyes, vec2u(pixel.xy), 0, 0).rgb, vec3f(0.5, 0.4, 0.1));
    let right = dot(textureLoad(eyes, vec2u(pixel.xy), 1, 0).rgb, vec3f(0.5, 0.4, 0.1));
    return vec4f(left, right, right, 1.0);
}
