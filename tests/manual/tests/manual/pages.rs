use crate::markdown::{Part, links, parts, read};
use std::path::Path;
use upright_manual::checkout;

fn docs() -> impl Iterator<Item = String> {
    let names = checkout("docs").read_dir().unwrap().map(|file| file.unwrap().file_name());
    names.map(|name| format!("docs/{}", name.display())).filter(|page| page.ends_with(".md"))
}

fn pages() -> impl Iterator<Item = String> {
    docs().chain(["README.md", "examples/README.md", "CONTRIBUTING.md"].map(String::from))
}

fn paragraphs(page: &str) -> impl Iterator<Item = String> + use<> {
    parts(page).into_iter().filter_map(|part| match part {
        Part::Paragraph(text) => Some(text),
        Part::Code { .. } => None,
    })
}

/// The names by which links reach a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: String| {
        let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        title.chars().filter(|it| it.is_alphanumeric() || "-_".contains(*it)).collect()
    };
    paragraphs(page).filter(|text| text.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_its_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        let folder = Path::new(&page).parent().unwrap();
        for paragraph in paragraphs(&page) {
            for link in links(&paragraph).filter(|link| !link.contains("://")) {
                let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
                let file = if file.is_empty() { page.clone().into() } else { folder.join(file) };
                let file = file.to_str().unwrap();
                let has_anchor =
                    || anchor.is_empty() || anchors(file).iter().any(|it| it == anchor);
                if !(checkout(file).exists() && has_anchor()) {
                    broken.push(format!("{page}: {link}"));
                }
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = read("README.md");
    let missing: Vec<_> = docs().filter(|page| !links(&readme).any(|it| it == page)).collect();
    assert!(missing.is_empty(), "{missing:?}");
}

#[test]
fn no_rust_block_escapes_the_compiler() {
    let is_excused = |part: &Part| matches!(part, Part::Code { tag, .. } if tag.contains("ignore"));
    let excused: Vec<_> = pages().filter(|page| parts(page).iter().any(is_excused)).collect();
    assert!(excused.is_empty(), "{excused:?} have ignored blocks");
}
