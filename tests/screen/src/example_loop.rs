//! The examples' window loop, given the events of a phone and a GPU that fails.

#[allow(dead_code, reason = "a process has one event loop, and the panes have it")]
#[path = "../../../examples/src/runner/window.rs"]
mod window;

use crate::kit::*;
use crate::pane::with_event_loop;
use std::cell::{Cell, RefCell};
use window::{App, Loop};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::window::{Window, WindowId};

cases![the_examples_loop_survives_suspending_and_a_lost_device];

#[derive(Default)]
struct Log {
    setups: Cell<u32>,
    loses_next_frame: Cell<bool>,
    /// The size of each frame that was shown.
    shown: RefCell<Vec<[u32; 2]>>,
}

struct Blank<'a>(Device, RenderPass, &'a Log);

impl App for Blank<'_> {
    fn device(&mut self) -> &mut Device {
        &mut self.0
    }

    fn event(&mut self, _: &WindowEvent) {}

    fn draw(&mut self, _: f64) -> window::Result {
        let Self(device, pass, log) = self;
        if log.loses_next_frame.take() {
            return Err(Error::new(ErrorKind::DeviceLost, "on cue").into());
        }
        let (screen, mut frame) = (device.back_buffer(), device.frame());
        frame.run(pass, |_| {});
        frame.submit()?;
        if device.was_shown(&screen)? {
            log.shown.borrow_mut().push([screen.width(), screen.height()]);
        }
        Ok(())
    }
}

async fn the_examples_loop_survives_suspending_and_a_lost_device(cx: &mut Context) -> Outcome {
    let log = Log::default();
    let attributes = Window::default_attributes().with_decorations(false);
    let mut app = Loop::new(attributes.with_inner_size(PhysicalSize::new(40, 30)), |builder| {
        log.setups.update(|count| count + 1);
        let device = builder.backend(cx.caps().backend).build()?;
        let pass = clearing(&device.back_buffer(), RED)?;
        Ok(Blank(device, pass, &log))
    });
    with_event_loop(|events| {
        let redraw = |app: &mut Loop<_, _>| {
            app.window_event(events, WindowId::dummy(), WindowEvent::RedrawRequested);
            (log.setups.get(), log.shown.take())
        };
        for _ in 0..2 {
            app.resumed(events);
            assert_eq!(redraw(&mut app), (1, vec![[40, 30]]));
            app.suspended(events);
            assert_eq!(redraw(&mut app), (1, vec![]));
        }
        app.resumed(events);
        log.loses_next_frame.set(true);
        assert_eq!(redraw(&mut app), (1, vec![]));
        assert_eq!(redraw(&mut app), (2, vec![[40, 30]]));
        assert!(!events.exiting());
    });
    Ok(())
}
