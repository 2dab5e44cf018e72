//! A compile error with its place, and how it is shown.

use naga::{Span, WithSpan};
use std::fmt::Write;
use upright_core::{Error, ErrorKind};

pub type Outcome<T = ()> = Result<T, Fault>;

#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub span: Span,
    pub message: String,
}

/// Makes a [`Fault`] at a span; `Limit:` in front changes its kind.
macro_rules! fault {
    ($kind:ident: $span:expr, $($message:tt)+) => {
        $crate::fault::Fault {
            kind: upright_core::ErrorKind::$kind,
            span: $span,
            message: format!($($message)+),
        }
    };
    ($($rest:tt)+) => { $crate::fault::fault!(Shader: $($rest)+) };
}

/// Returns a [`fault!`].
macro_rules! refuse {
    ($($fault:tt)+) => { return Err($crate::fault::fault!($($fault)+)) };
}

pub(crate) use {fault, refuse};

/// Characters of a source line that are shown on each side of the fault.
const CONTEXT: usize = 100;

/// Characters of a message, which may quote a name of any length.
const MESSAGE: usize = 600;

impl Fault {
    /// An error of naga's with its causes, at its innermost place.
    pub fn of_validation(error: &WithSpan<naga::valid::ValidationError>) -> Self {
        let mut spans = error.spans().map(|(span, _)| *span).filter(Span::is_defined);
        let first = spans.next().unwrap_or_default();
        let span = spans.last().unwrap_or(first);
        let mut message = error.as_inner().to_string();
        let mut cause = std::error::Error::source(error.as_inner());
        while let Some(error) = cause {
            let _ = write!(message, ": {error}");
            cause = error.source();
        }
        fault!(span, "{message}")
    }

    /// Gives it a place if it has none.
    pub fn at(self, span: Span) -> Self {
        if self.span.is_defined() { self } else { Self { span, ..self } }
    }

    /// `text` is that of the file which the span is in.
    pub fn into_error(self, file_name: &str, text: Option<&str>) -> Error {
        let Self { kind, span, message } = self;
        // The message may quote the source, whose control characters must not reach a terminal.
        let shown =
            |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
        let message: String = message.chars().take(MESSAGE).map(shown).collect();
        let (Some(range), Some(text)) = (span.to_range(), text) else {
            return Error::new(kind, format_args!("{file_name}: {message}"));
        };
        let (before, after) = text.split_at(text.floor_char_boundary(range.start));
        let line = before.matches('\n').count() + 1;
        let before: Vec<char> = before.rsplit('\n').next().unwrap_or_default().chars().collect();
        let after = after.split('\n').next().unwrap_or_default();
        let column = before.len() + 1;
        let before = &before[before.len().saturating_sub(CONTEXT)..];
        let shown: String = (before.iter().copied().chain(after.chars().take(CONTEXT)))
            .map(|c| if c.is_control() { ' ' } else { c })
            .collect();
        let marked = after.char_indices().take(CONTEXT).take_while(|&(at, _)| at < range.len());
        let marks = " ".repeat(before.len()) + &"^".repeat(marked.count().max(1));
        Error::new(
            kind,
            format_args!(
                "{file_name}:{line}:{column}: {message}\n{line:>5} | {shown}\n      | {marks}"
            ),
        )
    }
}
