#version 450
#extension GL_ARB_separate_shader_objects : enable
// Combined samplers of every shape, also as arguments.
precision highp float;
precision mediump sampler2D;

#define TAP(s, p) texture(s, p)

layout(set = 0, binding = 0) uniform sampler2D picture;
layout(set = 0, binding = 1) uniform samplerCube sky;
layout(set = 0, binding = 2) uniform sampler2DArray layers;
layout(set = 0, binding = 3) uniform lowp sampler3D volume;
layout(set = 1, binding = 0) uniform sampler2DShadow shadow;
layout(set = 1, binding = 1) uniform samplerCubeShadow point_shadow;
layout(set = 1, binding = 2) uniform sampler2DArrayShadow cascades;
layout(set = 2, binding = 0) uniform usampler2D ids;
layout(set = 2, binding = 1) uniform isampler3D voxels;
layout(set = 2, binding = 2) uniform sampler2D other;
layout(set = 2, binding = 3) uniform sampler2D unused;

layout(location = 0) in vec3 uv;
layout(location = 0) out vec4 color;

vec4 blur(sampler2D s, vec2 p);
vec4 tap(in sampler2D s, vec2 p);

float lit(sampler2DShadow map, vec3 p) {
    return texture(map, p / vec3(textureSize(map, 0), 1));
}

void main() {
    vec4 sky = texture(sky, uv);
    color = sky + blur(picture, uv.xy) + blur(other, uv.yx) + textureLod(layers, uv, 1.0) + texture(volume, uv, 0.5);
    color += lit(shadow, uv) + texture(point_shadow, vec4(uv, 0.5)) + texture(cascades, vec4(uv, 0.5));
    color += textureProj(shadow, vec4(uv, 2.0)) + textureOffset(picture, uv.xy, ivec2(1, -1));
    color += vec4(texture(ids, uv.xy)) + vec4(textureLod(voxels, uv, uv.x)) + vec4(texelFetch(ids, ivec2(uv), 0));
    color += textureGather(picture, uv.xy) + textureGather(layers, uv, 2) + textureGatherOffset(other, uv.xy, ivec2(1));
    color += textureGather(shadow, uv.xy, 0.5) + vec4(textureSize(layers, 0), 1);
    color += texelFetchOffset(picture, ivec2(gl_FragCoord), 1, ivec2(2, 1)) + texelFetchOffset(layers, ivec3(uv), 1, ivec2(1));
}

vec4 blur(sampler2D s, vec2 p) {
    return tap(s, p) + tap(s, p + 1.0 / textureSize(s, 0));
}

vec4 tap(in sampler2D s, vec2 p) {
    return TAP(s, p);
}
