#version 450
// Atomics, shared memory and images.

layout(local_size_x = 8, local_size_y = 4) in;
layout(constant_id = 0) const float GAIN = 2.0;

layout(binding = 0, rgba8) uniform readonly image2D source;
layout(binding = 1, rgba16f) uniform image2D result;
layout(binding = 2) coherent buffer Histogram {
    uint total;
    int lowest;
    uint bins[];
};
layout(binding = 3) writeonly buffer Out {
    vec2 values[];
} written;
layout(std140, binding = 4) buffer Wide {
    float spaced[];
};

shared uint local_bins[2 * gl_WorkGroupSize.x];

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    vec4 texel = imageLoad(source, min(at, imageSize(source) - 1)) * GAIN;
    atomicAdd(local_bins[uint(texel.r * 15.0)], 1);
    memoryBarrierShared();
    barrier();
    if (gl_LocalInvocationIndex < gl_WorkGroupSize.x && total < bins.length()) {
        uint before = atomicAdd(bins[gl_LocalInvocationIndex], local_bins[gl_LocalInvocationIndex]);
        written.values[before] = vec2(atomicCompSwap(total, 0u, before), atomicMin(lowest, at.x));
        spaced[before] += float(spaced.length());
    }
    imageStore(result, at, texel);
}
