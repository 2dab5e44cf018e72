//! `cargo xtask traffic`: builds the two programs that count, and runs upright's, which runs wgpu's.

use crate::cargo::{Build, cargo, root, target_dir};
use crate::examples::BENCH;
use crate::process::Run;
use crate::{Result, drivers, system};
use std::{env::consts::EXE_SUFFIX, ffi::OsString};

/// `traffic [--json FILE]`.
pub fn run(arguments: &[OsString]) -> Result {
    system::require(&[system::LAVAPIPE, system::LLVMPIPE])?;
    let mut build = cargo("build -p wgpu-traffic --target-dir");
    build.arg(target_dir()).current_dir(root().join(BENCH)).run()?;
    let wgpu = target_dir().join("debug").join(format!("wgpu-traffic{EXE_SUFFIX}"));

    let mut command = Build::Alone.native("upright-traffic", "upright-traffic")?;
    drivers::software_only(&mut command);
    command.env("UPRIGHT_WGPU_TRAFFIC", wgpu).args(arguments).run()
}
