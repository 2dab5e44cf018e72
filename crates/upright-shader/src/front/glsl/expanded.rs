//! Preprocessed GLSL, and the way back from each place in it to the source.

use super::dialect::{self, RENAMED, Version};
use super::structs;
use crate::fault::{Fault, Outcome, fault, refuse};
use crate::front::scan::{Token, depths, tokens};
use crate::limits::{self, MAX_TOTAL_BYTES};
use crate::sources::{File, Sources};
use naga::{ShaderStage, Span};
use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

pub struct Expanded {
    /// Without `#line`, so glslang counts its lines as they are.
    pub text: String,
    lines: Vec<Line>,
}

struct Line {
    start: usize,
    source: SourceLine,
}

#[derive(Clone)]
pub struct SourceLine {
    file: Rc<File>,
    range: Range<usize>,
}

/// Finds the lines of the source by their numbers.
pub struct SourceLines(Vec<(Rc<File>, Vec<usize>)>);

/// Where a global name is declared.
#[derive(Clone, Copy)]
pub struct Declared {
    /// Rises with each declaration.
    pub order: usize,
    pub span: Span,
    pub has_binding: bool,
}

impl SourceLines {
    pub fn new(sources: &Sources) -> Self {
        let starts = |text: &str| {
            [0].into_iter().chain(text.match_indices('\n').map(|it| it.0 + 1)).collect()
        };
        Self(sources.files.iter().map(|file| (file.clone(), starts(&file.text))).collect())
    }

    /// The nearest line, if the file has none of this number.
    fn get(&self, file: usize, number: usize) -> SourceLine {
        let (file, starts) = self.0.get(file).unwrap_or(&self.0[0]);
        let index = number.clamp(1, starts.len()) - 1;
        let end = starts.get(index + 1).map_or(file.text.len(), |next| next - 1);
        SourceLine { file: file.clone(), range: starts[index]..end }
    }

    /// The first error in the preprocessor's log.
    pub fn explain(&self, log: &str) -> Fault {
        let said = Said::new(log);
        // Column 0 is the end of the line before.
        let line = said.place.map(|[file, line, column]| {
            self.get(file, line.saturating_sub(usize::from(column == 0)))
        });
        fault!(line.map_or(Span::UNDEFINED, |line| line.find(said.token, 0)), "{}", said.message)
    }
}

impl SourceLine {
    /// The nth of a word, or else the whole line.
    fn find(&self, word: &str, nth: usize) -> Span {
        let Range { start, end } = self.range;
        let tokens = tokens(&self.file.text[start..end], false);
        let word = word.strip_prefix(RENAMED).unwrap_or(word);
        let found = tokens.iter().filter(|token| token.0 == word).take(nth + 1).last();
        let (first, last) = (found.or(tokens.first()), found.or(tokens.last()));
        let range = first.zip(last).map_or(0..1, |(first, last)| first.1.start..last.1.end);
        self.file.span(start + range.start..start + range.end)
    }
}

impl Expanded {
    pub fn new(
        output: &str,
        sources: &SourceLines,
        version: Version,
        stage: ShaderStage,
    ) -> Outcome<Self> {
        if output.len() > MAX_TOTAL_BYTES {
            refuse!(Limit: Span::UNDEFINED, "the shader expands to more than {MAX_TOTAL_BYTES} bytes");
        }
        let (mut text, mut lines) = (String::new(), Vec::new());
        let (mut file, mut number) = (0, 1);
        let redirected = dialect::redirect_biased_comparisons(output);
        let mut declarations = version.declarations(output).to_owned();
        declarations.extend(redirected.as_ref().map(|_| dialect::BIASED_COMPARISON));
        let (names_sampler, output) =
            (dialect::names_sampler(output), redirected.as_deref().unwrap_or(output));
        for line in output.lines() {
            let words = Vec::from_iter(line.split_whitespace().take(3));
            match words[..] {
                ["#line", next, ref name @ ..] => {
                    let name =
                        name.first().and_then(|name| name.strip_prefix('"')?.strip_suffix('"'));
                    file = name.and_then(|name| name.parse().ok()).unwrap_or(file);
                    number = next.parse().unwrap_or(number);
                    continue;
                }
                [] | ["#pragma", ..] => {}
                _ if line.contains("<bad token>") => {
                    let source = sources.get(file, number);
                    let words = tokens(&source.file.text[source.range.clone()], false);
                    let word = words.iter().map(|it| it.0).find(|word| !word.is_ascii());
                    let span = source.find(word.unwrap_or("$"), 0);
                    refuse!(span, "this has a character that may stand only in a comment");
                }
                [first, ..] => {
                    lines.push(Line { start: text.len(), source: sources.get(file, number) });
                    if !first.starts_with('#') {
                        text += &std::mem::take(&mut declarations);
                    }
                    text.extend([&version.respell(line, stage, names_sampler), "\n"]);
                }
            }
            number += 1;
        }
        let expanded = Self { text, lines };
        let tokens = tokens(&expanded.text, false);
        let checked = limits::check_nesting(tokens.iter().map(|it| (it.0, it.1.clone().into())));
        checked.and_then(|()| structs::check(&tokens)).map_err(|fault| Fault {
            span: expanded.token_at(fault.span.to_range().unwrap_or_default().start),
            ..fault
        })?;
        Ok(expanded)
    }

