//! Reads a crate's files into a list of modules: what each defines, imports and names in its code.
//!
//! Items under `#[cfg(test)]` are left out, and every other configuration counts at once.

use super::tokens::{self, Token, Token::*};
use crate::Result;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// Gives the text of a file under the crate's `src`, if there is such a file.
pub type Files<'a> = &'a dyn Fn(&Path) -> Option<String>;

/// The segments of a path such as `crate::a::B`.
pub type Segments = Vec<String>;

/// A module, which is a file or a block in one. Modules refer to each other by index.
#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub parent: Option<usize>,
    /// Whether other crates can name it.
    pub is_public: bool,
    pub children: Vec<(String, usize)>,
    pub items: BTreeSet<String>,
    /// The macros that `#[macro_export]` puts at the crate's root.
    pub exported_macros: BTreeSet<String>,
    /// The words given to macros that stand where an item would, and so may define any of them.
    pub macro_words: BTreeSet<String>,
    /// Each imported name with its path. A glob's name is `*`.
    pub imports: Vec<(String, Segments)>,
    /// The paths in its code and in its imports, but not in its re-exports.
    pub mentions: BTreeSet<Segments>,
    /// The types that it gives inherent methods.
    pub extended: Vec<Segments>,
}

/// A crate's modules, the root first.
pub fn read(files: Files) -> Result<Vec<Module>> {
    let root = Module { file: "lib.rs".into(), is_public: true, ..Module::default() };
    let source = files(&root.file).ok_or("there is no lib.rs")?;
    let mut reader = Reader { files, modules: vec![root] };
    reader.items(0, Path::new(""), &tokens::split(&source))?;
    Ok(reader.modules)
}

struct Reader<'a> {
    files: Files<'a>,
    modules: Vec<Module>,
}

impl Reader<'_> {
    /// Reads a module whose children's files are in `folder`.
    fn items(&mut self, index: usize, folder: &Path, mut rest: &[Token]) -> Result {
        while !rest.is_empty() {
            let mut attributes = Vec::new();
            while let [Mark('#'), Group('[', inside), after @ ..]
            | [Mark('#'), Mark('!'), Group('[', inside), after @ ..] = rest
            {
                attributes.push(&inside[..]);
                rest = after;
            }
            let item;
            (item, rest) = split_item(rest);
            if attributes.iter().any(|attribute| is_for_tests(attribute)) {
                continue;
            }
            let (is_public, is_shared, item) = match item {
                [first, Group('(', _), item @ ..] if first.word() == "pub" => (false, true, item),
                [first, item @ ..] if first.word() == "pub" => (true, true, item),
                _ => (false, false, item),
            };
            match item {
                [first, Word(name), Group(_, body)] if first.word() == "mod" => {
                    let child = self.add(index, name, self.modules[index].file.clone(), is_public);
                    self.items(child, &folder.join(name), body)?;
                }
                [first, Word(name), _] if first.word() == "mod" => {
                    for (file, folder) in self.locate(index, &folder.join(name), &attributes) {
                        let source = (self.files)(&file).ok_or(format!("there is no {file:?}"))?;
                        let child = self.add(index, name, file, is_public);
                        self.items(child, &folder, &tokens::split(&source))?;
                    }
                }
                [first, tree @ .., _] if first.word() == "use" => {
                    import(&mut self.modules[index], Vec::new(), tree, is_shared);
                }
                _ => {
                    define(&mut self.modules[index], item, &attributes);
                    scan(&mut self.modules[index], item);
                }
            }
        }
        Ok(())
    }

    fn add(&mut self, parent: usize, name: &str, file: PathBuf, is_public: bool) -> usize {
        let (child, is_public) = (self.modules.len(), is_public && self.modules[parent].is_public);
        self.modules[parent].children.push((name.into(), child));
        self.modules.push(Module { file, parent: Some(parent), is_public, ..Module::default() });
        child
    }

    /// The files that `mod name;` may stand for, each with the folder of its children. `usual` is
    /// that folder where no attribute gives a path.
    fn locate(
        &self,
        parent: usize,
        usual: &Path,
        attributes: &[&[Token]],
    ) -> Vec<(PathBuf, PathBuf)> {
        let given = attributes.iter().filter_map(|attribute| path_in(attribute));
        let given = given.map(|path| self.modules[parent].file.with_file_name(path));
        let given: Vec<_> = given.map(|file| (file.clone(), file.with_file_name(""))).collect();
        if !given.is_empty() {
            return given;
        }
        let beside = Some(usual.with_extension("rs")).filter(|file| (self.files)(file).is_some());
        vec![(beside.unwrap_or(usual.join("mod.rs")), usual.into())]
    }
}

/// The path in `path = ".."` or `cfg_attr(.., path = "..")`.
fn path_in(attribute: &[Token]) -> Option<&str> {
    match attribute {
        [name, Group(_, inside)] if name.word() == "cfg_attr" => path_in(inside),
        [.., key, _, Text(path)] if key.word() == "path" => Some(path),
        _ => None,
    }
}

