struct Object {
    view_projection: mat4x4f,
    model: mat4x4f,
    color: vec4f,
}
var<immediate> object: Object;

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) normal: vec3f,
}

// Each location is one colour buffer.
struct Buffers {
    @location(0) color: vec4f,
    @location(1) normal: vec4f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f) -> Surface {
    let world = object.model * vec4f(position, 1.0);
    return Surface(object.view_projection * world, (object.model * vec4f(normal, 0.0)).xyz);
}

@fragment
fn fill(surface: Surface) -> Buffers {
    return Buffers(object.color, vec4f(normalize(surface.normal) * 0.5 + 0.5, 1.0));
}

struct Lighting {
    clip_to_world: mat4x4f,
    eye: vec3f,
    time: f32,
}
var<immediate> lighting: Lighting;
@group(0) @binding(0) var colors: texture_2d<f32>;
@group(0) @binding(1) var normals: texture_2d<f32>;
@group(0) @binding(2) var depths: texture_depth_2d;

@fragment
fn light(@builtin(position) pixel: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let texel = vec2i(pixel.xy);
    let color = textureLoad(colors, texel, 0);
    let normal = normalize(textureLoad(normals, texel, 0).xyz * 2.0 - 1.0);
    let depth = textureLoad(depths, texel, 0);
    let point = lighting.clip_to_world * vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, depth, 1.0);
    let position = point.xyz / point.w;
    let mirrored = reflect(normalize(position - lighting.eye), normal);

    var sum = color.rgb * (0.05 + 0.04 * normal.y);
    for (var lamp = 0.0; lamp < 16.0; lamp += 1.0) {
        let angle = lamp * 2.4 + lighting.time * 0.4;
        let radius = 1.0 + lamp * 0.25;
        let to_lamp = vec3f(sin(angle) * radius, 0.6, cos(angle) * radius) - position;
        let direction = normalize(to_lamp);
        let hue = 0.55 + 0.45 * cos(lamp * 1.1 + vec3f(0.0, 2.1, 4.2));
        let gloss = color.a * pow(saturate(dot(mirrored, direction)), 40.0);
        let strength = saturate(dot(normal, direction)) * 1.2 / (0.2 + dot(to_lamp, to_lamp));
        sum += (color.rgb + gloss) * hue * strength;
    }
    return vec4f((1.0 - exp(-sum)) * (1.0 - smoothstep(4.0, 20.0, length(position))), 1.0);
}
