//! The drivers and tools that commands need, and installing the missing ones.

use crate::Result;
use crate::process::{Run, find_program, is_root};
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command, sync::Mutex};

/// Something that a Debian package provides, and how to tell that it is there, however it came.
#[derive(Clone, Copy)]
pub struct Need {
    package: &'static str,
    sign: Sign,
}

#[derive(Clone, Copy)]
enum Sign {
    Program(&'static str),
    Library(&'static str),
    /// A file in this shared data folder whose name starts so.
    Manifest(&'static str, &'static str),
    Found(fn() -> Option<PathBuf>),
}

const fn need(package: &'static str, sign: Sign) -> Need {
    Need { package, sign }
}

const VULKAN_LOADER: Need = need("libvulkan1", Sign::Library("libvulkan.so.1"));
const EGL: Need = need("libegl1", Sign::Library("libEGL.so.1"));
const GLES: Need = need("libgles2", Sign::Library("libGLESv2.so.2"));

/// Any Vulkan driver.
pub const VULKAN: &[Need] =
    &[VULKAN_LOADER, need("mesa-vulkan-drivers", Sign::Manifest("vulkan/icd.d", ""))];
/// Mesa's software Vulkan.
pub const LAVAPIPE: &[Need] =
    &[VULKAN_LOADER, need("mesa-vulkan-drivers", Sign::Found(find_lavapipe))];
/// Chromium's software Vulkan.
pub const SWIFTSHADER: &[Need] = &[VULKAN_LOADER, need("chromium", Sign::Found(find_swiftshader))];
/// Vulkan's validation layer.
pub const VALIDATION: &[Need] = &[need(
    "vulkan-validationlayers",
    Sign::Manifest("vulkan/explicit_layer.d", "VkLayer_khronos_validation"),
)];
/// Any GL driver.
pub const GL: &[Need] = &[EGL, GLES, need("libegl-mesa0", Sign::Manifest(EGL_VENDORS, ""))];
/// Mesa's software GL.
pub const LLVMPIPE: &[Need] = &[
    EGL,
    GLES,
    need("libegl-mesa0", Sign::Found(find_mesa_egl)),
    need("libgl1-mesa-dri", Sign::Found(find_llvmpipe)),
];
/// Mesa's GL on its software Vulkan.
pub const ZINK: &[Need] = &[
    EGL,
    GLES,
    VULKAN_LOADER,
    need("libegl-mesa0", Sign::Found(find_mesa_egl)),
    need("libgl1-mesa-dri", Sign::Found(find_llvmpipe)),
    need("mesa-vulkan-drivers", Sign::Found(find_lavapipe)),
];
/// For programs that reach Mesa through GLX.
const GLX: &[Need] = &[
    need("libgl1", Sign::Library("libGL.so.1")),
    need("libglx-mesa0", Sign::Library("libGLX_mesa.so.0")),
];
/// Firefox, which draws with the system's GL.
pub const FIREFOX: &[Need] = &[need("firefox-esr", Sign::Found(find_firefox)), GLX[0], GLX[1]];
/// Wine, and a compiler for it.
pub const WINE: &[Need] = &[
    need("wine", Sign::Program("wine")),
    need("g++-mingw-w64-x86-64-posix", Sign::Program(MINGW_COMPILER)),
    GLX[0],
    GLX[1],
];
/// The MinGW whose C++ library has threads.
pub const MINGW_COMPILER: &str = "x86_64-w64-mingw32-g++-posix";
/// A Wayland compositor without a screen, its screenshots, and what its clients load.
pub const SWAY: &[Need] = &[
    need("sway", Sign::Program("sway")),
    need("grim", Sign::Program("grim")),
    need("libwayland-egl1", Sign::Library("libwayland-egl.so.1")),
];
/// The keys that sign Debian's packages.
pub const DEBIAN_KEYS: &str = "/usr/share/keyrings/debian-archive-keyring.gpg";
/// What fetches and unpacks Debian's packages.
pub const DEBIAN_ARCHIVE: &[Need] = &[
    need("apt", Sign::Program("apt-get")),
    need("debian-archive-keyring", Sign::Found(|| fs::canonicalize(DEBIAN_KEYS).ok())),
];
/// Chromium.
pub const CHROMIUM: &[Need] = &[need("chromium", Sign::Found(find_chromium))];
/// What winit loads to open an X11 window.
pub const X11_CLIENT: &[Need] = &[
    need("libx11-xcb1", Sign::Library("libX11-xcb.so.1")),
    need("libxcursor1", Sign::Library("libXcursor.so.1")),
    need("libxi6", Sign::Library("libXi.so.6")),
    need("libxkbcommon-x11-0", Sign::Library("libxkbcommon-x11.so.0")),
];
/// An X server without a screen.
pub const XVFB: &[Need] =
    &[need("xvfb", Sign::Program("xvfb-run")), need("xauth", Sign::Program("xauth"))];
/// The independent checks of translated shaders.
pub const SHADER_TOOLS: &[Need] = &[
    need("glslang-tools", Sign::Program("glslangValidator")),
    need("spirv-tools", Sign::Program("spirv-val")),
];
/// Git.
pub const GIT: &[Need] = &[need("git", Sign::Program("git"))];

const EGL_VENDORS: &str = "glvnd/egl_vendor.d";

impl Need {
    fn is_met(&self) -> bool {
        match self.sign {
            Sign::Program(name) => find_program(name).is_some(),
            // Other systems bring their own graphics libraries.
            Sign::Library(_) | Sign::Manifest(..) if !cfg!(target_os = "linux") => true,
            Sign::Library(name) => find_library(name).is_some(),
            Sign::Manifest(folder, start) => find_manifest(folder, start).is_some(),
            Sign::Found(find) => find().is_some(),
        }
    }
}

/// Whether nothing of this is missing.
pub fn has(needs: &[Need]) -> bool {
    needs.iter().all(Need::is_met)
}

/// Installs what is missing, after saying so.
pub fn require(needs: &[&[Need]]) -> Result {
    let missing = missing_packages(needs);
    if missing.is_empty() {
        return Ok(());
    }
    let release = fs::read_to_string("/etc/os-release").unwrap_or_default();
    let packages: Vec<_> = missing.iter().map(|name| local_name(name, &release)).collect();
    let list = packages.join(" ");
    if find_program("apt-get").is_none() {
        return Err(format!("install what Debian calls: {list}").into());
    }
    let as_root = is_root();
    println!("Installing with {}apt-get: {list}", if as_root { "" } else { "sudo " });
    let apt = || {
        let mut command = Command::new(if as_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
        command
    };
    // One unreachable source fails the update, though the others may have the packages.
    if let Err(error) = apt().arg("update").run() {
        println!("{error}");
    }
    apt().args(["install", "--yes", "--no-install-recommends"]).args(&packages).run()?;
    LIBRARIES.lock()?.take();
    match missing_packages(needs)[..] {
        [] => Ok(()),
        ref still => Err(format!("still not found after installing: {}", still.join(" ")).into()),
    }
}

fn missing_packages(needs: &[&[Need]]) -> Vec<&'static str> {
    let unmet = needs.iter().copied().flatten().filter(|need| !need.is_met());
    let mut packages: Vec<_> = unmet.map(|need| need.package).collect();
    packages.sort_unstable();
    packages.dedup();
    packages
}

fn local_name<'a>(package: &'a str, os_release: &str) -> &'a str {
    let ubuntu = os_release.lines().any(|line| line == "ID=ubuntu");
    if ubuntu && package == "chromium" { "chromium-browser" } else { package }
}

