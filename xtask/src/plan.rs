//! Running checks in named stages, and reporting on each.

use crate::Result;
use crate::process::children_cpu_seconds;
use std::time::{Duration, Instant};
use std::{ffi::OsString, fmt};

/// A name and a check.
pub type Stage = (&'static str, fn() -> Result);

/// The stages of a command.
pub struct Plan {
    /// These run alone.
    pub first: &'static [Stage],
    /// These follow.
    pub then: &'static [Stage],
    /// These run beside `then`.
    pub meanwhile: &'static [Stage],
}

impl Plan {
    /// The stages' names.
    pub fn names(&self) -> Vec<&'static str> {
        [self.first, self.then, self.meanwhile].into_iter().flatten().map(|it| it.0).collect()
    }

    /// Runs the named stages, or all, and goes on after one that fails.
    pub fn run(&self, wanted: &[OsString]) -> Result {
        let names = self.names();
        if let Some(unknown) = wanted.iter().find(|word| names.iter().all(|name| word != name)) {
            let names = names.join(" ");
            return Err(format!("there is no stage {unknown:?}; there are: {names}").into());
        }
        let run_each = |stages: &[Stage]| -> Vec<_> {
            let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|word| word == name);
            stages.iter().filter(|(name, _)| is_wanted(*name)).map(run_stage).collect()
        };
        let start = Instant::now();
        let mut rows = run_each(self.first);
        std::thread::scope(|scope| {
            let meanwhile = scope.spawn(|| run_each(self.meanwhile));
            rows.extend(run_each(self.then));
            rows.extend(meanwhile.join().expect("stages do not panic"));
        });
        let failed: Vec<_> = rows.iter().filter(|row| !row.passed).map(|row| row.name).collect();
        rows.push(Row { name: "all", passed: failed.is_empty(), time: start.elapsed() });
        println!();
        rows.iter().for_each(|row| println!("{row}"));
        if let Some(seconds) = children_cpu_seconds() {
            println!("{seconds:.0} s of CPU");
        }
        if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(" ")).into()) }
    }
}

fn run_stage(&(name, stage): &Stage) -> Row {
    println!("\n== {name}");
    let start = Instant::now();
    let passed = stage().inspect_err(|error| eprintln!("error: {error}")).is_ok();
    let row = Row { name, passed, time: start.elapsed() };
    println!("{row}");
    row
}

struct Row {
    name: &'static str,
    passed: bool,
    time: Duration,
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.passed { "ok" } else { "FAILED" };
        write!(f, "{:<12}{verdict:<7}{:7.1} s", self.name, self.time.as_secs_f64())
    }
}
