//! Installing from conda-forge what Debian does not have.

use crate::Result;
use crate::folders::cache_dir;
use crate::process::{Run, find_program};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Adds packages to the environment in this folder, which need not exist.
pub fn install(folder: &Path, packages: &[String]) -> Result {
    println!("Installing from conda-forge into {}: {}", folder.display(), packages.join(" "));
    Command::new("micromamba")
        .arg(if folder.is_dir() { "install" } else { "create" })
        .args(["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"])
        .arg(folder)
        .args(packages)
        .run()
}

/// A program on the PATH, or else from the package of its name.
pub fn program(name: &str) -> Result<PathBuf> {
    let folder = cache_dir()?.join(name);
    let program = find_program(name).unwrap_or(folder.join("bin").join(name));
    if !program.is_file() {
        find_program("micromamba").ok_or(format!("install {name}, or micromamba"))?;
        install(&folder, &[name.into()])?;
    }
    Ok(program)
}
