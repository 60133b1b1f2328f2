//! What covers the whole window: the help, and the hint while a file is dragged over it.

use egui::{Align2, Color32, FontId, Id, LayerId, Order, Ui};

use crate::app::commands::{Command, CommandQueue};
use crate::app::state::target::Target;

const SHORTCUTS: [(&str, &str); 15] = [
    ("Left, Right", "The match before or after"),
    ("Enter", "Find the chosen match's relatives"),
    ("Alt+Left, Alt+Right", "The query before or after"),
    ("1 to 4", "The tabs"),
    ("Ctrl+O", "Open a model"),
    ("Ctrl+Shift+O", "Add a folder to the library"),
    ("Ctrl+L", "Type a path"),
    ("Ctrl+Plus, Ctrl+Minus", "Larger or smaller text"),
    ("F1", "This list"),
    ("Drop two files", "Compare them"),
    ("Drag", "Turn the camera"),
    ("Right-drag, wheel", "Pan and zoom"),
    ("Double-click", "Put the camera back"),
    ("Up, Down, Space, D", "In Duplicates: choose a group, select its copies, mark it as not duplicates"),
    ("Enter", "In Duplicates: see where the group's first copy differs"),
];

pub fn show_help(ui: &Ui, is_open: bool, commands: &CommandQueue) {
    let mut stays_open = is_open;
    egui::Window::new("Keys and mouse")
        .open(&mut stays_open)
        .collapsible(false)
        .resizable(false)
        .anchor(Align2::CENTER_CENTER, [0.0, 0.0])
        .show(ui.ctx(), |ui| {
            egui::Grid::new("keys").striped(true).spacing([24.0, 6.0]).show(ui, |ui| {
                for (keys, effect) in SHORTCUTS {
                    ui.strong(keys);
                    ui.label(effect);
                    ui.end_row();
                }
            });
        });
    commands.send_if_changed(&is_open, stays_open, Command::SetHelpOpen);
}

/// After a file has replaced the query, offers to compare the two, at the bottom of `rect`.
pub fn show_comparison_offer(ui: &Ui, rect: egui::Rect, pair: &[Target; 2], commands: &CommandQueue) {
    let area = egui::Area::new(Id::unique("comparison offer")).pivot(Align2::CENTER_BOTTOM);
    area.fixed_pos(rect.center_bottom() - egui::vec2(0.0, 14.0)).show(ui.ctx(), |ui| {
        egui::Frame::popup(ui.style()).show(ui, |ui| {
            ui.set_max_width(rect.width() - 60.0);
            ui.horizontal(|ui| {
                if ui.small_button("×").on_hover_text("Dismiss").clicked() {
                    commands.send(Command::DismissComparisonOffer);
                }
                let text = format!("Compare it with the previous query, {}", pair[0].get_source().name());
                if ui.add(egui::Button::new(text).truncate()).clicked() {
                    commands.send(Command::ComparePair(Box::new(pair.clone())));
                }
            });
        });
    });
}

pub fn show_drop_hint(ui: &Ui) {
    if ui.input(|input| !input.raw.hovered_files.is_empty()) {
        let painter = ui.ctx().layer_painter(LayerId::new(Order::Foreground, Id::unique("drop hint")));
        let rect = ui.ctx().content_rect();
        painter.rect_filled(rect, 0.0, Color32::from_black_alpha(170));
        let text =
            "Drop a model to find its relatives, two models to compare them,\nor a folder to add it to the library";
        painter.text(rect.center(), Align2::CENTER_CENTER, text, FontId::proportional(22.0), Color32::WHITE);
    }
}
