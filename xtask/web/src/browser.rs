//! What the suites need of a browser.

use crate::Result;
use std::{env, fs, path::PathBuf, time::Duration};

/// How long the browser or a page may say nothing.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// What a page did.
pub enum Event {
    /// It called `upright(text)`.
    Said(String),
    /// It threw an exception that nothing caught, or its process died.
    Crashed(String),
}

/// A browser with one page that counts.
pub trait Browser {
    /// Opens a page of this size in place of the last, which may be hung.
    fn open(&mut self, url: &str, size: [u32; 2]) -> Result;
    /// The page's next event, or `None` after this much silence. Its console is printed.
    fn next_event(&mut self, silence: Duration) -> Result<Option<Event>>;
    /// Runs JavaScript in the page.
    fn evaluate(&mut self, expression: &str) -> Result;
    /// What the page shows, as a PNG.
    fn screenshot(&mut self) -> Result<Vec<u8>>;
}

/// An empty folder for a browser's settings, beside this program.
pub fn new_profile() -> Result<PathBuf> {
    let profile = env::current_exe()?.with_file_name(format!("profile-{}", std::process::id()));
    fs::create_dir_all(&profile)?;
    Ok(profile)
}
