//! Headings, truncated lines, tooltips and sizes.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Color32, FontId, Galley, Response, RichText, Ui};

use crate::mesh::Unit;
use crate::report::format::format_dimensions;

pub fn show_section_heading(ui: &mut Ui, text: &str) {
    ui.add_space(8.0);
    ui.label(RichText::new(text.to_uppercase()).small().weak().extra_letter_spacing(0.8));
}

/// Lays out `text` in one line of at most `max_width`.
pub fn truncate_line(ui: &Ui, text: &str, font_size: f32, color: Color32, max_width: f32) -> Arc<Galley> {
    let mut job = LayoutJob::simple_singleline(text.into(), FontId::proportional(font_size), color);
    job.wrap = TextWrapping::truncate_at_width(max_width);
    ui.painter().layout_job(job)
}

/// Shows `text` beside the pointer, without the usual delay.
pub fn show_tooltip(response: &Response, text: &str) {
    let tooltip =
        egui::Tooltip::always_open(response.ctx.clone(), response.layer_id, response.id, egui::PopupAnchor::Pointer);
    tooltip.gap(14.0).show(|ui| ui.add(egui::Label::new(text).extend()));
}

/// A model's length, width and height in the unit that the user prefers.
#[derive(Clone, Copy)]
pub struct DisplaySize {
    dimensions: [f64; 3],
    unit: Unit,
}

impl DisplaySize {
    /// Converts the `dimensions` of a file with `file_unit` millimetres per unit to `display_unit`.
    pub fn new(dimensions: [f64; 3], file_unit: f64, display_unit: Unit) -> Self {
        Self {
            dimensions: dimensions.map(|length| length * file_unit / display_unit.millimetres()),
            unit: display_unit,
        }
    }

    /// Without spaces and the unit.
    pub fn format_compact(self) -> String {
        format_dimensions(self.dimensions, "×")
    }
}

impl std::fmt::Display for DisplaySize {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} {}", format_dimensions(self.dimensions, " × "), self.unit)
    }
}
