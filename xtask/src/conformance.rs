//! Running a suite of cases on drivers.

use crate::cargo::Build;
use crate::drivers::{self, Driver};
use crate::process::Run;
use crate::{Result, system};
use std::{ffi::OsString, process::Command};

/// A program that runs cases.
pub struct Suite {
    package: &'static str,
    opens_windows: bool,
}

/// The cases that draw off screen.
pub const CONFORMANCE: Suite = Suite { package: "upright-conformance", opens_windows: false };
/// The cases that draw to windows and canvases.
pub const SCREEN: Suite = Suite { package: "upright-screen", opens_windows: true };

impl Suite {
    /// Runs it as the command line asks. Options that are not ours go to the suite's program.
    pub fn run_command(&self, arguments: &[OsString]) -> Result {
        let (mut backend, mut driver, mut rest) = (None, None, Vec::new());
        let mut words = arguments.iter().map(|word| word.to_string_lossy().into_owned());
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or(format!("{word} needs a name"));
            match &*word {
                "--backend" => backend = Some(value()?),
                "--driver" => driver = Some(value()?),
                _ => rest.push(word),
            }
        }
        self.run(Build::Alone, &drivers::choose(backend.as_deref(), driver.as_deref())?, &rest)
    }

    /// Runs it on each driver, also after one has failed.
    pub fn run(&self, build: Build, drivers: &[&Driver], arguments: &[String]) -> Result {
        let mut failed = Vec::new();
        for driver in drivers {
            let mut command = self.command(build, driver, arguments)?;
            if !command.start()?.0.wait()?.success() {
                failed.push(driver.name);
            }
        }
        match failed[..] {
            [] => Ok(()),
            _ => Err(format!("{} failed on {}", self.package, failed.join(", ")).into()),
        }
    }

    /// Sets up and builds what a driver needs, and returns the command that runs the suite on it.
    pub fn command(&self, build: Build, driver: &Driver, arguments: &[String]) -> Result<Command> {
        let validated = driver.backend == "vulkan"
            && !arguments.iter().any(|word| word == "--allow-no-validation");
        let in_browser = driver.backend == "webgl";
        let under_xvfb = self.opens_windows && !in_browser;
        let only_if = |wanted, needs: &'static [system::Need]| if wanted { needs } else { &[] };
        system::require(&[
            driver.needs,
            only_if(validated, system::VALIDATION),
            only_if(under_xvfb, system::XVFB),
            only_if(under_xvfb, system::X11_CLIENT),
        ])?;

        let mut command = if in_browser {
            build.web("test", self.package, self.package)?
        } else {
            build.native(self.package, self.package)?
        };
        if under_xvfb {
            let suite = std::mem::replace(&mut command, Command::new("xvfb-run"));
            command.args(["--auto-servernum", "--server-args=-screen 0 640x480x24 -nolisten tcp"]);
            command.arg(suite.get_program()).args(["--jobs", "1"]).env_remove("WAYLAND_DISPLAY");
        }
        (driver.select)(&mut command);
        command.args(["--backend", if in_browser { "gl" } else { driver.backend }]);
        if driver.name != drivers::SYSTEM {
            command.args(["--driver", driver.name]);
        }
        command.args(arguments);
        Ok(command)
    }
}
