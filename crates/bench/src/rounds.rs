//! Times the contenders of one cell in turn, round after round.

use crate::libraries::CONTENDERS;
use crate::report::Row;
use crate::worker::Sample;
use crate::workloads::{STARTUP, Workload};
use crate::{Options, Result};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

const ROUND_MILLISECONDS: u32 = 50;
const STARTUP_ROUNDS: u32 = 3;
const PATIENCE: Duration = Duration::from_secs(30);
/// A variant this much slower than another of its library stops after the second round.
const HOPELESS: f64 = 1.3;

struct Worker {
    process: Child,
    replies: Receiver<Value>,
}

impl Worker {
    fn start(contender: usize) -> Result<Self> {
        let contender = &CONTENDERS[contender];
        let mut process = Command::new(std::env::current_exe()?)
            .args(["--worker", contender.backend, contender.library, contender.variant])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let lines = BufReader::new(process.stdout.take().ok_or("no pipe")?).lines();
        let (sender, replies) = channel();
        // Drivers may print lines of their own.
        let parsed = lines.map_while(|line| line.ok()).flat_map(|line| line.parse::<Value>());
        std::thread::spawn(move || parsed.into_iter().try_for_each(|reply| sender.send(reply)));
        Ok(Self { process, replies })
    }

    fn send(&mut self, request: &str) -> Result<()> {
        let input = self.process.stdin.as_mut().ok_or("no pipe")?;
        Ok(input.write_all(format!("{request}\n").as_bytes())?)
    }

