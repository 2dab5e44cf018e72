//! Turns a shader's names and comments, which may hold anything, into Rust's identifiers and
//! documentation.

use std::fmt::Write;

/// With those that are reserved, in any edition.
const KEYWORDS: &str = "abstract as async await become box break const continue do dyn else enum \
    extern false final fn for gen if impl in let loop macro match mod move mut override priv pub ref \
    return static struct trait true try type typeof unsafe unsized use virtual where while yield";

/// The name as it is spelled, as far as Rust allows.
pub fn identifier(name: &str) -> String {
    let keep = |c| if unicode_ident::is_xid_continue(c) { c } else { '_' };
    let name = String::from_iter(name.chars().map(keep));
    match &*name {
        "" | "_" => "unnamed".into(),
        // These cannot be raw.
        "crate" | "self" | "Self" | "super" => name + "_",
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => format!("r#{name}"),
        _ if name.starts_with(|c| c == '_' || unicode_ident::is_xid_start(c)) => name,
        _ => format!("_{name}"),
    }
}

/// With a capital for each word, so that it hides no number type or module.
pub fn type_name(name: &str) -> String {
    let capitalise = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let words = name.split(|c| c == '_' || !unicode_ident::is_xid_continue(c));
    match identifier(&String::from_iter(words.map(capitalise))) {
        name if name == "unnamed" => "Unnamed".into(),
        name => name,
    }
}

/// The first of `name`, `name_2` and so on that is not taken.
pub fn unused(name: String, is_taken: impl Fn(&str) -> bool) -> String {
    let stem = name.trim_start_matches("r#").to_owned();
    let mut names = [name].into_iter().chain((2_u64..).map(|number| format!("{stem}_{number}")));
    names.find(|name| !is_taken(name)).unwrap_or_default()
}

/// An attribute that rustdoc shows as this text, and never reads as a link, HTML or a test.
pub fn documentation(text: &str) -> String {
    let mut escaped = String::new();
    for line in text.lines().map(str::trim) {
        for c in line.chars() {
            // Rustdoc takes a number and a full stop for a list, and a line of dashes for a rule.
            let is_plain = !c.is_ascii_punctuation()
                || c == ','
                || c == '.' && !escaped.ends_with(|c: char| c.is_ascii_digit());
            _ = write!(escaped, "{}{c}", if is_plain { "" } else { "\\" });
        }
        escaped.push('\n');
    }
    format!("#[doc = {:?}]", escaped.trim())
}
