//! The preprocessor expands macros without bound and cannot be stopped, so this estimates its work
//! first. The estimate is from above: it takes every branch and each name's largest definition.

use crate::fault::{Outcome, refuse};
use crate::front::scan::scan;
use crate::limits::{self, MAX_NESTING, MAX_TOTAL_BYTES};
use crate::sources::Sources;
use naga::Span;
use std::collections::HashMap;

type Raw<'a> = (&'a str, Span);

pub fn check(preamble: &str, sources: &Sources) -> Outcome {
    let mut raw = Vec::from_iter(scan(preamble, false).map(|token| (token.0, Span::UNDEFINED)));
    for file in &sources.files {
        raw.extend(scan(&file.text, false).map(|(token, range)| (token, file.span(range))));
        raw.push(("\n", Span::UNDEFINED));
    }
    let (mut macros, mut code) = (Macros::default(), Vec::new());
    for line in raw.split(|token| token.0 == "\n") {
        match line {
            [("#", _), ("define", _), name, rest @ ..] => {
                macros.bodies.entry(name.0).or_default().push(rest)
            }
            [("#", _), ("if" | "elif", _), condition @ ..] => {
                limits::check_nesting(condition.iter().copied())?;
                code.extend(condition);
            }
            [("#", _), ..] => {}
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
            if tokens > MAX_TOTAL_BYTES {
                refuse!(Limit: span, "macros expand to more than {MAX_TOTAL_BYTES} tokens; use functions");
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
