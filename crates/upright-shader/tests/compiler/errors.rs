//! An error shows its file, its line and the word at fault, whichever step finds it.

use crate::tools::{Scratch, glslang};
use upright_core::ErrorKind;
use upright_shader::compile;

#[test]
fn errors_show_the_file_the_line_and_the_source() {
    let wgsl = "// größe\n@fragment fn f() {\n\tlet é = missing + 1;\n}";
    let error = compile("shaders/a.wgsl", wgsl.as_bytes()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Shader);
    let lines: Vec<_> = error.to_string().lines().map(String::from).collect();
    assert!(
        lines[0].starts_with("shaders/a.wgsl:3:10: ") && lines[0].contains("`missing`"),
        "{error}"
    );
    assert_eq!(lines[1..], ["    3 |  let é = missing + 1;", "      |          ^^^^^^^"]);

    let glsl = "#version 450\n// größe\nlayout(binding = 0) uniform sampler2D s;\nvoid main() {\n  texture(s,   /* é */ uv);\n}";
    assert_eq!(
        compile("a.frag", glsl.as_bytes()).unwrap_err().to_string(),
        "a.frag:5:24: `uv`: undeclared identifier\n    5 |   texture(s,   /* é */ uv);\n      |                        ^^"
    );
}

/// The message's first line, and the text above the carets.
pub fn marked(error: &upright_core::Error) -> (String, String) {
    let said = error.to_string();
    let [message, source, carets] = Vec::from_iter(said.lines())[..] else { panic!("{said}") };
    let above = source.chars().zip(carets.chars()).filter(|pair| pair.1 == '^');
    (message.into(), above.map(|pair| pair.0).collect())
}

#[test]
fn glsl_errors_mark_their_cause() {
    // Each is one line after some that the preprocessor drops or joins.
    let before =
        "#version 450\n#define TWO \\\n 2\n#if 0\nx\n#endif\n#line 90\n/*\n*/ out vec4 o;\n";
    for (line, words, mark) in [
        ("void main() { float x = 1.0 }", "syntax error", "}"),
        ("void main() { int a = TWO; a = a + a.y + a; }", "out of range", "y"),
        ("void main() { vec3 v = vec3(1, 2); }", "not enough data", ")"),
        ("void main() { float größe; }", "only in a comment", "größe"),
        ("#error \"no fog\"", "no fog", "#error \"no fog\""),
        ("#include \"common.glsl\"", "give a resolver", "common.glsl"),
        ("void main() {", "end of file", "{"),
        ("void f(); void g() { f(); } void f() { g(); } void main() { f(); }", "Recursion", "f"),
        ("void f(); void main() { f(); }", "No function definition", "f"),
        (
            "layout(set = 4) uniform sampler2D s; void main() { o = texture(s, o.xy); }",
            "group (set) 4",
            "s",
        ),
        (
            "layout(binding = 64) uniform sampler2D s; void main() { o = texture(s, o.xy); }",
            "binding 64",
            "s",
        ),
        ("uniform B { vec4 x; } b[2]; void main() { o = b[1].x; }", "arrays of blocks", "B"),
        ("uniform samplerBuffer t; void main() { o = texelFetch(t, 0); }", "texel buffers", "t"),
        (
            "  void main() { double d = o.x; o.x = float(d); }",
            "64-bit",
            "void main() { double d = o.x; o.x = float(d); }",
        ),
    ] {
        let error = compile("a.frag", format!("{before}{line}").as_bytes()).unwrap_err();
        let (message, above) = marked(&error);
        assert!(message.starts_with("a.frag:10:") && message.contains(words), "{error}");
        assert_eq!(above, mark, "{error}");
    }
}

#[test]
fn valid_spirv_is_refused_by_instruction_and_reason() {
    for (stage, extension, source, expected) in [
        (
            "frag",
            "GL_KHR_shader_subgroup_arithmetic",
            "layout(location = 0) out float o; void main() { o = subgroupAdd(o); }",
            "OpGroupNonUniformFAdd: subgroup operations are not supported",
        ),
        (
            "frag",
            "GL_EXT_buffer_reference",
            "layout(buffer_reference) buffer R { float x; }; layout(push_constant) uniform P { R r; }; layout(location = 0) out float o; void main() { o = r.x; }",
            "buffer device addresses are not supported",
        ),
        (
            "frag",
            "GL_ARB_gpu_shader5",
            "layout(location = 0) in float i; layout(location = 0) out float o; void main() { o = interpolateAtOffset(i, vec2(0)); }",
            "OpExtInst: calls of InterpolateAtOffset are not supported",
        ),
        (
            "comp",
            "GL_ARB_gpu_shader5",
            "layout(binding = 0) writeonly uniform image2D t; void main() { imageStore(t, ivec2(0), vec4(0)); }",
            "OpVariable \"t\": a storage texture must declare its format",
        ),
        (
            "geom",
            "GL_ARB_gpu_shader5",
            "layout(points) in; layout(points, max_vertices = 1) out; void main() { EmitVertex(); }",
            "OpEntryPoint: Geometry shaders are not supported",
        ),
    ] {
        let source = format!("#version 450\n#extension {extension} : require\n{source}");
        let scratch = Scratch::new();
        let spirv =
            glslang(&scratch.write(&format!("a.{stage}"), source), &["--target-env", "vulkan1.2"]);
        let said = compile("a.spv", &spirv).unwrap_err().to_string();
        assert!(said.starts_with("a.spv: Op") && said.ends_with(expected), "{said}");
    }
}

#[test]
fn a_constant_that_naga_cannot_work_out_never_takes_a_local_name() {
    let source = |local: &str| {
        let body = format!("let {local} = 9.0; return HALF * {local};");
        format!(
            "const END = 2.0; const HALF = mix(0.0, END, 0.5);\n@fragment fn f() -> @location(0) f32 {{ {body} }}"
        )
    };
    compile("a.wgsl", source("other").as_bytes()).unwrap();
    for local in ["END", "HALF"] {
        let error = compile("a.wgsl", source(local).as_bytes()).unwrap_err();
        assert!(marked(&error).1.starts_with("mix"), "{error}");
    }
}
