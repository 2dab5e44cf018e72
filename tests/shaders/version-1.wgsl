// version-1.shader is this, as the first release compiled it. Neither ever changes.

struct Column {
    @builtin(position) at: vec4f,
    @location(0) @interpolate(flat) id: u32,
}

var<immediate> scale: u32;
@group(0) @binding(0) var table: texture_2d<u32>;

// Each instance covers its own pixel of a row of four.
@vertex fn column(@builtin(vertex_index) vertex: u32, @builtin(instance_index) instance: u32) -> Column {
    let corner = array(vec2(0.0, -1.0), vec2(1.0, -1.0), vec2(0.5, 3.0))[vertex % 3];
    return Column(vec4((f32(instance) + corner.x) / 2 - 1, corner.y, 0, 1), 10 * vertex + instance);
}

@fragment fn number(in: Column) -> @location(0) u32 {
    return in.id * scale + textureLoad(table, vec2(u32(in.at.x), 0), 0).r;
}

@fragment fn across(@location(0) uv: vec2f) -> @location(0) u32 {
    return u32(8 * uv.x);
}
