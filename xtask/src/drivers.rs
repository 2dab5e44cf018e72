//! The drivers that the suites run on.

use crate::process::{Run, wrap};
use crate::system::{self, Need};
use crate::{Result, unpacked};
use std::{fs, path::PathBuf, process::Command};

/// A driver, or one made to offer less than it can.
pub struct Driver {
    /// Its name on the command line.
    pub name: &'static str,
    /// vulkan, gl or webgl.
    pub backend: &'static str,
    about: &'static str,
    /// What must be installed.
    pub needs: &'static [Need],
    /// Sets up a program's environment so that it finds this driver alone.
    pub select: fn(&mut Command) -> Result,
    /// What the program runs in.
    pub host: Host,
    /// Whether it runs when no driver is named.
    pub is_usual: bool,
}

/// What a suite runs in.
#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    /// This system, with Xvfb for windows.
    Native,
    /// This system, with sway for windows.
    Wayland,
    /// Wine, as a Windows program.
    Wine,
    /// A page in Chromium.
    Chromium,
    /// A page in Firefox.
    Firefox,
    /// As `Native`, but on whatever driver the system has.
    Own,
}

impl Host {
    /// What must be installed.
    pub fn needs(self) -> &'static [Need] {
        match self {
            Self::Wayland => system::SWAY,
            Self::Wine => system::WINE,
            Self::Firefox => system::FIREFOX,
            Self::Native | Self::Chromium | Self::Own => &[],
        }
    }
}

impl Driver {
    const fn new(backend: &'static str, name: &'static str, about: &'static str) -> Self {
        let (needs, host) = (&[], Host::Native);
        Self { name, backend, about, needs, select: |_| Ok(()), host, is_usual: true }
    }

    const fn with(self, needs: &'static [Need], select: fn(&mut Command) -> Result) -> Self {
        Self { needs, select, ..self }
    }

    const fn within(self, host: Host) -> Self {
        Self { host, ..self }
    }

    const fn if_named(self) -> Self {
        Self { is_usual: false, ..self }
    }

    /// Its name in tests/skips.txt, if its skips are known.
    pub fn listed_as(&self) -> Option<String> {
        match self.host {
            Host::Own => None,
            Host::Wayland if self.backend == "gl" => Some("llvmpipe".into()),
            Host::Wayland => Some("lavapipe".into()),
            Host::Wine => Some(format!("wine-{}", self.backend)),
            _ => Some(self.name.into()),
        }
    }
}

/// Each backend's default comes first.
pub static DRIVERS: &[Driver] = &[
    Driver::new("vulkan", "lavapipe", "Mesa's software Vulkan").with(system::LAVAPIPE, lavapipe),
    Driver::new("vulkan", "swiftshader", "Chromium's software Vulkan")
        .with(system::SWIFTSHADER, |command| swiftshader(always_batching(command))),
    Driver::new("vulkan", "tiler", "lavapipe posing as a tiling GPU")
        .with(system::LAVAPIPE, lavapipe),
    Driver::new("vulkan", "portable", "lavapipe with WebGL2's capabilities")
        .with(system::LAVAPIPE, lavapipe),
    Driver::new("vulkan", "wayland", "lavapipe under sway, for `screen`")
        .with(system::LAVAPIPE, lavapipe)
        .within(Host::Wayland),
    Driver::new("vulkan", "wine", "the Windows build, under Wine on lavapipe")
        .with(system::LAVAPIPE, lavapipe)
        .within(Host::Wine)
        .if_named(),
    Driver::new("vulkan", "system", "the machine's own GPU")
        .with(system::VULKAN, |_| Ok(()))
        .within(Host::Own)
        .if_named(),
    Driver::new("gl", "llvmpipe", "Mesa's software GL").with(system::LLVMPIPE, llvmpipe),
    Driver::new("gl", "llvmpipe-es30", "llvmpipe as ES 3.0 with few extensions, like WebGL2")
        .with(system::LLVMPIPE, |command| llvmpipe_es30(always_batching(command))),
    Driver::new(
        "gl",
        "llvmpipe-gl33",
        "llvmpipe as desktop GL 3.3 with few extensions, like macOS",
    )
    .with(system::LLVMPIPE, llvmpipe_gl33),
    Driver::new("gl", "llvmpipe-gl45", "llvmpipe as desktop GL 4.5, which has multi-draws")
        .with(system::LLVMPIPE, |command| {
            llvmpipe(always_batching(command).env("MESA_GLES_VERSION_OVERRIDE", "2.0"))
        }),
    Driver::new("gl", "zink", "Mesa's GL on lavapipe")
        .with(system::ZINK, |command| zink(always_batching(command))),
    Driver::new("gl", "wayland", "llvmpipe under sway, for `screen`")
        .with(system::LLVMPIPE, llvmpipe)
        .within(Host::Wayland),
    Driver::new("gl", "zink-26", "Zink of Mesa 26, which keeps samples on the tile")
        .with(&[], zink_26)
        .if_named(),
    Driver::new("gl", "angle", "ANGLE on SwiftShader").with(&[], angle).if_named(),
    Driver::new("gl", "wine", "the Windows build, under Wine on llvmpipe")
        .with(system::LLVMPIPE, llvmpipe)
        .within(Host::Wine)
        .if_named(),
    Driver::new("gl", "system", "the machine's own GPU")
        .with(system::GL, |_| Ok(()))
        .within(Host::Own)
        .if_named(),
    Driver::new("webgl", "chromium", "headless Chromium on SwiftShader")
        .with(system::CHROMIUM, |_| Ok(()))
        .within(Host::Chromium),
    Driver::new("webgl", "firefox", "Firefox on llvmpipe")
        .with(system::LLVMPIPE, llvmpipe)
        .within(Host::Firefox)
        .if_named(),
];

