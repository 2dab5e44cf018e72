//! Runs the cases that draw to X11 windows or to canvases, and look at what really shows.
#![deny(unsafe_code)]

#[cfg(not(target_arch = "wasm32"))]
mod background;
#[cfg(target_arch = "wasm32")]
mod canvas;
mod picture;
mod screen;
mod window;

#[cfg_attr(target_arch = "wasm32", path = "pane_web.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "pane_x11.rs")]
mod pane;

use upright_conformance::{kit, runner};

const ALL: &[&[runner::Case]] = &[
    #[cfg(not(target_arch = "wasm32"))]
    background::CASES,
    #[cfg(target_arch = "wasm32")]
    canvas::CASES,
    picture::CASES,
    window::CASES,
];

fn main() -> std::process::ExitCode {
    runner::main(ALL, "")
}
