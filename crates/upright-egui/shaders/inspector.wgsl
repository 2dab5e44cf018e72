// Makes a captured attachment visible, and reads values out of it.

// `Job::kind`, as in the inspector's `Kind`.
const ENCODED = 0u;
const SRGB = 1u;
const FLOAT = 2u;
const DEPTH = 3u;
const UINT = 4u;
const SINT = 5u;
const STENCIL = 6u;

// `Job::channel`, after 0 to 3.
const COLOR = 4u;

// The range is found from up to CELLS x CELLS x TAPS x TAPS texels.
const CELLS = 16;
const TAPS = 16;
const HUGE = 3.0e38;

struct Job {
    // The part of the picture that is shown, in texels from its top left.
    corner: vec2f,
    extent: vec2f,
    size: vec2i,
    // The texel that `probe` reads.
    texel: vec2i,
    kind: u32,
    // How many channels the format has.
    channels: u32,
    channel: u32,
    // Whether row 0 is the picture's bottom.
    flip: u32,
    // Whether the range is stretched from black to white.
    fit: u32,
    gain: f32,
}

var<immediate> job: Job;

// The attachment is the one of these three that suits its kind. Depth comes as the bits of floats.
@group(0) @binding(0) var floats: texture_2d<f32>;
@group(0) @binding(1) var uints: texture_2d<u32>;
@group(0) @binding(2) var sints: texture_2d<i32>;
// The bits of lowest and highest values.
@group(0) @binding(3) var ranges: texture_2d<u32>;

fn bits_at(texel: vec2i) -> vec4u {
    let inside = clamp(texel, vec2i(0), job.size - 1);
    let at = vec2i(inside.x, select(inside.y, job.size.y - 1 - inside.y, job.flip != 0u));
    if job.kind == SINT {
        return bitcast<vec4u>(textureLoad(sints, at, 0));
    }
    if job.kind == STENCIL {
        return vec4u(round(textureLoad(floats, at, 0) * 255.0));
    }
    if job.kind >= DEPTH {
        return textureLoad(uints, at, 0);
    }
    return bitcast<vec4u>(textureLoad(floats, at, 0));
}

// The chosen channels. A format with one is grey.
fn chosen(bits: vec4u) -> vec3u {
    if job.channel != COLOR {
        return vec3u(bits[job.channel]);
    }
    return select(bits.rgb, bits.rrr, job.channels == 1u);
}

fn numbers(bits: vec3u) -> vec3f {
    if job.kind == SINT {
        return vec3f(bitcast<vec3i>(bits));
    }
    return select(bitcast<vec3f>(bits), vec3f(bits), job.kind >= UINT);
}

// By their bits, since drivers may assume that floats are finite.
fn is_broken(bits: vec3u) -> bool {
    return job.kind < UINT && any((bits & vec3u(0x7f800000u)) == vec3u(0x7f800000u));
}

fn encoded(light: vec3f) -> vec3f {
    let l = saturate(light);
    return select(1.055 * pow(l, vec3f(1.0 / 2.4)) - 0.055, 12.92 * l, l <= vec3f(0.0031308));
}

// Neighbouring numbers get colours far apart. Zero is black.
fn label_color(bits: vec3u) -> vec3f {
    let mixed = (bits.r * 0x9e3779b1u) ^ (bits.g * 0x85ebca77u) ^ (bits.b * 0xc2b2ae3du);
    let bytes = (vec3u(mixed) >> vec3u(24u, 16u, 8u)) & vec3u(255u);
    return select(0.2 + 0.8 * vec3f(bytes) / 255.0, vec3f(0.0), all(bits == vec3u(0u)));
}

fn visible(texel: vec2i) -> vec3f {
    let bits = chosen(bits_at(texel));
    if is_broken(bits) {
        return vec3f(1.0, 0.0, 1.0);
    }
    let value = numbers(bits);
    if job.fit != 0u {
        let range = bitcast<vec2f>(textureLoad(ranges, vec2i(0), 0).xy);
        if range.x < range.y {
            return saturate((value - range.x) / (range.y - range.x));
        }
        return saturate(value);
    }
    if job.kind >= UINT {
        return label_color(bits);
    }
    let exposed = max(value * job.gain, vec3f(0.0));
    if job.channel == 3u || job.kind == ENCODED || job.kind == DEPTH {
        return saturate(exposed);
    }
    return encoded(select(exposed, exposed / (1.0 + exposed), job.kind == FLOAT));
}

@fragment
fn picture(@location(0) uv: vec2f) -> @location(0) vec4f {
    let at = job.corner + uv * job.extent;
    // Four taps soften a picture that is shown smaller than it is.
    let pixel = abs(vec2f(dpdx(at.x), dpdy(at.y)));
    let spread = select(vec2f(0.0), pixel / 4.0, pixel > vec2f(1.01));
    let across = vec2f(spread.x, -spread.y);
    let sum = visible(vec2i(at - spread)) + visible(vec2i(at + spread))
        + visible(vec2i(at - across)) + visible(vec2i(at + across));
    return vec4f(sum / 4.0, 1.0);
}

// Into CELLS x CELLS pixels.
@fragment
fn range_of_cell(@builtin(position) position: vec4f) -> @location(0) vec2u {
    var range = vec2f(HUGE, -HUGE);
    for (var tap = 0; tap < TAPS * TAPS; tap++) {
        let step = vec2i(position.xy) * TAPS + vec2i(tap % TAPS, tap / TAPS);
        let bits = chosen(bits_at((2 * step + 1) * job.size / (2 * CELLS * TAPS)));
        let value = numbers(bits);
        // Cleared depth lies far from what was drawn, and would leave that one shade.
        let is_cleared = job.kind == DEPTH && (value.x == 0.0 || value.x == 1.0);
        if !is_broken(bits) && !is_cleared {
            range.x = min(range.x, min(value.x, min(value.y, value.z)));
            range.y = max(range.y, max(value.x, max(value.y, value.z)));
        }
    }
    return bitcast<vec2u>(range);
}

// From those, into one pixel.
@fragment
fn range_of_all() -> @location(0) vec2u {
    var range = vec2f(HUGE, -HUGE);
    for (var cell = 0; cell < CELLS * CELLS; cell++) {
        let own = bitcast<vec2f>(textureLoad(ranges, vec2i(cell % CELLS, cell / CELLS), 0).xy);
        range = vec2f(min(range.x, own.x), max(range.y, own.y));
    }
    return bitcast<vec2u>(range);
}

@fragment
fn probe() -> @location(0) vec4u {
    return bits_at(job.texel);
}
