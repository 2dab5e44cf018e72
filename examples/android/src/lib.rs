//! Rings that spread from the last touch, as an Android library. docs/windows.md tells how to package
//! it. The window loop is that of the other examples, and sees to suspending and resuming.
#![cfg(target_os = "android")]

#[path = "../../src/runner/window.rs"]
mod window;

use std::time::Instant;
use upright::{BackBufferOptions, Device, DeviceBuilder, Pipeline, RenderPass, include_shader};
use window::{App, Loop, Result};
use winit::platform::android::{EventLoopBuilderExtAndroid, activity::AndroidApp};
use winit::{event::WindowEvent, event_loop::EventLoop, window::Window};

/// All of this lives on while the app is in the background.
struct Ripples {
    device: Device,
    pipeline: Pipeline,
    pass: RenderPass,
    touch: Option<[f32; 2]>,
    start: Instant,
}

impl Ripples {
    fn new(builder: DeviceBuilder) -> Result<Self> {
        let options = BackBufferOptions { depth: false, ..BackBufferOptions::default() };
        let device = builder.back_buffer(options).build()?;
        let pipeline = Pipeline::quad(&include_shader!("ripples.wgsl")?).build(&device)?;
        let pass = RenderPass::new(&device.back_buffer());
        Ok(Self { device, pipeline, pass, touch: None, start: Instant::now() })
    }
}

impl App for Ripples {
    fn device(&mut self) -> &mut Device {
        &mut self.device
    }

    fn event(&mut self, event: &WindowEvent) {
        if let WindowEvent::Touch(touch) = event {
            self.touch = Some(touch.location.cast::<f32>().into());
        }
    }

    fn draw(&mut self, scale: f64) -> Result {
        let screen = self.device.back_buffer();
        let middle = [screen.width(), screen.height()].map(|side| side as f32 / 2.0);
        let [x, y] = self.touch.unwrap_or(middle);
        let mut frame = self.device.frame();
        frame.run(&self.pass, |draw| {
            draw.uniforms(&[x, y, scale as f32, self.start.elapsed().as_secs_f32()]);
            draw.quad(&self.pipeline);
        });
        Ok(frame.submit()?)
    }
}

fn run(activity: AndroidApp) -> Result {
    let events = EventLoop::builder().with_android_app(activity).build()?;
    Loop::new(Window::default_attributes(), Ripples::new).run(events)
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
