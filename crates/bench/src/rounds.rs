//! Lets the contenders take turns, round after round.
//!
//! A turn is a new process that plays every cell, so only one device is ever open. That keeps
//! GL contexts, heaps and crashes apart, and other contexts' work out of the completion times.

use crate::libraries::{CONTENDERS, Contender};
use crate::report::Row;
use crate::worker::Sample;
use crate::workloads::{STARTUP, Workload};
use crate::{Options, Result};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};

const TURN_MILLISECONDS: u32 = 25;
/// A contender sits out a round of a cell that has taken it this long for each round so far.
const CELL_TIME: Duration = Duration::from_millis(160);
const PATIENCE: Duration = Duration::from_secs(30);
/// A variant that is this much slower than another of its library plays no further round.
const HOPELESS: f64 = 1.3;
const CPU: usize = 0;
const WALL: usize = 1;
const ALLOCATIONS: usize = 2;

struct Worker {
    process: Child,
    replies: Receiver<Value>,
}

impl Worker {
    fn start(contender: &Contender) -> Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .args(["--worker", contender.backend, contender.library, contender.variant])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(process.stdout.take().ok_or("no pipe")?).lines();
        let (sender, replies) = channel();
        // Drivers may print lines of their own.
        let mut parsed = lines.map_while(|line| line.ok()).flat_map(|line| line.parse::<Value>());
        std::thread::spawn(move || parsed.try_for_each(|reply| sender.send(reply)));
        Ok(Self { process, replies })
    }

    fn ask(&mut self, request: &str) -> Result<Value> {
        let input = self.process.stdin.as_mut().ok_or("no pipe")?;
        input.write_all(format!("{request}\n").as_bytes())?;
        match self.replies.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Disconnected) => {
                Err(format!("its process ended ({})", self.process.wait()?).into())
            }
            reply => Ok(reply?),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A clean exit lets a profiler write its data.
        self.process.stdin = None;
        if self.replies.recv_timeout(Duration::from_secs(5)) == Err(RecvTimeoutError::Timeout) {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

/// One contender on one workload and size.
struct Entry {
    workload: &'static Workload,
    size: u32,
    contender: &'static Contender,
    playing: bool,
    spent: Duration,
    samples: Vec<Sample>,
    device: String,
    checksum: String,
    gpu_bytes: Option<u64>,
}

impl Entry {
    fn name(&self) -> String {
        format!("{} {}, {}", self.workload.name, self.size, self.contender.name())
    }

    fn play(&mut self, slot: &mut Option<Worker>, run: &str) -> Result<()> {
        let mut worker = slot.take().map_or_else(|| Worker::start(self.contender), Ok)?;
        let loaded = worker.ask(&format!("load {} {}", self.workload.name, self.size))?;
        self.playing = !loaded.is_null();
        if self.playing {
            self.device = loaded["device"].as_str().unwrap_or_default().into();
            let began = Instant::now();
            let mut timed = if self.workload.name == STARTUP { loaded } else { worker.ask(run)? };
            self.spent += began.elapsed();
            if self.samples.is_empty() {
                let checked = worker.ask("check")?;
                self.checksum = checked["checksum"].as_str().unwrap_or_default().into();
                self.gpu_bytes = checked["gpu_bytes"].as_u64();
            }
            self.samples.extend(serde_json::from_value::<Vec<Sample>>(timed["samples"].take())?);
        }
        *slot = Some(worker);
        Ok(())
    }

    fn median(&self, field: usize) -> f64 {
        let mut values: Vec<_> = self.samples.iter().map(|sample| sample[field]).collect();
        values.sort_by(f64::total_cmp);
        values.get(values.len() / 2).copied().unwrap_or(f64::INFINITY)
    }

    fn same_cell(&self, other: &Self) -> bool {
        (self.workload.name, self.size) == (other.workload.name, other.size)
    }

    fn same_library(&self, other: &Self) -> bool {
        let key = |entry: &Self| (entry.contender.backend, entry.contender.library);
        self.same_cell(other) && key(self) == key(other)
    }
}

fn fastest(variants: &[Entry], field: usize) -> &Entry {
    let quicker = |a: &&Entry, b: &&Entry| a.median(field).total_cmp(&b.median(field));
    variants.iter().min_by(quicker).expect("a chunk is not empty")
}

/// All that is measured, and how often something went wrong.
pub struct Bench {
    entries: Vec<Entry>,
    pub failures: usize,
}

impl Bench {
    pub fn new(options: &Options) -> Self {
        let mut entries = Vec::new();
        for (workload, size) in options.cells() {
            let plays = |&&Contender { backend, library, .. }: &&Contender| {
                (library == "upright" || workload.peers.contains(&library))
                    && options.backends.admits(backend)
                    && options.libraries.admits(library)
            };
            entries.extend(CONTENDERS.iter().filter(plays).map(|contender| Entry {
                workload,
                size,
                contender,
                playing: true,
                spent: Duration::ZERO,
                samples: Vec::new(),
                device: String::new(),
                checksum: String::new(),
                gpu_bytes: None,
            }));
        }
        Self { entries, failures: 0 }
    }

    /// Plays one contender's cells. A failure costs one cell, but a stall ends the run: the GPU
    /// may have hung.
    pub fn turn(&mut self, contender: &Contender, round: u32, frames: Option<u32>) -> Result<()> {
        let run = frames.map_or(format!("run 1 {TURN_MILLISECONDS}"), |n| format!("run {n} 0"));
        let mut worker = None;
        let own = |entry: &&mut Entry| {
            let has_time = frames.is_some() || entry.spent < CELL_TIME * round;
            entry.playing && has_time && entry.contender.name() == contender.name()
        };
        for entry in self.entries.iter_mut().filter(own) {
            let Err(error) = entry.play(&mut worker, &run) else { continue };
            if error.is::<RecvTimeoutError>() {
                return Err(format!("{}: no answer in {PATIENCE:?}", entry.name()).into());
            }
            eprintln!("error: {}: {error}", entry.name());
            (entry.playing, self.failures) = (false, self.failures + 1);
        }
        Ok(())
    }

    pub fn drop_slow_variants(&mut self) {
        for variants in self.entries.chunk_by_mut(Entry::same_library) {
            let [cpu, wall] = [CPU, WALL].map(|at| HOPELESS * fastest(variants, at).median(at));
            for entry in variants {
                entry.playing &= entry.median(CPU) <= cpu || entry.median(WALL) <= wall;
            }
        }
    }

    /// Every variant of every library, on both backends, must have drawn the same pictures.
    pub fn compare_pictures(&mut self) {
        for cell in self.entries.chunk_by(Entry::same_cell) {
            let drawn = || cell.iter().filter(|entry| !entry.checksum.is_empty());
            if drawn().zip(drawn().skip(1)).any(|(a, b)| a.checksum != b.checksum) {
                eprintln!("error: the pictures differ");
                drawn().for_each(|entry| eprintln!("  {} {}", entry.checksum, entry.name()));
                self.failures += 1;
            }
        }
    }

    /// Each library's fastest variant in each cell.
    pub fn rows(&self) -> Vec<Row> {
        let row = |variants: &[Entry]| {
            let entry = fastest(variants, CPU);
            Row {
                workload: entry.workload.name.into(),
                size: entry.size,
                backend: entry.contender.backend.into(),
                library: entry.contender.library.into(),
                variant: entry.contender.variant.into(),
                device: entry.device.clone(),
                cpu_us: entry.median(CPU),
                wall_us: fastest(variants, WALL).median(WALL),
                allocations: entry.median(ALLOCATIONS) as u64,
                gpu_bytes: entry.gpu_bytes,
                frames: entry.samples.len() as u64,
                checksum: entry.checksum.clone(),
            }
        };
        self.entries.chunk_by(Entry::same_library).map(row).filter(|row| row.frames > 0).collect()
    }
}