    fn reply(&mut self) -> Result<Value> {
        match self.replies.recv_timeout(PATIENCE) {
            Ok(reply) => Ok(reply),
            Err(RecvTimeoutError::Timeout) => Err(format!("no answer in {PATIENCE:?}").into()),
            Err(_) => Err(format!("its process ended ({})", self.process.wait()?).into()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // A clean exit lets a profiler write its data.
        drop(self.process.stdin.take());
        if self.replies.recv_timeout(Duration::from_secs(5)) == Err(RecvTimeoutError::Timeout) {
            let _ = self.process.kill();
        }
        let _ = self.process.wait();
    }
}

/// One contender's part in a cell.
#[derive(Default)]
struct Entry {
    contender: usize,
    samples: Vec<Sample>,
    device: String,
    checked: Value,
}

impl Entry {
    fn median(&self, field: usize) -> f64 {
        let mut values: Vec<_> = self.samples.iter().map(|sample| sample[field]).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }

    fn key(&self) -> [&'static str; 2] {
        [CONTENDERS[self.contender].backend, CONTENDERS[self.contender].library]
    }

    fn rivals<'a>(&'a self, entries: &'a [Self]) -> impl Iterator<Item = &'a Self> {
        entries.iter().filter(|other| other.key() == self.key())
    }

    /// The best median among its library's variants.
    fn best(&self, entries: &[Self], field: usize) -> f64 {
        self.rivals(entries).map(|rival| rival.median(field)).fold(f64::INFINITY, f64::min)
    }
}

/// The workers, which stay open from cell to cell, and how often something went wrong.
pub struct Bench<'a> {
    options: &'a Options,
    workers: Vec<Option<Worker>>,
    pub failures: usize,
}

impl<'a> Bench<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, workers: CONTENDERS.iter().map(|_| None).collect(), failures: 0 }
    }

    fn send(&mut self, entry: &Entry, request: &str) -> Result<()> {
        let worker = match &mut self.workers[entry.contender] {
            Some(worker) => worker,
            slot => slot.insert(Worker::start(entry.contender)?),
        };
        worker.send(request)
    }

    /// Takes in a reply; false if the contender cannot play the scene.
    fn receive(&mut self, entry: &mut Entry) -> Result<bool> {
        let reply = self.workers[entry.contender].as_mut().ok_or("no process")?.reply()?;
        if reply.is_null() {
            return Ok(false);
        }
        if let Some(device) = reply["device"].as_str() {
            entry.device = device.into();
        }
        match reply.get("samples") {
            Some(all) => entry.samples.extend(serde_json::from_value::<Vec<Sample>>(all.clone())?),
            None => entry.checked = reply,
        }
        Ok(true)
    }

    /// Takes a step with each entry in turn. Those that fail or cannot play leave the cell.
    fn each(
        &mut self,
        entries: &mut Vec<Entry>,
        cell: &str,
        step: impl Fn(&mut Self, &mut Entry) -> Result<bool>,
    ) {
        entries.retain_mut(|entry| {
            step(self, entry).unwrap_or_else(|error| {
                self.workers[entry.contender] = None;
                self.fail(format!("{cell}, {}: {error}", CONTENDERS[entry.contender].name()));
                false
            })
        });
    }

    /// For what is not timed, which the workers may do at the same time.
    fn ask_all(&mut self, entries: &mut Vec<Entry>, cell: &str, request: &str) {
        self.each(entries, cell, |bench, entry| bench.send(entry, request).map(|()| true));
        self.each(entries, cell, Self::receive);
    }

    fn fail(&mut self, failure: String) {
        eprintln!("error: {failure}");
        self.failures += 1;
    }

    /// Times a cell, and gives each library's fastest variant.
    pub fn cell(&mut self, workload: &Workload, size: u32) -> Vec<Row> {
        let options = self.options;
        let plays = |&contender: &usize| {
            let (backend, library) = (CONTENDERS[contender].backend, CONTENDERS[contender].library);
            (library == "upright" || workload.peers.contains(&library))
                && options.backends.admits(backend)
                && options.libraries.admits(library)
        };
        let entry = |contender| Entry { contender, ..Entry::default() };
        let mut entries: Vec<_> = (0..CONTENDERS.len()).filter(plays).map(entry).collect();
        let cell = format!("{} {size}", workload.name);
        let (load, fresh) = (format!("load {cell}"), workload.name == STARTUP);
        let round = match options.frames {
            _ if fresh => load.clone(),
            Some(frames) => format!("run {} 0", frames.div_ceil(options.rounds)),
            None => format!("run 1 {ROUND_MILLISECONDS}"),
        };

        if fresh {
            // Opening a device is slow, and the same for all of a library's variants.
            entries.dedup_by_key(|entry| entry.key());
        }
        self.ask_all(&mut entries, &cell, &load);
        self.ask_all(&mut entries, &cell, "run 1 0");
        entries.iter_mut().for_each(|entry| entry.samples.clear());
        for number in 0..if fresh { options.rounds.min(STARTUP_ROUNDS) } else { options.rounds } {
            self.each(&mut entries, &cell, |bench, entry| {
                bench.workers[entry.contender].take_if(|_| fresh);
                bench.send(entry, &round).and_then(|()| bench.receive(entry))
            });
            if number == 1 {
                let hopeful = |entry: &Entry| {
                    (0..2).any(|field| entry.median(field) < HOPELESS * entry.best(&entries, field))
                };
                let mut keep = entries.iter().map(hopeful).collect::<Vec<_>>().into_iter();
                entries.retain(|_| keep.next() == Some(true));
            }
        }
        self.ask_all(&mut entries, &cell, "check");

        let checksum = |entry: &Entry| entry.checked["checksum"].as_str().unwrap_or("").to_owned();
        if entries.iter().any(|entry| checksum(entry) != checksum(&entries[0])) {
            let line =
                |e: &Entry| format!("\n  {} {}", checksum(e), CONTENDERS[e.contender].name());
            let lines: String = entries.iter().map(line).collect();
            self.fail(format!("{cell}: the pictures differ{lines}"));
        }
        let fastest = |entry: &&Entry| {
            let best = entry.rivals(&entries).min_by(|a, b| a.median(0).total_cmp(&b.median(0)));
            best.is_some_and(|best| best.contender == entry.contender)
        };
        let row = |entry: &Entry| Row {
            workload: workload.name.into(),
            size,
            backend: CONTENDERS[entry.contender].backend.into(),
            library: CONTENDERS[entry.contender].library.into(),
            variant: CONTENDERS[entry.contender].variant.into(),
            device: entry.device.clone(),
            cpu_us: entry.median(0),
            wall_us: entry.best(&entries, 1),
            allocations: entry.median(2) as u64,
            gpu_bytes: entry.checked["gpu_bytes"].as_u64(),
            frames: entry.samples.len() as u64,
            checksum: checksum(entry),
        };
        entries.iter().filter(fastest).map(row).collect()
    }
}

impl Drop for Bench<'_> {
    fn drop(&mut self) {
        // The workers close their devices at the same time.
        self.workers.iter_mut().flatten().for_each(|worker| worker.process.stdin = None);
    }
}
