//! Finding or installing a Rust that can build for other targets.

use crate::folders::cache_dir;
use crate::process::{Run, find_program};
use crate::{Result, cargo, conda};
use std::path::{Path, PathBuf};
use std::{env, process::Command, time::Duration};

/// The browser's target.
pub const WASM: &str = "wasm32-unknown-unknown";
/// The target that Wine runs.
pub const MINGW: &str = "x86_64-pc-windows-gnu";
/// The systems that the libraries are only checked for.
pub const OTHER_SYSTEMS: [&str; 3] =
    ["x86_64-pc-windows-msvc", "aarch64-apple-darwin", "aarch64-linux-android"];

/// The minimum supported Rust. conda-forge has all the targets for it.
const CONDA_RUST: &str = "1.93.1";
/// Behind some firewalls rustup neither succeeds nor fails.
const RUSTUP_LIMIT: Duration = Duration::from_secs(90);

/// A Rust installation.
pub enum Toolchain {
    /// The one that runs this program.
    Current,
    /// The one whose `bin` is in this folder.
    At(PathBuf),
}

impl Toolchain {
    /// One that has the standard library for these targets, installed now if there is none.
    pub fn with_targets(targets: &[&str]) -> Result<Self> {
        let list = targets.join(" ");
        if let Some(folder) = env::var_os("UPRIGHT_TOOLCHAIN").filter(|folder| !folder.is_empty()) {
            return Self::At(std::path::absolute(&folder)?).having(targets).ok_or_else(|| {
                format!("UPRIGHT_TOOLCHAIN is {folder:?}, which has no bin/rustc for {list}").into()
            });
        }
        let cache = cache_dir()?.join(format!("rust-{CONDA_RUST}"));
        let cached = || Self::At(cache.clone()).having(targets);
        if let Some(toolchain) = Self::Current.having(targets).or_else(cached) {
            return Ok(toolchain);
        }

        if let Err(error) = rustup_add("target", targets) {
            println!("{error}");
        }
        if let Some(toolchain) = Self::Current.having(targets) {
            return Ok(toolchain);
        }
        if find_program("micromamba").is_none() {
            return Err(format!(
                "Rust's standard library for {list} is needed: add it with rustup, install \
                 micromamba, or set UPRIGHT_TOOLCHAIN to a Rust installation that has it"
            )
            .into());
        }
        install_from_conda(&cache, targets)?;
        cached().ok_or_else(|| format!("{} lacks {list}; delete it", cache.display()).into())
    }

    /// Its cargo, in the checkout, with these space-separated arguments.
    pub fn cargo(&self, arguments: &str) -> Command {
        let mut command = self.program("cargo");
        command.args(arguments.split(' ')).current_dir(cargo::root());
        command.env("CARGO_TARGET_DIR", self.target_dir());
        command
    }

    /// Where it builds. Toolchains that shared a folder would overwrite each other's programs.
    pub fn target_dir(&self) -> PathBuf {
        match self {
            Self::Current => cargo::target_dir(),
            Self::At(_) => cargo::target_dir().join("cross"),
        }
    }

    fn program(&self, name: &str) -> Command {
        let Self::At(folder) = self else { return Command::new(name) };
        let bin = folder.join("bin");
        let mut command = Command::new(bin.join(name));
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths([bin].into_iter().chain(env::split_paths(&inherited)));
        command.env("PATH", path.unwrap_or(inherited));
        command.env_remove("CARGO").env_remove("RUSTC").env_remove("RUSTUP_TOOLCHAIN");
        command
    }

    fn having(self, targets: &[&str]) -> Option<Self> {
        let sysroot = self.program("rustc").args(["--print", "sysroot"]).read().ok()?;
        let libraries = Path::new(&sysroot).join("lib/rustlib");
        targets.iter().all(|target| libraries.join(target).join("lib").is_dir()).then_some(self)
    }
}

/// Makes sure that `cargo SUBCOMMAND` exists, which this rustup component provides.
pub fn require_component(subcommand: &str, component: &str) -> Result {
    if cargo::cargo(subcommand).arg("--version").read().is_ok() {
        return Ok(());
    }
    rustup_add("component", &[component])
}

fn rustup_add(kind: &str, names: &[&str]) -> Result {
    println!("Installing with rustup: {}", names.join(" "));
    Command::new("rustup").args([kind, "add"]).args(names).run_within(RUSTUP_LIMIT)
}

fn install_from_conda(folder: &Path, targets: &[&str]) -> Result {
    let libraries = targets.iter().map(|target| format!("rust-std-{target}"));
    let packages = libraries.chain(["rust".into()]).map(|name| format!("{name}={CONDA_RUST}"));
    conda::install(folder, &Vec::from_iter(packages))
}
