struct Smoke {
    view: mat4x4f,
    projection: mat4x4f,
    near: f32,
    far: f32,
    time: f32,
    // How far in front of the scene it starts to fade. With 0 it does not.
    softness: f32,
}
var<immediate> smoke: Smoke;
@group(0) @binding(0) var scene_depth: texture_depth_2d;

struct Puff {
    @builtin(position) pixel: vec4f,
    @location(0) offset: vec2f,
    @location(1) distance: f32,
}

// A triangle around each round puff, facing the camera.
@vertex
fn place(@builtin(vertex_index) corner: u32, @builtin(instance_index) puff: u32) -> Puff {
    let angle = f32(puff) * 2.4 + smoke.time * 0.1;
    let radius = 1.2 + 0.14 * f32(puff);
    let centre = smoke.view * vec4f(sin(angle) * radius, 0.2, cos(angle) * radius, 1.0);
    let offset = 2.0 * vec2f(sin(f32(corner) * 2.0944), cos(f32(corner) * 2.0944));
    let position = centre + vec4f(offset * vec2f(1.5, 1.0), 0.0, 0.0);
    return Puff(smoke.projection * position, offset, -centre.z);
}

@fragment
fn fade(puff: Puff) -> @location(0) vec4f {
    let depth = textureLoad(scene_depth, vec2i(puff.pixel.xy), 0);
    let scene_distance = smoke.near * smoke.far / mix(smoke.far, smoke.near, depth);
    var clearance = 1.0;
    if smoke.softness > 0.0 {
        clearance = saturate((scene_distance - puff.distance) / smoke.softness);
    }
    let density = 1.0 - smoothstep(0.0, 1.0, length(puff.offset));
    return vec4f(0.95, 0.93, 0.9, 0.7 * density * clearance);
}
