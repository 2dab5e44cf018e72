//! The headline workloads as an SVG bar chart.

use crate::report::{Row, cells};
use std::fmt::Write;
use upright_bench::player::Result;

const SHOWN: [(&str, u32, &str); 4] = [
    ("draws", 10_000, "10,000 draws"),
    ("town", 15_000, "A game's frame"),
    ("passes", 200, "200 passes"),
    ("static", 10_000, "10,000 recorded draws"),
];
const BACKENDS: [(&str, &str); 2] = [("vulkan", "Vulkan"), ("gl", "OpenGL ES")];
const COLUMN: usize = 420;
const BAR: f64 = 235.0;
const LINE: usize = 20;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

pub fn svg(rows: &[Row]) -> Result<String> {
    let (mut body, mut top) = (String::new(), 60);
    for (workload, size, title) in SHOWN {
        let mut lines = 0;
        for (column, (backend, api)) in BACKENDS.into_iter().enumerate() {
            let wanted = |cell: &&[Row]| {
                (&*cell[0].workload, cell[0].size, &*cell[0].backend) == (workload, size, backend)
            };
            let Some(cell) = cells(rows).find(wanted) else { continue };
            let left = 16 + column * COLUMN;
            writeln!(
                body,
                r#"<text x="{left}" y="{top}" font-weight="bold">{title}, {api}</text>"#
            )?;
            let mut cell: Vec<_> = cell.iter().filter(|row| row.library != "unbatched").collect();
            cell.sort_by(|a, b| a.cpu_us.total_cmp(&b.cpu_us));
            let slowest = cell[cell.len() - 1].cpu_us;
            for (line, row) in (1..).zip(&cell) {
                let (x, y) = (left + 95, top + line * LINE);
                let width = (BAR * row.cpu_us / slowest).max(1.0);
                let fill = if row.library == "upright" { "#1a6fd4" } else { "#a4adb8" };
                writeln!(
                    body,
                    r#"<text x="{left}" y="{y}">{}</text><rect x="{x}" y="{}" width="{width:.1}" height="14" fill="{fill}"/><text x="{:.1}" y="{y}">{:.0} µs</text>"#,
                    escaped(&row.library),
                    y - 12,
                    x as f64 + width + 6.0,
                    row.cpu_us,
                )?;
            }
            lines = lines.max(cell.len() + 2);
        }
        top += lines * LINE;
    }
    if body.is_empty() {
        return Err("the chart needs draws, town, passes or static at their middle size".into());
    }
    let (width, height, device) = (2 * COLUMN + 16, top - LINE, escaped(&rows[0].device));
    Ok(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="16" y="26" font-size="15">CPU time per frame on {device} (shorter is better)</text>
{body}</svg>
"##
    ))
}
