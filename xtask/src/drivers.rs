//! The drivers that the suites run on.

use crate::Result;
use crate::system::{self, Need};
use std::process::Command;

/// A driver, or one made to offer less than it can.
pub struct Driver {
    /// Its name on the command line and in tests/skips.txt.
    pub name: &'static str,
    /// vulkan, gl or webgl.
    pub backend: &'static str,
    about: &'static str,
    /// What must be installed.
    pub needs: &'static [Need],
    /// Sets up a program's environment so that it finds this driver alone.
    pub select: fn(&mut Command),
}

/// The name of whatever driver a backend picks by itself.
pub const SYSTEM: &str = "system";

/// Each backend's default comes first.
pub static DRIVERS: &[Driver] = &[
    Driver {
        name: "lavapipe",
        backend: "vulkan",
        about: "Mesa's software Vulkan",
        needs: system::LAVAPIPE,
        select: lavapipe,
    },
    Driver {
        name: "swiftshader",
        backend: "vulkan",
        about: "Chromium's software Vulkan",
        needs: system::SWIFTSHADER,
        select: swiftshader,
    },
    Driver {
        name: "tiler",
        backend: "vulkan",
        about: "lavapipe posing as a tiling GPU",
        needs: system::LAVAPIPE,
        select: lavapipe,
    },
    Driver {
        name: "portable",
        backend: "vulkan",
        about: "lavapipe with WebGL2's capabilities",
        needs: system::LAVAPIPE,
        select: lavapipe,
    },
    Driver {
        name: "llvmpipe",
        backend: "gl",
        about: "Mesa's software GL",
        needs: system::LLVMPIPE,
        select: llvmpipe,
    },
    Driver {
        name: "llvmpipe-es30",
        backend: "gl",
        about: "llvmpipe as ES 3.0 with few extensions, like WebGL2",
        needs: system::LLVMPIPE,
        select: |command| {
            llvmpipe(command);
            command.env("MESA_GLES_VERSION_OVERRIDE", "3.0");
            command.env(
                "MESA_EXTENSION_OVERRIDE",
                "-GL_EXT_clip_control -GL_ARB_draw_elements_base_vertex -GL_ARB_copy_image \
                 -GL_OES_copy_image",
            );
        },
    },
    Driver {
        name: "llvmpipe-gl33",
        backend: "gl",
        about: "llvmpipe as desktop GL 3.3 with few extensions, like macOS",
        needs: system::LLVMPIPE,
        select: |command| {
            llvmpipe(command);
            command.env("MESA_GLES_VERSION_OVERRIDE", "2.0").env("MESA_GL_VERSION_OVERRIDE", "3.3");
            command.env(
                "MESA_EXTENSION_OVERRIDE",
                "-GL_ARB_robust_buffer_access_behavior -GL_ARB_ES3_compatibility \
                 -GL_ARB_clip_control",
            );
        },
    },
    Driver {
        name: "zink",
        backend: "gl",
        about: "Mesa's GL on lavapipe",
        needs: system::ZINK,
        select: |command| {
            software_only(command);
            command.env("GALLIUM_DRIVER", "zink");
        },
    },
    Driver {
        name: "chromium",
        backend: "webgl",
        about: "headless Chromium",
        needs: system::CHROMIUM,
        select: |_| {},
    },
    Driver {
        name: SYSTEM,
        backend: "vulkan",
        about: "the machine's own GPU; only when named",
        needs: system::VULKAN,
        select: |_| {},
    },
    Driver {
        name: SYSTEM,
        backend: "gl",
        about: "the machine's own GPU; only when named",
        needs: system::GL,
        select: |_| {},
    },
];

/// Makes a program that picks its own device find lavapipe and llvmpipe.
pub fn software_only(command: &mut Command) {
    lavapipe(command);
    llvmpipe(command.env_remove("UPRIGHT_BACKEND"));
}

fn lavapipe(command: &mut Command) {
    only_vulkan_driver(command, system::find_lavapipe());
}

/// Makes a program's Vulkan SwiftShader.
pub fn swiftshader(command: &mut Command) {
    only_vulkan_driver(command, system::find_swiftshader());
}

fn llvmpipe(command: &mut Command) {
    command.env("__EGL_VENDOR_LIBRARY_FILENAMES", system::find_mesa_egl().unwrap_or_default());
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").env("GALLIUM_DRIVER", "llvmpipe");
}

fn only_vulkan_driver(command: &mut Command, manifest: Option<std::path::PathBuf>) {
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
            && name.map_or(driver.name != SYSTEM, |name| name == driver.name)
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
    let row = |d: &Driver| format!("  {:<8}{:<15}{}\n", d.backend, d.name, d.about);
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
        assert_eq!(names(None, None).len(), 9);
        assert!(choose(Some("gl"), Some("lavapipe")).is_err());
        assert!(choose(Some("metal"), None).is_err());
    }
}
