// From the mesh to the clip space of each face.
var<immediate> faces: array<mat4x4f, 6>;

@vertex
fn place_in_face(
    @builtin(view_index) face: u32,
    @location(0) position: vec3f,
) -> @builtin(position) vec4f {
    return faces[face] * vec4f(position, 1.0);
}

struct Object {
    view_projection: mat4x4f,
    model: mat4x4f,
    color: vec3f,
    glow: f32,
    lamp_places: array<vec4f, 3>,
    lamp_colors: array<vec4f, 3>,
}
var<immediate> object: Object;
@group(0) @binding(0) var shadows: texture_depth_cube_array;
@group(0) @binding(1) var nearer: sampler_comparison;

// The planes of the faces' cameras.
override near: f32;
override far: f32;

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

@fragment
fn light(surface: Surface) -> @location(0) vec4f {
    let normal = normalize(surface.normal);
    var sum = vec3f(0.01 + 8.0 * object.glow);
    for (var lamp = 0; lamp < 3; lamp++) {
        let ray = surface.position - object.lamp_places[lamp].xyz;
        // Lifted by about two texels, so that a surface does not shadow itself.
        let lifted = ray + normal * length(ray) * 0.008;
        // The longest axis picks the face, and is the distance along its camera's view.
        let ahead = max(abs(lifted.x), max(abs(lifted.y), abs(lifted.z)));
        let depth = (1.0 - near / ahead) * far / (far - near);
        let seen = textureSampleCompare(shadows, nearer, lifted, lamp, depth);
        let strength = saturate(-dot(normal, normalize(ray))) * 22.0 / (6.0 + dot(ray, ray));
        sum += object.lamp_colors[lamp].rgb * strength * seen;
    }
    return vec4f(1.0 - exp(-object.color * sum), 1.0);
}
