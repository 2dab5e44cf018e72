//! The frame inspector over the demo scene.

mod bloom;
mod demo;
#[cfg(not(target_arch = "wasm32"))]
mod model;
mod renderer;
mod temple;
mod world;

use std::process::ExitCode;
use upright::{Device, Frame};
use upright_egui::Inspector;
use upright_examples::{Arguments, Example, Flag, Input, Result, Runner};

const FLAGS: &[Flag] = &[
    ("--pass NAME", "Starts at this pass; \"scene\" by default"),
    ("--attachment N", "Starts at this attachment of it; 0 by default"),
];

fn main() -> ExitCode {
    // GPU times and the value under the pointer come from earlier frames.
    let runner = Runner::new("The frame inspector over the demo scene").warm_up(3);
    let runner = runner.flags(demo::FLAGS).flags(FLAGS);
    runner.start(|launch| launch.show(|device| setup(device, &launch.arguments)))
}

fn setup(device: &mut Device, arguments: &Arguments) -> Result<impl Example + use<>> {
    let pass = arguments.value("--pass", "a pass's name", |name| Some(name.to_owned()))?;
    let attachment =
        arguments.value("--attachment", "a number from 0", |text| text.parse().ok())?;
    let mut scene = demo::setup(device, arguments)?;
    let mut inspector = Inspector::new(device)?;
    inspector.select(pass.as_deref().unwrap_or("scene"), attachment.unwrap_or(0));

    let mut wheel = 0.0;
    Ok(move |frame: &mut Frame, input: &Input| {
        inspector.set_scale_factor(input.scale);
        inspector.set_pointer(input.pointer.map(|at| at.map(|axis| axis as f32)), input.pressed);
        inspector.scroll(input.wheel - std::mem::replace(&mut wheel, input.wheel));
        scene.draw(frame, input)?;
        Ok(inspector.show(frame)?)
    })
}
