//! The command line, and the device that it asks for.

use std::time::Duration;
use upright::{Backend, Device, DeviceBuilder};

const USAGE: &str = "\
Options: --backend vulkan|gl [OPTIONS] [FILTER..]
  FILTER                 Runs the cases whose names hold this
  --driver NAME          Demands this driver, and exactly its expected skips. Without it, a
                         case may skip for any capability that the device lacks
  --portable             Limits the device to WebGL2's capabilities
  --allow-no-validation  Runs on Vulkan without the validation layer
  --jobs N               Runs so many cases at once
  --patience SECONDS     Ends the run when a case is silent for so long (180); not in a browser
  --times                Prints each case's duration as it ends; not in a browser
  --backtrace            Prints a backtrace with each panic
  --caps                 Prints the device's column of docs/capabilities.md
  --list                 Prints the names of the cases
  --worker               Runs the cases named on standard input in this process, for debuggers";

/// What the cases need of a portable device: float targets to show numbers in, and so on. The
/// provoking vertex is left out, as most browsers lack it.
const PORTABLE_EXTENSIONS: &[&str] = &[
    "EXT_clip_control",
    "EXT_color_buffer_float",
    "EXT_disjoint_timer_query_webgl2",
    "EXT_float_blend",
    "EXT_texture_filter_anisotropic",
    "OES_draw_buffers_indexed",
    "OES_texture_float_linear",
    "WEBGL_compressed_texture_etc",
    "WEBGL_compressed_texture_s3tc",
];

/// A driver whose skips are known.
#[derive(Clone, Copy)]
pub struct Driver {
    pub name: &'static str,
    /// What its device's name or its version holds, in lower case.
    sign: &'static str,
}

pub const DRIVERS: [Driver; 15] = [
    Driver { name: "lavapipe", sign: "llvmpipe" },
    Driver { name: "swiftshader", sign: "swiftshader" },
    Driver { name: "tiler", sign: "llvmpipe" },
    Driver { name: "portable", sign: "llvmpipe" },
    Driver { name: "llvmpipe", sign: "llvmpipe" },
    Driver { name: "llvmpipe-es30", sign: "es 3.0" },
    Driver { name: "llvmpipe-gl33", sign: "3.3 (core" },
    Driver { name: "llvmpipe-gl45", sign: "4.5 (core" },
    Driver { name: "zink", sign: "zink" },
    Driver { name: "zink-26", sign: "zink vulkan" },
    Driver { name: "angle", sign: "angle" },
    Driver { name: "wine-vulkan", sign: "llvmpipe" },
    Driver { name: "wine-gl", sign: "llvmpipe" },
    Driver { name: "firefox", sign: "webgl" },
    Driver { name: "chromium", sign: "webgl" },
];

#[derive(Clone, Default)]
pub struct Options {
    backend: Option<Backend>,
    pub driver: Option<Driver>,
    pub portable: bool,
    allow_no_validation: bool,
    pub jobs: Option<std::num::NonZero<usize>>,
    pub patience: Option<Duration>,
    pub times: bool,
    pub backtrace: bool,
    pub caps: bool,
    pub list: bool,
    pub worker: bool,
    /// The tally before a case that took its page down, and why it did.
    pub resume: Option<(String, String)>,
    pub filters: Vec<String>,
}

impl Options {
    pub fn parse(arguments: Vec<String>) -> Result<Self, String> {
        let (mut options, mut words) = (Self::default(), arguments.into_iter());
        while let Some(word) = words.next() {
            let mut value = || words.next().ok_or(format!("{word} needs a value"));
            let bad = |error: &dyn std::fmt::Display| format!("{word}: {error}");
            match &*word {
                "--backend" => options.backend = Some(value()?.parse().map_err(|e| bad(&e))?),
                "--driver" => options.driver = Some(find_driver(&value()?)?),
                "--portable" => options.portable = true,
                "--allow-no-validation" => options.allow_no_validation = true,
                "--jobs" => options.jobs = Some(value()?.parse().map_err(|e| bad(&e))?),
                "--patience" => {
                    let seconds = value()?.parse().map_err(|e| bad(&e))?;
                    options.patience = Some(Duration::from_secs(seconds));
                }
                "--times" => options.times = true,
                "--backtrace" => options.backtrace = true,
                "--caps" => options.caps = true,
                "--list" => options.list = true,
                "--worker" => options.worker = true,
                "--resume" => options.resume = Some((value()?, value()?)),
                _ if word.starts_with('-') => return Err(format!("{word} is unknown\n{USAGE}")),
                _ => options.filters.push(word),
            }
        }
        if options.backend.is_none() && !options.list {
            return Err(format!("name a backend\n{USAGE}"));
        }
        options.portable |= options.driver.is_some_and(|driver| driver.name == "portable");
        Ok(options)
    }

    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| case.contains(filter))
    }

    pub fn builder(&self) -> DeviceBuilder {
        let builder = Device::builder().backend(self.backend).debug(true).size(64, 64);
        // The table of capabilities shows portable mode as it is by default.
        match (self.portable, self.caps) {
            (true, false) => builder.portable_extensions(PORTABLE_EXTENSIONS),
            (portable, _) => builder.portable(portable),
        }
    }

    /// Builds a device, through the shim if the driver is to pose as a tiling GPU.
    #[allow(unsafe_code)]
    pub fn open(&self, builder: DeviceBuilder) -> upright::Result<Device> {
        #[cfg(not(target_arch = "wasm32"))]
        if self.driver.is_some_and(|driver| driver.name == "tiler") {
            // SAFETY: the shim implements Vulkan for as long as the process runs.
            return unsafe { builder.open_vulkan(upright_vulkan_shim::tiler_entry()) };
        }
        builder.build()
    }

    /// Names the device, or says why cases that pass on it would prove nothing.
    pub fn check_device(&self) -> Result<String, String> {
        let device = self.open(self.builder()).map_err(|error| error.to_string())?;
        let caps = device.caps();
        let title = format!("{:?} on {} ({})", caps.backend, caps.device_name, caps.driver);
        if let Some(driver) = self.driver.filter(|d| !title.to_lowercase().contains(d.sign)) {
            return Err(format!("{title} is not {}", driver.name));
        }
        let unchecked = caps.backend == Backend::Vulkan && !caps.driver.contains("validation");
        if unchecked && !self.allow_no_validation {
            return Err(format!(
                "{title} has no validation layer; install it, or pass --allow-no-validation"
            ));
        }
        Ok(if self.portable { format!("{title}, portable") } else { title })
    }
}

pub fn find_driver(name: &str) -> Result<Driver, String> {
    DRIVERS.into_iter().find(|driver| driver.name == name).ok_or_else(|| {
        format!("there is no driver \"{name}\"; there are {}", DRIVERS.map(|d| d.name).join(", "))
    })
}
