//! Serves a wasm program on loopback, and runs it in a browser.
//!
//! `cargo xtask` calls it. The program finds its ARGS as the `arg` values of the page's query.
#![forbid(unsafe_code)]

mod browser;
mod chromium;
mod compiler;
mod firefox;
mod picture;
mod server;
mod suite;

use std::{path::Path, process::ExitCode};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str =
    "xtask-web serve WASM [ARGS] | test[-firefox] WASM [ARGS] | compare WASM PNG [ARGS]";
/// Tried first, so that an open page can be reloaded after a new build.
const USUAL_PORT: u16 = 8000;

fn main() -> ExitCode {
    dispatch(&std::env::args().skip(1).collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}

fn dispatch(arguments: &[String]) -> Result<ExitCode> {
    let [action, wasm, rest @ ..] = arguments else { return Err(USAGE.into()) };
    let prelude = &match &**action {
        "test" => suite::PRELUDE.into(),
        "test-firefox" => [firefox::PRELUDE, suite::PRELUDE].concat(),
        _ => String::new(),
    };
    let serve = |port| server::Site::start(server::bind_program(Path::new(wasm), prelude)?, port);
    match (&**action, rest) {
        ("serve", _) => {
            println!("Serving {} until Ctrl-C", serve(USUAL_PORT)?.url(rest));
            loop {
                std::thread::park();
            }
        }
        ("test", _) => suite::run(&mut chromium::Chromium::start()?, &serve(0)?, rest),
        ("test-firefox", _) => suite::run(&mut firefox::Firefox::default(), &serve(0)?, rest),
        ("compare", [png, rest @ ..]) => {
            picture::compare(&serve(0)?.url(rest), Path::new(png)).map(|()| ExitCode::SUCCESS)
        }
        _ => Err(USAGE.into()),
    }
}
