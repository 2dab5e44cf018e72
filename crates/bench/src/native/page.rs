//! Results as Markdown tables inside a page of the manual.

use crate::report::{Row, cells, find};
use upright_bench::player::Result;
use upright_bench::workloads::WORKLOADS;

const START: &str = "<!-- results -->\n";
const END: &str = "<!-- end of results -->";

/// The rows of one workload at its small, middle and large size. Those that it lacks are empty.
type Line<'a> = [&'a [Row]; 3];
const SMALL: usize = 0;
const MIDDLE: usize = 1;
const LARGE: usize = 2;

/// A heading, and what stands under it.
type Column = (&'static str, Box<dyn Fn(Line<'_>) -> Option<String>>);

fn columns(time: &'static str) -> [Column; 12] {
    let ratio =
        |heading, size: usize, library: &'static str, of: fn(&Row) -> Option<f64>| -> Column {
            let value = move |line: Line<'_>| {
                let ratio = of(find(line[size], library)?)? / of(find(line[size], "upright")?)?;
                Some(if ratio < 10.0 { format!("{ratio:.2}") } else { format!("{ratio:.0}") })
            };
            (heading, Box::new(value))
        };
    let sizes = |line: Line<'_>| {
        let size = |at: usize| {
            let size = line[at].first()?.size;
            Some(if at == MIDDLE { format!("**{size}**") } else { size.to_string() })
        };
        Some((SMALL..=LARGE).filter_map(size).collect::<Vec<_>>().join(", "))
    };
    let own = |line: Line<'_>| {
        let time = find(line[MIDDLE], "upright")?.cpu_us;
        Some(if time < 10.0 { format!("**{time:.1}**") } else { format!("**{time:.0}**") })
    };
    let cpu = |row: &Row| Some(row.cpu_us);
    [
        ("Sizes", Box::new(sizes)),
        (time, Box::new(own)),
        ratio("wgpu", MIDDLE, "wgpu", cpu),
        ratio("wgpu, small", SMALL, "wgpu", cpu),
        ratio("wgpu, large", LARGE, "wgpu", cpu),
        ratio("blade", MIDDLE, "blade", cpu),
        ratio("raw", MIDDLE, "raw", cpu),
        ratio("wgpu, batched", MIDDLE, "wgpu-batched", cpu),
        ratio("raw, batched", MIDDLE, "raw-batched", cpu),
        ratio("wgpu, done", MIDDLE, "wgpu", |row| Some(row.wall_us)),
        ratio("wgpu, GPU", MIDDLE, "wgpu", |row| row.gpu_us),
        ratio("wgpu, in flight", MIDDLE, "wgpu", |row| row.fps.map(f64::recip)),
    ]
}

fn lines<'a>(rows: &'a [Row], backend: &str) -> Vec<(&'static str, Line<'a>)> {
    let line = |name, sizes: &[u32]| {
        let middle = sizes.len() / 2;
        [middle.checked_sub(1), Some(middle), Some(middle + 1)].map(|index| {
            let size = index.and_then(|index| sizes.get(index));
            let is_wanted = |row: &Row| {
                (&*row.workload, &*row.backend, Some(&row.size)) == (name, backend, size)
            };
            cells(rows).find(|cell| is_wanted(&cell[0])).unwrap_or_default()
        })
    };
    let all = WORKLOADS.iter().map(|it| (it.name, line(it.name, it.sizes)));
    all.filter(|(_, line)| !line[MIDDLE].is_empty()).collect()
}

fn table(rows: &[Row], backend: &str, time: &'static str) -> String {
    let lines = lines(rows, backend);
    let mut columns = Vec::from(columns(time));
    columns.retain(|(_, value)| lines.iter().any(|(_, line)| value(*line).is_some()));
    let headings: String = columns.iter().map(|(heading, _)| format!(" {heading} |")).collect();
    let mut text = format!("| Workload |{headings}\n|---|{}\n", "--:|".repeat(columns.len()));
    for (name, line) in lines {
        let value = |(_, value): &Column| format!(" {} |", value(line).unwrap_or_default());
        text += &format!("| {name} |{}\n", columns.iter().map(value).collect::<String>());
    }
    text
}

/// The page, with the tables between its two marks replaced.
pub fn updated(page: &str, rows: &[Row]) -> Result<String> {
    let parts = page.split_once(START).and_then(|(top, rest)| Some((top, rest.split_once(END)?.1)));
    let (top, bottom) = parts.ok_or_else(|| format!("the page lacks {START:?} or {END:?}"))?;
    let [vulkan, gl] = [table(rows, "vulkan", "Vulkan, µs"), table(rows, "gl", "GL, µs")];
    Ok(format!("{top}{START}\n{vulkan}\n{gl}\n{END}{bottom}"))
}
