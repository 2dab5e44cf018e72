//! The `modules` stage: within each published crate, imports run one way, and a type has all its
//! methods in one file.
//!
//! One file uses another when its code or a private `use` names an item that the other defines.
//! Declaring a module or re-exporting an item is no use of it.

use super::outline::{self, Files, Module};
use super::resolve;
use crate::Result;
use crate::cargo::{CRATES, root};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::Path;

/// The crate that programs use. Its exported types may be extended from several files.
const FACADE: &str = "upright";

/// Checks every published crate, and prints what is wrong.
pub fn run() -> Result {
    let mut failed = Vec::new();
    for name in CRATES {
        let folder = root().join("crates").join(name).join("src");
        let files = |file: &Path| std::fs::read_to_string(folder.join(file)).ok();
        let faults = faults(&files, name == FACADE).map_err(|error| format!("{name}: {error}"))?;
        faults.iter().for_each(|fault| println!("{name}: {fault}"));
        failed.extend((!faults.is_empty()).then_some(name));
    }
    if failed.is_empty() { Ok(()) } else { Err(format!("tangled: {}", failed.join(" ")).into()) }
}

fn faults(files: Files, is_facade: bool) -> Result<Vec<String>> {
    let modules = outline::read(files)?;
    Ok([cycles(&uses(&modules)), scattered_types(&modules, is_facade)].concat())
}

/// For each file, the files that it uses, with the name of one item that it takes from each.
type Uses<'a> = BTreeMap<&'a Path, BTreeMap<&'a Path, String>>;

fn uses(modules: &[Module]) -> Uses<'_> {
    let mut uses = Uses::new();
    for (index, module) in modules.iter().enumerate() {
        let items = module.mentions.iter().flat_map(|path| resolve::items(modules, index, path));
        for (owner, item) in items.filter(|(owner, _)| modules[*owner].file != module.file) {
            uses.entry(&module.file).or_default().entry(&modules[owner].file).or_insert(item);
        }
    }
    uses
}

/// The shortest cycle through each file that is on one.
fn cycles(uses: &Uses) -> Vec<String> {
    let describe = |mut cycle: Vec<&Path>| {
        let least = (0..cycle.len()).min_by_key(|at| cycle[*at]).unwrap_or_default();
        cycle.rotate_left(least);
        let step = |at: usize| {
            let next = cycle[(at + 1) % cycle.len()];
            format!(" > {} ({})", shown(next), uses[cycle[at]][next])
        };
        format!("cycle: {}{}", shown(cycle[0]), (0..cycle.len()).map(step).collect::<String>())
    };
    let cycles = uses.keys().filter_map(|file| shortest_cycle(uses, file));
    cycles.map(describe).collect::<BTreeSet<_>>().into_iter().collect()
}

