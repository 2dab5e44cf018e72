//! Runs the cases that draw to windows or to canvases, and look at what really shows.
#![deny(unsafe_code)]

#[cfg(not(target_arch = "wasm32"))]
mod background;
#[cfg(target_arch = "wasm32")]
mod canvas;
#[cfg(not(target_arch = "wasm32"))]
#[cfg_attr(target_os = "linux", path = "desktop_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "desktop_wine.rs")]
mod desktop;
#[cfg(not(target_arch = "wasm32"))]
mod example_loop;
mod formats;
#[cfg(not(target_arch = "wasm32"))]
mod hidden;
mod life;
mod picture;
mod screen;
mod window;

#[cfg_attr(target_arch = "wasm32", path = "pane_web.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "pane_native.rs")]
mod pane;

use upright_conformance::{kit, runner};

const ALL: &[&[runner::Case]] = &[
    #[cfg(not(target_arch = "wasm32"))]
    background::CASES,
    #[cfg(target_arch = "wasm32")]
    canvas::CASES,
    #[cfg(not(target_arch = "wasm32"))]
    example_loop::CASES,
    formats::CASES,
    #[cfg(not(target_arch = "wasm32"))]
    hidden::CASES,
    life::CASES,
    picture::CASES,
    window::CASES,
];

fn main() -> std::process::ExitCode {
    runner::main(ALL, "")
}
