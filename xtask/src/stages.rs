//! `cargo xtask test`: every check, in stages.

use crate::cargo::{Build, WEB_PACKAGES, cargo, published_crates, root, target_dir};
use crate::conformance::{CONFORMANCE, SCREEN, Suite};
use crate::examples::{self, BENCH, EGUI};
use crate::process::{Run, children_cpu_seconds};
use crate::toolchain::{OTHER_SYSTEMS, Toolchain, WASM, require_component};
use crate::{Result, drivers, modules, package_test, system};
use std::{ffi::OsString, time::Instant};

type Stage = (&'static str, fn() -> Result);

const STAGES: &[Stage] = &[
    ("setup", setup),
    ("format", format),
    ("modules", modules::run),
    ("clippy", || cargo("clippy --locked --keep-going --workspace --all-targets").args(DENY).run()),
    ("features", features),
    ("rustdoc", rustdoc),
    ("build", || cargo("build --workspace --all-targets").run()),
    ("shaders", || shaders(Build::Workspace, &["--check".into()])),
    ("unit", unit),
    ("conformance", || suite(&CONFORMANCE, |driver| driver.backend != "webgl")),
    ("windows", || {
        suite(&SCREEN, |driver| {
            driver.backend != "webgl" && !matches!(driver.name, "portable" | "zink")
        })
    }),
    ("wasm", wasm),
    ("webgl", || suite(&CONFORMANCE, |driver| driver.backend == "webgl")),
    ("canvas", || suite(&SCREEN, |driver| driver.backend == "webgl")),
    ("scene", scene),
    ("platforms", platforms),
    ("bench", || lint_workspace(BENCH, &["--no-default-features"])),
    ("egui", || lint_workspace(EGUI, &[])),
    ("package", package_test::run),
];

const DENY: [&str; 3] = ["--", "--deny", "warnings"];

/// The stages' names, for people.
pub fn names() -> String {
    STAGES.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
}

/// Runs the named stages, or all, and goes on after one that fails.
pub fn run(wanted: &[OsString]) -> Result {
    if let Some(unknown) = wanted.iter().find(|word| STAGES.iter().all(|(name, _)| word != name)) {
        return Err(format!("there is no stage {unknown:?}; there are: {}", names()).into());
    }
    let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|word| word == name);
    let (whole, mut rows, mut failed) = (Stopwatch::start(), Vec::new(), Vec::new());
    for (name, stage) in STAGES.iter().filter(|(name, _)| is_wanted(*name)) {
        println!("\n== {name}");
        let (stopwatch, result) = (Stopwatch::start(), stage());
        if let Err(error) = &result {
            eprintln!("error: {error}");
            failed.push(*name);
        }
        let row = stopwatch.row(name, result.is_ok());
        println!("{row}");
        rows.push(row);
    }
    println!("\n{}\n{}", rows.join("\n"), whole.row("all", failed.is_empty()));
    if failed.is_empty() { Ok(()) } else { Err(format!("failed: {}", failed.join(" ")).into()) }
}

struct Stopwatch(Instant, Option<f64>);

impl Stopwatch {
    fn start() -> Self {
        Self(Instant::now(), children_cpu_seconds())
    }

    fn row(&self, name: &str, passed: bool) -> String {
        let cpu = self.1.zip(children_cpu_seconds());
        let cpu = cpu.map(|(start, end)| format!("{:7.1} s of CPU", end - start));
        let verdict = if passed { "ok" } else { "FAILED" };
        let wall = self.0.elapsed().as_secs_f64();
        format!("{name:<12}{verdict:<7}{wall:7.1} s {}", cpu.unwrap_or_default())
    }
}

/// All at once, so that sudo asks for a password once and at the start.
fn setup() -> Result {
    let tools = [system::VALIDATION, system::SHADER_TOOLS, system::XVFB, system::X11_CLIENT];
    let drivers = drivers::DRIVERS.iter().map(|driver| driver.needs);
    system::require(&drivers.chain(tools).chain([system::GIT]).collect::<Vec<_>>())?;
    require_component("fmt", "rustfmt")?;
    require_component("clippy", "clippy")?;
    Toolchain::with_targets(&OTHER_SYSTEMS)?;
    Toolchain::with_targets(&[WASM]).map(drop)
}

fn format() -> Result {
    cargo("fmt --all --check").run()?;
    [BENCH, EGUI].iter().try_for_each(|at| cargo("fmt --check").current_dir(root().join(at)).run())
}

/// `shader-compiler` adds only glslang, which the workspace has. Here it would be built once more.
fn features() -> Result {
    ["", "vulkan", "gl", "wgsl-compiler"].into_iter().try_for_each(|feature| {
        cargo("clippy -p upright --no-default-features --features").arg(feature).args(DENY).run()
    })
}

fn rustdoc() -> Result {
    let mut doc = cargo("doc --no-deps --no-default-features --features");
    doc.arg("upright/vulkan,upright/gl,upright/wgsl-compiler");
    doc.args(published_crates()).env("RUSTDOCFLAGS", "--deny warnings").run()
}

/// `shaders [--check]`.
pub fn shaders(build: Build, arguments: &[OsString]) -> Result {
    system::require(&[system::SHADER_TOOLS])?;
    build.native("xtask-shaders", "xtask-shaders")?.args(arguments).current_dir(root()).run()
}

/// Unit, integration and doc tests.
fn unit() -> Result {
    system::require(&[system::LAVAPIPE, system::LLVMPIPE, system::VALIDATION])?;
    let mut command = cargo("test --workspace --no-fail-fast --quiet");
    drivers::software_only(&mut command);
    command.run()
}

fn suite(suite: &Suite, is_wanted: fn(&drivers::Driver) -> bool) -> Result {
    let mut drivers = drivers::choose(None, None)?;
    drivers.retain(|driver| is_wanted(driver));
    suite.run(Build::Workspace, &drivers, &[])
}

fn wasm() -> Result {
    let clippy = format!("clippy --target {WASM} -p upright -p upright-gl {WEB_PACKAGES}");
    Toolchain::with_targets(&[WASM])?.cargo(&clippy).args(DENY).run()
}

/// The browser shows the picture that Vulkan draws. Both use SwiftShader, because rasterisers
/// differ at edges.
fn scene() -> Result {
    system::require(&[system::SWIFTSHADER, system::CHROMIUM])?;
    let (picture, still) = (target_dir().join("scene.png"), ["--time", "0"]);
    let mut native = Build::Workspace.native(examples::PACKAGE, "scene")?;
    drivers::swiftshader(&mut native);
    native.args(["--backend", "vulkan", "--size", "640x360", "--out"]).arg(&picture);
    native.args(still).run()?;
    Build::Workspace.web("compare", examples::PACKAGE, "scene")?.arg(picture).args(still).run()
}

/// The shader compiler is left out: it is the same on every system, and slow to check.
fn platforms() -> Result {
    let mut clippy = Toolchain::with_targets(&OTHER_SYSTEMS)?.cargo("clippy -p upright");
    clippy.args(OTHER_SYSTEMS.iter().flat_map(|target| ["--target", target])).args(DENY).run()
}

fn lint_workspace(folder: &str, options: &[&str]) -> Result {
    cargo("clippy --all-targets").args(options).args(DENY).current_dir(root().join(folder)).run()
}
