//! The command line, or in a browser the `arg` values of the page's query.

use crate::Result;
use lexopt::Arg;
use std::{ffi::OsString, fmt::Display, path::Path};

/// An option's spelling and help: `("--size WxH", "The picture's size")`. A spelling without
/// dashes is a positional argument.
pub type Flag = (&'static str, &'static str);

/// What an example was given.
pub struct Arguments(Vec<(&'static str, OsString)>);

impl Arguments {
    /// Refuses all that `flags` does not list. `None` means that help was asked for.
    pub(super) fn parse(words: Vec<OsString>, flags: &[Flag]) -> Result<Option<Self>> {
        let (mut parser, mut given) = (lexopt::Parser::from_args(words), Self(Vec::new()));
        let spellings = || flags.iter().map(|(flag, _)| flag.split_once(' ').unwrap_or((flag, "")));
        while let Some(word) = parser.next()? {
            let known = match &word {
                Arg::Long("help") | Arg::Short('h') => return Ok(None),
                Arg::Long(long) => spellings().find(|(name, _)| name.get(2..) == Some(long)),
                Arg::Short(_) => None,
                Arg::Value(_) => {
                    spellings().find(|(name, _)| !name.starts_with('-') && !given.has(name))
                }
            };
            let Some((name, placeholder)) = known else {
                return Err(format!("{}; --help lists the options", word.unexpected()).into());
            };
            let value = match word {
                Arg::Value(value) => value,
                _ if placeholder.is_empty() => OsString::new(),
                _ => parser.value().map_err(|_| format!("{name} needs a value: {placeholder}"))?,
            };
            given.0.push((name, value));
        }
        Ok(Some(given))
    }

    /// Whether an option was given.
    pub fn has(&self, name: &str) -> bool {
        self.path(name).is_some()
    }

    /// An option's last value, as a path.
    pub fn path(&self, name: &str) -> Option<&Path> {
        self.0.iter().rfind(|(given, _)| *given == name).map(|(_, value)| Path::new(value))
    }

    /// An option's last value. `expected` tells people what `parse` accepts.
    pub fn value<T>(
        &self,
        name: &str,
        expected: impl Display,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.path(name) else { return Ok(None) };
        let value = text.to_str().and_then(parse);
        Ok(Some(value.ok_or_else(|| format!("{name} cannot be {text:?}; give {expected}"))?))
    }

    /// The one of `choices` that an option names.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        self.value(name, format_args!("one of {}", names.join(", ")), |text| {
            let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
            chosen.map(|(_, value)| *value)
        })
    }
}

/// Two whole numbers with a separator between them.
pub(super) fn pair(text: &str, separators: &[char]) -> Option<[u32; 2]> {
    let (first, second) = text.split_once(separators)?;
    Some([first.trim().parse().ok()?, second.trim().parse().ok()?])
}
