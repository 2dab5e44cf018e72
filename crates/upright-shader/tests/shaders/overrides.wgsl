@id(7) override gain: f32 = 1.5;
override enabled = true;
override steps = -3;
override side: u32;
override doubled = 2 * gain;
override area = side * side;
override unused = 1u;

var<private> start = vec2(doubled, 1);
var<workgroup> tile: array<u32, area + 1>;
var<workgroup> other: array<array<vec3f, 2>, side>;
@group(0) @binding(0) var<storage, read_write> out: array<u32>;

fn scaled(x: f32) -> f32 {
    var sum = vec2(gain * 3, 0);
    if enabled { sum.y = gain; }
    return x * gain + sum.x + sum.y;
}

@fragment fn values() -> @location(0) vec4f {
    return vec4(start, scaled(doubled), f32(steps));
}

@compute @workgroup_size(side, max(side / 2, 1), 2) fn sizes(@builtin(local_invocation_index) i: u32) {
    tile[i] = area;
    other[1][i].x = 2;
    workgroupBarrier();
    out[i] = tile[5] + u32(other[i][0].x);
}
