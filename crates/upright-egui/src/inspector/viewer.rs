//! The side of the panel that shows one pass: its attachments, one of them large, and the value
//! under the pointer.

use super::attachment::{Description, Kind, number_text};
use super::mapping::Mapping;
use super::pictures::{Pictures, Reading, Request};
use super::report::{Report, Row};
use crate::Painter;
use egui::{Align2, FontId, Image, Label, Pos2, Rect, RichText, ScrollArea, Sense, Ui, Vec2, vec2};

/// The room for a thumbnail, in points.
const THUMBNAIL: Vec2 = vec2(64.0, 40.0);
/// The fewest texels along the picture's longer side that zooming leaves.
const CLOSEST: f32 = 8.0;

pub(super) struct Viewer {
    attachment: usize,
    mapping: Mapping,
    /// The part that is shown, of a picture from (0, 0) to (1, 1). It stays as passes are chosen,
    /// so that one place can be followed through a frame.
    area: Rect,
}

impl Default for Viewer {
    fn default() -> Self {
        Self { attachment: 0, mapping: Mapping::default(), area: WHOLE }
    }
}

const WHOLE: Rect = Rect::from_min_max(Pos2::ZERO, Pos2::new(1.0, 1.0));

impl Viewer {
    /// Chooses an attachment, shown in its default way.
    pub fn choose(&mut self, attachment: usize) {
        (self.attachment, self.mapping) = (attachment, Mapping::default());
    }

