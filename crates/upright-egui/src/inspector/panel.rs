//! The inspector's panel: totals, tabs, and what the user has chosen in them.

use super::pictures::{Pictures, Request};
use super::report::{PassName, Report, bytes_text, seconds_text};
use super::steps;
use super::viewer::Viewer;
use crate::Painter;
use egui::{Grid, Label, RichText, ScrollArea, Ui, UiBuilder};
use upright::MemoryReport;

/// The most steps or images that a tab lists, the costliest first.
const MOST_LISTED: usize = 200;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Tab {
    #[default]
    Passes,
    Traffic,
    Memory,
}

#[derive(Default)]
pub(super) struct Panel {
    pub tab: Tab,
    /// `None` for the frame's last.
    pub pass: Option<PassName>,
    pub viewer: Viewer,
}

/// What the panel shows.
pub(super) struct Sources<'a> {
    pub report: &'a Report,
    pub memory: Option<&'a MemoryReport>,
    pub pictures: &'a Pictures,
}

impl Panel {
    /// Fills the room that `ui` has, and tells which picture it wants drawn.
    pub fn ui(
        &mut self,
        ui: &mut Ui,
        painter: &mut Painter,
        sources: &Sources<'_>,
    ) -> Option<Request> {
        ui.horizontal(|ui| {
            for (tab, name) in
                [(Tab::Passes, "Passes"), (Tab::Traffic, "Traffic"), (Tab::Memory, "Memory")]
            {
                ui.selectable_value(&mut self.tab, tab, name);
            }
            ui.separator();
            ui.add(Label::new(totals(sources.report)).truncate());
        });
        ui.separator();
        if self.tab == Tab::Passes {
            return self.passes(ui, painter, sources);
        }
        ScrollArea::both().id_salt(self.tab as u8).auto_shrink(false).show(ui, |ui| {
            match (self.tab, sources.memory) {
                (Tab::Traffic, _) => traffic(ui, sources.report),
                (_, Some(report)) => memory(ui, report),
                _ => {}
            }
        });
        None
    }

    fn passes(
        &mut self,
        ui: &mut Ui,
        painter: &mut Painter,
        sources: &Sources<'_>,
    ) -> Option<Request> {
        let Sources { report, pictures, .. } = sources;
        // A scroll area offers room without end.
        let room = ui.available_size().clamp(egui::vec2(200.0, 200.0), egui::vec2(4096.0, 2048.0));
        let (_, rect) = ui.allocate_space(room);
        let (left, right) =
            rect.split_left_right_at_x(rect.left() + (0.42 * rect.width()).min(320.0));
        let mut side = |name: &str, rect: egui::Rect| {
            let layout = egui::Layout::top_down(egui::Align::Min);
            let mut side =
                ui.new_child(UiBuilder::new().id_salt(name).max_rect(rect).layout(layout));
            side.shrink_clip_rect(rect);
            side
        };
        let chosen = report.find(self.pass.as_ref());
        if let Some(row) = steps::ui(&mut side("steps", left), report, chosen) {
            self.pass = Some(report.name_of(row));
        }
        let ui = &mut side("viewer", right.with_min_x(right.left() + 10.0));
        match (report.find(self.pass.as_ref()), &self.pass) {
            (Some(row), _) => return Some(self.viewer.ui(ui, painter, pictures, report, row)),
            (None, Some(pass)) => ui.label(format!("This frame has no pass \"{}\".", pass.name)),
            (None, None) => ui.label("No pass was recorded before the inspector."),
        };
        None
    }
}

fn totals(report: &Report) -> String {
    let plan = &report.plan;
    let passes: usize = plan.physical_passes().map(|step| step.passes.len()).sum();
    let draws: u64 = plan.physical_passes().map(|step| step.draws).sum();
    format!(
        "Passes: {passes} in {} physical    Draws: {draws}    GPU: {}    Traffic: {}",
        plan.physical_passes().count(),
        report.total_seconds().map_or("no times".into(), seconds_text),
        bytes_text(plan.estimated_bytes())
    )
}

fn traffic(ui: &mut Ui, Report { plan, .. }: &Report) {
    ui.weak("What a tiling GPU would move to and from memory, without caches or compression.");
    let mut steps = Vec::from_iter(plan.steps.iter().enumerate().filter(|(_, it)| it.bytes > 0));
    steps.sort_by_key(|(_, step)| std::cmp::Reverse(step.bytes));
    for (index, step) in steps.iter().take(MOST_LISTED) {
        let Some(explanation) = plan.explain(*index) else { continue };
        ui.add_space(4.0);
        ui.strong(format!("{}: step {index}, {}", bytes_text(step.bytes), explanation.heading));
        ui.indent(index, |ui| {
            for (bytes, reason) in explanation.traffic {
                ui.label(format!("{}: {reason}", bytes_text(bytes)));
            }
            for saving in &step.savings {
                let text = format!("To save {}: {}", bytes_text(saving.bytes), saving.advice);
                ui.add(Label::new(RichText::new(text).color(ui.visuals().warn_fg_color)).wrap());
            }
        });
    }
    left_out(ui, steps.len());
}

fn memory(ui: &mut Ui, report: &MemoryReport) {
    let known = |bytes: Option<u64>| bytes.map_or("unknown".into(), bytes_text);
    ui.label(format!(
        "Images: {} nominal    Allocator, with buffers: {} used of {}",
        bytes_text(report.entries.iter().map(|entry| entry.nominal_bytes).sum()),
        known(report.driver.allocated_bytes),
        known(report.driver.reserved_bytes)
    ));
    ui.weak("The pool holds frame-local targets, the inspector's too.");
    Grid::new("images").striped(true).show(ui, |ui| {
        for heading in [
            "Image",
            "Role",
            "Format",
            "Size",
            "Layers",
            "Levels",
            "Samples",
            "Nominal",
            "Allocated",
        ] {
            ui.strong(heading);
        }
        ui.end_row();
        for entry in report.entries.iter().take(MOST_LISTED) {
            ui.label(&entry.name);
            ui.label(format!(
                "{}{}",
                entry.role,
                if entry.memoryless { ", memoryless" } else { "" }
            ));
            ui.label(format!("{:?}", entry.format));
            ui.label(format!("{}x{}", entry.size[0], entry.size[1]));
            for count in [entry.layers, entry.levels, entry.samples] {
                ui.label(count.to_string());
            }
            ui.label(bytes_text(entry.nominal_bytes));
            ui.label(known(entry.allocated_bytes));
            ui.end_row();
        }
    });
    left_out(ui, report.entries.len());
}

fn left_out(ui: &mut Ui, count: usize) {
    if count > MOST_LISTED {
        ui.weak(format!("and {} smaller ones", count - MOST_LISTED));
    }
}
