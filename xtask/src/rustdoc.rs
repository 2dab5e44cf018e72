//! The `rustdoc` stage: the published crates' documentation builds without a warning.
//!
//! `cargo doc` would check every dependency once more, while `cargo test --doc` gives rustdoc the
//! libraries that are built already. So the stage runs that with this program in rustdoc's place,
//! which has the real one write the pages instead of testing them.

use crate::Result;
use crate::cargo::{Build, CRATES, cargo, linting};
use crate::folders::Scratch;
use crate::process::Run;
use std::{env, ffi::OsString, process::Command};

/// Set while this program stands in for rustdoc, to the folder for the pages.
pub const PAGES: &str = "UPRIGHT_RUSTDOC_PAGES";

/// Runs the stage.
pub fn run() -> Result {
    let pages = Scratch::new("rustdoc")?;
    let this = Build::Workspace.native("xtask", "xtask")?;
    let mut test = linting(cargo("test --workspace --doc --quiet"));
    test.env("RUSTDOC", this.get_program()).env(PAGES, &pages.0).run()?;
    let has_pages = |name: &str| pages.0.join(name.replace('-', "_")).join("index.html").is_file();
    match CRATES.into_iter().find(|name| !has_pages(name)) {
        Some(name) => Err(format!("{name} got no pages; are its doc tests off?").into()),
        None => Ok(()),
    }
}

/// Takes the arguments with which cargo would have one crate's documentation tested.
pub fn stand_in(arguments: &[OsString], pages: OsString) -> Result {
    if !env::var("CARGO_PKG_NAME").is_ok_and(|name| CRATES.contains(&&*name)) {
        return Ok(());
    }
    let (mut rustdoc, mut words) = (Command::new("rustdoc"), arguments.iter());
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("--test") => {}
            Some("--test-args" | "--test-run-directory") => _ = words.next(),
            _ => _ = rustdoc.arg(word),
        }
    }
    rustdoc.args(["--deny", "warnings", "--out-dir"]).arg(pages).run()
}
