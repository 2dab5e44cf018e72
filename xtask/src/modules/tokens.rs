//! Splits Rust source into words, marks and bracketed groups. Comments and lifetimes are dropped,
//! and the text of a literal is never taken for code.

/// A token, or brackets with all that they hold.
#[derive(Clone, PartialEq)]
pub enum Token {
    /// An identifier, keyword or number.
    Word(String),
    /// What a string literal holds.
    Text(String),
    /// `::`.
    Colons,
    /// Any other punctuation.
    Mark(char),
    /// The opening bracket and what follows, up to its partner.
    Group(char, Vec<Token>),
}

impl Token {
    /// The word, or "" for any other token.
    pub fn word(&self) -> &str {
        if let Self::Word(word) = self { word } else { "" }
    }
}

/// The tokens of a file that compiles.
pub fn split(mut source: &str) -> Vec<Token> {
    group(&mut source)
}

fn group(rest: &mut &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    while let Some(first) = rest.chars().next() {
        if rest.starts_with("//") {
            take_until(rest, "\n");
        } else if rest.starts_with("/*") {
            skip_block_comment(rest);
        } else if let Some(after) = rest.strip_prefix("::") {
            *rest = after;
            tokens.push(Token::Colons);
        } else if is_in_word(first) {
            tokens.push(word_or_raw_string(rest));
        } else {
            *rest = &rest[first.len_utf8()..];
            match first {
                '"' => tokens.push(Token::Text(take_quoted(rest, '"').into())),
                '\'' if rest.starts_with('\\') || rest.chars().nth(1) == Some('\'') => {
                    take_quoted(rest, '\'');
                }
                '\'' => *rest = rest.trim_start_matches(is_in_word),
                '(' | '[' | '{' => tokens.push(Token::Group(first, group(rest))),
                ')' | ']' | '}' => break,
                _ if first.is_whitespace() => {}
                _ => tokens.push(Token::Mark(first)),
            }
        }
    }
    tokens
}

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn word_or_raw_string(rest: &mut &str) -> Token {
    let word;
    (word, *rest) = rest.split_at(rest.find(|letter| !is_in_word(letter)).unwrap_or(rest.len()));
    let (hashes, after) = rest.split_at(rest.len() - rest.trim_start_matches('#').len());
    match (word, after.strip_prefix('"')) {
        ("r" | "br" | "cr", Some(text)) => {
            *rest = text;
            Token::Text(take_until(rest, &format!("\"{hashes}")).into())
        }
        _ => Token::Word(word.into()),
    }
}

fn take_until<'a>(rest: &mut &'a str, end: &str) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_once(end).unwrap_or((rest, ""));
    taken
}

fn take_quoted<'a>(rest: &mut &'a str, quote: char) -> &'a str {
    let mut escaped = false;
    let is_end = |letter| {
        let ends = letter == quote && !escaped;
        escaped = letter == '\\' && !escaped;
        ends
    };
    let taken;
    (taken, *rest) = rest.split_once(is_end).unwrap_or((rest, ""));
    taken
}

fn skip_block_comment(rest: &mut &str) {
    let mut open = 1;
    *rest = &rest[2..];
    while open > 0 && !rest.is_empty() {
        open += take_until(rest, "*/").matches("/*").count();
        open -= 1;
    }
}
