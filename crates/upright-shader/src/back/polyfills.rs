//! The built-in functions that ES 3.00 or desktop 330 lack, for where the driver lacks them.

use std::collections::BTreeSet;
use std::fmt::Write;

const BEFORE_310: &str = "__VERSION__ == 300 || __VERSION__ == 330";
const OLD_DESKTOP: &str = "__VERSION__ == 330 || __VERSION__ == 400 || __VERSION__ == 410";

/// A name, where it is missing, and its code. In the code `@` is the name. A line with `$` is
/// written for 1 to 4 components: `$u`, `$i` and `$f` are the types of that size.
#[rustfmt::skip]
const POLYFILLS: &[(&str, &str, &str)] = &[
    ("bitCount", BEFORE_310, "
$i @($u v) { v -= (v >> 1) & 0x55555555u; v = (v & 0x33333333u) + ((v >> 2) & 0x33333333u); return $i((((v + (v >> 4)) & 0x0f0f0f0fu) * 0x01010101u) >> 24); }
$i @($i v) { return @($u(v)); }"),
    ("findMSB", BEFORE_310, "
$i @($u v) { $u n = $u(0u); for (uint s = 16u; s > 0u; s >>= 1) { $u by = min(v >> s, 1u) * s; v >>= by; n += by; } return $i(n + v) - 1; }
$i @($i v) { return @($u(v ^ (v >> 31))); }"),
    ("findLSB", BEFORE_310, "
$i @($u v) { v &= ~v + 1u; $u n = $u(0u); for (uint s = 16u; s > 0u; s >>= 1) { $u by = min(v >> s, 1u) * s; v >>= by; n += by; } return $i(n + v) - 1; }
$i @($i v) { return @($u(v)); }"),
    ("bitfieldReverse", BEFORE_310, "
$u @($u v) { uint m = 0xffffffffu; for (uint s = 16u; s > 0u; s >>= 1) { m ^= m << s; v = ((v >> s) & m) | ((v & m) << s); } return v; }
$i @($i v) { return $i(@($u(v))); }"),
    ("bitfieldExtract", BEFORE_310, "
$u @($u v, int at, int n) { return n == 0 ? $u(0u) : (v << (32 - at - n)) >> (32 - n); }
$i @($i v, int at, int n) { return n == 0 ? $i(0) : (v << (32 - at - n)) >> (32 - n); }"),
    ("bitfieldInsert", BEFORE_310, "
$u @($u v, $u bits, int at, int n) { if (n == 0) return v; uint m = (0xffffffffu >> (32 - n)) << at; return (v & ~m) | ((bits << at) & m); }
$i @($i v, $i bits, int at, int n) { return $i(@($u(v), $u(bits), at, n)); }"),
    ("ldexp", BEFORE_310, "
$f @($f v, $i e) { e = clamp(e, -252, 254); $i h = e >> 1; return v * intBitsToFloat((h + 127) << 23) * intBitsToFloat((e - h + 127) << 23); }"),
    ("frexp", BEFORE_310, "
$f @($f v, out $i e) { $u bits = floatBitsToUint(v); $u raw = (bits >> 23) & 255u; $u some = min(raw, 1u); e = ($i(raw) - 126) * $i(some); return uintBitsToFloat(((bits & 0x807fffffu) | 0x3f000000u) * some); }"),
    ("packUnorm4x8", BEFORE_310, "
uint @(vec4 v) { uvec4 b = uvec4(round(clamp(v, 0.0, 1.0) * 255.0)) << uvec4(0, 8, 16, 24); return b.x | b.y | b.z | b.w; }"),
    ("packSnorm4x8", BEFORE_310, "
uint @(vec4 v) { uvec4 b = uvec4(ivec4(round(clamp(v, -1.0, 1.0) * 127.0)) & 255) << uvec4(0, 8, 16, 24); return b.x | b.y | b.z | b.w; }"),
    ("unpackUnorm4x8", BEFORE_310, "
vec4 @(uint v) { return vec4((uvec4(v) >> uvec4(0, 8, 16, 24)) & 255u) / 255.0; }"),
    ("unpackSnorm4x8", BEFORE_310, "
vec4 @(uint v) { return max(vec4(ivec4(uvec4(v) << uvec4(24, 16, 8, 0)) >> 24) / 127.0, -1.0); }"),
    ("packUnorm2x16", OLD_DESKTOP, "
uint @(vec2 v) { uvec2 b = uvec2(round(clamp(v, 0.0, 1.0) * 65535.0)); return b.x | b.y << 16; }"),
    ("packSnorm2x16", OLD_DESKTOP, "
uint @(vec2 v) { uvec2 b = uvec2(ivec2(round(clamp(v, -1.0, 1.0) * 32767.0)) & 65535); return b.x | b.y << 16; }"),
    ("unpackUnorm2x16", OLD_DESKTOP, "
vec2 @(uint v) { return vec2(v & 65535u, v >> 16) / 65535.0; }"),
    ("unpackSnorm2x16", OLD_DESKTOP, "
vec2 @(uint v) { return max(vec2(ivec2(uvec2(v << 16, v)) >> 16) / 32767.0, -1.0); }"),
    ("packHalf2x16", OLD_DESKTOP, "
uint @(float v) { uint bits = floatBitsToUint(v); uint a = bits & 0x7fffffffu; uint h = a > 0x7f800000u ? 0x7e00u : a < 0x38800000u ? uint(roundEven(abs(v) * 16777216.0)) : min((a - 0x38000000u + 0xfffu + ((a >> 13) & 1u)) >> 13, 0x7c00u); return h | ((bits >> 16) & 0x8000u); }
uint @(vec2 v) { return @(v.x) | @(v.y) << 16; }"),
    ("unpackHalf2x16", OLD_DESKTOP, "
float @_one(uint h) { uint a = h & 0x7fffu; float v = a < 0x400u ? float(a) / 16777216.0 : uintBitsToFloat((a << 13) + (a < 0x7c00u ? 0x38000000u : 0x70000000u)); return (h & 0x8000u) == 0u ? v : -v; }
vec2 @(uint v) { return vec2(@_one(v), @_one(v >> 16)); }"),
];

/// The polyfills for the functions among `words`.
pub fn for_words(words: &BTreeSet<&str>) -> String {
    let gather = gather(words);
    let gathers = ["textureGather", "textureGatherOffset"].map(|name| (name, BEFORE_310, &*gather));
    let mut text = String::new();
    for (name, missing, code) in
        POLYFILLS.iter().chain(&gathers).filter(|fill| words.contains(fill.0))
    {
        let _ = writeln!(text, "#if {missing}\n#define {name} upright_{name}");
        for line in code.lines().filter(|line| !line.is_empty()) {
            for size in if line.contains('$') { 1..=4 } else { 1..=1 } {
                let mut line = line.replace('@', &format!("upright_{name}"));
                for (mark, scalar, vector) in
                    [("$u", "uint", "uvec"), ("$i", "int", "ivec"), ("$f", "float", "vec")]
                {
                    line = line.replace(
                        mark,
                        &if size == 1 { scalar.into() } else { format!("{vector}{size}") },
                    );
                }
                let _ = writeln!(text, "{line}");
            }
        }
        text += "#endif\n";
    }
    text
}

/// Four samples at texel centres, which keep the sampler's wrapping, with and without an offset.
/// A cube has no such form, so gathering one needs version 310.
fn gather(words: &BTreeSet<&str>) -> String {
    let mut code = String::new();
    for prefix in ["", "i", "u"] {
        for (shape, layer) in
            [("2D", ""), ("2DArray", ", p.z"), ("2DShadow", ""), ("2DArrayShadow", ", p.z")]
        {
            let sampler = format!("{prefix}sampler{shape}");
            if !words.contains(&*sampler) {
                continue;
            }
            let size = if layer.is_empty() { 2 } else { 3 };
            let compares = shape.ends_with("Shadow");
            let taps = ["0, 1", "1, 1", "1, 0", "0, 0"].map(|corner| {
                let at = format!("(low + vec2({corner})) / size{layer}");
                if compares {
                    format!("textureGrad(t, vec{}({at}, r), vec2(0), vec2(0))", size + 1)
                } else {
                    format!("textureLod(t, vec{size}({at}), 0.0)[c]")
                }
            });
            let (with, without, passed) = if compares {
                ("float r, ivec2 by", "float r", "r, ivec2(0)")
            } else {
                ("ivec2 by, int c", "int c", "ivec2(0), c")
            };
            let start = format!("{prefix}vec4 @(highp {sampler} t, vec{size} p");
            let _ = writeln!(
                code,
                "{start}, {with}) {{ vec2 size = vec2(textureSize(t, 0).xy); \
                 vec2 low = floor(p.xy * size - 0.5) + 0.5 + vec2(by); return {prefix}vec4({}); }}\n\
                 {start}, {without}) {{ return @(t, p, {passed}); }}",
                taps.join(", ")
            );
        }
    }
    code
}
