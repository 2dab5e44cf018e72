//! `cargo xtask`: sets up, builds, runs and tests upright.
//!
//! It has no dependencies, so that it starts at once. Jobs that need heavy ones are programs of
//! their own, in the folders beside this one.
#![forbid(unsafe_code)]

mod capabilities;
mod cargo;
mod conda;
mod conformance;
mod desktop;
mod drivers;
mod examples;
mod folders;
mod modules;
mod package_test;
mod plan;
mod platforms;
mod process;
mod rustdoc;
mod stages;
mod system;
mod toolchain;
mod traffic;
mod tutorial;
mod unpacked;
mod wine;

use cargo::Build;
use std::{ffi::OsString, process::ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "\
cargo xtask COMMAND

  demo [ARGS]                      Show the scene example
  example [--release] NAME [ARGS]  Run an example
  web [--release] NAME [ARGS]      Build an example for the browser and serve it on loopback
  test [STAGE..]                   Run every check, or the named stages
  platforms [STAGE..]              Run the suites on Wine, Firefox, ANGLE and a newer Mesa
  conformance [OPTIONS] [FILTER..] Run the cases whose names hold a FILTER
  screen [OPTIONS] [FILTER..]      The same for the cases that take screenshots
  egui [OPTIONS] [FILTER..]        The same for the cases of the egui painter and the inspector
      --backend vulkan|gl|webgl    On this backend's first driver; without it, on every driver
      --driver NAME                On this driver, listed below
  bench [--json FILE] [ARGS]       Time upright and its peers
  traffic [--json FILE]            Count the bytes that a tiling GPU would move
  shaders [--check]                Compile shaders/, or fail if the output is stale
  tutorial [--save]                Compare the tutorial's steps with its pictures, or write those
  capabilities                     Write the tables of docs/capabilities.md
  package-test                     Use the packaged crates from a new project

Missing drivers and tools are named, then installed. UPRIGHT_TOOLCHAIN names a Rust installation
to use for other targets, and UPRIGHT_CHROMIUM the browser.
";

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    match dispatch(&arguments) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn dispatch(arguments: &[OsString]) -> Result {
    if let Some(pages) = std::env::var_os(rustdoc::PAGES) {
        return rustdoc::stand_in(arguments, pages);
    }
    let command = arguments.first().map_or("help".into(), |word| word.to_string_lossy());
    let rest = arguments.get(1..).unwrap_or_default();
    match &*command {
        "demo" => examples::run(&[&["scene".into()], rest].concat()),
        "example" => examples::run(rest),
        "web" => examples::serve(rest),
        "test" => stages::TEST.run(rest),
        "platforms" => platforms::PLATFORMS.run(rest),
        "conformance" => conformance::CONFORMANCE.run_command(rest),
        "screen" => conformance::SCREEN.run_command(rest),
        "egui" => conformance::EGUI.run_command(rest),
        "bench" => examples::bench(rest),
        "traffic" => traffic::run(rest),
        "shaders" => stages::shaders(Build::Alone, rest),
        "tutorial" => tutorial::run(rest),
        "capabilities" => capabilities::run(),
        "package-test" => package_test::run(),
        "help" | "--help" | "-h" => {
            println!("{USAGE}\nDrivers:\n{}", drivers::table());
            println!("Stages of test: {}", stages::TEST.names().join(" "));
            println!("Stages of platforms: {}", platforms::PLATFORMS.names().join(" "));
            Ok(())
        }
        _ => Err(format!("there is no command \"{command}\"\n\n{USAGE}").into()),
    }
}
