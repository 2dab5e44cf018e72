precision highp float;
uniform highp sampler2D image;
in vec3 uv;
in vec4 add;
out vec4 color;

void main() {
    vec4 sum = textureLod(image, uv.xy, uv.z) * 255.0 + add;
    color = vec4(uvec4(sum + 0.5) & 255u) / 255.0;
}
