//! A square that follows the finger, as an Android library. docs/windows.md tells how to package it.
//! The window loop is that of the other examples, and sees to suspending and resuming.
#![cfg(target_os = "android")]

#[path = "../../src/runner/window.rs"]
mod window;

use upright::{Color, Device, DeviceBuilder, Rect, RenderPass};
use window::{App, Loop, Result};
use winit::platform::android::{EventLoopBuilderExtAndroid, activity::AndroidApp};
use winit::{event::WindowEvent, event_loop::EventLoop, window::Window};

/// In points, so that it is as large on every screen.
const SIDE: f64 = 96.0;

/// All of this lives on while the app is in the background.
struct Square {
    device: Device,
    pass: RenderPass,
    touch: Option<[f64; 2]>,
}

impl Square {
    fn new(builder: DeviceBuilder) -> Result<Self> {
        let device = builder.build()?;
        let pass = RenderPass::new(&device.back_buffer()).clear_color(Color::BLUE);
        Ok(Self { device, pass, touch: None })
    }
}

impl App for Square {
    fn device(&mut self) -> &mut Device {
        &mut self.device
    }

    fn event(&mut self, event: &WindowEvent) {
        if let WindowEvent::Touch(touch) = event {
            self.touch = Some(touch.location.into());
        }
    }

    fn draw(&mut self, scale: f64) -> Result {
        let screen = self.device.back_buffer();
        let middle = [screen.width(), screen.height()].map(|side| f64::from(side) / 2.0);
        let side = SIDE * scale;
        let [left, top] = self.touch.unwrap_or(middle).map(|centre| (centre - side / 2.0) as i32);
        let mut frame = self.device.frame();
        frame.run(&self.pass, |draw| {
            draw.viewport(Rect::new(left, top, side as u32, side as u32));
            draw.clear_color(Color::WHITE);
        });
        Ok(frame.submit()?)
    }
}

fn run(activity: AndroidApp) -> Result {
    let events = EventLoop::builder().with_android_app(activity).build()?;
    Loop::new(Window::default_attributes(), Square::new).run(events)
}

// SAFETY: the activity calls this by its name and with this signature, and nothing else has the name.
#[unsafe(no_mangle)]
fn android_main(activity: AndroidApp) {
    if let Err(error) = run(activity) {
        // `adb logcat -s RustStdoutStderr` shows it.
        eprintln!("error: {error}");
    }
    // Android may start the next activity in this process, but winit makes only one event loop in each.
    std::process::exit(0);
}