    /// The source of each line, from the first.
    pub fn line_spans(&self) -> Vec<Span> {
        self.lines.iter().map(|line| line.source.find("", 0)).collect()
    }

    fn line_text(&self, index: usize) -> &str {
        let end = self.lines.get(index + 1).map_or(self.text.len(), |next| next.start);
        &self.text[self.lines[index].start..end]
    }

    /// The source of the token that starts at or last before an offset.
    fn token_at(&self, offset: usize) -> Span {
        let index = self.lines.partition_point(|line| line.start <= offset).saturating_sub(1);
        self.word_before(index, offset - self.lines[index].start, "")
    }

    /// The source of the last `word` that starts by a column, or else of the last token that does.
    fn word_before(&self, index: usize, column: usize, word: &str) -> Span {
        let mut before = tokens(self.line_text(index), false);
        before.retain(|token| token.1.start <= column);
        let is_there = before.iter().any(|token| token.0 == word);
        let word = if is_there { word } else { before.last().map_or("", |token| token.0) };
        let count = before.iter().filter(|token| token.0 == word).count();
        self.lines[index].source.find(word, count.saturating_sub(1))
    }

    /// The first error in the compiler's log.
    pub fn explain(&self, log: &str) -> Fault {
        let Said { place, token, message } = Said::new(log);
        let span = match place {
            Some([_, line, column]) if (1..=self.lines.len()).contains(&line) => {
                self.word_before(line - 1, column.saturating_sub(1), token)
            }
            Some(_) => self.token_at(self.text.len()),
            // The linker names a function at most.
            None => {
                let declarations = self.declarations();
                let mut names = log.split_whitespace().filter_map(|word| word.split_once('('));
                names.find_map(|name| Some(declarations.get(name.0)?.span)).unwrap_or_default()
            }
        };
        fault!(span, "{}", message.replace(RENAMED, ""))
    }

    /// Each word that stands outside all brackets, at the first place where it does.
    pub fn declarations(&self) -> HashMap<&str, Declared> {
        let tokens = tokens(&self.text, false);
        let mut found = HashMap::new();
        let (mut has_binding, mut is_function) = (false, false);
        for (order, (depth, (word, range))) in depths(&tokens).zip(&tokens).enumerate() {
            let follows = |before: &str| order > 0 && tokens[order - 1].0 == before;
            let precedes =
                |after: &str| tokens.get(order + 1).is_some_and(|it: &Token| it.0 == after);
            match (depth, *word) {
                (1, "binding") => has_binding |= precedes("="),
                (0, "{") => is_function = follows(")"),
                (0, ";") => has_binding = false,
                (0, "}") => has_binding &= !is_function,
                (0, word) => _ = found.entry(word).or_insert((order, range.start, has_binding)),
                _ => {}
            }
        }
        let declared = |(word, (order, at, has_binding))| {
            (word, Declared { order, span: self.token_at(at), has_binding })
        };
        found.into_iter().map(declared).collect()
    }
}

/// The first error of a log, which reads `ERROR: file:line:column: 'token' : message`.
struct Said<'a> {
    place: Option<[usize; 3]>,
    token: &'a str,
    message: String,
}

impl<'a> Said<'a> {
    fn new(log: &'a str) -> Self {
        let mut lines = log.lines().skip_while(|line| !line.starts_with("ERROR: "));
        let first = lines.next().map_or(log, |line| &line["ERROR: ".len()..]);
        let located = first.split_once(": '").and_then(|(place, rest)| {
            let numbers = place.split(':').map(|number| number.parse().unwrap_or(0));
            Some((Vec::from_iter(numbers).try_into().ok()?, rest.split_once("' : ")?))
        });
        let Some((place, (token, message))) = located else {
            let first = first.split_once(" stage: ").map_or(first, |it| it.1);
            let more = lines.take_while(|line| line.starts_with(' '));
            let words = [first].into_iter().chain(more).flat_map(str::split_whitespace);
            return Self { place: None, token: "", message: Vec::from_iter(words).join(" ") };
        };
        let message = Vec::from_iter(message.split_whitespace()).join(" ");
        let message = if token.is_empty() { message } else { format!("`{token}`: {message}") };
        Self { place: Some(place), token, message }
    }
}
