#version 450
// Loops, switches and operators that must not evaluate their right side.

layout(location = 0) flat in ivec2 at;
layout(location = 0) out vec4 color;

layout(push_constant) uniform Steps {
    int count;
    float scale;
};

bool hit(const in float x, out float depth) {
    depth = x * scale;
    return depth > 1.0;
}

void main() {
    const float weights[] = float[](0.25, 0.5, 0.25);
    color = vec4(at.x > 0) * weights[at.y];
    float depth = 0.0;
    int i = 0, exponent;
    do {
        if (i > 2 && hit(float(i), depth) || i++ == count) {
            break;
        }
        switch (i % 3) {
            case 0: color.r += frexp(depth, exponent);
            case 1: color.g += 1.0; break;
            case 2: default: continue;
        }
    } while (!hit(depth, color.b));
    for (int j = 0; j < at.x; j += int(depth) + 1) {
        color.ba += vec2(at % ivec2(j + 1, 3));
    }
    if (color.a < 0.0) discard;
}
