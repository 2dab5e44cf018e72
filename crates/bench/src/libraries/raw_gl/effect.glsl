// effect.wgsl by hand.
uniform vec4 uniforms[1];
VARYING vec2 uv;

#ifdef VERTEX
void main() {
    vec2 corner = 2.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(2.0 * corner - 1.0, 0.0, 1.0);
    uv = corner + uniforms[0].zw;
}
#else
uniform highp sampler2D image, glow;
out vec4 color;

uvec4 tap(vec2 at) {
    return uvec4(texture(image, at) * 255.0 + 0.5);
}

void main() {
#ifdef ENTRY_blur
    color = vec4((tap(uv - uniforms[0].xy) + 2u * tap(uv) + tap(uv + uniforms[0].xy)) / 4u) / 255.0;
#else
    color = vec4((tap(uv) + uvec4(texture(glow, uv) * 255.0 + 0.5) / 4u) & 255u) / 255.0;
#endif
}
#endif
