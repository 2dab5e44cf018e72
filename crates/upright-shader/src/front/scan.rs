//! Splits text into words and punctuation, to measure it before a recursive parser sees it and to
//! find places in it.

use std::ops::Range;

/// A word or a character, and where it is.
pub type Token<'a> = (&'a str, Range<usize>);

/// Leaves out comments, and all white space but line ends.
pub fn scan(text: &str, is_wgsl: bool) -> impl Iterator<Item = Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_line_end = move |c| {
        c == '\n' || is_wgsl && matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
    };
    let (mut comments, mut start) = (0usize, 0);
    std::iter::from_fn(move || {
        loop {
            let rest = &text[start..];
            let first = rest.chars().next()?;
            let (mut length, mut is_token) = (first.len_utf8(), false);
            if rest.starts_with("/*") && (is_wgsl || comments == 0) {
                (comments, length) = (comments + 1, 2);
            } else if comments > 0 {
                if rest.starts_with("*/") {
                    (comments, length) = (comments - 1, 2);
                }
            } else if rest.starts_with("//") {
                length = rest.find(is_line_end).unwrap_or(rest.len());
            } else if rest.starts_with("\\\n") {
                length = 2;
            } else if is_word(first) {
                (length, is_token) = (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true);
            } else {
                is_token = first == '\n' || !first.is_whitespace();
            }
            start += length;
            if is_token {
                return Some((&rest[..length], start - length..start));
            }
        }
    })
}

/// Like [`scan`], without line ends.
pub fn tokens(text: &str, is_wgsl: bool) -> Vec<Token<'_>> {
    scan(text, is_wgsl).filter(|token| token.0 != "\n").collect()
}

/// Each token's depth in brackets of any kind. A bracket is outside itself.
pub fn depths<'a>(tokens: &'a [Token]) -> impl Iterator<Item = usize> + 'a {
    tokens.iter().scan(0usize, |depth, (token, _)| {
        *depth = depth.saturating_sub(usize::from(matches!(*token, ")" | "]" | "}")));
        let own = *depth;
        *depth += usize::from(matches!(*token, "(" | "[" | "{"));
        Some(own)
    })
}

/// Where WGSL first has one of WESL's imports, paths or conditions.
pub fn first_wesl(text: &str) -> Option<Range<usize>> {
    let is_wesl = |pair: &&[Token]| {
        matches!((pair[0].0, pair[1].0), ("import", _) | ("@", "if") | (":", ":"))
    };
    tokens(text, true).windows(2).find(is_wesl).map(|pair| pair[0].1.start..pair[1].1.end)
}
