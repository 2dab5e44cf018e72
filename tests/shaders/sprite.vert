#version 450
// After a change: glslangValidator -V sprite.vert -o sprite.vert.spv

layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 uv;

layout(push_constant) uniform Sprite { mat3x2 place; };

void main() {
    uv = corner;
    gl_Position = vec4(place * vec3(corner.x + float(gl_InstanceIndex), corner.y, 1.0), 0.25, 1.0);
}