/// Makes a program that picks its own device find lavapipe and llvmpipe.
pub fn software_only(command: &mut Command) {
    only_vulkan_driver(command, system::find_lavapipe());
    only_gl_driver(command.env_remove("UPRIGHT_BACKEND"), "llvmpipe");
}

/// Tests draw tiny pictures, so Mesa's software drivers would spend most of the run optimising.
pub fn unoptimised(command: &mut Command) -> &mut Command {
    command.env("GALLIVM_PERF", "nopt")
}

fn lavapipe(command: &mut Command) -> Result {
    only_vulkan_driver(command, system::find_lavapipe());
    Ok(())
}

/// Makes a program's Vulkan SwiftShader.
pub fn swiftshader(command: &mut Command) -> Result {
    only_vulkan_driver(command, system::find_swiftshader());
    Ok(())
}

fn llvmpipe(command: &mut Command) -> Result {
    only_gl_driver(command, "llvmpipe");
    Ok(())
}

/// Most cases draw too little to be batched, so some drivers batch every draw that they can.
fn always_batching(command: &mut Command) -> &mut Command {
    command.env("UPRIGHT_BATCHING", "always")
}

fn llvmpipe_es30(command: &mut Command) -> Result {
    let without = "-GL_EXT_clip_control -GL_ARB_draw_elements_base_vertex -GL_ARB_copy_image \
                   -GL_OES_copy_image";
    llvmpipe(
        command.env("MESA_GLES_VERSION_OVERRIDE", "3.0").env("MESA_EXTENSION_OVERRIDE", without),
    )
}

fn llvmpipe_gl33(command: &mut Command) -> Result {
    let without =
        "-GL_ARB_robust_buffer_access_behavior -GL_ARB_ES3_compatibility -GL_ARB_clip_control";
    command.env("MESA_GLES_VERSION_OVERRIDE", "2.0").env("MESA_GL_VERSION_OVERRIDE", "3.3");
    llvmpipe(command.env("MESA_EXTENSION_OVERRIDE", without))
}

fn zink(command: &mut Command) -> Result {
    only_gl_driver(command, "zink");
    // Without this Mesa draws, but shows nothing in an X11 window.
    lavapipe(command.env("MESA_LOADER_DRIVER_OVERRIDE", "zink"))
}

/// That Mesa needs its own C library, so the suite's workers start through its dynamic loader too.
fn zink_26(command: &mut Command) -> Result {
    let launcher = zink_26_launcher()?;
    *command = wrap(Command::new(&launcher), command);
    command.env("UPRIGHT_LAUNCHER", launcher);
    Ok(())
}

