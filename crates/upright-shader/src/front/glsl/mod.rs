//! Vulkan-style GLSL 450.
//!
//! naga's parser lacks much that people write. So the text is preprocessed here, its tokens are
//! rewritten into what naga knows, and the IR is mended afterwards.

mod blocks;
mod builtins;
mod logic;
mod samplers;
mod syntax;
mod tokens;
mod varyings;

use super::{Parsed, mend};
use crate::fault::{Outcome, fault, refuse};
use crate::limits::{self, Budget};
use crate::{ir, lower, support};
use naga::front::glsl::{ErrorKind, Frontend};
use naga::{ShaderStage, Span};
use tokens::{Token, made, split, step};

pub fn parse(text: &str, stage: ShaderStage, budget: &Budget) -> Outcome<Parsed> {
    let tokens = tokens::preprocess(text)?;
    let mut items = items(syntax::simplify(&tokens)?);
    items.retain(|item| !syntax::is_redundant(item));
    let is_function = |item: &&Vec<Token>| item.last().is_some_and(|last| last == "}");
    limits::check_declarations(
        items.iter().filter(is_function).count(),
        items.iter().map(|item| names(item)).sum(),
    )?;
    check_structs(&items)?;
    let blocks = blocks::rewrite(&mut items)?;
    logic::short_circuit(&mut items);
    samplers::rewrite(&mut items)?;
    let missing = builtins::missing(&mut items);
    items.insert(0, missing);
    check_interface(&items, stage)?;
    varyings::unpack_blocks(&mut items);
    let mut parsed = parse_items(&items, stage)?;
    if add_initialisers(&mut items, &parsed.module)? {
        parsed = parse_items(&items, stage)?;
    }
    limits::check_module(&parsed.module)
        .and_then(|()| builtins::lower(&mut parsed.module, budget))
        .and_then(|()| support::check_module(&parsed.module))
        // This also puts functions that had a prototype after those that they call.
        .and_then(|()| lower::resolve_handles(&mut parsed.module, budget))
        .and_then(|()| samplers::merge_twins(&mut parsed.module, budget))
        .and_then(|()| mend::module(&mut parsed.module, false, budget))
        .map_err(|fault| parsed.locate(fault))?;
    ir::compact(&mut parsed.module);
    if tokens.iter().any(|token| token == "coherent" || token == "volatile") {
        let globals = parsed.module.global_variables.iter_mut().map(|(_, global)| global);
        for buffer in
            globals.filter(|global| matches!(global.space, naga::AddressSpace::Storage { .. }))
        {
            buffer.memory_decorations = naga::MemoryDecorations::COHERENT;
        }
    }
    parsed.layouts = blocks::layouts(&parsed.module, &blocks);
    Ok(parsed)
}

/// At least as many as the global names that an item declares.
fn names(item: &[Token]) -> usize {
    let is_constant_table =
        item.iter().any(|token| token == "=") && item.iter().any(|token| token == "[");
    if item.last().is_some_and(|last| last == "}") || is_constant_table {
        return 1;
    }
    item.iter().filter(|&token| token == "," || token == ";").count()
}

/// naga walks a struct's whole tree wherever it is a member.
fn check_structs(items: &[Vec<Token>]) -> Outcome {
    let mut counts = std::collections::HashMap::new();
    for item in items {
        for open in (2..item.len()).filter(|&at| {
            item[at] == *"{" && (item[at - 2] == *"struct" || item[item.len() - 1] == *";")
        }) {
            let members = split(&item[open + 1..tokens::closing(item, open).max(open + 1)], ";")
                .map(|member| {
                    let inner = member.iter().filter_map(|token| counts.get(&token.text)).max();
                    split(member, ",").count() * (1 + inner.unwrap_or(&0))
                });
            let count = members.sum();
            if item[open - 1].text.starts_with(char::is_alphabetic) {
                limits::check_shape(0, count, item[open - 1].span)?;
                counts.insert(&item[open - 1].text, count);
            }
        }
    }
    Ok(())
}

/// naga spells out each element of an input or output, so they are first sized as plain variables.
fn check_interface(items: &[Vec<Token>], stage: ShaderStage) -> Outcome {
    let plain = |item: &Vec<Token>| {
        let mut depth = 0;
        let qualifier = item.iter().position(|token| {
            depth += step(token);
            depth == 0 && (token == "in" || token == "out")
        });
        let Some(at) = qualifier else { return item.clone() };
        let is_block = item.get(at + 2).is_some_and(|token| token == "{");
        made(if is_block { "struct" } else { "" }, item[at].span)
            .chain(item[at + 1..].iter().cloned())
            .collect()
    };
    let Ok(probe) = parse_items(&Vec::from_iter(items.iter().map(plain)), stage) else {
        return Ok(());
    };
    limits::check_variables(&probe.module).map_err(|fault| probe.locate(fault))
}

