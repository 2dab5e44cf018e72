//! Runs the conformance cases on one driver. It needs neither Rust nor the checkout.
#![deny(unsafe_code)]

mod cases;

use upright_conformance::{kit, runner};

fn main() -> std::process::ExitCode {
    runner::main(cases::ALL, include_str!("../skips.txt"))
}
