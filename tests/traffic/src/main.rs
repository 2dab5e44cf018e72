//! `cargo xtask traffic [--json FILE]`: prints the table, and writes its rows to a file.

mod peer;

use std::process::ExitCode;
#[cfg(target_os = "linux")]
use upright_traffic::gl;
use upright_traffic::{FLOOR, Row, vulkan};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    run(&arguments).map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(arguments: &[String]) -> Result<(), Box<dyn std::error::Error>> {
    let file = match arguments {
        [] => None,
        #[cfg(target_os = "linux")]
        [flag] if flag == gl::CHILD => return gl::print_counts(),
        [flag, file] if flag == "--json" => Some(file),
        _ => return Err("usage: cargo xtask traffic [--json FILE]".into()),
    };
    #[allow(unused_mut, reason = "only Linux has GL set-ups")]
    let mut rows = [vulkan::rows()?, peer::rows()?].concat();
    #[cfg(target_os = "linux")]
    for setup in [gl::Setup::RenderToTexture, gl::Setup::Fetch, gl::Setup::Plain] {
        rows.extend(setup.rows(&std::env::current_exe()?)?);
    }
    println!("A frame must write {:.1} MB. Counted, not timed:\n", FLOOR as f64 / 1e6);
    println!("{:<10}{:<22}{:<13}{:>8}{:>8}", "library", "setup", "frame", "MB", "times");
    for row @ Row { library, frame, setup, bytes } in &rows {
        let (frame, megabytes) = (frame.name(), *bytes as f64 / 1e6);
        println!("{library:<10}{setup:<22}{frame:<13}{megabytes:>8.1}{:>8.2}", row.ratio());
    }
    if let Some(file) = file {
        let objects: Vec<_> = rows.iter().map(json).collect();
        std::fs::write(file, format!("[\n{}\n]\n", objects.join(",\n")))
            .map_err(|error| format!("cannot write {file}: {error}"))?;
    }
    Ok(())
}

/// The names are this crate's own, and need no escapes.
fn json(Row { library, frame, setup, bytes }: &Row) -> String {
    let frame = frame.name();
    format!(
        r#"  {{"library": "{library}", "frame": "{frame}", "setup": "{setup}", "bytes": {bytes}}}"#
    )
}
