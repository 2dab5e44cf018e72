//! The built-in functions that ES 3.00 or desktop 330 lack, and helpers for cube maps.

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

/// The columns are the directions of a face's s and t, and its own, for the face that `p` hits.
const FACE: &str = "\
mat3 upright_face(vec3 p) { vec3 a = abs(p), d = sign(p); if (a.z >= a.x && a.z >= a.y) return mat3(d.z, 0, 0, 0, -1, 0, 0, 0, d.z); if (a.y >= a.x) return mat3(1, 0, 0, 0, 0, d.y, 0, d.y, 0); return mat3(0, 0, -d.x, 0, -1, 0, d.x, 0, 0); }
";

/// The level that these gradients of a direction choose, on faces of this size.
const CUBE_LEVEL: &str = "\
float upright_cube_level(vec3 p, vec3 x, vec3 y, float size) { mat3 f = upright_face(p); p *= f; x *= f; y *= f; vec2 on = p.xy / p.z; return log2(max(max(length(x.xy - on * x.z), length(y.xy - on * y.z)) * 0.5 * size / p.z, 1e-9)); }
";

/// The direction of one of the four texels around `p`. Beyond an edge it folds onto the next face.
const CUBE_TEXEL: &str = "\
vec3 upright_cube_texel(vec3 p, float size, vec2 corner) { mat3 f = upright_face(p); p *= f; vec2 at = (floor((p.xy / p.z + 1.0) * 0.5 * size - 0.5) + 0.5 + corner) * 2.0 / size - 1.0; vec2 on = clamp(at, -1.0, 1.0), over = abs(at - on); return f * vec3(on, 1.0 - max(over.x, over.y)); }
";

/// The functions that a shader calls.
#[derive(Default)]
pub struct Polyfills(BTreeSet<&'static str>);

impl Polyfills {
    pub fn insert(&mut self, function: &'static str) {
        self.0.insert(function);
    }

    /// What stands in for those that a driver may lack, in a shader with these types of sampler.
    pub fn text(&self, samplers: &BTreeSet<&str>) -> String {
        let calls = |name| self.0.contains(name);
        let gathers_cube = calls("textureGather") && samplers.iter().any(|ty| ty.contains("Cube"));
        let has_level = calls("upright_cube_level");
        let helpers = [
            (FACE, calls("upright_face") || has_level || gathers_cube),
            (CUBE_LEVEL, has_level),
            (CUBE_TEXEL, gathers_cube),
        ];
        let mut text: String = helpers.iter().filter(|it| it.1).map(|it| it.0).collect();
        let gathers = [("textureGather", false), ("textureGatherOffset", true)];
        let gathers = gathers.map(|(name, has_offset)| (name, gather(samplers, has_offset)));
        let gathers = gathers.iter().map(|(name, code)| (*name, BEFORE_310, &**code));
        for (name, missing, code) in POLYFILLS.iter().copied().chain(gathers) {
            if calls(name) {
                _ = writeln!(text, "#if {missing}\n#define {name} upright_{name}");
                text += &expand(&code.replace('@', &format!("upright_{name}")));
                text += "#endif\n";
            }
        }
        text
    }
}

fn expand(code: &str) -> String {
    let mut text = String::new();
    for line in code.lines().filter(|line| !line.is_empty()) {
        for size in if line.contains('$') { 1..=4 } else { 1..=1 } {
            let types = [("$u", "uint", "uvec"), ("$i", "int", "ivec"), ("$f", "float", "vec")];
            let line = types.iter().fold(line.to_owned(), |line, (mark, scalar, vector)| {
                line.replace(
                    mark,
                    &if size == 1 { (*scalar).into() } else { format!("{vector}{size}") },
                )
            });
            _ = writeln!(text, "{line}");
        }
    }
    text
}

/// Four samples at texel centres, which keep the sampler's wrapping.
fn gather(samplers: &BTreeSet<&str>, has_offset: bool) -> String {
    let mut code = String::new();
    for sampler in samplers {
        let Some((prefix, shape)) = sampler.split_once("sampler") else { continue };
        let compares = shape.ends_with("Shadow");
        let (size, gradient, texel) = match shape.trim_end_matches("Shadow") {
            "2D" => (2, "vec2(0)", "(low + vec2(CORNER)) / size"),
            "2DArray" => (3, "vec2(0)", "(low + vec2(CORNER)) / size, p.z"),
            "Cube" if !has_offset => (3, "vec3(0)", "upright_cube_texel(p, size.x, vec2(CORNER))"),
            _ => continue,
        };
        let taps = ["0, 1", "1, 1", "1, 0", "0, 0"].map(|corner| {
            let at = texel.replace("CORNER", corner);
            match compares {
                true => format!("textureGrad(t, vec{}({at}, r), {gradient}, {gradient})", size + 1),
                false => format!("textureLod(t, vec{size}({at}), 0.0)[c]"),
            }
        });
        let (offset, moved) = if has_offset { (", ivec2 by", " + vec2(by)") } else { ("", "") };
        let rest = if compares { format!(", float r{offset}") } else { format!("{offset}, int c") };
        _ = writeln!(
            code,
            "{prefix}vec4 @(highp {sampler} t, vec{size} p{rest}) {{ \
             vec2 size = vec2(textureSize(t, 0).xy), low = floor(p.xy * size - 0.5) + 0.5{moved}; \
             return {prefix}vec4({}); }}",
            taps.join(", ")
        );
    }
    code
}
