//! The list of a frame's steps: which passes merged, and each step's time and traffic.

use super::report::{Report, Row, bytes_text, seconds_text};
use egui::{Align2, FontId, Rect, ScrollArea, Sense, Stroke, Ui, vec2};

const ROW_HEIGHT: f32 = 18.0;
/// The width of each column of numbers.
const COLUMN: f32 = 62.0;

/// Lays the list out, and tells which pass was clicked.
pub(super) fn ui(ui: &mut Ui, report: &Report, chosen: Option<Row>) -> Option<Row> {
    ui.spacing_mut().item_spacing.y = 0.0;
    let (rect, _) = ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover());
    columns(ui, rect, ["Step", "GPU", "Traffic"].map(String::from), ui.visuals().weak_text_color());

    let longest = report.seconds.iter().flatten().fold(f32::MIN_POSITIVE, |a, b| a.max(*b));
    let (mut clicked, dropped) = (None, &report.plan.dropped);
    let list = ScrollArea::vertical().id_salt("steps").auto_shrink(false);
    list.show_rows(ui, ROW_HEIGHT, report.rows.len() + dropped.len(), |ui, visible| {
        for index in visible {
            let size = vec2(ui.available_width(), ROW_HEIGHT);
            let (rect, response) = ui.allocate_exact_size(size, Sense::click());
            let Some(&row) = report.rows.get(index) else {
                let text = format!("dropped: {}", dropped[index - report.rows.len()]);
                columns(
                    ui,
                    rect,
                    [text, String::new(), String::new()],
                    ui.visuals().weak_text_color(),
                );
                response.on_hover_text("Nothing reads what it draws, so it does not run");
                continue;
            };
            if Some(row) == chosen || response.hovered() && row.pass.is_some() {
                let look = ui.style().interact_selectable(&response, Some(row) == chosen);
                ui.painter().rect_filled(rect, 2.0, look.weak_bg_fill);
            }
            paint_row(ui, rect, report, row, longest);
            let response = response.on_hover_ui(|ui| {
                let explanation = report.plan.explain(row.step).into_iter();
                let lines = explanation.flat_map(|it| [it.heading].into_iter().chain(it.details));
                ui.label(lines.collect::<Vec<_>>().join("\n"));
            });
            if response.clicked() && row.pass.is_some() {
                clicked = Some(row);
            }
        }
    });
    clicked
}

fn paint_row(ui: &Ui, rect: Rect, report: &Report, row: Row, longest: f32) {
    let (step, visuals) = (&report.plan.steps[row.step], ui.visuals());
    let (name, color) = match row.pass {
        Some(_) if row.member > 0 => {
            (format!("+ {}", report.pass_name(row)), visuals.strong_text_color())
        }
        Some(_) => {
            let note = if step.on_tile { " (on the tile)" } else { "" };
            (format!("{} {}{note}", row.step, report.pass_name(row)), visuals.strong_text_color())
        }
        None => {
            let heading = report.plan.explain(row.step).map(|it| it.heading).unwrap_or_default();
            (format!("{} {heading}", row.step), visuals.text_color())
        }
    };
    if row.pass.is_some() {
        // One unbroken line for each physical pass.
        let gap = |is_end: bool| if is_end { 3.0 } else { 0.0 };
        let top = rect.top() + gap(row.member == 0);
        let bottom = rect.bottom() - gap(row.member + 1 == step.passes.len());
        ui.painter().vline(
            rect.left() + 2.0,
            top..=bottom,
            Stroke::new(2.0, visuals.hyperlink_color),
        );
    }
    if row.member > 0 {
        return columns(
            ui,
            rect.with_min_x(rect.left() + 8.0),
            [name, String::new(), String::new()],
            color,
        );
    }
    let seconds = report.seconds[row.step];
    if let Some(seconds) = seconds {
        let right = rect.right() - COLUMN;
        let bar = rect.shrink2(vec2(0.0, 2.0)).with_max_x(right);
        let bar = bar.with_min_x(right - (COLUMN - 4.0) * seconds / longest);
        ui.painter().rect_filled(bar, 1.0, visuals.warn_fg_color.gamma_multiply(0.35));
    }
    columns(
        ui,
        rect,
        [name, seconds.map(seconds_text).unwrap_or_default(), bytes_text(step.bytes)],
        color,
    );
}

/// A name, shortened to end before two numbers that are aligned on the right.
fn columns(ui: &Ui, rect: Rect, [name, time, traffic]: [String; 3], color: egui::Color32) {
    let font = FontId::proportional(12.5);
    let room = rect.with_min_x(rect.left() + 8.0).with_max_x(rect.right() - 2.0 * COLUMN);
    let mut name = egui::text::LayoutJob::simple_singleline(
        name.replace(char::is_control, " "),
        font.clone(),
        color,
    );
    name.wrap = egui::text::TextWrapping::truncate_at_width(room.width().max(0.0));
    let name = ui.painter().layout_job(name);
    ui.painter().galley(room.left_center() - vec2(0.0, name.size().y / 2.0), name, color);
    for (text, from_right) in [(time, COLUMN + 2.0), (traffic, 2.0)] {
        let at = rect.right_center() - vec2(from_right, 0.0);
        ui.painter().text(at, Align2::RIGHT_CENTER, text, font.clone(), color);
    }
}
