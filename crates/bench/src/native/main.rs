//! Times upright against wgpu, blade and raw ash and glow, and checks that all draw the same.

mod chart;
mod contenders;
mod options;
mod page;
mod report;
mod rounds;
mod stopwatch;
mod worker;

use contenders::CONTENDERS;
use options::{Options, USAGE};
use rounds::Bench;
use std::process::ExitCode;
use std::time::Instant;
use upright_bench::player::Result;
use upright_bench::workloads::WORKLOADS;

fn write(path: &Option<String>, text: impl Fn(&str) -> Result<String>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    let written = text(path).and_then(|text| Ok(std::fs::write(path, text)?));
    written.map_err(|error| format!("cannot write {path}: {error}").into())
}

fn measure(options: &Options, bench: &mut Bench<'_>) -> Result<()> {
    let began = Instant::now();
    let is_late = || options.seconds.is_some_and(|most| began.elapsed().as_secs() >= most.into());
    for round in (1..=options.rounds).take_while(|_| !is_late()) {
        eprintln!("round {round} of {}, after {:.0?}", options.rounds, began.elapsed());
        for contender in CONTENDERS.iter().take_while(|_| !is_late()) {
            bench.turn(contender, round, |bench| {
                // After each cell, so that an interrupted run keeps what it measured.
                write(&options.json, |_| Ok(report::to_json(&bench.rows())))?;
                Ok(!is_late())
            })?;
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
    run(&Options::parse(args)?)
}

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let Err(error) = dispatch(&args.iter().map(String::as_str).collect::<Vec<_>>()) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
