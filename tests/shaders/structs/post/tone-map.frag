#version 450
struct Light {
    vec3 color;
    vec3 direction;
    float range;
};

struct Band {
    float level;
};

layout(set = 0, binding = 0) uniform Settings {
    float weights[3];
    layout(row_major) mat2x3 mixer;
    vec2 grid[2][2];
    Light light;
    Band band;
    float last;
};

layout(push_constant) uniform Push {
    layout(offset = 16) Band bands[2];
} push;

layout(location = 0) out vec4 color;

void main() {
    vec3 all[5] = vec3[](
        vec3(weights[0], weights[1], weights[2]), mixer[1], vec3(grid[1][0], band.level),
        light.direction, vec3(last, push.bands[0].level, push.bands[1].level));
    color = vec4(all[int(gl_FragCoord.x)] / 255.0, 1);
}
