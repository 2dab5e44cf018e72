// Resolves and copies of multisampled images that the driver does not offer.

const AVERAGE = 0u;
const MIN = 1u;

struct Job {
    // The source row is first_row + row_step * the pixel's row.
    first_row: i32,
    row_step: i32,
    first_sample: i32,
    samples: i32,
    // AVERAGE, MIN, or anything else for the maximum.
    combine: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var floats: texture_multisampled_2d<f32>;
@group(0) @binding(1) var uints: texture_multisampled_2d<u32>;
@group(0) @binding(2) var sints: texture_multisampled_2d<i32>;

fn texel(position: vec4f) -> vec2i {
    let at = vec2i(position.xy);
    return vec2i(at.x, job.first_row + job.row_step * at.y);
}

fn combined(position: vec4f) -> vec4f {
    let at = texel(position);
    var value = textureLoad(floats, at, job.first_sample);
    for (var i = 1; i < job.samples; i++) {
        let next = textureLoad(floats, at, job.first_sample + i);
        if job.combine == AVERAGE {
            value += next;
        } else if job.combine == MIN {
            value = min(value, next);
        } else {
            value = max(value, next);
        }
    }
    if job.combine == AVERAGE && job.samples > 1 {
        value /= f32(job.samples);
    }
    return value;
}

@fragment
fn to_color(@builtin(position) position: vec4f) -> @location(0) vec4f {
    return combined(position);
}

@fragment
fn to_depth(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return combined(position).r;
}

@fragment
fn to_bits(@builtin(position) position: vec4f) -> @location(0) u32 {
    return bitcast<u32>(combined(position).r);
}

@fragment
fn to_uint(@builtin(position) position: vec4f) -> @location(0) vec4u {
    return textureLoad(uints, texel(position), job.first_sample);
}

@fragment
fn to_sint(@builtin(position) position: vec4f) -> @location(0) vec4i {
    return textureLoad(sints, texel(position), job.first_sample);
}
