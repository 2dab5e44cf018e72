//! Results as a table and as JSON.

use serde_json::{Value, json};
use upright_bench::player::Result;
use upright_bench::workloads::{DIRECT, INDIRECT};

macro_rules! row {
    ($($(#[$doc:meta])* $field:ident: $kind:ty,)+) => {
        /// One library's medians on one workload, size and backend.
        pub struct Row { $($(#[$doc])* pub $field: $kind,)+ }

        impl Row {
            fn to_json(&self) -> String {
                let fields = [$(format!("\"{}\": {}", stringify!($field), json!(self.$field))),+];
                format!("{{{}}}", fields.join(", "))
            }

            fn from_json(row: &Value) -> Result<Self> {
                Ok(Self { $(
                    $field: serde_json::from_value(row[stringify!($field)].clone())
                        .map_err(|error| format!("{}: {error}", stringify!($field)))?,
                )+ })
            }
        }
    };
}

row! {
    workload: String,
    size: u32,
    backend: String,
    library: String,
    /// From the frame's start to the return of submit.
    cpu_us: f64,
    /// From the frame's start to its completion, in whichever variant completes first.
    wall_us: f64,
    /// What the GPU's timers give for the frame's passes.
    gpu_us: Option<f64>,
    /// Frames a second, with frames in flight.
    fps: Option<f64>,
    /// Of Rust's heap, during `cpu_us`.
    allocations: u64,
    gpu_bytes: Option<u64>,
    variant: String,
    frames: u64,
    checksum: String,
    device: String,
}

pub fn to_json(rows: &[Row]) -> String {
    format!("[\n{}\n]\n", rows.iter().map(Row::to_json).collect::<Vec<_>>().join(",\n"))
}

pub fn from_json(text: &str) -> Result<Vec<Row>> {
    serde_json::from_str::<Vec<Value>>(text)?.iter().map(Row::from_json).collect()
}

/// The rows of each workload, size and backend.
pub fn cells(rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    rows.chunk_by(|a, b| (&a.workload, a.size, &a.backend) == (&b.workload, b.size, &b.backend))
}

pub fn find<'a>(cell: &'a [Row], library: &str) -> Option<&'a Row> {
    cell.iter().find(|row| row.library == library)
}

/// A heading, a row's figure, and whether more is better.
type Column = (&'static str, fn(&Row) -> Option<f64>, bool);

const COLUMNS: [Column; 4] = [
    ("cpu", |row| Some(row.cpu_us), false),
    ("done", |row| Some(row.wall_us), false),
    ("gpu", |row| row.gpu_us, false),
    ("fps", |row| row.fps, true),
];

pub fn print(rows: &[Row]) {
    println!("Medians per frame, in microseconds. A ratio above 1 means that upright is faster.");
    let headings: String = COLUMNS.iter().map(|(name, ..)| format!("{name:>11}  ratio")).collect();
    println!(
        "workload            size backend library      variant       {headings}  allocs  GPU KiB"
    );
    for cell in cells(rows) {
        for row in cell {
            let upright = find(cell, "upright").filter(|_| row.library != "upright");
            let figures = COLUMNS.map(|(_, of, is_rate)| {
                let ratio = of(row).zip(upright.and_then(of)).map(|(other, own)| match is_rate {
                    true => format!("{:.2}", own / other),
                    false => format!("{:.2}", other / own),
                });
                let figure = of(row).map_or("-".into(), |figure| format!("{figure:.1}"));
                format!("{figure:>11} {:>6}", ratio.unwrap_or_default())
            });
            let Row { workload, size, backend, library, variant, allocations, .. } = row;
            let memory = row.gpu_bytes.map_or("-".into(), |bytes| (bytes / 1024).to_string());
            println!(
                "{workload:<17} {size:>6} {backend:<7} {library:<12} {variant:<14}{} \
                 {allocations:>7} {memory:>8}",
                figures.concat()
            );
        }
    }
}

/// Names the devices, and says how upright's cost per draw or pass grows with size, and how it
/// compares with itself.
pub fn print_summary(rows: &[Row]) {
    let mut devices: Vec<_> = rows.iter().map(|row| (&row.backend, &row.device)).collect();
    devices.sort();
    devices.dedup();
    println!();
    devices.iter().for_each(|(backend, device)| println!("{backend}: {device}"));
    for workload in ["draws", "meshes", "passes", "pass-objects", "tiny-passes", "planning"] {
        for backend in ["vulkan", "gl"] {
            let key = [workload, backend, "upright"];
            let own = |row: &&Row| [&row.workload, &row.backend, &row.library] == key;
            if let [.., middle, large] = rows.iter().filter(own).collect::<Vec<_>>()[..] {
                let each = |row: &Row| 1e3 * row.cpu_us / f64::from(row.size);
                let (before, after) = (each(middle), each(large));
                println!(
                    "{workload} on {backend}: {before:.0} ns each at {}, {after:.0} ns at {} ({:.2}x)",
                    middle.size,
                    large.size,
                    after / before
                );
            }
        }
    }
    for row in rows {
        if let Some(base) = baseline(rows, row) {
            println!(
                "{} {} on {}: {:.2}x the CPU time of {} {}, and {:.2}x the time to completion",
                row.workload,
                row.size,
                row.backend,
                row.cpu_us / base.cpu_us,
                base.workload,
                base.size,
                row.wall_us / base.wall_us
            );
        }
    }
}

/// The row that this one should cost as much as: the direct draws, or the same with no crowd.
fn baseline<'a>(rows: &'a [Row], row: &Row) -> Option<&'a Row> {
    let wanted = match (&*row.workload, row.size) {
        (INDIRECT, size) => (DIRECT, size),
        (_, 0) => return None,
        (workload, _) => (workload, 0),
    };
    rows.iter()
        .filter(|other| other.library == "upright" && row.library == "upright")
        .find(|other| (&*other.workload, other.size) == wanted && other.backend == row.backend)
}
