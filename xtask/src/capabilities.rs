//! `cargo xtask capabilities`: the tables of docs/capabilities.md, from each driver's `caps()`.

use crate::Result;
use crate::cargo::{Build, root};
use crate::conformance::CONFORMANCE;
use crate::process::Run;
use std::fs;

const PAGE: &str = "docs/capabilities.md";
/// Holds what `upright-conformance --caps` printed on other machines, a file for each column.
const RECORDED: &str = "docs/capabilities";
const MARKER: &str = "<!-- `cargo xtask capabilities` writes all that follows. -->\n";

/// A device's name, and its lines of `table | row | cell`.
type Column = (String, String);

/// Rewrites the page's tables.
pub fn run() -> Result {
    let mut columns = Vec::new();
    for file in fs::read_dir(root().join(RECORDED)).into_iter().flatten() {
        let path = file?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        columns.push((name, fs::read_to_string(path)?));
    }
    columns.sort();
    for driver in CONFORMANCE.usual_drivers() {
        let lines =
            CONFORMANCE.session(Build::Alone, driver, &["--caps".into()])?.command.read()?;
        columns.push((driver.name.into(), lines));
    }
    let page = fs::read_to_string(root().join(PAGE))?;
    let head = page.lines().take_while(|line| *line != MARKER.trim_end());
    let head: String = head.map(|line| format!("{line}\n")).collect();
    Ok(fs::write(root().join(PAGE), head + MARKER + &tables(&columns))?)
}

fn tables(columns: &[Column]) -> String {
    let names: Vec<_> = columns.iter().map(|(name, _)| &**name).collect();
    let mut text = String::new();
    for table in ["Capabilities", "Limits", "Formats"] {
        let rule = "---|".repeat(names.len() + 1);
        text += &format!("\n## {table}\n\n| | {} |\n|{rule}\n", names.join(" | "));
        let mut rows: Vec<(String, String)> = Vec::new();
        // The last column is from a driver here, so it has today's rows.
        for (row, _) in columns.last().into_iter().flat_map(|column| cells(column, table)) {
            let cell = |column| cells(column, table).find(|c| c.0 == row).map_or("?", |c| c.1);
            let line = columns.iter().map(cell).collect::<Vec<_>>().join(" | ");
            match rows.iter_mut().find(|(_, other)| table == "Formats" && *other == line) {
                Some((alike, _)) => *alike += &format!(" {row}"),
                None => rows.push((row.into(), line)),
            }
        }
        text.extend(rows.iter().map(|(row, line)| format!("| {row} | {line} |\n")));
    }
    text += "\n## Devices\n\n| Column | Device and driver |\n|---|---|\n";
    for column in columns {
        text.extend(
            cells(column, "Devices").map(|(_, about)| format!("| {} | {about} |\n", column.0)),
        );
    }
    text
}

fn cells<'a>(column: &'a Column, table: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let lines = column.1.lines();
    lines.filter_map(move |line| line.strip_prefix(table)?.strip_prefix(" | ")?.split_once(" | "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn alike_formats_share_a_row_and_an_old_column_admits_its_gaps() {
        let old = "noise\nFormats | A | S\nFormats | B | S";
        let new = "Formats | A | R\nFormats | C | R\nFormats | B | R";
        let text = tables(&[("old".into(), old.into()), ("new".into(), new.into())]);
        assert!(text.contains("|---|---|---|\n| A B | S | R |\n| C | ? | R |\n"), "{text}");
    }
}
