//! Runs an example in a window, into a PNG file or on a page's canvas.

mod arguments;
#[cfg_attr(target_arch = "wasm32", path = "web.rs")]
#[cfg_attr(not(target_arch = "wasm32"), path = "native.rs")]
mod platform;
#[cfg(not(target_arch = "wasm32"))]
mod window;

pub use arguments::{Arguments, Flag};
pub use platform::print;

use crate::Result;
use std::process::ExitCode;
use upright::{BackBufferOptions, Backend, Device, DeviceBuilder, Frame};

const DEVICE_FLAGS: &[Flag] = &[
    ("--backend vulkan|gl", "The backend; by default the one with the best GPU"),
    ("--size WxH", "The picture's size; 1280x720 by default"),
];
const PICTURE_FLAGS: &[Flag] = &[
    ("--out FILE.png", "Writes one picture, and opens no window"),
    ("--time SECONDS", "Stops the clock at this time; with --out it stands at 0"),
    ("--pointer X,Y", "Starts with the pointer over this pixel"),
];
/// For touchpads, which scroll by distance.
const POINTS_PER_LINE: f32 = 40.0;

/// What the world outside tells a frame.
#[derive(Clone, Copy, Default)]
pub struct Input {
    /// Seconds since the start.
    pub time: f32,
    /// The pixel under the pointer, from the picture's top left.
    pub pointer: Option<[u32; 2]>,
    /// Clicks so far.
    pub clicks: u32,
    /// Whether the primary button is down.
    pub pressed: bool,
    /// Lines scrolled so far; up is positive.
    pub wheel: f32,
    /// How many pixels make a point: 2 on many dense screens.
    pub scale: f32,
}

/// What a [`Runner`] runs. A closure like [`draw`](Self::draw) is one.
pub trait Example: 'static {
    /// Runs between frames.
    fn update(&mut self, _device: &mut Device) -> Result {
        Ok(())
    }

    /// Records a frame that draws into the back buffer. The runner submits it.
    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result;
}

impl<F: FnMut(&mut Frame, &Input) -> Result + 'static> Example for F {
    fn draw(&mut self, frame: &mut Frame, input: &Input) -> Result {
        self(frame, input)
    }
}

/// An example's description and needs.
pub struct Runner {
    about: &'static str,
    flags: Vec<Flag>,
    samples: u32,
    #[cfg_attr(target_arch = "wasm32", expect(dead_code))]
    warm_up: u32,
}

impl Runner {
    /// For an example with this line of help.
    pub fn new(about: &'static str) -> Self {
        Self::bare(about).flags(PICTURE_FLAGS)
    }

    /// The same, with no options but `--backend` and `--size`.
    pub fn bare(about: &'static str) -> Self {
        Self { about, flags: DEVICE_FLAGS.to_vec(), samples: 1, warm_up: 0 }
    }

    /// Adds options, which the help lists first.
    pub fn flags(mut self, flags: &[Flag]) -> Self {
        self.flags.splice(..0, flags.iter().copied());
        self
    }

    /// Gives the back buffer 4x multisampling.
    pub fn multisampled(self) -> Self {
        Self { samples: 4, ..self }
    }

    /// Finishes so many frames before the one that `--out` writes.
    pub fn warm_up(self, frames: u32) -> Self {
        Self { warm_up: frames, ..self }
    }

    /// Shows the example that `setup` makes, and makes again if the device is lost.
    pub fn run<E: Example>(self, setup: impl Fn(&mut Device) -> Result<E> + 'static) -> ExitCode {
        self.start(|launch| launch.show(setup))
    }

    /// Reads the arguments, leaves the rest to `main`, and reports its error.
    pub fn start(self, main: impl FnOnce(&'static Launch) -> Result) -> ExitCode {
        // A page's frames go on after `main` has returned, and may need the arguments again.
        let main = |launch| main(Box::leak(Box::new(launch)));
        let result = self.launch().and_then(|launch| launch.map_or(Ok(()), main));
        result
            .inspect_err(|error| platform::report(error))
            .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
    }

    fn launch(self) -> Result<Option<Launch>> {
        let Some(arguments) = Arguments::parse(platform::arguments(), &self.flags)? else {
            let lines = self.flags.iter().map(|(flag, help)| format!("\n  {flag:<22}{help}"));
            print(format_args!("{}\n{}", self.about, lines.collect::<String>()));
            return Ok(None);
        };
        let size = arguments.value("--size", "two numbers above 0, as in 640x480", |text| {
            arguments::pair(text, &['x', 'X', '×']).filter(|size| !size.contains(&0))
        })?;
        let time = arguments.value("--time", "a number of seconds", |text| {
            text.parse().ok().filter(|time: &f32| time.is_finite())
        })?;
        let pointer = arguments
            .value("--pointer", "a pixel, as in 320,240", |text| arguments::pair(text, &[',']))?;
        let backend =
            arguments.choice("--backend", &[("vulkan", Backend::Vulkan), ("gl", Backend::Gl)])?;
        let size = size.unwrap_or([1280, 720]);
        Ok(Some(Launch { arguments, backend, size, time, pointer, runner: self }))
    }
}

/// An example's arguments, read and checked.
pub struct Launch {
    /// For the example's own options.
    pub arguments: Arguments,
    /// `--backend`.
    pub backend: Option<Backend>,
    /// `--size`.
    pub size: [u32; 2],
    time: Option<f32>,
    pointer: Option<[u32; 2]>,
    runner: Runner,
}

impl Launch {
    fn play<E: Example>(
        &self,
        device: DeviceBuilder,
        setup: impl Fn(&mut Device) -> Result<E>,
    ) -> Result<Player> {
        let options = BackBufferOptions { samples: self.runner.samples, ..Default::default() };
        let mut device = device.backend(self.backend).back_buffer(options).build()?;
        let example = Box::new(setup(&mut device)?);
        let input = Input { pointer: self.pointer, scale: 1.0, ..Input::default() };
        Ok(Player { example, device, input, stopped_at: self.time })
    }
}

/// An example that is running.
struct Player {
    example: Box<dyn Example>,
    device: Device,
    input: Input,
    stopped_at: Option<f32>,
}

impl Player {
    fn record(&mut self, time: f32) -> Result<Frame<'_>> {
        self.input.time = self.stopped_at.unwrap_or(time);
        self.example.update(&mut self.device)?;
        let mut frame = self.device.frame();
        self.example.draw(&mut frame, &self.input)?;
        Ok(frame)
    }
}
