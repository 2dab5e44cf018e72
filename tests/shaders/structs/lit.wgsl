// A lamp. *Not* [a link], <b>nor HTML</b>, "quoted", \ and */ too:
// ```
// compile_error!("a comment became a test");
// ```
struct Light {
    color: vec3f, // in linear light
    direction: vec3f,
    range: f32,
}

struct Scene {
    time: f32,
    normals: mat3x3f,
    turn: mat3x2f,
    lights: array<Light, 2>,
    @size(32) gen: vec2u,
    box: vec3i,
}

struct Corner {
    @builtin(vertex_index) index: u32,
    @location(2) tint: vec3f,
    @location(0) place: vec2f,
}

@group(0) @binding(0) var<uniform> scene: Scene;
var<immediate> gain: vec3f;

struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) tint: vec3f,
}

@vertex fn corner(corner: Corner, @location(1) instance_shift: f32) -> Varyings {
    return Varyings(vec4f(corner.place + vec2f(instance_shift, 0), 0, 1), corner.tint * gain);
}

@fragment fn tinted(in: Varyings) -> @location(0) vec4f {
    return vec4f(in.tint, 1);
}

// Pixel x shows the x-th of these.
@fragment fn fields(@builtin(position) at: vec4f) -> @location(0) vec4f {
    var all = array(
        vec3f(scene.time, vec2f(scene.gen)), scene.normals[0], scene.normals[2],
        vec3f(scene.turn[2], scene.lights[1].range), scene.lights[0].direction,
        scene.lights[1].color, vec3f(scene.box),
    );
    return vec4f(all[u32(at.x)] / 255, 1);
}
