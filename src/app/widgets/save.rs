//! The buttons that save figures and viewports.

use egui::{Align, Button, Label, Layout, Response, RichText, Ui, vec2};

use crate::app::commands::{Command, CommandQueue, PromptCommand};
use crate::app::export::{Export, ViewportData};
use crate::app::state::prompt::PathPurpose;
use crate::app::viewport::view::Viewport;

pub fn show_save_button(ui: &mut Ui) -> Response {
    ui.add(Button::new(RichText::new("save").small().weak()).small().frame(false))
}

/// Shows `title` and a save button. Returns whether that was clicked.
pub fn show_title_bar(ui: &mut Ui, title: &str) -> bool {
    let size = vec2(ui.available_width(), 18.0);
    let row = ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        let button = show_save_button(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
            ui.add(Label::new(RichText::new(title).size(13.0)).truncate())
        });
        button.on_hover_text("Save this picture and its numbers").clicked()
    });
    row.inner
}

/// Asks for a directory, and saves `export` there.
pub fn request_export(commands: &CommandQueue, export: Export) {
    commands.send(PromptCommand::Open(PathPurpose::Save(export)));
}

/// Saves the visible part of `viewport` and `data`, in files with the stem `name`.
pub fn request_viewport_export(ui: &Ui, commands: &CommandQueue, viewport: &Viewport, name: &str, data: ViewportData) {
    commands.send(Command::SaveViewport {
        name: name.into(),
        rect: viewport.get_rect().intersect(ui.clip_rect()),
        data,
    });
}
