//! Uniform and buffer blocks. naga lays them out by rules of its own and knows no member
//! qualifiers, so their layout is worked out here.

use super::tokens::{Token, closing, made, split};
use crate::fault::{Outcome, fault, refuse};
use crate::layout::{Layout, Layouts, Rule};
use naga::{Module, TypeInner};
use std::collections::HashMap;

#[derive(Clone, Copy, Default)]
struct Qualifiers {
    rule: Option<Rule>,
    row_major: bool,
    offset: Option<u32>,
    pushed: bool,
}

pub struct Block {
    rule: Rule,
    members: Vec<Qualifiers>,
}

/// The blocks by name.
pub fn rewrite(items: &mut [Vec<Token>]) -> Outcome<HashMap<String, Block>> {
    let mut blocks = HashMap::new();
    for item in items {
        let Some(open) = item.iter().position(|token| token == "{").filter(|&open| open > 1) else {
            continue;
        };
        let (head, name, close) = (&item[..open - 1], &item[open - 1], closing(item, open));
        let has = |word: &str| head.iter().any(|token| token == word);
        if name == ")" || !(has("uniform") || has("buffer")) || close == item.len() {
            continue;
        }
        if let Some(bracket) = item[close..].iter().find(|&token| token == "[") {
            refuse!(bracket.span, "arrays of blocks are not supported; put the array in the block");
        }
        let (mut own, mut body, mut members) = (Qualifiers::default(), Vec::new(), Vec::new());
        let mut new = take_qualifiers(head, &mut own)?;
        for declaration in split(&item[open + 1..close], ";").filter(|tokens| !tokens.is_empty()) {
            let mut qualifiers = Qualifiers { offset: None, ..own };
            let plain = take_qualifiers(declaration, &mut qualifiers)?;
            for _ in split(&plain, ",") {
                members.push(qualifiers);
                qualifiers.offset = None;
            }
            body.extend(plain.into_iter().chain(made(";", declaration[0].span)));
        }
        let is_tight = own.pushed || has("buffer");
        let rule = own.rule.unwrap_or(if is_tight { Rule::Std430 } else { Rule::Std140 });
        // naga refuses these under std140.
        let has_two_rows = body
            .iter()
            .any(|token| matches!(&*token.text, "mat2" | "mat2x2" | "mat3x2" | "mat4x2"));
        let told = if has_two_rows || rule == Rule::Std430 { "std430" } else { "std140" };
        new.extend(made(&format!("layout ( {told} )"), name.span));
        new.extend(
            item[open - 1..=open].iter().cloned().chain(body).chain(item[close..].iter().cloned()),
        );
        blocks.insert(name.text.clone(), Block { rule, members });
        *item = new;
    }
    Ok(blocks)
}

/// The tokens without the qualifiers that are about layout in memory.
fn take_qualifiers(tokens: &[Token], found: &mut Qualifiers) -> Outcome<Vec<Token>> {
    let (mut kept, mut at) = (Vec::new(), 0);
    while let Some(token) = tokens.get(at) {
        at += 1;
        if token != "layout" || tokens.get(at).is_none_or(|next| next != "(") {
            kept.push(token.clone());
            continue;
        }
        let close = closing(tokens, at);
        for qualifier in
            split(&tokens[at + 1..close.max(at + 1)], ",").filter(|tokens| !tokens.is_empty())
        {
            let word = &*qualifier[0].text;
            found.pushed |= word == "push_constant";
            match word {
                "std140" => found.rule = Some(Rule::Std140),
                "std430" => found.rule = Some(Rule::Std430),
                "row_major" | "column_major" => found.row_major = word == "row_major",
                "offset" => {
                    let number = if let [_, _, number] = qualifier {
                        number.text.trim_end_matches('u')
                    } else {
                        ""
                    };
                    let offset = number.parse().ok().filter(|offset| offset % 4 == 0);
                    let wrong = || {
                        fault!(qualifier[0].span, "write the offset as one number, a multiple of 4")
                    };
                    found.offset = Some(offset.ok_or_else(wrong)?);
                }
                "scalar" | "packed" | "shared" | "align" => {
                    refuse!(
                        qualifier[0].span,
                        "the layout \"{word}\" is not supported; use std140, std430 or offset"
                    )
                }
                _ => kept.extend(
                    made("layout (", token.span)
                        .chain(qualifier.iter().cloned())
                        .chain(made(")", token.span)),
                ),
            }
        }
        at = close + 1;
    }
    Ok(kept)
}

pub fn layouts(module: &Module, blocks: &HashMap<String, Block>) -> Layouts {
    let layout = |(_, global): (_, &naga::GlobalVariable)| {
        let ty = &module.types[global.ty];
        let (TypeInner::Struct { members, .. }, block) =
            (&ty.inner, blocks.get(ty.name.as_ref()?)?)
        else {
            return None;
        };
        let members = (members.iter().zip(&block.members)).map(|(member, own)| {
            (own.offset, Layout::new(module, member.ty, block.rule, own.row_major))
        });
        Some((global.binding, Layout::structure(members, 4)))
    };
    let is_block =
        |(_, global): &(_, &naga::GlobalVariable)| global.space != naga::AddressSpace::Private;
    Layouts(module.global_variables.iter().filter(is_block).filter_map(layout).collect())
}
