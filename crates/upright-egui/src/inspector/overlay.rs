//! The inspector's own egui context and window, and the pointer that drives them.
//!
//! It has no clock: egui then counts frames, which is enough for double clicks and tooltips, and
//! works in a browser.

use egui::{Context, Event, FullOutput, Modifiers, Pos2, RawInput, Ui, vec2};
use upright::RenderTarget;

pub(super) struct Overlay {
    pub context: Context,
    /// Pixels per point.
    pub scale: f32,
    /// Since the last frame, in points.
    events: Vec<Event>,
    /// In pixels.
    pub position: Option<[f32; 2]>,
    pub is_pressed: bool,
    /// Whether the press that is going on began over the window.
    owns_press: bool,
    pub is_visible: bool,
    has_run: bool,
}

impl Overlay {
    pub fn new() -> Self {
        let context = Context::default();
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            style.animation_time = 0.0;
            style.interaction.selectable_labels = false;
            style.text_styles.insert(egui::TextStyle::Small, egui::FontId::proportional(11.0));
        });
        Self {
            context,
            scale: 1.0,
            events: Vec::new(),
            position: None,
            is_pressed: false,
            owns_press: false,
            is_visible: true,
            has_run: false,
        }
    }

    pub fn set_pointer(&mut self, position: Option<[f32; 2]>, pressed: bool) {
        let position = position.filter(|at| at.iter().all(|axis| axis.is_finite()));
        let point = position.or(self.position).map(|at| Pos2::from(at) / self.scale);
        if position != self.position {
            self.push(
                point
                    .filter(|_| position.is_some())
                    .map_or(Event::PointerGone, Event::PointerMoved),
            );
        }
        if pressed != self.is_pressed {
            // A release outside the window still ends a drag.
            let (pos, button) =
                (point.unwrap_or(Pos2::new(-1.0, -1.0)), egui::PointerButton::Primary);
            self.push(Event::PointerButton { pos, button, pressed, modifiers: Modifiers::NONE });
        }
        self.position = position;
        if !self.is_pressed {
            self.owns_press = self.is_pointed_at();
        }
        self.is_pressed = pressed;
    }

    /// A drag belongs to whoever it began on, wherever it goes.
    pub fn wants_pointer(&self) -> bool {
        self.is_visible && if self.is_pressed { self.owns_press } else { self.is_pointed_at() }
    }

    /// It does not wait for a frame to see the pointer, as a touch is a move and a press at once.
    fn is_pointed_at(&self) -> bool {
        let layer =
            self.position.and_then(|at| self.context.layer_id_at(Pos2::from(at) / self.scale));
        layer.is_some_and(|layer| layer.order != egui::Order::Background)
    }

    pub fn scroll(&mut self, lines: f32) {
        if lines != 0.0 && lines.is_finite() {
            self.push(Event::MouseWheel {
                unit: egui::MouseWheelUnit::Line,
                delta: vec2(0.0, lines),
                phase: egui::TouchPhase::Move,
                source: egui::MouseWheelSource::Unknown,
                modifiers: Modifiers::NONE,
            });
        }
    }

    /// A program may feed the inspector while it does not show it.
    fn push(&mut self, event: Event) {
        const MOST_EVENTS: usize = 256;
        let is_move = |event: &Event| matches!(event, Event::PointerMoved(_));
        self.events.pop_if(|last| is_move(last) && is_move(&event));
        if self.events.len() == MOST_EVENTS {
            self.events.drain(..MOST_EVENTS / 2);
        }
        self.events.push(event);
    }

    /// Clicks that the program had while the window was hidden are not the window's.
    pub fn set_visible(&mut self, visible: bool) {
        if visible && !self.is_visible {
            let (position, is_pressed) = (self.position.take(), self.is_pressed);
            // egui may still think that the button is down.
            (self.events, self.is_pressed) = (Vec::new(), true);
            self.set_pointer(None, false);
            self.set_pointer(position, false);
            (self.is_pressed, self.owns_press) = (is_pressed, false);
        }
        self.is_visible = visible;
    }

    /// Lays out the window, over a target.
    pub fn run(&mut self, screen: &RenderTarget, mut contents: impl FnMut(&mut Ui)) -> FullOutput {
        let size = vec2(screen.width() as f32, screen.height() as f32) / self.scale;
        let mut input = RawInput {
            screen_rect: Some(egui::Rect::from_min_size(Pos2::ZERO, size)),
            // The font's texture is this wide, and every device allows it.
            max_texture_side: Some(2048),
            ..RawInput::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(self.scale);
        let mut run = |input| {
            self.context.run_pass(input, |context| {
                egui::Window::new("Frame inspector")
                    .default_pos([12.0, 12.0])
                    .default_size(
                        vec2(720.0, 500.0).min(size - vec2(24.0, 24.0)).max(vec2(240.0, 240.0)),
                    )
                    .show(context, &mut contents);
            })
        };
        // egui hides a new window while it measures it, and one frame must be enough for a picture.
        let mut output = FullOutput::default();
        if !std::mem::replace(&mut self.has_run, true) {
            (0..2).for_each(|_| output.append(run(input.clone())));
        }
        output.append(run(RawInput { events: std::mem::take(&mut self.events), ..input }));
        output
    }
}
