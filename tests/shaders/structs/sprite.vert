#version 300 es
uniform vec3 gain;
in vec2 place;
in vec4 unused;
in mat2 instanceTurn;
out vec3 tint;

void main() {
    tint = gain;
    gl_Position = vec4(instanceTurn * place, 0, 1);
}
