// sprite.wgsl by hand, for raw GL. It stores the top row first, as the other libraries do.
#ifdef BUFFER_RANGES
layout(std140) uniform Block { vec4 uniforms[4]; };
#else
uniform vec4 uniforms[4];
#endif
out vec3 uv;
out vec4 add;

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 position = uniforms[0].xy + corner * uniforms[0].zw;
    gl_Position = vec4(position.x, -position.y, 0.0, 1.0);
    uv = vec3(uniforms[1].xy + corner * uniforms[1].zw, uniforms[3].x);
    add = uniforms[2];
}
