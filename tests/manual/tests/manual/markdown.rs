//! Just enough Markdown for these checks.

use upright_manual::checkout;

pub enum Part {
    /// Lines with no empty one between them.
    Paragraph(String),
    /// A fenced block. `tag` is what follows its opening fence.
    Code { tag: String, text: String },
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(checkout(path)).unwrap_or_else(|why| panic!("{path}: {why}"))
}

pub fn parts(page: &str) -> Vec<Part> {
    let (text, mut parts) = (read(page), Vec::new());
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(tag) = line.trim_start().strip_prefix("```") {
            let inside = lines.by_ref().take_while(|line| line.trim() != "```");
            parts.push(Part::Code {
                tag: tag.into(),
                text: inside.flat_map(|it| [it, "\n"]).collect(),
            });
        } else if !line.is_empty() {
            let mut paragraph = line.to_owned();
            while let Some(line) = lines.next_if(|it| !it.is_empty() && !it.contains("```")) {
                paragraph.extend(["\n", line]);
            }
            parts.push(Part::Paragraph(paragraph));
        }
    }
    parts
}

/// Where the links and pictures of a paragraph lead.
pub fn links(paragraph: &str) -> impl Iterator<Item = &str> {
    paragraph.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0))
}
