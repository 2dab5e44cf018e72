//! The text of a shader and of the files that it includes or imports.
//!
//! All reading goes through here, so that the limits on size hold for every language. The files
//! lie end to end in one range of offsets, so a span tells its file too.

use crate::fault::{Fault, Outcome, fault, refuse};
use crate::limits::{MAX_FILES, MAX_SOURCE_BYTES, MAX_TOTAL_BYTES};
use naga::Span;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use upright_core::{Error, Result};

pub type Resolver = dyn Fn(&Path) -> io::Result<Vec<u8>> + Send + Sync;

/// Reads no more than it takes to see that a file is too long.
pub fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

pub struct Sources<'a> {
    /// The shader itself is the first.
    pub files: Vec<Rc<File>>,
    /// Where paths start that are not relative to a file.
    #[cfg_attr(not(feature = "wesl"), allow(dead_code, reason = "plain WGSL names no file"))]
    pub root: PathBuf,
    name: String,
    resolver: Option<&'a Resolver>,
}

pub struct File {
    pub path: PathBuf,
    /// Empty for SPIR-V.
    pub text: String,
    start: usize,
}

impl File {
    pub fn span(&self, range: Range<usize>) -> Span {
        Span::from(self.start + range.start..self.start + range.end)
    }

    fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

impl<'a> Sources<'a> {
    pub fn new(
        path: &Path,
        bytes: &[u8],
        is_text: bool,
        root: &Path,
        resolver: Option<&'a Resolver>,
    ) -> Result<Self> {
        let name = path.to_string_lossy().into_owned();
        let text = check_size(bytes).and_then(|()| is_text.then(|| decode(bytes)).transpose());
        let text = text.map_err(|fault| fault.into_error(&name, None))?.unwrap_or_default();
        let files = vec![Rc::new(File { path: normalise(path), text, start: 0 })];
        Ok(Self { files, root: normalise(root), name, resolver })
    }

    /// The shader's path as it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Reads a file unless it has been read, and returns its index.
    #[cfg_attr(not(feature = "wesl"), allow(dead_code, reason = "plain WGSL names no file"))]
    pub fn open(&mut self, path: &Path) -> Outcome<usize> {
        let path = normalise(path);
        if let Some(index) = self.files.iter().position(|file| file.path == path) {
            return Ok(index);
        }
        let shown = path.display();
        let Some(resolver) = self.resolver else {
            refuse!(
                Span::UNDEFINED,
                "source given as text reads no files; for {shown}, compile a file or give a resolver"
            );
        };
        let start = self.files.last().map_or(0, |last| last.end() + 1);
        let too_much = || fault!(Limit: Span::UNDEFINED, "a shader may have {MAX_FILES} files and {MAX_TOTAL_BYTES} bytes in all");
        if self.files.len() == MAX_FILES {
            return Err(too_much());
        }
        let bytes =
            resolver(&path).map_err(|why| fault!(Span::UNDEFINED, "cannot read {shown}: {why}"))?;
        let text = check_size(&bytes).and_then(|()| decode(&bytes));
        let text =
            text.map_err(|it| Fault { message: format!("{shown}: {}", it.message), ..it })?;
        if start - self.files.len() + text.len() > MAX_TOTAL_BYTES {
            return Err(too_much());
        }
        self.files.push(Rc::new(File { path, text, start }));
        Ok(self.files.len() - 1)
    }

    /// Shows a fault in the file that it is in.
    pub fn error(&self, fault: Fault) -> Error {
        let Some(range) = fault.span.to_range() else { return fault.into_error(&self.name, None) };
        let index = self.files.partition_point(|file| file.start <= range.start) - 1;
        let file = &self.files[index];
        let name = if index == 0 { self.name.as_str().into() } else { file.path.to_string_lossy() };
        let start = range.start - file.start;
        let span = Span::from(start..start + range.len().max(1));
        Fault { span, ..fault }.into_error(&name, Some(&file.text))
    }
}

fn check_size(bytes: &[u8]) -> Outcome {
    if bytes.len() > MAX_SOURCE_BYTES {
        refuse!(Limit: Span::UNDEFINED, "a file may have at most {MAX_SOURCE_BYTES} bytes; split it");
    }
    Ok(())
}

/// Without a byte-order mark, and with `\n` line ends. Bytes that are not UTF-8 become a character
/// that every language ignores in a comment and refuses elsewhere.
fn decode(bytes: &[u8]) -> Outcome<String> {
    let text = String::from_utf8_lossy(bytes);
    if text.contains('\0') {
        refuse!(
            Span::UNDEFINED,
            "the text holds NUL bytes, as UTF-16 does; save the file as UTF-8"
        );
    }
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Works out `.` and `..`, so that each file has one name.
pub fn normalise(path: &Path) -> PathBuf {
    let mut parts = Vec::new();
    for part in path.components() {
        match (part, parts.last()) {
            (Component::CurDir, _) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.iter().collect()
}
