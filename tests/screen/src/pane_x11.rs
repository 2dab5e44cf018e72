//! An X11 window, and the server's own picture of it.

use crate::kit::{Outcome, Rgba, Window};
use std::{cell::RefCell, rc::Rc, time::Duration};
use winit::application::ApplicationHandler;
use winit::dpi::{PhysicalPosition, PhysicalSize};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::WindowId;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

/// A window at the top of the screen. With no window manager, it is at once where it asks to be.
pub struct Pane {
    window: Rc<winit::window::Window>,
    left: i16,
}

impl Pane {
    pub fn open(left: i16, [width, height]: [u32; 2]) -> Outcome<Self> {
        let attributes = winit::window::Window::default_attributes()
            .with_position(PhysicalPosition::new(left, 0))
            .with_inner_size(PhysicalSize::new(width, height));
        let window = with_event_loop(|events| events.create_window(attributes))?;
        Ok(Self { window: Rc::new(window), left })
    }

    pub fn window(&self) -> impl Window + use<> {
        self.window.clone()
    }

    pub fn resize(&self, [width, height]: [u32; 2]) {
        let size = PhysicalSize::new(width, height);
        _ = self.window.request_inner_size(size);
        assert_eq!(self.window.inner_size(), size, "something manages the windows");
    }

    pub async fn screenshot(&self, [width, height]: [u32; 2]) -> Outcome<Vec<Rgba>> {
        with_event_loop(|_| ());
        let (server, screen) = x11rb::connect(None)?;
        let root = server.setup().roots[screen].root;
        let (width, height) = (width.try_into()?, height.try_into()?);
        let image =
            server.get_image(ImageFormat::Z_PIXMAP, root, self.left, 0, width, height, !0)?;
        let bytes = image.reply()?.data;
        Ok(bytes
            .as_chunks()
            .0
            .iter()
            .map(|&[blue, green, red, _]| [red, green, blue, 255])
            .collect())
    }
}

pub async fn pause(duration: Duration) {
    std::thread::sleep(duration);
}

/// Turns the event loop, of which a process has only one, until it has done this.
fn with_event_loop<T>(work: impl FnOnce(&ActiveEventLoop) -> T) -> T {
    struct Once<F, T>(Option<F>, Option<T>);

    impl<F: FnOnce(&ActiveEventLoop) -> T, T> ApplicationHandler for Once<F, T> {
        fn new_events(&mut self, events: &ActiveEventLoop, _: StartCause) {
            if let Some(work) = self.0.take() {
                self.1 = Some(work(events));
            }
        }

        fn resumed(&mut self, _: &ActiveEventLoop) {}

        fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
    }

    thread_local! {
        static EVENTS: RefCell<EventLoop<()>> = EventLoop::new().expect("an X server").into();
    }
    let mut once = Once(Some(work), None);
    EVENTS.with_borrow_mut(|events| {
        loop {
            events.set_control_flow(winit::event_loop::ControlFlow::Poll);
            events.pump_app_events(Some(Duration::ZERO), &mut once);
            if let Some(result) = once.1.take() {
                return result;
            }
        }
    })
}
