//! Looks at and hides windows on X11 with no window manager, and on the Wayland compositor sway.

use crate::kit::{Outcome, Rgba, Stop};
use std::process::Command;
use winit::window::Window;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

/// winit chooses by the same variable.
pub fn is_wayland() -> bool {
    std::env::var_os("WAYLAND_DISPLAY").is_some_and(|name| !name.is_empty())
}

/// The top of the screen from `left` on, where the window of this title belongs.
pub fn screenshot(title: &str, left: i16, [width, height]: [u32; 2]) -> Outcome<Vec<Rgba>> {
    if is_wayland() {
        // A window cannot place itself there. This fails until it has shown its first frame.
        _ = tell_sway(title, &format!("move absolute position {left} 0"));
        let region = format!("{left},0 {width}x{height}");
        let file = output(Command::new("grim").args(["-t", "ppm", "-g", &region, "-"]))?;
        let pixels = file[file.len() - (3 * width * height) as usize..].as_chunks().0;
        return Ok(pixels.iter().map(|&[red, green, blue]| [red, green, blue, 255]).collect());
    }
    let (server, screen) = x11rb::connect(None)?;
    let root = server.setup().roots[screen].root;
    let (width, height) = (width.try_into()?, height.try_into()?);
    let image =
        server.get_image(ImageFormat::Z_PIXMAP, root, left, 0, width, height, !0)?.reply()?;
    let pixels = image.data.as_chunks().0;
    Ok(pixels.iter().map(|&[blue, green, red, _]| [red, green, blue, 255]).collect())
}

/// On Wayland the window must have shown a frame.
pub fn set_hidden(window: &Window, title: &str, is_hidden: bool) -> Outcome {
    if is_wayland() {
        return tell_sway(
            title,
            if is_hidden { "move workspace away" } else { "move workspace 1" },
        );
    }
    window.set_visible(!is_hidden);
    Ok(())
}

fn tell_sway(title: &str, order: &str) -> Outcome {
    output(Command::new("swaymsg").arg(format!("[title=\"^{title}$\"] {order}"))).map(drop)
}

fn output(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = command.output()?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(Stop::fail(format_args!("{command:?}: {output:?}"))),
    }
}
