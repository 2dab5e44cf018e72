//! A struct is as aligned as its members' `@align`, but naga forgets that when it nests the struct.
//! So the members that hold such a struct are given the attribute too.

use super::edit::Edits;
use crate::front::scan::Token;
use crate::layout::{Layout, Rule};
use naga::{Module, TypeInner};
use std::collections::HashMap;

pub fn missing(tokens: &[Token], module: &Module) -> Edits {
    let (mut declared, mut owner, mut align) = (HashMap::<_, (usize, _)>::new(), None, None);
    for (at, window) in tokens.windows(3).enumerate() {
        match [window[0].0, window[1].0, window[2].0] {
            ["struct", name, _] => owner = Some(name),
            ["}", ..] => owner = None,
            ["align", "(", number] => {
                align = Some(number.trim_end_matches(['u', 'i']).parse().unwrap_or(0))
            }
            [member, ":", _] => _ = declared.insert((owner, Some(member)), (at, align.take())),
            _ => {}
        }
    }
    let (mut missing, mut asked) = (Edits::new(), Vec::<u32>::new());
    for (_, ty) in module.types.iter() {
        let mut most = 0;
        match &ty.inner {
            TypeInner::Array { base, .. } => most = asked[base.index()],
            TypeInner::Struct { members, .. } => {
                for member in members {
                    let Some(&(at, own)) =
                        declared.get(&(ty.name.as_deref(), member.name.as_deref()))
                    else {
                        continue;
                    };
                    let inherited = asked[member.ty.index()];
                    if own.is_none()
                        && inherited > 0
                        && inherited > Layout::new(module, member.ty, Rule::Declared, false).align
                    {
                        missing.insert(at, format!("@align({inherited}) {}", tokens[at].0));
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
