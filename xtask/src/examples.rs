//! Running the examples and the benchmark.

use crate::cargo::{Build, cargo, root};
use crate::process::Run;
use crate::{Result, system};
use std::{env, ffi::OsString, process::Command};

/// The package of the examples.
pub const PACKAGE: &str = "upright-examples";
/// The benchmark's workspace.
pub const BENCH: &str = "crates/bench";

/// `example [--release] NAME [ARGS]`.
pub fn run(arguments: &[OsString]) -> Result {
    let (build, name, rest) = parse(arguments)?;
    let named_backend = rest.iter().skip_while(|word| *word != "--backend").nth(1).cloned();
    let backend = named_backend.or_else(|| env::var_os("UPRIGHT_BACKEND"));
    let backend = backend.as_ref().and_then(|name| name.to_str());
    require_driver(backend)?;
    let is_set = |variable| env::var_os(variable).is_some_and(|value| !value.is_empty());
    if is_set("DISPLAY") && !rest.iter().any(|word| word == "--out") {
        system::require(&[system::X11_CLIENT])?;
    }
    let mut example = build.native(PACKAGE, name)?;
    // Without this folder, Mesa's layer for choosing among GPUs prints an error that is none.
    if !is_set("XDG_RUNTIME_DIR") && !is_set("MESA_VK_DEVICE_SELECT") {
        example.env("NODEVICE_SELECT", "1");
    }
    example.args(rest).run()
}

/// `web [--release] NAME [ARGS]`.
pub fn serve(arguments: &[OsString]) -> Result {
    let (build, name, rest) = parse(arguments)?;
    build.web("serve", PACKAGE, name)?.args(rest).run()
}

/// `bench [ARGS]`.
pub fn bench(arguments: &[OsString]) -> Result {
    system::require(&[system::VULKAN, system::GL])?;
    run_workspace(BENCH, Build::Release)?.args(arguments).run()
}

fn parse(arguments: &[OsString]) -> Result<(Build, &str, &[OsString])> {
    let (build, arguments) = match arguments {
        [first, rest @ ..] if first == "--release" => (Build::Release, rest),
        _ => (Build::Alone, arguments),
    };
    let name = arguments.first().and_then(|name| name.to_str());
    let name = name.filter(|name| !name.starts_with('-'));
    Ok((build, name.ok_or_else(|| format!("name an example:\n{}", names()))?, &arguments[1..]))
}

/// Cargo lists a package's programs when it is not told which.
fn names() -> String {
    let listing = cargo("build -p").args([PACKAGE, "--bin"]).output();
    let listing = listing.map(|output| output.stderr).unwrap_or_default();
    let listing = String::from_utf8_lossy(&listing);
    let names = listing.lines().filter(|line| line.starts_with("    "));
    names.collect::<Vec<_>>().join("\n")
}

fn require_driver(backend: Option<&str>) -> Result {
    match backend {
        Some("vulkan") => system::require(&[system::VULKAN]),
        Some("gl") => system::require(&[system::GL]),
        _ if system::has(system::VULKAN) || system::has(system::GL) => Ok(()),
        _ => system::require(&[system::VULKAN, system::GL]),
    }
}

/// The command that runs the program of another workspace, in the user's folder.
fn run_workspace(folder: &str, build: Build) -> Result<Command> {
    let mut command = cargo("run --manifest-path");
    command.arg(root().join(folder).join("Cargo.toml")).current_dir(env::current_dir()?);
    command.args((build == Build::Release).then_some("--release")).arg("--");
    Ok(command)
}
