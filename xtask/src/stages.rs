//! `cargo xtask test`: every check, in stages.

use crate::cargo::{Build, build_and_lint, build_and_lint_web, cargo, linting, root, target_dir};
use crate::conformance::{CONFORMANCE, EGUI, SCREEN, Suite};
use crate::examples::{self, BENCH};
use crate::plan::{Plan, Stage};
use crate::process::Run;
use crate::toolchain::{OTHER_SYSTEMS, Toolchain, WASM, require_component};
use crate::{Result, conda, drivers, modules, package_test, rustdoc, system, traffic, tutorial};
use std::{ffi::OsString, process::Command};

/// These keep every core busy.
const FIRST: &[Stage] = &[
    ("setup", setup),
    ("format", format),
    ("modules", modules::run),
    ("build", || build_and_lint().run_silent()),
    ("shaders", || shaders(Build::Workspace, &["--check".into()])),
];

/// These often leave a core idle, the earliest the most.
const THEN: &[Stage] = &[
    ("wasm", || build_and_lint_web()?.run_silent()),
    ("webgl", || suite(&CONFORMANCE, |driver| driver.backend == "webgl")),
    ("canvas", || suite(&SCREEN, |driver| driver.backend == "webgl")),
    ("scene", scene),
    ("tutorial", || tutorial::run(&[])),
    ("package", package_test::run),
    ("traffic", traffic::check_on_zink),
    ("windows", || {
        suite(&SCREEN, |it| {
            it.backend != "webgl" && !matches!(it.name, "portable" | "llvmpipe-gl45")
        })
    }),
    // Building egui for the browser is left to `cargo xtask platforms`.
    ("egui", || suite(&EGUI, |driver| matches!(driver.name, "lavapipe" | "llvmpipe-es30"))),
    // ES 3.0 and Chromium take nearly the same paths as these two, which `platforms` runs.
    ("conformance", || {
        suite(&CONFORMANCE, |it| {
            it.backend != "webgl" && !matches!(it.name, "portable" | "llvmpipe-gl33")
        })
    }),
];

/// These run beside [`THEN`], and print only their faults.
const MEANWHILE: &[Stage] = &[
    ("systems", other_systems),
    ("unit", unit),
    ("features", features),
    ("rustdoc", rustdoc::run),
    ("bench", bench),
    ("javascript", javascript),
];

const DENY: [&str; 3] = ["--", "--deny", "warnings"];

/// The checks of `cargo xtask test`.
pub const TEST: Plan = Plan { first: FIRST, then: THEN, meanwhile: MEANWHILE };

/// All at once, so that sudo asks for a password once and at the start.
fn setup() -> Result {
    let tools = [system::VALIDATION, system::SHADER_TOOLS, system::XVFB, system::X11_CLIENT];
    let drivers = SCREEN.usual_drivers().into_iter().flat_map(|it| [it.needs, it.host.needs()]);
    system::require(&drivers.chain(tools).chain([system::GIT]).collect::<Vec<_>>())?;
    require_component("fmt", "rustfmt")?;
    require_component("clippy", "clippy")?;
    Toolchain::with_targets(&OTHER_SYSTEMS)?;
    Toolchain::with_targets(&[WASM]).map(drop)
}

fn format() -> Result {
    cargo("fmt --all --check").run()?;
    cargo("fmt --check").current_dir(root().join(BENCH)).run()
}

/// Cargo locks its target folder, so what compiles meanwhile has one of its own.
fn aside(toolchain: &Toolchain, arguments: &str) -> Command {
    let mut cargo = toolchain.cargo(arguments);
    cargo.arg("--quiet").env("CARGO_TARGET_DIR", toolchain.target_dir().join("aside"));
    cargo
}

/// `wesl` and `shader-compiler` add only large dependencies, and the workspace has them on.
fn features() -> Result {
    ["", "vulkan", "gl", "wgsl-compiler"].into_iter().try_for_each(|feature| {
        let mut clippy = aside(&Toolchain::Current, "clippy -p upright --no-default-features");
        clippy.args(["--features", feature]).args(DENY).run()
    })
}

/// `shaders [--check]`.
pub fn shaders(build: Build, arguments: &[OsString]) -> Result {
    system::require(&[system::SHADER_TOOLS])?;
    build.native("xtask-shaders", "xtask-shaders")?.args(arguments).current_dir(root()).run()
}

/// Unit, integration and doc tests.
fn unit() -> Result {
    system::require(&[system::LAVAPIPE, system::LLVMPIPE, system::VALIDATION])?;
    let mut command = linting(cargo("test --workspace --no-fail-fast --quiet"));
    drivers::software_only(drivers::unoptimised(&mut command));
    // llvmpipe 22.3 can crash while GL contexts on several threads are at work.
    command.env("RUST_TEST_THREADS", "1");
    command.read().map(drop)
}

fn suite(suite: &Suite, is_wanted: fn(&drivers::Driver) -> bool) -> Result {
    let mut drivers = suite.usual_drivers();
    drivers.retain(|driver| is_wanted(driver));
    suite.run(Build::Workspace, &drivers, &[])
}

/// The browser shows the picture that Vulkan draws. Both use SwiftShader, because rasterisers
/// differ at edges.
fn scene() -> Result {
    system::require(&[system::SWIFTSHADER, system::CHROMIUM])?;
    let (picture, still) = (target_dir().join("scene.png"), ["--time", "0"]);
    let mut native = Build::Workspace.native(examples::PACKAGE, "scene")?;
    drivers::swiftshader(&mut native)?;
    native.args(["--backend", "vulkan", "--size", "640x360", "--out"]).arg(&picture);
    native.args(still).run()?;
    Build::Workspace.web("compare", examples::PACKAGE, "scene")?.arg(picture).args(still).run()
}

/// The shader compiler is left out: it is the same on every system, and slow to check.
fn other_systems() -> Result {
    let toolchain = Toolchain::with_targets(&OTHER_SYSTEMS)?;
    let mut clippy = aside(&toolchain, "clippy --jobs 1 -p upright -p upright-android");
    clippy.args(OTHER_SYSTEMS.iter().flat_map(|target| ["--target", target])).args(DENY).run()
}

/// The peers are left out.
fn bench() -> Result {
    let mut clippy = aside(&Toolchain::Current, "clippy --bins --tests --no-default-features");
    clippy.args(DENY).current_dir(root().join(BENCH)).run()
}

/// The benchmark's peer in the browser: its layout, its lints and the types in its comments.
fn javascript() -> Result {
    let (deno, file) =
        (conda::program("deno")?, root().join(BENCH).join("src/browser/renderer.js"));
    ["fmt --check --line-width=100", "lint", "check"].into_iter().try_for_each(|task| {
        let mut command = Command::new(&deno);
        command
            .args(task.split(' '))
            .arg("--quiet")
            .arg(&file)
            .env("DENO_NO_UPDATE_CHECK", "1")
            .run()
    })
}
