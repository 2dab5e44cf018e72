// town.wgsl by hand.
uniform vec4 uniforms[5];
layout(std140) uniform View { mat4 clip; mat4 cascades[3]; vec4 sun; };
VARYING vec3 world;
VARYING vec3 normal;
VARYING vec2 uv;
VARYING vec4 paint;

#ifdef VERTEX
layout(location = 0) in vec3 point;
layout(location = 1) in vec3 facing;
layout(location = 2) in vec2 texel;
#ifdef ENTRY_painted
layout(location = 3) in vec4 painted;
#else
const vec4 painted = vec4(0.0);
#endif
#ifdef ENTRY_skinned
layout(location = 3) in uvec4 joints;
layout(location = 4) in vec4 weights;
layout(std140) uniform Skeleton { mat4 bones[16]; };
#endif

void main() {
    mat4 model = mat4(uniforms[0], uniforms[1], uniforms[2], uniforms[3]);
#ifdef ENTRY_skinned
    model *= bones[joints.x] * weights.x + bones[joints.y] * weights.y
        + bones[joints.z] * weights.z + bones[joints.w] * weights.w;
#endif
    vec4 placed = model * vec4(point, 1.0);
    vec4 seen = clip * placed;
    gl_Position = vec4(seen.x, -seen.y, 2.0 * seen.z - seen.w, seen.w);
    world = placed.xyz;
    normal = mat3(model) * facing;
    uv = texel;
    paint = painted * 255.0;
}
#elif defined(ENTRY_)
void main() {}
#elif defined(ENTRY_cutout_depth)
uniform highp sampler2D albedo;

void main() {
    if (texture(albedo, uv).a < 0.25) discard;
}
#else
layout(std140) uniform Material { vec4 base; };
uniform highp sampler2D albedo, detail;
uniform highp sampler2DShadow near, middle, far;
out vec4 color;

void main() {
    vec4 texel = texture(albedo, uv);
    vec4 sum = texel * 255.0 + base + uniforms[4] + paint;
#ifndef ENTRY_unlit
    vec4 at = vec4(world, 1.0);
    float light = textureLod(near, (cascades[0] * at).xyz, 0.0)
        + textureLod(middle, (cascades[1] * at).xyz, 0.0)
        + textureLod(far, (cascades[2] * at).xyz, 0.0);
    sum += texture(detail, uv) * 255.0 + max(dot(normal, sun.xyz), 0.0) + light * sun.w;
#endif
#ifdef ENTRY_cutout
    if (texel.a < 0.25) discard;
#endif
    color = vec4(uvec4(sum + 0.5) & 255u) / 255.0;
}
#endif
