struct Ball {
    view_projection: mat4x4f,
    centre: vec3f,
    radius: f32,
    eye: vec3f,
    mip_level: f32,
}
var<immediate> ball: Ball;
@group(0) @binding(0) var probe: texture_cube<f32>;
@group(0) @binding(1) var filtering: sampler;

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) normal: vec3f,
    @location(1) sight: vec3f,
}

@vertex
fn place(@location(0) position: vec3f) -> Surface {
    let world = ball.centre + position * ball.radius;
    return Surface(ball.view_projection * vec4f(world, 1.0), position, world - ball.eye);
}

@fragment
fn metal(surface: Surface) -> @location(0) vec4f {
    // A direction in the world is a direction in the cube, on every backend.
    let direction = reflect(surface.sight, normalize(surface.normal));
    return vec4f(0.9 * textureSampleLevel(probe, filtering, direction, ball.mip_level).rgb, 1.0);
}
