//! Debian packages that are unpacked into the cache, since the system has other versions of them.
//!
//! apt fetches them and checks their signatures, with lists of its own, so the system stays as it is.

use crate::folders::{Scratch, cache_dir};
use crate::process::Run;
use crate::{Result, system};
use std::{fs, path::PathBuf, process::Command};

const MIRROR: &str = "http://deb.debian.org/debian";

/// Some of Debian's packages.
pub struct Unpacked {
    folder: &'static str,
    /// The first is preferred.
    suites: &'static [&'static str],
    /// What apt is told to fetch.
    request: &'static str,
}

/// Chromium 150's ANGLE. In 156, which the security updates bring, those libraries are stubs.
pub const ANGLE: Unpacked =
    Unpacked { folder: "angle", suites: &["bookworm"], request: "download chromium-common" };

/// Mesa 26 with all that it loads, down to the C library.
pub const MESA: Unpacked = Unpacked {
    folder: "mesa-26",
    suites: &["trixie-backports", "trixie"],
    request: "install --download-only --yes --no-install-recommends \
              libegl1 libegl-mesa0 libvulkan1 mesa-vulkan-drivers",
};

impl Unpacked {
    /// What stands for `/` in its files' paths. It is filled now if it is missing.
    pub fn root(&self) -> Result<PathBuf> {
        let root = cache_dir()?.join(self.folder);
        if root.is_dir() {
            return Ok(root);
        }
        system::require(&[system::DEBIAN_ARCHIVE])?;
        println!("Unpacking from Debian's {} into {}", self.suites[0], root.display());
        fs::create_dir_all(cache_dir()?)?;
        let scratch = Scratch::at(root.clone())?;
        let at = |name| scratch.0.join(name);
        ["lists/partial", "partial"].into_iter().try_for_each(|it| fs::create_dir_all(at(it)))?;
        let keys = system::DEBIAN_KEYS;
        let source = |suite| format!("deb [signed-by={keys}] {MIRROR} {suite} main\n");
        fs::write(at("sources.list"), String::from_iter(self.suites.iter().map(source)))?;
        let apt = || {
            let mut apt = Command::new("apt-get");
            for (option, name) in [
                ("Etc::SourceList", "sources.list"),
                ("Etc::SourceParts", "none"),
                ("State::Lists", "lists"),
                ("Cache", "."),
                ("Cache::Archives", "."),
            ] {
                apt.arg("-o").arg(format!("Dir::{option}={}", at(name).display()));
            }
            apt.args(["-o", "Dir::State::Status=/dev/null"]).current_dir(&scratch.0);
            apt
        };
        apt().arg("update").read()?;
        apt().args(["--target-release", self.suites[0]]).args(self.request.split(' ')).read()?;
        for file in fs::read_dir(&scratch.0)? {
            let file = file?.path();
            if file.extension().is_some_and(|it| it == "deb") {
                Command::new("dpkg-deb").arg("--extract").arg(file).arg(at("root")).run()?;
            }
        }
        fs::rename(at("root"), &root)?;
        Ok(root)
    }
}