/// The first item, and the rest.
fn split_item(tokens: &[Token]) -> (&[Token], &[Token]) {
    let is_last = |at: &usize| match tokens[*at] {
        Mark(';') => true,
        Group('{', _) => tokens.get(at + 1) != Some(&Mark(';')),
        _ => false,
    };
    tokens.split_at((0..tokens.len()).find(is_last).map_or(tokens.len(), |at| at + 1))
}

/// Whether this is `cfg(test)`, or `cfg(all(..))` with `test` among its terms.
fn is_for_tests(attribute: &[Token]) -> bool {
    match attribute {
        [name, Group(_, inside)] if name.word() == "cfg" => is_for_tests(inside),
        [name, Group(_, terms)] if name.word() == "all" => {
            terms.split(|token| *token == Mark(',')).any(is_for_tests)
        }
        [term] => term.word() == "test",
        _ => false,
    }
}

fn import(module: &mut Module, mut path: Segments, tree: &[Token], is_reexport: bool) {
    let mut alias = None;
    for (at, token) in tree.iter().enumerate() {
        match token {
            Word(word) if word == "as" => {
                alias = tree.get(at + 1).map(|name| name.word().to_owned());
                break;
            }
            Word(word) if word == "self" && !path.is_empty() => {}
            Word(word) => path.push(word.clone()),
            Mark('*') => alias = Some("*".into()),
            Group(_, branches) => {
                let branches = branches.split(|token| *token == Mark(','));
                for branch in branches.filter(|branch| !branch.is_empty()) {
                    import(module, path.clone(), branch, is_reexport);
                }
                return;
            }
            _ => {}
        }
    }
    if !is_reexport {
        module.mentions.insert(path.clone());
    }
    module.imports.extend(alias.or(path.last().cloned()).map(|name| (name, path)));
}

fn define(module: &mut Module, item: &[Token], attributes: &[&[Token]]) {
    const KINDS: [&str; 8] = ["struct", "enum", "union", "trait", "type", "fn", "const", "static"];
    let is_modifier = |word: &str| ["fn", "unsafe", "async", "extern", "mut"].contains(&word);
    match item {
        [first, Mark('!'), Word(name), ..] if first.word() == "macro_rules" => {
            module.items.insert(name.clone());
            if attributes.iter().any(|words| words[0].word() == "macro_export") {
                module.exported_macros.insert(name.clone());
            }
        }
        [first, head @ .., Group('{', _)] if first.word() == "impl" => {
            let mut depth = 0;
            let mut is_outside_angles = |at: &usize| {
                let is_arrow = *at > 0 && head[at - 1] == Mark('-');
                depth += i32::from(head[*at] == Mark('<'));
                depth -= i32::from(head[*at] == Mark('>') && !is_arrow);
                depth == 0 && !head[*at].word().is_empty()
            };
            let words = (0..head.len()).filter(&mut is_outside_angles).map(|at| head[at].word());
            let path: Segments =
                words.take_while(|word| *word != "where").map(Into::into).collect();
            if !path.iter().any(|word| word == "for") {
                module.extended.push(path);
            }
        }
        [.., Mark('!'), Group('{', inside)] | [.., Mark('!'), Group(_, inside), Mark(';')]
            if !item.contains(&Mark('=')) =>
        {
            module.macro_words.extend(inside.iter().map(|token| token.word().to_owned()));
        }
        _ => {
            let names =
                |pair: &&[Token]| KINDS.contains(&pair[0].word()) && !is_modifier(pair[1].word());
            module.items.extend(item.windows(2).find(names).map(|pair| pair[1].word().to_owned()));
        }
    }
}

/// Notes every path in some code.
fn scan(module: &mut Module, mut rest: &[Token]) {
    while let [first, after @ ..] = rest {
        rest = after;
        match (first, after) {
            (Mark('#'), [Group('[', attribute), item @ ..]) => {
                let is_function = split_item(item).0.iter().any(|token| token.word() == "fn");
                rest =
                    if is_for_tests(attribute) && is_function { split_item(item).1 } else { item };
            }
            (Mark('.'), [Mark('.'), after @ ..]) => rest = after,
            // Fields, methods, parameters and new names are not paths.
            (Mark('.') | Colons, [Word(_), after @ ..]) => rest = after,
            (Word(_), [Mark(':'), ..]) => {}
            (Word(word), [Word(_), after @ ..]) if word == "fn" => rest = after,
            (Word(word), [Word(_), ..]) if word == "use" => {
                let tree;
                (tree, rest) = split_item(after);
                import(module, Vec::new(), tree, false);
            }
            (Word(word), _) => {
                let mut path = vec![word.clone()];
                while let [Colons, Word(word), after @ ..] = rest {
                    path.push(word.clone());
                    rest = after;
                }
                module.mentions.insert(path);
            }
            (Group(_, inside), _) => scan(module, inside),
            _ => {}
        }
    }
}
