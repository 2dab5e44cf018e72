//! A [`Plan`] in Graphviz's DOT language.

use super::data::{Plan, Stored};
use super::text::{details, heading, image_name, quoted};
use crate::plan::Start;

pub(super) fn graphviz(plan: &Plan) -> String {
    let mut dot = String::from("digraph frame {\n  node [shape=box];\n");
    let mut writers = vec![Vec::<(Option<_>, usize)>::new(); plan.images.len()];
    for (index, step) in plan.steps.iter().enumerate() {
        let title = format!("{index} {}", heading(plan, step));
        dot += &format!(
            "  s{index} [label={}];\n",
            label([title].into_iter().chain(details(plan, step)))
        );
        if index > 0 {
            dot += &format!("  s{} -> s{index} [style=invis];\n", index - 1);
        }
        let loads = step.attachments.iter().filter_map(|drawn| match drawn.start {
            Start::Load => Some(drawn.part),
            Start::LoadTexture => drawn.texture,
            _ => None,
        });
        let mut used: Vec<_> = loads
            .map(|part| part.image)
            .chain(step.reads.iter().chain(&step.tile_reads).copied())
            .collect();
        used.sort_unstable();
        used.dedup();
        for image in used {
            for (_, writer) in &writers[image] {
                let name = label([image_name(plan, image).to_string()]);
                dot += &format!("  s{writer} -> s{index} [label={name}];\n");
            }
        }
        let kept = step.attachments.iter().filter(|drawn| {
            drawn.stored != Stored::No || plan.steps.get(index + 1).is_some_and(|next| next.on_tile)
        });
        let resolved = step.attachments.iter().filter_map(|drawn| drawn.resolve);
        for part in kept.map(|drawn| drawn.part).chain(resolved) {
            let place = Some((part.level, part.layer));
            writers[part.image].retain(|(known, _)| known.is_some() && *known != place);
            writers[part.image].push((place, index));
        }
        for image in &step.writes {
            writers[*image] = vec![(None, index)];
        }
    }
    for (index, name) in plan.dropped.iter().enumerate() {
        let text = label([format!("dropped {}", quoted(name))]);
        dot += &format!("  d{index} [label={text}, style=dashed];\n");
    }
    dot + "}\n"
}

/// Lines without control characters, as a left-aligned DOT string.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    // Graphviz reads at most 16 KB between two quotes.
    const PIECE: usize = 8000;
    let (mut text, mut piece) = (String::from('"'), 0);
    for line in lines {
        for letter in line.chars() {
            if text.len() - piece > PIECE {
                text += "\" + \"";
                piece = text.len();
            }
            match letter {
                '"' | '\\' => text.extend(['\\', letter]),
                '&' => text += "&amp;",
                _ => text.push(letter),
            }
        }
        text += "\\l";
    }
    text + "\""
}
