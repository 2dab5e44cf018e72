//! Times upright against wgpu, blade and raw ash and glow, and checks that all draw the same.

mod chart;
mod libraries;
mod page;
mod report;
mod rounds;
mod scene;
mod worker;
mod workloads;

use libraries::CONTENDERS;
use rounds::Bench;
use std::process::ExitCode;
use workloads::{WORKLOADS, Workload};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
usage: upright-bench [OPTION VALUE]...
  --workload A,B   only these workloads
  --backend A,B    only these of vulkan and gl
  --library A,B    only these of upright, wgpu, blade and raw
  --size A,B       only these sizes: numbers from the table, or small, middle and large
  --rounds N       how often the libraries take turns (default 5)
  --frames N       frames to time in each cell, instead of a fixed time
  --json FILE      writes the results
  --chart FILE     writes the headline figures as SVG
  --page FILE      replaces the table of results in a Markdown page
  --from FILE      takes the results from JSON instead of measuring";

const SIZE_NAMES: [&str; 3] = ["small", "middle", "large"];

/// The values to run; all of them if it is empty.
#[derive(Default)]
struct Filter(Vec<String>);

impl Filter {
    fn parse<T: ToString>(list: &str, known: impl Iterator<Item = T>) -> Result<Self> {
        let mut known: Vec<_> = known.map(|value| value.to_string()).collect();
        known.sort();
        known.dedup();
        match list.split(',').find(|value| !known.iter().any(|known| known == value)) {
            Some(bad) => Err(format!("{bad:?} is not one of {}", known.join(", ")).into()),
            None => Ok(Self(list.split(',').map(String::from).collect())),
        }
    }

    fn admits(&self, value: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|admitted| admitted == value)
    }
}

#[derive(Default)]
struct Options {
    workloads: Filter,
    backends: Filter,
    libraries: Filter,
    sizes: Filter,
    rounds: u32,
    frames: Option<u32>,
    json: Option<String>,
    chart: Option<String>,
    page: Option<String>,
    from: Option<String>,
}

impl Options {
    fn set(&mut self, option: &str, value: &str) -> Result<()> {
        let count = || value.parse().map(std::num::NonZeroU32::get);
        let sizes = WORKLOADS.iter().flat_map(|workload| workload.sizes).map(u32::to_string);
        match option {
            "--workload" => {
                self.workloads = Filter::parse(value, WORKLOADS.iter().map(|w| w.name))?
            }
            "--backend" => {
                self.backends = Filter::parse(value, CONTENDERS.iter().map(|c| c.backend))?
            }
            "--library" => {
                self.libraries = Filter::parse(value, CONTENDERS.iter().map(|c| c.library))?
            }
            "--size" => {
                self.sizes = Filter::parse(value, sizes.chain(SIZE_NAMES.map(String::from)))?
            }
            "--rounds" => self.rounds = count()?,
            "--frames" => self.frames = Some(count()?),
            "--json" => self.json = Some(value.into()),
            "--chart" => self.chart = Some(value.into()),
            "--page" => self.page = Some(value.into()),
            "--from" => self.from = Some(value.into()),
            _ => return Err(format!("no such option\n{USAGE}").into()),
        }
        Ok(())
    }

    fn cells(&self) -> impl Iterator<Item = (&'static Workload, u32)> {
        WORKLOADS.iter().filter(|workload| self.workloads.admits(workload.name)).flat_map(|w| {
            (0..w.sizes.len())
                .filter(|&i| self.admits_size(w.sizes, i))
                .map(move |i| (w, w.sizes[i]))
        })
    }

    /// Whether a workload's `index`th size is wanted. A lone size is small, middle and large.
    fn admits_size(&self, sizes: &[u32], index: usize) -> bool {
        let places = [0, sizes.len() / 2, sizes.len() - 1];
        let named = |(name, place): (&&str, usize)| place == index && self.sizes.admits(name);
        self.sizes.admits(&sizes[index].to_string()) || SIZE_NAMES.iter().zip(places).any(named)
    }
}

fn write(path: &Option<String>, text: impl Fn(&str) -> Result<String>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let written = text(path).and_then(|text| Ok(std::fs::write(path, text)?));
    written.map_err(|error| format!("cannot write {path}: {error}").into())
}

fn measure(options: &Options, bench: &mut Bench) -> Result<()> {
    for round in 1..=options.rounds {
        eprintln!("round {round} of {}", options.rounds);
        for contender in CONTENDERS {
            bench.turn(
                contender,
                round,
                options.frames.map(|frames| frames.div_ceil(options.rounds)),
            )?;
            // After each turn, so that an interrupted run keeps what it measured.
            write(&options.json, |_| Ok(report::to_json(&bench.rows())))?;
        }
        if round == 1 {
            bench.compare_pictures();
        }
        bench.drop_slow_variants();
    }
    match bench.failures {
        0 => Ok(()),
        failures => Err(format!("{failures} failures are listed above").into()),
    }
}

fn run(options: &Options) -> Result<()> {
    let (outcome, rows) = if let Some(path) = &options.from {
        let read = || report::from_json(&std::fs::read_to_string(path)?);
        (Ok(()), read().map_err(|error| format!("cannot read {path}: {error}"))?)
    } else {
        let mut bench = Bench::new(options);
        (measure(options, &mut bench), bench.rows())
    };
    report::print(&rows);
    report::print_summary(&rows);
    outcome?;
    if rows.is_empty() {
        return Err("no cell matches all the filters".into());
    }
    write(&options.page, |path| page::updated(&std::fs::read_to_string(path)?, &rows))?;
    write(&options.chart, |_| chart::svg(&rows))
}

fn dispatch(args: &[&str]) -> Result<()> {
    if let ["--worker", name @ ..] = args {
        let name = name.join(" ");
        let contender = CONTENDERS.iter().find(|c| c.name() == name).ok_or("no such contender")?;
        return worker::serve(contender).map_err(|error| format!("{name}: {error}").into());
    }
    if args.contains(&"--help") {
        let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
        println!("{USAGE}\nworkloads: {}", names.join(", "));
        return Ok(());
    }
    let mut options = Options { rounds: 5, ..Options::default() };
    for pair in args.chunks(2) {
        let [option, value] = pair else {
            return Err(format!("{} needs a value\n{USAGE}", pair[0]).into());
        };
        options.set(option, value).map_err(|error| format!("{option} {value}: {error}"))?;
    }
    run(&options)
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let Err(error) = dispatch(&args.iter().map(String::as_str).collect::<Vec<_>>()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
