//! Deep or swelling shaders compile below the limits and are refused above them.

use upright_core::ErrorKind;
use upright_shader::{MAX_NESTING, MAX_SOURCE_BYTES, compile};

type Shader = (&'static str, String);

fn wgsl(globals: &str, body: &str) -> Shader {
    (
        "a.wgsl",
        format!(
            "{globals} @fragment fn f(@location(0) x: f32) -> @location(0) f32 {{ var y = x; {body} return y; }}"
        ),
    )
}

fn glsl(globals: &str, body: &str) -> Shader {
    let head = "layout(location = 0) in float x; layout(location = 0) out float y;";
    ("a.frag", format!("{head}\n{globals}\nvoid main() {{ {body} }}"))
}

fn chain(count: usize, link: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|at| link(at + 1, at)).collect()
}

fn assert_limited(within: usize, beyond: usize, make: impl Fn(usize) -> Shader) {
    let (name, source) = make(within);
    compile(name, source.as_bytes()).unwrap();
    let (name, source) = make(beyond);
    let error = compile(name, source.as_bytes()).map(drop).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit, "{error}");
    assert!(error.to_string().len() < 1000);
}

#[test]
fn source_size() {
    assert_limited(MAX_SOURCE_BYTES - 200, MAX_SOURCE_BYTES, |n| wgsl(&" ".repeat(n), ""));
}

#[test]
fn nesting_and_chains() {
    for language in [wgsl, glsl] {
        let deep = MAX_NESTING - 2;
        assert_limited(deep, 100_000, |n| {
            language("", &format!("y = {}x{};", "sin(".repeat(n), ")".repeat(n)))
        });
        assert_limited(deep, 50_000, |n| {
            language("", &("if (x > 0.0) {".repeat(n) + &"}".repeat(n)))
        });
        assert_limited(1000, 100_000, |n| language("", &format!("y = x{};", " + x".repeat(n))));
        assert_limited(190, 100_000, |n| language("", &format!("y = {}x;", "- ".repeat(n))));
        assert_limited(1000, 20_000, |n| {
            language("", &("if (x > y) { y = 1.0; } else ".repeat(n) + "{}"))
        });
    }
    assert_limited(1000, 100_000, |n| wgsl("", &format!("y = x{};", " % x".repeat(n))));
    assert_limited(1000, 50_000, |n| glsl("", &("if (x > y) ".repeat(n / 2) + "y = x;")));
    assert_limited(300, 50_000, |n| glsl("", &format!("y = {}x;", "x > y ? x : ".repeat(n))));
}

#[test]
fn calls_and_types() {
    assert_limited(60, 10_000, |n| {
        wgsl(
            &(chain(n, |a, b| format!("fn g{a}() {{ g{b}(); }}")) + "fn g0() {}"),
            &format!("g{n}();"),
        )
    });
    assert_limited(60, 10_000, |n| {
        wgsl(
            &(chain(n, |a, b| format!("struct S{a} {{ a: S{b} }}")) + "alias S0 = f32;"),
            &format!("var s: S{n};"),
        )
    });
    assert_limited(10, 27, |n| {
        wgsl(
            &(chain(n, |a, b| format!("struct S{a} {{ a: S{b}, b: S{b} }}")) + "alias S0 = f32;"),
            "",
        )
    });
    assert_limited(10, 40, |n| {
        let doubling = chain(n, |a, b| format!("struct S{a} {{ S{b} a, b; }};"));
        glsl(&format!("struct S0 {{ float a; }}; {doubling}"), "")
    });
    assert_limited(16_384, 500_000_000, |n| {
        wgsl("", &format!("var a: array<f32, {n}>; y = a[u32(x)];"))
    });
    assert_limited(4096, 100_000_000, |n| glsl("", &format!("vec4 a[{n}]; y = a[int(x)].x;")));
    assert_limited(8, 100_000_000, |n| {
        glsl(&format!("layout(location = 1) in vec4 many[{n}];"), "")
    });
}

#[test]
fn macros() {
    assert_limited(8, 60, |n| {
        glsl(
            &format!("#define M0\n{}", chain(n, |a, b| format!("#define M{a} M{b} M{b}\n"))),
            &format!("M{n}"),
        )
    });
    assert_limited(8, 60, |n| {
        glsl("#define TWICE(a) (a + a)", &format!("y = {}x{};", "TWICE(".repeat(n), ")".repeat(n)))
    });
    assert_limited(60, 100_000, |n| {
        glsl(&format!("#if {}1{}\n#endif", "(".repeat(n), ")".repeat(n)), "")
    });
}
