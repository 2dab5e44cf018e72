//! Counting the bytes that a tiling GPU would move.

use crate::cargo::{Build, cargo, linting, root, target_dir};
use crate::conformance::CONFORMANCE;
use crate::examples::BENCH;
use crate::process::Run;
use crate::{Result, drivers, system};
use std::{env::consts::EXE_SUFFIX, ffi::OsString};

/// Names what runs a program on a Zink that keeps samples on the tile.
const ZINK: &str = "UPRIGHT_ZINK";

/// `traffic [--json FILE]` builds the two programs that count, and runs upright's, which runs wgpu's.
pub fn run(arguments: &[OsString]) -> Result {
    system::require(&[system::LAVAPIPE, system::LLVMPIPE])?;
    let mut build = cargo("build -p wgpu-traffic --target-dir");
    build.arg(target_dir()).current_dir(root().join(BENCH)).run()?;
    let wgpu = target_dir().join("debug").join(format!("wgpu-traffic{EXE_SUFFIX}"));

    let mut command = Build::Alone.native("upright-traffic", "upright-traffic")?;
    drivers::software_only(&mut command);
    command.env(ZINK, drivers::zink_26_launcher()?);
    command.env("UPRIGHT_WGPU_TRAFFIC", wgpu).args(arguments).run()
}

/// Checks the count, and the pictures, on the one driver here that keeps samples on the tile.
pub fn check_on_zink() -> Result {
    let mut test = linting(cargo("test --workspace --quiet --test gl -- --ignored"));
    test.env(ZINK, drivers::zink_26_launcher()?).run()?;
    let cases = ["hidden_samples::", "memoryless::", "shared_samples::"].map(String::from);
    CONFORMANCE.run(Build::Workspace, &drivers::choose(None, Some("zink-26"))?, &cases)
}
