//! The list of files that were not read.

use egui::{Align2, Label, RichText, ScrollArea, Sense, Ui};

use crate::app::commands::{CommandQueue, LibraryCommand};
use crate::app::state::folders::FoldersState;
use crate::app::widgets::layout::split_row;
use crate::app::widgets::status::show_pending;
use crate::app::widgets::tile::show_file_buttons;
use crate::library::Problem;
use crate::mesh::printable;

const ROW_HEIGHT: f32 = 44.0;

pub fn show_problem_list(ui: &Ui, state: &FoldersState, commands: &CommandQueue) {
    let mut is_open = state.is_problem_list_open;
    egui::Window::new("Files that were not read")
        .default_size([720.0, 400.0])
        .collapsible(false)
        .pivot(Align2::CENTER_CENTER)
        .default_pos(ui.ctx().content_rect().center())
        .open(&mut is_open)
        .show(ui.ctx(), |ui| match state.problems.get_value() {
            Some(problems) => show_problems(ui, problems, commands),
            None => show_pending(ui, "Listing…", state.problems.get_error()),
        });
    commands.send_if_changed(&state.is_problem_list_open, is_open, LibraryCommand::SetProblemListOpen);
}

fn show_problems(ui: &mut Ui, problems: &[Problem], commands: &CommandQueue) {
    ui.weak("Each is tried again when it changes. Right-click one to find it.");
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, problems.len(), |ui, rows| {
        for problem in &problems[rows] {
            let [mut row] = split_row(ui, ROW_HEIGHT, [1.0]);
            row.spacing_mut().item_spacing.y = 2.0;
            let name = Label::new(RichText::new(problem.source.to_string()).strong()).truncate().sense(Sense::click());
            row.add(name).context_menu(|ui| show_file_buttons(ui, commands, &problem.source));
            row.add(Label::new(format!("It {}", printable(&problem.cause))).truncate());
        }
    });
}
