//! Works an inspector as a person would: reads its text, points and clicks.

use crate::kit::*;
use upright_egui::egui::{self, Event, Pos2, Shape};
use upright_egui::{Inspector, Painter};

/// The screen, in pixels and points.
const SIZE: [u32; 2] = [640, 360];

pub struct User {
    pub inspector: Inspector,
    context: egui::Context,
    painter: Painter,
    screen: RenderTarget,
    events: Vec<Event>,
    /// What the last frame showed.
    texts: Vec<(String, egui::Rect)>,
    picture: Option<egui::Rect>,
    pixels: Vec<Rgba>,
}

impl User {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            inspector: Inspector::new(device)?,
            context: egui::Context::default(),
            painter: Painter::new(device)?,
            screen: RenderTarget::sized(SIZE[0], SIZE[1]).depth(false).build(device)?,
            events: Vec::new(),
            texts: Vec::new(),
            picture: None,
            pixels: Vec::new(),
        })
    }

    /// Runs frames until what was done has had its effect: one for egui to see it, one to draw and
    /// read back, and one to show the numbers.
    pub async fn watch(
        &mut self,
        device: &mut Device,
        record: &dyn Fn(&mut Frame<'_>) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..3 {
            let mut frame = device.frame();
            record(&mut frame)?;
            self.inspector.update(&mut frame)?;
            let screen = egui::Rect::from_min_size(Pos2::ZERO, SIZE.map(|side| side as f32).into());
            let events = std::mem::take(&mut self.events);
            let input = egui::RawInput { screen_rect: Some(screen), events, ..Default::default() };
            let mut output =
                self.context.run_ui(input, |ui| self.inspector.ui(ui, &mut self.painter));
            self.read(&output);
            frame.run(&clearing(&self.screen, BLACK)?, |_| {});
            self.painter.paint(&mut frame, &self.screen, &self.context, &mut output)?;
            let pixels = frame.read(&self.screen);
            frame.submit()?;
            self.pixels = pixels.await?.to_vec();
        }
        Ok(())
    }

    fn read(&mut self, output: &egui::FullOutput) {
        (self.texts, self.picture) = Default::default();
        for shape in output.shapes.iter().map(|clipped| &clipped.shape) {
            match shape {
                Shape::Text(text) => {
                    self.texts.push((text.galley.text().into(), shape.visual_bounding_rect()))
                }
                // The large picture comes after the thumbnails.
                _ if matches!(shape.texture_id(), egui::TextureId::User(_)) => {
                    self.picture = Some(shape.visual_bounding_rect());
                }
                _ => {}
            }
        }
    }

    /// Where the first text with these words is.
    #[track_caller]
    pub fn sees(&self, words: &str) -> Outcome<egui::Rect> {
        match self.texts.iter().find(|(text, _)| text.contains(words)) {
            Some((_, rect)) => Ok(*rect),
            None => {
                let texts = Vec::from_iter(self.texts.iter().map(|(text, _)| text));
                Err(Stop::fail(format_args!("no {words:?} in {texts:?}")))
            }
        }
    }

    #[track_caller]
    pub fn click(&mut self, words: &str) -> Outcome {
        let pos = self.sees(words)?.center();
        let (button, modifiers) = (egui::PointerButton::Primary, egui::Modifiers::NONE);
        self.events.push(Event::PointerMoved(pos));
        self.events.extend([true, false].map(|pressed| Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers,
        }));
        Ok(())
    }

    /// At a place in the large picture, which goes from (0, 0) to (1, 1).
    pub fn point(&mut self, at: [f32; 2]) {
        self.events.push(Event::PointerMoved(self.place(at)));
    }

    /// Turns the wheel far up, in steps so small that egui does not smooth them.
    pub fn zoom_in(&mut self) {
        let step = Event::MouseWheel {
            unit: egui::MouseWheelUnit::Point,
            delta: egui::vec2(0.0, 5.0),
            phase: egui::TouchPhase::Move,
            source: egui::MouseWheelSource::Trackpad,
            modifiers: egui::Modifiers::NONE,
        };
        self.events.extend(std::iter::repeat_n(step, 400));
    }

    /// The colours in the middle of the large picture's quarters, row by row.
    pub fn quarters(&self) -> [Rgba; 4] {
        [[0.25, 0.25], [0.75, 0.25], [0.25, 0.75], [0.75, 0.75]].map(|at| {
            let pixel = self.place(at);
            self.pixels[pixel.y as usize * SIZE[0] as usize + pixel.x as usize]
        })
    }

    fn place(&self, at: [f32; 2]) -> Pos2 {
        self.picture.expect("the inspector shows a picture").lerp_inside(at)
    }
}
