// Moves single-sampled depth and stencil where a copy command cannot take them.

struct Job {
    // The source row is first_row + row_step * the pixel's row.
    first_row: i32,
    row_step: i32,
    bit: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var source: texture_2d<f32>;

fn texel(position: vec4f) -> f32 {
    let at = vec2i(position.xy);
    return textureLoad(source, vec2i(at.x, job.first_row + job.row_step * at.y), 0).r;
}

@fragment
fn depth_to_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return texel(position);
}

@fragment
fn depth_to_color(@builtin(position) position: vec4f) -> @location(0) f32 {
    return texel(position);
}

// For readback: every device renders to R32Uint, but not to R32F.
@fragment
fn depth_to_bits(@builtin(position) position: vec4f) -> @location(0) u32 {
    return bitcast<u32>(texel(position));
}

// ES 3.0 shaders neither read nor write stencil. It travels a bit at a time instead: a stencil
// test adds each bit to a colour, and `discard` decides where that bit is written back.
@fragment
fn stencil_to_color() -> @location(0) vec4f {
    return vec4f(f32(job.bit) / 255.0);
}

@fragment
fn color_to_stencil(@builtin(position) position: vec4f) {
    if (u32(round(texel(position) * 255.0)) & job.bit) == 0u {
        discard;
    }
}