/// A script that runs its arguments on Zink of Mesa 26.
pub fn zink_26_launcher() -> Result<PathBuf> {
    const SCRIPT: &str = r#"#!/bin/sh
usr=${0%/*}/usr
libraries=$(echo "$usr"/lib/*-linux-gnu)
export __EGL_VENDOR_LIBRARY_FILENAMES="$usr/share/glvnd/egl_vendor.d/50_mesa.json"
export VK_DRIVER_FILES="$usr/share/vulkan/icd.d/lvp_icd.json" NODEVICE_SELECT=1
export LIBGL_ALWAYS_SOFTWARE=1 GALLIUM_DRIVER=zink MESA_LOADER_DRIVER_OVERRIDE=zink EGL_LOG_LEVEL=fatal
# Another Mesa would cut the cache's index short while this one has it mapped.
export MESA_SHADER_CACHE_DIR="${0%/*}/shaders"
exec "$libraries"/ld-linux*.so.? --library-path "$libraries" "$@"
"#;
    let file = unpacked::MESA.root()?.join("on-zink");
    if fs::read(&file).unwrap_or_default() != SCRIPT.as_bytes() {
        fs::write(&file, SCRIPT)?;
        Command::new("chmod").arg("+x").arg(&file).run()?;
    }
    Ok(file)
}

fn angle(command: &mut Command) -> Result {
    let folder = unpacked::ANGLE.root()?.join("usr/lib/chromium");
    let usual_name = folder.join("libEGL.so.1");
    if !usual_name.exists() {
        fs::hard_link(folder.join("libEGL.so"), usual_name)?;
    }
    command.env("LD_LIBRARY_PATH", folder).env("ANGLE_DEFAULT_PLATFORM", "swiftshader");
    Ok(())
}

fn only_gl_driver(command: &mut Command, name: &str) {
    command.env("__EGL_VENDOR_LIBRARY_FILENAMES", system::find_mesa_egl().unwrap_or_default());
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GALLIUM_DRIVER", name);
}

fn only_vulkan_driver(command: &mut Command, manifest: Option<PathBuf>) {
    let manifest = manifest.unwrap_or_default();
    // Loaders before 1.3.207 know only the first name, and later ones prefer the second.
    command.env("VK_ICD_FILENAMES", &manifest).env("VK_DRIVER_FILES", &manifest);
    // Mesa's layer for choosing among GPUs complains wherever there is no Wayland.
    command.env("NODEVICE_SELECT", "1");
}

/// The drivers that these options ask for.
pub fn choose(backend: Option<&str>, name: Option<&str>) -> Result<Vec<&'static Driver>> {
    let fits = |driver: &&Driver| {
        backend.is_none_or(|backend| backend == driver.backend)
            && name.map_or(driver.is_usual, |name| name == driver.name)
    };
    let most = if backend.is_some() { 1 } else { DRIVERS.len() };
    let chosen: Vec<_> = DRIVERS.iter().filter(fits).take(most).collect();
    if chosen.is_empty() {
        let name = name.map(|name| format!(" \"{name}\"")).unwrap_or_default();
        let backend = backend.map(|backend| format!(" for \"{backend}\"")).unwrap_or_default();
        return Err(format!("there is no driver{name}{backend}; there are:\n{}", table()).into());
    }
    Ok(chosen)
}

/// The drivers, for people.
pub fn table() -> String {
    let row = |d: &Driver| {
        let when = if d.is_usual { "" } else { "; only when named" };
        format!("  {:<8}{:<15}{}{when}\n", d.backend, d.name, d.about)
    };
    DRIVERS.iter().map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(backend: Option<&str>, name: Option<&str>) -> Vec<String> {
        let drivers = choose(backend, name).unwrap_or_default();
        drivers.iter().map(|driver| format!("{}/{}", driver.backend, driver.name)).collect()
    }

    #[test]
    fn options_choose_drivers() {
        assert_eq!(names(Some("gl"), None), ["gl/llvmpipe"]);
        assert_eq!(names(None, Some("swiftshader")), ["vulkan/swiftshader"]);
        assert_eq!(names(None, Some("system")), ["vulkan/system", "gl/system"]);
        assert_eq!(names(Some("gl"), Some("wine")), ["gl/wine"]);
        assert_eq!(names(None, None).len(), 12);
        assert!(choose(Some("gl"), Some("lavapipe")).is_err());
        assert!(choose(Some("metal"), None).is_err());
    }
}
