struct Varyings {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn place(@builtin(vertex_index) index: u32) -> Varyings {
    var corners = array(vec2f(0.0, 0.8), vec2f(-0.5, -0.8), vec2f(0.5, -0.8));
    var colors = array(vec3f(1, 0, 0), vec3f(0, 1, 0), vec3f(0, 0, 1));
    return Varyings(vec4f(corners[index], 0, 1), colors[index]);
}

@fragment
fn paint(in: Varyings) -> @location(0) vec4f {
    return vec4f(in.color, 1);
}
