//! A window, or a PNG file.

use super::window::{App, Loop};
use super::{Example, Launch, POINTS_PER_LINE, Player};
use crate::{Result, picture};
use std::fmt::Display;
use std::io::{self, Write};
use std::{env, ffi::OsString, path::Path, time::Instant};
use upright::Device;
use winit::event::{MouseButton, MouseScrollDelta, WindowEvent};
use winit::{dpi::PhysicalSize, event_loop::EventLoop, window::Window};

pub fn arguments() -> Vec<OsString> {
    env::args_os().skip(1).collect()
}

/// Prints a line on the terminal, or in the browser's console.
pub fn print(line: impl Display) {
    // Unlike `println!`, this lets `| head` close the pipe.
    let _ = writeln!(io::stdout(), "{line}");
}

pub fn report(error: impl Display) {
    eprintln!("error: {error}");
}

impl Launch {
    /// Shows the example that `setup` makes: in the file `--out`, else in a window. With neither
    /// that option nor a display, the file lies beside the program.
    pub fn show<E: Example>(&self, setup: impl Fn(&mut Device) -> Result<E>) -> Result {
        if let Some(out) = self.arguments.path("--out") {
            return self.write(out, setup);
        }
        let Ok(events) = EventLoop::new() else {
            let out = env::current_exe()?.with_extension("png");
            self.write(&out, setup)?;
            print(format_args!("No display could be opened. The picture is {}", out.display()));
            return Ok(());
        };
        self.run_window(events, setup)
    }

    /// Shows the example that `setup` makes in a window, until that is closed.
    pub fn show_window<E: Example>(&self, setup: impl Fn(&mut Device) -> Result<E>) -> Result {
        let events = EventLoop::new().map_err(|_| "no display could be opened; give --out")?;
        self.run_window(events, setup)
    }

    fn write<E: Example>(&self, out: &Path, setup: impl Fn(&mut Device) -> Result<E>) -> Result {
        if !picture::has_extension(out, "png") {
            return Err(format!("--out cannot be {out:?}; give a name that ends in .png").into());
        }
        let mut player = self.play(Device::builder().size(self.size[0], self.size[1]), setup)?;
        for _ in 0..self.runner.warm_up {
            player.record(0.0)?.submit()?;
            player.device.wait_idle()?;
        }
        let mut frame = player.record(0.0)?;
        let pixels = frame.read(&frame.back_buffer());
        frame.submit()?;
        let texels = pixels.wait()?.to_vec::<[u8; 4]>();
        let opaque: Vec<_> = texels.into_iter().map(|[r, g, b, _]| [r, g, b]).collect();
        picture::save(out, &picture::png(self.size, png::ColorType::Rgb, opaque.as_flattened())?)
    }

    fn run_window<E: Example>(
        &self,
        events: EventLoop<()>,
        setup: impl Fn(&mut Device) -> Result<E>,
    ) -> Result {
        let attributes = Window::default_attributes()
            .with_title(self.runner.about)
            .with_inner_size(PhysicalSize::<u32>::from(self.size));
        let start = Instant::now();
        let setup = |device| Ok(Windowed { player: self.play(device, &setup)?, start });
        Loop::new(attributes, setup).run(events)
    }
}

struct Windowed {
    player: Player,
    start: Instant,
}

impl App for Windowed {
    fn device(&mut self) -> &mut Device {
        &mut self.player.device
    }

    fn event(&mut self, event: &WindowEvent) {
        let input = &mut self.player.input;
        match *event {
            WindowEvent::CursorMoved { position, .. } => {
                input.pointer = Some(position.cast::<u32>().into());
            }
            WindowEvent::CursorLeft { .. } => input.pointer = None,
            WindowEvent::MouseInput { state, button, .. } => {
                input.clicks += u32::from(state.is_pressed());
                if button == MouseButton::Left {
                    input.pressed = state.is_pressed();
                }
            }
            WindowEvent::MouseWheel { delta, .. } => {
                input.wheel += match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines,
                    MouseScrollDelta::PixelDelta(by) => by.y as f32 / input.scale / POINTS_PER_LINE,
                }
            }
            _ => {}
        }
    }

    fn draw(&mut self, scale: f64) -> Result {
        self.player.input.scale = scale as f32;
        Ok(self.player.record(self.start.elapsed().as_secs_f32())?.submit()?)
    }
}
