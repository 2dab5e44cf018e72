//! Replaces tokens of a text, and remembers where each came from.

use crate::front::parsed::Origins;
use crate::front::scan::Token;
use naga::Span;
use std::collections::BTreeMap;

/// New text for tokens, by their index.
pub type Edits = BTreeMap<usize, String>;

pub fn apply(text: &str, tokens: &[Token], edits: &Edits) -> (String, Origins) {
    let (mut edited, mut origins, mut end) = (String::new(), Origins::new(), 0);
    for (index, (token, range)) in tokens.iter().enumerate() {
        edited += &text[end..range.start];
        origins.push((edited.len(), Span::from(range.clone())));
        edited += edits.get(&index).map_or(*token, String::as_str);
        end = range.end;
    }
    (edited, origins)
}
