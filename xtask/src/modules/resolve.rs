//! Finds the module that defines what a path names, through imports, re-exports and globs.

use super::outline::Module;

/// What a path names within the crate.
#[derive(Clone, PartialEq)]
pub enum Named {
    /// A module.
    Module(usize),
    /// An item, with the module that defines it.
    Item(usize, String),
}

/// The items that `path` names, seen from the module `from`, each with the module that defines it.
/// There are several where configurations differ, and none for a module or another crate's item.
pub fn items(modules: &[Module], from: usize, path: &[String]) -> Vec<(usize, String)> {
    let item = |named| if let Named::Item(at, name) = named { Some((at, name)) } else { None };
    Resolver { modules, open: Vec::new() }.path(from, path).into_iter().filter_map(item).collect()
}

struct Resolver<'a> {
    modules: &'a [Module],
    /// The look-ups under way, since imports may lead in a circle.
    open: Vec<(usize, &'a str)>,
}

impl<'a> Resolver<'a> {
    fn path(&mut self, from: usize, path: &'a [String]) -> Vec<Named> {
        let mut found = vec![Named::Module(from)];
        for (at, segment) in path.iter().enumerate() {
            let module = |named: &_| if let Named::Module(at) = named { Some(*at) } else { None };
            let scopes: Vec<usize> = found.iter().filter_map(module).collect();
            // What follows an item is one of its methods or variants.
            if !scopes.is_empty() {
                found =
                    scopes.iter().flat_map(|scope| self.name(*scope, segment, at > 0)).collect();
            }
        }
        found
    }

    /// What a name means in a module. `is_there` says that a path has led to it, so that a name
    /// that is nowhere to be seen must come from one of the module's macros.
    fn name(&mut self, scope: usize, name: &'a str, is_there: bool) -> Vec<Named> {
        let module = &self.modules[scope];
        match name {
            "crate" => return vec![Named::Module(0)],
            "self" => return vec![Named::Module(scope)],
            "super" => return module.parent.map(Named::Module).into_iter().collect(),
            _ => {}
        }
        let children = module.children.iter().filter(|(child, _)| child == name);
        let mut found: Vec<_> = children.map(|(_, child)| Named::Module(*child)).collect();
        let item = |at| Named::Item(at, name.to_owned());
        found.extend(module.items.contains(name).then(|| item(scope)));
        if scope == 0 {
            let exports = |at: &usize| self.modules[*at].exported_macros.contains(name);
            found.extend((1..self.modules.len()).filter(exports).map(item));
        }
        if self.open.contains(&(scope, name)) {
            return found;
        }

        self.open.push((scope, name));
        let imports = |name| module.imports.iter().filter(move |(imported, _)| imported == name);
        for (_, path) in imports(name) {
            found.extend(self.path(scope, path));
        }
        let is_imported = imports(name).next().is_some();
        if found.is_empty() && !is_imported {
            for (_, path) in imports("*").filter(|(_, path)| starts_here(module, path)) {
                for source in self.path(scope, path) {
                    if let Named::Module(source) = source {
                        found.extend(self.name(source, name, false));
                    }
                }
            }
        }
        self.open.pop();

        let may_define = is_there && !module.macro_words.is_empty();
        if found.is_empty() && !is_imported && (may_define || module.macro_words.contains(name)) {
            found.push(item(scope));
        }
        found
    }
}

/// Whether a glob's path can lead into this crate. Looking for other crates' names through every
/// glob would take very long.
fn starts_here(module: &Module, path: &[String]) -> bool {
    let first = path.first().map_or("", String::as_str);
    ["crate", "self", "super"].contains(&first)
        || module.children.iter().any(|(name, _)| name == first)
        || module.imports.iter().any(|(name, _)| name == first)
}
