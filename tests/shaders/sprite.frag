#version 450
// After a change: glslangValidator -V sprite.frag -o sprite.frag.spv

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

layout(set = 0, binding = 0) uniform sampler2D image;
layout(set = 0, binding = 1) uniform Tint { vec3 tint; float reference; };
layout(set = 1, binding = 0) uniform sampler2DShadow shadow;

void main() {
    float lit = texture(shadow, vec3(uv, reference));
    color = vec4(texture(image, uv).rgb * tint * lit, 1.0);
}
