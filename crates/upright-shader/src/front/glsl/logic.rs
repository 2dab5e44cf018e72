//! naga always evaluates both sides of `&&` and `||`. Where the right one may have an effect, the
//! operator becomes a `?:`.

use super::tokens::{Token, made, step};
use std::collections::HashSet;

pub fn short_circuit(items: &mut [Vec<Token>]) {
    let name = |item: &Vec<Token>| {
        item.windows(2).find(|two| two[1] == *"(").map(|two| two[0].text.clone())
    };
    let functions: HashSet<_> = items.iter().filter_map(name).collect();
    let has_effect = |token: &Token| {
        is_assignment(token)
            || matches!(&*token.text, "++" | "--")
            || token.text.starts_with("atomic")
            || functions.contains(&token.text)
    };
    for item in items.iter_mut().filter(|item| item.last().is_some_and(|last| last == "}")) {
        let mut code: Vec<_> = item.iter().map(|token| token.text.clone()).collect();
        for (at, operator) in item.iter().enumerate() {
            let (middle, end, looser): (_, _, &[&str]) = match &*operator.text {
                "&&" => ("? (", " ) : false )", &["||", "^^"]),
                "||" => ("? true : (", " ) )", &[]),
                _ => continue,
            };
            let is_looser = |token: &Token| looser.contains(&&*token.text);
            let right = operand(item[at + 1..].iter(), 1, |token| {
                is_looser(token) || token.text == operator.text
            });
            if item[at + 1..=at + right].iter().any(has_effect) {
                code[at - operand(item[..at].iter().rev(), -1, is_looser)].insert_str(0, "( ");
                code[at] = middle.into();
                code[at + right] += end;
            }
        }
        *item = code.iter().zip(&*item).flat_map(|(code, token)| made(code, token.span)).collect();
    }
}

fn is_assignment(token: &Token) -> bool {
    token.text.ends_with('=') && !matches!(&*token.text, "==" | "!=" | "<=" | ">=")
}

/// How many tokens an operand has, going right (1) or left (-1) from its operator.
pub fn operand<'a>(
    tokens: impl Iterator<Item = &'a Token>,
    way: i32,
    ends: impl Fn(&Token) -> bool,
) -> usize {
    let mut depth = 0;
    let is_inside = |token: &&Token| {
        let is_boundary =
            matches!(&*token.text, "," | ";" | "?" | ":" | "{" | "}" | "return" | "else");
        let stops = depth == 0 && (is_boundary || is_assignment(token) || ends(token));
        depth += way * step(token);
        !stops && depth >= 0
    };
    tokens.take_while(is_inside).count()
}
