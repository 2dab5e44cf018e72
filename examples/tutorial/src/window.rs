//! Opens a window, and draws into it until it is closed.

use std::rc::Rc;
use upright::{Device, ErrorKind, Frame, Result};
use winit::application::ApplicationHandler;
use winit::dpi::LogicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

type New<R> = fn(&Device) -> Result<R>;
/// The number is the pointer's place: 0 at the window's left edge, and 1 at its right.
type Draw<R> = fn(&mut R, &mut Frame, f32) -> Result<()>;

pub fn run<R>(new: New<R>, draw: Draw<R>) {
    let mut app = App { new, draw, window: None, gpu: None, pointer: 0.5 };
    EventLoop::new().and_then(|events| events.run_app(&mut app)).expect("no display");
}

struct App<R> {
    new: New<R>,
    draw: Draw<R>,
    window: Option<Rc<Window>>,
    gpu: Option<(R, Device)>,
    pointer: f32,
}

impl<R> App<R> {
    fn redraw(&mut self, window: &Rc<Window>) -> Result<()> {
        let (width, height) = window.inner_size().into();
        let (renderer, device) = match &mut self.gpu {
            Some(gpu) => gpu,
            None => {
                let device = Device::windowed(window.clone(), width, height)?;
                self.gpu.insert(((self.new)(&device)?, device))
            }
        };
        // This does nothing unless the size has changed.
        device.back_buffer().resize(device, width, height)?;
        if !device.back_buffer().is_visible() {
            return Ok(());
        }
        window.request_redraw();

        let mut frame = device.frame();
        (self.draw)(renderer, &mut frame, self.pointer)?;
        frame.submit()
    }
}

impl<R> ApplicationHandler for App<R> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let options = Window::default_attributes().with_inner_size(LogicalSize::new(640, 360));
        let window = events.create_window(options.with_title("Cubes")).expect("no window");
        self.window.insert(Rc::new(window)).request_redraw();
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self.window.clone() else { return };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Resized(_) => window.request_redraw(),
            WindowEvent::CursorMoved { position, .. } => {
                self.pointer = position.x as f32 / window.inner_size().width.max(1) as f32;
            }
            WindowEvent::RedrawRequested => match self.redraw(&window) {
                Ok(()) => {}
                // The GPU was reset. The next redraw makes everything again.
                Err(error) if error.kind() == ErrorKind::DeviceLost => {
                    self.gpu = None;
                    window.request_redraw();
                }
                Err(error) => panic!("{error}"),
            },
            _ => {}
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The device must go before winit closes its connection to the display.
        (self.gpu, self.window) = (None, None);
    }
}
