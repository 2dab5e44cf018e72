//! An egui interface over a scene, with a target as an image and a callback that draws.

use std::process::ExitCode;
use std::sync::Arc;
use upright::{Device, Format, Frame, RenderTarget};
use upright_egui::egui::{self, Event, Pos2, vec2};
use upright_egui::{Painter, callback};
use upright_examples::{Camera, Example, Input, Result, Runner, Stage, clearing_pass};

fn main() -> ExitCode {
    // egui measures a new window for a frame before it shows it.
    Runner::new("An egui interface with an image and a callback")
        .multisampled()
        .warm_up(2)
        .run(setup)
}

fn setup(device: &mut Device) -> Result<impl Example + use<>> {
    let stage = Arc::new(Stage::new(device)?);
    let map = RenderTarget::sized(240, 135).format(Format::Rgba8Srgb).samples(4).build(device)?;
    let (context, mut painter) = (egui::Context::default(), Painter::new(device)?);
    context.all_styles_mut(|style| style.animation_time = 0.0);
    let (mut turn, mut last) = (0.0, Input::default());

    Ok(move |frame: &mut Frame, input: &Input| {
        let (screen, time) = (frame.back_buffer(), input.time);
        let mut output = context.run_ui(egui_input(&screen, input, &last), |ui| {
            egui::Window::new("Views").default_width(240.0).resizable(false).show(ui, |ui| {
                ui.label("A target as an image:");
                ui.image(painter.image(&map));
                ui.label("A callback:");
                let (_, rect) = ui.allocate_space(vec2(240.0, 135.0));
                let (stage, camera) = (stage.clone(), Stage::camera(&map, 20.0 + turn));
                ui.painter().add(callback(rect, move |draw, _| {
                    draw.clear_depth(1.0);
                    stage.draw(draw, &camera, time);
                }));
                ui.add(egui::Slider::new(&mut turn, -20.0..=20.0).show_value(false).text("Turn"));
            });
        });
        last = *input;

        let above = Camera::orbit(&map, glam::Vec3::ZERO, 5.5, 6.0, turn * 0.15);
        frame.run(&clearing_pass("map", &map), |draw| stage.draw(draw, &above, time));
        let eye = Stage::camera(&screen, time);
        frame.run(&clearing_pass("scene", &screen), |draw| stage.draw(draw, &eye, time));
        Ok(painter.paint(frame, &screen, &context, &mut output)?)
    })
}

/// The runner tells only of the pointer. With winit, the `egui-winit` crate gathers all input.
fn egui_input(screen: &RenderTarget, now: &Input, last: &Input) -> egui::RawInput {
    let in_points = |pixels: [u32; 2]| Pos2::from(pixels.map(|axis| axis as f32 / now.scale));
    let mut input = egui::RawInput::default();
    let corner = in_points([screen.width(), screen.height()]);
    input.screen_rect = Some(egui::Rect::from_min_max(Pos2::ZERO, corner));
    input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point = Some(now.scale);
    let pointer = now.pointer.map(in_points);
    if now.pointer != last.pointer {
        input.events.push(pointer.map_or(Event::PointerGone, Event::PointerMoved));
    }
    if now.pressed != last.pressed {
        input.events.push(Event::PointerButton {
            pos: pointer.unwrap_or_default(),
            button: egui::PointerButton::Primary,
            pressed: now.pressed,
            modifiers: egui::Modifiers::NONE,
        });
    }
    input
}