    /// Lays out a render pass, and tells which picture it has made room for.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        painter: &mut Painter,
        pictures: &Pictures,
        report: &Report,
        row: Row,
    ) -> Request {
        let attachments = report.attachments(row);
        if self.attachment >= attachments.len() {
            self.choose(0);
        }
        self.thumbnails(ui, painter, pictures, &attachments);
        let attachment = &attachments[self.attachment];
        let title = format!("After {}, {}", report.pass_name(row), attachment.title());
        ui.add(Label::new(RichText::new(title).strong()).wrap());
        let is_alike =
            |of: &Description| (of.plane, &of.name) == (attachment.plane, &attachment.name);
        let reading = pictures.reading.as_ref().filter(|reading| is_alike(&reading.of));
        ui.horizontal(|ui| self.controls(ui, attachment, reading));

        // The picture leaves room for the value and for some lines of details.
        let line = ui.spacing().interact_size.y;
        let below = (0.28 * ui.available_height()).clamp(1.5 * line, 5.0 * line);
        let room = (ui.available_size() - vec2(0.0, below)).max(Vec2::splat(32.0));
        let size = Vec2::from(attachment.size.map(|side| side as f32));
        let (rect, response) = ui.allocate_exact_size(fitted(size, room), Sense::click_and_drag());
        let rect = egui::emath::GuiRounding::round_to_pixels(rect, ui.pixels_per_point());
        self.zoom_and_pan(ui, rect, &response, size);
        let area = Rect::from_min_size(
            (self.area.min.to_vec2() * size).to_pos2(),
            self.area.size() * size,
        );
        let texel = response.hover_pos().map(|at| {
            let texel = area.min + (at - rect.min) / rect.size() * area.size();
            [0, 1].map(|axis| (texel[axis] as u32).min(attachment.size[axis] - 1))
        });
        match pictures.thumbnails.get(self.attachment).and_then(|it| it.refusal.as_ref()) {
            Some(why) => _ = ui.place(rect, Label::new(why.to_string()).wrap()),
            None => Image::new(painter.image(&pictures.large)).paint_at(ui, rect),
        }

        let value = reading.filter(|_| texel.is_some()).and_then(|it| Some((&it.of, it.value?)));
        let line = match value {
            Some((of, ([x, y], bits))) => {
                RichText::new(format!("{x}, {y}: {}", of.value_text(bits))).monospace().strong()
            }
            None => RichText::new("Point to read a value. Scroll to zoom, drag to pan.").weak(),
        };
        ui.add(Label::new(line).wrap());
        ScrollArea::vertical().id_salt("details").auto_shrink(false).min_scrolled_height(0.0).show(
            ui,
            |ui| {
                let explanation = report.plan.explain(row.step).into_iter();
                for line in explanation.flat_map(|it| it.details) {
                    ui.label(RichText::new(line).small());
                }
            },
        );
        let pixels = rect.size() * ui.pixels_per_point();
        let pixels = [pixels.x, pixels.y].map(|side| side.round() as u32);
        Request { attachment: self.attachment, mapping: self.mapping, pixels, area, texel }
    }

    fn thumbnails(
        &mut self,
        ui: &mut Ui,
        painter: &mut Painter,
        pictures: &Pictures,
        attachments: &[Description],
    ) {
        ui.horizontal_wrapped(|ui| {
            for (index, attachment) in attachments.iter().enumerate() {
                let (cell, response) =
                    ui.allocate_exact_size(THUMBNAIL + vec2(6.0, 18.0), Sense::click());
                let look = ui.style().interact_selectable(&response, index == self.attachment);
                ui.painter().rect_filled(cell, 2.0, look.weak_bg_fill);
                if let Some(thumbnail) =
                    pictures.thumbnails.get(index).filter(|it| it.refusal.is_none())
                {
                    let size = fitted(attachment.size.map(|side| side as f32).into(), THUMBNAIL);
                    let centre = cell.center_top() + vec2(0.0, 3.0 + THUMBNAIL.y / 2.0);
                    let image = Image::new(painter.image(&thumbnail.target));
                    image.paint_at(ui, Rect::from_center_size(centre, size));
                }
                let (name, font) = (attachment.plane_name(), FontId::proportional(11.0));
                let at = cell.center_bottom() - vec2(0.0, 1.0);
                ui.painter().text(at, Align2::CENTER_BOTTOM, name, font, look.text_color());
                if response.on_hover_text(attachment.title()).clicked() {
                    self.choose(index);
                }
            }
        });
    }

    fn controls(&mut self, ui: &mut Ui, attachment: &Description, reading: Option<&Reading>) {
        let (mapping, channels) = (&mut self.mapping, attachment.format.channels());
        mapping.channel = mapping.channel.filter(|channel| *channel < channels);
        if channels > 1 {
            ui.selectable_value(
                &mut mapping.channel,
                None,
                if channels == 2 { "RG" } else { "RGB" },
            );
            for (channel, name) in (0..channels).zip(["R", "G", "B", "A"]) {
                ui.selectable_value(&mut mapping.channel, Some(channel), name);
            }
        }
        let mut fits = mapping.fits(attachment);
        let hint = "Stretches the values from the lowest, as black, to the highest, as white";
        if ui.checkbox(&mut fits, "Fit").on_hover_text(hint).changed() {
            mapping.fit = Some(fits);
        }
        let note = if fits {
            let range = reading.and_then(|reading| reading.range);
            range.map(|[low, high]| format!("{} to {}", number_text(low), number_text(high)))
        } else if matches!(attachment.kind(), Kind::Uint | Kind::Sint | Kind::Stencil) {
            Some("A colour for each number".into())
        } else {
            let slider = egui::Slider::new(&mut mapping.stops, -10.0..=10.0).step_by(0.5);
            ui.add(slider.show_value(false));
            Some(format!("{:+} stops", mapping.stops))
        };
        ui.add(Label::new(note.unwrap_or_default()).truncate());
    }

    fn zoom_and_pan(&mut self, ui: &Ui, rect: Rect, response: &egui::Response, size: Vec2) {
        let mut side = self.area.width().min(1.0);
        let mut corner = self.area.min.to_vec2() - response.drag_delta() / rect.size() * side;
        if let Some(pointer) = response.hover_pos() {
            // Taken, so that a scroll area around the inspector stays still.
            let scroll = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta.y));
            let closest = (CLOSEST / size.max_elem()).min(side);
            let zoomed = (side * (-scroll / 200.0).exp()).clamp(closest, 1.0);
            corner += (pointer - rect.min) / rect.size() * (side - zoomed);
            side = zoomed;
        }
        let corner = corner.clamp(Vec2::ZERO, Vec2::splat(1.0 - side));
        self.area = Rect::from_min_size(corner.to_pos2(), Vec2::splat(side));
        if response.double_clicked() {
            self.area = WHOLE;
        }
    }
}

/// The largest size of this shape in the room. A thin picture stays thick enough to point at.
fn fitted(size: Vec2, room: Vec2) -> Vec2 {
    (size * (room / size).min_elem()).max(Vec2::splat(8.0))
}
