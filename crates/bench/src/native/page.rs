//! Results as Markdown tables inside a page of the manual.

use crate::report::{Row, cells};
use upright_bench::player::Result;

const START: &str = "<!-- results -->\n";
const END: &str = "<!-- end of results -->";

/// A heading, and what stands under it for the rows of one workload and size.
type Column = (String, Box<dyn Fn(&[Row]) -> Option<String>>);

fn find<'a>(rows: &'a [Row], backend: &str, library: &str) -> Option<&'a Row> {
    rows.iter().find(|row| row.backend == backend && row.library == library)
}

fn columns(backend: &'static str, api: &str) -> [Column; 9] {
    let ratio = |heading: &str, library: &'static str, of: fn(&Row) -> Option<f64>| -> Column {
        let value = move |rows: &[Row]| {
            let ratio = of(find(rows, backend, library)?)? / of(find(rows, backend, "upright")?)?;
            Some(if ratio < 10.0 { format!("{ratio:.2}") } else { format!("{ratio:.0}") })
        };
        (heading.into(), Box::new(value))
    };
    let own = move |rows: &[Row]| {
        let time = find(rows, backend, "upright")?.cpu_us;
        Some(if time < 10.0 { format!("**{time:.1}**") } else { format!("**{time:.0}**") })
    };
    [
        (format!("{api}, µs"), Box::new(own)),
        ratio("wgpu", "wgpu", |row| Some(row.cpu_us)),
        ratio("blade", "blade", |row| Some(row.cpu_us)),
        ratio("raw", "raw", |row| Some(row.cpu_us)),
        ratio("wgpu, batched", "wgpu-batched", |row| Some(row.cpu_us)),
        ratio("raw, batched", "raw-batched", |row| Some(row.cpu_us)),
        ratio("wgpu, done", "wgpu", |row| Some(row.wall_us)),
        ratio("wgpu, GPU", "wgpu", |row| row.gpu_us),
        ratio("wgpu, in flight", "wgpu", |row| row.fps.map(f64::recip)),
    ]
}

fn table(rows: &[Row], backend: &'static str, api: &str) -> String {
    let lines = || cells(rows).filter(|cell| cell[0].backend == backend);
    let columns: Vec<_> = columns(backend, api)
        .into_iter()
        .filter(|(_, value)| lines().any(|line| value(line).is_some()))
        .collect();
    let headings: String = columns.iter().map(|(heading, _)| format!(" {heading} |")).collect();
    let mut text =
        format!("| Workload | Size |{headings}\n|---|--:|{}\n", "--:|".repeat(columns.len()));
    for line in lines() {
        let value = |(_, value): &Column| format!(" {} |", value(line).unwrap_or_default());
        let values: String = columns.iter().map(value).collect();
        text += &format!("| {} | {} |{values}\n", line[0].workload, line[0].size);
    }
    text
}

/// The page, with the tables between its two marks replaced.
pub fn updated(page: &str, rows: &[Row]) -> Result<String> {
    let parts = page.split_once(START).and_then(|(top, rest)| Some((top, rest.split_once(END)?.1)));
    let (top, bottom) = parts.ok_or_else(|| format!("the page lacks {START:?} or {END:?}"))?;
    let [vulkan, gl] = [table(rows, "vulkan", "Vulkan"), table(rows, "gl", "GL")];
    Ok(format!("{top}{START}\n{vulkan}\n{gl}\n{END}{bottom}"))
}
