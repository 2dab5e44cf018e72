//! naga cannot work out every built-in function in a `const`. Such a constant becomes an ordinary
//! value, which the driver folds: a `let` in a function, and otherwise its expression at each use.

use super::edit::Edits;
use crate::front::scan::{Token, depths};
use crate::ir;
use crate::limits::MAX_TOTAL_BYTES;
use naga::{Expression, Module, Scalar, ScalarKind};
use std::collections::HashSet;

/// The edits for the constant around the offset `at`. None if there is none, or if a local name
/// could change what its expression means at a use.
pub fn demote(text: &str, tokens: &[Token], at: usize) -> Option<Edits> {
    let word = |index: usize| tokens.get(index).map_or("", |token| token.0);
    let within = tokens.partition_point(|token| token.1.start < at);
    let start = (0..within).rfind(|&index| matches!(word(index), "const" | ";"));
    let start = start.filter(|&start| word(start) == "const")?;
    let depths = Vec::from_iter(depths(tokens));
    if depths[start] > 0 {
        return Some(Edits::from([(start, "let".into())]));
    }
    let end = (start..tokens.len()).find(|&index| word(index) == ";")?;
    let equals = (start..end).find(|&index| word(index) == "=")?;
    let between = |first: usize, last: usize| &text[tokens[first].1.end..tokens[last].1.start];
    let ty = if word(start + 2) == ":" { between(start + 2, equals) } else { "" };
    let (name, value) = (word(start + 1), format!("{ty}({})", between(equals, end)));
    let names: HashSet<_> = (start + 1..end).filter(|&it| word(it - 1) != ".").map(word).collect();

    let mut edits = Edits::from_iter((start..=end).map(|index| (index, String::new())));
    let (mut is_shadowed, mut is_function) = (false, false);
    for index in (0..tokens.len()).filter(|index| !(start..=end).contains(index)) {
        let (before, after) = (word(index.wrapping_sub(1)), word(index + 1));
        if depths[index] == 0 && matches!(word(index), "fn" | "}" | ";") {
            (is_shadowed, is_function) = (false, word(index) == "fn");
        }
        let declares = after == ":" || matches!(before, "let" | "var" | "const");
        is_shadowed |= is_function && declares && names.contains(word(index));
        if word(index) == name && before != "." && after != ":" {
            if is_shadowed || edits.len() * value.len() > MAX_TOTAL_BYTES {
                return None;
            }
            edits.insert(index, value.clone());
        }
    }
    Some(edits)
}

/// Whether a call that naga could not work out has kept abstract arguments, which no backend takes.
pub fn is_left_abstract(module: &Module) -> bool {
    let is_abstract = |scalar: Scalar| scalar.kind == ScalarKind::AbstractFloat;
    let mut expressions = ir::functions(module).flat_map(|function| function.expressions.iter());
    module.types.iter().any(|(_, ty)| ty.inner.scalar().is_some_and(is_abstract))
        || expressions.any(|it| matches!(it.1, Expression::Literal(it) if is_abstract(it.scalar())))
}

/// Makes the first argument of each such function an `f32`, unless it might be an `f16`.
pub fn concretise(tokens: &[Token]) -> Edits {
    const FUNCTIONS: [&str; 7] =
        ["mix", "smoothstep", "ldexp", "modf", "frexp", "determinant", "transpose"];
    let (mut edits, depths) = (Edits::new(), Vec::from_iter(depths(tokens)));
    let says = |words: [&str; 2]| tokens.windows(2).any(|pair| [pair[0].0, pair[1].0] == words);
    let built_in = Vec::from_iter(FUNCTIONS.into_iter().filter(|name| !says(["fn", name])));
    let has_halves = tokens.iter().any(|token| token.0 == "f16");
    for open in (1..tokens.len()).filter(|&at| tokens[at].0 == "(" && !has_halves) {
        let ends = |&at: &usize| {
            depths[at] <= depths[open] || depths[at] == depths[open] + 1 && tokens[at].0 == ","
        };
        if built_in.contains(&tokens[open - 1].0)
            && let Some(end) = (open + 1..tokens.len()).find(ends)
        {
            edits.extend([(open, "(1f * (".into()), (end, format!("){}", tokens[end].0))]);
        }
    }
    edits
}
