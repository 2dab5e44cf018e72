//! Input and output blocks become a variable per member: naga knows no member qualifiers, and
//! gives a matrix member one location.

use super::tokens::{Token, closing, made, split};
use std::collections::HashSet;

pub fn unpack_blocks(items: &mut [Vec<Token>]) {
    let mut instances = HashSet::new();
    for item in items {
        if let Some((instance, members)) = unpack(item) {
            instances.extend(instance);
            *item = members;
            continue;
        }
        let mut renamed: Vec<Token> = Vec::new();
        for token in item.drain(..) {
            match &renamed[..] {
                [.., before, instance, dot]
                    if dot == "." && before != "." && instances.contains(&instance.text) =>
                {
                    let text = member_name(&instance.text, &token.text);
                    renamed.truncate(renamed.len() - 2);
                    renamed.push(Token { text, ..token });
                }
                _ => renamed.push(token),
            }
        }
        *item = renamed;
    }
}

fn member_name(instance: &str, member: &str) -> String {
    format!("{instance}_dot_{member}")
}

fn location(tokens: &[Token]) -> Option<u32> {
    let at = tokens.iter().position(|token| token == "location")?;
    tokens
        .get(at + 2)?
        .text
        .parse()
        .ok()
        .filter(|_| tokens.get(at + 3).is_some_and(|end| end == ")"))
}

/// The tokens after the `layout(..)`, if there is one.
fn after_layout(tokens: &[Token]) -> Option<&[Token]> {
    if tokens.first()? == "layout" && tokens.len() > 1 {
        tokens.get(closing(tokens, 1) + 1..)
    } else {
        Some(tokens)
    }
}

/// The instance's name and the new declarations. What is unusual is left to naga.
fn unpack(item: &[Token]) -> Option<(Option<String>, Vec<Token>)> {
    let open = item.iter().position(|token| token == "{")?;
    let [qualifiers @ .., _] = after_layout(&item[..open])? else { return None };
    qualifiers.last().filter(|&last| last == "in" || last == "out")?;
    let close = closing(item, open);
    let instance = match item.get(close + 1..)? {
        [_] => None,
        [name, _] => Some(name.text.clone()),
        _ => return None,
    };
    let (mut next, mut declarations) = (location(&item[..open]), Vec::new());
    for member in split(&item[open + 1..close], ";").filter(|member| !member.is_empty()) {
        next = location(member).or(next);
        let member = after_layout(member)?;
        let name =
            member.iter().position(|token| token == "," || token == "[").unwrap_or(member.len());
        let (ty, declarators) = member.split_at(name.checked_sub(1)?);
        let columns =
            ty.last()?.text.strip_prefix("mat").and_then(|size| size.chars().next()?.to_digit(10));
        for declarator in split(declarators, ",") {
            let (name, count) = match declarator {
                [name] => (name, 1),
                [name, _, count, _] => (name, count.text.parse().ok()?),
                _ => return None,
            };
            let text = instance
                .as_ref()
                .map_or(name.text.clone(), |instance| member_name(instance, &name.text));
            declarations.extend(made(&format!("layout ( location = {} )", next?), name.span));
            declarations.extend(qualifiers.iter().chain(ty).cloned().chain(made(&text, name.span)));
            declarations.extend(declarator[1..].iter().cloned().chain(made(";", name.span)));
            next = next?.checked_add(columns.unwrap_or(1).checked_mul(count)?);
        }
    }
    Some((instance, declarations))
}
