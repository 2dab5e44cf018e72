//! glslang walks a struct's whole tree wherever it is a member, so a few lines can keep it busy for
//! days. This counts the members first.

use crate::fault::Outcome;
use crate::front::scan::Token;
use crate::limits;
use std::collections::HashMap;

pub fn check(tokens: &[Token]) -> Outcome {
    let mut counts = HashMap::<&str, usize>::new();
    let mut rest = tokens;
    while let Some(start) = rest.iter().position(|token| token.0 == "struct") {
        let [(name, place), after @ ..] = &rest[start + 1..] else { break };
        let members;
        (members, rest) =
            after.split_at(after.iter().position(|it| it.0 == "}").unwrap_or(after.len()));
        let count = |member: &[Token]| {
            let inner = member.iter().filter_map(|token| counts.get(token.0)).max().unwrap_or(&0);
            member.iter().filter(|token| matches!(token.0, "," | ";")).count() * (1 + inner)
        };
        let count = members.split_inclusive(|token| token.0 == ";").map(count).sum();
        limits::check_shape(0, count, place.clone().into())?;
        counts.insert(name, count);
    }
    Ok(())
}
