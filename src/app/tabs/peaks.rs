//! The table of a correlation's peaks.

use egui::{Grid, Label, ScrollArea, Sense, Ui};

use crate::app::commands::{Command, CommandQueue};
use crate::app::export::Export;
use crate::app::shared::Shared;
use crate::app::state::alignment::PoseSource;
use crate::app::widgets::save::{request_export, show_save_button};
use crate::inspect::PeakSummary;
use crate::report::format::{format_axis_angle, format_number, to_zyz_degrees};
use crate::sphere::{Hand, Peak};

/// A row is selected if the current pose is within this angle of it, in radians.
const SELECTION_TOLERANCE: f64 = 0.1;

/// A click on a row makes its peak the current `pose`.
pub fn show_peak_table(ui: &mut Ui, commands: &CommandQueue, peaks: &Shared<Vec<PeakSummary>>, pose: &Peak) {
    ScrollArea::both().auto_shrink(false).show(ui, |ui| {
        Grid::new("peaks").striped(true).spacing([14.0, 3.0]).show(ui, |ui| {
            for heading in ["", "Height", "Gap", "ZYZ (°)", "Hand", "Surface error"] {
                ui.weak(heading);
            }
            if show_save_button(ui).clicked() {
                request_export(commands, Export::Peaks(peaks.clone()));
            }
            ui.end_row();
            for (number, summary) in (1..).zip(peaks.iter()) {
                if show_row(ui, number, summary, pose) {
                    commands.send(Command::SetPose(PoseSource::Peak(summary.peak)));
                }
                ui.end_row();
            }
        });
    });
}

/// Returns whether the row was clicked.
fn show_row(ui: &mut Ui, number: usize, summary: &PeakSummary, pose: &Peak) -> bool {
    let peak = &summary.peak;
    let is_selected = peak.hand == pose.hand && peak.rotation.angle_to(&pose.rotation) < SELECTION_TOLERANCE;
    let kind = if summary.ridge_axis.is_some() { "Ridge" } else { "Peak" };
    let mut is_clicked = ui.selectable_label(is_selected, format!("{kind} {number}")).clicked();
    let [alpha, beta, gamma] = to_zyz_degrees(&peak.rotation);
    let cells = [
        format!("{:.3}", peak.height),
        format!("{:.3}", summary.gap),
        format!("{alpha:.0}  {beta:.0}  {gamma:.0}"),
        if peak.hand == Hand::Same { "same" } else { "mirrored" }.into(),
        format_number(summary.surface_error),
    ];
    for text in cells {
        let label = ui.add(Label::new(text).sense(Sense::click()));
        is_clicked |= label.on_hover_text(format_axis_angle(&peak.rotation, " ")).clicked();
    }
    is_clicked
}
