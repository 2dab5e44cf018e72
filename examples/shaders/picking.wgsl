struct Tagged {
    model_to_clip: mat4x4f,
    id: u32,
}
var<immediate> object: Tagged;

@vertex
fn place(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return object.model_to_clip * vec4f(position, 1.0);
}

@fragment
fn tag() -> @location(0) u32 {
    return object.id;
}
