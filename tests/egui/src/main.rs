//! Runs the cases of the egui painter and the frame inspector on one driver.
#![deny(unsafe_code)]

mod inspector;
mod painter;
mod user;

use upright_conformance::{kit, runner};

fn main() -> std::process::ExitCode {
    runner::main(&[painter::CASES, inspector::CASES], "")
}
