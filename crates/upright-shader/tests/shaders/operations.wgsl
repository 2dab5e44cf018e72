// What ES 3.00 or desktop 330 lack or define otherwise, and names that GLSL reserves.

const TABLE = array(1.0, 2.0, 4.0);

var<private> upright_uniforms_fs: f32;

struct UPRIGHT_POSITION {
    webgl_x: f32,
    GL_ES: f32,
    größe: f32,
}

fn bump(_webgl_p: ptr<function, array<f32, 3>>, i: u32) -> u32 {
    (*_webgl_p)[i] += 1.0;
    return i + 1u;
}

var<private> totals: array<f32, 2>;

fn double(local: ptr<function, f32>, global: ptr<private, f32>) {
    *global = *local * 2.0;
}

@fragment
fn bits(@location(0) @interpolate(flat) u: vec4u, @location(1) @interpolate(flat) i: vec2i) -> @location(0) vec4u {
    let signed = countOneBits(i) + firstLeadingBit(i) + firstTrailingBit(i) + countLeadingZeros(i) + reverseBits(i)
        + extractBits(i, u.x, u.y) + insertBits(i, i, u.x, u.y) + countTrailingZeros(i) + i / i.yx + i % i.y;
    let unsigned = countOneBits(u) + firstLeadingBit(u) + countLeadingZeros(u.x) + reverseBits(u) + abs(u)
        + extractBits(u, 3u, 4u) + select(u, u.wzyx, u > vec4(2u)) + unpack4xU8(u.x) + 2u * pack4xU8(u);
    return unsigned + vec4u(signed.xyxy) + u32(dot4I8Packed(u.x, u.y)) + vec4u(select(vec4(true), u == u.xxyy, u != u.zzww));
}

@fragment
fn packing(@location(0) f: vec4f) -> @location(0) vec4f {
    let split = frexp(f.xyz);
    return unpack4x8unorm(pack4x8unorm(f)) + unpack4x8snorm(pack4x8snorm(f)) + quantizeToF16(f)
        + vec4(unpack2x16unorm(pack2x16unorm(f.xy)), unpack2x16snorm(pack2x16snorm(f.zw)))
        + vec4(ldexp(split.fract, split.exp), modf(f.w).whole) + fma(f, f, f) + f % f.wzyx % f.yxwz;
}

@fragment
fn control(@location(0) @interpolate(perspective, centroid) x: f32, @builtin(front_facing) front: bool) -> @location(0) f32 {
    var values = TABLE;
    var i = 0u;
    loop {
        let next = bump(&values, i);
        let slot = &values[next];
        switch next {
            case 1u, 2u: { continue; }
            default: { if !front { discard; } }
        }
        continuing {
            *slot *= 2.0;
            i = next;
            break if next > u32(x);
        }
    }
    double(&values[i], &totals[i]);
    let named = UPRIGHT_POSITION(values[i], TABLE[i], x);
    upright_uniforms_fs += named.webgl_x;
    return upright_uniforms_fs + named.GL_ES + named.größe;
}
