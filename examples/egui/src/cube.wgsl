// A lit cube with no buffers: six faces of two triangles each.

var<immediate> view: vec4f; // turn, tilt, height over width, unused

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

fn turned(p: vec3f) -> vec3f {
    let level = vec3f(p.x * cos(view.x) + p.z * sin(view.x), p.y, p.z * cos(view.x) - p.x * sin(view.x));
    return vec3f(level.x, level.y * cos(view.y) - level.z * sin(view.y), level.z * cos(view.y) + level.y * sin(view.y));
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let face = index / 6u;
    let axis = vec3f(vec3u(face / 2u) == vec3u(0u, 1u, 2u));
    let side = 1.0 - 2.0 * f32(face & 1u);
    let square = vec2f((vec2u(0x16u, 0x34u) >> vec2u(index % 6u)) & vec2u(1u)) * 2.0 - 1.0;
    let p = turned(axis * side + axis.zxy * square.x * side + axis.yzx * square.y);
    let light = 0.25 + 0.75 * max(dot(turned(axis * side), normalize(vec3f(-0.3, 0.7, 0.6))), 0.0);
    let distance = 6.0 - p.z;
    let position = vec4f(p.xy * vec2f(view.z, 1.0) * 2.8, distance - 1.0, distance);
    return Corner(position, mix(vec3f(0.08), vec3f(0.95), axis) * light);
}

@fragment
fn shade(corner: Corner) -> @location(0) vec4f {
    // egui's textures hold encoded colour in a format that does not encode.
    return vec4f(pow(corner.color, vec3f(1.0 / 2.2)), 1.0);
}
