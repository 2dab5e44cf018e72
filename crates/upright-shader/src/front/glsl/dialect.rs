//! Every version of GLSL is compiled as 460 for Vulkan, which means the same by all that they share.
//! This respells the few words that differ.

use crate::front::scan::{Token, scan, tokens};
use naga::ShaderStage;
use std::collections::HashSet;

/// Goes before a name that is a keyword only in later versions.
pub const RENAMED: &str = "upright_";

#[derive(Clone, Copy)]
pub struct Version {
    number: u32,
    is_es: bool,
}

impl Version {
    /// A shader that does not say is taken as 460.
    pub fn of(text: &str) -> Self {
        let words = Vec::from_iter(scan(text, false).map(|token| token.0));
        let stated = words.split(|&word| word == "\n").find_map(|line| match line {
            ["#", "version", number, profile @ ..] => {
                Some((number.parse().ok()?, profile == ["es"]))
            }
            _ => None,
        });
        let (number, is_es) = stated.unwrap_or((460, false));
        Self { number, is_es: is_es || number == 100 }
    }

    /// What comes before the shader's own text. The macros stand in for reserved ones.
    pub fn preamble(self) -> String {
        let es = if self.is_es { "#define upright_GL_ES 1\n" } else { "" };
        format!("#version 460\n#define upright_VERSION {}\n{es}", self.number)
    }

    fn is_before(self, desktop: u32, es: u32) -> bool {
        self.number < if self.is_es { es } else { desktop }
    }

    /// What to declare before the first line that is no directive.
    pub fn declarations(self, text: &str) -> &'static str {
        let writes_color = || scan(text, false).any(|token| token.0 == "gl_FragColor");
        if self.is_before(420, 300) && writes_color() { "out vec4 upright_color; " } else { "" }
    }

    /// Respells a line of preprocessed text. `names_sampler` says that `sampler` is a variable.
    pub fn respell(self, line: &str, stage: ShaderStage, names_sampler: bool) -> String {
        let (is_legacy, is_vertex) = (self.is_before(420, 300), stage == ShaderStage::Vertex);
        let tokens = tokens(line, false);
        replace(line, &tokens, |at| {
            let is_call = tokens.get(at + 1).is_some_and(|next| next.0 == "(");
            let is_name = match tokens[at].0 {
                "sample" | "patch" | "precise" | "subroutine" => self.is_before(400, 320),
                "buffer" => self.is_before(420, 310),
                "sampler" => names_sampler,
                "texture" => self.is_before(130, 300) && !is_call,
                _ => false,
            };
            let word = match tokens[at].0 {
                word if is_name => return Some(format!("{RENAMED}{word}")),
                "attribute" if is_legacy => "in",
                "varying" if is_legacy => {
                    if is_vertex {
                        "out"
                    } else {
                        "in"
                    }
                }
                "gl_FragColor" if is_legacy => "upright_color",
                word if is_call && self.is_before(130, 300) => match word.trim_end_matches("EXT") {
                    "texture2D" | "texture3D" | "textureCube" => "texture",
                    "texture2DProj" => "textureProj",
                    "texture2DLod" | "textureCubeLod" => "textureLod",
                    "texture2DProjLod" => "textureProjLod",
                    "texture2DGrad" | "textureCubeGrad" => "textureGrad",
                    _ => return None,
                },
                _ => return None,
            };
            Some(word.into())
        })
    }
}

/// Whether `sampler`, a type in Vulkan's GLSL alone, is the name of a variable.
pub fn names_sampler(text: &str) -> bool {
    let is_type = |word: &str| word.trim_start_matches(['i', 'u']).starts_with("sampler");
    tokens(text, false).windows(2).any(|pair| is_type(pair[0].0) && pair[1].0 == "sampler")
}

/// A file as the preprocessor gets it, line for line: in ASCII and without `#version`. A `#line`
/// stays only where the shader could see it, since errors name the real lines.
pub fn prepare(text: &str) -> String {
    let (tokens, sees_lines) = (Vec::from_iter(scan(text, false)), text.contains("__LINE__"));
    let (mut is_dropped, mut starts_line) = (false, true);
    let prepared = replace(text, &tokens, |at| {
        let (word, next) = (tokens[at].0, tokens.get(at + 1).map_or("", |next| next.0));
        if std::mem::replace(&mut starts_line, word == "\n") {
            is_dropped = word == "#" && (next == "version" || next == "line" && !sees_lines);
        }
        match word {
            "\n" => None,
            _ if is_dropped => Some(String::new()),
            "__VERSION__" => Some("upright_VERSION".into()),
            "GL_ES" => Some("upright_GL_ES".into()),
            _ => None,
        }
    });
    ascii(&prepared) + "\n"
}

/// Spells other characters as numbers, which glslang ignores in a comment and refuses in code.
pub fn ascii(text: &str) -> String {
    let mut spelled = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_ascii() { spelled.push(c) } else { spelled += &format!("${:x}", u32::from(c)) }
    }
    spelled
}

/// `new` is asked about each token in turn, by its index.
fn replace(text: &str, tokens: &[Token], mut new: impl FnMut(usize) -> Option<String>) -> String {
    let (mut replaced, mut end) = (String::new(), 0);
    for (at, (_, range)) in tokens.iter().enumerate() {
        if let Some(new) = new(at) {
            replaced.extend([&text[end..range.start], &new]);
            end = range.end;
        }
    }
    replaced + &text[end..]
}

/// glslang drops the bias of a comparison in a cube array, the only `texture` of four arguments. So
/// such a call goes to this function.
pub const BIASED_COMPARISON: &str = "float upright_texture(samplerCubeArrayShadow s, vec4 p, \
    float c, float b) { return textureLod(s, p, c, textureQueryLod(s, p.xyz).y + b); } ";

/// The text with its calls redirected to [`BIASED_COMPARISON`], if it has any.
pub fn redirect_biased_comparisons(text: &str) -> Option<String> {
    let tokens = text.contains("GL_EXT_texture_shadow_lod").then(|| tokens(text, false))?;
    let (mut open, mut calls) = (Vec::new(), HashSet::new());
    for (at, token) in tokens.iter().enumerate() {
        match token.0 {
            "(" => open.push((at.wrapping_sub(1), 1)),
            "," => open.iter_mut().rev().take(1).for_each(|call| call.1 += 1),
            ")" => calls.extend(open.pop().filter(|call| call.1 == 4).map(|call| call.0)),
            _ => {}
        }
    }
    let is_biased = |at: usize| tokens[at].0 == "texture" && calls.contains(&at);
    let redirected =
        replace(text, &tokens, |at| is_biased(at).then(|| format!("{RENAMED}texture")));
    (redirected != text).then_some(redirected)
}
