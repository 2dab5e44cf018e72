// sprite.wgsl by hand.
VARYING vec3 uv;
VARYING vec4 add;

#ifdef VERTEX
#ifdef BUFFER_RANGES
layout(std140) uniform Block { vec4 uniforms[4]; };
#else
uniform vec4 uniforms[4];
#endif

void main() {
    vec2 corner = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    vec2 position = uniforms[0].xy + corner * uniforms[0].zw;
    gl_Position = vec4(position.x, -position.y, 0.0, 1.0);
    uv = vec3(uniforms[1].xy + corner * uniforms[1].zw, uniforms[3].x);
    add = uniforms[2];
}
#else
uniform highp sampler2D image;
out vec4 color;

void main() {
    vec4 sum = textureLod(image, uv.xy, uv.z) * 255.0 + add;
    color = vec4(uvec4(sum + 0.5) & 255u) / 255.0;
}
#endif
