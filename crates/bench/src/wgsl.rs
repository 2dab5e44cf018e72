//! Rewrites a shader for each way in which the peers pass per-draw uniforms. The build script
//! uses this too.
//!
//! It works on text, and so relies on the shaders' habits: `var<immediate> uniforms: Uniforms`,
//! outputs built as `var out: Varyings`, and a fragment's input named `in`.

/// Where a shader finds its per-draw uniforms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// In immediates or push constants, as written.
    Pushed,
    /// In a uniform buffer, at a dynamic offset.
    Buffered,
    /// In a storage array, by instance index. Sprites also take a layer of one array texture.
    Batched,
}

const DECLARATION: &str = "var<immediate> uniforms: Uniforms;";

/// The first group that a shader leaves free, where its buffered or batched uniforms go.
pub fn uniforms_group(source: &str) -> u32 {
    (0..4).rfind(|group| source.contains(&format!("@group({group})"))).map_or(0, |last| last + 1)
}

pub fn in_form(source: &str, form: Form) -> String {
    let place = format!("@group({}) @binding(0)", uniforms_group(source));
    match form {
        Form::Pushed => source.into(),
        Form::Buffered => source.replace("var<immediate>", &format!("{place} var<uniform>")),
        Form::Batched => batched(source, &place),
    }
}

fn batched(source: &str, place: &str) -> String {
    let array = format!("{place} var<storage> draws: array<Uniforms>; var<private> draw: u32;");
    let mut text = source
        .replace(DECLARATION, &array)
        .replace("uniforms.", "draws[draw].")
        .replace("struct Varyings {", "struct Varyings {@location(7) @interpolate(flat) draw: u32,")
        .replace("var out: Varyings;", "var out: Varyings; out.draw = draw;");
    if source.contains("textureSampleLevel(image") {
        text = text
            .replace("texture_2d<", "texture_2d_array<")
            .replace("in.uv.xy, in.uv.z", "in.uv.xy, i32(in.uv.z + 0.5), 0.0");
    }
    let mut stage = "";
    let rewrite = |line| {
        let line: &str = line;
        match std::mem::replace(&mut stage, line) {
            "@vertex" => {
                line.replacen('(', "(@builtin(instance_index) instance: u32, ", 1)
                    + " draw = instance;\n"
            }
            "@fragment" => format!("{line} draw = in.draw;\n"),
            _ => format!("{line}\n"),
        }
    };
    text.lines().map(rewrite).collect()
}
