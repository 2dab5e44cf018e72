//! A window, or a PNG file.

use super::{Example, Launch, Player};
use crate::{Result, picture};
use std::fmt::Display;
use std::io::{self, Write};
use std::{env, ffi::OsString, path::Path, rc::Rc, time::Instant};
use upright::Device;
use winit::application::ApplicationHandler;
use winit::event::{ElementState, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};
use winit::{dpi::PhysicalSize, keyboard::NamedKey};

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
    pub fn show<E: Example>(&self, setup: impl FnOnce(&mut Device) -> Result<E>) -> Result {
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
    pub fn show_window<E: Example>(&self, setup: impl FnOnce(&mut Device) -> Result<E>) -> Result {
        let events = EventLoop::new().map_err(|_| "no display could be opened; give --out")?;
        self.run_window(events, setup)
    }

    fn write<E: Example>(
        &self,
        out: &Path,
        setup: impl FnOnce(&mut Device) -> Result<E>,
    ) -> Result {
        if !picture::has_extension(out, "png") {
            return Err(format!("--out cannot be {out:?}; give a name that ends in .png").into());
        }
        let mut player = self.play(self.device(self.size), setup)?;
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
        setup: impl FnOnce(&mut Device) -> Result<E>,
    ) -> Result {
        let open = |events: &ActiveEventLoop| {
            let attributes = Window::default_attributes()
                .with_title(self.runner.about)
                .with_inner_size(PhysicalSize::<u32>::from(self.size));
            let window = Rc::new(events.create_window(attributes)?);
            let device = self.device(window.inner_size().into()).window(window.clone());
            Ok(Open { player: self.play(device, setup)?, window, start: Instant::now() })
        };
        let mut app = App { opener: Some(open), open: None, result: Ok(()) };
        events.run_app(&mut app)?;
        app.result
    }
}

struct Open {
    player: Player,
    window: Rc<Window>,
    start: Instant,
}

struct App<F> {
    opener: Option<F>,
    open: Option<Open>,
    result: Result,
}

impl<F> App<F> {
    fn stop(&mut self, events: &ActiveEventLoop, result: Result) {
        // The device goes while the connection to the display is still open.
        (self.open, self.result) = (None, result);
        events.exit();
    }
}

impl<F: FnOnce(&ActiveEventLoop) -> Result<Open>> ApplicationHandler for App<F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.opener.take().map(|open| open(events)) {
            Some(Ok(open)) => self.open.insert(open).window.request_redraw(),
            Some(Err(error)) => self.stop(events, Err(error)),
            None => {}
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Open { player, window, start }) = &mut self.open else { return };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => self.stop(events, Ok(())),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                self.stop(events, Ok(()));
            }
            WindowEvent::CursorMoved { position, .. } => {
                player.input.pointer = Some(position.cast::<u32>().into());
            }
            WindowEvent::CursorLeft { .. } => player.input.pointer = None,
            WindowEvent::MouseInput { state: ElementState::Pressed, .. } => {
                player.input.clicks += 1
            }
            WindowEvent::Resized(_) => window.request_redraw(),
            WindowEvent::RedrawRequested => {
                match player.present(window.inner_size().into(), start.elapsed().as_secs_f32()) {
                    Ok(()) if player.device.back_buffer().is_visible() => window.request_redraw(),
                    Ok(()) => {}
                    failure => self.stop(events, failure),
                }
            }
            _ => {}
        }
    }
}
