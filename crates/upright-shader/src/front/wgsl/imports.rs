//! Links WESL's imports and settles its conditions, with the `wesl` crate, into plain WGSL.
//!
//! `wesl` prints the result afresh, so each token is traced back to its file for errors.

use crate::fault::{Fault, Outcome, fault, refuse};
use crate::front::input::Defines;
use crate::front::parsed::Origins;
use crate::front::scan::{first_wesl, tokens};
use crate::limits::{self, MAX_INCLUDE_DEPTH};
use crate::sources::{File, Sources};
use naga::Span;
use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::rc::Rc;
use wesl::syntax::{GlobalDeclaration, ImportContent, PathOrigin, TranslationUnit};
use wesl::{CompileOptions, EscapeMangler, Mangler, ModulePath, ResolveError};

pub struct Linked {
    pub text: String,
    pub origins: Origins,
    /// The names of imported declarations, by the names that keep them apart.
    names: HashMap<String, String>,
}

impl Linked {
    pub fn unmangled(&self, message: &str) -> String {
        let words = message.split_inclusive(|c: char| !c.is_alphanumeric() && c != '_');
        let restore = |part: &str| {
            let word = part.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
            self.names.get(word).map_or(part.into(), |name| part.replacen(word, name, 1))
        };
        words.map(restore).collect::<Vec<String>>().concat()
    }

    /// Programs know bindings and overrides by name.
    pub fn restore_names(&self, module: &mut naga::Module) {
        let globals = module.global_variables.iter_mut().map(|(_, it)| &mut it.name);
        let overrides = module.overrides.iter_mut().map(|(_, it)| &mut it.name);
        globals.chain(overrides).flatten().for_each(|name| *name = self.unmangled(name));
    }
}

/// None for plain WGSL.
pub fn link(sources: &mut Sources, defines: Defines) -> Outcome<Option<Linked>> {
    let first = sources.files[0].clone();
    if first_wesl(&first.text).is_none() {
        return Ok(None);
    }
    let within = first.path.strip_prefix(&sources.root).ok();
    let within = within.or(first.path.file_name().map(AsRef::as_ref)).unwrap_or(&first.path);
    let within = within.with_extension("");
    let parts = within.iter().map(|part| part.to_string_lossy().into_owned());
    let root = ModulePath::new(PathOrigin::Absolute, parts.collect());
    let mut options = CompileOptions { validate: false, keep_root: true, ..Default::default() };
    options
        .features
        .flags
        .extend(defines.iter().map(|(name, it)| (name.clone(), (it != "0").into())));

    let state = State {
        sources,
        root: root.clone(),
        modules: Vec::new(),
        names: HashMap::new(),
        fault: None,
    };
    let loader = Loader(RefCell::new(state));
    let compiled = wesl::compile(&root, &loader, &loader, &options);
    let state = loader.0.into_inner();
    match compiled {
        Ok(compiled) => Ok(Some(state.print(&compiled.syntax))),
        Err(error) => Err(state.fault.clone().unwrap_or_else(|| state.explain(error))),
    }
}

struct Module {
    path: ModulePath,
    file: Rc<File>,
    /// The modules that its imports may name.
    imports: Vec<ModulePath>,
    depth: usize,
}

struct State<'a, 'b> {
    sources: &'a mut Sources<'b>,
    root: ModulePath,
    modules: Vec<Module>,
    /// By mangled name, the module and the name in it.
    names: HashMap<String, (ModulePath, String)>,
    /// Why a module could not be loaded, which `wesl`'s errors cannot carry.
    fault: Option<Fault>,
}

struct Loader<'a, 'b>(RefCell<State<'a, 'b>>);

impl wesl::Resolver for Loader<'_, '_> {
    fn resolve_source<'a>(&'a self, path: &ModulePath) -> Result<Cow<'a, str>, ResolveError> {
        self.resolve_module(path).map(|unit| unit.to_string().into())
    }

    fn resolve_module(&self, path: &ModulePath) -> Result<TranslationUnit, ResolveError> {
        let mut state = self.0.borrow_mut();
        state.load(path).map_err(|fault| {
            state.fault = Some(fault.at(state.mention(path.last().unwrap_or_default())));
            ResolveError::ModuleNotFound(path.clone(), String::new())
        })
    }
}

impl Mangler for Loader<'_, '_> {
    fn mangle(&self, path: &ModulePath, item: &str) -> String {
        let name = EscapeMangler.mangle(path, item);
        self.0.borrow_mut().names.insert(name.clone(), (path.clone(), item.into()));
        name
    }
}

impl State<'_, '_> {
    fn module(&self, path: &ModulePath) -> Option<&Module> {
        self.modules.iter().find(|module| module.path == *path)
    }

    /// Where the latest module that has this word says it first.
    fn mention(&self, word: &str) -> Span {
        self.modules.iter().rev().find_map(|it| find(&it.file, word)).unwrap_or_default()
    }

