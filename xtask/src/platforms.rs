//! `cargo xtask platforms`: the suites on the drivers that are too slow to set up for every change.

use crate::cargo::Build;
use crate::conformance::{CONFORMANCE, SCREEN};
use crate::plan::Plan;
use crate::{Result, drivers};

/// Its checks.
pub const PLATFORMS: Plan = Plan {
    first: &[
        ("zink-26", || off_screen("zink-26")),
        ("angle", || off_screen("angle")),
        ("firefox", || both_suites("firefox")),
        ("wine", || both_suites("wine")),
    ],
    then: &[],
    meanwhile: &[],
};

fn off_screen(name: &str) -> Result {
    CONFORMANCE.run(Build::Alone, &drivers::choose(None, Some(name))?, &[])
}

fn both_suites(name: &str) -> Result {
    off_screen(name).and(SCREEN.run(Build::Alone, &drivers::choose(None, Some(name))?, &[]))
}
