//! Desktops without a screen, for programs that open windows.

use crate::folders::Scratch;
use crate::process::{Run, Running, is_root, wrap};
use crate::{Result, system};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, process::Command};

/// Windows float, at any size and with nothing around them.
const SWAY_CONFIG: &str = "\
xwayland disable
swaybg_command -
output * resolution 640x480
default_floating_border none
floating_minimum_size -1 x -1
for_window [title=\".*\"] floating enable
";
const SWAY_PATIENCE: Duration = Duration::from_secs(60);

/// A command, and the desktop that it needs for as long as it runs.
pub struct Session {
    /// What to run.
    pub command: Command,
    _server: Option<Running>,
    _folder: Option<Scratch>,
}

impl Session {
    /// With no desktop of its own.
    pub fn bare(command: Command) -> Self {
        Self { command, _server: None, _folder: None }
    }

    /// On an X server with no window manager. `UPRIGHT_XVFB_SCREEN` names its picture, an XWD file.
    pub fn x11(program: &Command) -> Result<Self> {
        system::require(&[system::XVFB, system::X11_CLIENT])?;
        let folder = Scratch::new("xvfb")?;
        let options =
            format!("-screen 0 640x480x24 -nolisten tcp -noreset -fbdir {}", folder.0.display());
        let mut server = Command::new("xvfb-run");
        server.arg("--auto-servernum").arg(format!("--server-args={options}"));
        let mut command = wrap(server, program);
        command.env("UPRIGHT_XVFB_SCREEN", folder.0.join("Xvfb_screen0"));
        command.env_remove("WAYLAND_DISPLAY");
        Ok(Self { command, _server: None, _folder: Some(folder) })
    }

    /// On the Wayland compositor sway, where `swaymsg` and `grim` work.
    pub fn wayland(mut command: Command) -> Result<Self> {
        system::require(&[system::SWAY])?;
        let folder = Scratch::new("sway")?;
        let (config, log) = (folder.0.join("config"), folder.0.join("log"));
        fs::write(&config, SWAY_CONFIG)?;
        let mut sway = Command::new("sway");
        sway.arg("--config").arg(config).stderr(fs::File::create(&log)?);
        sway.env("XDG_RUNTIME_DIR", &folder.0).env_remove("SWAYSOCK");
        sway.env("WLR_BACKENDS", "headless").env("WLR_RENDERER", "pixman");
        sway.env("WLR_LIBINPUT_NO_DEVICES", "1");
        if is_root() {
            run_as_nobody(&mut sway, &folder.0)?;
        }

        let (mut server, start) = (sway.start()?, Instant::now());
        let sockets = || Some([socket(&folder.0, "wayland-")?, socket(&folder.0, "sway-ipc.")?]);
        let [display, control] = loop {
            if let Some(both) = sockets() {
                break both;
            }
            if server.0.try_wait()?.is_some() || start.elapsed() > SWAY_PATIENCE {
                return Err(format!("sway did not start:\n{}", fs::read_to_string(log)?).into());
            }
            std::thread::sleep(Duration::from_millis(20));
        };
        command.env("XDG_RUNTIME_DIR", &folder.0).env_remove("DISPLAY");
        command.env("WAYLAND_DISPLAY", display).env("SWAYSOCK", control);
        Ok(Self { command, _server: Some(server), _folder: Some(folder) })
    }
}

fn socket(folder: &Path, start: &str) -> Option<PathBuf> {
    let names =
        fs::read_dir(folder).ok()?.flat_map(|file| file.ok()?.file_name().into_string().ok());
    let mut names = names.filter(|name| name.starts_with(start) && !name.ends_with(".lock"));
    names.next().map(|name| folder.join(name))
}

/// Sway does not run as root.
#[cfg(unix)]
fn run_as_nobody(command: &mut Command, folder: &Path) -> Result {
    use std::os::unix::process::CommandExt;
    const NOBODY: u32 = 65534;
    command.uid(NOBODY).gid(NOBODY).current_dir(folder).env("HOME", folder);
    Ok(std::os::unix::fs::chown(folder, Some(NOBODY), Some(NOBODY))?)
}

#[cfg(not(unix))]
fn run_as_nobody(_: &mut Command, _: &Path) -> Result {
    Err("sway needs a Unix".into())
}