fn shortest_cycle<'a>(uses: &Uses<'a>, start: &'a Path) -> Option<Vec<&'a Path>> {
    let (mut routes, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(route) = routes.pop_front() {
        for next in uses.get(route.last()?).into_iter().flat_map(BTreeMap::keys) {
            if *next == start {
                return Some(route);
            }
            if seen.insert(*next) {
                routes.push_back([&route[..], &[next]].concat());
            }
        }
    }
    None
}

fn scattered_types(modules: &[Module], is_facade: bool) -> Vec<String> {
    let mut homes = BTreeMap::<_, BTreeSet<_>>::new();
    for (index, module) in modules.iter().enumerate() {
        for item in module.extended.iter().flat_map(|path| resolve::items(modules, index, path)) {
            homes.entry(item).or_default().insert(shown(&module.file));
        }
    }
    let is_exported = |item: &(usize, String)| {
        let name = std::slice::from_ref(&item.1);
        let shows = |at: usize| resolve::items(modules, at, name).contains(item);
        (0..modules.len()).any(|at| modules[at].is_public && shows(at))
    };
    homes.retain(|item, files| files.len() > 1 && !(is_facade && is_exported(item)));
    let describe =
        |((_, name), files)| format!("{name} has methods in {}", Vec::from_iter(files).join(", "));
    homes.into_iter().map(describe).collect()
}

fn shown(file: &Path) -> String {
    file.to_string_lossy().replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(sources: &[(&str, &str)], is_facade: bool) -> Vec<String> {
        let files = |file: &Path| {
            let found = sources.iter().find(|(name, _)| Path::new(name) == file);
            found.map(|(_, text)| text.to_string())
        };
        faults(&files, is_facade).unwrap()
    }

    /// A crate in which `a` uses `b`, and `b` also holds `code`.
    fn with_b(code: &str) -> Vec<String> {
        let lib = "mod a; mod b; pub use a::{A as Renamed, *};";
        let a = "use crate::b::B; pub struct A(B); pub const fn make() {} ids!(Made);
                 #[macro_export] macro_rules! shout { () => {} }";
        check(&[("lib.rs", lib), ("a.rs", a), ("b.rs", &format!("pub struct B; {code}"))], false)
    }

    #[test]
    fn every_way_to_name_an_item_closes_a_cycle() {
        for (code, item) in [
            ("use crate::a::A;", "A"),
            ("use super::{a::{self, A as _}};", "A"),
            ("use crate::Renamed;", "A"),
            ("use crate::Made;", "Made"),
            ("use crate::a; fn f() { a::make() }", "make"),
            ("use crate::*; fn f() { 0..make() }", "make"),
            ("pub use crate::A; fn f(_: A) {}", "A"),
            ("fn f() { use crate::{make}; }", "make"),
            ("fn f() { crate::shout!() }", "shout"),
            ("fn f<'a>() { let _ = ['\"', '\\'']; self::super::A::new() }", "A"),
            ("mod inner { const X: u8 = super::super::make(); }", "make"),
            ("#[cfg(not(test))] use crate::A;", "A"),
            ("#[cfg(test)] mod tests {} use crate::A;", "A"),
        ] {
            assert_eq!(with_b(code), [format!("cycle: a.rs > b.rs (B) > a.rs ({item})")], "{code}");
        }
    }

    #[test]
    fn what_is_not_code_is_no_use() {
        for code in [
            "",
            "/// See [`crate::A`].\n /* /* nested */ crate::A */ fn f() {}",
            r##"const TEXT: [&str; 2] = ["\" crate::A", r#"" crate::A"#];"##,
            "#[cfg(test)] mod tests { use crate::A; }",
            "#[cfg(all(test, unix))] mod tests;",
            "impl B { #[cfg(test)] fn f(_: crate::A) {} }",
            "pub(crate) use crate::a::A;",
            "use crate::*; fn f(make: B) { B.make() }",
            "use crate::*; use other::A; fn f(_: A) {}",
        ] {
            assert_eq!(with_b(code), [""; 0], "{code}");
        }
    }

    #[test]
    fn a_parent_may_not_both_use_and_serve_its_child() {
        let with_parent = |parent| {
            let child = ("p/c.rs", "use super::Shared; pub fn work() {}");
            check(&[("lib.rs", "mod p;"), ("p/mod.rs", parent), child], false)
        };
        assert_eq!(with_parent("mod c; pub use c::work; struct Shared;"), [""; 0]);
        assert_eq!(
            with_parent("mod c; struct Shared; fn f() { c::work() }"),
            ["cycle: p/c.rs > p/mod.rs (Shared) > p/c.rs (work)"]
        );
    }

    #[test]
    fn a_long_cycle_is_printed_once() {
        let sources = [
            ("lib.rs", "mod a; mod b; #[path = \"other.rs\"] mod c;"),
            ("a.rs", "pub type A = crate::b::B;"),
            ("b.rs", "pub type B = crate::c::C;"),
            ("other.rs", "pub struct C(Box<crate::a::A>);"),
        ];
        assert_eq!(check(&sources, false), ["cycle: a.rs > b.rs (B) > other.rs (C) > a.rs (A)"]);
    }

    #[test]
    fn methods_stay_in_one_file() {
        let with = |lib, b, is_facade| {
            let a = ("a.rs", "pub struct A<T>(T); impl<T> A<T> {}");
            check(&[("lib.rs", lib), a, ("b.rs", b)], is_facade)
        };
        let (private, exported) = ("mod a; mod b;", "mod a; mod b; pub use a::A;");
        let more = "impl<T: Fn() -> u8> crate::a::A<T> where T: for<'a> Copy {}";
        assert_eq!(with(private, more, true), ["A has methods in a.rs, b.rs"]);
        assert_eq!(with(exported, more, false), ["A has methods in a.rs, b.rs"]);
        assert_eq!(with(exported, more, true), [""; 0]);
        assert_eq!(with(private, "impl Drop for crate::a::A<u8> {}", true), [""; 0]);
        assert_eq!(with(private, "struct A; impl A {}", true), [""; 0]);
    }
}
