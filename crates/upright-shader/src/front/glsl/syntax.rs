//! Everyday GLSL that naga's parser refuses or misreads, said in another way.

use super::tokens::{Token, closing, made, split};
use crate::fault::{Outcome, refuse};

/// Names from other dialects, and what to write instead.
const ELSEWHERE: [(&str, &str); 7] = [
    ("imageCube", "write an image2DArray"),
    ("gl_VertexID", "use gl_VertexIndex"),
    ("gl_InstanceID", "use gl_InstanceIndex"),
    ("gl_FragColor", "declare `layout(location = 0) out vec4 color;`"),
    ("varying", "use `layout(location = N) in` or `out`"),
    ("textureSamples", "GL ES cannot count samples, so pass the number as a uniform"),
    ("textureQueryLod", "GL ES lacks it, so work the level out from dFdx and dFdy"),
];

pub fn simplify(tokens: &[Token]) -> Outcome<Vec<Token>> {
    let text = |at: usize| tokens.get(at).map_or("", |token| &token.text);
    let (mut plain, mut doubled, mut at) = (Vec::new(), Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        if let Some((name, way_out)) = ELSEWHERE.iter().find(|(name, _)| token == *name) {
            refuse!(token.span, "{name} is not supported; {way_out}");
        }
        let mut say = |code: &str| plain.extend(made(code, token.span));
        match &*token.text {
            // Vulkan ignores precision too. Coherence is given to every buffer later.
            "precision" => at += tokens[at..].iter().position(|token| token == ";").unwrap_or(0),
            "highp" | "mediump" | "lowp" | "precise" | "restrict" | "coherent" | "volatile" => {}
            "in" if text(at + 1) == "const" || at > 0 && text(at - 1) == "const" => {}
            // naga makes these unsigned.
            name @ ("gl_VertexIndex" | "gl_InstanceIndex" | "gl_SampleID") => {
                say(&format!("int ( {name} )"))
            }
            "gl_WorkGroupSize" => plain.extend(workgroup_size(tokens, token)),
            // naga converts a bool, but forgets to repeat it.
            name if is_vector(name)
                && text(at + 1) == "("
                && split(arguments(tokens, at + 1), ",").count() == 1 =>
            {
                say(&format!("{name} ( {name}"));
                doubled.push(closing(tokens, at + 1));
            }
            ")" if doubled.pop_if(|close| *close == at).is_some() => say(") )"),
            "[" if text(at + 1) == "]" => {
                say(&format!("[ {}", length(&tokens[at + 2..]).unwrap_or_default()))
            }
            _ => plain.push(token.clone()),
        }
        at += 1;
    }
    Ok(plain)
}

fn is_vector(word: &str) -> bool {
    matches!(word.strip_prefix(['i', 'u']).unwrap_or(word), "vec2" | "vec3" | "vec4")
}

/// What is between the bracket at `open` and its partner.
fn arguments(tokens: &[Token], open: usize) -> &[Token] {
    &tokens[open + 1..closing(tokens, open).max(open + 1)]
}

/// The length that a list gives an array, from the tokens after its `[]`.
fn length(rest: &[Token]) -> Option<String> {
    let value = rest.iter().take(2).position(|token| token == "=")? + 1;
    let open =
        value + rest[value..].iter().take(5).position(|token| token == "(" || token == "{")?;
    let is_list = open == value || rest[open - 1] == *"]";
    is_list.then(|| {
        split(arguments(rest, open), ",").filter(|element| !element.is_empty()).count().to_string()
    })
}

fn workgroup_size(tokens: &[Token], at: &Token) -> Vec<Token> {
    let mut size = Vec::from_iter(made("uvec3 (", at.span));
    for (name, end) in [("local_size_x", ","), ("local_size_y", ","), ("local_size_z", ")")] {
        let start =
            tokens.iter().position(|token| token == name).and_then(|name| tokens.get(name + 2..));
        match start {
            Some(rest) => {
                let length = super::logic::operand(rest.iter(), 1, |_| false);
                size.extend_from_slice(&rest[..length]);
            }
            None => size.extend(made("1", at.span)),
        }
        size.extend(made(end, at.span));
    }
    size
}

/// Whether an item only repeats a default or a built-in.
pub fn is_redundant(item: &[Token]) -> bool {
    let words = Vec::from_iter(item.iter().map(|token| &*token.text));
    matches!(
        words[..],
        ["layout", "(", "std140", ")", "uniform", ";"]
            | ["layout", "(", "std430", ")", "buffer", ";"]
            | [.., "out", "float", "gl_FragDepth", ";"]
            | ["out", "gl_PerVertex", ..]
    )
}
