//! Results as a table and as JSON.

use crate::Result;
use crate::workloads::{DIRECT, INDIRECT};
use serde_json::{Value, json};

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

const HEADER: &str = "\
Medians per frame, in microseconds. A ratio is that library's time over upright's.
workload             size backend library variant            cpu  ratio       wall  ratio   allocs  GPU KiB";

pub fn print(rows: &[Row]) {
    println!("{HEADER}");
    for cell in cells(rows) {
        let upright = find(cell, "upright");
        for row in cell {
            let Row { workload, size, backend, library, variant, cpu_us, wall_us, .. } = row;
            let ratio = |of: fn(&Row) -> f64| match upright {
                Some(upright) if library != "upright" => format!("{:.2}", of(row) / of(upright)),
                _ => String::new(),
            };
            let (cpu, wall) = (ratio(|row| row.cpu_us), ratio(|row| row.wall_us));
            let memory = row.gpu_bytes.map_or("-".into(), |bytes| (bytes / 1024).to_string());
            println!(
                "{workload:<18} {size:>6} {backend:<7} {library:<7} {variant:<11} {cpu_us:>10.1} \
                 {cpu:>6} {wall_us:>10.1} {wall:>6} {:>8} {memory:>8}",
                row.allocations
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
        .find(|other| (&*other.workload, other.size) == wanted && other.backend == row.backend)
}
