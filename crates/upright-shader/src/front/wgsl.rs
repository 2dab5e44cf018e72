//! WGSL.

use super::Parsed;
use crate::fault::{Outcome, fault};
use crate::limits::Nesting;
use naga::Span;
use std::fmt::Write;

pub fn parse(text: &str) -> Outcome<Parsed> {
    check_nesting(text)?;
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
    Ok(Parsed { module, ..Parsed::default() })
}

fn check_nesting(text: &str) -> Outcome {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_line_end = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (mut nesting, mut comments, mut rest) = (Nesting::default(), 0usize, text);
    while let Some(first) = rest.chars().next() {
        let mut length = first.len_utf8();
        if rest.starts_with("/*") {
            (comments, length) = (comments + 1, 2);
        } else if comments > 0 && rest.starts_with("*/") {
            (comments, length) = (comments - 1, 2);
        } else if comments == 0 && rest.starts_with("//") {
            length = rest.find(is_line_end).unwrap_or(rest.len());
        } else if comments == 0 && !first.is_whitespace() {
            if is_word(first) {
                length = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            }
            let start = text.len() - rest.len();
            nesting.feed(&rest[..length], Span::from(start..start + length))?;
        }
        rest = &rest[length..];
    }
    Ok(())
}
