#version 450
// A texture that is compared, sampled and loaded, and multisampled loads.

layout(binding = 0) uniform texture2D depth;
layout(binding = 1) uniform sampler nearest;
layout(binding = 2) uniform sampler comparing;
layout(binding = 3) uniform usampler2DMS samples;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(location = 1) out uvec4 id;
layout(location = 2) out vec4 never_written;

void main() {
    color.r = textureLod(sampler2D(depth, nearest), uv, 0.0).r;
    color.g = texture(sampler2DShadow(depth, comparing), vec3(uv, 0.5));
    color.b = texelFetch(sampler2D(depth, nearest), ivec2(uv), 0).r;
    color.a = gl_PointCoord.y;
    id = texelFetch(samples, ivec2(uv) % textureSize(samples), gl_SampleID);
    gl_FragDepth = 0.5;
}
