//! Runs the preprocessor, and answers its `#include`s.
//!
//! Every file that a directive names is read first, whatever `#if` it is in, so that the macros can
//! be weighed before they are expanded. A file that could not be read matters only once the
//! preprocessor asks for it. glslang knows each file by its index.

use super::dialect::{self, Version};
use super::{glslang, macros};
use crate::fault::{Fault, Outcome, fault, refuse};
use crate::front::input::Defines;
use crate::front::scan::scan;
use crate::limits::{MAX_FILES, MAX_INCLUDE_DEPTH, MAX_TOTAL_BYTES};
use crate::sources::Sources;
use naga::{ShaderStage, Span};
use std::collections::{HashMap, HashSet};
use std::fmt::Write;

/// How much the preprocessor may read, counting a file each time that it is included.
const MAX_READ_BYTES: usize = 8 * MAX_TOTAL_BYTES;

/// The preprocessed text, or else glslang's log.
pub fn preprocess(
    sources: &mut Sources,
    version: Version,
    stage: ShaderStage,
    defines: Defines,
) -> Outcome<Result<String, glslang::Log>> {
    let mut includes = Includes::default();
    while includes.prepared.len() < sources.files.len() {
        includes.read_next(sources);
    }
    let mut text = version.preamble() + "#extension GL_GOOGLE_include_directive : enable\n";
    defines.iter().for_each(|(name, value)| _ = writeln!(text, "#define {name} {value}"));
    macros::check(&text, sources)?;
    _ = write!(text, "#line 1 \"0\"\n{}", includes.prepared[0]);

    let mut fault = None;
    let preprocessed =
        glslang::preprocess(&text, stage, &mut |name, is_quoted, includer, depth| {
            // After a failure glslang asks again, as if the name were in angle brackets.
            let includer = fault.is_none().then(|| includer.parse().unwrap_or(0))?;
            let found = includes.enter(sources, &(includer, name.into(), is_quoted), depth);
            found.map_err(|why| fault = Some(why)).ok()
        });
    fault.map_or(Ok(preprocessed), Err)
}

/// The including file, the name, and whether that is in quotes.
type Directive = (usize, String, bool);

#[derive(Default)]
struct Includes {
    prepared: Vec<String>,
    targets: HashMap<Directive, (Span, Outcome<usize>)>,
    /// The files with `#pragma once`, and those of them that have been included.
    once: HashSet<usize>,
    spent: HashSet<usize>,
    /// The included files that the preprocessor is in.
    open: Vec<usize>,
    read_bytes: usize,
}

impl Includes {
    fn read_next(&mut self, sources: &mut Sources) {
        let index = self.prepared.len();
        let file = sources.files[index].clone();
        self.prepared.push(dialect::prepare(&file.text));
        let tokens = Vec::from_iter(scan(&file.text, false));
        for line in tokens.split(|token| token.0 == "\n") {
            let (open, start) = match line {
                [("#", _), ("include", _), (open @ ("\"" | "<"), at), ..] => (*open, at.end),
                [("#", _), ("pragma", _), ("once", _)] => {
                    self.once.insert(index);
                    continue;
                }
                _ => continue,
            };
            let is_quoted = open == "\"";
            let ends = [if is_quoted { '"' } else { '>' }, '\n'];
            let name = file.text[start..].split(ends).next().unwrap_or_default();
            let span = file.span(start..start + name.len());
            let folder = file.path.parent().filter(|_| is_quoted).unwrap_or(&sources.root);
            let path = folder.join(name.replace('\\', "/"));
            let directive = (index, dialect::ascii(name), is_quoted);
            self.targets.entry(directive).or_insert_with(|| (span, sources.open(&path)));
        }
    }

    /// The name and the text to give glslang.
    fn enter(
        &mut self,
        sources: &Sources,
        at: &Directive,
        depth: usize,
    ) -> Outcome<(String, String)> {
        let unknown = || fault!(Span::UNDEFINED, "the #include of {} must stand on one line", at.1);
        let (span, target) = self.targets.get(at).cloned().ok_or_else(unknown)?;
        let index = target.map_err(|fault: Fault| fault.at(span))?;
        self.open.truncate(depth.saturating_sub(1));
        if index == 0 || self.open.contains(&index) {
            let path = sources.files[index].path.display();
            refuse!(span, "{path} is already being included, so this makes a cycle");
        }
        if depth > MAX_INCLUDE_DEPTH {
            refuse!(Limit: span, "includes nest deeper than {MAX_INCLUDE_DEPTH}");
        }
        let is_spent = self.once.contains(&index) && !self.spent.insert(index);
        let text = if is_spent { "" } else { &self.prepared[index] };
        self.read_bytes += text.len().max(MAX_TOTAL_BYTES / MAX_FILES);
        if self.read_bytes > MAX_READ_BYTES {
            refuse!(Limit: span, "files are included too many times; give them #pragma once");
        }
        self.open.push(index);
        Ok((index.to_string(), text.into()))
    }
}
