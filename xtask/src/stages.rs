//! `cargo xtask test`: every check, in stages.

use crate::cargo::{Build, WEB_PACKAGES, cargo, published_crates, root, target_dir};
use crate::conformance::{CONFORMANCE, SCREEN, Suite};
use crate::examples::{self, BENCH, EGUI};
use crate::process::{Run, children_cpu_seconds};
use crate::toolchain::{OTHER_SYSTEMS, Toolchain, WASM, require_component};
use crate::{Result, drivers, modules, package_test, system};
use std::time::{Duration, Instant};
use std::{ffi::OsString, fmt, process::Command};

type Stage = (&'static str, fn() -> Result);

/// These keep every core busy.
const FIRST: &[Stage] = &[
    ("setup", setup),
    ("format", format),
    ("modules", modules::run),
    ("clippy", || cargo("clippy --locked --keep-going --workspace --all-targets").args(DENY).run()),
    ("build", || cargo("build --workspace --all-targets").run()),
    ("shaders", || shaders(Build::Workspace, &["--check".into()])),
];

/// These often leave a core idle, the earliest the most.
const THEN: &[Stage] = &[
    ("features", features),
    ("rustdoc", rustdoc),
    ("wasm", wasm),
    ("webgl", || suite(&CONFORMANCE, |driver| driver.backend == "webgl")),
    ("canvas", || suite(&SCREEN, |driver| driver.backend == "webgl")),
    ("scene", scene),
    ("package", package_test::run),
    ("unit", unit),
    ("windows", || {
        suite(&SCREEN, |driver| {
            driver.backend != "webgl" && !matches!(driver.name, "portable" | "zink")
        })
    }),
    // Zink is the slowest, so it is left to `cargo xtask conformance`.
    ("conformance", || {
        suite(&CONFORMANCE, |driver| driver.backend != "webgl" && driver.name != "zink")
    }),
];

/// These run beside [`THEN`], and print only their faults.
const MEANWHILE: &[Stage] = &[
    ("platforms", platforms),
    ("bench", || lint_workspace(BENCH, &["--no-default-features"])),
    ("egui", || lint_workspace(EGUI, &[])),
];

const DENY: [&str; 3] = ["--", "--deny", "warnings"];

fn all_names() -> impl Iterator<Item = &'static str> {
    [FIRST, THEN, MEANWHILE].into_iter().flatten().map(|(name, _)| *name)
}

/// The stages' names, for people.
pub fn names() -> String {
    all_names().collect::<Vec<_>>().join(" ")
}

/// Runs the named stages, or all, and goes on after one that fails.
pub fn run(wanted: &[OsString]) -> Result {
    if let Some(unknown) = wanted.iter().find(|word| all_names().all(|name| *word != name)) {
        return Err(format!("there is no stage {unknown:?}; there are: {}", names()).into());
    }
    let run_each = |stages: &[Stage]| -> Vec<_> {
        let is_wanted = |name| wanted.is_empty() || wanted.iter().any(|word| word == name);
        stages.iter().filter(|(name, _)| is_wanted(*name)).map(run_stage).collect()
    };
    let start = Instant::now();
    let mut rows = run_each(FIRST);
    std::thread::scope(|scope| {
        let meanwhile = scope.spawn(|| run_each(MEANWHILE));
        rows.extend(run_each(THEN));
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

/// Cargo locks its target folder, so what runs meanwhile has one of its own.
fn clippy_aside(toolchain: &Toolchain) -> Command {
    let mut clippy = toolchain.cargo("clippy --quiet --jobs 1");
    clippy.env("CARGO_TARGET_DIR", toolchain.target_dir().join("aside"));
    clippy
}

/// The shader compiler is left out: it is the same on every system, and slow to check.
fn platforms() -> Result {
    let mut clippy = clippy_aside(&Toolchain::with_targets(&OTHER_SYSTEMS)?);
    clippy.args(["-p", "upright"]);
    clippy.args(OTHER_SYSTEMS.iter().flat_map(|target| ["--target", target])).args(DENY).run()
}

fn lint_workspace(folder: &str, options: &[&str]) -> Result {
    let mut clippy = clippy_aside(&Toolchain::Current);
    clippy.arg("--all-targets").args(options).args(DENY).current_dir(root().join(folder)).run()
}
