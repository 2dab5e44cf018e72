//! A window loop to copy. It needs only winit and upright, and sees to resizing, the scale factor,
//! minimising, suspending and the loss of the device.

use std::rc::Rc;
use upright::{Device, DeviceBuilder, ErrorKind};
use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::NamedKey;
use winit::window::{Window, WindowAttributes, WindowId};

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A program that keeps losing the GPU may be what hangs it.
const MOST_LOSSES: u32 = 3;

/// A device, and all that has been made on it.
pub trait App {
    fn device(&mut self) -> &mut Device;
    fn event(&mut self, event: &WindowEvent);
    /// Submits a frame. The back buffer has the window's size in pixels, of which `scale` make a point.
    fn draw(&mut self, scale: f64) -> Result;
}

pub struct Loop<A, F> {
    attributes: WindowAttributes,
    setup: F,
    app: Option<A>,
    /// `None` while the program is suspended.
    window: Option<Rc<Window>>,
    losses: u32,
    result: Result,
}

impl<A: App, F: FnMut(DeviceBuilder) -> Result<A>> Loop<A, F> {
    /// `setup` builds the device and makes the rest. It runs again if the device is lost.
    pub fn new(attributes: WindowAttributes, setup: F) -> Self {
        Self { attributes, setup, app: None, window: None, losses: 0, result: Ok(()) }
    }

    /// Runs until the window is closed, or something fails.
    pub fn run(mut self, events: EventLoop<()>) -> Result {
        events.run_app(&mut self)?;
        self.result
    }

    fn open(&mut self, events: &ActiveEventLoop) -> Result {
        let window = self.window.insert(Rc::new(events.create_window(self.attributes.clone())?));
        window.request_redraw();
        if let Some(device) = self.app.as_mut().map(App::device) {
            let size = window.inner_size();
            device.resume(&device.back_buffer(), window.clone(), size.width, size.height)?;
        }
        Ok(())
    }

    fn draw(&mut self) -> Result {
        let Some(window) = &self.window else { return Ok(()) };
        let (width, height) = window.inner_size().into();
        let builder = || Device::builder().window(window.clone()).size(width, height);
        let app = match &mut self.app {
            Some(app) => app,
            none => none.insert((self.setup)(builder())?),
        };
        let screen = app.device().back_buffer();
        screen.resize(app.device(), width, height)?;
        // A minimised window has no area. The loop then sleeps until it is resized.
        if screen.is_visible() {
            window.request_redraw();
            app.draw(window.scale_factor())?;
        }
        Ok(())
    }

    fn check(&mut self, events: &ActiveEventLoop, result: Result) {
        let Err(error) = result else { return };
        let kind = error.downcast_ref().map(upright::Error::kind);
        if kind == Some(ErrorKind::DeviceLost) && self.losses < MOST_LOSSES {
            // The old device must let go of the window before the next draw makes a new one.
            (self.app, self.losses) = (None, self.losses + 1);
            self.window.iter().for_each(|window| window.request_redraw());
        } else {
            (self.app, self.window, self.result) = (None, None, Err(error));
            events.exit();
        }
    }
}

impl<A: App, F: FnMut(DeviceBuilder) -> Result<A>> ApplicationHandler for Loop<A, F> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let result = self.open(events);
        self.check(events, result);
    }

    fn suspended(&mut self, events: &ActiveEventLoop) {
        self.window = None;
        if let Some(device) = self.app.as_mut().map(App::device) {
            let result = device.suspend(&device.back_buffer());
            self.check(events, result.map_err(Into::into));
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        self.app.iter_mut().for_each(|app| app.event(&event));
        match event {
            WindowEvent::CloseRequested => events.exit(),
            // That of a window which `suspended` has dropped is no reason to stop.
            WindowEvent::Destroyed if self.window.iter().any(|it| it.id() == id) => events.exit(),
            WindowEvent::KeyboardInput { event, .. } if event.logical_key == NamedKey::Escape => {
                events.exit();
            }
            WindowEvent::Resized(_) => self.window.iter().for_each(|it| it.request_redraw()),
            WindowEvent::RedrawRequested => {
                let result = self.draw();
                self.check(events, result);
            }
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The device goes while the connection to the display is still open.
        (self.app, self.window) = (None, None);
    }
}
