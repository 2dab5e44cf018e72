//! Running a suite of cases on drivers.

use crate::cargo::{Build, suite_for_windows};
use crate::desktop::Session;
use crate::drivers::{self, Driver, Host};
use crate::process::Run;
use crate::{Result, system, wine};
use std::ffi::OsString;

const NO_VALIDATION: &str = "--allow-no-validation";

/// A program that runs cases.
pub struct Suite {
    package: &'static str,
    opens_windows: bool,
}

/// The cases that draw off screen.
pub const CONFORMANCE: Suite = Suite { package: "upright-conformance", opens_windows: false };
/// The cases that draw to windows and canvases.
pub const SCREEN: Suite = Suite { package: "upright-screen", opens_windows: true };
/// The cases of the egui painter and the frame inspector.
pub const EGUI: Suite = Suite { package: "upright-egui-tests", opens_windows: false };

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
        let drivers = match (backend, driver) {
            (None, None) => self.usual_drivers(),
            (backend, driver) => drivers::choose(backend.as_deref(), driver.as_deref())?,
        };
        self.run(Build::Alone, &drivers, &rest)
    }

    /// The drivers that it runs on when none is named.
    pub fn usual_drivers(&self) -> Vec<&'static Driver> {
        let matters = |driver: &&Driver| self.opens_windows || driver.host != Host::Wayland;
        drivers::DRIVERS.iter().filter(|driver| driver.is_usual).filter(matters).collect()
    }

    /// Runs it on each driver, also after one has failed.
    pub fn run(&self, build: Build, drivers: &[&Driver], arguments: &[String]) -> Result {
        let mut failed = Vec::new();
        for driver in drivers {
            println!("{} on {} {}", self.package, driver.backend, driver.name);
            let mut session = self.session(build, driver, arguments)?;
            if !session.command.start()?.0.wait()?.success() {
                failed.push(format!("{} {}", driver.backend, driver.name));
            }
        }
        match failed[..] {
            [] => Ok(()),
            _ => Err(format!("{} failed on {}", self.package, failed.join(", ")).into()),
        }
    }

    /// Sets up and builds what a driver needs, and returns what runs the suite on it.
    pub fn session(&self, build: Build, driver: &Driver, arguments: &[String]) -> Result<Session> {
        let (host, package) = (driver.host, self.package);
        let validated =
            driver.backend == "vulkan" && !arguments.iter().any(|word| word == NO_VALIDATION);
        system::require(&[
            driver.needs,
            host.needs(),
            if validated { system::VALIDATION } else { &[] },
        ])?;

        let mut command = match host {
            Host::Chromium => build.web("test", package, package)?,
            Host::Firefox => build.web("test-firefox", package, package)?,
            Host::Wine => suite_for_windows(package)?,
            Host::Native | Host::Wayland | Host::Own => build.native(package, package)?,
        };
        (driver.select)(&mut command)?;
        command.args(["--backend", if driver.backend == "webgl" { "gl" } else { driver.backend }]);
        command.args(driver.listed_as().iter().flat_map(|name| ["--driver", name]));
        drivers::unoptimised(&mut command);
        if self.opens_windows {
            command.args(["--jobs", "1"]);
        }
        // A Windows program cannot list the host's layers, though their messages reach it.
        if validated && host == Host::Wine {
            command.arg(NO_VALIDATION).env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        }
        command.args(arguments);
        match host {
            Host::Wine => wine::session(&command),
            Host::Wayland => Session::wayland(command),
            Host::Firefox => Session::x11(&command),
            Host::Native | Host::Own if self.opens_windows => Session::x11(&command),
            Host::Native | Host::Own | Host::Chromium => Ok(Session::bare(command)),
        }
    }
}
