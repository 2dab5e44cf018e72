//! Each player has a target, shown in a viewport of their own. A map from above is inset between
//! them; it is drawn larger than it is shown, and its mipmaps filter it.

use glam::{Vec3, vec3};
use std::process::ExitCode;
use upright::{Color, Device, Format, Frame, Rect, RenderTarget, Sampler};
use upright_examples::{Camera, Example, Input, Result, Runner, Stage, Viewer, clearing_pass};

const GAP: u32 = 4;

fn main() -> ExitCode {
    Runner::new("Two players side by side, and a picture in the picture").run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let view = |name, side| RenderTarget::sized(side, side).name(name).format(Format::Rgba8Srgb);
    let targets = [
        view("left player", 1).samples(4).build(device)?,
        view("right player", 1).samples(4).build(device)?,
        view("map", 512).mipmaps(true).build(device)?,
    ];
    let passes = targets.each_ref().map(|target| clearing_pass(&target.name(), target));
    let screen_pass = clearing_pass("screen", &device.back_buffer());
    let (stage, viewer) = (Stage::new(device)?, Viewer::new(device, Sampler::linear())?);

    Ok(move |frame: &mut Frame, &Input { time, .. }: &Input| {
        let (width, height) = (frame.back_buffer().width(), frame.back_buffer().height());
        let (half, [left, right, map]) = ((width.saturating_sub(GAP) / 2).max(1), &targets);
        left.resize(frame, half, height)?;
        right.resize(frame, half, height)?;
        let cameras = [
            Stage::camera(left, time),
            Camera::orbit(right, Vec3::Y * 0.7, 7.0, 0.6, 3.7 - time * 0.3),
            Camera::look(map, vec3(0.0, 9.0, 0.01), Vec3::ZERO),
        ];
        for (pass, camera) in passes.iter().zip(cameras) {
            frame.run(pass, |draw| stage.draw(draw, &camera, time));
        }

        let side = width.min(height).div_ceil(3);
        let inset = |border: u32| {
            let (x, y) = ((width - side) as i32 / 2 - border as i32, (3 * GAP - border) as i32);
            Rect::new(x, y, side + 2 * border, side + 2 * border)
        };
        frame.run(&screen_pass, |draw| {
            for (x, player) in [(0, left), (width - half, right)] {
                draw.viewport(Rect::new(x as i32, 0, half, height));
                viewer.show(draw, player);
            }
            draw.viewport(inset(GAP));
            draw.clear_color(Color::BLACK);
            draw.viewport(inset(0));
            viewer.show(draw, map);
        });
        Ok(())
    })
}
