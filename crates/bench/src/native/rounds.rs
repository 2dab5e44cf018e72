//! Lets the contenders take turns, round after round.
//!
//! A turn is a new process that plays the cells, so only one device is ever open. That keeps
//! GL contexts, heaps and crashes apart, and other contexts' work out of the completion times.

use crate::contenders::{CONTENDERS, Contender};
use crate::options::Options;
use crate::report::Row;
use crate::stopwatch::Sample;
use serde_json::{Value, from_value};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::{Duration, Instant};
use upright_bench::player::Result;
use upright_bench::workloads::{PIPELINES, STARTUP, Workload};

const GAMES: [&str; 3] = ["town", "city", "arena"];
const TURN_MILLISECONDS: u32 = 25;
/// A contender sits out a round of a cell that has taken it this long for each round so far.
const CELL_TIME: Duration = Duration::from_millis(300);
/// In a turn of fixed time, frames that take more microseconds are timed only on the CPU.
const SLOW_FRAME: f64 = 150_000.0;
/// What keeps drivers from loading shaders that an earlier process compiled.
const NO_SHADER_CACHE: [(&str, &str); 2] =
    [("__GL_SHADER_DISK_CACHE", "0"), ("MESA_SHADER_CACHE_DISABLE", "true")];
/// A variant that is this much slower than another of its library plays no further round.
const HOPELESS: f64 = 1.3;
const CPU: usize = 0;
const WALL: usize = 1;
const ALLOCATIONS: usize = 2;

struct Worker {
    process: Child,
    replies: Receiver<Value>,
    patience: Duration,
}

