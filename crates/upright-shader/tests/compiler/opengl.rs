//! Where things land in GLSL that gives no numbers.

use crate::includes::in_memory;
use crate::tools;
use upright_core::shader::{COMBINED_SAMPLER, EntryPoint};
use upright_shader::{Module, Result, compile};

const VERTEX: &str = "
    in mat2 turn; layout(location = 2) in vec2 at; in vec3 extra[2];
    uniform float scale; uniform vec3 shift; uniform sampler2D heights;
    uniform Camera { mat4 view; } camera;
    out vec2 uv; out float unread; out vec3 normal;
    void main() {
        uv = turn * at; normal = extra[0] + extra[1];
        gl_Position = camera.view * vec4(scale * shift, texture(heights, at).r);
    }";
const FRAGMENT: &str = "
    precision mediump float;
    struct Material { sampler2D map; float gloss; };
    in vec3 normal; in vec2 uv; in float never;
    uniform vec2 tint; uniform float scale; uniform Material material;
    uniform Camera { mat4 view; } eye; uniform sampler2D sampler, heights;
    out vec4 color;
    void main() {
        vec4 sample = texture(material.map, uv) + texture(sampler, tint) + texture(heights, uv);
        color = eye.view * sample * scale * material.gloss + normal.xyzz;
    }";

fn link(vertex: &str, fragment: &str) -> Result<[Module; 2]> {
    in_memory([("a.vert", vertex), ("a.frag", fragment)]).link("a.vert", "a.frag")
}

fn bindings(entry: &EntryPoint) -> Vec<(&str, u32)> {
    let own = entry.bindings.iter().filter(|it| it.slot.binding < COMBINED_SAMPLER);
    own.map(|it| (it.name.as_str(), it.slot.binding)).collect()
}

fn offsets(entry: &EntryPoint) -> Vec<(&str, u32)> {
    let members = &entry.uniforms.as_ref().unwrap().members;
    members.iter().map(|it| (it.name.as_str(), it.offset)).collect()
}

fn shapes(varyings: &[upright_core::shader::Varying]) -> Vec<(u32, u32)> {
    varyings.iter().map(|it| (it.location, it.components)).collect()
}

#[test]
fn a_linked_pair_shares_what_has_one_name() {
    for version in ["300 es", "330 core"] {
        let [vertex, fragment] = [VERTEX, FRAGMENT].map(|it| format!("#version {version}\n{it}"));
        let [vertex, fragment] = link(&vertex, &fragment).unwrap().map(|mut module| {
            tools::check(&module).unwrap();
            module.entry_points.remove(0)
        });
        assert_eq!(shapes(&vertex.inputs), [(0, 2), (1, 2), (2, 2), (3, 3), (4, 3)]);
        assert_eq!(shapes(&vertex.outputs), [(0, 3), (1, 1), (2, 2)]);
        assert_eq!(shapes(&fragment.inputs), [(0, 3), (2, 2)]);
        assert_eq!(offsets(&vertex), [("scale", 0), ("shift", 16)]);
        assert_eq!(offsets(&fragment), [("tint", 32), ("scale", 0), ("material", 48)]);
        assert_eq!(bindings(&vertex), [("heights", 0), ("camera", 1)]);
        assert_eq!(
            bindings(&fragment),
            [("heights", 0), ("eye", 1), ("material.map", 2), ("sampler", 3)]
        );
    }
}

#[test]
fn numbers_that_are_given_are_kept_free() {
    let source = "#version 450
        uniform sampler2D unused, a; layout(binding = 1) uniform sampler2D b;
        layout(set = 2) uniform sampler2D c; layout(binding = 3) uniform B { vec4 v; };
        uniform sampler2D d;
        out vec4 second; layout(location = 0) out vec2 first;
        void main() {
            first = v.xy;
            second = texture(d, v.xy) + texture(c, v.xy) + texture(b, v.xy) + texture(a, v.xy);
        }";
    let entry = compile("a.frag", source.as_bytes()).unwrap().entry_points.remove(0);
    assert_eq!(bindings(&entry), [("b", 1), ("a", 2), ("B", 3), ("d", 4), ("c", 0)]);
    assert_eq!(shapes(&entry.outputs), [(0, 2), (1, 4)]);
}

#[test]
fn stages_that_disagree_are_not_linked() {
    let vertex = "uniform vec4 u; out vec4 v; void main() { gl_Position = v = u; }";
    for (fragment, expected) in [
        (
            "in vec4 w; out vec4 o; void main() { o = w; }",
            "a.frag:1:9: the vertex shader has no output named w",
        ),
        (
            "uniform ivec4 u; out vec4 o; void main() { o = vec4(u); }",
            "a.frag:1:15: the uniform u has another type",
        ),
    ] {
        let said = link(vertex, fragment).unwrap_err().to_string();
        assert!(said.starts_with(expected), "{said}");
    }
    let swapped = in_memory([("a.vert", vertex), ("a.frag", "")]).link("a.frag", "a.vert");
    assert!(swapped.unwrap_err().to_string().contains("a .vert file, then a .frag file"));
}

#[test]
fn a_shader_sees_its_own_version() {
    for (version, condition) in [
        ("#version 100", "__VERSION__ == 100 && defined(GL_ES)"),
        ("// first\n#version 300 es", "__VERSION__ == 300 && GL_ES == 1"),
        ("#version 330", "__VERSION__ == 330 && !defined(GL_ES)"),
        ("#version 450\n#line 70", "__LINE__ == 70 && VULKAN == 100"),
    ] {
        let source = |not| {
            format!("{version}\n#if {not}({condition})\n#error seen\n#endif\nvoid main() {{}}")
        };
        compile("a.frag", source("!").as_bytes()).unwrap();
        assert!(compile("a.frag", source("").as_bytes()).unwrap_err().to_string().contains("seen"));
    }
}
