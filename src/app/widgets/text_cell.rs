//! Lines of text that are elided in the middle, since the names of copies differ at the end.

use std::sync::Arc;

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Color32, FontId, Galley, Label, Layout, Rect, Ui, UiBuilder, vec2};

/// A text with its size and colour.
pub struct TextLine {
    pub text: String,
    pub size: f32,
    pub color: Color32,
}

/// `text` with `kept_count` of its characters, and an ellipsis in place of those in the middle.
fn elide_middle(text: &str, kept_count: usize) -> String {
    let tail_start = text.chars().count() - (kept_count - kept_count / 3);
    text.chars().take(kept_count / 3).chain(['…']).chain(text.chars().skip(tail_start)).collect()
}

impl TextLine {
    /// Lays out as much of the text as fits into `max_rows` of `max_width`.
    fn fit_galley(&self, ui: &Ui, max_width: f32, max_rows: usize) -> Arc<Galley> {
        let build_galley = |text: String| {
            let mut job = LayoutJob::simple_singleline(text, FontId::proportional(self.size), self.color);
            job.wrap = TextWrapping { max_width, max_rows, ..TextWrapping::default() };
            ui.painter().layout_job(job)
        };
        let whole = build_galley(self.text.clone());
        if !whole.elided {
            return whole;
        }
        let kept_counts = Vec::from_iter(0..self.text.chars().count());
        let first_too_long =
            kept_counts.partition_point(|&count| !build_galley(elide_middle(&self.text, count)).elided);
        build_galley(elide_middle(&self.text, first_too_long.saturating_sub(1)))
    }
}

/// Shows `lines` below each other, centred vertically in `rect`. They wrap, and share `row_count` rows of text.
/// A tooltip has the full text of an elided line.
pub fn show_text_cell(ui: &mut Ui, rect: Rect, row_count: usize, lines: Vec<TextLine>) {
    let mut spare_rows = row_count - lines.len();
    let mut galleys = Vec::new();
    for line in &lines {
        let galley = line.fit_galley(ui, rect.width(), 1 + spare_rows);
        spare_rows -= galley.rows.len().saturating_sub(1).min(spare_rows);
        galleys.push(galley);
    }
    let height: f32 = galleys.iter().map(|galley| galley.size().y).sum();
    let centred = Rect::from_center_size(rect.center(), vec2(rect.width(), height));
    let mut cell = ui.new_child(UiBuilder::new().max_rect(centred).layout(Layout::top_down(Align::Min)));
    cell.spacing_mut().item_spacing.y = 0.0;
    for (line, galley) in lines.into_iter().zip(galleys) {
        let is_elided = galley.text() != line.text;
        let label = cell.add(Label::new(galley));
        if is_elided {
            label.on_hover_text(line.text);
        }
    }
}