/// The declarations and functions at the top level.
fn items(tokens: Vec<Token>) -> Vec<Vec<Token>> {
    let (mut items, mut item) = (Vec::new(), Vec::<Token>::new());
    let (mut depth, mut is_function) = (0, false);
    for token in tokens {
        if depth == 0 && token == *"{" {
            is_function = item.last().is_some_and(|last| last == ")");
        }
        depth += step(&token);
        let ends = depth == 0 && (token == *";" || token == *"}" && is_function);
        item.push(token);
        if ends {
            items.push(std::mem::take(&mut item));
        }
    }
    items.push(item);
    items
}

fn parse_items(items: &[Vec<Token>], stage: ShaderStage) -> Outcome<Parsed> {
    let (mut text, mut parsed) = (String::from("#version 460\n"), Parsed::default());
    for token in items.iter().flatten() {
        parsed.origins.push((text.len() as u32, token.span));
        text.extend([&token.text, " "]);
    }
    match Frontend::default().parse(&stage.into(), &text) {
        Ok(module) => Ok(Parsed { module, ..parsed }),
        Err(errors) => {
            let error = &errors.errors[0];
            let at = |start: usize| text.get(start..).and_then(|rest| rest.split(' ').next());
            let found = error.meta.to_range().and_then(|range| at(range.start)).unwrap_or_default();
            let message = match &error.kind {
                ErrorKind::InvalidToken(..) => {
                    let whole = error.kind.to_string();
                    let expected = whole.split(", found").next().unwrap_or_default();
                    format!("{expected}, found `{found}`")
                }
                ErrorKind::UnsupportedMatrixWithTwoRowsInStd140 { .. } => {
                    "a GLSL struct cannot hold a matrix of two rows; make it a member of the block"
                        .into()
                }
                ErrorKind::SemanticError(said) if said == "Missing entry point" => {
                    "there is no `void main()`".into()
                }
                other => other.to_string(),
            };
            let ends_early = matches!(error.kind, ErrorKind::EndOfFile);
            let span = if ends_early { Span::from(text.len() - 1..text.len()) } else { error.meta };
            Err(parsed.locate(fault!(span, "{message}")))
        }
    }
}

/// naga silently drops a global's initialiser unless it is constant. Those that it dropped become
/// assignments at the start of `main`.
fn add_initialisers(items: &mut Vec<Vec<Token>>, module: &naga::Module) -> Outcome<bool> {
    let globals = module.global_variables.iter().map(|(_, global)| global);
    let dropped = globals
        .filter(|global| global.init.is_none() && global.space == naga::AddressSpace::Private);
    let dropped: std::collections::HashSet<_> =
        dropped.filter_map(|global| global.name.as_deref()).collect();
    let mut assignments = Vec::new();
    for item in items.iter_mut() {
        let [declaration @ .., end] = &item[..] else { continue };
        let mut kept = Vec::new();
        for declarator in split(declaration, ",").filter(|_| end == ";") {
            let left = split(declarator, "=").next().unwrap_or_default();
            let name = left.iter().rfind(|token| dropped.contains(&*token.text));
            let name = name.filter(|_| left.len() < declarator.len());
            kept.extend_from_slice(if name.is_some() { left } else { declarator });
            kept.extend(made(",", end.span));
            if let Some(name) = name {
                if declarator.get(left.len() + 1).is_some_and(|first| first == "{") {
                    refuse!(
                        name.span,
                        "a global's list in braces must be constant; use a constructor"
                    );
                }
                assignments.extend(
                    [name].into_iter().chain(&declarator[left.len()..]).chain([end]).cloned(),
                );
            }
        }
        if kept.pop().is_some() {
            kept.push(end.clone());
            *item = kept;
        }
    }
    let Some(first) = assignments.first().map(|token| token.span) else { return Ok(false) };
    for name in items.iter_mut().flatten().filter(|token| **token == *"main") {
        name.text = "upright_main".into();
    }
    let main = made("void main ( ) {", first)
        .chain(assignments)
        .chain(made("upright_main ( ) ; }", first));
    items.push(main.collect());
    Ok(true)
}
