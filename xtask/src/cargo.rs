//! Building the workspace's programs, natively, for the browser and for Wine.

use crate::process::Run;
use crate::toolchain::{MINGW, Toolchain, WASM};
use crate::{Result, system};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the checkout")
}

/// Cargo's target folder, which this program was built into.
pub fn target_dir() -> PathBuf {
    let program = std::env::current_exe().unwrap_or_default();
    program.ancestors().nth(2).map_or_else(|| root().join("target"), Path::to_owned)
}

/// The running toolchain's cargo, in the checkout, with these space-separated arguments.
pub fn cargo(arguments: &str) -> Command {
    Toolchain::Current.cargo(arguments)
}

/// The crates that users get.
pub const CRATES: [&str; 7] = [
    "upright",
    "upright-core",
    "upright-egui",
    "upright-gl",
    "upright-shader",
    "upright-vulkan",
    "upright-wayland",
];

/// The arguments that select [`CRATES`].
pub fn published_crates() -> impl Iterator<Item = &'static str> {
    CRATES.into_iter().flat_map(|name| ["-p", name])
}

/// All code. `--all-targets` would also build each program a second time, as a benchmark.
const EVERYTHING: &str = "--workspace --lib --bins --tests --examples";
const SUITES: &str = "-p upright-conformance -p upright-screen";

/// Has clippy do a cargo command's compiling, which spares a second pass over every dependency.
/// Only commands that all do so share what they build.
pub fn linting(mut cargo: Command) -> Command {
    cargo.env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver");
    cargo
}

/// The command that builds all that runs here, and prints nothing but clippy's findings.
pub fn build_and_lint() -> Command {
    linting(cargo(&format!("build --quiet --locked --keep-going {EVERYTHING}")))
}

/// The same for all that runs in a browser.
pub fn build_and_lint_web() -> Result<Command> {
    let packages = format!("{SUITES} -p upright-examples -p upright-tutorial -p xtask-features");
    let arguments = format!("build --quiet --target {WASM} {packages}");
    Ok(linting(Toolchain::with_targets(&[WASM])?.cargo(&arguments)))
}

/// Builds the suites for Windows, and returns the command that would run one there.
pub fn suite_for_windows(name: &str) -> Result<Command> {
    let toolchain = Toolchain::with_targets(&[MINGW])?;
    let mut build = toolchain.cargo(&format!("build --target {MINGW} {SUITES}"));
    build.env(format!("CXX_{MINGW}"), system::MINGW_COMPILER);
    build.env("CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER", system::MINGW_COMPILER).run()?;
    Ok(Command::new(toolchain.target_dir().join(format!("{MINGW}/debug/{name}.exe"))))
}

/// What is built along with a program.
#[derive(Clone, Copy, PartialEq)]
pub enum Build {
    /// Nothing.
    Alone,
    /// Nothing, and it is optimised.
    Release,
    /// Everything. Cargo unifies features over the packages that it is asked for, so asking for
    /// the same ones each time builds each dependency once.
    Workspace,
}

impl Build {
    /// Builds a program and returns the command that runs it in the user's folder.
    pub fn native(self, package: &str, binary: &str) -> Result<Command> {
        self.with_glsl(package, binary, binary == "shade")
    }

    /// GLSL takes a C++ compiler, so only the programs that need it get it.
    fn with_glsl(self, package: &str, binary: &str, has_glsl: bool) -> Result<Command> {
        if self == Self::Workspace {
            build_and_lint().read()?;
        } else {
            let feature = has_glsl.then_some("--features=glsl");
            cargo("build").args(self.select(package, binary)).args(feature).run()?;
        }
        let file = format!("{binary}{}", std::env::consts::EXE_SUFFIX);
        Ok(Command::new(target_dir().join(self.profile()).join(file)))
    }

    /// Builds a program for the browser and returns the command that does `action` with it.
    pub fn web(self, action: &str, package: &str, binary: &str) -> Result<Command> {
        let toolchain = Toolchain::with_targets(&[WASM])?;
        if self == Self::Workspace {
            build_and_lint_web()?.read()?;
        } else {
            toolchain.cargo("build --target").arg(WASM).args(self.select(package, binary)).run()?;
        }
        let folder = toolchain.target_dir().join(WASM).join(self.profile());

        let tool_build = if self == Self::Release { Self::Alone } else { self };
        let mut tool =
            tool_build.with_glsl("xtask-web", "xtask-web", action.starts_with("test"))?;
        tool.arg(action).arg(folder.join(format!("{binary}.wasm")));
        tool.envs(system::find_chromium().map(|program| ("UPRIGHT_CHROMIUM", program)));
        tool.envs(system::find_firefox().map(|program| ("UPRIGHT_FIREFOX", program)));
        Ok(tool)
    }

    fn select<'a>(self, package: &'a str, binary: &'a str) -> Vec<&'a str> {
        // egui takes long to build, so only the examples that show it get it.
        let egui = matches!(binary, "egui" | "inspector").then_some("--features=egui");
        let release = (self == Self::Release).then_some("--release");
        ["-p", package, "--bin", binary].into_iter().chain(egui).chain(release).collect()
    }

    fn profile(self) -> &'static str {
        if self == Self::Release { "release" } else { "debug" }
    }
}
