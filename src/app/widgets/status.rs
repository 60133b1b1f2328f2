//! Placeholders and progress bars.

use std::time::Duration;

use egui::{Align, Layout, ProgressBar, Rect, RichText, Ui, UiBuilder, vec2};

use crate::jobs::Job;

/// Fills the available space with a `heading` and `advice`.
pub fn show_placeholder(ui: &mut Ui, heading: &str, advice: &str) {
    let rect = ui.available_rect_before_wrap();
    let text_rect = Rect::from_center_size(rect.center(), rect.size().min(vec2(520.0, 90.0)));
    let mut text_ui = ui.new_child(UiBuilder::new().max_rect(text_rect).layout(Layout::top_down(Align::Center)));
    text_ui.heading(heading);
    text_ui.label(RichText::new(advice).weak());
    ui.advance_cursor_after_rect(rect);
}

/// Fills the available space with `activity`, or with the `error` that ended it.
pub fn show_pending(ui: &mut Ui, activity: &str, error: Option<&str>) {
    match error {
        Some(error) => show_placeholder(ui, "That did not work", error),
        None => show_placeholder(ui, "", activity),
    }
}

/// Shows the progress of `job` and a button to stop it. Returns whether that was clicked.
pub fn show_progress(ui: &mut Ui, activity: &str, job: &Job) -> bool {
    let progress = job.progress();
    ui.ctx().request_repaint_after(Duration::from_millis(250));
    ui.label(activity);
    if progress.total > 0 {
        ui.add(ProgressBar::new(progress.done as f32 / progress.total as f32).desired_width(120.0).desired_height(8.0));
        ui.weak(format!("{} of {}", progress.done, progress.total));
    }
    ui.small_button("Stop").clicked()
}