impl Worker {
    fn start(contender: &Contender, environment: &[(&str, &str)], patience: u32) -> Result<Self> {
        let mut process = Command::new(std::env::current_exe()?)
            .args(["--worker", contender.backend, contender.library, contender.variant])
            .envs(environment.iter().copied().chain(contender.environment()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(process.stdout.take().ok_or("no pipe")?).lines();
        let (sender, replies) = channel();
        // Drivers and validation layers may print lines of their own.
        let parse = |line: String| line.parse::<Value>().map_err(|_| eprintln!("{line}"));
        let mut parsed = lines.map_while(|line| line.ok()).flat_map(parse);
        std::thread::spawn(move || parsed.try_for_each(|reply| sender.send(reply)));
        Ok(Self { process, replies, patience: Duration::from_secs(patience.into()) })
    }

    fn ask(&mut self, request: &str) -> Result<Value> {
        let input = self.process.stdin.as_mut().ok_or("no pipe")?;
        input.write_all(format!("{request}\n").as_bytes())?;
        match self.replies.recv_timeout(self.patience) {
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
    gpu_times: Vec<f64>,
    rates: Vec<f64>,
    device: String,
    checksum: String,
    gpu_bytes: Option<u64>,
}

impl Entry {
    fn name(&self) -> String {
        format!("{} {}, {}", self.workload.name, self.size, self.contender.name())
    }

    fn play(&mut self, slot: &mut Option<Worker>, options: &Options) -> Result<()> {
        let is_cold = self.workload.name == PIPELINES;
        // What a game leaves in wgpu's device slows the cells after it.
        let plays_alone = is_cold || GAMES.contains(&self.workload.name);
        if plays_alone {
            *slot = None;
        }
        let environment = if is_cold { &NO_SHADER_CACHE[..] } else { &[] };
        let mut worker = slot
            .take()
            .map_or_else(|| Worker::start(self.contender, environment, options.patience), Ok)?;
        let mut loaded = worker.ask(&format!("load {} {}", self.workload.name, self.size))?;
        self.playing = !loaded.is_null();
        if self.playing {
            self.device = loaded["device"].as_str().unwrap_or_default().into();
            if is_cold || self.workload.name == STARTUP {
                let [first]: [Sample; 1] = from_value(loaded["samples"].take())?;
                self.samples.push(first);
                self.spent += Duration::from_secs_f64(first[WALL] / 1e6);
            } else {
                self.measure(&mut worker, options)?;
            }
            if self.checksum.is_empty() {
                let checked = worker.ask("check")?;
                self.checksum = checked["checksum"].as_str().unwrap_or_default().into();
                self.gpu_bytes = checked["gpu_bytes"].as_u64();
            }
        }
        *slot = (!plays_alone).then_some(worker);
        Ok(())
    }

    fn measure(&mut self, worker: &mut Worker, options: &Options) -> Result<()> {
        let span = match options.frames {
            Some(frames) => format!("{} 0", frames.div_ceil(options.rounds)),
            None => format!("3 {TURN_MILLISECONDS}"),
        };
        if self.contender.is_upright() {
            worker.ask(&format!("settle {}", options.settle))?;
        }
        let began = Instant::now();
        self.samples.extend(from_value::<Vec<Sample>>(worker.ask(&format!("cpu {span}"))?)?);
        self.spent += began.elapsed();
        if options.frames.is_some() || self.median(WALL) < SLOW_FRAME {
            for (column, values) in [("gpu", &mut self.gpu_times), ("fps", &mut self.rates)] {
                if options.columns.admits(column) {
                    values
                        .extend(from_value::<Vec<f64>>(worker.ask(&format!("{column} {span}"))?)?);
                }
            }
        }
        Ok(())
    }

    fn median(&self, field: usize) -> f64 {
        median(self.samples.iter().map(|sample| sample[field]).collect()).unwrap_or(f64::INFINITY)
    }

    fn same_cell(&self, other: &Self) -> bool {
        (self.workload.name, self.size) == (other.workload.name, other.size)
    }

    fn same_library(&self, other: &Self) -> bool {
        let key = |entry: &Self| (entry.contender.backend, entry.contender.library);
        self.same_cell(other) && key(self) == key(other)
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn fastest(variants: &[Entry], field: usize) -> &Entry {
    let quicker = |a: &&Entry, b: &&Entry| a.median(field).total_cmp(&b.median(field));
    variants.iter().min_by(quicker).expect("a chunk is not empty")
}

/// All that is measured, and how often something went wrong.
pub struct Bench<'a> {
    options: &'a Options,
    entries: Vec<Entry>,
    pub failures: usize,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options) -> Self {
        let mut entries = Vec::new();
        for (workload, size) in options.cells() {
            let plays = |&&Contender { backend, library, variant, .. }: &&Contender| {
                let names =
                    |&peer: &&str| peer == library || peer == format!("{library} {variant}");
                (library == "upright" || workload.peers.iter().any(names))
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
                gpu_times: Vec::new(),
                rates: Vec::new(),
                device: String::new(),
                checksum: String::new(),
                gpu_bytes: None,
            }));
        }
        Self { options, entries, failures: 0 }
    }

    /// Plays one contender's cells, for as long as `go_on` says so after each. A failure costs one
    /// cell, but a stall ends the run: the GPU may have hung.
    pub fn turn(
        &mut self,
        contender: &Contender,
        round: u32,
        go_on: impl Fn(&Self) -> Result<bool>,
    ) -> Result<()> {
        let mut worker = None;
        for index in 0..self.entries.len() {
            let entry = &mut self.entries[index];
            let has_time = self.options.frames.is_some() || entry.spent < CELL_TIME * round;
            if !entry.playing || !has_time || entry.contender.name() != contender.name() {
                continue;
            }
            if let Err(error) = entry.play(&mut worker, self.options) {
                if error.is::<RecvTimeoutError>() {
                    return Err(format!(
                        "{}: no answer in {} s",
                        entry.name(),
                        self.options.patience
                    )
                    .into());
                }
                eprintln!("error: {}: {error}", entry.name());
                (entry.playing, self.failures) = (false, self.failures + 1);
            }
            if !go_on(self)? {
                break;
            }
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

    /// Each library's fastest variant in each cell, and in each other column its best.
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
                gpu_us: variants
                    .iter()
                    .flat_map(|it| median(it.gpu_times.clone()))
                    .reduce(f64::min),
                fps: variants.iter().flat_map(|it| median(it.rates.clone())).reduce(f64::max),
                allocations: entry.median(ALLOCATIONS) as u64,
                gpu_bytes: entry.gpu_bytes,
                frames: entry.samples.len() as u64,
                checksum: entry.checksum.clone(),
            }
        };
        self.entries.chunk_by(Entry::same_library).map(row).filter(|row| row.frames > 0).collect()
    }
}
