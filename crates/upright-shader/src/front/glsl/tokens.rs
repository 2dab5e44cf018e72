//! Preprocessed GLSL, as tokens that remember where they came from.

use crate::fault::{Outcome, fault, refuse};
use crate::front::scan::scan;
use crate::limits::{MAX_NESTING, MAX_SOURCE_BYTES, Nesting};
use naga::Span;
use pp_rs::token::{PreprocessorError, TokenValue};
use std::collections::HashMap;

#[derive(Clone)]
pub struct Token {
    pub text: String,
    pub span: Span,
}

impl PartialEq<str> for Token {
    fn eq(&self, text: &str) -> bool {
        self.text == text
    }
}

/// Code of our own, which errors blame on `span`. Spaces separate its tokens.
pub fn made(code: &str, span: Span) -> impl Iterator<Item = Token> {
    code.split_whitespace().map(move |text| Token { text: text.into(), span })
}

/// The index of the bracket that closes the one at `open`, or else the length.
pub fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let closes = |token: &Token| {
        depth += step(token);
        depth <= 0
    };
    tokens[open..].iter().position(closes).map_or(tokens.len(), |at| open + at)
}

/// Splits at each `separator` that is outside brackets.
pub fn split<'a>(tokens: &'a [Token], separator: &'a str) -> impl Iterator<Item = &'a [Token]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += step(token);
        depth == 0 && token == separator
    })
}

pub fn step(token: &Token) -> i32 {
    match &*token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

pub fn preprocess(text: &str) -> Outcome<Vec<Token>> {
    check_macros(text)?;
    let mut preprocessor = pp_rs::pp::Preprocessor::new(text);
    let _ = preprocessor.add_define("VULKAN", "100");
    let (mut tokens, mut nesting) = (Vec::new(), Nesting::default());
    for token in preprocessor {
        let token = token
            .map_err(|(why, at)| fault!(Span::new(at.start, at.end.max(1)), "{}", explain(&why)))?;
        let span = Span::new(token.location.start, token.location.end);
        let text = match token.value {
            TokenValue::Ident(name) => name,
            TokenValue::Integer(n) => format!("{}{}", n.value, if n.signed { "" } else { "u" }),
            TokenValue::Float(n) => format!("{:?}", n.value),
            TokenValue::Punct(_) => text[span.to_range().unwrap_or_default()].replace("\\\n", ""),
            TokenValue::Version(_) | TokenValue::Extension(_) | TokenValue::Pragma(_) => continue,
        };
        nesting.feed(&text, span)?;
        tokens.push(Token { text, span });
    }
    Ok(tokens)
}

fn explain(error: &PreprocessorError) -> String {
    use PreprocessorError::*;
    match error {
        UnknownDirective => {
            "this directive is not supported; for #include, paste the text in".into()
        }
        UnexpectedCharacter => "this character cannot appear outside a comment".into(),
        ErrorDirective => "the shader stops at #error".into(),
        UnfinishedBlock => "this #if has no #endif".into(),
        DefineRedefined => "this macro is already defined; #undef it first".into(),
        NotSupported16BitLiteral | NotSupported64BitLiteral => {
            "only 32-bit numbers are supported".into()
        }
        other => format!("the preprocessor stops here: {other:?}"),
    }
}

type Raw<'a> = (&'a str, Span);

/// The preprocessor expands eagerly and without bound, so this estimates its work first.
fn check_macros(text: &str) -> Outcome {
    let raw: Vec<Raw> = scan(text, false).collect();
    let (mut macros, mut code) = (Macros::default(), Vec::new());
    for line in raw.split(|token| token.0 == "\n") {
        match line {
            [("#", _), ("define", _), name, rest @ ..] => {
                macros.bodies.entry(name.0).or_default().push(rest)
            }
            [("#", _), ..] => {
                let mut nesting = Nesting::default();
                line.iter().try_for_each(|&(token, span)| nesting.feed(token, span))?;
                code.extend(line);
            }
            _ => code.extend(line),
        }
    }
    macros.weigh(&code, &[], 0).map(drop)
}

#[derive(Default)]
struct Macros<'a> {
    /// Every definition of each name, from the parameter list on.
    bodies: HashMap<&'a str, Vec<&'a [Raw<'a>]>>,
    weights: HashMap<&'a str, Weight>,
}

#[derive(Clone, Copy, Default)]
struct Weight {
    tokens: usize,
    /// How often its most used argument is repeated.
    copies: usize,
}

impl<'a> Macros<'a> {
    fn weigh(&mut self, code: &[Raw<'a>], parameters: &[Raw], depth: usize) -> Outcome<Weight> {
        let mut copies: HashMap<&str, usize> = parameters.iter().map(|name| (name.0, 0)).collect();
        let (mut tokens, mut repeats, mut next) = (0usize, vec![1usize], 1);
        for &(token, span) in code {
            let repeat = repeats.last().copied().unwrap_or(1);
            match token {
                "(" => repeats.push(repeat.saturating_mul(next)),
                ")" if repeats.len() > 1 => _ = repeats.pop(),
                _ => {}
            }
            copies.entry(token).and_modify(|copies| *copies += repeat);
            let weight = self.of(token, span, depth)?;
            next = weight.copies.max(1);
            tokens = tokens.saturating_add(repeat.saturating_mul(1 + weight.tokens));
            if tokens > MAX_SOURCE_BYTES {
                refuse!(Limit: span, "macros expand to more than {MAX_SOURCE_BYTES} tokens; use functions");
            }
            if repeats.len() > 4 * MAX_NESTING {
                refuse!(Limit: span, "brackets nest deeper than {MAX_NESTING}; move a part into a function");
            }
        }
        copies.remove(",");
        Ok(Weight { tokens, copies: copies.into_values().max().unwrap_or(next) })
    }

    fn of(&mut self, name: &'a str, span: Span, depth: usize) -> Outcome<Weight> {
        // Taking the bodies ends recursion, as the preprocessor does.
        for body in self.bodies.remove(name).unwrap_or_default() {
            if depth > MAX_NESTING {
                refuse!(Limit: span, "macros nest deeper than {MAX_NESTING}");
            }
            let is_name = |token: &Raw| {
                token.0 == "," || token.0.starts_with(|c: char| c.is_alphabetic() || c == '_')
            };
            let list = body.iter().position(|token| token.0 == ")").filter(|&end| {
                body[0].0 == "(" && end + 1 < body.len() && body[1..end].iter().all(is_name)
            });
            let (parameters, body) =
                list.map_or((&[][..], body), |end| (&body[1..end], &body[end + 1..]));
            let weight = self.weigh(body, parameters, depth + 1)?;
            let most = self.weights.entry(name).or_default();
            *most = Weight {
                tokens: most.tokens.max(weight.tokens),
                copies: most.copies.max(weight.copies),
            };
        }
        Ok(self.weights.get(name).copied().unwrap_or_default())
    }
}
