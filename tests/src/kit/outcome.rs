//! How a case ends.

use std::{fmt::Display, panic::Location};
use upright::{Capability, ErrorKind};

/// What a case, or a step of one, returns.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a case ended early.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// Something was wrong.
    Failed(String),
    /// The device lacks this. Only [`Context::require`](super::Context::require) says so.
    #[non_exhaustive]
    Skipped(Capability),
}

impl Stop {
    /// A failure at the caller's line.
    #[track_caller]
    pub fn fail(why: impl Display) -> Self {
        Self::Failed(format!("{}: {why}", Location::caller()))
    }

    /// Says which round of a loop failed: `.map_err(|stop| stop.during(format!("{format:?}")))`.
    pub fn during(self, what: impl Display) -> Self {
        match self {
            Self::Failed(why) => Self::Failed(format!("{what}: {why}")),
            skipped => skipped,
        }
    }
}

impl<E: std::error::Error> From<E> for Stop {
    #[track_caller]
    fn from(error: E) -> Self {
        Self::fail(format_args!("{error:?}"))
    }
}

/// Expects an error of this kind, whose message holds each of these words.
#[track_caller]
pub fn expect_error<T>(result: upright::Result<T>, kind: ErrorKind, words: &[&str]) -> Outcome {
    let Err(error) = result else {
        return Err(Stop::fail(format_args!("expected a {kind:?} error, got Ok")));
    };
    if error.kind() != kind {
        return Err(Stop::fail(format_args!("expected a {kind:?} error, got {error:?}")));
    }
    match words.iter().find(|word| !error.to_string().contains(*word)) {
        Some(word) => Err(Stop::fail(format_args!("expected \"{word}\" in {error:?}"))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_expected_error_needs_its_kind_and_its_words() {
        let zero = || Err::<(), _>(upright::Error::new(ErrorKind::Size, "width 0"));
        assert_eq!(expect_error(zero(), ErrorKind::Size, &["width", "0"]), Ok(()));
        assert!(expect_error(zero(), ErrorKind::Size, &["height"]).is_err());
        assert!(expect_error(zero(), ErrorKind::Format, &[]).is_err());
        assert!(expect_error(Ok(()), ErrorKind::Size, &[]).is_err());
    }
}
