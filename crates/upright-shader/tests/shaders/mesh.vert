#version 450
// Blocks, matrices in the interface, and globals that are worked out at run time.

struct Light {
    vec3 direction;
    float strength;
};

struct Small {
    float x;
};

layout(std140, set = 0, binding = 0) uniform Scene {
    mat3x2 two_rows;
    float after;
    Small small;
    float after_small;
    bool enabled;
    float weights[3];
    Light lights[2];
    layout(row_major) mat4 by_rows;
} scene;

layout(set = 0, binding = 1) uniform Camera {
    mat4 view, projection;
};

layout(push_constant) uniform Draw {
    layout(offset = 16) vec2 shift;
    float sizes[3];
    mat2 turn;
} draw;

layout(location = 0) in vec3 position;
layout(location = 1) in mat4 instance;
layout(location = 5) in uint id;

layout(location = 0) out Surface {
    mat3 tangents;
    flat uint picked;
    vec2 uv;
    vec3 normal;
} surface;

out gl_PerVertex {
    vec4 gl_Position;
    float gl_PointSize;
};

vec2 corners[3] = vec2[](vec2(0.0, -0.5), vec2(0.5, 0.5), vec2(-0.5, 0.5));
mat4 clip = projection * view, other = mat4(1.0);

void main() {
    int corner = gl_VertexIndex % 3;
    Light light = scene.lights[gl_InstanceIndex & 1];
    float whole;
    surface.tangents = matrixCompMult(mat3(instance), mat3(scene.by_rows));
    surface.picked = id;
    surface.uv = draw.turn * corners[corner] + draw.shift + scene.two_rows[corner];
    surface.normal = light.direction * (scene.enabled ? scene.weights[corner] : scene.after_small + scene.small.x);
    gl_PointSize = draw.sizes[corner] + modf(scene.after, whole);
    gl_Position = clip * other * instance * vec4(position, whole);
}
