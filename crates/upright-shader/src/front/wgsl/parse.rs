//! Has naga parse WGSL, again after each rewrite that it needs.

use super::edit::{self, Edits};
use super::{alignment, constants, imports};
use crate::fault::{Fault, Outcome, fault};
use crate::front::input::Defines;
use crate::front::parsed::Parsed;
use crate::front::scan::{Token, tokens};
use crate::limits::{self, MAX_NESTING, MAX_TOTAL_BYTES};
use crate::sources::Sources;
use crate::support;
use naga::Module;
use std::fmt::Write;

/// Whether a file has declarations but no entry point, so that it can only be imported.
pub fn is_library(text: &str) -> bool {
    let tokens = tokens(text, true);
    let is_stage =
        |pair: &[Token]| pair[0].0 == "@" && matches!(pair[1].0, "vertex" | "fragment" | "compute");
    !tokens.is_empty() && !tokens.windows(2).any(is_stage)
}

pub fn parse(sources: &mut Sources, defines: Defines) -> Outcome<Parsed> {
    let (mut text, mut parsed) = (sources.files[0].text.clone(), Parsed::default());
    let linked = imports::link(sources, defines)?;
    if let Some(linked) = &linked {
        text.clone_from(&linked.text);
        parsed.rewrites.push(linked.origins.clone());
    }
    if let Err(fault) = parse_rewriting(text, &mut parsed) {
        let message = linked.as_ref().map(|linked| linked.unmangled(&fault.message));
        let message = message.unwrap_or(fault.message);
        return Err(parsed.locate(Fault { message, ..fault }));
    }
    if let Some(linked) = &linked {
        linked.restore_names(&mut parsed.module);
        let names = parsed.module.types.iter().filter_map(|(_, ty)| ty.name.as_ref());
        parsed.imported = names.map(|name| (name.clone(), linked.unmangled(name))).collect();
    }
    support::check_module(&parsed.module).map_err(|fault| parsed.locate(fault))?;
    Ok(parsed)
}

fn parse_rewriting(mut text: String, parsed: &mut Parsed) -> Outcome {
    let mut rewrite = |text: &str, tokens: &[Token], edits: &Edits| {
        let (edited, origins) = edit::apply(text, tokens, edits);
        parsed.rewrites.push(origins);
        edited
    };
    let (mut demoted, mut is_concrete) = (0, false);
    let mut module = loop {
        let (result, tokens) = (parse_text(&text), tokens(&text, true));
        let is_abstract = match &result {
            Ok(module) => constants::is_left_abstract(module),
            Err(fault) => fault.message.contains("Subexpression(s) are not constant"),
        };
        let edits = match result {
            _ if is_abstract && !std::mem::replace(&mut is_concrete, true) => {
                constants::concretise(&tokens)
            }
            Ok(module) => break module,
            Err(fault) => {
                demoted += 1;
                let may_demote =
                    fault.message.starts_with("Not implemented as constant expression")
                        && demoted <= MAX_NESTING
                        && text.len() <= MAX_TOTAL_BYTES;
                let at = fault.span.to_range().filter(|_| may_demote);
                at.and_then(|at| constants::demote(&text, &tokens, at.start)).ok_or(fault)?
            }
        };
        text = rewrite(&text, &tokens, &edits);
    };
    let tokens = tokens(&text, true);
    let edits = alignment::missing(&tokens, &module);
    if !edits.is_empty() {
        module = parse_text(&rewrite(&text, &tokens, &edits))?;
    }
    parsed.module = module;
    Ok(())
}

fn parse_text(text: &str) -> Outcome<Module> {
    limits::check_nesting(tokens(text, true).into_iter().map(|it| (it.0, it.1.into())))?;
    let module = naga::front::wgsl::parse_str(text).map_err(|why| {
        let (span, label) = why.labels().find(|(span, _)| span.is_defined()).unwrap_or_default();
        let mut message = why.message().to_owned();
        for more in [label].into_iter().chain(why.notes()) {
            if !message.contains(more) {
                let _ = write!(message, "; {more}");
            }
        }
        fault!(span, "{message}")
    })?;
    limits::check_module(&module).map(|()| module)
}
