//! A window, and the desktop's own picture of it.

use crate::desktop;
use crate::kit::{Outcome, Rgba};
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU32, Ordering};
use std::{rc::Rc, time::Duration};
use winit::application::ApplicationHandler;
use winit::dpi::{PhysicalPosition, PhysicalSize};
use winit::event::{StartCause, WindowEvent};
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::WindowId;

pub use desktop::is_wayland;

/// What sway shows where there is no window.
pub const BACKDROP: Rgba = [63, 63, 63, 255];

/// A window at the top of the screen, with nothing around it.
pub struct Pane {
    window: Rc<winit::window::Window>,
    /// No other window has it.
    title: String,
    left: i16,
    size: Cell<[u32; 2]>,
}

impl Pane {
    pub fn open(left: i16, size: [u32; 2]) -> Outcome<Self> {
        Self::open_with(left, size, false)
    }

    /// Only sway blends it with [`BACKDROP`].
    pub fn open_transparent(left: i16, size: [u32; 2]) -> Outcome<Self> {
        Self::open_with(left, size, true)
    }

    fn open_with(left: i16, size @ [width, height]: [u32; 2], transparent: bool) -> Outcome<Self> {
        static OPENED: AtomicU32 = AtomicU32::new(0);
        let title = format!("{}-{}", std::process::id(), OPENED.fetch_add(1, Ordering::Relaxed));
        let attributes = winit::window::Window::default_attributes()
            .with_title(&title)
            .with_decorations(false)
            .with_transparent(transparent)
            .with_position(PhysicalPosition::new(left, 0))
            .with_inner_size(PhysicalSize::new(width, height));
        let window = with_event_loop(|events| events.create_window(attributes))?;
        settle();
        Ok(Self { window: Rc::new(window), title, left, size: size.into() })
    }

    pub fn window(&self) -> Rc<winit::window::Window> {
        self.window.clone()
    }

    pub fn resize(&self, size: [u32; 2]) {
        self.size.set(size);
        let size = PhysicalSize::<u32>::from(size);
        _ = self.window.request_inner_size(size);
        assert_eq!(self.window.inner_size(), size, "something manages the windows");
        settle();
    }

    /// Takes it off the screen as a user would, and tells upright nothing.
    pub fn hide(&self) -> Outcome {
        desktop::set_hidden(&self.window, &self.title, true)
    }

    pub fn show(&self) -> Outcome {
        desktop::set_hidden(&self.window, &self.title, false).map(|()| settle())
    }

    pub async fn screenshot(&self, size: [u32; 2]) -> Outcome<Vec<Rgba>> {
        if !cfg!(windows) {
            with_event_loop(|_| ());
        }
        // A compositor's word on the size may have crossed ours.
        if self.window.inner_size() != self.size.get().into() {
            self.resize(self.size.get());
        }
        desktop::screenshot(&self.title, self.left, size)
    }
}

/// Some time after a window is exposed or gets a Vulkan surface, Wine's event loop paints it black.
/// A program would draw again, but a case draws once. So there the loop turns only here, before frames.
fn settle() {
    if cfg!(windows) {
        for _ in 0..10 {
            std::thread::sleep(Duration::from_millis(20));
            with_event_loop(|_| ());
        }
    }
}

pub async fn pause(duration: Duration) {
    std::thread::sleep(duration);
}

/// Turns the event loop, of which a process has only one, until it has done this.
pub fn with_event_loop<T>(work: impl FnOnce(&ActiveEventLoop) -> T) -> T {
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
        static EVENTS: RefCell<EventLoop<()>> = EventLoop::new().expect("a desktop").into();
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
