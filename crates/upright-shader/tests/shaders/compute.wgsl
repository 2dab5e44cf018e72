// Storage, atomics, workgroup memory and overrides.

override width = 8u;
override scale = 2.0;

struct Counts {
    total: atomic<u32>,
    bins: array<atomic<i32>>,
}

@group(0) @binding(0) var<storage, read_write> counts: Counts;
@group(0) @binding(1) var<storage, read_write> unwritten: array<vec3f>;
@group(0) @binding(2) var output: texture_storage_2d_array<rgba8unorm, write>;
@group(0) @binding(3) var both: texture_storage_2d<r32float, read_write>;
@group(3) @binding(63) var input: texture_storage_3d<rgba16uint, read>;

var<workgroup> tile: array<array<f32, 4>, 4>;
var<workgroup> line: array<u32, width>;
var<workgroup> tally: atomic<u32>;
var<workgroup> chosen: u32;

fn store(to: texture_storage_2d_array<rgba8unorm, write>, at: vec2u, value: f32) {
    textureStore(to, at, textureNumLayers(to) - 1u, vec4(value));
}

@compute @workgroup_size(width, 2)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    tile[id.x][id.y] = unwritten[id.z].y * scale;
    line[id.x] = atomicAdd(&tally, groups.x);
    workgroupBarrier();
    let pick = workgroupUniformLoad(&chosen);
    let swap = atomicCompareExchangeWeak(&counts.bins[pick], 1, 2);
    if swap.exchanged {
        atomicStore(&counts.total, line[1] + u32(atomicSub(&counts.bins[id.x], swap.old_value)));
    }
    store(output, id.xy, tile[id.y][id.x] + f32(textureLoad(input, id).x));
    textureStore(both, id.xy, textureLoad(both, textureDimensions(both) - id.xy));
}
