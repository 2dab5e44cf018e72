#version 300 es
precision highp float;
uniform float type;
uniform bool self;
in vec3 tint;
out vec4 color;

void main() {
    color = vec4(self ? tint * type : vec3(0), 1);
}