    fn load(&mut self, path: &ModulePath) -> Outcome<TranslationUnit> {
        if !path.origin.is_absolute() {
            refuse!(
                Span::UNDEFINED,
                "{path} is in another package; start it with package or super"
            );
        }
        let file = self.sources.root.join(PathBuf::from_iter(&path.components));
        let index = match *path == self.root {
            true => 0,
            false => match self.sources.open(&file.with_extension("wesl")) {
                Err(why) if why.message.starts_with("cannot read") => {
                    self.sources.open(&file.with_extension("wgsl"))?
                }
                other => other?,
            },
        };
        let file = self.sources.files[index].clone();
        let words = tokens(&file.text, true).into_iter();
        limits::check_nesting(words.map(|(word, range)| (word, file.span(range))))?;
        let unit = (file.text.parse::<TranslationUnit>())
            .map_err(|why| fault!(file.span(why.span.range()), "{}", why.error))?;

        let mut imports = Vec::new();
        for import in &unit.imports {
            let start = import.path.as_ref().map(|start| path.join_path(start));
            start.inspect(|start| named_by(&import.content, start, &mut imports));
        }
        let importers = self.modules.iter().filter(|module| module.imports.contains(path));
        let depth = importers.map(|module| module.depth + 1).max().unwrap_or(0);
        if depth > MAX_INCLUDE_DEPTH {
            refuse!(Limit: Span::UNDEFINED, "imports nest deeper than {MAX_INCLUDE_DEPTH}");
        }
        self.modules.push(Module { path: path.clone(), file, imports, depth });
        self.check_cycle(path).map(|()| unit)
    }

    /// A new cycle goes through the module that was loaded last.
    fn check_cycle(&self, last: &ModulePath) -> Outcome {
        let Some(Module { imports, file, .. }) = self.module(last) else { return Ok(()) };
        let mut seen = HashSet::new();
        for first in imports {
            let mut pending = vec![first];
            while let Some(path) = pending.pop() {
                if path == last {
                    let span = find(file, first.last().unwrap_or_default()).unwrap_or_default();
                    refuse!(span, "{first} leads back to {last}, so this import makes a cycle");
                }
                let module = self.module(path).filter(|_| seen.insert(path));
                pending.extend(module.iter().flat_map(|module| &module.imports));
            }
        }
        Ok(())
    }

    fn explain(&self, error: wesl::Error) -> Fault {
        let wesl::Diagnostic { error, detail } = error.into();
        let module = self.module(detail.module_path.as_ref().unwrap_or(&self.root));
        let span = match (&*error, module.zip(detail.span)) {
            (_, Some((module, span))) => module.file.span(span.range()),
            (wesl::Error::ImportError(wesl::ImportError::MissingDecl(_, name)), _) => {
                self.mention(name)
            }
            _ => Span::UNDEFINED,
        };
        fault!(span, "{error}")
    }

    /// The root's declarations keep their order. Imported ones are sorted, since `wesl` gives them
    /// in an order that changes from run to run.
    fn print(&self, unit: &TranslationUnit) -> Linked {
        let directives = unit.global_directives.iter().map(|it| format!("{it}\n"));
        let mut directives = Vec::from_iter(directives);
        directives.sort();
        directives.dedup();
        let names =
            self.names.iter().map(|(mangled, it)| (mangled.clone(), it.1.clone())).collect();
        let origins = vec![(0, Span::UNDEFINED)];
        let mut linked = Linked { text: directives.concat(), origins, names };

        let mut sorted = BTreeMap::new();
        for (index, declaration) in unit.global_declarations.iter().enumerate() {
            let name = name_of(declaration.node());
            let imported = name.as_ref().and_then(|name| self.names.get_key_value(name));
            let module = name.and(self.module(imported.map_or(&self.root, |it| &it.1.0)));
            sorted.insert((imported.map(|it| it.0), index), (declaration, module));
        }
        for (declaration, module) in sorted.into_values() {
            let (printed, range) = (format!("{declaration}\n"), declaration.span().range());
            let source = module.and_then(|it| Some((&it.file, it.file.text.get(range.clone())?)));
            // The nth of a word in the print is taken to be the nth in the source.
            let mut places = HashMap::<&str, VecDeque<Span>>::new();
            for (file, (word, at)) in source
                .iter()
                .flat_map(|it| tokens(it.1, true).into_iter().map(|token| (it.0, token)))
            {
                let span = file.span(range.start + at.start..range.start + at.end);
                places.entry(word).or_default().push_back(span);
            }
            let mut span = source.map_or(Span::UNDEFINED, |it| it.0.span(range));
            for (word, at) in tokens(&printed, true) {
                let word = linked.names.get(word).map_or(word, String::as_str);
                span = places.get_mut(word).and_then(VecDeque::pop_front).unwrap_or(span);
                linked.origins.push((linked.text.len() + at.start, span));
            }
            linked.text += &printed;
        }
        linked
    }
}

fn name_of(declaration: &GlobalDeclaration) -> Option<String> {
    match declaration {
        GlobalDeclaration::Declaration(it) => Some(it.ident.to_string()),
        GlobalDeclaration::TypeAlias(it) => Some(it.ident.to_string()),
        GlobalDeclaration::Struct(it) => Some(it.ident.to_string()),
        GlobalDeclaration::Function(it) => Some(it.ident.to_string()),
        _ => None,
    }
}

fn find(file: &File, word: &str) -> Option<Span> {
    tokens(&file.text, true).into_iter().find(|token| token.0 == word).map(|it| file.span(it.1))
}

/// An imported item may be a declaration of the module before it, or a module itself.
fn named_by(content: &ImportContent, path: &ModulePath, found: &mut Vec<ModulePath>) {
    match content {
        ImportContent::Item(item) => {
            found.extend([path.clone(), path.clone().join([item.ident.to_string()])])
        }
        ImportContent::Collection(imports) => imports.iter().for_each(|import| {
            named_by(&import.content, &path.clone().join(import.path.iter().cloned()), found)
        }),
    }
}
