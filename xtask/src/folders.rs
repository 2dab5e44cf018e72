//! Where things go that are no part of the checkout.

use crate::Result;
use std::path::PathBuf;
use std::{env, fs};

/// Holds what is installed for this user alone. Deleting it is harmless.
pub fn cache_dir() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = named.or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(folder.ok_or("there is no home folder; set XDG_CACHE_HOME")?.join("upright"))
}

/// A new folder outside the checkout, which goes when this is dropped.
pub struct Scratch(pub PathBuf);

impl Scratch {
    /// Among the system's temporary files.
    pub fn new(purpose: &str) -> Result<Self> {
        Self::at(env::temp_dir().join(format!("upright-{purpose}")))
    }

    /// At this path, with the process's id added.
    pub fn at(path: PathBuf) -> Result<Self> {
        let folder = path.with_added_extension(std::process::id().to_string());
        fs::create_dir(&folder).map_err(|error| format!("{}: {error}", folder.display()))?;
        Ok(Self(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_dir_all(&self.0);
    }
}