/// The dynamic loader's listing of its libraries, until something is installed.
static LIBRARIES: Mutex<Option<String>> = Mutex::new(None);

fn find_library(name: &str) -> Option<PathBuf> {
    let mut listing = LIBRARIES.lock().ok()?;
    let listing = listing
        .get_or_insert_with(|| Command::new("/sbin/ldconfig").arg("-p").read().unwrap_or_default());
    let listed = listing.lines().filter_map(|line| Path::new(line.split_once(" => ")?.1).parent());
    let extra = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let folders = env::split_paths(&extra).chain(listed.map(Path::to_owned));
    folders.map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// Where several architectures are installed, this prefers ours.
fn find_manifest(folder: &str, start: &str) -> Option<PathBuf> {
    let extra = env::var_os("XDG_DATA_DIRS").unwrap_or_default();
    let usual = ["/etc", "/usr/local/share", "/usr/share"].map(PathBuf::from);
    let roots = env::split_paths(&extra).chain(usual);
    let files = roots.flat_map(|root| fs::read_dir(root.join(folder))).flatten().flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().starts_with(start))
        .min_by_key(|file| !file.file_name().to_string_lossy().contains(env::consts::ARCH))
        .map(|file| file.path())
}

/// Lavapipe's manifest.
pub fn find_lavapipe() -> Option<PathBuf> {
    find_manifest("vulkan/icd.d", "lvp_icd")
}

/// The manifest of Mesa's EGL.
pub fn find_mesa_egl() -> Option<PathBuf> {
    find_manifest(EGL_VENDORS, "50_mesa")
}

fn find_llvmpipe() -> Option<PathBuf> {
    find_library("dri/swrast_dri.so")
}

/// The browser that the user names, else one on the PATH.
pub fn find_chromium() -> Option<PathBuf> {
    let named = env::var_os("UPRIGHT_CHROMIUM").filter(|path| !path.is_empty()).map(PathBuf::from);
    let names = ["chromium", "google-chrome", "chromium-browser"];
    named.or_else(|| names.into_iter().find_map(find_program))
}

/// Firefox, under either of its names.
pub fn find_firefox() -> Option<PathBuf> {
    ["firefox-esr", "firefox"].into_iter().find_map(find_program)
}

/// SwiftShader's manifest.
pub fn find_swiftshader() -> Option<PathBuf> {
    let beside_browser = || Some(find_chromium()?.canonicalize().ok()?.parent()?.to_owned());
    let usual = [
        "/usr/lib/chromium",
        "/usr/lib64/chromium-browser",
        "/snap/chromium/current/usr/lib/chromium-browser",
    ];
    let folders = beside_browser().into_iter().chain(usual.map(PathBuf::from));
    folders.map(|folder| folder.join("vk_swiftshader_icd.json")).find(|path| path.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_missing_packages_are_named_and_each_once() {
        let there = need("there", Sign::Found(|| Some(PathBuf::new())));
        let absent = need("absent", Sign::Program("upright-no-such-program"));
        assert_eq!(missing_packages(&[&[absent, there], &[absent]]), ["absent"]);
    }

    #[test]
    fn ubuntu_has_its_own_name_for_the_browser() {
        assert_eq!(local_name("chromium", "NAME=\"Ubuntu\"\nID=ubuntu\n"), "chromium-browser");
        assert_eq!(local_name("chromium", "ID=debian\n"), "chromium");
    }
}
