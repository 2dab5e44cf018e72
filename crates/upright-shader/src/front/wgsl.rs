//! WGSL.

use super::Parsed;
use super::scan::scan;
use crate::fault::{Outcome, fault};
use crate::layout::{Layout, Rule};
use crate::limits::{self, Nesting};
use crate::support;
use naga::{Module, Span, TypeInner};
use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

pub fn parse(text: &str) -> Outcome<Parsed> {
    let mut nesting = Nesting::default();
    scan(text, true).try_for_each(|(token, span)| nesting.feed(token, span))?;
    let mut parsed = Parsed { module: parse_text(text)?, ..Parsed::default() };
    support::check_module(&parsed.module)?;
    let missing = missing_alignments(text, &parsed.module);
    if !missing.is_empty() {
        let mut aligned = String::new();
        for (token, span) in scan(text, true) {
            let range = span.to_range().unwrap_or_default();
            let gap =
                parsed.origins.last().and_then(|last| last.1.to_range()).map_or(0, |last| last.end);
            aligned += &text[gap..range.start];
            parsed.origins.push((aligned.len() as u32, span));
            if let Some(align) = missing.get(&range.start) {
                let _ = write!(aligned, "@align({align}) ");
            }
            aligned += token;
        }
        parsed.module = parse_text(&aligned).map_err(|fault| parsed.locate(fault))?;
    }
    Ok(parsed)
}

fn parse_text(text: &str) -> Outcome<Module> {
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

/// A struct is as aligned as its members' `@align`, but naga forgets that when it nests the
/// struct. These are the members that must be told, by where their names start.
fn missing_alignments(text: &str, module: &Module) -> BTreeMap<usize, u32> {
    let tokens: Vec<_> = scan(text, true).filter(|token| token.0 != "\n").collect();
    let (mut declared, mut owner, mut align) = (HashMap::<_, (Span, _)>::new(), None, None);
    for window in tokens.windows(3) {
        match [window[0].0, window[1].0, window[2].0] {
            ["struct", name, _] => owner = Some(name),
            ["}", ..] => owner = None,
            ["align", "(", number] => {
                align = Some(number.trim_end_matches(['u', 'i']).parse().unwrap_or(0))
            }
            [member, ":", _] => {
                _ = declared.insert((owner, Some(member)), (window[0].1, align.take()))
            }
            _ => {}
        }
    }
    let (mut missing, mut asked) = (BTreeMap::new(), Vec::<u32>::new());
    for (_, ty) in module.types.iter() {
        let mut most = 0;
        match &ty.inner {
            TypeInner::Array { base, .. } => most = asked[base.index()],
            TypeInner::Struct { members, .. } => {
                for member in members {
                    let Some(&(span, own)) =
                        declared.get(&(ty.name.as_deref(), member.name.as_deref()))
                    else {
                        continue;
                    };
                    let inherited = asked[member.ty.index()];
                    if own.is_none()
                        && inherited > 0
                        && inherited > Layout::new(module, member.ty, Rule::Declared, false).align
                    {
                        missing.insert(span.to_range().unwrap_or_default().start, inherited);
                    }
                    most = most.max(own.unwrap_or(inherited));
                }
            }
            _ => {}
        }
        asked.push(most);
    }
    missing
}
