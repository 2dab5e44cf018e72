// Blocks whose WGSL layout is not std140 or std430.

struct TwoRows {
    m: mat3x2f,
    f: f32,
}

struct Inner {
    a: f32,
    @align(32) b: vec2i,
}

struct Odd {
    tight: array<f32, 5>,
    @size(20) padded: u32,
    inner: array<Inner, 2>,
    matrices: array<mat2x2f, 3>,
}

struct Plain {
    view: mat4x4f,
    lights: array<vec4f, 4>,
    normal: mat3x3f,
    tint: vec3f,
    strength: f32,
}

struct Spaced {
    @size(16) count: u32,
    items: array<Inner>,
}

@group(0) @binding(0) var<uniform> two_rows: TwoRows;
@group(0) @binding(1) var<uniform> odd: Odd;
@group(0) @binding(2) var<uniform> plain: Plain;
@group(0) @binding(3) var<uniform> lone: f32;
@group(1) @binding(0) var<storage, read_write> spaced: Spaced;

var<immediate> small: TwoRows;
var<immediate> large: Plain;
var<immediate> arrays: Odd;

@fragment
fn buffers(@location(0) @interpolate(flat, first) i: u32) -> @location(0) vec4f {
    let whole = odd;
    return vec4(two_rows.m[i], two_rows.f, lone) + plain.lights[i] + odd.tight[i] + whole.tight[i]
        + vec4(odd.matrices[i][i][i], f32(odd.inner[i].b.y), f32(odd.padded), plain.strength);
}

@vertex
fn small_uniforms(@builtin(instance_index) i: u32) -> @builtin(position) @invariant vec4f {
    return vec4(small.m[i], small.f, 1.0);
}

@vertex
fn large_uniforms(@location(3) position: vec3f, @builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    if i == 0u {
        return vec4(large.normal * large.tint, large.strength);
    }
    return large.view * vec4(position, 1.0) + large.lights[i];
}

@fragment
fn array_uniforms(@location(0) @interpolate(flat) i: i32) -> @location(1) vec2f {
    return arrays.matrices[i] * vec2(arrays.tight[i], arrays.inner[1].a);
}

@compute @workgroup_size(2)
fn storage_in_compute(@builtin(local_invocation_index) i: u32) {
    spaced.count = arrayLength(&spaced.items);
    spaced.items[i] = spaced.items[i + 1u];
    spaced.items[0].b[i] += 1;
}

@fragment
fn storage_in_a_draw() -> @location(0) u32 {
    return spaced.count;
}
