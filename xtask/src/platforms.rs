//! `cargo xtask platforms`: the checks that take too long to set up for every change.

use crate::cargo::{Build, root};
use crate::conformance::{CONFORMANCE, EGUI, SCREEN};
use crate::plan::Plan;
use crate::process::Run;
use crate::{Result, conda, drivers};
use std::process::Command;

/// Its checks.
pub const PLATFORMS: Plan = Plan {
    first: &[
        ("workflows", || Command::new(conda::program("actionlint")?).current_dir(root()).run()),
        ("portable", || off_screen("portable")),
        ("gl33", || off_screen("llvmpipe-gl33")),
        ("zink-26", || both_suites("zink-26")),
        ("angle", || off_screen("angle")),
        ("firefox", || both_suites("firefox")),
        ("wine", || both_suites("wine")),
        ("egui", || EGUI.run(Build::Alone, &drivers::choose(None, Some("chromium"))?, &[])),
    ],
    then: &[],
    meanwhile: &[],
};

fn off_screen(name: &str) -> Result {
    CONFORMANCE.run(Build::Workspace, &drivers::choose(None, Some(name))?, &[])
}

fn both_suites(name: &str) -> Result {
    off_screen(name).and(SCREEN.run(Build::Workspace, &drivers::choose(None, Some(name))?, &[]))
}
