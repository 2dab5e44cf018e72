//! Follows the tutorial as a reader would, and compares the files that result with the programs of
//! examples/tutorial, which `cargo xtask tutorial` runs.

use crate::markdown::{Part, links, parts, read};
use std::collections::{BTreeMap, BTreeSet};
use upright_manual::checkout;

const PAGE: &str = "docs/tutorial.md";
const PROGRAMS: &str = "examples/tutorial";

/// The reader's project: each file's text, by its path.
type Files = BTreeMap<String, String>;

/// Each hunk must fit exactly one place, or a reader could not tell where it goes.
fn apply(diff: &str, file: &mut String) {
    for hunk in diff.split("@@\n") {
        let without = |mark| -> String {
            let lines = hunk.lines().filter(|line| !line.starts_with(mark));
            lines.flat_map(|line| [line.get(1..).unwrap_or(""), "\n"]).collect()
        };
        let (old, new) = (without('+'), without('-'));
        assert_eq!(file.matches(&old).count(), 1, "places that fit this hunk:\n{hunk}");
        *file = file.replace(&old, &new);
    }
}

/// A block belongs to the file that the paragraph before it names last.
fn follow(files: &mut Files, before: &str, tag: &str, text: &str) {
    if tag == "sh" {
        for (from, to) in text.lines().filter_map(|it| it.strip_prefix("mv ")?.split_once(' ')) {
            let moved = files.remove(from).expect(from);
            files.insert(to.into(), moved);
        }
        return;
    }
    let path = before.rsplit('`').nth(1).unwrap_or_else(|| panic!("no file is named in: {before}"));
    match tag {
        "diff" => apply(text, files.get_mut(path).expect(path)),
        _ => drop(files.insert(path.into(), text.into())),
    }
}

fn assert_is_step(files: &Files, step: &str) {
    for (path, text) in files {
        let own = if path == "src/main.rs" { &format!("src/{step}.rs") } else { path };
        assert!(
            *text == read(&format!("{PROGRAMS}/{own}")),
            "step {step} leaves {path} as:\n{text}"
        );
    }
    let main = &files["src/main.rs"];
    let named =
        |before, after| main.split(before).skip(1).filter_map(move |it| it.split_once(after));
    let modules = named("mod ", ";").filter(|it| !it.0.contains('{'));
    let needed = (modules.map(|(name, _)| format!("src/{name}.rs")))
        .chain(named("path = \"", "\"").map(|(name, _)| format!("src/{name}")))
        .chain(named("include_shader!(\"", "\"").map(|(name, _)| format!("shaders/{name}")))
        .chain(main.contains("include_shader!").then(|| "build.rs".into()));
    for path in needed {
        assert!(files.contains_key(&path), "step {step} needs {path}");
    }
}

#[test]
fn following_the_text_gives_each_step_s_program() {
    let (mut files, mut before, mut steps) = (Files::new(), String::new(), Vec::new());
    for part in parts(PAGE) {
        match part {
            Part::Code { tag, text } => follow(&mut files, &before, &tag, &text),
            // A step ends with its picture.
            Part::Paragraph(text) if text.starts_with("![Step") => {
                let step =
                    links(&text).next().unwrap().replace("tutorial/", "").replace(".png", "");
                assert_is_step(&files, &step);
                steps.push(format!("{step}.rs"));
            }
            Part::Paragraph(text) => before = text,
        }
    }
    let sources = checkout(PROGRAMS).join("src").read_dir().unwrap();
    let mut programs: Vec<_> =
        sources.flat_map(|it| it.unwrap().file_name().into_string()).collect();
    programs.retain(|name| name.starts_with(|first: char| first.is_ascii_digit()));
    programs.sort();
    assert_eq!(steps, programs);
}

#[test]
fn the_text_adds_the_crates_that_the_programs_are_built_with() {
    let (page, manifest) = (read(PAGE), read(&format!("{PROGRAMS}/Cargo.toml")));
    let entries = manifest.split_once("[dependencies]").unwrap().1.lines();
    let entries: BTreeMap<_, _> = entries
        .filter(|line| !line.starts_with('['))
        .filter_map(|line| line.split_once([' ', '.']))
        .collect();
    let mut added = BTreeSet::new();
    for command in page.lines().filter_map(|line| line.strip_prefix("cargo add ")) {
        let wanted = command.split(' ').next().unwrap();
        let (name, version) = wanted.split_once('@').unzip();
        let name = name.unwrap_or(wanted);
        let features = command.split_once("--features ").map(|(_, list)| list.split(','));
        for word in features.into_iter().flatten().chain(version) {
            assert!(entries[name].contains(&format!("\"{word}\"")), "{name} lacks {word}");
        }
        added.insert(name);
    }
    assert_eq!(added, entries.into_keys().collect());
}
