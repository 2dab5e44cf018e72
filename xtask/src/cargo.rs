//! Building the workspace's programs, natively and for the browser.

use crate::process::Run;
use crate::toolchain::{Toolchain, WASM};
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
pub const CRATES: [&str; 5] =
    ["upright", "upright-core", "upright-gl", "upright-shader", "upright-vulkan"];

/// The arguments that select [`CRATES`].
pub fn published_crates() -> impl Iterator<Item = &'static str> {
    CRATES.into_iter().flat_map(|name| ["-p", name])
}

/// The packages that `test` builds and lints for the browser, as one set.
pub const WEB_PACKAGES: &str = "-p upright-conformance -p upright-screen -p upright-examples";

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
        let feature = (has_glsl && self != Self::Workspace).then_some("--features=glsl");
        let selection = self.select(package, binary, "--workspace --all-targets");
        cargo("build").args(selection).args(feature).run()?;
        let file = format!("{binary}{}", std::env::consts::EXE_SUFFIX);
        Ok(Command::new(target_dir().join(self.profile()).join(file)))
    }

    /// Builds a program for the browser and returns the command that does `action` with it.
    pub fn web(self, action: &str, package: &str, binary: &str) -> Result<Command> {
        let toolchain = Toolchain::with_targets(&[WASM])?;
        let selection = self.select(package, binary, WEB_PACKAGES);
        toolchain.cargo("build --target").arg(WASM).args(selection).run()?;
        let folder = toolchain.target_dir().join(WASM).join(self.profile());

        let tool_build = if self == Self::Release { Self::Alone } else { self };
        let mut tool = tool_build.with_glsl("xtask-web", "xtask-web", action == "test")?;
        tool.arg(action).arg(folder.join(format!("{binary}.wasm")));
        if let Some(browser) = system::find_chromium() {
            tool.env("UPRIGHT_CHROMIUM", browser);
        }
        Ok(tool)
    }

    fn select<'a>(self, package: &'a str, binary: &'a str, everything: &'a str) -> Vec<&'a str> {
        match self {
            Self::Alone => vec!["-p", package, "--bin", binary],
            Self::Release => vec!["-p", package, "--bin", binary, "--release"],
            Self::Workspace => everything.split(' ').chain(["--quiet"]).collect(),
        }
    }

    fn profile(self) -> &'static str {
        if self == Self::Release { "release" } else { "debug" }
    }
}
